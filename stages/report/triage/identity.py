"""What names a finding from one version of a program to the next.

A finding is named by its rule, and by the file, the function and the code of its sink; also by those of its handing
call, or of a pair's source. The code is taken without layout and comments, and no line number or path counts. *Twins*,
which share all of that, are numbered in the order of the file. Since a new twin may take an old one's number, an
identity also has digests of the code on either side, by which `matching` tells twins apart and follows code that has
moved.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import xxhash

from .source_code import SourceCode

NEIGHBOUR_BYTES = 40  # of code on either side
SEARCHED_BYTES = 4_096  # of text, for that code

_LAYOUT = b" \t\n\f\v\\"  # with the backslash that continues a line

Span = tuple[SourceCode, int, int]  # a file, and where some code starts and ends in it


class Identity(NamedTuple):
    name: str  # a digest, a colon, and the number among twins
    twins: int  # how many there are, with this one
    code: str  # these three are digests, without the file and the function
    before: str
    after: str

    @property
    def stem(self) -> str:
        """What twins share."""
        return self.name.partition(":")[0]


class End(NamedTuple):
    """A source or a sink, in terms that edits elsewhere leave alone."""

    home: str
    code: str
    before: str
    after: str


def end_of(file: str | None, proc: str | None, text: str, found: Span | None) -> End:
    """`found` is its span in its file. If that cannot be read, `text` stands for the code."""
    home = _home(file or "", proc or "")
    if found is None:
        return End(home, text, home, home)
    source, start, end = found
    before = _squeezed(source.code[max(start - SEARCHED_BYTES, 0) : start])[-NEIGHBOUR_BYTES:]
    after = _squeezed(source.code[end : end + SEARCHED_BYTES])[:NEIGHBOUR_BYTES]
    return End(home, _code(found), before, after)


@lru_cache(maxsize=1024)
def _home(file: str, proc: str) -> str:
    """The way up from the root changes as the checkout moves, and a static function with a namesake gets `@file`."""
    return re.sub(r"^(\.\./)+", "", file) + "\0" + re.sub("(?<=.)@.*", "", proc)


def _code(span: Span) -> str:
    source, start, end = span
    return _squeezed(source.code[start:end])


def _squeezed(code: bytes) -> str:
    """A formatter may also break one string into two."""
    return code.translate(None, _LAYOUT).replace(b'""', b"").decode("latin-1")


def identities(rule: str, findings: Sequence[Sequence[End]]) -> list[Identity]:
    """Of findings in the order of their files. Each is given by its sink, alone or with one more end."""
    parts = [tuple(zip(*ends, strict=True)) for ends in findings]
    stems = [_digest(rule, *homes, *codes) for homes, codes, _, _ in parts]
    twins, seen, found = Counter(stems), Counter[str](), []
    for stem, (_, codes, befores, afters) in zip(stems, parts, strict=True):
        seen[stem] += 1
        neighbours = _digest(*befores)[:8], _digest(*afters)[:8]
        found.append(Identity(f"{stem}:{seen[stem]}", twins[stem], _digest(*codes), *neighbours))
    return found


def call_name(file: str | None, proc: str | None, text: str, found: Span | None, callee: str) -> str:
    """Of an inner call: two digests. Either one shows that it is a known call, so it may be edited or be moved."""
    code = text if found is None else _code(found)
    return f"{_digest(_home(file or '', proc or ''), callee)[:8]}-{_digest(code)[:8]}"


def cause_name(value: str, place: End) -> str:
    """The code before the place tells like places of one function apart."""
    return _digest(value, place.home, place.code, place.before)


def _digest(*parts: str) -> str:
    return xxhash.xxh3_64_hexdigest("\0".join(parts).encode(errors="surrogatepass"))
