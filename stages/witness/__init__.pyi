from .arcs import VIA
from .chopped import ChopTracer
from .descents import Ways
from .handing import Arrivals, handing_steps, ways_to
from .joining import joined
from .labelled import LabelledTracer, LabelledWitnesses, with_labels
from .path_text import Place, Step, outline, path_text, story_text
from .places import label_names, names_or_null, places_of, step_columns, steps_of
from .printable import printable
from .refined import RefinedTracer
from .tracer import Tracer, Witnesses
from .why import Explanation, explain
from .why_grammar import explain_by_grammar
from .why_required import explain_required

__all__ = [
    "VIA",
    "Arrivals",
    "ChopTracer",
    "Explanation",
    "LabelledTracer",
    "LabelledWitnesses",
    "Place",
    "RefinedTracer",
    "Step",
    "Tracer",
    "Ways",
    "Witnesses",
    "explain",
    "explain_by_grammar",
    "explain_required",
    "handing_steps",
    "joined",
    "label_names",
    "names_or_null",
    "outline",
    "path_text",
    "places_of",
    "printable",
    "step_columns",
    "steps_of",
    "story_text",
    "ways_to",
    "with_labels",
]
