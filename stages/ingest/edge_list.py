"""Edge lists, as SVF and POCR write them: the label says what kind an edge is, and may carry its site."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import (
    CALL,
    JUMP,
    NONE,
    PLAIN,
    RETURN,
    U8,
    U32,
    Edges,
    Rules,
    distinct,
    gather,
    listed_rules,
    progress_part,
)
from dyetrace.stages.model import (
    Cells,
    GraphInput,
    InputError,
    Numbering,
    Vocabulary,
    as_numpy,
    did_you_mean,
    encode,
    number,
)
from dyetrace.stages.tables import (
    EDGES,
    Reader,
    Rows,
    check_nodes,
    first,
    refuse_arrows,
    require_room_to_number,
    warn_of_titles,
)

from .marks import label_key, number_labels, number_sites
from .mistakes import warn_of_twins

# However they are spelled, calls and returns carry one label each.
SPELLINGS = {"call": "call", "call_i": "call", "ret": "return", "ret_i": "return", "return": "return", "jump": "jump"}
_KINDS = {"call": CALL, "return": RETURN, "jump": JUMP}
_LISTS = {"call": CALL, "return": RETURN, "plain": PLAIN}


def read_edge_list(graph: GraphInput, reader: Reader) -> tuple[Rules, Numbering, pa.Array, tuple[str, ...]]:
    listed = _listed_kinds(graph.labels)
    rows = _read_rows(graph, reader)
    spelled, codes = encode(rows["label"])
    label, own_site, is_listed, kinds = _interpret(spelled, listed)
    kind = gather(kinds, codes)
    _check_sited_labels(rows, gather((kinds == PLAIN) & ~is_listed, codes))
    with progress_part(0.05):
        sites, site = number_sites(rows, kind, _merge_sites(rows, own_site, codes), reader.warnings)
    labels, (masks,) = number_labels([label], rows.origin.path)
    _warn_of_misspelled_returns(rows, pc.if_else(is_listed, "", label), codes, sites, reader.warnings)
    names, src, dst = _number_nodes(rows, reader)
    edges = Edges(src, dst, kind, site, gather(masks, codes))
    return listed_rules(names.size, edges), Numbering((names,)), sites, labels


def read_literal_edges(graph: GraphInput, reader: Reader) -> tuple[Rules, Numbering, pa.Array, tuple[str, ...]]:
    """For a grammar: every edge is plain. `labels` holds its label's number, and `site` its index or NONE."""
    reader.aliases.append(("index", "site"))
    rows = _read_rows(graph, reader)
    labels, (label,) = number(rows["label"])
    indexed, index = rows.filled("site"), np.full(len(rows), NONE, np.uint32)
    indices, (index[indexed],) = number(rows["site"].filter(indexed))
    warn_of_twins("label", labels, reader.warnings)
    warn_of_twins("index name", indices, reader.warnings)
    names, src, dst = _number_nodes(rows, reader)
    edges = distinct(Edges(src, dst, np.full(len(rows), PLAIN, np.uint8), index, label))
    return listed_rules(names.size, edges), Numbering((names,)), indices.all(), tuple(labels.all().to_pylist())


def _read_rows(graph: GraphInput, reader: Reader) -> Rows:
    with progress_part(0.5):
        rows = reader.read(graph.edges, EDGES)
    refuse_arrows(rows)
    require_room_to_number(rows)
    return rows


def _number_nodes(rows: Rows, reader: Reader) -> tuple[Vocabulary, U32, U32]:
    with progress_part(0.4):
        names, (src, dst) = number(rows.names("src"), rows.names("dst"), share=1)
    check_nodes(names.size)
    warn_of_twins("node", names, reader.warnings)
    if names.texts is not None and reader.header is None and rows.origin.unit == "line":
        warn_of_titles(rows, names, src, dst, reader.warnings)
    return names, src, dst


def _listed_kinds(lists: Mapping[str, Sequence[str]]) -> dict[str, int]:
    kinds: dict[str, int] = {}
    for name, labels in lists.items():
        if name not in _LISTS:
            raise InputError(f"[graph.labels] has call, return and plain, not {name!r}{did_you_mean(name, _LISTS)}")
        for label in labels:
            if kinds.setdefault(label_key(label), _LISTS[name]) != _LISTS[name]:
                raise InputError(f"[graph.labels] lists {label!r} under two kinds")
    return kinds


def _interpret(spelled: pa.Array, listed: Mapping[str, int]) -> tuple[pa.Array, pa.Array, np.ndarray, U8]:
    """Gives each label's normal form, its call site, whether it is listed, and its kind. RET_17 is return at 17."""
    lower = pc.utf8_lower(spelled)
    is_listed = pc.is_in(lower, pa.array(listed, pa.string()))
    whole = pc.or_(is_listed, pc.is_in(lower, pa.array(SPELLINGS, pa.string())))
    carries_site = pc.and_not(pc.match_substring_regex(lower, "^(call|ret)_"), whole)
    site = pc.if_else(carries_site, pc.replace_substring_regex(spelled, "^[^_]*_", "", max_replacements=1), "")
    stem = pc.if_else(carries_site, pc.replace_substring_regex(lower, "(?s)_.*", ""), lower)
    usual = _look_up(stem, SPELLINGS, pa.string())
    kind = pc.coalesce(_look_up(lower, listed, pa.uint8()), _look_up(usual, _KINDS, pa.uint8())).fill_null(PLAIN)
    return pc.if_else(is_listed, lower, pc.coalesce(usual, lower)), site, as_numpy(is_listed), as_numpy(kind)


def _look_up(keys: pa.Array, values: Mapping[str, object], value_type: pa.DataType) -> pa.Array:
    return pa.array(values.values(), value_type).take(pc.index_in(keys, pa.array(values, pa.string())))


def _check_sited_labels(rows: Rows, unknown: np.ndarray) -> None:
    """Refuses a site on an unknown label. If it were a call taken for a plain edge, context would be lost silently."""
    if (row := first(unknown & rows.filled("site"))) is not None:
        label, site = rows.cell("label", row), rows.cell("site", row)
        if not label:
            rows.fail(row, f"the site {site!r} has no label to say whether this is a call or a return")
        advice = f"list it in [graph.labels] under call, return or plain{did_you_mean(label_key(label), SPELLINGS)}"
        rows.fail(row, f"the label {label!r} comes with the site {site!r}, but is no call or return: {advice}")


def _merge_sites(rows: Rows, own_site: pa.Array, codes: np.ndarray) -> Cells:
    carries = as_numpy(pc.binary_length(own_site)).astype(bool)
    if not carries.any():
        return rows.names("site")
    carried = gather(carries, codes)
    sites = pc.if_else(carried, own_site.take(codes), rows["site"])
    if (row := first(rows.filled("site") & as_numpy(pc.not_equal(sites, rows["site"])))) is not None:
        rows.fail(
            row, f"the label {rows.cell('label', row)!r} carries a site, and {rows.cell('site', row)!r} is another"
        )
    return sites


def _warn_of_misspelled_returns(
    rows: Rows, label: pa.Array, codes: np.ndarray, sites: pa.Array, warnings: list[str]
) -> None:
    """ret_17 is a return, but return_17 is an ordinary label, which the user may not expect."""
    rest = pc.utf8_slice_codeunits(label, len("return_"))
    suspect = pc.and_(pc.starts_with(label, "return_"), pc.is_in(rest, pc.utf8_lower(sites)))
    suspects = gather(as_numpy(suspect), codes)
    if (row := first(suspects)) is not None:
        spelled = rows.cell("label", row)
        cause = f"{spelled!r} marks a plain edge; a return is written {'ret' + spelled[len('return') :]!r}"
        warnings.append(rows.note(suspects, cause))
