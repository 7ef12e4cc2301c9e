"""Tells a slip in a name from another name. A name that nothing defines is refused if it is a slip for one that is."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import I64

from .errors import InputError, did_you_mean
from .vocabulary import ABSENT, as_numpy

_SHORTEST_MISTYPED = 4  # shorter words, such as src and dst or xss and sql, are often one letter apart on purpose
_LONGEST_MISTYPED = 40  # a longer word was made by a program


def respelled(names: pa.Array) -> pa.Array:
    """What is left of names without letter case, leading zeros, a decimal `.0`, and invisible or wide characters."""
    if pc.string_is_ascii(names).false_count:
        names = pc.utf8_normalize(pc.replace_substring_regex(names, r"\p{Cf}", ""), "NFKD")
    return pc.replace_substring_regex(pc.utf8_lower(names), r"(^|[^0-9.])0+([0-9])|([0-9])\.0+$", r"\1\2\3")


def find_respelled(names: pa.Array, among: pa.Array) -> I64:
    """For each name, the position of one among the others that differs only in its spelling, or ABSENT."""
    return as_numpy(pc.index_in(respelled(names), respelled(among)).fill_null(ABSENT)).astype("int64")


class NearMisses:
    """Finds the defined name that differs only in spelling or punctuation, or by one slip in one of its words."""

    def __init__(self, defined: Iterable[str], *, mistyped: bool = True) -> None:
        self._mistyped = mistyped
        self._names: dict[tuple[str, ...], list[str]] = defaultdict(list)
        names = sorted(defined)
        for name, plain in zip(names, respelled(pa.array(names, pa.string())).to_pylist(), strict=True):
            for key in self._keys(plain):
                self._names[key].append(name)

    def of(self, name: str) -> str | None:
        keys = self._keys(respelled(pa.array([name]))[0].as_py())
        return next((other for key in keys for other in self._names.get(key, ()) if other != name), None)

    def _keys(self, name: str) -> Iterator[tuple[str, ...]]:
        """Names share a key if a letter is missing, added or replaced in one word, or two letters are swapped."""
        words = re.findall(r"[^\W\d_]+|\d+", name) or [name]
        yield ("".join(word + " " * word.isdecimal() for word in words),)
        for at, word in enumerate(words if self._mistyped else ()):
            if _SHORTEST_MISTYPED - 1 <= len(word) <= _LONGEST_MISTYPED and not word.isdecimal():
                before, after = " ".join(words[:at]), " ".join(words[at + 1 :])
                for cut in range(len(word) + 1):
                    yield before, word[:cut], word[cut:], after  # a gap, where a longer word has a letter
                for cut in range(len(word) if len(word) >= _SHORTEST_MISTYPED else 0):
                    yield before, word[:cut], word[cut + 1 :], after
                    yield before, word[:cut], "".join(sorted(word[cut : cut + 2])), word[cut + 2 :], after


def unknown_name(message: str, name: str, defined: Collection[str]) -> str:
    """The message as a warning, since a graph need not have every name. For a near miss it is an error."""
    if meant := NearMisses(defined).of(name):
        raise InputError(f"{message}; did you mean {meant!r}?")
    return message + did_you_mean(name, defined)
