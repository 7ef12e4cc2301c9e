"""The questions that compare.py asks: a graph and its sources, with `realizable` paths and every node a sink."""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from synthetic import write_program

from dyetrace.kernels.common.codes import CALL, JUMP, PLAIN, RETURN
from dyetrace.kernels.engine import open_engine
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.ingest.select import select_sources
from dyetrace.stages.model.inputs import GraphInput, ReadOptions, Tag, find_tables
from dyetrace.stages.model.question import Cut
from dyetrace.stages.solver import schedule, shrink, summarize
from dyetrace.stages.solver.digraph import tails_of
from dyetrace.stages.solver.skeleton import unshrunk

SOURCE_TAGS = ("argument", "source")  # a folder of rule tables takes the first of these that it has
KIND_NAMES = {PLAIN: "plain", CALL: "call", RETURN: "return", JUMP: "jump"}
COPIES, SCATTERED = 20, 2_048


class Loaded:
    """A graph, taken through the stages before `solve`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        ingested = ingest(GraphInput(tables=find_tables(path)[0]) if path.is_dir() else GraphInput(edges=path))
        self.catalog, self.graph = ingested.catalog, open_engine("cpu").build(ingested.rules)

    @cached_property
    def schedule(self):
        return schedule(skeleton := shrink(self.graph, Cut()), summarize(skeleton), "realizable")

    @cached_property
    def whole_schedule(self):
        """With a row for every node, as a search from one source needs it."""
        return schedule(skeleton := unshrunk(self.graph, Cut()), summarize(skeleton), "realizable")

    def everything(self) -> np.ndarray:
        return np.arange(self.graph.nodes, dtype=np.uint32)

    def scattered(self, count: int) -> np.ndarray:
        chosen = np.random.default_rng(0).choice(self.graph.nodes, min(count, self.graph.nodes), replace=False)
        return np.sort(chosen).astype(np.uint32)

    def tagged(self) -> np.ndarray:
        found = (select_sources(Tag(tag), self.catalog, ReadOptions(), "skip", tag).seeds.nodes for tag in SOURCE_TAGS)
        return next(nodes for nodes in found if len(nodes))


@dataclass(frozen=True)
class Workload:
    name: str
    make: Callable[[], Path]
    choose: Callable[[Loaded], np.ndarray]


load = lru_cache(maxsize=1)(Loaded)


def workloads(folder: Path, scratch: Path, synthetic_nodes: int) -> Iterator[Workload]:
    """Each graph of the folder; the largest edge list in three sparser ways; and a synthetic program."""
    edge_lists = sorted((p for p in folder.iterdir() if p.is_file() and p.suffix != ".md"), key=_unpacked_size)
    for path in edge_lists:
        yield Workload(f"{_name(path)}, all", partial(Path, path), Loaded.everything)
    for path in edge_lists[-1:]:
        yield Workload(f"{_name(path)}, every 40th", partial(Path, path), lambda loaded: loaded.everything()[::40])
        yield Workload(f"{_name(path)}, 10", partial(Path, path), partial(Loaded.scattered, count=10))
        for count in (10, SCATTERED):
            copies = partial(_write_copies, path, scratch / "copies.parquet")
            yield Workload(f"{COPIES} x {_name(path)}, {count}", copies, partial(Loaded.scattered, count=count))
    for path in sorted(p for p in folder.iterdir() if p.is_dir()):
        yield Workload(f"{path.name}, tagged", partial(Path, path), Loaded.tagged)
    yield Workload(
        "synthetic, tagged", partial(_write_synthetic, scratch / "synthetic", synthetic_nodes), Loaded.tagged
    )


def _name(path: Path) -> str:
    return path.name.removesuffix(".gz")


def _unpacked_size(path: Path) -> int:
    return len(gzip.decompress(path.read_bytes())) if path.suffix == ".gz" else path.stat().st_size


def _write_copies(original: Path, path: Path) -> Path:
    graph = load(original).graph
    copy = np.repeat(np.arange(COPIES), len(graph.col_idx))
    kind = np.tile(graph.kind, COPIES)
    site = np.tile(graph.site, COPIES) + copy * (int(graph.site.max()) + 1)
    columns = {
        "src": np.tile(tails_of(graph), COPIES) + copy * graph.nodes,
        "dst": np.tile(graph.col_idx, COPIES) + copy * graph.nodes,
        "label": pa.array([KIND_NAMES[code] for code in range(len(KIND_NAMES))]).take(kind),
        "site": pa.array(site, mask=(kind != CALL) & (kind != RETURN)),
    }
    pq.write_table(pa.table(columns), path)
    return path


def _write_synthetic(folder: Path, nodes: int) -> Path:
    write_program(folder, nodes)
    return folder
