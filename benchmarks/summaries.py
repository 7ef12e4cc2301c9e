"""Shows that `summarize` stays near linear on deep call chains and on procedures with many callers."""

import numpy as np
from stopwatch import median_of

from dyetrace.kernels.common.codes import CALL, PLAIN, RETURN
from dyetrace.kernels.common.csr import Graph
from dyetrace.stages.model.question import Cut
from dyetrace.stages.solver import shrink, summarize


def bundle(src, dst, kind, site=0):
    return np.stack(np.broadcast_arrays(*map(np.atleast_1d, (src, dst, kind, site))), axis=1)


def calls(src, entry, exit, dst, site):
    return [bundle(src, entry, CALL, site), bundle(exit, dst, RETURN, site)]


def chain(size):
    """Procedure i, from node 2i to node 2i + 1, calls procedure i + 1."""
    i = np.arange(size)
    return [*calls(2 * i, 2 * i + 2, 2 * i + 3, 2 * i + 1, i), bundle(2 * size, 2 * size + 1, PLAIN)], size


def ring(size):
    """The chain, whose last procedure also calls the first."""
    return [*chain(size)[0], *calls(2 * size, 0, 1, 2 * size + 1, size)], size + 1


def many_callers(size):
    i = np.arange(1, size + 1)
    return [*calls(2 * i, 0, 1, 2 * i + 1, i), bundle(0, 1, PLAIN)], size


def chain_and_main(size):
    """The chain, and a called procedure that calls each of its links in turn, the deepest first."""
    i, main = np.arange(size), 2 * size + 4
    in_turn = calls(main + i, 2 * (size - i), 2 * (size - i) + 1, main + i + 1, size + i)
    return [*chain(size)[0], *in_turn, *calls(main - 2, main, main + size, main - 1, 2 * size)], 2 * size + 1


def shuffled_graph(bundles):
    edges = np.concatenate(bundles)
    nodes = edges[:, :2].max() + 1
    edges[:, :2] = np.random.default_rng(0).permutation(nodes)[edges[:, :2]]
    src, dst, kind, site = np.unique(edges, axis=0).T.astype(np.uint32, order="C")
    row_ptr = np.searchsorted(src, np.arange(nodes + 1)).astype(np.uint32)
    return Graph(row_ptr, dst, kind.astype(np.uint8), site, np.zeros_like(site))


def seconds(shape, size):
    bundles, expected = shape(size)
    graph = shuffled_graph(bundles)

    def check(summaries):
        if len(summaries) != expected:
            raise SystemExit(f"{shape.__name__}: {len(summaries)} summary edges, not {expected}")

    check(summarize(shrink(graph, Cut())))
    return median_of(lambda: summarize(shrink(graph, Cut())), check, budget=2).seconds


if __name__ == "__main__":
    sizes = (1_000, 10_000, 100_000)
    print(f"{'median ms':<16}", *(f"{size:>9,}" for size in sizes))
    for shape in (chain, ring, many_callers, chain_and_main):
        print(f"{shape.__name__:<16}", *(f"{1e3 * seconds(shape, size):>9.1f}" for size in sizes))
