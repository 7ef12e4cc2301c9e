"""The whole way from files of IR to tables."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .ir import EXTENT, Address, Block, Call, Function, Load, Operation, Program, Store, Symbol
from .llvm import Module, normalized_text, read_module
from .models import Library, RuleSet
from .pointsto import Objects, SharedMemory, callees_first, resolve_calls, summarize
from .valueflow import Boundary, Extracted, FlowGraph, FunctionFlows, numbered


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """The analysis makes millions of small objects that it keeps, so searching them for garbage only takes time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_cycle_collection()
def analyze(files: Iterable[tuple[str, bytes]], rules: RuleSet, root: Path) -> Extracted:
    """`files` are the name and content of each file of IR, text or bitcode. Locations are relative to `root`."""
    program, without_lines = Program(), []
    for name, content in files:
        module = Module(program, name, normalized_text(name, content), root)
        read_module(module)
        if module.bodies and not module.has_lines:
            without_lines.append(name)
    library = Library(rules)
    library.expand_direct_calls(program)
    unresolved = library.expand_indirect_calls(program, resolve_calls(program))
    functions = program.functions + _outside_callers(program)
    graph = numbered(_flow_graph(functions + program.initializers, program), functions + program.initializers)
    places = tuple(f"{at.file}:{at.line}:{at.column}" for at in sorted(set(unresolved)))
    return Extracted(graph, tuple(sorted(library.unmodelled)), places, tuple(without_lines))


def _flow_graph(functions: list[Function], program: Program) -> FlowGraph:
    objects, graph = Objects(), FlowGraph()
    interfaces = summarize(callees_first(functions), objects)
    shared = SharedMemory([interface.frame for interface in interfaces], objects, program.field_names, graph)
    boundary = Boundary(graph)
    for interface in interfaces:
        FunctionFlows(interface, graph, boundary, shared, program.field_names).add()
    shared.connect()
    return graph


def _outside_callers(program: Program) -> list[Function]:
    """Unseen code may call a library's functions, and any that nothing else calls, on structs that it keeps."""
    called = {callee for function in program.functions for call in function.calls() for callee in call.targets}
    if "main" not in program.exported:
        called.difference_update(*(symbol.definitions for symbol in program.exported.values()))
    return [
        _outside_caller(function)
        for function in program.functions
        if function not in called and function.name != "main"
    ]


def _outside_caller(callee: Function) -> Function:
    caller = Function(f"(caller of {callee.name})", callee.at)
    operations: list[Operation] = []

    def variable() -> int:
        operations.append(Address(address := caller.new_value(), Symbol("memory from outside", False), callee.at))
        return address

    arguments = [caller.new_value() for _ in callee.parameters]
    for argument in arguments:
        pointer = variable()
        operations.append(Load(argument, pointer, EXTENT, True))
    result, kept = caller.new_value(), variable()
    operations += [Call([result], 0, arguments, "", True, callee.at, [callee]), Store(result, kept, EXTENT, True)]
    caller.blocks = [Block(operations, [])]
    return caller
