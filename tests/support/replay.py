"""Checks a witness against the input's edges with a call stack. It shares no code with the product."""

from collections import defaultdict

KINDS = {"call": "call", "call_i": "call", "ret": "return", "ret_i": "return", "jump": "jump"}


class Replayer:
    def __init__(self, edges, paths="realizable", direction="forward", barriers=(), ignore=()):
        """`edges` are rows of an edge list: src, dst, label and perhaps site."""
        self.paths = paths
        self.edges = defaultdict(set)
        for src, dst, label, *site in edges:
            via = KINDS.get(label, "flow")
            if direction == "backward":
                src, dst, via = dst, src, {"call": "return", "return": "call"}.get(via, via)
            if label not in ignore and src not in barriers and dst not in barriers:
                self.edges[src].add((dst, via, site[0] if via in ("call", "return") else None))

    def check(self, witness, seeds):
        first, *steps = witness["steps"]
        assert (first["via"], first["site"]) == ("start", None) and first["node"] in seeds
        assert witness["steps"][-1]["node"] == witness["sink"]
        assert witness["folded"] == any(step["via"] == "summary" for step in steps)
        at, stack, may_return = first["node"], [], self.paths == "realizable"
        for step in steps:
            node, via, site = step["node"], step["via"], step["site"]
            assert node in self.after_call(at, site) if via == "summary" else (node, via, site) in self.edges[at]
            at = node
            if self.paths == "any":
                continue
            if via == "call":
                stack.append(site)
            elif via == "return":
                assert stack.pop() == site if stack else may_return
            elif via == "jump":
                assert self.paths != "matched"
                stack, may_return = [], True
        assert not (stack and self.paths == "matched")

    def after_call(self, node, site):
        """Where a matched path may end that starts with this call and ends with its return."""
        if not hasattr(self, "same_level"):
            self.same_level = defaultdict(set, {node: {node} for node in list(self.edges)})
            while self._grow_same_level():
                pass
        return self._returns(node, site)

    def _returns(self, node, site):
        entries = [dst for dst, *how in self.edges[node] if how == ["call", site]]
        exits = {exit for entry in entries for exit in self.same_level[entry]}
        return {dst for exit in exits for dst, *how in self.edges[exit] if how == ["return", site]}

    def _grow_same_level(self):
        before = sum(map(len, self.same_level.values()))
        for reached in list(self.same_level.values()):
            for node in list(reached):
                for dst, via, site in self.edges[node]:
                    reached |= {dst} if via == "flow" else self._returns(node, site) if via == "call" else set()
        return sum(map(len, self.same_level.values())) > before
