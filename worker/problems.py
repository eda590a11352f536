"""What a user is told when a job fails for any reason but its input."""

import signal

from blockmotif.schema.resources import Problem

_USE_LESS = "Use fewer blocks or graphs, or ask the operator for more memory."

UNEXPECTED = Problem(
    title="Internal error",
    status=500,
    detail="The job met a fault in blockmotif. The worker's log has it under this id.",
)
NO_STORAGE = Problem(
    title="Files missing or damaged",
    status=503,
    detail="The worker could not read or write a file, although storage is up. Tell the operator.",
)
WORKER_LOST = Problem(
    title="Worker lost",
    status=503,
    detail="Every worker that tried this job went silent, perhaps for lack of memory. " + _USE_LESS,
)


def out_of_memory(allowed_bytes: int) -> Problem:
    detail = f"The job ran out of memory: it may use {allowed_bytes / 2**30:.1f} GiB. {_USE_LESS}"
    return Problem(title="Out of memory", status=422, detail=detail)


def out_of_time(allowed_seconds: float) -> Problem:
    detail = (
        f"The job passed its time limit of {allowed_seconds:,g} seconds of work. Use fewer "
        "permutations or replicates, or ask the operator for more time."
    )
    return Problem(title="Out of time", status=422, detail=detail)


def process_ended(exit_code: int) -> Problem:
    if exit_code != -signal.SIGKILL:
        return UNEXPECTED
    detail = "The job was killed at each attempt, as happens when a machine runs out of memory. "
    return Problem(title="Killed, probably out of memory", status=422, detail=detail + _USE_LESS)
