"""Our stack emits only instruction forms and control words that stock Mesa does."""
import json

import pytest

from envelope import assert_inside, listed
from harness import AGXKIT, BUILD, TOP, agxkit

EXAMPLES = sorted(TOP.glob("examples/*.shader_test"))
PROGRAMS = json.loads((BUILD / "meson-info/intro-tests.json").read_text())
CLIENTS = {
    **{path: [AGXKIT, "run", *EXAMPLES, "--tess-path", path] for path in ("vdm", "prefix-sum")},
    **{program["name"]: program["cmd"] for program in PROGRAMS
       if program["name"] in ("capture", "geometry", "raster", "streams", "tessellation",
                              "libagxkit", "resources")},
}


@pytest.mark.parametrize("client", CLIENTS)
def test_inside_the_envelope_with_soft_faults(client, tmp_path):
    """The other tests of these clients run with hard faults."""
    agxkit("sim", "--strict", "--soft-faults", "--", *CLIENTS[client],
           env={"AGXKIT_SIM_FEATURES": str(tmp_path / "features")})
    assert_inside(tmp_path / "features")


def test_each_exception_is_needed():
    assert not listed("envelope-exceptions.txt") & listed("envelope.txt")
