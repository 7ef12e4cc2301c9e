"""One file of IR as a program: its functions, and the initial values of its variables."""

import re
from pathlib import Path

from dyetrace.stages.extract.ir import Block, Function, Position, Store, encode
from dyetrace.stages.extract.models import has_standard_model, names_configuration

from .caveats import caveats
from .cxx import summarized
from .function import FunctionReader
from .module import Body, Module, normalized_text
from .operands import Operands
from .syntax import NAME, Leaf, Repeat, Words, inside, unescape

_LONGEST_TABLE = 512  # the elements of a longer array are initialised as one


def parse(name: str, content: bytes, root: Path) -> bytes:
    """The encoded program of a file of text or bitcode. Locations are relative to `root`."""
    text = normalized_text(name, content)
    module = Module(name, text, root)
    program = module.program
    operands = Operands(module, Function(name, Position(name, 1, 1), synthetic=True))
    # A summary calls no comparison, predicate or deleter, but what those do on their own still counts.
    callables = [
        word for word, body in module.bodies.items() if "cl" in word and body.text and _is_callable(module, body)
    ]
    for word in module.roots + callables:
        module.use(word)
    for word in module.used:
        if word in module.bodies and (function := _read(module, module.bodies[word])):
            module.symbols[word].definitions.append(function)
            module.symbols[word].weak |= function.is_library
            program.functions.append(function)
        elif (variable := module.variables.get(word)) and variable.initializer and module.string(word) is None:
            _initialize(operands, operands.value([word]), variable.initializer)
    _mark_constructors(module)
    program.exported = {name: each for name, each in program.exported.items() if each.cxx_name or name[:2] != "_Z"}
    operands.function.blocks = [Block(operands.out, [])]
    program.initializers.append(operands.function)
    program.caveats = caveats(text) if program.functions else []
    return encode(program)


def _is_callable(module: Module, body: Body) -> bool:
    return not module.is_library(body) and module.cxx.name(body.word).member in ("operator()", "lambda")


def _read(module: Module, body: Body) -> Function | None:
    if module.is_library(body):
        if summary := summarized(module, body):
            return summary
        if has_standard_model(module.cxx.name(body.word).written):
            return None
    return FunctionReader(module, body).read() if body.text and body.word != "@__clang_call_terminate" else None


def _mark_constructors(module: Module) -> None:
    """Clang makes up a function for each global variable's constructor, and one that calls those of a file."""
    listed = module.variables.get("@llvm.global_ctors")
    for word in re.findall(rf"@{NAME}", listed.initializer[-1]) if listed and listed.initializer else ():
        for function in module.symbols[word].definitions:
            function.runs_first = True
    for function in module.program.functions:
        if function.name.startswith(("_GLOBAL__", "__cxx_global_")):
            function.name = "initializer"


def _initialize(
    operands: Operands, variable: int, words: Words, start: int = 0, field: str = "", repeat: Repeat | None = None
) -> None:
    """Store each address in a constant, and each path of a configuration file, into its part of the variable."""
    type_ = operands.types[words[0]]
    if words[-1].startswith('c"') and names_configuration(text := unescape(words[-1][1:]).partition("\0")[0]):
        operands.function.constants[value := operands.function.new_value()] = text
        operands.out.append(Store(value, operands.part(variable, Leaf(start, type_, field, repeat)), type_.size, False))
    if "@" not in words[-1] or words[-1].startswith('c"'):
        return
    if type_.is_scalar:
        constant = operands.function.constants.get(value := operands.value(words))
        if constant is None or names_configuration(constant):
            operands.out.append(
                Store(value, operands.part(variable, Leaf(start, type_, field, repeat)), type_.size, True)
            )
        return
    members = inside(words[-1])
    stride = type_.members[0].size
    if type_.kind == "array" and len(members) > _LONGEST_TABLE and not repeat:
        start, stride, repeat = 0, 0, Repeat(start, type_.size, stride)
    for index, member in enumerate(members):
        if type_.kind == "array":
            _initialize(operands, variable, member, start + index * stride, field, repeat)
        else:
            _initialize(
                operands, variable, member, start + type_.offsets[index], type_.field_at(index) or field, repeat
            )
