import io
import json

import pytest
from answers import pairs, program
from graphs import DIRECTIONS, PATHS, random_edges
from rich.console import Console

IDENTITY = "x1 in call 1; x2 in call 2; in out a; out r1 ret 1; out r2 ret 2"


def test_a_path_is_indented_by_depth_with_file_and_line():
    locations = [("x1", "main.c", 9, 1, "id(x1)"), ("in", "id.c", 1), ("out", "id.c", 2), ("r1", "main.c", 10)]
    assert program(IDENTITY, locations).why("x1", "r1").text().plain.splitlines() == [
        "x1 reaches r1:",
        "  main.c:9   start x1  id(x1)",
        "  id.c:1       call in (site 1)",
        "  id.c:2       a out",
        "  main.c:10  return r1 (site 1)",
    ]


def test_depth_counts_from_the_outermost_caller_and_afresh_after_a_jump():
    explanation = program("a b ret 1; b c call 2; c d call 3; d e jump; e f call 4").why("a", "f")
    assert [step.depth for step in explanation.steps] == [1, 0, 1, 2, 0, 1]


def test_a_mismatched_return_names_both_sites():
    assert program(IDENTITY).why("x1", "r2").text().plain.splitlines() == [
        "x1 does not reach r2: a mismatched return stands in the way of this path:",
        "  start x1",
        "    call in (site 1)",
        "    a out",
        "  return r2 (site 2)",
        "  ^ this returns to site 2, but the call came from site 1",
    ]


@pytest.mark.parametrize(
    ("edges", "query", "blocked"),
    [
        ("x in call 1; in clean a; clean out a; out y ret 1", {"barriers": ["clean"]}, [("barrier", "clean")]),
        ("x y a", {"barriers": ["x"]}, [("barrier", "x")]),
        ("x in call 1; in out alias; out y ret 1", {"ignore": ["alias"]}, [("ignored_label", "out")]),
        ("y m alias; m x a", {"ignore": ["alias"], "direction": "backward"}, [("ignored_label", "y")]),
        ("x m alias; x m a; m y alias", {"ignore": ["alias"]}, [("ignored_label", "y")]),
        (
            "x m alias; m n a; n y a",
            {"ignore": ["alias"], "barriers": ["n"]},
            [("ignored_label", "m"), ("barrier", "n")],
        ),
        ("x y alias; x m a; m y a", {"ignore": ["alias"], "barriers": ["m"]}, [("barrier", "m")]),
        ("x m call 1; m y ret 2", {"barriers": ["m"]}, [("barrier", "m"), ("mismatched_return", "y")]),
        ("x y ret 1", {"paths": "descending"}, [("unmatched_return", "y")]),
        ("x m call 1; m y a", {"paths": "matched"}, [("unmatched_call", "m")]),
        ("x y jump", {"paths": "matched"}, [("jump", "y")]),
    ],
)
def test_what_stands_in_the_way_is_marked_at_its_step(edges, query, blocked):
    explanation = program(edges).why("x", "y", **query)
    assert not explanation.reached
    assert [(o.cause, explanation.steps[o.step].place.node) for o in explanation.obstacles] == blocked
    assert explanation.causes == tuple(cause for cause, _ in blocked)


def test_with_nothing_in_the_way_it_says_where_the_flow_ends():
    graph = program("x near a; x m a; m far a; y x a; p q a; q p a", [("far", "f.c", 3)])
    assert graph.why("x", "y").text().plain.splitlines() == [
        "x does not reach y: no edges lead there. The flow ends at:",
        "  far  f.c:3",
        "  near",
    ]
    assert [end.node for end in graph.why("p", "y").ends] == ["q"]


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("paths", PATHS)
def test_it_agrees_with_the_solver_and_always_has_a_reason(paths, direction):
    for seed in range(6):
        edges = random_edges(seed, nodes=12)
        graph, source = program(edges), edges[1][0]
        query = {"paths": paths, "direction": direction, "barriers": [edges[0][1]], "ignore": ["alias"]}
        reached = {sink for _, sink in pairs(graph.results([source], **query))}
        for sink in sorted({edge[1] for edge in edges}):
            explanation = graph.why(source, sink, **query)
            assert explanation.reached == (sink in reached)
            assert explanation.reached != bool(explanation.obstacles or explanation.ends)
            assert set(explanation.causes) == {obstacle.cause for obstacle in explanation.obstacles}
            assert json.loads(json.dumps(explanation.as_json()))["reached"] == explanation.reached


def test_markup_and_control_characters_stay_text():
    names = ["[bold red]x[/]", "a\x1b[2Jb\u202ec", ":smile:<script>"]
    graph = program([(names[0], names[1], "call", "s\x07"), (names[1], names[2], "a")], [(names[0], "f\x9b.c", 1)])
    console = Console(file=io.StringIO(), width=200)
    console.print(graph.why(names[0], names[2]).text(), graph.why(names[2], names[1]).text())
    shown = console.file.getvalue()
    assert shown.replace("\n", "").isprintable()
    assert all(text in shown for text in (names[0], names[2], r"a\x1b[2Jb\u202ec", r"s\x07", r"f\x9b.c:1"))
