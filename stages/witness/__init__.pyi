from .chopped import ChopTracer
from .descents import Ways
from .handing import Arrivals, handing_steps, ways_to
from .labelled import LabelledTracer, LabelledWitnesses
from .path_text import Place, Step, outline, path_text, story_text
from .places import places_of, step_columns, steps_of
from .printable import printable
from .tracer import Tracer, Witnesses
from .why import Explanation, explain
from .why_grammar import explain_by_grammar

__all__ = [
    "Arrivals",
    "ChopTracer",
    "Explanation",
    "LabelledTracer",
    "LabelledWitnesses",
    "Place",
    "Step",
    "Tracer",
    "Ways",
    "Witnesses",
    "explain",
    "explain_by_grammar",
    "handing_steps",
    "outline",
    "path_text",
    "places_of",
    "printable",
    "step_columns",
    "steps_of",
    "story_text",
    "ways_to",
]
