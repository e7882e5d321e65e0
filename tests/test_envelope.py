"""Our stack emits only instruction forms and control words that stock Mesa does."""
import json

import pytest

import test_early_tests
import test_large_draws
import test_wireframe
from envelope import assert_inside, listed
from harness import AGXKIT, BUILD, TOP, agxkit

EXAMPLES = sorted(TOP.glob("examples/*.shader_test"))
PROGRAMS = json.loads((BUILD / "meson-info/intro-tests.json").read_text())
CLIENTS = {
    **{path: [AGXKIT, "run", *EXAMPLES, "--tess-path", path] for path in ("vdm", "prefix-sum")},
    **{program["name"]: program["cmd"] for program in PROGRAMS
       if program["name"] in ("xfb", "geometry", "pieces", "raster", "streams",
                              "tessellation", "libagxkit", "resources")},
}


@pytest.mark.parametrize("client", CLIENTS)
def test_inside_the_envelope_with_soft_faults(client, tmp_path):
    """The other tests of these clients run with hard faults."""
    agxkit("sim", "--strict", "--soft-faults", "--", *CLIENTS[client],
           env={"AGXKIT_SIM_FEATURES": str(tmp_path / "features")})
    assert_inside(tmp_path / "features")


@pytest.mark.parametrize("script", [
    test_early_tests.script("demote"),
    test_large_draws.points(256, 16, "GL_POINTS 0 256"),
    *(test_wireframe.scene([(4, 4), (28, 4), (28, 28)], f"draw arrays GL_{topology} 0 3",
                           "polygon mode GL_FRONT_AND_BACK GL_POINT", "p.x", geometry)
      for topology, geometry in [("POLYGON", ""), ("TRIANGLES", test_wireframe.OWN_GEOMETRY)]),
], ids=["early tests", "many vertices", "polygon", "corners"])
def test_rarer_paths(script, tmp_path):
    (tmp_path / "case").write_text(script)
    agxkit("sim", "--strict", "--soft-faults", "--", AGXKIT, "run", tmp_path / "case",
           env={"AGXKIT_SIM_FEATURES": str(tmp_path / "features")})
    assert_inside(tmp_path / "features")


def test_each_exception_is_needed():
    assert not listed("envelope-exceptions.txt") & listed("envelope.txt")
