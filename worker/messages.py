"""What a worker and its job processes say to each other."""

from dataclasses import dataclass, field
from typing import Literal

from blockmotif.schema.resources import Problem


@dataclass(frozen=True)
class Assignment:
    job_id: str
    reads_upload: bool
    request: bytes
    output_id: str


@dataclass(frozen=True)
class AtStage:
    """The job has reached a stage of parts, or has an output for the part that it was given.

    The answer is the index of a part to do, or every part's output, or None to leave the job.
    """

    key: str
    label: str
    count: int
    output: bytes | None = None


@dataclass(frozen=True)
class Succeeded:
    result: bytes
    tables: dict[str, bytes] = field(default_factory=dict)
    dataset: bytes | None = None
    headline: str | None = None
    file_bytes: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Failed:
    problem: Problem
    then: Literal["end", "retry", "wait"] = "end"
    """Retries are counted. Waiting, which is for an outage, is not."""
