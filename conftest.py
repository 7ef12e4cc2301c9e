"""Builds what has changed of the compiled code before any test imports it, so that none is tested stale."""

import os
import subprocess
import sys
from pathlib import Path

if "PYTEST_XDIST_WORKER" not in os.environ:
    subprocess.run(
        [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"], cwd=Path(__file__).parent, check=True
    )
