"""Findings grouped by sink, against the list of all pairs."""

import random

import pytest
from answers import pairs, program

from dyetrace.stages.report import LEVELS, Report, ReportOptions, findings_text

BY_KIND = {"command-line": "note", "network": "error"}


def findings(results, **options):
    return Report(ReportOptions("q", ("sarif",), group="sink", levels=BY_KIND, **options), results).findings


@pytest.mark.parametrize("seed", range(8))
def test_each_location_has_one_finding_with_the_level_and_a_path_of_its_worst_pair(seed):
    chance, nodes = random.Random(seed), [f"n{number}" for number in range(40)]
    edges = [(node, chance.choice(nodes), chance.choice(["a", "a", "jump"])) for node in nodes * 2]
    edges = edges[:40] + [(*edge[:2], chance.choice(["call", "ret"]), chance.randrange(2)) for edge in edges[40:]]
    sources, sinks = chance.sample(nodes, 15), chance.sample(nodes, 15)
    kind = {node: chance.choice(["command-line", "command-line", "file", "network"]) for node in sources}
    cap = {node: chance.choice(LEVELS) for node in sinks}
    line = {node: chance.randrange(1, 9) if node in sinks else 100 + number for number, node in enumerate(nodes)}
    tags = [(node, f"input:{kind[node]}") for node in sources] + [(node, f"at-most:{cap[node]}") for node in sinks]
    results = program(edges, [(node, "a.c", line[node]) for node in nodes], tags).results(sources, sinks)

    def level(source, sink):
        return min(BY_KIND.get(kind[source], "warning"), cap[sink], key=LEVELS.index)

    reached = pairs(results)
    at = {line[sink]: [pair for pair in reached if line[pair[1]] == line[sink]] for _, sink in reached}
    found = findings(results, max_witnesses=8)  # fewer than the pairs, and enough for the lines
    assert len(reached) > 8 and len(found.findings) == found.tally.new == len(at)
    for finding in found.findings:
        ends = [tuple(found.steps[path[end]].place.node for end in (0, -1)) for path in finding.paths]
        own = at[line[ends[0][1]]]
        assert set(ends) <= set(own)
        assert finding.level == level(*ends[0]) == max((level(*pair) for pair in own), key=LEVELS.index)
        listed = [found.sources[index] for index in finding.sources]
        assert [source.name for source in listed[: len(ends)]] == [source for source, _ in ends]
        assert sorted((it.place.line, *it.kinds) for it in listed) == sorted({(line[it], kind[it]) for it, _ in own})


def test_the_first_path_has_the_highest_level_and_then_the_fewest_jumps():
    edges = "argv y a; far m a; m n a; n y a; jumps y jump; f1 y a; f2 y a; f3 y a"
    kinds = {"argv": "command-line", "far": "network", "jumps": "network", "f1": "file", "f2": "file", "f3": "file"}
    found = findings(program(edges, tags=[(it, f"input:{kinds[it]}") for it in kinds]).results(list(kinds), ["y"]))
    (finding,), (text,) = found.findings, findings_text([found])
    assert (finding.level, finding.message, len(finding.paths)) == ("error", "far reaches y.", 4)
    assert text.plain.endswith("also from f1, argv, jumps, f2, f3")


@pytest.mark.parametrize("seed", range(8))
def test_a_query_that_weighs_paths_shows_one_that_assumes_least_and_lowers_those_that_are_uncertain(seed):
    chance, nodes = random.Random(seed), [f"n{number}" for number in range(40)]
    edges = [(node, chance.choice(nodes), chance.choice(["a", "a", "jump"])) for node in nodes]
    edges += [(node, chance.choice(nodes), chance.choice(["call", "ret"]), chance.randrange(2)) for node in nodes]
    chance.shuffle(nodes)
    sources, sinks, uncertain = nodes[:6], nodes[6:30], nodes[30:]
    graph = program(edges, tags=[(node, "uncertain") for node in uncertain])
    ordered, certain, reached = (
        {sink for _, sink in pairs(graph.results(sources, sinks, **query))}
        for query in ({"barriers": uncertain, "ignore": ["jump"]}, {"barriers": uncertain}, {})
    )
    found = findings(graph.results(sources, sinks), uncertain_level="note")
    assert len(found.findings) == len(reached) > 0
    for finding in found.findings:
        steps = [found.steps[code] for code in finding.path]
        sink, is_certain = steps[-1].place.node, all(step.place.node not in uncertain for step in steps)
        assert is_certain == (sink in certain) == (finding.level == "warning") == ("uncertain" not in finding.message)
        assert (is_certain and all(step.via != "jump" for step in steps)) == (sink in ordered)


def test_only_a_query_that_weighs_paths_takes_a_longer_one_and_no_call_hides_an_uncertain_step():
    edges = "x y jump; x f call 1; f u a; u g a; g y ret 1; f a a; a b a; b g a"
    results = program(edges, tags=[("u", "uncertain")]).results(["x"], ["y"])
    for level, path in (None, "xy"), ("note", "xfabgy"):
        found = findings(results, uncertain_level=level)
        assert [found.steps[code].place.node for code in found.findings[0].path] == list(path)


def test_past_max_witnesses_the_worst_findings_are_kept_and_the_rest_count_as_new():
    tags = [("argv", "input:command-line"), ("net", "input:network")]
    found = findings(
        program("argv a x; argv b x; net c x", tags=tags).results(["argv", "net"], list("abc")), max_witnesses=1
    )
    assert ([finding.message for finding in found.findings], found.tally.new) == (["net reaches c."], 3)
    assert found.notices == ["2 findings have no path and were left out; raise max_witnesses"]
