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

from dyetrace.stages.report import Finding, Findings, ReportOptions, Suppression, compact
from dyetrace.stages.witness import Place, Step, outline

# The limits of GitHub code scanning
MAX_RESULTS = 25_000
MAX_FLOW_STEPS = 1_000
MAX_DESCRIPTION = 1024

KINDS = {"call": ["call"], "return": ["return"], "summary": ["call", "return"]}
SECURITY_SEVERITY = {"error": "8.0", "warning": "5.0", "note": "2.0"}  # GitHub's high, medium and low

Json = dict[str, Any]


@dataclass(frozen=True)
class QueryResults:
    """One query's part of a log."""

    rule: Json
    results: Iterator[str]  # each is made, as JSON text, only when it is written
    count: int
    notices: list[str]  # of what was cut or left out
    notifications: list[str]  # the same, as the log words them


def query_results(found: Findings, file_name: str, has_suppressions: bool) -> QueryResults:
    """SARIF wants `suppressions` on all results of a run, or on none (section 3.27.23)."""
    options, findings, notices = found.options, _told_apart(found), list(found.notices)
    if len(findings) > MAX_RESULTS:
        notices.append(f"{file_name} has the first {MAX_RESULTS:,} results; {len(findings) - MAX_RESULTS:,} were cut")
    findings = findings[:MAX_RESULTS]
    flows = [_outline(found, path) for finding in findings for path in finding.paths]
    step_text = cache(lambda code: compact(_flow_step(found, found.steps[code])))
    source_location = cache(lambda index: _source_location(found, index))
    sizes = accumulate(sum(map(len, map(step_text, _without_middle(flow)))) for flow in flows)
    whole = sum(1 for _ in takewhile(lambda size: size <= options.max_path_bytes, sizes))
    if whole < len(flows):
        notices.append(f"the last {len(flows) - whole:,} code flows show only their ends: {options.path_limit}")
        flows[whole:] = [flow[:1] + flow[1:][-1:] for flow in flows[whole:]]
    if long := sum(len(flow) > MAX_FLOW_STEPS for flow in flows):
        notices.append(f"code flows of over {MAX_FLOW_STEPS:,} steps lost their middle ({long:,} of {len(flows):,})")

    def results() -> Iterator[str]:
        steps = (",".join(map(step_text, _without_middle(flow))) for flow in flows)
        for finding in findings:
            result = _result(found, finding)
            if has_suppressions:
                result["suppressions"] = [_suppression(it, finding.decided_at) for it in [finding.suppression] if it]
            if options.group == "sink":
                related = [*map(source_location, finding.sources), *_related(found, finding)]
                result["relatedLocations"] = [{"id": number} | each for number, each in enumerate(related, 1)]
            code_flows = ",".join(f'{{"threadFlows":[{{"locations":[{next(steps)}]}}]}}' for _ in finding.paths)
            yield f'{compact(result)[:-1]},"codeFlows":[{code_flows}]}}'

    notifications = [escaped(f"{options.query}: {notice}") for notice in notices]
    return QueryResults(_rule(options), results(), len(findings), notices, notifications)


def escaped(message: str) -> str:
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
    severity = SECURITY_SEVERITY[options.grading.highest]
    return rule | {
        "helpUri": f"https://cwe.mitre.org/data/definitions/{options.cwe}.html",
        "properties": {"tags": tags, "security-severity": severity},
    }


def _told_apart(found: Findings) -> list[Finding]:
    """Findings that would read alike name their ends."""
    readings = [(finding.message, _spot(_anchor(found, finding))) for finding in found.findings]
    alike = Counter(readings)
    return [
        finding._replace(message=f"{finding.message} ({_ends_text(found, finding)})") if alike[reading] > 1 else finding
        for finding, reading in zip(found.findings, readings, strict=True)
    ]


def _ends_text(found: Findings, finding: Finding) -> str:
    (source, sink), start = _ends(found, finding), found.steps[finding.path[0]].place
    return f"from {source}{f' at {start.where}' if start.file else ''} to {sink}"


def _ends(found: Findings, finding: Finding) -> tuple[str, str]:
    return found.sources[finding.sources[0]].name, found.steps[finding.path[-1]].place.node


def _spot(place: Place) -> tuple[str | None, int, int]:
    """Lines and columns count from 1. A column of 0 stands for the whole line."""
    if not place.file or not place.line or place.line < 1:
        return place.file, 1, 0
    return place.file, place.line, max(place.column or 0, 0)


def _anchor(found: Findings, finding: Finding) -> Place:
    """The sink, or else the last place before it that has a location."""
    places = (found.steps[code].place for code in reversed(finding.path))
    return next((place for place in places if place.file), found.steps[finding.path[-1]].place)


def _outline(found: Findings, path: list[int]) -> list[int]:
    return [path[index] for index in outline([found.steps[code] for code in path])]


def _without_middle(flow: list[int]) -> list[int]:
    return flow if len(flow) <= MAX_FLOW_STEPS else flow[: MAX_FLOW_STEPS // 2] + flow[-MAX_FLOW_STEPS // 2 :]


def _result(found: Findings, finding: Finding) -> Json:
    """triage/baseline.py reads this back, and html/assets/marks.js writes the part of it that a baseline needs."""
    options, (source, sink), name = found.options, _ends(found, finding), finding.identity.name
    # The ends of a group's first path change with its sources, so its identity stands for them.
    ends = [source, sink] if options.group == "pair" else name
    identity = {"group": options.group, "inputs": finding.inputs} | finding.identity._asdict()
    properties = {"source": source, "sink": sink, "sourceCount": finding.source_count, "assumes": finding.assumes}
    if cause := finding.cause:
        properties |= {"cause": cause.id, "causeName": cause.name, "causeAt": cause.place.where}
    if finding.call:
        properties["handingCall"] = finding.call.where
    result = {
        "ruleId": options.query,
        "level": finding.level,
        "message": {"text": escaped(finding.message)},
        "locations": [_location(found, _anchor(found, finding))],
        "partialFingerprints": {
            "identity/v1": name,
            "sourceAndSink/v1": xxhash.xxh3_64_hexdigest(compact(ends).encode()),
        },
        "properties": properties | {"identity": identity | {"calls": finding.inner_calls}},
    }
    if found.has_baseline:
        result["baselineState"] = "unchanged" if finding.in_baseline else "new"
    return result


def _suppression(suppression: Suppression, time: int) -> Json:
    verdict, reason = suppression
    mark = {"kind": "external", "properties": {"verdict": verdict} | ({"time": time} if time else {})}
    how = {"kind": "inSource"} if verdict == "ignored" else mark
    return {**how, "status": "accepted"} | ({"justification": reason} if reason else {})


def _related(found: Findings, finding: Finding) -> Iterator[Json]:
    if finding.call:
        yield _location(found, finding.call) | {"message": {"text": escaped(f"the handing call: {finding.call.text}")}}
    if cause := finding.cause:
        yield _location(found, cause.place) | {"message": {"text": escaped(f"the cause: check {cause.name} here")}}


def _source_location(found: Findings, index: int) -> Json:
    name, place, kinds, _ = found.sources[index]
    text = (place.text or name) + (f" ({', '.join(kinds)})" if any(kinds) else "")
    return _location(found, place) | {"message": {"text": escaped(text)}}


def _flow_step(found: Findings, step: Step) -> Json:
    text = f"{step.edge or step.via} {step.place.node}" + ("" if step.site is None else f" (site {step.site})")
    if step.place.text:
        text = step.place.text if found.options.of_program else f"{step.place.text}: {text}"
    location = _location(found, step.place) | {"message": {"text": escaped(text)}}
    if found.options.of_program:
        location["logicalLocations"] = [{"fullyQualifiedName": step.proc, "kind": "function"}]
    return {"location": location, "nestingLevel": step.depth} | (
        {"kinds": KINDS[step.via]} if step.via in KINDS else {}
    )


def _location(found: Findings, place: Place) -> Json:
    file, line, column = _spot(place)
    region = {"startLine": line} | ({"startColumn": column} if column else {})
    uri = found.outside.get(file or "") or quote(file or found.options.job_file)
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
