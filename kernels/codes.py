"""Codes that host and device share. Each reaches WGSL from here, as a constant of the same name."""

NONE = 0xFFFFFFFF

# Edge kinds
PLAIN = 0
CALL = 1
RETURN = 2
JUMP = 3

# Set in an input of a plan that is one source's bit, and not another row.
SEED = 0x80000000

# A linear dispatch is folded onto a rectangle of at most this many workgroups a side, on every adapter.
MAX_GRID_SIDE = 65_535
