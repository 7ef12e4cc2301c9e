"""Which of the objects that libraries were given may come back from one.

    escapes(o)   if o was given, and the program uses fields of one struct both in o and in ANY

Most of what a library is given never comes back, and an object that escapes costs precision.
"""

import numpy as np

from dyetrace.kernels.common import I64, marked
from dyetrace.stages.extract.ir import among

from .andersen import ESCAPED, GIVEN, IS_USED, Problem
from .sets import Tables, members_of
from .targets import WORDS, Target


def new_escapes(problem: Problem, tables: Tables) -> I64:
    """The rows of (ESCAPED, target) that follow from the sets as they are."""
    given, _ = members_of(tables, np.array([GIVEN]))
    given, targets = given[given >= problem.fields], tables.targets[: tables.counts["targets"][0]]
    owner, field = targets[:, 0].astype(np.int64), targets[:, Target._fields.index("field")]
    is_used = marked(problem.fields, [problem.structs[targets[: problem.fields, IS_USED] != 0]])
    is_shared = (field > WORDS) & is_used[problem.structs[field]] & (problem.objects["has_escaped"][owner] == 0)
    new = given[among(owner[given], owner[is_shared])]
    return np.column_stack((np.full(len(new), ESCAPED), new))
