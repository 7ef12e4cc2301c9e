"""Efforts that start side by side give the graph that they give in turn."""

import pytest
from c_programs import extracted

from dyetrace.pipeline.store import digest
from dyetrace.stages.extract.pointsto import solver

SOURCE = """
struct box { char *text; };
static void put(struct box *box, char *text) { box->text = text; }
int main(void) { struct box a, b; put(&a, in()); put(&b, "ls"); system(a.text); system(b.text); }
"""


@pytest.mark.parametrize("failing", range(len(solver.EFFORTS)))
def test_the_first_effort_that_suffices_counts(clang, monkeypatch, failing):
    efforts = [each._replace(work=-1) for each in solver.EFFORTS[:failing]] + list(solver.EFFORTS[failing:])
    efforts[-1] = efforts[-1]._replace(limit=0)  # so that its graph is another
    monkeypatch.setattr(solver, "EFFORTS", efforts)
    in_turn = digest(extracted(clang, SOURCE).graph)
    monkeypatch.setattr(solver, "_LARGE", 0)
    monkeypatch.setattr(solver, "own_threads", lambda: 2)
    assert digest(extracted(clang, SOURCE).graph) == in_turn
