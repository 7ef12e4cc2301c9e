"""Names a draft's findings, and judges them by ignore comments and baselines."""

from collections.abc import Callable, Sequence
from functools import cache

from dyetrace.stages.witness import Place, Step

from .draft import Draft, Worded
from .findings import Finding, mark_key
from .program import passed_to
from .triage import (
    Candidate,
    End,
    Entry,
    Identity,
    Known,
    Stop,
    Suppression,
    Way,
    compare,
    end_of,
    identities,
    ignore_comments,
)

MAX_NAMED_CALLS = 3


def judged(draft: Draft, baselines: Sequence[list[Entry]]) -> tuple[list[Finding], int]:
    """The findings, and how many of the baselines' are gone."""
    options, drafts = draft.options, draft.findings
    names = _identities(draft, drafts, lambda finding: _ends(draft, finding))
    sinks = _sink_identities(draft) if options.of_program and options.group == "sink" else names
    inner = draft.steps_at(sorted({node for finding in drafts for node in finding.group.inner_calls}))
    inner_names = {node: draft.call_name(step) for node, step in inner.items() if step.place.line}
    nodes = [[node for node in finding.group.inner_calls if node in inner_names] for finding in drafts]
    calls = [[inner_names[node] for node in own] for own in nodes]
    candidates = [
        Candidate(names[at], finding.group.inputs, calls[at], draft.spots(finding), sinks[at], _way(draft, finding))
        for at, finding in enumerate(drafts if baselines else ())
    ]
    known, fixed = compare(candidates, baselines, options.group, options.grading)
    comments, findings, unknown = cache(lambda source: list(ignore_comments(source))), [], Known()

    def ignored(sink: Place) -> Suppression | None:
        for comment in comments(source) if (source := draft.files.source(sink)) else ():
            if comment.target == sink.line and options.query.casefold() in comment.rules:
                return Suppression("ignored", comment.reason)
        return None

    for at, finding in enumerate(drafts):
        group, sink, own = finding.group, draft.steps[finding.sink], known.get(at, unknown)
        decision, added = own.decision, [] if own.is_unchanged else [inner[nodes[at][each]] for each in own.new_calls]
        mark = Suppression(decision.verdict, decision.reason) if decision and decision.verdict != "open" else None
        findings.append(
            Finding(
                message=finding.message + _new_calls_remark(added),
                level=group.level,
                full_level=group.full_level,
                quote=draft.quote(sink),
                paths=finding.paths,
                sources=group.sources,
                source_count=group.source_count,
                inputs=group.inputs,
                assumes=draft.assumes(group.paths[0]),
                cause=draft.cause(finding),
                call=None if finding.call is None else draft.files.in_characters(draft.steps[finding.call].place),
                identity=names[at],
                inner_calls=calls[at],
                sink_identity=None if sinks[at] == names[at] else sinks[at],
                in_baseline=own.is_unchanged,
                suppression=ignored(sink.place) or mark,
                decided_at=decision.time if decision else 0,
                marks=list(map(mark_key, own.saved)),
            )
        )
    return findings, fixed


def _new_calls_remark(calls: list[Step]) -> str:
    named = ", ".join(f"{passed_to(call.place)} at {call.place.where}" for call in calls[:MAX_NAMED_CALLS])
    more = len(calls) - MAX_NAMED_CALLS
    return f" (now also through {named}{f' and {more} more' * (more > 0)})" if calls else ""


def _ends(draft: Draft, finding: Worded) -> list[End]:
    sink = draft.end(draft.steps[finding.sink])
    if draft.options.group == "sink":
        return [sink] if finding.call is None else [sink, draft.end(draft.steps[finding.call])]
    is_named = draft.results.sources.names is not None
    return [sink, end_of(None, None, finding.source, None) if is_named else draft.end(draft.steps[finding.start])]


def _identities(draft: Draft, findings: list[Worded], ends: Callable[[Worded], list[End]]) -> list[Identity]:
    def position(index: int) -> list[tuple[int, int]]:
        finding = findings[index]
        other = finding.start if draft.options.group == "pair" else finding.call
        places = (draft.steps[code].place for code in (finding.sink, other) if code is not None)
        return [(place.line or 0, place.column or 0) for place in places]

    order = sorted(range(len(findings)), key=position)
    named = dict(zip(order, identities(draft.options.query, [ends(findings[at]) for at in order]), strict=True))
    return [named[index] for index in range(len(findings))]


def _sink_identities(draft: Draft) -> list[Identity]:
    """As they would be with one finding for each place of a sink. Older baselines, marks and links have those."""
    places = {draft.spots(finding): finding for finding in draft.findings}
    named = _identities(draft, list(places.values()), lambda finding: _ends(draft, finding)[:1])
    of_place = dict(zip(places, named, strict=True))
    return [of_place[draft.spots(finding)] for finding in draft.findings]


def _way(draft: Draft, finding: Worded) -> Way | None:
    if not (draft.options.of_program and draft.options.group == "sink"):
        return None
    steps = [draft.steps[code] for code in draft.whole_paths(finding)]
    stops = frozenset(
        Stop(step.proc or "", step.place.text or "", draft.files.in_characters(step.place).column or 0)
        for step in steps
    )
    call = None if finding.call is None else draft.steps[finding.call]
    sources = frozenset((it.place.file or "", it.place.line or 0) for it in steps if it.via == "start")
    line = draft.steps[finding.sink].place.line or 1
    return Way(stops, (call.proc or "", call.place.line or 0) if call else None, sources, line)
