"""`agxkit decode`."""
import re
import struct

import pytest

from capture_file import PAGE_B, Record, Type
from captures import (BARRIER, BASE, CALL, LINK, RETURN, TERMINATE, TRIANGLE, compute, cycle_script,
                      decoded, trace, write)
from harness import AGXKIT, agxkit


def test_decode_follows_calls_and_marks_what_the_gpu_wrote(triangle):
    lines = decoded(triangle)
    names = [line["name"] for line in lines]
    call = next(n for n, line in enumerate(lines) if "with_return" in line.get("fields", ()))
    assert names[call:call + 5] == ["vdm_link", "vdm_index_list", "draw", "vdm_barrier",
                                    "vdm_terminate"]
    assert [line["fields"] for line in lines if "gpu_written" in line] == \
        [{"count": 3, "instances": 1, "start": 0}]
    assert "st_var r3, 3, last=1" in names
    assert next(line for line in lines if line["name"] == "pbe")["fields"]["width"] == 64


def test_two_runs_decode_alike_and_a_change_shows_alone(triangle, tmp_path):
    (tmp_path / "changed.shader_test").write_text(
        TRIANGLE.read_text().replace("ppp_cull depth_clip", "ppp_cull depth_clip front"))
    trace(tmp_path / "changed.agx", AGXKIT, "run", tmp_path / "changed.shader_test")
    old, new = (agxkit("decode", path).stdout.splitlines()
                for path in (triangle, tmp_path / "changed.agx"))
    assert [b.split()[1:3] for a, b in zip(old, new, strict=True) if a != b] == [["cull", "front"]]
    for options, has_addresses in ([], True), (["--no-addresses"], False):
        text = agxkit("decode", *options, triangle).stdout
        assert bool(re.search(r"(target=|  )0x20\w{8}", text)) == has_addresses


def test_filters(frames, tmp_path):
    assert re.findall(r"^submit number=(\d+)", agxkit("decode", "--submit=3-4", frames).stdout,
                      re.M) == ["3", "4"]
    assert "submit" not in agxkit("decode", "--failed", frames).stdout
    assert "the last is 20" in agxkit("decode", "--submit=21", frames, status=2).stderr
    assert "mapping flags=READ " in agxkit("decode", "--submit=1", "--mappings", frames).stdout
    with frames.open("rb") as file:
        script = agxkit("decode", "--ioctls", "-", stdin=file).stdout

    # A script has no memory, so its jobs fault.
    done = agxkit("ioctl", "--device=model", "-", input=script.replace("status=1", "status=-5"))
    assert done.stdout.count("SUBMIT") == 20


@pytest.mark.parametrize("words, problem", [
    ([BARRIER, LINK, 0], "the stream never ends"),
    ([LINK, 16, 0, 0, BARRIER, LINK, 16], "the stream never ends"),
    ([CALL, 0], "calls are nested"),
    ([RETURN, 0], "a Return outside a call"),
    ([LINK, PAGE_B], "not mapped"),
    ([LINK, 2], "not word-aligned"),
    ([0xe0000000], "cdm_header.block cannot be 0x7"),
    ([BARRIER | 1 << 21, TERMINATE], "reserved bit 21"),
    ([0, 0x1000, 1, 1, 1, 1, 1, 1, TERMINATE], "no USC word has the tag 0x00"),
])
def test_decode_names_what_is_wrong_with_a_stream(words, problem, tmp_path):
    lines = decoded(write(tmp_path, compute(*words)), status=1)
    assert [problem in line["problem"] for line in lines if "problem" in line] == [True]


def test_one_subroutine_called_twice_is_no_cycle(tmp_path):
    agxkit("decode", write(tmp_path, compute(CALL, 24, CALL, 24, TERMINATE, 0, RETURN, 0)))


def test_a_stream_of_256_gib_is_given_up(tmp_path):
    repeated = Record(Type.MAP, struct.pack("<IIIIQQQ", 1, 0, 10, 2, 0, 1 << 38, BASE))
    path = write(tmp_path, compute(*[BARRIER] * (PAGE_B // 4), mappings=[repeated]))
    assert "launch or draw nothing" in agxkit("decode", path, status=1).stdout[-200:]


def test_a_failed_submit_of_ours_comes_with_its_errno_and_its_words(tmp_path):
    script = cycle_script(tmp_path / "cycle.shader_test")
    lines = agxkit("run", "--timeout=0.1", script, status=1).stderr.splitlines()
    assert "(ETIMEDOUT)" in lines[-1] and "never ends" in lines[-2] and "cdm_link" in lines[-3]
