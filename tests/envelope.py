"""The instruction forms and control words that stock Mesa emits."""
from harness import TOP

DATA = TOP / "tests/data"


def listed(name):
    lines = (DATA / name).read_text().splitlines()
    return {line.split("\t")[0] for line in lines if not line.startswith("#")}


def assert_inside(features):
    used = set(features.read_text().splitlines())
    assert "stop" in used
    assert sorted(used - listed("envelope.txt") - listed("envelope-exceptions.txt")) == []
