"""piglit's scripts, as they are, on our stack.

All the written tessellation and geometry ones run, and one generated script in
AGXKIT_PIGLIT_STRIDE. So does a sample of all the others, seeded by AGXKIT_PIGLIT_SEED.
"""
import json
import os
import random
from pathlib import Path

import pytest

from envelope import assert_inside
from harness import IN_ROOT, agxkit, run
from scenes import run_scripts

STRIDE = int(os.environ.get("AGXKIT_PIGLIT_STRIDE", 20))
SEED = int(os.environ.get("AGXKIT_PIGLIT_SEED", 1))
BATCH = 500

# Mistakes that shader_runner lets pass, and for which we give a message.
REFUSED = {
    "fs-array-of-structs-std140-indirect": "a vec2 needs 2 values",
    "glsl-uniform-initializer-3": "a vec4 needs 4 values",
    "glsl-vs-deadcode-2": "a vec4 needs 4 values",
    "glsl-fs-uniform-array-loop-unroll": "no [test] section",
    "sampler-bug": "no [test] section",
    "glsl-const-folding-01": "No function definition",
}
READS_UNWRITTEN_MEMORY = "fs-large-local-array-out-of-bounds-read"


def scripts_under(folder):
    piglit = Path(run(IN_ROOT, "printenv", "PIGLIT_SOURCE_DIR").stdout.strip())
    return sorted((piglit / folder).rglob("*.shader_test"))


def count_passes(scripts, tmp_path, *options):
    """None may fail, or leave the envelope. A skip must say why."""
    results = []
    for first in range(0, len(scripts), BATCH):
        done = run_scripts("--json", *options, *scripts[first:first + BATCH], status=None,
                           env={"AGXKIT_SIM_FEATURES": str(tmp_path / "features")})
        results += json.loads(done.stdout)["results"]

    def is_refused(result):
        return REFUSED.get(Path(result["file"]).stem, "\0") in result["messages"][0]

    assert [r for r in results if r["result"] == "fail" and not is_refused(r)] == []
    assert all(result["messages"] for result in results if result["result"] == "skip")
    assert_inside(tmp_path / "features")
    passed = sum(result["result"] == "pass" for result in results)
    print(f"{passed} of {len(scripts)} pass")
    return passed


@pytest.mark.parametrize("spec", ["arb_tessellation_shader", "glsl-1.50"])
@pytest.mark.parametrize("folder, least, options", [
    ("tests", 0.85, []), ("tests", 0.85, ["--soft-faults"]), ("generated_tests", 0.99, [])],
    ids=["written", "written-soft-faults", "generated"])
def test_execution_scripts(spec, folder, least, options, tmp_path):
    scripts = [path for path in scripts_under(f"{folder}/spec/{spec}/execution")
               if spec != "glsl-1.50" or "[geometry shader]" in path.read_text()]
    scripts = scripts if folder == "tests" else scripts[::STRIDE]
    assert count_passes(scripts, tmp_path, *options) >= least * len(scripts) > 0


@pytest.mark.parametrize("folder, least", [("tests", 0.5), ("generated_tests", 0.15)])
def test_any_script_passes_or_skips(folder, least, tmp_path):
    scripts = [path for path in scripts_under(folder) if path.stem != READS_UNWRITTEN_MEMORY]
    scripts = random.Random(SEED).sample(scripts, len(scripts) // STRIDE)
    assert count_passes(scripts, tmp_path) >= least * len(scripts) > 0


def test_a_script_that_reads_unwritten_memory_passes_and_is_reported():
    script, = (path for path in scripts_under("tests") if path.stem == READS_UNWRITTEN_MEMORY)
    assert "of the stack, which was never written" in \
        agxkit("run", "--device=model", "--strict", script).stderr
