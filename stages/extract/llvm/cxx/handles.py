"""Iterators, shared pointers, threads and exceptions of the standard library, and which summary each function gets.

An iterator is one pointer, in its first word. So is a shared pointer, whose count of references is left out.
"""

import re
from collections.abc import Callable

from dyetrace.stages.extract.ir import MEMBER, Call, Function, Load, Store, decayed, template_arguments
from dyetrace.stages.extract.llvm.module import Body, Module

from .containers import CONTAINERS, summarize_container
from .runtime import set_exception_vtable
from .summary import Summary

_ITERATOR = re.compile(
    r"__gnu_cxx::__normal_iterator|std::__wrap_iter|std::(__detail::)?_+"
    r"(Rb_tree|List|Fwd_list|Deque|Node|Local|map|tree|list|forward_list|deque|hash|hash_map)_(const_)?iterator"
)
_EXCEPTION = re.compile(r"std::(filesystem::)?(\w+_error|invalid_argument|out_of_range|ios_base::failure)")
_RUN_SLOT = 2  # in the vtable of libstdc++'s thread state


def summarized(module: Module, body: Body) -> Function | None:
    name = module.cxx.name(body.word)
    write: Callable[[Summary], None] | None = _FUNCTIONS.get(name.written)
    if name.owner in CONTAINERS:
        write = summarize_container
    elif _ITERATOR.fullmatch(name.owner):
        write = _iterator
    elif _EXCEPTION.fullmatch(name.owner):
        write = _exception
    if write is None or (write is _make_shared and not module.cxx.builders(decayed(name.template[0]))):
        return None
    write(summary := Summary(module, body))
    return summary.finish()


def _iterator(own: Summary) -> None:
    member = own.name.member
    if own.name.is_constructor or member == "operator=":
        for each in own.arguments[:1]:
            own.store(own.load(each.value) if each.is_reference else each.value, own.this, overwrites=True)
    if member in ("operator*", "operator[]"):
        own.give_element(own.load(own.this))
    elif "align" in own.result:  # a reference to the iterator, or to the pointer in it
        own.give(own.this)
    elif own.this:
        own.give(own.load(own.this))


def _release(own: Summary) -> None:
    own.destroy(template_arguments(own.name.scope)[0], own.load(own.this))


def _make_shared(own: Summary) -> None:
    arguments = own.arguments[own.name.member.startswith("allocate") :]
    own.construct(decayed(own.name.template[0]), made := own.allocate(), arguments)
    own.give(made)


def _from_this(own: Summary) -> None:
    own.give(own.this)


def _exception(own: Summary) -> None:
    """Its message is the data in the word behind the pointer to its vtable."""
    message = own.moved(own.this, MEMBER, own.word, own.word, "std::exception+what")
    if own.name.is_constructor:
        set_exception_vtable(own, own.this)
        for each in own.arguments:
            if each.type.endswith(("&", "*")):
                own.out.append(Store(own.data(each.value, each.size), message, own.word, False))
    elif not own.name.member.startswith("~"):
        own.out.append(Load(text := own.function.new_value(), message, own.word, False))
        own.give(text)


def _start_thread(own: Summary) -> None:
    state = own.load(own.arguments[0].value)
    run = own.load(own.moved(own.load(state), MEMBER, _RUN_SLOT * own.word, own.word))
    own.out.append(Call([], run, [state], "p", False, own.at, concurrent=True))


_FUNCTIONS = {
    "std::shared_ptr::~shared_ptr": _release,
    "std::make_shared": _make_shared,
    "std::allocate_shared": _make_shared,
    "std::enable_shared_from_this::shared_from_this": _from_this,
    "std::enable_shared_from_this::weak_from_this": _from_this,
    "std::thread::_M_start_thread": _start_thread,
}
