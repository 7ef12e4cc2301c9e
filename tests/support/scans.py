"""`dyetrace scan` run in this process, and what it found."""

import json
from pathlib import Path

from jobs import dyetrace


def scan(*arguments):
    ended = dyetrace("scan", *arguments, "--engine", "cpu", "--json")
    assert ended.status == 0, ended.err
    return ended.json["jobs"][0]


def refusal(*arguments):
    ended = dyetrace("scan", *arguments)
    assert ended.status == 2 and "Traceback" not in ended.err, ended.err
    return ended.err


def flows(folder="dyetrace-out/scan"):
    """Where each finding starts and ends."""
    found = []
    for result in json.loads(Path(folder, "findings.sarif").read_text())["runs"][0]["results"]:
        steps = [step["location"]["physicalLocation"] for step in result["codeFlows"][0]["threadFlows"][0]["locations"]]
        found.append(
            tuple(f"{at['artifactLocation']['uri']}:{at['region']['startLine']}" for at in (steps[0], steps[-1]))
        )
    return found
