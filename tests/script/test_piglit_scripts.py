"""piglit's scripts, as they are, on our stack.

All the written tessellation and geometry ones run, and one generated script in 20, or all with
--sweep. So does a sample of all the others, seeded by AGXKIT_SEED.
The scripts that expect a link error all run, and so do the known failures.
"""
import functools
import json
import os
import random
import re
from pathlib import Path

import pytest

from envelope import assert_inside
from harness import IN_ROOT, TOP, agxkit, run
from scenes import run_scripts

SEED = int(os.environ.get("AGXKIT_SEED", 1))
BATCH = 500

KNOWN_FAILURES = {
    name: message
    for line in (TOP / "tests/data/piglit-script-failures.txt").read_text().splitlines()
    if not line.startswith("#") for name, message, _ in [line.split("\t")]}
READS_UNWRITTEN_MEMORY = "fs-large-local-array-out-of-bounds-read"


@pytest.fixture
def stride(pytestconfig):
    return 1 if pytestconfig.getoption("sweep") else 20


@functools.cache
def piglit():
    return Path(run(IN_ROOT, "printenv", "PIGLIT_SOURCE_DIR").stdout.strip())


def scripts_under(folder):
    return sorted((piglit() / folder).rglob("*.shader_test"))


def is_expected(result):
    """A listed script must fail as the list says, and no other may fail."""
    message = KNOWN_FAILURES.get(str(Path(result["file"]).relative_to(piglit()).with_suffix("")))
    if message is None:
        return result["result"] != "fail"
    return result["result"] == "fail" and message in result["messages"][0]


def count_passes(scripts, tmp_path, *options):
    """None may fail unless it is listed, or leave the envelope. A skip must say why."""
    results = []
    for first in range(0, len(scripts), BATCH):
        done = run_scripts("--json", *options, *scripts[first:first + BATCH], status=None,
                           env={"AGXKIT_SIM_FEATURES": str(tmp_path / "features")})
        results += json.loads(done.stdout)["results"]

    assert [result for result in results if not is_expected(result)] == []
    assert all(result["messages"] for result in results if result["result"] == "skip")
    assert_inside(tmp_path / "features")
    passed = sum(result["result"] == "pass" for result in results)
    print(f"{passed} of {len(scripts)} pass")
    return passed


@pytest.mark.parametrize("spec", ["arb_tessellation_shader", "glsl-1.50"])
@pytest.mark.parametrize("folder, least, options", [
    ("tests", 0.85, []), ("tests", 0.85, ["--soft-faults"]), ("generated_tests", 0.99, [])],
    ids=["written", "written-soft-faults", "generated"])
def test_execution_scripts(spec, folder, least, options, stride, tmp_path):
    scripts = [path for path in scripts_under(f"{folder}/spec/{spec}/execution")
               if spec != "glsl-1.50" or "[geometry shader]" in path.read_text()]
    scripts = scripts if folder == "tests" else scripts[::stride]
    assert count_passes(scripts, tmp_path, *options) >= least * len(scripts) > 0


@pytest.mark.parametrize("folder, least", [("tests", 0.5), ("generated_tests", 0.15)])
def test_any_script_passes_or_skips(folder, least, stride, tmp_path):
    scripts = [path for path in scripts_under(folder) if path.stem != READS_UNWRITTEN_MEMORY]
    scripts = random.Random(SEED).sample(scripts, len(scripts) // stride)
    assert count_passes(scripts, tmp_path) >= least * len(scripts) > 0


def test_the_known_failures_still_fail():
    scripts = [piglit() / f"{name}.shader_test" for name in KNOWN_FAILURES]
    results = json.loads(run_scripts("--json", *scripts, status=2).stdout)["results"]
    assert [result for result in results if not is_expected(result)] == []


def test_link_errors_are_found():
    """A script may be skipped only for an extension that it requires, or for a type."""
    scripts = scripts_under("tests") + scripts_under("generated_tests/spec/glsl-1.30/linker")
    scripts = [path for path in scripts if b"\nlink error" in path.read_bytes()]
    results = json.loads(run_scripts("--json", *scripts, status=None).stdout)["results"]
    assert [result for result in results if not is_expected(result)] == []
    skips = [result["messages"][0] for result in results if result["result"] == "skip"]
    assert [text for text in skips if not re.search("needs GL_|fp64|nested arrays", text)] == []
    assert len(results) - len(skips) > 250


def test_a_script_that_reads_unwritten_memory_fails_only_under_strict():
    script, = (path for path in scripts_under("tests") if path.stem == READS_UNWRITTEN_MEMORY)
    agxkit("run", "--device=model", script)
    assert "of the stack, which was never written" in \
        agxkit("run", "--device=model", "--strict", script, status=1).stderr
