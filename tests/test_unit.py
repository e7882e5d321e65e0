"""Runs the cmocka programs that meson lists. Those in the suite "device" run on the model."""
import json

import pytest

from harness import BUILD, run, sim

PROGRAMS = json.loads((BUILD / "meson-info/intro-tests.json").read_text())


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program["name"])
def test_unit(program):
    start = sim if "agxkit:device" in program["suite"] else run
    assert "[       OK ]" in start(*program["cmd"]).stdout
