"""A file's program as JSON, to be cached or sent between processes, and the linking of such files into one program.

The first line is the file's outline, which is quick to read without the rest.
"""

import json
from collections.abc import Container
from dataclasses import fields
from operator import attrgetter
from string import digits
from typing import Any, get_args

from .operations import Address, Block, Call, Formula, Function, Offset, Operation, Parameter, Position, Program, Symbol
from .outline import Outline, outline

_KINDS = get_args(Operation)
_FROM_MODELS = ("tags", "replaces", "concurrent", "targets", "puts_back")  # the last fields, which reading leaves alone
_COLUMNS = {kind: [each.name for each in fields(kind) if each.name not in _FROM_MODELS] for kind in _KINDS}
_CELLS = {kind: attrgetter(*columns) for kind, columns in _COLUMNS.items()}
_AT = [_COLUMNS[kind].index("at") if "at" in _COLUMNS[kind] else 0 for kind in _KINDS]
_SYMBOL = 1  # the column of `Address.symbol` and of `Call.callee`
_FIELD = _COLUMNS[Offset].index("field")


def encode(program: Program) -> bytes:
    """Takes a program as it was read, before models were spelled out."""
    positions: dict[Position | None, int] = {None: 0}
    symbols = {symbol: number for number, symbol in enumerate(program.exported.values())}

    def row(operation: Operation) -> list[Any]:
        cells, kind = list(_CELLS[type(operation)](operation)), _KINDS.index(type(operation))
        if at := _AT[kind]:
            cells[at] = positions.setdefault(cells[at], len(positions))
        if isinstance(cells[_SYMBOL], Symbol):
            cells[_SYMBOL] = ~symbols.setdefault(cells[_SYMBOL], len(symbols))
        return [*cells, kind]

    def body(function: Function) -> dict[str, Any]:
        return vars(function) | {
            "blocks": [(list(map(row, block.operations)), block.successors) for block in function.blocks],
            "constants": list(function.constants.items()),
            "formulas": list(function.formulas.items()),
            "function_addresses": sorted(function.function_addresses),
        }

    numbers = {function: number for number, function in enumerate(program.functions)}
    content = {
        "functions": list(map(body, program.functions)),
        "initializers": list(map(body, program.initializers)),
        "symbols": [vars(each) | {"definitions": [numbers[body] for body in each.definitions]} for each in symbols],
        "positions": list(positions)[1:],
        "field_names": program.field_names,
    }
    return "\n".join(json.dumps(each, separators=(",", ":")) for each in (outline(program, symbols), content)).encode()


def outline_of(encoded: bytes) -> Outline:
    return Outline(*json.loads(encoded[: encoded.index(b"\n")]))


def link(program: Program, encoded: bytes, kept: Container[int] | None = None) -> None:
    """Adds a file to the program, or only the symbols that are `kept`. Exported symbols of one name become one."""
    content = json.loads(encoded.partition(b"\n")[2])
    for number, each in enumerate(content["symbols"]):
        if kept is not None and number not in kept:
            each |= {"exported": False, "definitions": []}
    positions = [None, *map(Position._make, content["positions"])]
    symbols = [
        _linked(program, Symbol(**each | {"definitions": []}), bool(each["definitions"])) for each in content["symbols"]
    ]

    other_fields = _add_fields(program, content["field_names"])

    def operation(cells: list[Any]) -> Operation:
        number = cells.pop()
        kind = _KINDS[number]
        if at := _AT[number]:
            cells[at] = positions[cells[at]]
        if (kind is Address or kind is Call) and cells[_SYMBOL] < 0:
            cells[_SYMBOL] = symbols[~cells[_SYMBOL]]
        if kind is Offset:
            cells[_FIELD] = other_fields.get(cells[_FIELD], cells[_FIELD])
        return kind(*cells)

    def function(body: dict[str, Any]) -> Function:
        body["at"], body["parameters"] = Position(*body["at"]), list(map(Parameter._make, body["parameters"]))
        body["blocks"] = [Block(list(map(operation, rows)), successors) for rows, successors in body["blocks"]]
        body["constants"], body["function_addresses"] = dict(body["constants"]), set(body["function_addresses"])
        body["formulas"] = {value: Formula._make(formula) for value, formula in body["formulas"]}
        return Function(**body)

    for symbol, each in zip(symbols, content["symbols"], strict=True):
        if each["weak"] and any(_has_copy(symbol, content["functions"][number]) for number in each["definitions"]):
            each["definitions"] = []
    used = sorted({number for each in content["symbols"] for number in each["definitions"]})
    functions = {number: function(content["functions"][number]) for number in used}
    for symbol, each in zip(symbols, content["symbols"], strict=True):
        symbol.definitions += [functions[number] for number in each["definitions"]]
    program.functions += functions.values()
    program.initializers += map(function, content["initializers"])


def _add_fields(program: Program, names: dict[str, str]) -> dict[str, str]:
    """Files may each have their own struct of one name. Returns a new key for each field that shows this."""
    other = {
        field: f"{name}:{field}"
        for field, name in names.items()
        if program.field_names.get(field, name).rstrip(digits) != name.rstrip(digits)
    }
    program.field_names |= {other.get(field, field): name for field, name in names.items()}
    return other


def _has_copy(symbol: Symbol, body: dict[str, Any]) -> bool:
    """Each file that uses an inline function or a template defines it again."""
    return any(known.is_library or list(known.at) == body["at"] for known in symbol.definitions)


def _linked(program: Program, symbol: Symbol, is_defined: bool) -> Symbol:
    known = program.exported.setdefault(symbol.name, symbol) if symbol.exported else symbol
    if is_defined or known.signature is None:
        known.signature = symbol.signature
    known.size, known.leading_array = max(known.size, symbol.size), max(known.leading_array, symbol.leading_array)
    return known
