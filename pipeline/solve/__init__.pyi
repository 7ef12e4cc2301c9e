from .backlog import Backlog
from .batches import Solved, solve_stage
from .in_memory import solve_in_memory
from .problem import Batch, Problem, Targets

__all__ = ["Backlog", "Batch", "Problem", "Solved", "Targets", "solve_in_memory", "solve_stage"]
