"""Reads the rule files of a scan. They are TOML, so their mistakes are worded like those of a job file."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from dyetrace.stages.extract.models import EVERY_RULE, SHIPPED, RuleFile, RuleSet
from dyetrace.stages.model import InputError, did_you_mean

from .file import parse_toml, validated
from .schema import JobFile


def load_rules(paths: Sequence[Path]) -> RuleSet:
    """The shipped rules, extended by these files."""
    files = [*_shipped_files(), *map(_rule_file, paths)]
    rules = RuleSet(content for _, content in files)
    for file, content in files:
        for key, what, name, known in _references(content, rules):
            if name not in known:
                hint = did_you_mean(name, known) or f"; there are {', '.join(sorted(known))}"
                raise InputError(f"{file.place(key)}: there is no {what} {name!r}{hint}")
    return rules


@cache
def _shipped_files() -> list[tuple[JobFile, RuleFile]]:
    """A scan asks for its rules twice: for its queries, and for its front end."""
    return list(map(_rule_file, SHIPPED))


def _rule_file(path: Path) -> tuple[JobFile, RuleFile]:
    try:
        file = JobFile(path, path.read_text(encoding="utf-8-sig"))
        return file, validated(RuleFile, parse_toml(file), file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; rules are a TOML file") from None


def _references(content: RuleFile, rules: RuleSet) -> Iterator[tuple[list[str | int], str, str, set[str]]]:
    for index, entry in enumerate(content.function):
        for key in ("sink", "sanitizer", "validator", "escapes"):
            for name in getattr(entry, key).keys() - {EVERY_RULE}:
                yield ["function", index, key], "rule", name, set(rules.rules)
    for index, rule in enumerate(content.rule):
        for key in ("sources", "levels"):
            for kind in getattr(rule, key) or ():
                yield ["rule", index, key], "kind of source", kind, rules.kinds
    for kind in content.untrusted:
        yield ["untrusted"], "kind of source", kind, rules.kinds
