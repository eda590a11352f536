"""What a result says beside its numbers, as data. Sentences are made from it."""

from pydantic import JsonValue

from blockmotif.schema.base import Record


class Note(Record):
    code: str
    """What was assumed or noticed, such as `covariates` or `lone_subject`."""
    values: dict[str, JsonValue] = {}


def note(code: str, **values: object) -> Note:
    return Note.model_validate({"code": code, "values": values})
