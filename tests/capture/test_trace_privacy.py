"""What a trace must not hold, and who may read it."""
import os
import re
import stat
import struct

import pytest

import capture_file
from captures import CLIENT, TRIANGLE, replay, trace
from harness import AGXKIT, agxkit, run

SECRET = b"hunter2-hunter2-"


@pytest.mark.parametrize("options", [[], ["--sync"]])
def test_a_count_that_is_too_large_records_nothing_past_the_refused_item(options, tmp_path):
    trace(tmp_path / "a.agx", CLIENT, "overread", options=options)
    data = capture_file.plain(tmp_path / "a.agx")
    assert SECRET[:8] in data and SECRET[:9] not in data and SECRET[8:12] * 2 not in data
    assert data.count(SECRET[:4]) == 11
    assert "outcome=refused" in agxkit("decode", tmp_path / "a.agx", status=None).stdout


def test_nor_does_the_text_trace_print_it_and_its_lines_fail_alike():
    text = agxkit("sim", "--", AGXKIT, "trace", "--", CLIENT, "overread").stderr
    first, second = struct.unpack("<II", SECRET[:8])
    assert f"SYNCOBJ_WAIT handles=[sync1 {first}] count_handles=256 partial -> ENOENT" in text
    assert str(second) not in text and f"{second:x}" not in text and SECRET[:9].hex() not in text

    lines = [line for line in text.splitlines() if re.match("[A-Z_]{4}", line)]
    again = [line for line in lines if "SUBMIT" not in line or "partial" in line]
    assert sum("partial" in line for line in again) == 13
    agxkit("ioctl", "--device=model", "-", input="\n".join(
        line for line in again if "partial" in line or not re.search("WAIT|TO_FD|INFO", line)))


def is_private(path):
    return stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_capture_and_its_pictures_are_for_the_user_alone(tmp_path):
    def open_to_all():
        os.umask(0)

    path, redirected = tmp_path / "a.agx", tmp_path / "b.agx"
    for _ in "new", "old":
        trace(path, AGXKIT, "run", TRIANGLE, preexec_fn=open_to_all)
        assert is_private(path)
        path.chmod(0o666)
    run("sh", "-c", f"{AGXKIT} sim {AGXKIT} trace -o /dev/fd/3 {AGXKIT} info 3>{redirected}",
        preexec_fn=open_to_all)
    replay(path, "--png=pictures", preexec_fn=open_to_all)
    assert [is_private(file) for file in [redirected, *tmp_path.glob("pictures/*")]] == [True] * 3
