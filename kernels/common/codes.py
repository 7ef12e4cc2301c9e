"""Codes that host and device share. Each reaches WGSL from here, as a constant of the same name.

Compiled code needs some as it is compiled, so numbers.pxd and cpu/operators.pxd repeat those.
"""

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

# Operators of the collectives and the measures; cpu/operators.pxd says what each does.
ADD_U32 = 0
MAX_U32 = 1
MIN_U32 = 2
ADD_U64 = 3
MAX_U64 = 4
MIN_U64 = 5
MUL_U64 = 6
ADD_F32 = 7
MAX_F32 = 8
MIN_F32 = 9
ADD_SCALED = 10
MUL_SCALED = 11

# The fixed trees combine values in groups of this many, whatever the hardware's subgroup size.
GROUP = 32

# ADD_SCALED drops an operand whose exponent is this much smaller: it could not change the rounded sum.
NEGLIGIBLE_SHIFT = 64
