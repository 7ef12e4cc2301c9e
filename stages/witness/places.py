"""Names and locations for the nodes of paths."""

from typing import TYPE_CHECKING

import pyarrow as pa

from dyetrace.kernels.common import NONE, U32

from .arcs import VIA
from .path_text import Place, Step
from .tracer import Witnesses

if TYPE_CHECKING:
    from dyetrace.stages.model import Catalog


def places_of(catalog: "Catalog", rows: U32) -> list[Place]:
    located = catalog.locate(rows)
    columns = (located[name].to_pylist() for name in ("file", "line", "column", "text"))
    return [Place(*place) for place in zip(catalog.text(rows).to_pylist(), *columns, strict=True)]


def site_names(catalog: "Catalog", sites: U32) -> pa.Array:
    return catalog.sites.take(pa.array(sites, mask=sites == NONE))


def steps_of(catalog: "Catalog", path: Witnesses) -> list[Step]:
    vias = (VIA[code] for code in path.via.tolist())
    columns = places_of(catalog, path.node), vias, site_names(catalog, path.site).to_pylist(), path.depth.tolist()
    return [Step(*step) for step in zip(*columns, strict=True)]
