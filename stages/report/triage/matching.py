"""Finds a query's findings in its baselines.

Each entry of a file accounts for one finding at most, so that a second call with the same text is new. Entries are
paired with findings in rounds, by the strongest likeness first. An entry that has no identity of the kind that the
query makes, such as one of release 0.1.0, stands for whatever is found at its very line and column.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from .baseline import Entry
from .comments import Suppression
from .identity import Identity
from .levels import Grading, Inputs


class Candidate(NamedTuple):
    identity: Identity
    inputs: Inputs
    ends: tuple[str, ...]  # its sink, and a pair's source: each as `file:line:column`, or else as its node


class Comparison(NamedTuple):
    unchanged: dict[int, Suppression | None]  # by finding, with any mark that a baseline has for it
    fixed: int


def compare(
    findings: Sequence[Candidate], baselines: Sequence[list[Entry]], group: str, grading: Grading
) -> Comparison:
    """Files are matched one by one, as several may hold the same finding. The last mark counts."""
    unchanged: dict[int, Suppression | None] = {}
    gone: set[Hashable] = set()
    for entries in baselines:
        named = [entry for entry in entries if entry.group == group]
        placed = [entry for entry in entries if entry.group != group]
        matches = [*_by_identity(findings, named), *_by_place(findings, placed, group)]
        for index, entry in matches:
            # Both are graded by today's levels, so that a change of levels makes nothing new.
            if entry.inputs is None or grading.severity(findings[index].inputs) <= grading.severity(entry.inputs):
                unchanged[index] = entry.mark or unchanged.get(index)
        gone |= {_key(entry, group) for entry in entries} - {_key(entry, group) for _, entry in matches}
    return Comparison(unchanged, len(gone))


def _key(entry: Entry, group: str) -> Hashable:
    """What the entries of one finding share."""
    if entry.group == group and entry.identity:
        return entry.identity.name
    return entry.sink if group == "sink" else (entry.sink, entry.source)


def _likenesses(known: list[Identity]) -> list[Callable[[Identity], Hashable]]:
    # A file of marks may hold only one of several twins. Its mark must not pass to another when that one is removed.
    held = Counter(each.stem for each in known)
    partial = {each.stem for each in known if held[each.stem] < each.twins}
    return [
        lambda it: it,
        lambda it: (it.stem, it.before, it.after),
        lambda it: (it.stem, it.before, it.stem in partial and it.after),
        lambda it: (it.stem, it.after, it.stem in partial and it.before),
        lambda it: (it.name, it.twins) if it.stem in partial else it.stem,
        lambda it: (it.code, it.before, it.after),  # its function was renamed, or is in another file
    ]


def _by_identity(findings: Sequence[Candidate], entries: list[Entry]) -> Iterator[tuple[int, Entry]]:
    waiting = list(range(len(findings)))
    for likeness in _likenesses([entry.identity for entry in entries if entry.identity]):
        alike: dict[Hashable, deque[Entry]] = defaultdict(deque)
        for entry in entries:
            assert entry.identity
            alike[likeness(entry.identity)].append(entry)
        unmatched = []
        for index in waiting:
            if queue := alike.get(likeness(findings[index].identity)):
                yield index, queue.popleft()
            else:
                unmatched.append(index)
        waiting, entries = unmatched, [entry for queue in alike.values() for entry in queue]


def _by_place(findings: Sequence[Candidate], entries: list[Entry], group: str) -> Iterator[tuple[int, Entry]]:
    at = defaultdict(list)
    for index, finding in enumerate(findings):
        at[finding.ends].append(index)
    for entry in entries:
        for ends in product(*([entry.sink] if group == "sink" else [entry.sink, entry.source])):
            yield from ((index, entry) for index in at.get(ends, ()))
