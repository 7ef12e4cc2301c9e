"""The tests of a `std::string`, as formulas over the functions of C that checks are understood in."""

from dyetrace.stages.extract.ir import INDEX, Call, Formula, Load, Move, Name, Offset, Symbol, decayed, written
from dyetrace.stages.extract.llvm.operands import Operands

_EQUALITIES = {"std::operator==": "eq", "std::operator!=": "ne"}
_SEARCHES = {"find", "find_first_of", "find_first_not_of"}
_TEXTS = ("std::string", "char const*")
_NOT_FOUND = "-1"  # std::string::npos


def note_string_test(operands: Operands, call: Call, name: Name) -> None:
    """Embedded nulls do no harm: what the whole string is free of, so is the part before one."""
    if not call.results or not (name.written in _EQUALITIES or name.owner == "std::string"):
        return
    types, test = [written(decayed(each)) for each in name.parameters], _Test(operands)
    if name.written in _EQUALITIES and len(types) == 2 and set(types) <= set(_TEXTS):
        test.define(test.taken_from(call), _EQUALITIES[name.written], test.call("strcmp", *call.arguments), test.zero)
    elif name.member in _SEARCHES and len(types) == 2 and types[0] in (*_TEXTS, "char") and call.numbers[-1] == 0:
        text, wanted, _ = call.arguments
        test.search(test.taken_from(call), name.member, text, wanted, is_character=types[0] == "char")


class _Test:
    def __init__(self, operands: Operands) -> None:
        self._operands, self._new, self.zero = operands, operands.function.new_value, operands.value(["0"])

    def taken_from(self, call: Call) -> int:
        """The call's result, which its formula now stands for. No data flows into it."""
        result, call.results = call.results[0], [self._new()]
        self._operands.out.append(Move(result, [], False))
        return result

    def call(self, name: str, *arguments: int) -> int:
        own = self._operands
        symbol = own.module.program.exported.setdefault(name, Symbol(name, exported=True))
        own.out.append(Call([result := self._new()], symbol, list(arguments), "", False, own.at, is_inlined=True))
        return result

    def define(self, value: int, operator: str, *operands: int, bits: int = 0) -> int:
        bits = bits or 8 * self._operands.types.pointer.size
        self._operands.function.formulas[value] = Formula(operator, bits, list(operands))
        return value

    def search(self, result: int, member: str, text: int, wanted: int, is_character: bool) -> None:
        own = self._operands
        if member != "find_first_not_of":
            found = self.call("strchr" if is_character else "strstr" if member == "find" else "strpbrk", text, wanted)
            is_missing = self.define(self._new(), "eq", found, self.zero)
        elif is_character:
            return
        else:
            own.out.append(Offset(end := self._new(), text, INDEX, 1, index=self.call("strspn", text, wanted)))
            own.out.append(Load(last := self._new(), end, 1, False))
            is_missing = self.define(self._new(), "eq", last, self.zero, bits=8)
        position = self.call("strcspn", text, 0)  # some place in the text
        self.define(result, "select", is_missing, own.value([_NOT_FOUND]), position)
