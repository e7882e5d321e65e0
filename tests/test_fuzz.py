"""A brief run of each libFuzzer target from its seeds. `make fuzz` is the long one."""
import re
import sys

import pytest

from harness import TOP, run


@pytest.mark.plain_build
def test_every_target_briefly():
    done = run(sys.executable, "-B", TOP / "tools/fuzz.py", "--runs=3000", "--jobs=1", timeout=3600)
    edges = dict(re.findall(r"(\w+): no finding .* (\d+) edges", done.stdout))
    assert len(edges) == 8 and all(int(count) > 200 for count in edges.values()), done.stdout
