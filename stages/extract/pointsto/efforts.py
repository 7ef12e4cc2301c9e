"""How much the points-to solver may spend, and what it gives up when that is not enough.

Budgets count steps and entries, never seconds, so a program gets the same answer on every machine.
"""

from typing import NamedTuple


class Effort(NamedTuple):
    limit: int  # the size at which a set saturates
    work: int  # the steps that the solver may take for each variable
    believes_casts: bool  # for pointers; data always follows them
    growth: float  # how many times its size the program may become by clones

    def leads_to(self, other: "Effort") -> bool:
        """Whether the solver can go on from its sets as they are. To forget casts or clones it must start again."""
        return (self.believes_casts, self.growth) == (other.believes_casts, other.growth)


EFFORTS = (
    Effort(4096, 15, True, 3),  # nearly exact, which is enough for most small programs
    Effort(4096, 40, False, 3),  # a few wrong casts can mix all structs, so they go first
    Effort(128, 20, False, 3),
    Effort(12, 1 << 30, False, 1.1),  # sets this small bound the work by themselves
)

# A small program is cheap whatever is done to it, so it gets the budgets of one of this size.
_LEAST_VALUES = 150_000
_LEAST_VARIABLES = 1_000_000
_SPARE_ROOM = 1024


class OverBudget(Exception):
    """The solver must start again, with this effort."""

    def __init__(self, effort: Effort) -> None:
        self.effort = effort


def first_effort() -> Effort:
    return EFFORTS[0]


def after(effort: Effort) -> Effort:
    return EFFORTS[EFFORTS.index(effort) + 1]


def most_values(effort: Effort, values: int) -> float:
    """That all instances may have, if the program's functions have so many."""
    return effort.growth * max(values, _LEAST_VALUES)


def most_work(effort: Effort, variables: int) -> int:
    return effort.work * max(variables, _LEAST_VARIABLES)


def most_targets(effort: Effort, entities: int) -> int | None:
    """For so many variables, fields and objects. Far more targets than those come of structs that were mixed up.

    The last effort has no such limit, as there is none to fall back on.
    """
    return None if effort == EFFORTS[-1] else 1 << (entities + _SPARE_ROOM).bit_length()
