"""Names and locations for the nodes of paths."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import NONE, U32

from .arcs import VIA
from .labelled import LabelledWitnesses
from .path_text import Place, Step
from .tracer import Witnesses

if TYPE_CHECKING:
    from dyetrace.stages.model import Catalog


def places_of(catalog: "Catalog", rows: U32) -> list[Place]:
    located = catalog.locate(rows)
    columns = (located[name].to_pylist() for name in ("file", "line", "column", "text"))
    return [Place(*place) for place in zip(catalog.text(rows).to_pylist(), *columns, strict=True)]


def step_columns(catalog: "Catalog", found: Witnesses, at: np.ndarray) -> dict[str, pa.Array]:
    """How each of these steps was taken: `via` and `site`, and if they are known `label` and `index`."""
    via = pa.array([VIA.get(code) for code in range(max(VIA) + 1)]).take(found.via[at])
    columns = {"via": via, "site": names_or_null(catalog.sites, found.site[at])}
    if not isinstance(found, LabelledWitnesses):
        return columns
    label, index = label_names(catalog, found.label[at], found.literal), names_or_null(catalog.sites, found.index[at])
    return columns | {"via": pc.if_else(found.against[at], "back", via), "label": label, "index": index}


def label_names(catalog: "Catalog", labels: U32, literal: bool) -> pa.Array:
    """Of labels by their number, or else of masks. An edge of rule tables may have several, which `+` joins."""
    if literal:
        return names_or_null(pa.array(catalog.labels, pa.string()), labels)
    masks, codes = np.unique(labels, return_inverse=True)
    names = ("+".join(name for bit, name in enumerate(catalog.labels) if mask >> bit & 1) for mask in masks.tolist())
    return pa.array([name or None for name in names], pa.string()).take(codes)


def steps_of(catalog: "Catalog", found: Witnesses, at: np.ndarray | None = None) -> list[Step]:
    """All steps, or those `at` these positions."""
    at = np.arange(len(found.node)) if at is None else at
    procs = {part: names for part, names in catalog.columns(found.node[at]).items() if part == "proc"}
    taken = pa.table(step_columns(catalog, found, at) | {"depth": found.depth[at]} | procs).to_pylist()
    return [Step(place, **how) for place, how in zip(places_of(catalog, found.node[at]), taken, strict=True)]


def names_or_null(names: pa.Array, numbers: U32) -> pa.Array:
    return names.take(pa.array(numbers, mask=numbers == NONE))
