"""Findings as SARIF results, in the form that GitHub code scanning accepts."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, takewhile
from typing import Any
from urllib.parse import quote

import xxhash

from dyetrace.stages.report import Finding, Findings, ReportOptions, compact
from dyetrace.stages.witness import Place, Step, outline

# The limits of GitHub code scanning
MAX_RESULTS = 25_000
MAX_FLOW_STEPS = 1_000
MAX_DESCRIPTION = 1024

KINDS = {"call": ["call"], "return": ["return"], "summary": ["call", "return"]}


Json = dict[str, Any]


@dataclass(frozen=True)
class QueryResults:
    """One query's part of a log."""

    rule: Json
    results: Iterator[str]  # each is made, as JSON text, only when it is written
    count: int
    notices: list[str]  # of what was cut or left out
    notifications: list[str]  # the same, as the log words them


def query_results(found: Findings, file_name: str) -> QueryResults:
    options, findings = found.options, _told_apart(found)
    flows = [_outline(found, finding) for finding in findings[:MAX_RESULTS]]
    notices = list(found.notices)
    if len(findings) > MAX_RESULTS:
        notices.append(f"{file_name} has the first {MAX_RESULTS:,} results; {len(findings) - MAX_RESULTS:,} were cut")
    step_text = cache(lambda code: compact(_flow_step(found.steps[code], options)))
    sizes = accumulate(sum(map(len, map(step_text, _without_middle(flow)))) for flow in flows)
    whole = sum(1 for _ in takewhile(lambda size: size <= options.max_path_bytes, sizes))
    if whole < len(flows):
        notices.append(f"the last {len(flows) - whole:,} code flows show only their ends: {options.path_limit}")
        flows[whole:] = [flow[:1] + flow[1:][-1:] for flow in flows[whole:]]
    if long := sum(len(flow) > MAX_FLOW_STEPS for flow in flows):
        notices.append(f"code flows of over {MAX_FLOW_STEPS:,} steps lost their middle ({long:,} of {len(flows):,})")
    results = (
        _result(options, found, finding, [step_text(code) for code in _without_middle(flow)])
        for finding, flow in zip(findings, flows, strict=False)
    )
    notifications = [_escaped(f"{options.query}: {notice}") for notice in notices]
    return QueryResults(_rule(options), results, len(flows), notices, notifications)


def _escaped(message: str) -> str:
    """Braces would make a placeholder, and `[a](1)` a link."""
    message = message.replace("{", "{{").replace("}", "}}")
    return re.sub(r"[][\\]", r"\\\g<0>", message) if "](" in message else message


def _rule(options: ReportOptions) -> Json:
    description = options.description or f"A source of the query {options.query} reaches one of its sinks."
    summary = {"text": description[:MAX_DESCRIPTION]}
    rule = {
        "id": options.query,
        "name": options.query,
        "shortDescription": summary,
        "fullDescription": summary,
        "help": {"text": options.help or "Follow the code flow from the source to the sink, and break it on the way."},
        "defaultConfiguration": {"level": options.level},
    }
    if options.cwe is None:
        return rule
    tags = ["security", f"external/cwe/cwe-{options.cwe:03}"]
    return rule | {
        "helpUri": f"https://cwe.mitre.org/data/definitions/{options.cwe}.html",
        "properties": {"tags": tags},
    }


def _told_apart(found: Findings) -> list[Finding]:
    """One finding for each message and pair of source locations. If two still read alike, they name their ends."""
    distinct: dict[object, Finding] = {}
    for finding in found.findings:
        start, end = found.steps[finding.path[0]].place, found.steps[finding.path[-1]].place
        ends = _spot(start) if start.file else finding.source, _spot(end) if end.file else end.node
        distinct.setdefault((finding.message, ends), finding)
    readings = [(finding.message, _spot(_anchor(found, finding))) for finding in distinct.values()]
    alike = Counter(readings)
    return [
        finding._replace(message=f"{finding.message} ({_ends_text(found, finding)})") if alike[reading] > 1 else finding
        for finding, reading in zip(distinct.values(), readings, strict=True)
    ]


def _ends_text(found: Findings, finding: Finding) -> str:
    start = found.steps[finding.path[0]].place
    return f"from {finding.source}{f' at {start.where}' if start.file else ''} to {_sink(found, finding)}"


def _sink(found: Findings, finding: Finding) -> str:
    return found.steps[finding.path[-1]].place.node


def _spot(place: Place) -> tuple[str | None, int, int]:
    """Lines and columns count from 1. A column of 0 stands for the whole line."""
    if not place.file or not place.line or place.line < 1:
        return place.file, 1, 0
    return place.file, place.line, max(place.column or 0, 0)


def _anchor(found: Findings, finding: Finding) -> Place:
    """The sink, or else the last place before it that has a location."""
    places = (found.steps[code].place for code in reversed(finding.path))
    return next((place for place in places if place.file), found.steps[finding.path[-1]].place)


def _outline(found: Findings, finding: Finding) -> list[int]:
    return [finding.path[index] for index in outline([found.steps[code] for code in finding.path])]


def _without_middle(flow: list[int]) -> list[int]:
    return flow if len(flow) <= MAX_FLOW_STEPS else flow[: MAX_FLOW_STEPS // 2] + flow[-MAX_FLOW_STEPS // 2 :]


def _result(options: ReportOptions, found: Findings, finding: Finding, flow: list[str]) -> str:
    sink = _sink(found, finding)
    result = {
        "ruleId": options.query,
        "level": options.level,
        "message": {"text": _escaped(finding.message)},
        "locations": [_location(_anchor(found, finding), options)],
        "partialFingerprints": {"sourceAndSink/v1": xxhash.xxh3_64_hexdigest(compact([finding.source, sink]).encode())},
        "properties": {"source": finding.source, "sink": sink},
    }
    return f'{compact(result)[:-1]},"codeFlows":[{{"threadFlows":[{{"locations":[{",".join(flow)}]}}]}}]}}'


def _flow_step(step: Step, options: ReportOptions) -> Json:
    text = f"{step.edge or step.via} {step.place.node}" + ("" if step.site is None else f" (site {step.site})")
    text = f"{step.place.text}: {text}" if step.place.text else text
    location = _location(step.place, options) | {"message": {"text": _escaped(text)}}
    return {"location": location, "nestingLevel": step.depth} | (
        {"kinds": KINDS[step.via]} if step.via in KINDS else {}
    )


def _location(place: Place, options: ReportOptions) -> Json:
    file, line, column = _spot(place)
    region = {"startLine": line} | ({"startColumn": column} if column else {})
    return {"physicalLocation": {"artifactLocation": {"uri": quote(file or options.job_file)}, "region": region}}
