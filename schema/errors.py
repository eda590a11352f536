"""Refusals that the user can put right."""

from collections.abc import Iterable, Mapping, Sequence


class InputError(ValueError):
    """A file or spec is wrong. The message names the cause and the fix; a retry cannot help."""

    def __init__(self, message: str, choices: Mapping[str, Sequence[object]] | None = None) -> None:
        super().__init__(message)
        self.choices = {option: list(values) for option, values in (choices or {}).items()}
        """The upload options that would settle it, each with the values to choose from."""


class LimitError(InputError):
    """The work is past a stated limit."""


def quote_some(values: Iterable[object], most: int = 8) -> str:
    """List the first few values for a message, and count the rest."""
    listed = list(values)
    shown = ", ".join(repr(value) for value in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"
