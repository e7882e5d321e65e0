"""Our stack emits only instruction forms and control words that stock Mesa does."""
import json

import pytest

from harness import AGXKIT, BUILD, TOP, sim

DATA = TOP / "tests/data"
EXAMPLES = sorted(TOP.glob("examples/*.shader_test"))
PROGRAMS = json.loads((BUILD / "meson-info/intro-tests.json").read_text())
CLIENTS = {
    **{path: [AGXKIT, "run", *EXAMPLES, "--tess-path", path] for path in ("vdm", "prefix-sum")},
    **{program["name"]: program["cmd"] for program in PROGRAMS
       if program["name"] in ("capture", "geometry", "raster", "streams", "tessellation",
                              "libagxkit")},
}


def listed(name):
    lines = (DATA / name).read_text().splitlines()
    return {line.split("\t")[0] for line in lines if not line.startswith("#")}


@pytest.mark.parametrize("client", CLIENTS)
def test_inside_the_envelope(client, tmp_path):
    sim(*CLIENTS[client], env={"AGXKIT_SIM_FEATURES": str(tmp_path / "features")})
    used = set((tmp_path / "features").read_text().splitlines())
    assert "stop" in used
    assert sorted(used - listed("envelope.txt") - listed("envelope-exceptions.txt")) == []


def test_each_exception_is_needed():
    assert not listed("envelope-exceptions.txt") & listed("envelope.txt")
