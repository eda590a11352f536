"""A dataset's labels as menus offer them, and the sides that hide in names such as lh.insula."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from blockmotif.schema.datasets import AttributeValues

Labels = Mapping[str, AttributeValues]

SIDES = [
    ("L", "R"),
    ("l", "r"),
    ("lh", "rh"),
    ("LH", "RH"),
    ("left", "right"),
    ("Left", "Right"),
    ("LEFT", "RIGHT"),
]
_SHAPES = [
    r"^\d+Networks_{side}_(?P<part>[^_]+)",  # Schaefer's parcels pair up only by network
    r"^(?:.*[._ -])?{side}[._ -](?P<part>.+)$",
    r"^(?P<part>.+)[._ -]{side}$",
]
_JOINED = r"^(?P<part>.+)(?P<side>L|R)$"  # as in the worm's ADAL
_LEAST_SHARE = 0.15  # of the names; FreeSurfer's subcortex has its own spelling
_REGION = re.compile("region|structure|network|lobe|system|type|class|part|label", re.IGNORECASE)


@dataclass(frozen=True)
class Split:
    """A way to make the labels `side` and `part` from a name."""

    source: str
    pattern: str
    sides: tuple[str, str]
    matches: list[re.Match[str]]
    whole: bool
    """Whether all the names were seen."""

    @property
    def example(self) -> str:
        first = self.matches[0]
        return f"{self.source}: {first.string} → {first['side']} + {first['part']}"

    @property
    def labels(self) -> Labels:
        parts = list(dict.fromkeys(match["part"] for match in self.matches))
        return {
            "side": AttributeValues(distinct=2, values=list(self.sides)),
            "part": AttributeValues(distinct=len(parts) + (not self.whole), values=parts),
        }


def splits(labels: Labels) -> list[Split]:
    """Those that fit the most names come first."""
    found = [split for name, label in labels.items() for split in _splits_of(name, label)]
    return sorted(found, key=lambda split: -len(split.matches))


def _splits_of(name: str, label: AttributeValues) -> Iterator[Split]:
    values = label.values
    for sides in SIDES:
        patterns = [shape.format(side=f"(?P<side>{'|'.join(sides)})") for shape in _SHAPES]
        for pattern in [*patterns, _JOINED] if sides == ("L", "R") else patterns:
            matches = [match for value in values if (match := re.search(pattern, value))]
            if len(matches) >= max(4, _LEAST_SHARE * len(values)):
                yield Split(name, pattern, sides, matches, is_whole(label))
                break


def sides_in(label: AttributeValues) -> tuple[str, str] | None:
    return next((sides for sides in SIDES if set(sides) <= set(label.values)), None)


def side_label(labels: Labels) -> str | None:
    return next((name for name, label in labels.items() if sides_in(label)), None)


def region_label(labels: Labels) -> str | None:
    """The likeliest to name regions. It is only the menu's first offer."""

    def unlikeliness(name: str) -> tuple[bool, ...]:
        label = labels[name]
        names_sides = any(_splits_of(name, label))
        is_flag = set(label.values) <= {"True", "False"}
        odd_count = not 2 < label.distinct <= 100
        is_id = name.casefold() in ("id", "node", "node_id")
        return is_number(label) or is_flag, names_sides, is_id, not _REGION.search(name), odd_count

    return min(labels, key=unlikeliness, default=None)


def is_whole(label: AttributeValues) -> bool:
    """A description lists only the first values of a label that has many."""
    return label.distinct == len(label.values)


def is_number(label: AttributeValues) -> bool:
    return all(re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", value) for value in label.values)


def described(labels: Labels) -> dict[str, str]:
    def words(label: AttributeValues) -> str:
        shown = ", ".join(value[:20] for value in label.values[:3])
        count = f"{label.distinct:,}" if is_whole(label) else "many"
        return shown if label.distinct <= 3 else f"{count} values: {shown}…"

    return {name: f"{name} ({words(label)})" for name, label in labels.items()}
