# SPDX-License-Identifier: MIT
"""Where the checkout and its build are."""
import os
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("AGXKIT_BUILD", TOP / "build"))
AGXKIT = BUILD / "agxkit"
IN_ROOT = TOP / "tools/in-root"
