"""The C front end: from LLVM IR to a value-flow graph, as ordinary rule tables.

    compiler         C files and compilation databases to bitcode
    llvm_*, promote  bitcode to the eight operations of `ir`, in SSA form
    rules, library   TOML models of library functions, spelled out in those operations
    callgraph        the targets of each call
    frames, summary  what pointers point to, function by function, in terms of the function's parameters
    shared           the same for memory that outlives any chain of calls
    flows, tables    the graph

This file imports nothing, so that a cached run can ask `compiler` and `rules` for its key at little cost.
"""
