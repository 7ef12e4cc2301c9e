"""The C front end: from C or LLVM IR to a value-flow graph, as ordinary rule tables.

front_end  the entry: what the tables depend on, and how they are made
sources    each file of a build, compiled and parsed through the cache
clang      files, folders and compilation databases to bitcode
llvm       bitcode to the operations of `ir`
ir         the program as the analysis sees it, in SSA form
linking    the separate programs among the files, and their graphs as one
models     rule files, and library functions spelled out in those operations
pointsto   the call graph, and what each pointer points to
valueflow  the graph, and its tables
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
