"""Semi-naive CFL-reachability by Boolean matrix products on SuiteSparse:GraphBLAS, for the alias grammar.

After Muravev and Grigorev, "Universal High-Performance CFL-Reachability via Matrix Multiplication" (2025): only new
pairs are multiplied, and all indices of a label are one block matrix. It is also told that V is symmetric.

    V -> eps | M | fbar_i V f_i | Abar V | transpose of V      M -> dbar V d      Abar -> abar | M abar

Reads the fact files in the current folder, and prints the number of pairs in V.
"""

import graphblas as gb
import numpy as np

MOST_BITMAP_CELLS = 1 << 31  # a bitmap takes a byte a cell, and makes adding new pairs cheap
PRODUCT, UNION = gb.semiring.any_pair[bool], gb.binary.any[bool]


def pairs():
    a, d, f = (np.loadtxt(f"{name}.facts", np.int64, ndmin=2).T for name in "adf")
    nodes, fields = len(np.loadtxt("node.facts")), int(f[2].max()) + 1

    def matrix(rows=(), columns=(), height=nodes):
        return gb.Matrix.from_coo(np.int64(rows), np.int64(columns), True, nrows=height, ncols=nodes)

    abar, dereference, dbar = matrix(a[1], a[0]), matrix(d[0], d[1]), matrix(d[1], d[0])
    fbar = matrix(f[1] * fields + f[2], f[0], nodes * fields)
    field = matrix(f[2] * nodes + f[0], f[1], nodes * fields)
    assigned, new = abar.dup(), matrix(range(nodes), range(nodes))
    value = new.dup()
    if nodes * nodes <= MOST_BITMAP_CELLS:
        value.ss.config["sparsity_control"] = "bitmap"
    while new.nvals:
        memory = PRODUCT(PRODUCT(dbar @ new).new() @ dereference).new()
        newly_assigned = PRODUCT(memory @ abar).new(mask=~assigned.S)
        opened = PRODUCT(fbar @ new).new().ss.reshape(nodes, fields * nodes)
        found = PRODUCT(assigned @ new).new()
        found(UNION) << PRODUCT(newly_assigned @ value)
        found(UNION) << PRODUCT(opened @ field)
        found(UNION) << memory
        found = found.dup(mask=~value.S)
        new = UNION(found | found.T).new()
        value(new.S) << True
        assigned(newly_assigned.S) << True
    return value.nvals


if __name__ == "__main__":
    print(pairs())
