"""The tessellator's benchmark, whose figures are counts and so can be tested."""
import pytest

import tessellator
from frame import Failure, Row
from patches import BARE, MOSAIC, seeded
from paths import TOP


def compare(draw, goals):
    return tessellator.compare(draw.name, draw.script(BARE), draw.script(MOSAIC), goals)


@pytest.mark.parametrize("draw, goals", [
    (seeded("triangles", 16, 1, 64), tessellator.MIXED),
    (seeded("quads", 16, 64, 64), tessellator.uniform_goals(16, 64)),
    (seeded("quads", 64, 8, 10, "fractional_even"), {"vdm": 3, "heap": tessellator.HEAP_GOAL}),
    (seeded("quads", 64, 9, 12), {"vdm": 1.5}),
], ids=["mixed", "shared points", "shared indices", "a lane each"])
def test_the_tessellator_does_less_than_mesa(draw, goals):
    missed = {figure.metric: figure.ratio for figure in compare(draw, goals).figures
              if not figure.met and figure.metric != "frame's instructions"}
    assert not missed


def test_a_frame_is_estimated_at_both_costs_of_an_index_list():
    script = (TOP / "examples/bare/triangle.shader_test").read_text().replace(
        "    vdm_terminate", "    vdm_link target=@draw with_return\n" * 100 + "    vdm_terminate")
    peer = tessellator.render("default", script)
    row = Row("", tessellator.frame_figures(script, peer, 1))
    cheap, dear, instructions = tessellator.mean_frame([row, row]).figures
    assert cheap.ratio > 1.1 and dear.ratio == pytest.approx(1)
    assert (dear.goal, instructions.goal) == (2, 1.8)
    assert instructions.ratio == pytest.approx(1)


def test_a_side_that_tessellates_less_is_caught(monkeypatch):
    render = tessellator.render

    def cheat(side, script, *heap):
        return render(side, script.replace("lowest 16", "lowest 15") if side == "vdm" else script,
                      *heap)

    monkeypatch.setattr(tessellator, "render", cheat)
    with pytest.raises(Failure, match="the picture from vdm is not Mesa's"):
        compare(seeded("quads", 16, 16, 16), {})
