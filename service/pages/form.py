"""A form that is built as it is read: asking for an answer adds its field."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import isfinite
from typing import Literal

from starlette.datastructures import QueryParams

from blockmotif.schema.errors import InputError

Options = Mapping[str, str]
"""From each value to the words that stand for it."""


@dataclass(frozen=True)
class Field:
    control: Literal["menu", "ticks", "number", "text"]
    name: str
    label: str
    values: list[str]
    options: Options = field(default_factory=dict)
    hint: str = ""
    resets: bool = False
    """Whether a change sends the later fields back to their defaults."""


def as_written(values: Iterable[str]) -> dict[str, str]:
    return {value: value for value in values}


class Form:
    """An answer that a menu does not offer, as after an earlier one changed, is its default."""

    def __init__(self, answers: QueryParams) -> None:
        self._answers = answers
        self.main: list[Field] = []
        self.more: list[Field] = []
        self._fields = self.main

    def fold(self) -> None:
        """The fields from here on are under "More choices"."""
        self._fields = self.more

    def menu(
        self,
        name: str,
        label: str,
        options: Options,
        default: str | None = None,
        *,
        hint: str = "",
        resets: bool = False,
    ) -> str:
        value = next(v for v in (self._answers.get(name), default, *options) if v in options)
        assert value is not None
        self._fields.append(Field("menu", name, label, [value], options, hint, resets))
        return value

    def ticks(self, name: str, label: str, options: Options, *, hint: str = "") -> list[str]:
        values = [value for value in options if value in self._answers.getlist(name)]
        if options:
            self._fields.append(Field("ticks", name, label, values, options, hint))
        return values

    def text(self, name: str, label: str, *, hint: str = "") -> str:
        value = self._answers.get(name, "").strip()
        self._fields.append(Field("text", name, label, [value], hint=hint))
        return value

    def number(self, name: str, label: str, default: str = "", *, hint: str = "") -> float | None:
        text = self._answers.get(name, default).strip()
        self._fields.append(Field("number", name, label, [text], hint=hint))
        try:
            number = float(text) if text else None
        except ValueError:
            number = float("nan")
        if number is not None and not isfinite(number):
            raise InputError(f"“{label}” needs a number.")
        return number
