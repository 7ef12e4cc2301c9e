"""The call graph, and what each pointer may point to.

solver       the entry: tries each of the `efforts` in turn
constraints  each function's pointer operations, as rows; `stores` finds two special kinds
contexts     which functions are cloned, for which calls; `hints` guesses the targets of indirect ones
layout       those rows for every instance, and the objects
andersen     the compiled solver. Its .pxi files have its input, targets and cells, and sets
reference    the same rules, solved plainly, for tests
solution     the solver under a budget, and what later steps ask of it
calls        links calls to their callees, with `receivers` for virtual calls and `kept` for libraries' containers
unseen       what unseen code is supposed to call
accesses     the cells that each load and store touches, with those that `enclosed` adds
dispatch     joins many calls through one table
names        memory in the program's own words
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
