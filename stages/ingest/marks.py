"""Numbers the labels of edges, as bit masks, and the call sites of calls and returns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import CALL, PLAIN, RETURN, U8, U32, by_slices, chosen, gather, marked
from dyetrace.stages.model import ABSENT, Cells, clean_name, encode, find_respelled, number
from dyetrace.stages.tables import Rows, check_labels, filled, filtered, first


def label_key(label: str) -> str:
    """Letter case does not matter in labels."""
    return pc.utf8_lower(pa.scalar(clean_name(label))).as_py()


def number_labels(columns: Sequence[Cells], where: str, advice: str = "") -> tuple[tuple[str, ...], list[U32]]:
    """Returns the label of each bit, and each column as bit masks. An empty cell has no bit."""
    encoded = [(pc.utf8_lower(spellings), codes) for spellings, codes in map(encode, columns)]
    labels = sorted(set(pa.concat_arrays([names for names, _ in encoded]).to_pylist()) - {""})
    check_labels(labels, where, advice)
    bits = {label: 1 << bit for bit, label in enumerate(labels)}
    masks = [np.array([bits.get(name, 0) for name in names.to_pylist()], np.uint32) for names, _ in encoded]
    return tuple(labels), [
        gather(mask, codes) if mask.any() else np.zeros(len(codes), np.uint32)
        for mask, (_, codes) in zip(masks, encoded, strict=True)
    ]


def has_site(kind: U8) -> np.ndarray:
    return (kind == CALL) | (kind == RETURN)


def number_sites(rows: Rows, kind: U8, cells: Cells, warnings: list[str], if_plain: str = "") -> tuple[pa.Array, U32]:
    """Returns the names of the call sites, and the number of each edge's site.

    The index of a plain edge is among those names too, and its number is one higher, so that 0 is none.
    """
    sited = has_site(kind)
    if (row := first(sited & ~filled(cells))) is not None:
        rows.fail(row, f"a {'call' if kind[row] == CALL else 'return'} needs a site{if_plain}")
    indexed = (kind == PLAIN) & filled(cells)
    names, (numbers,) = number(filtered(pa.table([cells], ["site"]), sited | indexed)["site"])
    site = np.zeros(len(kind), np.uint32)
    site[sited | indexed] = numbers
    site += indexed
    called = marked(names.size + 1, [chosen(site, kind == CALL)])
    orphans = by_slices(lambda kinds, sites: (kinds == RETURN) & ~called.take(sites), bool, kind, site)
    if (row := first(orphans)) is not None:
        lone, calls = np.unique(site[orphans]), names.names(np.flatnonzero(called))
        twins = find_respelled(names.names(lone), calls)
        if (at := first(twins != ABSENT)) is not None:
            row = int((orphans & (site == lone[at])).argmax())
            cause = f"no call has the site {str(cells[row].as_py())!r} of this return"
            rows.fail(row, f"{cause}; did you mean {calls[twins[at]].as_py()!r}?")
        cause = f"no call has the site {str(cells[row].as_py())!r} of this return, so it never matches one"
        warnings.append(rows.note(orphans, cause))
    return names.all(), site
