"""Runs the stages up to `report` on small inputs, with no store or command line."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from graphs import scheduled, summarized

from dyetrace.kernels.common.csr import Graph
from dyetrace.kernels.engine import open_engine
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.ingest.select import select_cut, select_sinks, select_sources
from dyetrace.stages.measures import prepare_measure
from dyetrace.stages.model.inputs import GraphInput, ReadOptions
from dyetrace.stages.model.names import Catalog
from dyetrace.stages.report import ReportOptions, result_tables
from dyetrace.stages.report.results import Results
from dyetrace.stages.solver.solve import Solver
from dyetrace.stages.witness.tracer import Tracer
from dyetrace.stages.witness.why import explain


def table_of(header, rows):
    """Short rows are padded with empty cells."""
    names = header.split()
    return pa.table({name: [str(row[i]) if i < len(row) else "" for row in rows] for i, name in enumerate(names)})


def program(edges, locations=None, tags=None):
    """From rows of (src, dst, label, site), or text such as "x f call 1; f y ret 1"."""
    rows = [edge.split() for edge in edges.split(";")] if isinstance(edges, str) else edges
    located = locations and table_of("node file line column text", locations)
    tagged = tags and table_of("node tag", tags)
    return Program.of(GraphInput(edges=table_of("src dst label site", rows), locations=located, tags=tagged))


@dataclass
class Program:
    graph: Graph
    catalog: Catalog

    @classmethod
    def of(cls, graph_input):
        ingested = ingest(graph_input)
        return cls(open_engine("cpu").build(ingested.rules), ingested.catalog)

    def question(self, paths="realizable", direction="forward", barriers=None, ignore=()):
        cut, _ = select_cut(barriers, ignore, self.catalog, ReadOptions(), "error", "cut")
        return self.graph, summarized(self.graph, cut), cut, paths, direction

    def results(self, sources="all", sinks="all", measures=(), engine="cpu", **query):
        question = self.question(**query)
        sources = select_sources(sources, self.catalog, ReadOptions(), "error", "sources")
        sinks = select_sinks(sinks, self.catalog, ReadOptions(), "error", "sinks")
        count = self.catalog.nodes if sinks.nodes is None else len(sinks.nodes)
        measures = [prepare_measure(*measure, sinks.columns, count) for measure in measures]
        graph, summaries, *rules = question
        schedule = scheduled(graph, *rules, summaries)
        solver = Solver(open_engine(engine), schedule, sinks.nodes, hits=True, measures=measures)
        pieces = []
        answer = solver.solve(sources.seeds, lambda piece: pieces.append(piece.copy()))
        later = lambda: iter(pieces), lambda: Tracer(*question)
        return Results(self.catalog, sources, sinks, answer, measures, *later, schedule=lambda: schedule)

    def why(self, source, sink, **query):
        seeds = np.array([self.catalog.find_text(source)], np.uint32)
        return explain(*self.question(**query), self.catalog, seeds, self.catalog.find_text(sink))


def pairs(results):
    table = result_tables(ReportOptions("q", ("pairs",)), results)["pairs"]
    return list(zip(table["source"].to_pylist(), table["sink"].to_pylist(), strict=True))
