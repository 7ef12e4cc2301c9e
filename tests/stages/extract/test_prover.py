"""The prover against brute force: it may fail to prove a bound, but what it proves must hold for every input."""

import operator
import random
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from c_programs import extracted, reported

from dyetrace.stages.extract.guards.symbolic import Allowance, Comparison, Fact, Prover, Search
from dyetrace.stages.extract.guards.symbolic.terms import RELATIONS, Terms
from dyetrace.stages.extract.ir import Position

BITS, AT = 5, Position("a.c", 1, 1)
GRID = [axis.ravel() for axis in np.meshgrid(*[np.arange(-(1 << BITS - 1), 1 << BITS - 1)] * 3)]
OPCODES = ["add", "sub", "mul"] * 2 + ["add nsw", "sub nsw", "mul nsw", "and", "or", "xor", "shl", "lshr", "ashr"]
OPCODES += ["udiv", "sdiv", "urem", "srem", "zext", "sext"]
PLAIN = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "shl": operator.lshift}
PLAIN |= {"and": operator.and_, "or": operator.or_, "xor": operator.xor, "lshr": operator.rshift}
PLAIN |= {"ashr": operator.rshift}


def unsigned(values, bits=BITS):
    return values % (1 << bits)


def signed(values, bits=BITS):
    return unsigned(values + (1 << bits - 1), bits) - (1 << bits - 1)


class Machine:
    """Random instructions, each as a term and as its result for every input. `possible` has the inputs left."""

    def __init__(self, seed):
        self.random, self.terms, self.possible = random.Random(seed), Terms(), np.full(len(GRID[0]), True)
        self.made = [(self.terms.unknown(BITS), axis) for axis in GRID]

    def constant(self, low, high):
        number = self.random.randint(low, high)
        return self.terms.number(number), np.full_like(GRID[0], number)

    def operand(self):
        return self.constant(-4, 15) if self.random.random() < 0.3 else self.random.choice(self.made)

    def reading(self, is_unsigned):
        term, values = self.operand()
        return (self.terms.wrapped("unsigned", BITS, term), unsigned(values)) if is_unsigned else (term, values)

    def compute(self):
        opcode, (left, a) = self.random.choice(OPCODES), self.random.choice(self.made)
        name = opcode.split()[0]
        if name.endswith("ext"):
            term = self.terms.computed(name, 3, [self.terms.computed("trunc", 3, [left])])
            self.made.append((term, unsigned(a, 3) if name == "zext" else signed(a, 3)))
            return
        right, b = self.constant(0, BITS - 1) if name.endswith("shr") else self.operand()
        if name == "shl":
            self.possible &= (b >= 0) & (b < BITS)
            b = np.clip(b, 0, BITS - 1)
        if name[0] == "u" or name == "lshr":
            a, b = unsigned(a), unsigned(b)
        if name in PLAIN:
            exact = PLAIN[name](a, b)
        else:
            self.possible &= b != 0
            quotient = np.trunc(a / np.where(b, b, 1)).astype(int)
            exact = quotient if name.endswith("div") else a - quotient * b
        if "nsw" in opcode or name == "sdiv":
            self.possible &= exact == signed(exact)
        self.made.append((self.terms.computed(opcode, BITS, [left, right]) or self.terms.unknown(BITS), signed(exact)))

    def test(self):
        is_unsigned, relation = self.random.random() < 0.5, self.random.choice([*RELATIONS, "<", "<="])
        (left, a), (right, b) = self.reading(is_unsigned), self.reading(is_unsigned)
        self.possible &= RELATIONS[relation](a, b)
        return Comparison(relation, left, right)


@pytest.mark.parametrize("first", [0, 400])
def test_what_is_proved_of_terms_holds_for_every_input(first):
    by_facts = 0
    for seed in range(first, first + 400):
        machine = Machine(seed)
        for _ in range(4):
            machine.compute()
        known = {machine.test(): Fact(0, AT) for _ in range(3)}
        for term, values in machine.made:
            assert ((term.low <= values) & (values <= term.high))[machine.possible].all(), seed
        facts = SimpleNamespace(possible=lambda *_: [])
        for _ in range(16 * machine.possible.any()):
            (left, a), (right, b) = (machine.reading(machine.random.random() < 0.5) for _ in range(2))
            if Prover(Search(facts, machine.terms, AT, Allowance(96)), known).proves(left, right):
                assert (a <= b)[machine.possible].all(), seed
                by_facts += left is not right and left.high > right.low
    assert by_facts > 100


def random_function(chance, name):
    """One line that takes two bytes of input, checks and changes them, and indexes an array of 16."""

    def value():
        variable, number = chance.choice("xy"), chance.choice([1, 2, 3, 8, 15, 16, 17])
        changed = f"{variable} {chance.choice('+-*/%&')} {number}"
        return chance.choice([variable] * 4 + [changed, f"(unsigned char)({changed})", "x + y", "x - y"])

    def test():
        bound = chance.choice([0, 0, 1, 8, 15, 16, 16, value()])
        return (
            f"{chance.choice(['', '', '(unsigned)'])}({value()}) {chance.choice([*RELATIONS, '>', '>=', '<'])} {bound}"
        )

    def statement():
        variable = chance.choice("xxy")
        return chance.choice(
            [
                f"if ({test()}) return;",
                f"if ({test()} {chance.choice(['||', '&&'])} {test()}) return;",
                f"if ({variable} < 0 || {variable} > {chance.choice([7, 15, 16])}) return;",
                f"if ({test()}) {variable} = {chance.choice([0, 15, value()])};",
                f"{variable} = {test()} ? {value()} : {value()};",
                f"if (!small({value()})) return;",
            ]
        )

    step = chance.choice([1, 2, 3])
    use = chance.choice(
        [
            f"AT({value()});",
            f"for (int i = x; i < y; i += {step}) AT(i);",
            f"for (int i = x; i {chance.choice(['>= 0', '> y'])}; i -= {step}) AT(i);",
            f"for (int i = x, j = y; i < 16; i++, j += {step}) AT({chance.choice('ij')});",
        ]
    )
    x, y = (chance.choice(["signed char", "unsigned char", "int", "unsigned short"]) for _ in range(2))
    body = " ".join(statement() for _ in range(chance.randint(2, 4)))
    return f"void {name}(void) {{ {x} x = byte(0); {y} y = byte(1); {body} {use} }}"


SMALL = "static int small(int n) { return n >= 0 && n < 16; }"
SCANNED = """char a[16]; static signed char byte(int _) { signed char c; read(0, &c, 1); return c; }
#define AT(i) a[i] = 1"""
RUN = """signed char given[2], bad[999]; int puts(const char *); static signed char byte(int at) { return given[at]; }
#define AT(i) if ((unsigned)(i) >= 16) { bad[__LINE__] = 1; return; }"""


def test_every_index_that_some_input_puts_out_of_bounds_is_found(clang, tmp_path):
    chance, names = random.Random(27), [f"f{number}" for number in range(200)]
    functions = "\n".join([SMALL, *(random_function(chance, name) for name in names)])
    main = f"""int main(void) {{
      for (int n = 0; n < 1 << 16; n++) {{ given[0] = n; given[1] = n >> 8; {"(); ".join(names)}(); }}
      for (int line = 0; line < 999; line++) puts(bad[line] ? "bad" : "good");
    }}"""
    (tmp_path / "run.c").write_text(f"{RUN}\n{functions}\n{main}")
    subprocess.run([clang, "-w", "run.c", "-o", "run"], cwd=tmp_path, check=True)
    verdicts = subprocess.run([tmp_path / "run"], capture_output=True, text=True, check=True).stdout.split()
    flawed = {line for line, verdict in enumerate(verdicts) if verdict == "bad"}
    found = {line for _, line in reported(extracted(clang, f"{SCANNED}\n{functions}").graph, "unchecked-index")}
    assert not [f"{SCANNED}\n{functions}".splitlines()[line - 1] for line in flawed - found]
    assert len(flawed) > 40 and len(names) - len(found) > 40
