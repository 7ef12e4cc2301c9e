"""Finds a query's findings in its baselines.

Each entry of a file accounts for one finding at most, so that a second call with the same text is new. Entries are
paired with findings in rounds, by the strongest likeness first. An entry that has no identity of the kind that the
query makes, such as one of release 0.1.0, stands for whatever is found at its very line and column. One from before
handing calls is paired with a sink, and older.py says which of the findings there it covers.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from typing import NamedTuple

from .baseline import Decision, Entry
from .identity import Identity
from .levels import Grading, Inputs
from .older import Way, covered


class Candidate(NamedTuple):
    identity: Identity
    inputs: Inputs
    calls: list[str]  # its inner calls
    ends: tuple[str, ...]  # its sink, and a pair's source: each as `file:line:column`, or else as its node
    sink: Identity  # as it would be if its sink had one finding
    way: Way | None  # None if its graph has no more findings than that


@dataclass
class Known:
    """What the baselines say of a finding."""

    is_unchanged: bool = False
    decision: Decision | None = None
    saved: list[str] = field(default_factory=list)  # the entries with decisions on it, even if those no longer hold
    new_calls: list[int] = field(default_factory=list)  # the inner calls that make it new


def compare(
    findings: Sequence[Candidate], baselines: Sequence[list[Entry]], group: str, grading: Grading
) -> tuple[dict[int, Known], int]:
    """By finding, and the number that are fixed. Files are matched one by one, and the last decision counts."""
    known: dict[int, Known] = defaultdict(Known)
    gone: set[Hashable] = set()
    for entries in baselines:
        listed = [entry for entry in entries if not _is_taken_back(entry)]
        matches = list(_matches(findings, listed, group))
        gone |= {_key(entry, group) for entry in listed} - {_key(entry, group) for _, entry in matches}
        for index, entry in [*_matches(findings, list(filter(_is_taken_back, entries)), group), *matches]:
            finding, own = findings[index], known[index]
            own.saved += [entry.saved] if entry.saved else []
            own.new_calls = [] if entry.shown else _new_calls(finding.calls, entry.calls)
            # Both are graded by today's levels, so that a change of levels makes nothing new.
            is_worse = entry.inputs is not None and grading.severity(finding.inputs) > grading.severity(entry.inputs)
            if _is_taken_back(entry):
                own.decision = entry.decision
            elif not (is_worse or own.new_calls):
                own.decision = entry.decision or own.decision
                own.is_unchanged |= entry.decision is None
    for own in known.values():
        own.is_unchanged |= bool(own.decision and own.decision.verdict != "open")
    return dict(known), len(gone)


def _is_taken_back(entry: Entry) -> bool:
    return bool(entry.decision and entry.decision.verdict == "open")


def _new_calls(calls: Sequence[str], known: Sequence[str]) -> list[int]:
    """Each known call accounts for one: by both parts of its name, or else by either."""
    waiting, left = list(range(len(calls))), list(known)
    for part in (slice(2), slice(1), slice(1, 2)):
        for index in list(waiting):
            if same := next((it for it in left if it.split("-")[part] == calls[index].split("-")[part]), None):
                left.remove(same)
                waiting.remove(index)
    return waiting


def _matches(findings: Sequence[Candidate], entries: list[Entry], group: str) -> Iterator[tuple[int, Entry]]:
    named = [entry for entry in entries if entry.group == group]
    yield from _by_identity([each.identity for each in findings], [entry for entry in named if not entry.shown])
    at_sink: dict[Identity, list[int]] = defaultdict(list)
    for index, finding in enumerate(findings):
        at_sink[finding.sink].append(index)
    sinks, older = list(at_sink.values()), defaultdict(list)
    for sink, entry in chain(
        _by_identity(list(at_sink), [entry for entry in named if entry.shown]),
        _by_place([findings[own[0]] for own in sinks], [entry for entry in entries if entry.group != group], group),
    ):
        older[sink].append(entry)
    for sink, own in older.items():
        ways = [way for index in sinks[sink] if (way := findings[index].way)]
        if ways and (shown := [entry.shown for entry in own if entry.shown]) and len(shown) == len(own):
            yield from ((sinks[sink][index], own[at]) for index, at in covered(shown, ways).items())
        else:
            yield from product(sinks[sink], own)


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


def _by_identity(findings: Sequence[Identity], entries: list[Entry]) -> Iterator[tuple[int, Entry]]:
    waiting = list(range(len(findings)))
    for likeness in _likenesses([entry.identity for entry in entries if entry.identity]):
        alike: dict[Hashable, deque[Entry]] = defaultdict(deque)
        for entry in entries:
            assert entry.identity
            alike[likeness(entry.identity)].append(entry)
        unmatched = []
        for index in waiting:
            if queue := alike.get(likeness(findings[index])):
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
