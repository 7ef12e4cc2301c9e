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
    """How each of these steps was taken: `via` and `site`, and under a grammar `label` and `index`."""
    via = pa.array([VIA.get(code) for code in range(max(VIA) + 1)]).take(found.via[at])
    site = _names(catalog.sites, found.site[at])
    if not isinstance(found, LabelledWitnesses):
        return {"via": via, "site": site}
    label = _names(pa.array(catalog.labels, pa.string()), found.label[at])
    via = pc.if_else(found.against[at], "back", via)
    return {"via": via, "site": pa.nulls(len(at), pa.string()), "label": label, "index": site}


def steps_of(catalog: "Catalog", found: Witnesses, at: np.ndarray | None = None) -> list[Step]:
    """All steps, or those `at` these positions."""
    at = np.arange(len(found.node)) if at is None else at
    procs = {part: names for part, names in catalog.columns(found.node[at]).items() if part == "proc"}
    taken = pa.table(step_columns(catalog, found, at) | {"depth": found.depth[at]} | procs).to_pylist()
    return [Step(place, **how) for place, how in zip(places_of(catalog, found.node[at]), taken, strict=True)]


def _names(names: pa.Array, numbers: U32) -> pa.Array:
    return names.take(pa.array(numbers, mask=numbers == NONE))
