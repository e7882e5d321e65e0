"""Stock Mesa on the model: a fixed slice of piglit. `make conformance` runs the whole."""
import sys

import pytest

import conformance as tool
from harness import AGXKIT, BUILD, TOP, run

SLICE = TOP / "tests/data/piglit-slice.txt"
PARTS = 4


def conformance(*args, **options):
    return run(sys.executable, "-B", TOP / "tools/conformance.py", "--jobs=1", *args, **options)


@pytest.mark.parametrize("part", range(PARTS))
def test_slice(part, tmp_path):
    """Mesa compiles differently when it may rely on soft faults, so half of the slice has them."""
    names = [line for line in SLICE.read_text().splitlines() if not line.startswith("#")]
    chosen = names[part::PARTS]
    (tmp_path / "part").write_text("\n".join(chosen))
    done = conformance("--strict", *["--soft-faults"] * (part % 2), tmp_path / "part", timeout=1800)
    assert done.stdout.splitlines()[1].split() == ["part", *[str(len(chosen))] * 3, "100.0%"]


def test_partial_renders_keep_colour_depth_stencil_and_counts(tmp_path):
    names = ["spec@!opengl 1.1@depthfunc", "spec@!opengl 1.4@stencil-wrap",
             "spec@ext_framebuffer_multisample@accuracy 4 depth_resolve small depthstencil",
             "spec@arb_occlusion_query@occlusion_query",
             "spec@!opengl 3.2@layered-rendering@gl-layer-render"]
    (tmp_path / "part").write_text("\n".join(names))
    done = conformance("--strict", "--sim=partial-renders=1", tmp_path / "part")
    assert done.stdout.splitlines()[1].split() == ["part", *[str(len(names))] * 3, "100.0%"]


def test_a_reference_that_stopped_early_does_not_shorten_the_list(tmp_path, monkeypatch):
    monkeypatch.setattr(tool, "conform", lambda *options: [
        AGXKIT, "conform", "--cts", BUILD / "tests/conform/mock-cts", *options])
    with pytest.raises(SystemExit, match="not every case ran"):
        tool.run_cases(["mock.pass", "mock.absent"], tmp_path / "out", ["--llvmpipe"],
                       {"MOCK_FOLDER": str(tmp_path)})


def test_an_unknown_case_names_its_line(tmp_path):
    (tmp_path / "list").write_text("\ufeff# cases\r\n\r\nspec@nothing\r\n")
    assert "list:3: piglit has no case 'spec@nothing'" in \
        conformance(tmp_path / "list", status=2).stderr
