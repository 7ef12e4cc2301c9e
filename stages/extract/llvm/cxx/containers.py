"""The standard containers. A container's first word points to one element, which stands for all of them.

That element is made by the program's own constructors, so its fields stay apart, and so do a map's keys and values.
"""

from dyetrace.stages.extract.ir import ARRAY, EXTENT, INDEX, MEMBER, Store, decayed, template_arguments, written
from dyetrace.stages.extract.llvm.conditions import note_call
from dyetrace.stages.extract.llvm.syntax import pointee_size

from .summary import Argument, Summary

_MAPS = {f"std::{order}{kind}map" for order in ("", "unordered_") for kind in ("", "multi")}
CONTAINERS = {
    *(f"std::{name}" for name in ("vector", "deque", "list", "forward_list")),
    *_MAPS,
    *(name.replace("map", "set") for name in _MAPS),
}

_ADDING = ("insert", "push_", "assign", "append", "prepend", "resize", "merge", "splice", "operator=")
_FINDING = (
    *("at", "operator[]", "front", "back", "find", "lower_bound", "upper_bound", "equal_range", "erase", "erase_after"),
    *(f"{kind}{end}" for kind in ("", "c", "r", "cr") for end in ("begin", "end", "before_begin")),
)
_BY_KEY = ("operator[]", "try_emplace", "insert_or_assign")
_COUNTS = ("unsigned long", "unsigned int")
_PIECEWISE = "std::piecewise_construct_t"


def summarize_container(summary: Summary) -> None:
    _Container(summary).summarize()


class _Container:
    def __init__(self, summary: Summary) -> None:
        self._summary, self._this = summary, summary.this
        self._class = summary.name.scope
        allocator = template_arguments(self._class)[-1]
        self._type = (template_arguments(allocator) or ("",))[0]
        self._is_map = summary.name.owner in _MAPS

    def summarize(self) -> None:
        own, member = self._summary, self._summary.name.member
        references = [each for each in own.arguments if each.is_reference]
        if own.name.is_constructor or member in ("resize", "reserve", "assign"):
            for each in own.arguments[:1]:
                if each.type in _COUNTS:
                    note_call(own, "std::allocator::allocate", each.value)
        if self._is_map and member in _BY_KEY and references:
            self._add_by_key(elements := self._grown(), references)
            own.give(self._mapped(elements, references[0]) if member == "operator[]" else elements)
        elif self._is_map and member == "at" and references:
            own.give(self._mapped(own.load(self._this), references[0]))
        elif member.startswith("emplace"):
            own.construct(self._type, elements := self._grown(), references)
            own.give(elements)
        elif own.name.is_constructor or member.startswith(_ADDING):
            self._add(elements := self._grown())
            own.give(self._this if member == "operator=" else elements)
        elif member == "swap" and references:  # vector<bool> has another, for two bits
            own.exchange(self._this, references[0].value)
        elif member == "data":
            layout = own.types.of_class(self._type)
            own.give(own.moved(own.load(self._this), INDEX, layout.size if layout else 1))
        elif member in _FINDING:
            own.give_element(own.load(self._this))
        elif member.startswith("~") or member == "clear":
            own.destroy(self._type, own.load(self._this))

    def _grown(self) -> int:
        """Memory that goes straight into a cell is named by that cell, so each container has one element."""
        self._summary.store(self._summary.allocate(is_many=True), self._this)
        return self._summary.load(self._this)

    def _add(self, elements: int) -> None:
        own = self._summary
        ranges = [each for each in own.arguments if each.type in own.name.template and not each.is_reference]
        given = [each for each in own.arguments if each.is_reference and not self._is_policy(each)]
        given += [each for each in own.arguments if each.class_name == "std::initializer_list"]
        if ranges:  # of `insert(position, first, last)`, all three may have one type
            self._add_range(elements, ranges[-2:][0])
        elif not given and own.arguments:
            own.construct(self._type, elements, [])
        for each in given:
            if each.class_name == "std::initializer_list":
                self._add_each(elements, each.value, each.type)
            elif decayed(each.type) == self._type or each.class_name not in CONTAINERS:
                own.construct(self._type, elements, [each])
            elif each.type.endswith("&&") or own.name.member.startswith(("merge", "splice")):
                own.store(own.load(each.value), self._this)
            else:
                self._add_each(elements, own.load(each.value), self._type)

    def _is_policy(self, argument: Argument) -> bool:
        """An allocator, a comparison or a hash."""
        return decayed(argument.type) in template_arguments(self._class)[1 + self._is_map :]

    def _add_range(self, elements: int, first: Argument) -> None:
        own = self._summary
        if first.is_in_registers or first.type.endswith("*"):
            self._add_each(elements, first.value, first.type)
        else:  # an iterator that is more than a pointer may hold the value itself
            own.out.append(Store(own.data(first.value), elements, EXTENT, False))
            self._add_each(elements, own.load(first.value), first.type)

    def _add_each(self, elements: int, source: int, described: str) -> None:
        """The type of the source's elements is the longest that its own type mentions."""
        own, builders = self._summary, self._summary.module.cxx.builders(self._type)
        if types := [types for types in builders if len(types) == 1 and types[0] in described]:
            builder = builders[max(types, key=lambda types: len(types[0]))]
            own.build(builder, elements, [own.moved(source, INDEX, builder.argument_size or 1)])
        else:
            layout = own.types.of_class(self._type)
            own.copy(self._type, elements, own.moved(source, INDEX, layout.size if layout else 1))

    def _add_by_key(self, elements: int, arguments: list[Argument]) -> None:
        """The key and the value are each made from a tuple of references."""
        own, (key, *rest) = self._summary, arguments
        wanted = [[decayed(each.type) for each in part] for part in ([key], rest)]
        for types, builder in own.module.cxx.builders(self._type).items():
            held = [list(map(decayed, template_arguments(each))) for each in types[1:]]
            if types[:1] == (_PIECEWISE,) and held == wanted:
                tuples = [own.allocate(own.word * len(arguments), heap=False) for _ in wanted]
                for holder, part in zip(tuples, ([key], rest), strict=True):
                    own.out += [Store(each.value, holder, EXTENT, True) for each in part]
                own.build(builder, elements, [0, *tuples])
                return
        if rest:
            own.construct(self._type, elements, arguments)
        else:
            own.copy(decayed(key.type), elements, key.value, key.size)

    def _mapped(self, pair: int, key: Argument) -> int:
        """The `second` of a pair, as the program's own access to it would be."""
        own, result = self._summary, self._summary.result
        alignment = int(result[result.index("align") + 1]) if "align" in result else 1
        start = -(-key.size // alignment) * alignment
        is_text = written(template_arguments(self._class)[1]) == "std::string"
        return own.moved(pair, ARRAY if is_text else MEMBER, start, pointee_size(result) or 1, f"std::pair+{start}")
