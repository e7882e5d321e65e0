"""What looks like a race and is none, and races as they show under `trace` and `replay`."""
import re

import pytest

from harness import BUILD, agxkit, broken
from race_cases import (CASES, CHANGE, GET, GET_MIRRORED, GET_OR_ZERO, INDEX, PUT, READ, SAME_WORD,
                        STORE, WAIT, client, copy, ioctls, second_copy, two_kernels)
from scripts import Ioctl, controls, edit, kernel, run, setting, triangle

ADD = INDEX + "device_atomic _, r1, du0, 0, atomic=add, coherent=1"

BENIGN = {
    "other-bytes": ioctls(copy(0, 1), "WRITE handle=memory offset=8 words=[7]",
                          "READ handle=memory offset=4 count=1", WAIT),
    "same-value": ioctls(copy(0, 1), "WRITE handle=memory offset=4 words=[41]", WAIT),
    "a-later-job-changed-it": ioctls(copy(0, 1), second_copy(1, 2, waits=True), WAIT),
    "a-later-fence": ioctls(copy(0, 1), copy(2, 1, syncs="{handle=second}"),
                            WAIT.replace("first", "second"), READ, CHANGE),
    "two-readers": ioctls(copy(0, 1), second_copy(2, 1)),
    "a-polled-flag": ioctls(copy(0, 1), copy(2, 3), "READ handle=memory offset=8 -> words=[1]",
                            READ, CHANGE),
    "a-timeline-point": ioctls(
        copy(0, 1, syncs="{sync_type=TIMELINE_SYNCOBJ handle=first timeline_value=1}"),
        copy(2, 3, syncs="{sync_type=TIMELINE_SYNCOBJ handle=first timeline_value=2}"),
        "SYNCOBJ_TIMELINE_WAIT handles=[first] points=[2] timeout_nsec=+60s flags=WAIT_AVAILABLE",
        "SYNCOBJ_TRANSFER src_handle=first src_point=1 dst_handle=second",
        copy(1, 0, "two", "{handle=second}", 1)),
    "atomics": two_kernels(ADD, None, ADD),
    "all-store-then-load": kernel(INDEX + "mov_imm32 r2, 500\n" + SAME_WORD % "r2" + GET + STORE),
    "any-winner": kernel(INDEX + SAME_WORD % "r1"),
    "a-load-that-is-not-stored": kernel(PUT + "barrier\n" + PUT.replace("store r1", "store r3")
                                        + GET_MIRRORED),
    "a-store-in-the-other-branch": kernel(PUT + "barrier\n" + PUT.replace("store r1", "store r3")
                                          + GET_OR_ZERO % STORE),
    **{name: client(name) for name in ["the_first_poll_after_a_submit_fails",
                                       "overlapping_submits_of_two_processes_are_not_compared",
                                       "the_client_keeps_its_own_faults",
                                       "memory_in_place_of_a_mapping_is_left_alone"]},
}
SPANNING = [case for case in CASES if isinstance(case.breaks, Ioctl)]


@pytest.mark.parametrize("name", BENIGN)
def test_a_benign_race_is_not_accused(tmp_path, name):
    outcome = run(tmp_path, BENIGN[name], "--strict")
    assert (outcome.status, outcome.reports) == (0, []), outcome.output


def test_a_fence_covers_only_what_comes_before_it(tmp_path):
    script = ioctls(copy(0, 1), second_copy(2, 1), WAIT.replace("first", "second"), READ)
    assert [found["name"] for found in run(tmp_path, script).findings] == ["unwaited-access"]


def test_an_occlusion_counter_is_no_flag_to_poll(tmp_path):
    (tmp_path / "a").write_text("#agxkit [words counter 16384]\nu64 0\n" + triangle(
        *controls("visibility=counting"), *setting("isp_oclqry_base", "@counter"),
        "hex @draw 5", "uint @counter 1"))
    agxkit("run", "--device=model", tmp_path / "a")
    said = agxkit("run", "--device=model", tmp_path / "a", env=broken("never-waits"), status=1)
    assert re.search("rule unwaited-access: .* the other party is the occlusion count", said.stderr)


@pytest.mark.parametrize("part", [0, 290, 319])
def test_every_page_of_a_scattered_write_is_watched(tmp_path, part):
    """320 threads each write a word, 32 KiB apart."""
    script = kernel(INDEX + "mov_imm32 r3, 8192\nimad r1, r1, r3, 0\nmov_imm32 r2, 99\n" + STORE)
    (tmp_path / "a").write_text(edit(script, "data 16384", f"data {320 << 15}", "x=64", "x=320")
                                + f"#agxkit dump uint @data+{part << 15} 1\n")
    said = agxkit("run", "--device=model", tmp_path / "a", env=broken("never-waits"), status=1)
    assert "rule unwaited-access" in said.stderr


@pytest.mark.parametrize("case", SPANNING, ids=lambda case: case.rule)
def test_the_verdict_survives_trace_and_replay(tmp_path, case):
    path, capture = tmp_path / "script", tmp_path / "a.agx"
    for script, status in (case.breaks, 1), (case.keeps, 0):
        path.write_text(script)
        program = BUILD / "agxkit"
        runs = [agxkit("sim", "--", program, "trace", "-o", capture, "--", program, "ioctl", path,
                       status=status),
                agxkit("replay", "--device=model", capture, status=status)]
        assert [f"broken rule {case.rule}" in done.stderr for done in runs] == [status, status]
        agxkit("replay", "--device=model", "--waive", case.rule, capture)
