"""Rules that cannot do what they say. Those that would lose a flow are refused, and the others get a warning."""

from collections.abc import Mapping

import numpy as np

from dyetrace.kernels.common import gather, marked
from dyetrace.stages.tables import Rows, first

from .ids import Ids


def check_rules(tables: Mapping[str, Rows], ids: Ids, leads_on: np.ndarray, warnings: list[str]) -> None:
    """`leads_on` marks the blocks that have an outgoing intra edge."""
    kills_zero = ids["kill", "fact"] == gather(ids.zero, ids["kill", "proc"])
    if kills_zero.any():
        cause = "kills the zero fact, so no gen rule fires along the paths that follow"
        warnings.append(tables["kill"].note(kills_zero, cause))
    for table, made in (("gen", "fact"), ("flow", "dst_fact")):
        rows, stuck = tables[table], ~gather(leads_on, ids[table, "block"])
        if (row := first(stuck)) is None:
            continue
        lost = first(stuck & _is_passed_on(ids, table, made, len(leads_on)))
        row = row if lost is None else lost
        cause = f"block {rows.cell('block', row)!r} of {rows.cell('proc', row)!r} has no way out by an intra edge"
        if lost is not None:
            effect = f"so the inter row that leaves it would not pass {rows.cell(made, row)!r} on"
            rows.fail(
                row, f"{cause}, {effect}; a {table} acts on the way to a successor, so add a block after this one"
            )
        warnings.append(rows.note(stuck, f"{cause}, so this {table} does nothing"))
    blockless = gather(np.diff(ids.block_ptr) == 0, ids["facts", "proc"])
    if (row := first(blockless)) is not None:
        cause = f"no rule names the procedure {tables['facts'].cell('proc', row)!r}, so it has no nodes"
        warnings.append(tables["facts"].note(blockless, cause))


def _is_passed_on(ids: Ids, table: str, made: str, blocks: int) -> np.ndarray:
    """By row: whether an inter row that leaves its block passes the fact that it makes."""
    nodes = ids.nodes(ids[table, "proc"], ids[table, "block"], ids[table, made])
    passed = ids.nodes(*(ids["passes", f"src_{part}"] for part in ("proc", "block", "fact")))
    return gather(marked(blocks, [ids["inter", "src_block"]]), ids[table, "block"]) | np.isin(nodes, passed)


def check_kinds(inter: Rows, warnings: list[str]) -> None:
    kindless = ~inter.filled("kind")
    if (row := first(kindless & inter.filled("site"))) is not None:
        inter.fail(row, f"the site {inter.cell('site', row)!r} has no kind to say whether this is a call or a return")
    if kindless.any():
        cause = "with no kind, an inter row is a plain edge, which makes queries context-insensitive"
        warnings.append(inter.note(kindless, f"{cause}; give calls and returns a kind and a site, and others `plain`"))
