"""The tags by which a front end says more of a step. They start no path and end none."""

UNCERTAIN_TAG = "uncertain"  # the front end could not tell what data goes where
UNMODELLED_TAG = "unmodelled"  # the step is a guess at what an unknown function does

# Each of these is followed by a number from 1, which tells apart the calls that a macro puts at one place.
PASSED_PREFIX = "passed:"  # the node is an argument of a call, or what one points to
ENCLOSED_PREFIX = "enclosed:"  # it is a field of a struct that an argument leads to, or the caller writes it

DESCRIBING_TAGS = (UNCERTAIN_TAG, UNMODELLED_TAG, PASSED_PREFIX, ENCLOSED_PREFIX)
