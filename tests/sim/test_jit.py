"""Compiled shaders, in whole programs. userspace/model/jit/jit_test.c compares them in detail."""
import shutil

import pytest

import mesa
from harness import AGXKIT, BUILD, TOP, agxkit, run

TERRAIN = TOP / "examples/terrain.shader_test"


def compiled(log):
    return log.read_text().count("define i64 @shader")


def draw_with_ours(tmp_path):
    agxkit("run", "--device=model", TERRAIN, "--png", tmp_path / "picture.png")
    return (tmp_path / "picture.png").read_bytes()


def draw_with_mesa(_):
    return mesa.plain_picture(TOP / "examples/sphere.shader_test").tobytes()


@pytest.mark.parametrize("draw", [draw_with_ours, draw_with_mesa], ids=["ours", "mesa"])
def test_the_picture_is_the_interpreters(draw, tmp_path, monkeypatch):
    log = tmp_path / "log"
    monkeypatch.setenv("AGXKIT_JIT_LOG", str(log))
    monkeypatch.setenv("AGXKIT_JIT", "never")
    expected = draw(tmp_path)
    assert compiled(log) == 0
    monkeypatch.setenv("AGXKIT_JIT", "always")
    assert draw(tmp_path) == expected
    assert compiled(log) >= 4


def test_a_short_run_compiles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("AGXKIT_JIT_LOG", str(tmp_path / "log"))
    monkeypatch.delenv("AGXKIT_JIT", raising=False)
    agxkit("run", "--device=model", TOP / "examples/sphere.shader_test")
    assert compiled(tmp_path / "log") == 0


def test_the_code_for_avx2_is_the_interpreters_equal_too():
    run(BUILD / "test-model-jit", timeout=1800,
        env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F", "AGXKIT_SEED": "2"})


def test_clients_that_fork_and_count_their_descriptors(monkeypatch):
    monkeypatch.setenv("AGXKIT_JIT", "always")
    agxkit("sim", "--strict", "--timeout=0", "--", BUILD / "test-shim-process")


@pytest.mark.plain_build
def test_the_demos_build_has_no_compiler(tmp_path, monkeypatch):
    shutil.copy(AGXKIT, tmp_path)
    shutil.copytree(BUILD / "userspace/shim", tmp_path / "userspace/shim",
                    ignore=shutil.ignore_patterns("*.p"))
    command = tmp_path / "agxkit", "run", "--device=model", TERRAIN
    monkeypatch.setenv("AGXKIT_JIT", "hot")
    run(*command)
    monkeypatch.setenv("AGXKIT_JIT", "always")
    assert "jit/agxkit-jit: No such file or directory" in run(*command, status=1).stderr


def test_a_misspelt_setting_is_refused(monkeypatch):
    monkeypatch.setenv("AGXKIT_JIT", "on")
    assert "AGXKIT_JIT is 'on', but must be hot, always or never" in \
        agxkit("sim", "--", "true", status=2).stderr


def test_a_log_that_cannot_be_written_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("AGXKIT_JIT_LOG", str(tmp_path))
    assert f"AGXKIT_JIT_LOG: {tmp_path}: Is a directory" in \
        agxkit("sim", "--", "true", status=2).stderr
