"""A points-to solver that is over its budget goes on with the next effort, or starts again with it."""

import pytest
from c_programs import extracted

from dyetrace.pipeline.store import digest
from dyetrace.stages.extract.pointsto import efforts, solution

SOURCE = """
struct box { char *text; };
static void put(struct box *box, char *text) { box->text = text; }
int main(void) { struct box a, b; put(&a, in()); put(&b, "ls"); system(a.text); system(b.text); }
"""
# The limit of 0 gives the last effort another graph.
EFFORTS = [*efforts.EFFORTS[:-1], efforts.EFFORTS[-1]._replace(limit=0)]


@pytest.fixture
def graph_with(clang, monkeypatch):
    def graph(chosen):
        monkeypatch.setattr(efforts, "EFFORTS", chosen)
        return digest(extracted(clang, SOURCE).graph)

    return graph


@pytest.mark.parametrize("failing", range(len(EFFORTS)))
def test_the_first_effort_with_enough_work_counts(graph_with, failing):
    found = graph_with([each._replace(work=-1) for each in EFFORTS[:failing]] + EFFORTS[failing:])
    assert found == graph_with([EFFORTS[failing]])
    assert (found == graph_with(EFFORTS)) == (failing < len(EFFORTS) - 1)


def test_the_last_effort_counts_where_no_other_has_room(graph_with, monkeypatch):
    last = graph_with(EFFORTS[-1:])
    monkeypatch.setattr(solution, "most_targets", lambda *given: efforts.most_targets(*given) and 1)
    assert graph_with(EFFORTS) == last
