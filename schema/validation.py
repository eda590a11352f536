"""Why a spec is wrong, in the same words over HTTP and in Python."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from blockmotif.schema.errors import InputError

Valid = TypeVar("Valid")

MOST_ERRORS = 10


def validated(validate: Callable[[Any], Valid], given: object) -> Valid:
    try:
        return validate(given)
    except ValidationError as error:
        raise InputError(explain_errors(error.errors(), given)) from None


def explain_errors(found: Sequence[Mapping[str, Any]], given: object) -> str:
    """Pydantic's errors as sentences. `given` is the input that their locations point into."""
    reasons: dict[str, str] = {}
    for error in found:  # each branch of a union fails at the same place; the first will do
        reasons.setdefault(_place(error, given), _reason(error))
    lines = [f"{place}: {reason}.".removeprefix(": ") for place, reason in reasons.items()]
    rest = [f"And {len(lines) - MOST_ERRORS:,} more."] if len(lines) > MOST_ERRORS else []
    return " ".join(lines[:MOST_ERRORS] + rest)


def _place(error: Mapping[str, Any], given: Any) -> str:
    """Locations also name the branches of unions, which are no part of what the user wrote."""
    place = ""
    for step in error["loc"]:
        if isinstance(given, Mapping) and step in given:
            place, given = f"{place}.{step:.100}", given[step]
        elif isinstance(given, list) and isinstance(step, int):
            place, given = f"{place}[{step}]", given[step]
    if error["type"] == "missing":
        place += f".{error['loc'][-1]}"
    return place.removeprefix(".").removeprefix("body.")


def _reason(error: Mapping[str, Any]) -> str:
    context = error.get("ctx", {})
    match error["type"]:
        case "missing":
            return "this is required; add it"
        case "extra_forbidden":
            return "there is no such field; check its spelling, or remove it"
        case "json_invalid":
            return f"this is not valid JSON ({context['error']})"
        case "union_tag_not_found":
            return f"the field {context['discriminator']} is required; add it"
        case "union_tag_invalid":
            return f"{context['discriminator']} must be one of {context['expected_tags']}"
        case "string_pattern_mismatch" if "\x00" in str(error["input"]):
            return "text cannot hold a NUL character; remove it"
    return str(error["msg"]).removeprefix("Value error, ").rstrip(".")
