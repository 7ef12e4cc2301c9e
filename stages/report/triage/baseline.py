"""Reads a baseline: a findings.sarif of any release, or the marks that report.html saved."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from dyetrace.stages.model import InputError, did_you_mean

from .identity import Identity
from .levels import LEVELS, NO_KIND, Inputs
from .older import Shown, shown_by

Verdict = Literal["accepted", "false", "open"]
_VERDICTS: dict[str, Verdict] = {"false": "false", "open": "open"}
_SAVED = ("ruleId", "level", "message", "locations", "properties", "suppressions", "codeFlows")


class Decision(NamedTuple):
    """A mark of report.html, or that it was taken back."""

    verdict: Verdict
    reason: str
    time: int  # in milliseconds since 1970; 0 if the file does not say


class Entry(NamedTuple):
    """One result of a baseline."""

    group: str | None  # how its query grouped findings; None, with no identity and no inputs, if it does not say
    identity: Identity | None
    inputs: Inputs | None
    calls: tuple[str, ...]  # its inner calls
    shown: Shown | None  # only if it is of a release that had one finding for each sink
    sink: tuple[str, str]  # its `file:line:column`, and its node
    source: tuple[str, str]
    decision: Decision | None
    saved: str | None  # with a decision: the result as JSON, for report.html to save again


Baseline = dict[str, list[Entry]]  # by rule


def read_baseline(path: Path) -> Baseline:
    log, entries = _load(path), defaultdict(list)
    if not isinstance(log, dict) or not isinstance(log.get("runs"), list):
        raise InputError(f"{path}: a baseline is a SARIF file, such as findings.sarif, but this has no list of runs")
    for run_number, run in enumerate(log["runs"], 1):
        where = f"run {run_number}"
        try:
            taken_back = (run.get("properties") or {}).get("takenBack") or []
            for number, result in enumerate([*(run.get("results") or []), *taken_back], 1):
                where = f"result {number} of run {run_number}"
                if result.get("baselineState") != "absent":
                    entries[str(result.get("ruleId"))].append(_entry(result))
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
            raise InputError(f"{path}: {where} is not SARIF as dyetrace writes it") from None
    return dict(entries)


def _load(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        others = [str(other) for other in path.parent.glob("*.sarif")]
        raise InputError(f"{path}: no such baseline{did_you_mean(str(path), others)}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; a baseline is a SARIF file") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}:{error.lineno}: a baseline is a SARIF file, but this is no JSON: {error.msg}"
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: a baseline is a SARIF file, but this cannot be read as JSON") from None


def _entry(result: dict[str, Any]) -> Entry:
    properties, flows = result.get("properties") or {}, result.get("codeFlows")
    start = flows[0]["threadFlows"][0]["locations"][0]["location"] if flows else {}
    sink = _spot((result.get("locations") or [{}])[0]), str(properties.get("sink"))
    source, told = (_spot(start), str(properties.get("source"))), properties.get("identity")
    decision, has_calls = _decision(result), told is not None and "calls" in told
    needed = {key: value for key, value in result.items() if key in _SAVED and not (has_calls and key == "codeFlows")}
    saved = json.dumps(needed, separators=(",", ":")) if decision else None
    shown = None if has_calls else shown_by(result)
    if told is None:
        return Entry(None, None, None, (), shown, sink, source, decision, saved)
    name, *digests = (str(told[key]) for key in ("name", "code", "before", "after"))
    inputs = {kind: LEVELS[LEVELS.index(cap)] for kind, cap in told["inputs"].items()} or {NO_KIND: LEVELS[-1]}
    identity, calls = Identity(name, int(told["twins"]), *digests), tuple(map(str, told.get("calls", ())))
    return Entry(str(told["group"]), identity, inputs, calls, shown, sink, source, decision, saved)


def _spot(location: dict[str, Any]) -> str:
    physical = location.get("physicalLocation", {})
    file, region = unquote(physical.get("artifactLocation", {}).get("uri", "")), physical.get("region", {})
    return f"{file}:{int(region.get('startLine', 1))}:{int(region.get('startColumn', 0))}"


def _decision(result: dict[str, Any]) -> Decision | None:
    """A suppression by a comment is not handed on, as it lasts only as long as the comment."""
    for each in result.get("suppressions") or []:
        properties, status = each.get("properties", {}), each.get("status", "accepted")
        if each["kind"] == "external" and (status == "accepted" or properties.get("verdict") == "open"):
            verdict = _VERDICTS.get(str(properties.get("verdict")), "accepted")
            return Decision(verdict, str(each.get("justification", "")), int(properties.get("time", 0)))
    return None
