"""What the label of an edge says: its kind, and perhaps its site, as in `call_17`, `RET(17)` or `op--17`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import CALL, JUMP, MAX_LABELS, PLAIN, RETURN, U8, gather
from dyetrace.stages.model import Catalog, Cells, InputError, NearMisses, as_numpy, did_you_mean, encode
from dyetrace.stages.tables import Rows, first

from .marks import label_key

# However they are spelled, calls and returns carry one label each.
SPELLINGS = {
    **dict.fromkeys(("call", "call_i"), "call"),
    **dict.fromkeys(("ret", "ret_i", "return", "return_i"), "return"),
    "jump": "jump",
}
_KINDS = {"call": CALL, "return": RETURN, "jump": JUMP}
_LISTS = {"call": CALL, "return": RETURN, "plain": PLAIN}

_SEPARATOR = r"(?:--|[_:.#@=/ -])"
_SUFFIX = rf"[0-9]+|\(.+\)|\[.+\]|\{{.+\}}|<.+>|{_SEPARATOR}.*"
_AROUND_SITE = rf"(?s)^(?:[(\[{{<](.+)[)\]}}>]|{_SEPARATOR}(.*))$"
_SURE_SUFFIX = rf"^(?:{_SEPARATOR}?[0-9]+$|[(\[{{<:]|--)"  # a word after another separator may be part of the label
# Where there are too many labels, those such as `load_17`, and then those such as `load_next`, are one with an index.
_FAMILIES = (
    rf"(?s)^(?P<stem>.*?[^0-9])(?P<suffix>{_SEPARATOR}[0-9]+)$",
    rf"(?s)^(?P<stem>\pL+)(?P<suffix>{_SUFFIX})$",
)
# Words that other tools have for calls and returns. With a number, such a label is unlikely to be a plain edge.
_LIKE_CALLS = [*SPELLINGS, "callsite", "retsite", "returnsite", "invoke", "enter", "entry", "leave", "exit"]
_LIKE_CALLS += ["open", "close", "push", "pop", "op", "cp", "(", ")"]


@dataclass(frozen=True)
class EdgeLabels:
    """By edge, apart from `names`, to which the `codes` point."""

    names: pa.Array  # as `ignore` knows them
    codes: np.ndarray
    kind: U8
    site: Cells  # of a plain edge, its index
    # Labels that may be calls or returns, each with the error for a job that leaves it open. `load*` stands for labels
    # such as `load_17` that were made one.
    doubts: dict[str, str]


def listed_kinds(lists: Mapping[str, Sequence[str]]) -> dict[str, int]:
    kinds: dict[str, int] = {}
    for name, labels in lists.items():
        if name not in _LISTS:
            raise InputError(f"[graph.labels] has call, return and plain, not {name!r}{did_you_mean(name, _LISTS)}")
        for label in labels:
            if kinds.setdefault(label_key(label), _LISTS[name]) != _LISTS[name]:
                raise InputError(f"[graph.labels] lists {label!r} under two kinds")
    return kinds


def read_labels(rows: Rows, listed: Mapping[str, int]) -> EdgeLabels:
    spelled, codes = encode(rows["label"])
    lower = pc.utf8_lower(spelled)
    is_listed = _is_in(lower, listed)
    stem, site, is_sure = _split(spelled, listed)
    may_carry = as_numpy(pc.not_equal(stem, "")) & ~is_listed & ~_is_in(lower, SPELLINGS)

    def meaning(carries: np.ndarray) -> tuple[pa.Array, U8, np.ndarray]:
        """Each label's name and kind, and whether anything has said what it is."""
        word = pc.if_else(carries, stem, lower)
        is_own = is_listed | (carries & ~_is_in(stem, SPELLINGS))
        usual = _look_up(word, SPELLINGS, pa.string())
        kinds = pc.if_else(is_own, _look_up(word, listed, pa.uint8()), _look_up(usual, _KINDS, pa.uint8()))
        name = pc.if_else(is_own, word, pc.coalesce(usual, word))
        return name, as_numpy(kinds.fill_null(PLAIN)), as_numpy(kinds.is_valid())

    names, kinds, is_known = meaning(may_carry)
    carries = may_carry
    is_word = may_carry & ~as_numpy(pc.match_substring_regex(site, "[0-9]|^$"))
    if (may_carry & (~is_sure | is_word)).any():
        is_paired = _is_paired(rows, site, kinds, codes, may_carry)
        carries = may_carry & (is_sure | is_paired)
        _refuse_lone_words(rows, codes, carries & is_word & ~is_paired & (kinds != PLAIN), is_word & is_paired)
        names, kinds, is_known = meaning(carries)
    is_folded = np.zeros(len(names), bool)
    for pattern in _FAMILIES:
        if len(pc.unique(names.filter(pc.not_equal(names, "")))) > MAX_LABELS:
            stem, suffix = pc.extract_regex(spelled, pattern).flatten()
            folds = as_numpy(stem.is_valid()) & ~is_known & ~is_folded
            names = pc.if_else(folds, pc.utf8_lower(stem), names)
            site = pc.if_else(folds, pc.replace_substring_regex(suffix, _AROUND_SITE, r"\1\2"), site)
            is_folded |= folds
    doubts = _doubts(rows, names, codes, ~is_known, is_folded)
    return EdgeLabels(names, codes, gather(kinds, codes), _merge_sites(rows, site, carries | is_folded, codes), doubts)


def _split(spelled: pa.Array, listed: Mapping[str, int]) -> tuple[pa.Array, pa.Array, np.ndarray]:
    """The known label with which each begins, or none; the site that would follow it; and whether that is sure."""
    stems = "|".join(map(re.escape, sorted({"call", "ret", "return", *listed} - {""}, key=len, reverse=True)))
    parts = pc.extract_regex(spelled, rf"(?is)^(?P<stem>{stems})(?P<suffix>{_SUFFIX})$")
    stem, suffix = (part.fill_null("") for part in parts.flatten())
    stem = pc.utf8_lower(stem)
    is_sure = as_numpy(pc.match_substring_regex(suffix, _SURE_SUFFIX))
    is_sure |= _is_in(stem, ("call", "ret")) & as_numpy(pc.starts_with(suffix, "_"))
    return stem, pc.replace_substring_regex(suffix, _AROUND_SITE, r"\1\2"), is_sure


def _is_paired(rows: Rows, site: pa.Array, kinds: U8, codes: np.ndarray, carries: np.ndarray) -> np.ndarray:
    """By label: whether the site that it may carry is also that of an edge of the opposite kind."""
    is_paired = np.zeros(len(site), bool)
    for kind, opposite in ((CALL, RETURN), (RETURN, CALL)):
        in_column = pc.unique(rows["site"].filter(gather(kinds == opposite, codes) & rows.filled("site")))
        theirs = pa.concat_arrays([site.filter(carries & (kinds == opposite)), in_column])
        is_paired |= (kinds == kind) & as_numpy(pc.is_in(site, theirs))
    return is_paired & carries


def _refuse_lone_words(rows: Rows, codes: np.ndarray, is_lone: np.ndarray, is_paired: np.ndarray) -> None:
    """Where no word is a site that pairs, `call_to_return` is probably no call. As one, it would never return."""
    if not is_paired.any() and (row := first(gather(is_lone, codes))) is not None:
        label = rows.cell("label", row)
        advice = "list it in [graph.labels] under plain, or write its site in the fourth column"
        rows.fail(row, f"{label!r} may be a plain edge, or carry a site that no other edge pairs with; {advice}")


def _doubts(
    rows: Rows, names: pa.Array, codes: np.ndarray, is_unknown: np.ndarray, is_folded: np.ndarray
) -> dict[str, str]:
    """If a call were taken for a plain edge, the query would silently lose its context."""
    stems = pc.extract_regex(pc.utf8_trim(names, "\"'"), r"^(?P<stem>.*?[^0-9])[0-9]+[)\]]?$").flatten()[0]
    stems = pc.replace_substring_regex(pc.if_else(is_unknown, stems, None), rf"(.){_SEPARATOR}?[(\[]?$", r"\1")
    near = NearMisses(["call", "return"])
    alike = [it for it in pc.unique(stems).drop_null()[:MAX_LABELS].to_pylist() if it in _LIKE_CALLS or near.of(it)]
    is_doubtful = gather(is_folded | _is_in(stems, alike), codes) | (gather(is_unknown, codes) & rows.filled("site"))
    doubtful, (_, name_of) = np.flatnonzero(is_doubtful), encode(names)
    doubts = {}
    for row in np.sort(doubtful[np.unique(name_of[codes[doubtful]], return_index=True)[1]])[: MAX_LABELS + 1].tolist():
        label, site, name = rows.cell("label", row), rows.cell("site", row), names[codes[row]].as_py()
        if not label:
            rows.fail(row, f"the site {site!r} has no label to say whether this is a call or a return")
        cause = f"comes with the site {site!r}, but is no call or return" if site else "may be a call or a return"
        advice = f"list {(stems[codes[row]].as_py() or name)!r} in [graph.labels] under call, return or plain"
        hint = did_you_mean(name, SPELLINGS) * bool(site)
        key, named = (name + "*", f"{name}_i") if is_folded[codes[row]] else (name, "it")
        doubts[key] = f"{rows.where(row)}: the label {label!r} {cause}: {advice}, or name {named} in `require`{hint}"
    return doubts


def _merge_sites(rows: Rows, own_site: pa.Array, carries: np.ndarray, codes: np.ndarray) -> Cells:
    carries = carries & as_numpy(pc.not_equal(own_site, ""))
    if not carries.any():
        return rows.names("site")
    sites = pc.if_else(gather(carries, codes), own_site.take(codes), rows["site"])
    if (row := first(rows.filled("site") & as_numpy(pc.not_equal(sites, rows["site"])))) is not None:
        cause = f"the label {rows.cell('label', row)!r} carries a site, and {rows.cell('site', row)!r} is another"
        rows.fail(row, cause)
    return sites


def _is_in(words: pa.Array, known: Mapping[str, object] | Sequence[str]) -> np.ndarray:
    return as_numpy(pc.is_in(words, pa.array(known, pa.string())))


def _look_up(keys: pa.Array, values: Mapping[str, object], value_type: pa.DataType) -> pa.Array:
    return pa.array(values.values(), value_type).take(pc.index_in(keys, pa.array(values, pa.string())))


def known_label(label: str, catalog: Catalog) -> str:
    """As a graph without a grammar has it: in lower case, and in an edge list with one name for all returns."""
    key = label_key(label)
    return SPELLINGS.get(key, key) if key not in catalog.labels and len(catalog.parts) == 1 else key
