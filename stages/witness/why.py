"""Why a source reaches a sink, or why it does not.

Where there is no path, the query's rules are lifted, fewest first, until one appears. That path is then replayed
under the query's own rules, to mark the steps that break them.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.text import Text

from dyetrace.kernels.common import U32, Graph
from dyetrace.stages.model import Cut, Direction, Paths
from dyetrace.stages.solver import Summaries, shrink, summarize

from .arcs import tails_of_arcs
from .labelled import with_labels
from .obstacles import Cause, Obstacle, barriers_on, context_on, labels_on
from .path_text import Place, Step, path_text
from .places import places_of, steps_of
from .printable import printable
from .tracer import MAX_STEPS, Tracer, Witnesses

if TYPE_CHECKING:
    from dyetrace.stages.model import Catalog

MAX_ENDS = 10
PHRASES: dict[Cause, str] = {
    "barrier": "a barrier",
    "ignored_label": "an ignored label",
    "mismatched_return": "a mismatched return",
    "unmatched_return": "an unmatched return",
    "unmatched_call": "an unmatched call",
    "jump": "a jump",
    "grammar": "the grammar",
    "require": "the required grammar",
}


@dataclass(frozen=True)
class Explanation:
    source: str
    sink: str
    reached: bool
    steps: tuple[Step, ...] = ()  # the witness, or else the path that the obstacles block
    causes: tuple[Cause, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    ends: tuple[Place, ...] = ()  # where the flow ends, farthest first, if no lifted rule would bring it to the sink
    ends_left_out: int = 0
    proved: bool | None = None  # where the answer is a superset: whether every language accepts the witness
    language: str | None = None  # the required grammar that stops the flow

    @property
    def folded(self) -> bool:
        return any(step.via == "summary" for step in self.steps)

    def as_json(self) -> dict[str, Any]:
        keys = ["via", "site", "depth", *(["label", "index"] if any(step.label for step in self.steps) else [])]
        steps = [asdict(step.place) | {key: getattr(step, key) for key in keys} for step in self.steps]
        known = {key: value for key, value in asdict(replace(self, steps=())).items() if value is not None}
        listed = {key: list(known[key]) for key in ("causes", "obstacles", "ends")}
        return known | listed | {"steps": steps, "folded": self.folded}

    def text(self) -> Text:
        lines = [Text(printable(self._verdict()), "bold")]
        if self.steps:
            remarks: dict[int, list[str]] = {}
            for obstacle in self.obstacles:
                remarks.setdefault(obstacle.step, []).append(obstacle.remark)
            lines.append(path_text(self.steps, {step: "; ".join(said) for step, said in remarks.items()}))
        if self.folded:
            lines.append(Text(f"Past {MAX_STEPS:,} steps, inner calls stay folded as summary steps.", "dim"))
        for end in self.ends:
            lines.append(Text.assemble("  ", printable(end.node), (printable(f"  {end.where}".rstrip()), "green")))
        if self.ends_left_out:
            lines.append(Text(f"  and {self.ends_left_out:,} more", "dim"))
        return Text("\n").join(lines)

    def _verdict(self) -> str:
        if self.proved is False:
            doubt = "no path was found that every language accepts, and this is one that the query allows otherwise"
            return f"{self.source} may reach {self.sink}: {doubt}:"
        if self.reached:
            return f"{self.source} reaches {self.sink}:"
        if not self.causes:
            return f"{self.source} does not reach {self.sink}: no edges lead there. The flow ends at:"
        causes = " and ".join(PHRASES[cause] for cause in self.causes) + f" {self.language}" * bool(self.language)
        verb = "stands" if len(self.causes) == 1 else "stand"
        return f"{self.source} does not reach {self.sink}: {causes} {verb} in the way of this path:"


def explain(
    graph: Graph,
    summaries: Summaries | None,
    cut: Cut,
    paths: Paths,
    direction: Direction,
    catalog: "Catalog",
    seeds: U32,
    sink: int,
    name: str | None = None,
) -> Explanation:
    """`name` is the source's, where it is a set of seeds."""
    *seed_names, sink_name = catalog.text(np.append(seeds, sink).astype(np.uint32)).to_pylist()
    ends = name or ", ".join(seed_names), sink_name
    tracer = Tracer(graph, summaries, cut, paths, direction)
    if path := tracer.witness(seeds, sink):
        return Explanation(*ends, True, tuple(steps_of(catalog, with_labels(path, graph, cut, direction))))
    if not Tracer(graph, None, Cut(), "any", direction).witness(seeds, sink):
        rows = _dead_ends(tracer, seeds)
        shown = tuple(places_of(catalog, rows[:MAX_ENDS]))
        return Explanation(*ends, False, ends=shown, ends_left_out=len(rows) - len(shown))
    path, lifted = _blocked_path(graph, summaries, cut, paths, direction, seeds, sink)
    own_cut = Cut() if "ignored_label" in lifted else cut
    steps = tuple(steps_of(catalog, with_labels(path, graph, own_cut, direction)))
    found = [*barriers_on(path, steps, cut), *labels_on(path, graph, cut, direction, catalog.labels)]
    obstacles = tuple(sorted([*found, *context_on(steps, paths)], key=lambda obstacle: obstacle.step))
    # What was lifted is a cause even where it hides inside a folded call.
    causes = dict.fromkeys([*(obstacle.cause for obstacle in obstacles), *lifted])
    return Explanation(*ends, False, steps, tuple(causes), obstacles)


def _blocked_path(
    graph: Graph, summaries: Summaries | None, cut: Cut, paths: Paths, direction: Direction, seeds: U32, sink: int
) -> tuple[Witnesses, tuple[Cause, ...]]:
    """Some path joins the two, so the last try finds one."""
    lighter: dict[Paths, None] = dict.fromkeys((paths, "realizable", "any") if paths != "any" else (paths,))
    for lighter_paths in lighter:
        for lighter_cut, lifted in _lighter_cuts(cut):
            if lighter_paths == paths and not lifted:
                continue
            own = summarize(shrink(graph, lighter_cut)) if lifted and lighter_paths != "any" else summaries
            if path := Tracer(graph, own, lighter_cut, lighter_paths, direction).witness(seeds, sink):
                return path, lifted
    raise AssertionError


def _lighter_cuts(cut: Cut) -> Iterator[tuple[Cut, tuple[Cause, ...]]]:
    yield cut, ()
    if len(cut.barriers):
        yield Cut(ignored_labels=cut.ignored_labels), ("barrier",)
    if cut.ignored_labels:
        yield Cut(barriers=cut.barriers), ("ignored_label",)
    if len(cut.barriers) and cut.ignored_labels:
        yield Cut(), ("barrier", "ignored_label")


def _dead_ends(tracer: Tracer, seeds: U32) -> U32:
    """The reached nodes that lead to no other, farthest first. A flow that only circles ends at its farthest node."""
    reached = tracer.reached(seeds)[::-1]
    is_reached = np.arange(len(tracer.arcs.ptr) - 1) >= tracer.nodes  # a summary edge can always be taken
    is_reached[reached] = True
    tails = tails_of_arcs(tracer.arcs)
    goes_on = np.zeros_like(is_reached)
    goes_on[tails[is_reached[tracer.arcs.head] & (tails != tracer.arcs.head)]] = True
    ends = reached[~goes_on[reached]]
    return ends if len(ends) else reached[:1]
