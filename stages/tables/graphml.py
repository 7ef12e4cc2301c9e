"""GraphML (graphml.graphdrawing.org), read with Expat, which gives lines and loads nothing unless it is told to."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from dyetrace.stages.model import InputError

from .attributed import AttributedGraph, Edge

# What each element may hold. Those that are not listed, such as `data`, may hold anything.
_CHILDREN = {
    "": ("graphml",),
    "graphml": ("desc", "key", "data", "graph"),
    "key": ("desc", "default"),
    "graph": ("desc", "data", "node", "edge"),
    "node": ("desc", "data", "port", "graph"),
    "edge": ("desc", "data", "graph"),
}
_DIRECTED = {"directed": True, "true": True, "1": True, "undirected": False, "false": False, "0": False}
_OWN_ATTRIBUTES = ("id", "source", "target", "directed", "sourceport", "targetport")
_OTHER_NAMES = {"labelE": "label"}  # TinkerPop's, which Joern writes
_AS_A_FLOAT = re.compile(r"(?i)^\s*(?:(-?[0-9]+)\.0*|nan)\s*$")


@dataclass
class _Key:
    name: str
    is_float: bool = False


@dataclass
class _Element:
    """One that is open."""

    name: str  # "foreign" within an element that may hold anything
    values: dict[str, str] = field(default_factory=dict)  # where its text, or that of its children, goes
    key: _Key | None = None  # under which its text goes
    text: list[str] = field(default_factory=list)
    directed: bool | None = None  # the default of the graph that it is in


def read_graphml(path: Path, data: bytes) -> AttributedGraph:
    handler = _Handler(path)
    try:
        handler.parser.Parse(data, True)
    except expat.ExpatError as error:
        raise InputError(f"{path}, line {error.lineno}: not well-formed XML: {expat.ErrorString(error.code)}") from None
    except (LookupError, ValueError) as error:
        raise InputError(f"{path}, line 1: cannot read its encoding ({error}); save the file as UTF-8") from None
    return handler.graph


class _Handler:
    def __init__(self, path: Path) -> None:
        self.graph, self.open = AttributedGraph(path), [_Element("")]
        self.keys: dict[str, _Key] = {}
        self.defaults: dict[str, str] = {}
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.StartDoctypeDeclHandler = self._doctype
        parser.SkippedEntityHandler = lambda name, _: self._fail(f"the entity &{name}; is not defined")

    def _fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self.graph.path}, line {self.parser.CurrentLineNumber}: {cause}")

    def _doctype(self, name: str, system: str | None, public: str | None, has_declarations: bool) -> None:
        if has_declarations:
            self._fail("a DOCTYPE that declares anything is refused, as entities can load files or grow without bound")

    def _start(self, tag: str, given: dict[str, str]) -> None:
        name, parent = tag.rpartition(":")[2], self.open[-1]
        element = _Element(name, parent.values, directed=parent.directed)
        if parent.name not in _CHILDREN:
            element.name, element.key = "foreign", _Key("label") if name == "EdgeLabel" else None  # yEd's
        elif name not in _CHILDREN[parent.name]:
            expected = ", ".join(f"<{child}>" for child in _CHILDREN[parent.name])
            self._fail(f"<{tag}> is not read here: a graph in GraphML has {expected}")
        elif name == "data" and parent.name == "edge":
            key = self._required(given, "key", name)
            element.key = self.keys.get(key) or _Key(_OTHER_NAMES.get(key, key))
        elif name == "edge":
            element.values = {key: value for key, value in given.items() if key not in _OWN_ATTRIBUTES}
            ends = self._required(given, "source", name), self._required(given, "target", name)
            directed = self._direction(given, "directed", parent.directed)
            if directed is None:
                self._fail('this edge may be directed or not; give its <graph> edgedefault="directed" or "undirected"')
            self.graph.add(Edge(*ends, self.parser.CurrentLineNumber, element.values, self.defaults), directed)
        elif name == "node":
            self.graph.nodes.setdefault(self._required(given, "id", name), self.parser.CurrentLineNumber)
        elif name == "graph":
            element.values, element.directed = {}, self._direction(given, "edgedefault", parent.directed)
        elif name == "key":
            self._declare(element, given)
        elif name == "default":
            element.key = parent.key
        self.open.append(element)

    def _declare(self, element: _Element, given: dict[str, str]) -> None:
        if self.graph.edges:
            self._fail("a <key> must stand before the graph")
        key = self._required(given, "id", "key")
        name = given.get("attr.name", key)
        element.key = _Key(_OTHER_NAMES.get(name, name), given.get("attr.type") in ("float", "double"))
        if given.get("for", "all") in ("edge", "all"):
            element.values, self.keys[key] = self.defaults, element.key
        else:
            self.keys.setdefault(key, element.key)

    def _text(self, text: str) -> None:
        if self.open[-1].key:
            self.open[-1].text.append(text)

    def _end(self, tag: str) -> None:
        element = self.open.pop()
        if element.key and element.name != "key":
            text = "".join(element.text)
            if element.name != "foreign" or not element.values.get("label"):  # a drawn label yields to a stated one
                element.values[element.key.name] = _AS_A_FLOAT.sub(r"\1", text) if element.key.is_float else text

    def _required(self, given: dict[str, str], attribute: str, element: str) -> str:
        return given.get(attribute, "").strip() or self._fail(f"this <{element}> has no {attribute}")

    def _direction(self, given: dict[str, str], attribute: str, otherwise: bool | None) -> bool | None:
        if attribute not in given:
            return otherwise
        if (word := given[attribute].strip().lower()) not in _DIRECTED:
            self._fail(f"{attribute}={given[attribute]!r} does not say whether an edge is directed")
        return _DIRECTED[word]
