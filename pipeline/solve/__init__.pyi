from .batches import Solved, solve_in_batches
from .in_memory import solve_in_memory
from .problem import Problem, Targets

__all__ = ["Problem", "Solved", "Targets", "solve_in_batches", "solve_in_memory"]
