"""Rule files: what counts as a flaw, and what library functions do with data. docs/rules.md has the format."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from string import digits
from typing import Annotated, Generic, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from dyetrace.stages.extract.ir import written
from dyetrace.stages.report import LEVELS, Level, at_least, input_tag

from .configuration import CONFIGURATION
from .operands import Argument, ArgumentData, Data, DataFlow, Operand, PointerFlow, Target, Value
from .shipped import as_glob

EVERY_RULE = "*"
OPENS, STREAM = "opens:", "stream"  # tags that last until the kind of each stream is known
MEMORY = "memory"  # the kind of a stream that gives only what the program has put there
API = "api"  # the kind of input that `--entry` gives

# How C libraries rename a function for large files, 64-bit time and newer standards
_DECORATION = re.compile(r"^(__isoc\d\d_|_+)|(_time64|64)?(_unlocked|\$.*)?$")
GLOB_SIGNS = frozenset("*?[")
# Keys that change no graph
_REPORTED = {"message", "description", "help", "cwe", "level", "levels", "untrusted", "lower_uncertain"}
_WHOLE = ("calls", "also_calls", "length", "allocation")  # a later entry replaces these lists, and adds to all others

T = TypeVar("T")


def tag(role: str, rule: str) -> str:
    return f"{role}:{rule}"


def _name(text: str) -> str:
    name = written(re.sub(r" *(::) *|(?<=\boperator) +(?=\W)", r"\1", text.strip())).removeprefix("::")
    if not re.fullmatch(r"[\w$.*?\[\]!:~-]+|[\w$*?:]*\boperator\W.*", name):
        raise ValueError(f'expected a bare name or glob, or a list such as ["first", "second"], not {text!r}')
    return name


def _rule_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", text):
        raise ValueError(f'expected letters, digits, "-" and "_", as in "log-injection", not {text!r}')
    return text


Choice = Annotated[T, BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)]
Several = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Name = Annotated[str, AfterValidator(_name)]

Verdict = Literal["nonzero", "zero", "non-negative"]  # what a validator returns for valid input


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Rule(_Section):
    """A kind of flaw. One with the name of an earlier one changes only the keys that it gives."""

    name: Annotated[str, AfterValidator(_rule_name)]
    message: str | None = None
    description: str | None = None
    help: str | None = None
    cwe: int | None = Field(default=None, ge=1)
    level: Choice[Level] = "warning"
    levels: dict[str, Choice[Level]] = {}  # by kind of input, where it is not `level`
    sources: Several[str] | None = None  # kinds of input; all of them by default
    enabled: bool = True
    dangerous: str = ""  # characters; a string that has none of them is harmless
    paths: bool = False  # so is a path that stays in its folder


class FunctionEntry(_Section):
    names: Several[Name]
    when: dict[Argument, Several[int]] = {}  # constant arguments, without which the entry does not apply
    unless: dict[Argument, int] = {}  # flags, with which it does not apply
    given: Argument | None = None  # it applies only to the overloads that have this argument
    option: int | None = None  # it applies wherever this constant stands among the arguments, which count from there
    source: dict[str, Several[Target]] = {}  # by kind of input
    opens: dict[str, Several[Target]] = {}
    stream: Value | None = None
    kind: Annotated[str, AfterValidator(_rule_name)] | None = None  # of all input within the function and its callees
    inputs: dict[str, Several[Value]] = {}
    sink: dict[str, Several[Data]] = {}  # by rule
    sanitizer: dict[str, Several[Data]] = {}
    validator: dict[str, Several[ArgumentData]] = {}
    accepts: Choice[Verdict] = "nonzero"
    escapes: dict[str, str] = {}
    flows: Several[DataFlow] | None = None
    copies: Several[DataFlow] = []
    overwrites: Several[Data] = []
    allocates: Several[Target] = []
    points_into: Several[PointerFlow] = []
    stores: Several[PointerFlow] = []
    returns: Value | None = None
    format: Value | None = None
    calls: Several[Value] = []
    also_calls: Several[Value] = []
    concurrent: bool = False
    size: Value | None = None
    strings: bool = False
    number: bool = False
    prints: bool = False
    program: Argument | None = None
    fills: ArgumentData | None = None
    reads: Several[ArgumentData] = []
    length: Several[Argument] = []
    unit: int = Field(default=1, ge=1)
    appends: bool = False
    scans: Argument | None = None
    allocation: Several[Argument] = []
    index: Argument | None = None

    @model_validator(mode="after")
    def _cleans_only_text(self) -> Self:
        if any(
            operand.stars > 1 or operand.root not in ("arg", "return")
            for found in self.sanitizer.values()
            for operand in found
        ):
            raise ValueError('a sanitizer cleans "return" or what an argument points to, such as "*arg0"')
        return self


class VariableEntry(_Section):
    names: Several[Name]
    source: str


class RuleFile(_Section):
    only_if_undefined: bool = False  # a program's own function of the same name is another function
    strings: bool = False  # for the entries that do not say
    untrusted: Several[str] = []  # kinds of input for which no rule lowers its level
    lower_uncertain: bool = True  # a finding that has only uncertain paths is one level below its rule
    interpreters: Several[str] = []  # globs of the programs that run their arguments
    rule: Several[Rule] = []
    function: Several[FunctionEntry] = []
    variable: Several[VariableEntry] = []


@dataclass
class Model:
    """All entries for one function, joined."""

    cases: "list[tuple[FunctionEntry, Model]]" = field(default_factory=list)  # for calls that meet an entry's condition
    options: "list[tuple[int, Model]]" = field(default_factory=list)
    source: dict[str, list[Operand]] = field(default_factory=dict)
    opens: dict[str, list[Operand]] = field(default_factory=dict)
    stream: Operand | None = None
    kind: str | None = None
    inputs: dict[str, list[Operand]] = field(default_factory=dict)
    sink: dict[str, list[Operand]] = field(default_factory=dict)
    sanitizer: dict[str, list[Operand]] = field(default_factory=dict)
    validator: dict[str, list[Operand]] = field(default_factory=dict)
    accepts: Verdict = "nonzero"
    escapes: dict[str, list[str]] = field(default_factory=dict)
    flows: list[tuple[Operand, Operand]] | None = None
    copies: list[tuple[Operand, Operand]] = field(default_factory=list)
    overwrites: list[Operand] = field(default_factory=list)
    allocates: list[Operand] = field(default_factory=list)
    points_into: list[tuple[Operand, Operand]] = field(default_factory=list)
    stores: list[tuple[Operand, Operand]] = field(default_factory=list)
    returns: Operand | None = None
    format: Operand | None = None
    calls: list[Operand] = field(default_factory=list)
    also_calls: list[Operand] = field(default_factory=list)
    concurrent: bool = False
    size: Operand | None = None
    strings: bool = False
    number: bool = False
    prints: bool = False
    program: Operand | None = None
    fills: Operand | None = None
    reads: list[Operand] = field(default_factory=list)
    length: list[Operand] = field(default_factory=list)
    unit: int = 1
    appends: bool = False
    scans: Operand | None = None
    allocation: list[Operand] = field(default_factory=list)
    index: Operand | None = None

    @property
    def pointer_flows(self) -> list[tuple[Operand, Operand]]:
        return self.points_into + self.stores

    @property
    def replaces_body(self) -> bool:
        """A model that says where data goes stands for the function. One that only marks adds to it."""
        effects = (self.copies, self.overwrites, self.allocates, self.pointer_flows, self.returns, self.calls)
        return self.flows is not None or any(effects)


class _ByName(Generic[T]):
    """Values for names and for globs of names, in the order in which they were added."""

    def __init__(self) -> None:
        self._exact: dict[str, list[tuple[int, T]]] = {}
        self._globs: list[tuple[str, tuple[int, T]]] = []
        self._count = 0

    def add(self, name: str, value: T) -> None:
        self._count += 1
        numbered = self._count, value
        self._exact.setdefault(name, []).append(numbered)
        if not GLOB_SIGNS.isdisjoint(name):
            self._globs.append((as_glob(name), numbered))

    def __contains__(self, name: str) -> bool:
        return name in self._exact

    def __getitem__(self, name: str) -> list[T]:
        found = [*self._exact.get(name, ()), *(each for glob, each in self._globs if fnmatchcase(name, glob))]
        return [value for _, value in sorted(dict(found).items())]


class RuleSet:
    def __init__(self, files: Iterable[RuleFile]) -> None:
        self.rules: dict[str, Rule] = {}
        self.variables: _ByName[str] = _ByName()
        self.kinds = {API, CONFIGURATION}
        self.interpreters: list[str] = []
        self._untrusted: set[str] = set()
        self._entries: _ByName[tuple[FunctionEntry, bool]] = _ByName()
        self._models: dict[tuple[str, bool], Model | None] = {}
        self.files = list(files)
        for file in self.files:
            self._add(file)

    def analysed(self, index: int) -> str | None:
        """What one of the files says that bears on the graph, if anything, as text for a key."""
        known = {rule.name for file in self.files[:index] for rule in file.rule}
        given = self.files[index].model_dump(exclude=_REPORTED, exclude_unset=True, warnings=False)
        rules = ({key: rule[key] for key in rule if key not in _REPORTED} for rule in given.pop("rule", ()))
        changed = [rule for rule in rules if len(rule) > 1 or rule["name"] not in known]
        return repr((given, changed)) if given or changed else None

    @property
    def enabled(self) -> list[Rule]:
        return [rule for rule in self.rules.values() if rule.enabled]

    @property
    def of_text(self) -> tuple[str, ...]:
        """The rules that need characters which no number has."""
        return tuple(
            name for name, rule in self.rules.items() if rule.dangerous and not set(rule.dangerous) & set(digits)
        )

    def levels(self, rule: Rule) -> dict[str, Level]:
        """The rule's levels by kind of input, less those that `untrusted` raises again.

        Whoever starts a program also configures it, so that has the level of the command line unless it has its own.
        """
        given = dict(rule.levels)
        if "command-line" in given:
            given.setdefault(CONFIGURATION, given["command-line"])
        lowered = {kind for kind, level in given.items() if not at_least(level, rule.level)}
        return {kind: level for kind, level in given.items() if kind not in lowered & self._untrusted}

    def uncertain_level(self, rule: Rule) -> Level:
        """The last file that has `lower_uncertain` decides."""
        given = [file.lower_uncertain for file in self.files if "lower_uncertain" in file.model_fields_set]
        return LEVELS[max(LEVELS.index(rule.level) - 1, 0) if all(given[-1:]) else -1]

    def source_tags(self, kinds: list[str]) -> tuple[str, ...]:
        if not (kinds := [kind for kind in kinds if kind != MEMORY]):
            return ()
        given = {*kinds, *["file"] * (CONFIGURATION in kinds)}  # a rule about files is also one about these
        taking = (rule for rule in self.rules.values() if rule.sources is None or given & set(rule.sources))
        return (*(tag("source", rule.name) for rule in taking), *map(input_tag, kinds))

    def shown_name(self, name: str) -> str:
        """The name that the source has for an external function."""
        plain = _DECORATION.sub("", name)
        return plain if name not in self._entries and plain in self._entries else name

    def model(self, name: str, defined: bool) -> Model | None:
        if (name, defined) not in self._models:
            found = self._entries[name if defined else self.shown_name(name)]
            entries = [entry for entry, only_if_undefined in found if not (defined and only_if_undefined)]
            usual = [entry for entry in entries if not (entry.when or entry.given) and entry.option is None]
            model = self._joined(usual)
            for entry in entries:
                if entry.option is not None:
                    model.options.append((entry.option, self._joined([entry])))
                elif entry.when or entry.given:
                    model.cases.append((entry, self._joined([*usual, entry])))
                elif entry.unless:
                    model.cases.append((entry, self._joined([each for each in usual if each is not entry])))
            self._models[name, defined] = model if entries else None
        return self._models[name, defined]

    def _add(self, file: RuleFile) -> None:
        self._untrusted.update(file.untrusted)
        self.interpreters += file.interpreters
        for rule in file.rule:
            self.rules[rule.name] = self.rules.get(rule.name, rule).model_copy(
                update=rule.model_dump(exclude_unset=True)
            )
        for entry in file.function:
            self.kinds.update(entry.source, entry.opens, entry.inputs, filter(None, [entry.kind]))
            completed = (
                entry.model_copy(update={"strings": file.strings}) if "strings" not in entry.model_fields_set else entry
            )
            for name in entry.names:
                self._entries.add(name, (completed, file.only_if_undefined))
        for variable in file.variable:
            self.kinds.add(variable.source)
            for name in variable.names:
                self.variables.add(name, variable.source)

    def _joined(self, entries: list[FunctionEntry]) -> Model:
        model = Model()
        for entry in entries:
            for key in (each.name for each in fields(Model) if each.name in entry.model_fields_set):
                given, held = getattr(entry, key), getattr(model, key)
                if isinstance(given, dict):
                    for name, values in given.items():
                        for each in self.rules if name == EVERY_RULE else [name]:
                            held.setdefault(each, []).extend(values)
                else:
                    setattr(
                        model, key, (held or []) + given if isinstance(given, list) and key not in _WHOLE else given
                    )
        model.strings = all(entry.strings for entry in entries)
        return model
