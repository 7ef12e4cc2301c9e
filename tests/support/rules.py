"""Integer rules for tests of the build, and the graph that they mean, worked out with sets."""

import numpy as np
from graphs import graph_of

from dyetrace.kernels.common.codes import CALL, JUMP, PLAIN, RETURN
from dyetrace.kernels.common.csr import Edges, Rules


def u32_columns(rows, width):
    return np.array(rows, np.uint32).reshape(-1, width).T.copy()


def edges_of(rows):
    src, dst, kind, site, labels = u32_columns(rows, 5)
    return Edges(src, dst, kind.astype(np.uint8), site, labels)


def rules_of(blocks, facts, intra=(), inter=(), edges=(), kill=(), flow=()):
    """`blocks` and `facts` are counts by procedure."""
    block_ptr = np.cumsum([0, *blocks]).astype(np.uint32)
    tables = edges_of(intra), edges_of(inter), edges_of(edges)
    return Rules(block_ptr, np.array(facts, np.uint32), *tables, *u32_columns(kill, 2), *u32_columns(flow, 4))


def random_tables(seed, size=12):
    """The arguments of rules_of. Values are few, so that rules repeat and different rules give the same edge."""
    rng = np.random.default_rng(seed)
    blocks, facts = rng.integers(1, size // 3, 4), rng.choice([1, 2, 3, 3, size * 3], 4)
    proc = np.repeat(np.arange(4), blocks)
    width = facts[proc]
    first = np.cumsum(width) - width

    def some_blocks():
        return rng.integers(0, len(proc), rng.choice([0, size, 3 * size], p=[0.1, 0.5, 0.4]))

    def label():
        return rng.choice([0, 0, 1, 1 << 31])

    def attributes():
        kind = rng.choice([PLAIN, PLAIN, CALL, RETURN, JUMP])
        return kind, rng.integers(0, 2) if kind in (CALL, RETURN) else 0, label()

    def node(block):
        return first[block] + rng.integers(0, min(2, width[block]))

    return {
        "blocks": blocks,
        "facts": facts,
        "intra": [(b, rng.choice(np.flatnonzero(proc == proc[b])), PLAIN, 0, label()) for b in some_blocks()],
        "inter": [(b, rng.choice(np.flatnonzero(width == width[b])), *attributes()) for b in some_blocks()],
        "edges": [(node(b), node(rng.integers(len(proc))), *attributes()) for b in some_blocks()],
        "kill": [(b, rng.integers(width[b])) for b in some_blocks()],
        "flow": [(b, *rng.integers(0, min(3, width[b]), 2), label()) for b in some_blocks()],
    }


def exploded(blocks, facts, intra, inter, edges, kill, flow):
    width = np.repeat(facts, blocks)
    first = np.cumsum(width) - width
    rows = list(edges)
    for src, dst, *rest in inter:
        rows += [(first[src] + fact, first[dst] + fact, *rest) for fact in range(width[src])]
    for src, dst, _, _, label in intra:
        pairs = [(fact, fact, 0) for fact in range(width[src]) if (src, fact) not in kill]
        pairs += [rule[1:] for rule in flow if rule[0] == src]
        rows += [(first[src] + a, first[dst] + b, PLAIN, 0, label | more) for a, b, more in pairs]
    return graph_of(width.sum(), rows)


def assert_same_graph(actual, expected):
    for name, array in vars(expected).items():
        np.testing.assert_array_equal(getattr(actual, name), array, err_msg=name, strict=True)
