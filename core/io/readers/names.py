"""What other tools call their columns."""

import re
from collections.abc import Sequence
from functools import lru_cache

from blockmotif.schema.errors import InputError, quote_some

_THING = (
    "(?:id|root|pt|body|node|neuron|cell|name|skid|skeleton|synaptic|region|roi|area|index|idx"
    "|label|seg|segment|vertex|protein|gene|parcel|partner)"
)
_ENDS = [
    (
        rf"{_THING}*(?:source|src|from|pre|start|origin|sender|sending|upstream){_THING}*",
        rf"{_THING}*(?:target|tgt|trg|dst|dest|to|post|end|destination|receiver|receiving"
        rf"|downstream){_THING}*",
    ),
    (rf"{_THING}+[1ai]{_THING}*|[vx]1|var1", rf"{_THING}+[2bj]{_THING}*|[vx]2|var2"),
    ("level0", "level1"),
    ("parent", "child"),
    ("ego", "alter"),
    ("i", "j"),
    ("u", "v"),
    ("row", "col|column"),
]
_WIDEST = 200  # a header with more names is a matrix's
_WEIGHTS = [
    "(edge)?weights?",
    "(n|num|numberof)?(syn|synapses?)(count)?|(numberof|n|num)?(fibers|streamlines)|fibercount",
    "w|wt|counts?|value|strength|nbr|freq|n",
]
_NOT_WEIGHTS = r"|.*(id|index|time|timestamp|date|year)|key|label|type|sign|layer|unnamed\d+"
_IDS = r"(node|body|root|ptroot|neuron|cell|skeleton|roi|region|vertex)?id|node|skid|vertex"
_LABELS = (
    r"(node|roi|region|cell|area|parcel)?_?(label|name|type|class)s?|regions?|rois?|hemi(sphere)?"
    "|side|blocks?|groups?|community|network|structure|module|cluster"
)
_SUBJECTS = [
    "participantid",
    "(participant|subject|subj|sub|animal)s?(ids?|list|names?)?",
    "e?ids?",
]
_SESSIONS = ["ses|sessionid", "(session|visit|timepoint|wave)s?(id)?"]
_MARGINS = {"total", "totals", "grandtotal", "rowtotal", "columntotal", "rowsum", "colsum", "all"}
_MARGINS |= {"sum", "mean", "average"}


def squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _matching(pattern: str, names: Sequence[str]) -> list[int]:
    return [i for i, name in enumerate(names) if re.fullmatch(pattern, squashed(name))]


def end_columns(names: Sequence[str]) -> tuple[list[int], list[int]] | None:
    """The columns that may be the source and the target. Ids go before names."""
    if len(names) > _WIDEST:
        return None
    for source, target in _ENDS:
        sources, targets = _matching(source, names), _matching(target, names)
        if sources and targets:
            return _prefer_ids(sources, names), _prefer_ids(targets, names)
    return None


def names_ends_plainly(names: Sequence[str]) -> bool:
    """Unlike u and v, or V1 and V2, names such as source and target are hardly ever nodes'."""
    return len(names) <= _WIDEST and all(_matching(side, names) for side in _ENDS[0])


@lru_cache(2)
def end_role(name: str) -> str | None:
    roles = zip(("source", "target"), _ENDS[0], strict=True)
    return next((role for role, pattern in roles if _matching(pattern, [name])), None)


def is_synaptic(name: str) -> bool:
    """Whereas tools call the ends of any edge source and target, pre and post state a direction."""
    return bool(_matching(f"{_THING}*(pre|post){_THING}*", [name]))


def is_margin_name(name: str) -> bool:
    return squashed(name) in _MARGINS and name not in ("SUM", "SuM")  # the supramammillary nucleus


@lru_cache(8)
def subject_column(names: tuple[str, ...]) -> str | None:
    return next((names[i] for pattern in _SUBJECTS for i in _matching(pattern, names)), None)


@lru_cache(8)
def session_column(names: tuple[str, ...]) -> str | None:
    return next((names[i] for pattern in _SESSIONS for i in _matching(pattern, names)), None)


def _prefer_ids(columns: list[int], names: Sequence[str]) -> list[int]:
    return [i for i in columns if not re.search("name|label", squashed(names[i]))] or columns


def weight_column(names: Sequence[str]) -> int | None:
    return next((i for pattern in _WEIGHTS for i in _matching(pattern, names)), None)


def may_be_weight(name: str) -> bool:
    return not _matching(_NOT_WEIGHTS, [name])


def is_id_name(name: str) -> bool:
    return bool(_matching(_IDS, [name]))


def is_number_name(name: str) -> bool:
    """Whether a column of 1 to n under this name would be ids, and not ranks or sizes."""
    numbers = f"(?:{_THING}|atlas|matrix)?(?:{_THING}|number|num|no|nr|code|value)"
    return is_id_name(name) or bool(_matching("|".join([numbers, *_SUBJECTS]), [name]))


def is_label_name(name: str) -> bool:
    return bool(_matching(_LABELS, [name]))


def is_usual_header(row: Sequence[str]) -> bool:
    subjects = _matching("participantid|graph", row[:3])
    return bool(end_columns(row) or subjects or any(map(is_id_name, row[:3])))


def find_column(wanted: str | int, names: Sequence[str], option: str) -> int:
    """By name, in any letter case, or by position."""
    if isinstance(wanted, str):
        found = [i for i, name in enumerate(names) if name == wanted]
        found = found or [i for i, name in enumerate(names) if name.lower() == wanted.lower()]
        if len(found) > 1:
            raise InputError(f"Several columns are called {wanted!r}; rename all but one.")
        if found:
            return found[0]
    if re.fullmatch("[0-9]{1,7}", str(wanted)) and int(wanted) < len(names):
        return int(wanted)
    choices = quote_some(names, 20) if any(names) else f"the positions 0 to {len(names) - 1}"
    raise InputError(
        f"There is no column {wanted!r} for `{option}`; choose from {choices}.",
        {option: [n for n in names if n][:200]} if option != "where" else None,
    )


def plain_names(names: Sequence[str]) -> list[str]:
    """Distinct, not blank, and none that polars would take for a pattern, like ^a$ or *."""
    taken: dict[str, None] = {}
    for index, name in enumerate(names):
        name = re.sub(r"^\^(.*)\$$|^\*$", r"_\1_", name) or f"column_{index}"
        while name in taken:
            name = f"{name}_{index}"
        taken[name] = None
    return list(taken)
