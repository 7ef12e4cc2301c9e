"""Where memory has no order of its own, a store still reaches no load that can only run before it."""

import pytest
from c_programs import check, tighten

COMMON = """char *kept = "ls";
    void fill(void) { kept = in(); }
    """
PROGRAMS = {
    "before and after": """
        void early(void) { system(kept); }
        void late(void) { system(kept); } // FLAW
        int main(void) { early(); early(); fill(); late(); }""",
    "start-up and loop, below main": """
        void configure(void) { system(kept); }
        void serve(void) { system(kept); } // FLAW
        void run(int n) { configure(); while (n--) { serve(); fill(); } }
        int main(int n) { run(n); }""",
    "called again": """
        void run(void) { system(kept); fill(); } // FLAW
        int main(void) { run(); run(); }""",
    "recursion": """
        void run(int n) { system(kept); fill(); if (n) run(n - 1); } // FLAW
        int main(int n) { run(n); }""",
    "a thread that starts earlier": """#include <pthread.h>
        void *work(void *unused) { system(kept); } // FLAW
        int main(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); fill(); }""",
    "a handler at the end": """
        void done(void) { system(kept); } // FLAW
        int main(void) { atexit(done); fill(); }""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(clang, monkeypatch, name):
    tighten(monkeypatch, "no order")
    check(clang, COMMON + PROGRAMS[name])
