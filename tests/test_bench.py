"""The tessellator's benchmark, whose figures are counts and so can be tested."""
import pytest

import tessellator
from frame import Failure
from patches import BARE, MOSAIC, seeded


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
              if not figure.met}
    assert not missed


def test_a_side_that_tessellates_less_is_caught(monkeypatch):
    render = tessellator.render

    def cheat(side, script, *heap):
        return render(side, script.replace("lowest 16", "lowest 15") if side == "vdm" else script,
                      *heap)

    monkeypatch.setattr(tessellator, "render", cheat)
    with pytest.raises(Failure, match="the picture from vdm is not Mesa's"):
        compare(seeded("quads", 16, 16, 16), {})
