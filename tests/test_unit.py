"""Runs the cmocka programs that meson lists. Those in the suite "device" run on the model."""
import json
import os

import pytest

from harness import AGXKIT, BUILD, run

PROGRAMS = json.loads((BUILD / "meson-info/intro-tests.json").read_text())

# Under a sanitizer or qemu-user, the largest draws take longer than the model allows by default.
ON_THE_MODEL = [AGXKIT, "sim", "--strict", "--timeout=0", "--"]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program["name"])
def test_unit(program):
    launcher = ON_THE_MODEL if "agxkit:device" in program["suite"] else []
    # ThreadSanitizer dies if a forked child reuses the ID of a joinable thread, such as the JIT's.
    forks_while_hot = program["name"] == "shim-fence"
    env = {"AGXKIT_JIT": "never"} if forks_while_hot and "TSAN_OPTIONS" in os.environ else {}
    assert "[       OK ]" in run(*launcher, *program["cmd"], env=env, timeout=1800).stdout
