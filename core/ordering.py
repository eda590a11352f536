"""The order in which people expect labels."""

import re


def natural_order(label: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key that puts R2 before R10."""
    pieces = re.split(r"([0-9]+)", label)
    numbered = [
        (len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(pieces)
    ]
    return numbered, label
