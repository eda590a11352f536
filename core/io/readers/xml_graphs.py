"""GraphML and GEXF, streamed through Expat, which opens no other file."""

from pathlib import Path
from xml.parsers import expat

from blockmotif.core.io.readers.attributed import Attribute, Attributed
from blockmotif.schema.errors import InputError

Given = dict[str, str]
_DIRECTED = {"directed": True, "true": True, "undirected": False, "false": False, "mutual": False}
_DIRECTED |= {"1": True, "0": False}
_TIMES = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}
_NESTED = "It holds several or nested graphs. Save one flat graph a file."
_DYNAMIC = "It is dynamic: its edges or values hold for a time. Save one time slice a file."


class XmlGraph:
    """`start` runs for every element, so it is kept lean.

    A value is all the text up to the next start tag: watching end tags too is a third slower,
    and is needed only where a key also serves the graph itself.
    """

    def __init__(self, kind: str) -> None:
        self.kind, self.parser = kind, expat.ParserCreate()
        self.graph = Attributed()
        self.text: list[str] = []
        self.awaited: list[str] | None = None
        self.default: list[str] = []
        self.node_keys: dict[str, Attribute] = {}
        self.edge_keys: dict[str, Attribute] = {}
        self.keys: dict[str, Attribute] = {}  # of the current node or edge
        self.row = 0

    def read(self, path: Path) -> Attributed:
        parser = self.parser
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self.start, self.text.append
        parser.EntityDeclHandler = _refuse_entities
        with path.open("rb") as file:
            try:
                while chunk := file.read(2**20):
                    parser.Parse(chunk)
                parser.Parse(b"", True)
            except KeyError as error:
                raise InputError(
                    f"Line {parser.CurrentLineNumber} lacks {error}. Add it."
                ) from None
        self.start("end", {})
        return self.graph

    def start(self, tag: str, given: Given) -> None:
        if self.awaited is not None:
            self.awaited.append("".join(self.text))
            self.awaited = None
        self.text.clear()
        if tag == "data":
            if attribute := self.keys.get(given["key"]):
                attribute.rows.append(self.row)
                self.awaited = attribute.values
        elif tag == "edge":
            graph = self.graph
            self.keys, self.row = self.edge_keys, len(graph.sources)
            graph.sources.append(given["source"])
            graph.targets.append(given["target"])
            if len(given) > 2:
                self._edge_details(given)
        else:
            self._other(tag, given)

    def end(self, tag: str) -> None:
        if tag in ("node", "edge"):
            self.keys = {}

    def _edge_details(self, given: Given) -> None:
        if not _TIMES.isdisjoint(given):
            raise InputError(_DYNAMIC)
        if direction := given.get("directed") or given.get("type"):
            self.graph.edge_directions.append(_DIRECTED.get(direction.lower()))
        for name in "weight", "label", "kind":
            if name in given:
                self.graph.edge_attributes[name].add(self.row, given[name])
        if "weight" in given and self.kind == "GEXF":
            weight = self.graph.edge_attributes["weight"]
            weight.default = weight.default or ["1"]  # by its spec, so Gephi omits it

    def _other(self, tag: str, given: Given) -> None:
        if tag in ("spell", "slice") or (tag == "attvalue" and not _TIMES.isdisjoint(given)):
            raise InputError(_DYNAMIC)
        if "pid" in given or tag == "parent" or (tag in ("graph", "nodes") and self.graph.ids):
            raise InputError(_NESTED)
        if tag == "node":
            self.keys, self.row = self.node_keys, len(self.graph.ids)
            self.graph.ids.append(given["id"])
            if "label" in given:
                self.graph.node_attributes["label"].add(self.row, given["label"])
        elif tag == "attvalue":
            if attribute := self.keys.get(given.get("for") or given["id"]):
                attribute.add(self.row, given["value"])
        elif tag == "key":
            domain = "drawing" if "yfiles.type" in given else given.get("for", "all")
            self._declare(given["id"], given.get("attr.name"), domain)
        elif tag == "attributes":
            self.keys = self.edge_keys if given["class"] == "edge" else self.node_keys
        elif tag == "attribute":
            domain = "edge" if self.keys is self.edge_keys else "node"
            self._declare(given["id"], given.get("title"), domain)
        elif tag == "default":
            self.awaited = self.default
        elif tag == "graph":
            unstated = "undirected" if self.kind == "GEXF" else ""
            direction = given.get("edgedefault") or given.get("defaultedgetype", unstated)
            self.graph.directed, self.keys = _DIRECTED.get(direction.lower()), {}
        elif tag == "hyperedge":
            raise InputError("It has hyperedges. Export a graph whose edges have two ends.")

    def _declare(self, key: str, name: str | None, domain: str) -> None:
        """Keys may share a name: NetworkX declares one for each type that its values have."""
        self.default = []
        if domain == "all":
            self.parser.EndElementHandler = self.end
        for owner, keys, attributes in (
            ("node", self.node_keys, self.graph.node_attributes),
            ("edge", self.edge_keys, self.graph.edge_attributes),
        ):
            if domain in (owner, "all"):
                keys[key] = attribute = attributes[(name or key).strip() or "_"]
                attribute.default = attribute.default or self.default


def _refuse_entities(*_: object) -> None:
    raise InputError("It declares XML entities, which are not read. Write their text out.")
