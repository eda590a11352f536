"""What a graph can be known by in a subjects table: its names, and the ids inside them."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from blockmotif.core.io.datasets.naming import graph_name
from blockmotif.core.io.datasets.storage import StoredGraph

_WORD = r"[A-Z]?[a-z+]+|[A-Z+]+(?![a-z])|[0-9]+|[^\W_A-Za-z0-9]+"
_LONGEST_SPAN = 7  # words
_SUBJECT_NUMBER = r"(?i)(?<![a-z])(?:sub|subj|subject|participant|animal|mouse|id|s|p)[-_ ]?(\d+)"


def bare(value: str | None) -> str:
    """Spreadsheets drop the zeros of 007, and people the sub- of sub-007."""
    return re.sub(r"^(sub-|ses-)?(0+(?=\d+$))?", "", (value or "").casefold())


@dataclass
class GraphKeys:
    graph: StoredGraph
    shared: Container[str]
    """The values that several graphs have, such as a group's name."""
    in_stack: bool
    """Then the file's name says nothing of any one graph."""

    @property
    def own(self) -> dict[str, str]:
        return self.graph.stated_attributes()

    def find(self, listed: Container[str], column: str) -> tuple[str, bool] | None:
        """Its id among the `listed`, and whether that stands inside a longer name."""
        graph, own = self.graph, self.own
        keys = [own.get(column), own.get("participant_id"), graph.name]
        keys += [] if self.in_stack else [graph.file.rpartition("/")[2]]
        keys += [
            v for k, v in own.items() if k != "ses" and v not in self.shared and v[:1].isalpha()
        ]
        for key in map(bare, filter(None, keys)):
            if key in listed:
                # sub-HC alone is a group's name where the table lists sub-HC_01.
                subject = own.get("participant_id", "0")
                return key, key.startswith(f"{bare(subject)}_") and not re.search(r"\d", subject)
        inside = [span for span in self._subject_spans if span in listed]
        longest = {
            one for one in inside if not any(one != other and one in other for other in inside)
        }
        return (longest.pop(), True) if len(longest) == 1 else None

    def session(self, listed: Container[str]) -> str | None:
        if "ses" in self.own:
            return bare(self.own["ses"])
        found = {
            key
            for span in _spans(self.graph.name)
            if not span.isdecimal() and (key := bare(span)) in listed
        }
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _subject_spans(self) -> set[str]:
        graph = self.graph
        if self.in_stack:
            return set()
        path = graph_name(graph.file, with_folders=True) if graph.file else graph.name
        if subject := self.own.get("participant_id"):
            return {bare(span) for span in _spans(path) if span.startswith(subject)}
        # A short number may as well count the sessions, unless its place says otherwise.
        name = path.rpartition("/")[2]
        numbers = re.findall(r"\d+", name)
        certain = re.findall(_SUBJECT_NUMBER, path) or re.findall(r"^\d+(?![^\W_])", name)
        certain = certain or (numbers if len(numbers) == 1 else [])
        spans = [span for span in _spans(path) if not span.isdecimal() or len(span.lstrip("0")) > 3]
        return set(map(bare, [*spans, *certain]))


def keys_of(graphs: Sequence[StoredGraph], in_stack: bool) -> list[GraphKeys]:
    counts = Counter(value for graph in graphs for value in set(graph.stated_attributes().values()))
    shared = {value for value, count in counts.items() if count > 1}
    return [GraphKeys(graph, shared, in_stack) for graph in graphs]


def _spans(text: str) -> list[str]:
    words = [word.span() for word in re.finditer(_WORD, text)]
    return [
        text[start:end]
        for index, (start, _) in enumerate(words)
        for _, end in words[index : index + _LONGEST_SPAN]
    ]
