"""The examples give one picture on llvmpipe, on stock Mesa asahi on the model, and on our stack."""
import itertools

import numpy
import pytest
from PIL import Image

import mesa
from compiler import issued
from harness import TOP
from scenes import on_agxkit

EXAMPLES = sorted((TOP / "examples").glob("*.shader_test"))
TERRAIN = TOP / "examples/terrain.shader_test"


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.stem)
def test_three_renderers_agree(script):
    renders = {"llvmpipe": mesa.on_llvmpipe(script), "asahi": mesa.on_asahi(script),
               "agxkit": on_agxkit(script)}
    assert {entry["stage"] for entry in renders["agxkit"].work if entry["instructions"]} >= \
        {"compute", "vertex", "fragment"}
    assert len(numpy.unique(renders["agxkit"].pixels.reshape(-1, 3), axis=0)) > 100

    for a, b in itertools.combinations(renders, 2):
        assert mesa.agreement(renders[a].pixels, renders[b].pixels) >= 0.995, (a, b)
    assert issued(renders["agxkit"]) <= issued(renders["asahi"])


def test_the_number_of_threads_changes_no_pixel():
    alone, together = (on_agxkit(TERRAIN, "--threads", count).pixels for count in (1, 5))
    assert (alone == together).all()


@pytest.mark.parametrize("path", ["vdm", "prefix-sum", "cpu"])
def test_every_path_draws_the_readme_picture(path):
    picture = numpy.array(Image.open(TOP / "docs/terrain.png").convert("RGB"))
    assert mesa.agreement(on_agxkit(TERRAIN, "--tess-path", path).pixels, picture) >= 0.9995
