"""piglit's tessellation and geometry shader scripts, as they are, on our stack.

All the written ones run, and one generated script in AGXKIT_PIGLIT_STRIDE.
"""
import json
import os
from pathlib import Path

import pytest

from harness import IN_ROOT, run
from scenes import run_scripts

STRIDE = int(os.environ.get("AGXKIT_PIGLIT_STRIDE", 20))


@pytest.mark.parametrize("spec", ["arb_tessellation_shader", "glsl-1.50"])
@pytest.mark.parametrize("folder, least", [("tests", 0.85), ("generated_tests", 0.99)])
def test_execution_scripts(spec, folder, least):
    piglit = Path(run(IN_ROOT, "printenv", "PIGLIT_SOURCE_DIR").stdout.strip())
    execution = piglit / folder / "spec" / spec / "execution"
    scripts = [path for path in sorted(execution.rglob("*.shader_test"))
               if spec != "glsl-1.50" or "[geometry shader]" in path.read_text()]
    scripts = scripts if folder == "tests" else scripts[::STRIDE]
    results = json.loads(run_scripts("--json", *scripts, status=None).stdout)["results"]
    passed = sum(result["result"] == "pass" for result in results)
    print(f"{folder}/{spec}: {passed} of {len(scripts)} pass")

    assert [result for result in results if result["result"] == "fail"] == []
    assert passed >= least * len(scripts) > 0
