"""Stock Mesa on the model: piglit's cases for formats, filters, borders and image writes."""
import sys

from harness import TOP, run

CASES = TOP / "tests/data/piglit-textures.txt"


def test_every_case_counts_and_passes():
    count = sum(not line.startswith("#") for line in CASES.read_text().splitlines())
    done = run(sys.executable, "-B", TOP / "tools/conformance.py", "--jobs=1", "--strict", CASES)
    assert done.stdout.splitlines()[1].split()[1:] == [*[str(count)] * 3, "100.0%"]
