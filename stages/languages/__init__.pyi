from .language import Language
from .refinement import Required, met, refine, refined_pairs
from .required import Input, Reading, reading_of

__all__ = ["Input", "Language", "Reading", "Required", "met", "reading_of", "refine", "refined_pairs"]
