"""The model gives the same bits with each width of the host's vectors."""
import pytest

import mesa
from commands import run
from paths import BUILD, TOP

# libc hides these from the model's choice of code. They mean nothing on arm64, which has one width.
NARROWER = ["glibc.cpu.hwcaps=-AVX512F", "glibc.cpu.hwcaps=-AVX512F,-AVX2"]


@pytest.mark.parametrize("tunables", NARROWER)
@pytest.mark.parametrize("unit", ["core", "render", "sample", "window"])
def test_the_unit_tests_pass(unit, tunables):
    run(BUILD / f"test-model-{unit}", env={"GLIBC_TUNABLES": tunables})


@pytest.mark.parametrize("script", ["examples/sphere", "tests/data/blended-floor"])
def test_mesa_draws_the_same_picture(script, monkeypatch):
    path = TOP / f"{script}.shader_test"
    widest = mesa.on_asahi(path).pixels
    assert mesa.agreement(widest, mesa.on_llvmpipe(path).pixels, tolerance=8) > 0.98
    for tunables in NARROWER:
        monkeypatch.setenv("GLIBC_TUNABLES", tunables)
        assert (mesa.on_asahi(path).pixels == widest).all()
