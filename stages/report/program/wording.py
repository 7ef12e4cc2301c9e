"""Reads the texts that stages/extract gives to steps."""

import re

from dyetrace.stages.witness import Place, Step

INPUT = re.compile(r"input comes (?:from|to .* in) (?P<name>.+)")
CROSSING = re.compile(r"(?:passed to|comes back from) (?P<callee>.+?\(\)|a [a-z]+ [a-z]+)(?: in (?P<memory>.+))?")
RETURNED = re.compile(r"comes back from (?!.* in ).+")  # as a value, and not in memory
ACCESS = re.compile(r"(?P<verb>read from|stored in|assigned to) (?P<name>\S+)")
COPY = re.compile(r"copied (?:to|by) .+")
LIBRARY = re.compile(r"passes through .+")
CHECK = re.compile(r"checked\b.*")
RESULT = re.compile(r"returned by .+")


def says(step: Step, wording: re.Pattern[str]) -> re.Match[str] | None:
    return wording.fullmatch(step.place.text or "")


def input_name(source: Place) -> str | None:
    """Such as `argv` or `recv()`."""
    return match["name"] if (match := INPUT.fullmatch(source.text or "")) else None


def passed_to(call: Place) -> str:
    return match["callee"] if (match := CROSSING.fullmatch(call.text or "")) else "a call"
