"""Reads a baseline: a findings.sarif of any release, or the marks that report.html saved."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from dyetrace.stages.model import InputError, did_you_mean

from .comments import Suppression
from .identity import Identity
from .levels import LEVELS, NO_KIND, Inputs


class Entry(NamedTuple):
    """One result of a baseline."""

    group: str | None  # how its query grouped findings; None, with no identity and no inputs, if it does not say
    identity: Identity | None
    inputs: Inputs | None
    sink: tuple[str, str]  # its `file:line:column`, and its node
    source: tuple[str, str]
    mark: Suppression | None


Baseline = dict[str, list[Entry]]  # by rule


def read_baseline(path: Path) -> Baseline:
    log, entries = _load(path), defaultdict(list)
    if not isinstance(log, dict) or not isinstance(log.get("runs"), list):
        raise InputError(f"{path}: a baseline is a SARIF file, such as findings.sarif, but this has no list of runs")
    for run_number, run in enumerate(log["runs"], 1):
        where = f"run {run_number}"
        try:
            for number, result in enumerate(run.get("results") or [], 1):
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
    source = _spot(start), str(properties.get("source"))
    if (told := properties.get("identity")) is None:
        return Entry(None, None, None, sink, source, _mark(result))
    name, *digests = (str(told[key]) for key in ("name", "code", "before", "after"))
    inputs = {kind: LEVELS[LEVELS.index(cap)] for kind, cap in told["inputs"].items()} or {NO_KIND: LEVELS[-1]}
    return Entry(str(told["group"]), Identity(name, int(told["twins"]), *digests), inputs, sink, source, _mark(result))


def _spot(location: dict[str, Any]) -> str:
    physical = location.get("physicalLocation", {})
    file, region = unquote(physical.get("artifactLocation", {}).get("uri", "")), physical.get("region", {})
    return f"{file}:{int(region.get('startLine', 1))}:{int(region.get('startColumn', 0))}"


def _mark(result: dict[str, Any]) -> Suppression | None:
    """A suppression by a comment is not handed on, as it lasts only as long as the comment."""
    for each in result.get("suppressions") or []:
        if each["kind"] == "external" and each.get("status", "accepted") == "accepted":
            is_false = each.get("properties", {}).get("verdict") == "false"
            return Suppression("false" if is_false else "accepted", str(each.get("justification", "")))
    return None
