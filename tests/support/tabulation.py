"""The tabulation algorithm of Reps, Horwitz and Sagiv (POPL 1995, figure 3), straight on rule tables.

It shares no code with the product and never builds a graph: flow functions are read off the rows as they are needed.
A path edge (entry, node) says that a matched path leads from where a procedure was entered to the node. The entry is
a callee's first node, or one of two roots: BOTTOM, from which an unmatched return is not allowed, and OPEN.
"""

from collections import defaultdict

BOTTOM, OPEN = "bottom", "open"
ZERO = "0"


def nodes_of(tables, shape=None):
    """Every (proc, block, fact) that the tables span."""
    if shape:
        return {(str(p), str(b), str(f)) for p in range(shape[0]) for b in range(shape[1]) for f in range(shape[2])}
    blocks, facts = defaultdict(set), defaultdict(lambda: {ZERO})
    for proc, src, dst, _ in tables["intra"]:
        blocks[proc] |= {src, dst}
    for proc, block, *named in [*tables["gen"], *tables["kill"], *(row[:4] for row in tables["flow"])]:
        blocks[proc].add(block)
        facts[proc].update(named)
    for proc, fact in tables["facts"]:
        facts[proc].add(fact)
    for src_proc, src, dst_proc, dst, _, _, src_fact, dst_fact, _ in tables["inter"]:
        for proc, block, fact in (src_proc, src, src_fact), (dst_proc, dst, dst_fact):
            blocks[proc].add(block)
            facts[proc].add(fact or ZERO)
    joins = [(row[0], row[2]) for row in tables["inter"] if not row[6]]
    while any(facts[one] != facts[other] for one, other in joins):
        for one, other in joins:
            facts[one] = facts[other] = facts[one] | facts[other]
    return {(proc, block, fact) for proc in blocks for block in blocks[proc] for fact in facts[proc]}


class Tabulation:
    def __init__(self, tables, nodes, paths, direction, ignore=(), barriers=()):
        self.tables, self.paths, self.ignore = tables, paths, set(ignore)
        self.steps = defaultdict(list)
        for node in nodes - set(barriers):
            for target, kind, site in self.flow_function(*node):
                if target in barriers:
                    continue
                if direction == "forward":
                    self.steps[node].append((target, kind, site))
                else:
                    self.steps[target].append((node, {"call": "return", "return": "call"}.get(kind, kind), site))

    def flow_function(self, proc, block, fact):
        """Where one fact goes from one block, as (node, kind, site)."""
        after = set() if (proc, block, fact) in self.tables["kill"] else {fact}
        after |= {row[2] for row in self.tables["gen"] if (*row[:2], ZERO) == (proc, block, fact)}
        after |= {row[3] for row in self.kept("flow") if row[:3] == (proc, block, fact)}
        for *start, successor, _ in self.kept("intra"):
            if start == [proc, block]:
                yield from (((proc, successor, each), "", None) for each in after)
        for *start, dst_proc, dst_block, kind, site, src_fact, dst_fact, _ in self.kept("inter"):
            pairs = {(src_fact, dst_fact), (ZERO, ZERO)} if src_fact else {(fact, fact)}
            if start == [proc, block]:
                yield from (((dst_proc, dst_block, dst), kind, site) for src, dst in pairs if src == fact)

    def kept(self, table):
        return [row for row in self.tables[table] if row[-1] not in self.ignore]

    def reached(self, seeds):
        path_edges, worklist = set(), []
        incoming, end_summary = defaultdict(set), defaultdict(set)

        def propagate(entry, node):
            if (entry, node) not in path_edges:
                path_edges.add((entry, node))
                worklist.append((entry, node))

        for seed in seeds:
            propagate(OPEN if self.paths == "realizable" else BOTTOM, seed)
        while worklist:
            entry, node = worklist.pop()
            for target, kind, site in self.steps[node]:
                if not kind or self.paths == "any":
                    propagate(entry, target)
                elif kind == "call":
                    incoming[target, site].add(entry)
                    propagate(target, target)
                    for returned in end_summary[target, site]:
                        propagate(entry, returned)
                elif kind == "return":
                    end_summary[entry, site].add(target)
                    for caller in {OPEN} if entry == OPEN else incoming[entry, site]:
                        propagate(caller, target)
                elif self.paths != "matched":
                    propagate(OPEN, target)
        return {node for entry, node in path_edges if self.paths != "matched" or entry == BOTTOM}
