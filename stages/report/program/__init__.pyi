from .causes import cause_of, whole_line
from .readable import readable
from .wording import input_name, passed_to

__all__ = ["cause_of", "input_name", "passed_to", "readable", "whole_line"]
