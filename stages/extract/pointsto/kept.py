"""Which of the objects that libraries were given may come back from one.

    escapes(o)   if o was given, and the program uses fields of one struct both in o and in ANY

Most of what a library is given never comes back, and an object that escapes costs precision.
"""

import numpy as np

from dyetrace.kernels.common import I64, marked
from dyetrace.stages.extract.ir import among

from .andersen import ESCAPED, IN_LIBRARIES, WORDS
from .solution import PointsTo


def new_escapes(points_to: PointsTo) -> I64:
    """The rows of (ESCAPED, target) that follow from the sets as they are."""
    fields, (kept, _) = points_to.fields, points_to.members(np.array([IN_LIBRARIES]))
    if len(kept := kept[kept >= len(fields)]):  # the fields of ANY have escaped already
        targets = points_to.solver.memory.target_table()
        owner, field, struct = targets["object"].astype(np.int64), targets["field"], fields["struct_type"]
        is_used = marked(len(fields), [struct[fields["is_used"] != 0]])
        is_shared = (field > WORDS) & is_used[struct[field]] & (points_to.objects["has_escaped"][owner] == 0)
        kept = kept[among(owner[kept], owner[is_shared])]
    return np.column_stack((np.full(len(kept), ESCAPED), kept))
