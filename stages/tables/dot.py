"""Graphviz's DOT language (graphviz.org/doc/info/lang.html), parsed by recursive descent.

    file        graph* | statement*
    graph       [strict] (graph | digraph) [ID] { statement* }
    statement   (graph | node | edge) attributes | ID = ID | end ((-> | --) end)* [attributes]
    end         ID [: ID [: ID]] (, ID ...)* | [subgraph [ID]] { statement* }

The libraries that read it give no line for an edge, and those in Python take minutes for 100,000 edges.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise, product
from pathlib import Path
from typing import NoReturn

from dyetrace.kernels.common import require_memory
from dyetrace.stages.model import InputError

from .attributed import EDGE_BYTES, AttributedGraph, Edge

_MAX_DEPTH = 100  # of subgraphs, well within Python's limit on recursion
_ID, _END = "a name", "the end of the file"
_KEYWORDS = ("strict", "graph", "digraph", "subgraph", "node", "edge")
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
# Graphviz takes all that is not ASCII for letters. A word processor's quotes, dashes and arrows are left out here.
_LETTER = r"[^\s\x00-\x2d/:-@\[-^`{-\x7f\u2010-\u201f\u2190-\u21ff]"
_TOKEN = re.compile(
    rf"""(?:\s++|(?://|\#)[^\n]*+|/\*.*?\*/)*+
    (?:(?P<sign>->|--|[][{{}}=;,:])|(?P<word>(?:-(?=[0-9.]))?{_LETTER}++)
    |(?P<quoted>{_QUOTED}(?:\s*+\+\s*+{_QUOTED})*+)|(?P<other>/\*|.|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_PIECE = re.compile(_QUOTED, re.DOTALL)
_ESCAPE = re.compile(r'\\(?:(")|\n)|(\\\\)')
_ANGLE = re.compile("[<>]")
# Joern writes the kind of an edge and then a caption, as in "DDG: x".
_CAPTIONED = re.compile(r"(AST|CFG|CDG|DDG):(?: (.*))?", re.DOTALL)
_SVF_TITLES = ("SVFG", "VFG", "ICFG")


@dataclass
class _Subgraph:
    own_defaults: dict[str, str] = field(default_factory=dict)
    members: dict[str, None] = field(default_factory=dict)
    named: dict[str, "_Subgraph"] = field(default_factory=dict)  # a subgraph may be opened again by its name


def read_dot(path: Path, text: str, keeps_captions: bool) -> AttributedGraph:
    """With `keeps_captions`, the caption in one of Joern's labels is the edge's index."""
    return _Parser(path, text, keeps_captions).file()


def _tokens(path: Path, text: str) -> Iterator[tuple[str, str, int]]:
    """Yields the kind of each, its text and its line."""
    position, counted, line = 0, 0, 1
    while match := _TOKEN.match(text, position):
        group = str(match.lastgroup)
        start, position = match.span(group)
        value = match[group]
        line += text.count("\n", counted, start)
        counted = start
        if group == "sign":
            yield value, value, line
        elif group == "word":
            yield value.lower() if value.lower() in _KEYWORDS else _ID, value, line
        elif group == "quoted":
            joined = "".join([piece[1:-1] for piece in _PIECE.findall(value)])
            yield _ID, _ESCAPE.sub(r"\1\2", joined) if "\\" in joined else joined, line
        elif value == "<" and (position := _end_of_html(text, start)):
            yield _ID, text[start + 1 : position - 1], line
        elif not value:
            yield _END, value, line - text.endswith("\n")
        elif value in ('"', "<", "/*"):
            raise InputError(f"{path}, line {line}: this {value} is never closed")
        else:
            raise InputError(f"{path}, line {line}: in DOT, a name with {value!r} must be in straight double quotes")


def _end_of_html(text: str, start: int) -> int:
    """0 if it has none."""
    depth = 0
    for angle in _ANGLE.finditer(text, start):
        depth += 1 if angle[0] == "<" else -1
        if not depth:
            return angle.end()
    return 0


class _Parser:
    def __init__(self, path: Path, text: str, keeps_captions: bool) -> None:
        self.graph, self.tokens, self.keeps_captions = AttributedGraph(path), _tokens(path, text), keeps_captions
        self.kind, self.text, self.line = next(self.tokens)
        self.arrow = ""  # that of the graph at hand. A bare list of edges may have either
        self.merged: dict[tuple[str, ...], dict[str, str]] | None = None  # in a strict graph, each edge's attributes

    def file(self) -> AttributedGraph:
        if self.kind == _END:
            self._fail("not DOT: the file has no graph and no edge", 1)
        if self.kind not in ("strict", "graph", "digraph"):
            self._statements(_Subgraph(), {}, 0, _END)
        while self.kind != _END:
            self.merged = {} if self._accept("strict") else None
            self.arrow = "--" if self.kind == "graph" else "->"
            self._take("graph" if self.kind == "graph" else "digraph")
            if self.kind == _ID and self._take(_ID) in _SVF_TITLES:
                cause = "SVF marks calls and returns only by their colour, so they are read as plain edges"
                self.graph.warnings.append(f"{self.graph.path}: {cause}")
            self._take("{")
            self._statements(_Subgraph(), {}, 0, "}")
            self._accept(";")
        return self.graph

    def _fail(self, cause: str, line: int = 0) -> NoReturn:
        raise InputError(f"{self.graph.path}, line {line or self.line}: {cause}")

    def _take(self, kind: str) -> str:
        text = self.text
        if self.kind != kind:
            expected, found = kind if kind == _ID else repr(kind), _END if self.kind == _END else repr(text[:80])
            self._fail(f"not DOT: expected {expected}, and found {found}")
        self.kind, self.text, self.line = next(self.tokens)
        return text

    def _accept(self, kind: str) -> bool:
        if found := self.kind == kind:
            self.kind, self.text, self.line = next(self.tokens)
        return found

    def _statements(self, within: _Subgraph, defaults: Mapping[str, str], depth: int, closing: str) -> None:
        while not self._accept(closing):
            if self.kind == _END:
                self._take(closing)
            if (keyword := self.kind) in ("graph", "node", "edge"):
                self._take(keyword)
                if self.kind != "[":
                    self._fail(f"{keyword!r} is a word of DOT, which takes attributes; put a name like it in quotes")
                attributes = self._attributes()
                if keyword == "edge":
                    within.own_defaults |= attributes
                    defaults = {**defaults, **attributes}
            elif self.kind != ";":
                self._nodes_or_edges(within, defaults, depth)
            self._accept(";")

    def _nodes_or_edges(self, within: _Subgraph, defaults: Mapping[str, str], depth: int) -> None:
        line, first = self.line, self._end(within, defaults, depth)
        if self._accept("="):
            self._take(_ID)
            return
        ends, arrows = [first], []
        while self.kind in ("->", "--"):
            if self.arrow not in ("", self.kind):
                self._fail(f"the edges of a {'digraph' if self.arrow == '->' else 'graph'} are written {self.arrow}")
            arrows.append((self.line, self._take(self.kind)))
            ends.append(self._end(within, defaults, depth))
        if not (self.arrow or arrows or depth or self.kind in ("[", ";")):
            self._fail("not DOT: expected `digraph {` or an edge `a -> b`; give a table another ending", line)
        attributes = self._attributes()
        for end in ends if depth else ():
            within.members.update(end)
        for node in () if arrows else first:
            self.graph.nodes.setdefault(node, line)
        for (tails, heads), (line, arrow) in zip(pairwise(ends), arrows, strict=True):
            if (count := len(tails) * len(heads)) != 1:
                require_memory(count * EDGE_BYTES, f"{self.graph.path}, line {line}: making {count:,} edges")
                self.graph.nodes.update(dict.fromkeys(() if count else [*tails, *heads], line))
            for src, dst in product(tails, heads):
                self._add(Edge(src, dst, line, attributes, defaults), directed=arrow == "->")

    def _add(self, edge: Edge, directed: bool) -> None:
        if self.merged is not None:
            pair = (edge.src, edge.dst) if directed else tuple(sorted((edge.src, edge.dst)))
            if (earlier := self.merged.get(pair)) is not None:
                for name in ("label", "site", "index"):
                    if name in earlier and earlier[name] != edge.attributes.get(name, earlier[name]):
                        cause = f"a strict graph has one edge from {edge.src!r} to {edge.dst!r}"
                        self._fail(f"{cause}, and this gives it another {name}; remove `strict`", edge.line)
                earlier.update(edge.attributes)
                return
            edge = edge._replace(attributes=self.merged.setdefault(pair, dict(edge.attributes)))
        self.graph.add(edge, directed)

    def _end(self, within: _Subgraph, defaults: Mapping[str, str], depth: int) -> dict[str, None]:
        """The nodes at one end of an edge. A port only says where on a node the edge is drawn."""
        if self.kind in ("subgraph", "{"):
            return self._subgraph(within, defaults, depth + 1)
        nodes: dict[str, None] = {}
        while not nodes or self._accept(","):
            nodes[self._take(_ID)] = None
            while self._accept(":"):
                self._take(_ID)
        return nodes

    def _subgraph(self, within: _Subgraph, defaults: Mapping[str, str], depth: int) -> dict[str, None]:
        if depth > _MAX_DEPTH:
            self._fail(f"subgraphs are nested deeper than the limit of {_MAX_DEPTH}")
        subgraph = _Subgraph()
        if self._accept("subgraph") and self.kind == _ID:
            subgraph = within.named.setdefault(self._take(_ID), subgraph)
        self._take("{")
        self._statements(subgraph, {**defaults, **subgraph.own_defaults}, depth, "}")
        return subgraph.members

    def _attributes(self) -> dict[str, str]:
        attributes = {}
        while self._accept("["):
            while not self._accept("]"):
                name = self._take(_ID)
                self._take("=")
                attributes[name] = self._take(_ID)
                if self.kind in (",", ";"):
                    self._take(self.kind)
        if match := _CAPTIONED.fullmatch(attributes.get("label", "")):
            attributes["label"] = match[1]
            if self.keeps_captions:
                attributes["index"] = match[2] or ""
        return attributes
