"""Comments that suppress findings: `dyetrace: ignore[RULE, ...] reason`."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping
from typing import Literal, NamedTuple

from dyetrace.stages.model import did_you_mean

from .source_code import SourceCode

_DIRECTIVE = re.compile(rb"dyetrace[ \t]*:[ \t]*ignore\b(?:[ \t]*\[([^]\n]*)\])?", re.I)
_MARGIN = re.compile(r"\n[ \t]*\*+|\*+/\Z")  # the stars of a block comment


class Suppression(NamedTuple):
    verdict: Literal["ignored", "accepted", "false"]  # by a comment, or either mark of the report
    reason: str


class IgnoreComment(NamedTuple):
    line: int
    target: int  # the line whose findings it suppresses
    rules: list[str]
    reason: str


def ignore_comments(source: SourceCode) -> Iterator[IgnoreComment]:
    """A comment beside code is about that line. One that stands alone is about the line under its run of comments."""
    directives = list(_DIRECTIVE.finditer(source.text)) if b"dyetrace" in source.text.lower() else []
    for index, match in enumerate(directives, 1):
        at = bisect_right(source.comments, match.start(), key=lambda span: span[0]) - 1
        if at < 0 or source.comments[at][1] <= match.start():
            continue
        start, end = source.comments[at]
        line, first, last = (bisect_right(source.line_starts, offset) for offset in (match.start(), start, end - 1))
        target = first if source.code_on(first) else last
        while not source.code_on(target) and source.has_line(target) and source.lines[target - 1].strip():
            target += 1
        end = min(end, directives[index].start()) if index < len(directives) else end
        reason = _MARGIN.sub(" ", source.text[match.end() : end].decode(errors="replace"))
        rules = (match[1] or b"").decode(errors="replace").split(",")
        names = [rule.strip().casefold() for rule in rules if rule.strip()]
        yield IgnoreComment(line, target, names, " ".join(reason.split()).lstrip(":- "))


def comment_warnings(
    file: str, source: SourceCode, used: Mapping[str, Collection[tuple[str, int]]], known: Collection[str]
) -> Iterator[str]:
    """`used` has the files and lines at which each rule that ran was suppressed. `known` has the other rules too."""
    used = {rule.casefold(): places for rule, places in used.items()}
    known = {rule.casefold() for rule in known}
    for comment in ignore_comments(source):
        where = f"{file}:{comment.line}: this ignore comment"
        if not comment.rules:
            yield f"{where} names no rule; write dyetrace: ignore[RULE] and a reason"
        for rule in comment.rules:
            if rule not in known:
                yield f"{where} names no known rule {rule!r}{did_you_mean(rule, known)}"
            elif rule in used and (file, comment.target) not in used[rule]:
                yield f"{where} suppresses nothing: line {comment.target} has no finding of {rule}"
