"""Times the writing of a stream of pairs, and reads the file back to check it.

    python benchmarks/pairs.py [--pairs 20000000] [--format parquet]

The pairs are synthetic: each source reaches 1,000 scattered nodes of 165,000. Peak memory is printed after a
tenth of them and after all, to show that it does not grow.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.ingest.select import Sinks, Sources
from dyetrace.stages.model.inputs import GraphInput
from dyetrace.stages.model.question import Seeds
from dyetrace.stages.report.options import ReportOptions
from dyetrace.stages.report.results import Results
from dyetrace.stages.report.write import write_report
from dyetrace.stages.solver.solve import Answer

NODES = 165_000
SINKS_EACH = 1_000
SOURCES_A_PIECE = 2_500


def sink_stream(sources: int) -> Iterator[np.ndarray]:
    rng, stride = np.random.default_rng(0), NODES // SINKS_EACH
    for first in range(0, sources, SOURCES_A_PIECE):
        offsets = rng.integers(0, stride, (min(SOURCES_A_PIECE, sources - first), SINKS_EACH), np.uint32)
        yield (offsets + np.arange(0, NODES, stride, dtype=np.uint32)).ravel()


def results_of(sources: int) -> Results:
    catalog = ingest(GraphInput(edges=pa.table({"src": np.arange(NODES), "dst": np.arange(NODES)}))).catalog
    ends = Sources(Seeds.single(np.arange(sources)), None), Sinks(None, pa.table({}))
    answer = Answer(np.full(sources, SINKS_EACH, np.uint32), None, ())
    return Results(catalog, *ends, answer, pairs=lambda: sink_stream(sources))


def verify(path: Path, sources: int) -> None:
    table = (pyarrow.parquet.read_table if path.suffix == ".parquet" else pyarrow.csv.read_csv)(path)
    assert np.array_equal(table["source"].cast(pa.uint32()), np.repeat(np.arange(sources), SINKS_EACH))
    assert np.array_equal(table["sink"].cast(pa.uint32()), np.concatenate(list(sink_stream(sources))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=int, default=20_000_000, help=f"at most {NODES * SINKS_EACH:,}")
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / f"pairs.{arguments.format}"
        for sources in (arguments.pairs // SINKS_EACH // 10, arguments.pairs // SINKS_EACH):
            results = results_of(sources)
            wall, cpu = time.perf_counter(), time.process_time()
            write_report(path.parent, ReportOptions("timed", ("pairs",), arguments.format), results, path.parent)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(
                f"{results.pair_count:>12,} pairs: {wall:.2f} s ({cpu:.2f} s of CPU), "
                f"{path.stat().st_size / 1e6:.0f} MB written, "
                f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB"
            )
        verify(path, sources)


if __name__ == "__main__":
    main()
