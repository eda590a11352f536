"""Blocks, cells and sides, in the user's own labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from blockmotif.core.present.words import listed
from blockmotif.schema.model import Cell

_HANDS = {"l": "left", "lh": "left", "left": "left", "r": "right", "rh": "right", "right": "right"}
_BOUNDS = {"lt": "under {:g}", "le": "up to {:g}", "gt": "over {:g}", "ge": "{:g} or more"}


@dataclass(frozen=True)
class Side:
    """One of the things that are compared, such as a cohort or a hemisphere."""

    name: str
    place: str
    """Such as "in B6" or "on the left"."""

    @classmethod
    def called(cls, name: str) -> "Side":
        return cls(name, f"in {name}")


@dataclass(frozen=True)
class Names:
    labels: Mapping[str, str]
    """Other names for some labels."""
    directed: bool

    def label(self, text: str) -> str:
        return self.labels.get(text, text)

    def block(self, path: Sequence[str]) -> str:
        return " ".join(map(self.label, path))

    def ends(self, source: Sequence[str], target: Sequence[str]) -> str:
        first, second = self.block(source), self.block(target)
        dash = " \N{EN DASH} " if " " in first + second else "\N{EN DASH}"
        return f"{first}{' to ' if self.directed else dash}{second}"

    def cell(self, cell: Cell) -> str:
        return self.ends(cell.from_, cell.to)

    def sides(self, attribute: str, values: Sequence[str]) -> list[Side]:
        """A value too short to speak for itself takes the attribute's name."""
        names = [self.label(value) for value in values]
        hands = [_HANDS.get(name.casefold(), "") for name in names]
        if sorted(hands) == ["left", "right"]:
            return [Side(hand, f"on the {hand}") for hand in hands]
        terse = attribute != "name" and any(len(n) < 2 or n[0].isdigit() for n in names)
        return [Side.called(f"{self.label(attribute)} {n}" if terse else n) for n in names]

    def pair(self, first: Cell, second: Cell, levels: Sequence[str]) -> tuple[str, list[Side]]:
        """Two tied cells as one connection in two places, if one label alone tells them apart."""
        own = [first.from_, first.to]
        turns = [[second.from_, second.to], [second.to, second.from_]][: 2 - self.directed]
        for other in turns:
            changes = {
                change for ends in zip(own, other, strict=True) for change in _changes(*ends)
            }
            if len(changes) == 1 and len(levels) > 1:
                ((depth, *values),) = changes
                whole = all(a != b for a, b in zip(own, other, strict=True))
                source, target = (
                    a if a == b and not whole else [*a[:depth], *a[depth + 1 :]]
                    for a, b in zip(own, other, strict=True)
                )
                return self.ends(source, target), self.sides(levels[depth], values)
        return f"{self.cell(first)} against {self.cell(second)}", []

    def selections(self, a: Mapping[str, Any], b: Mapping[str, Any]) -> list[Side]:
        """Two selections by the conditions in which they differ; empty if none does."""
        rules = [{**each["graphs"], **each["nodes"]} for each in (a, b)]
        keys = [key for key in rules[0] | rules[1] if rules[0].get(key) != rules[1].get(key)]
        if len(keys) == 1 and all(isinstance(rule.get(keys[0]), list) for rule in rules):
            values = [listed(map(self.label, rule[keys[0]]), 3, "or") for rule in rules]
            return self.sides(keys[0], values)
        names = [self.filters({k: rule[k] for k in keys if k in rule}, ", ") for rule in rules]
        return [Side.called(name) for name in names] if all(names) else []

    def filters(self, filters: Mapping[str, Any], joint: str = "; ") -> str:
        return joint.join(f"{self.label(key)} {self._rule(rule)}" for key, rule in filters.items())

    def _rule(self, rule: list[str] | Mapping[str, Any]) -> str:
        if isinstance(rule, list):
            return listed(map(self.label, rule), word="or")
        if "not" in rule:
            return f"not {self._rule(rule['not'])}"
        return listed(_BOUNDS[key].format(at) for key, at in rule.items() if at is not None)


def _changes(one: Sequence[str], other: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    return ((depth, a, b) for depth, (a, b) in enumerate(zip(one, other, strict=True)) if a != b)
