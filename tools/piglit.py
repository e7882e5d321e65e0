# SPDX-License-Identifier: MIT
"""Where the test root's piglit is."""
import subprocess
from functools import cache
from pathlib import Path

from paths import TOP


@cache
def root() -> Path:
    return Path(subprocess.check_output([TOP / "tools/test-root"], text=True).strip())


@cache
def source_dir() -> Path:
    return next(root().glob("usr/lib/*/piglit"))
