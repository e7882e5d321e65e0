"""`agxkit replay`."""
import json
import struct

import numpy
import pytest

import capture_file
from capture_file import PAGE, PAGE_B, Record, Type
from captures import (BASE, DISPATCH, EIO, LINK, TERMINATE, TRIANGLE, compute, pixels, replay,
                      trace, write)
from harness import AGXKIT, interrupt_at, run


def change_the_picture(records, by):
    """Changes the red of the first pixel that the job stored."""
    submit = next(n for n, record in enumerate(records) if record.type == Type.SUBMIT)
    page = next(record for record in records[submit:] if record.type == Type.PAGE and
                record.payload[PAGE.size:].startswith(b"\0\0\xff\xff"))
    page.payload = page.payload[:PAGE.size] + bytes([by]) + page.payload[PAGE.size + 1:]
    return records


def from_hardware(records):
    device = next(record for record in records if record.type == Type.DEVICE)
    device.payload = bytes(4) + device.payload[4:]
    return records


def test_verify_names_the_bytes_and_draws_them(triangle, tmp_path):
    path = write(tmp_path, change_the_picture(capture_file.read(triangle), 1))
    replay(path)
    text = replay(path, "--verify", status=1).stdout
    assert "submit 1 differs: render1-colour0: 1 pixel by up to 1, from (0, 0)" in text
    assert "1 byte in 1 page, from address 0x2000000000" in text
    assert "recorded 01 00 ff ff" in text and "replayed 00 00 ff ff" in text
    recorded, replayed, mask = numpy.hsplit(pixels(tmp_path / "submit0001-difference.png"), 3)
    assert (recorded != replayed).sum() == 1 and mask[0, 0, 0] == mask[..., :3].sum() == 255


def test_verify_names_the_first_submit_and_earlier_ones_can_be_skipped(frames, tmp_path):
    records = capture_file.read(frames)
    results = [n for n, record in enumerate(records) if record.type == Type.RESULT]
    for number in 12, 7:
        page = next(record for record in records[results[number - 1]::-1]
                    if record.type == Type.PAGE and len(record.payload) > PAGE_B)
        page.payload = page.payload[:-1] + b"\x55"
    path = write(tmp_path, records)
    assert "submit 7 differs" in replay(path, "--verify", status=1).stdout
    assert "submit 12 differs" in replay(path, "--verify", "--submit=8-", status=1).stdout
    assert "4 identical" in replay(path, "--verify", "--submit=8-11").stdout


def test_between_devices_attachments_have_a_tolerance(triangle, tmp_path):
    path = write(tmp_path, from_hardware(change_the_picture(capture_file.read(triangle), 2)))
    assert "attachments: 2 within 2/255" in replay(path, "--verify").stdout
    replay(path, "--tolerance=1", status=1)
    replay(path, "--exact", status=1)
    path = write(tmp_path, from_hardware(change_the_picture(capture_file.read(triangle), 3)))
    assert "1 pixel by up to 3" in replay(path, "--verify", status=1).stdout


def test_a_fence_that_differs(tmp_path):
    done = replay(write(tmp_path, compute(TERMINATE, 0, result=EIO)), "--verify", status=1)
    assert "its fence has no error, and had EIO in the recording" in done.stdout


def change_a_word(records):
    """Changes the last byte of the last page that the job wrote."""
    result = next(n for n, record in enumerate(records) if record.type == Type.RESULT)
    assert records[result - 1].type == Type.PAGE
    records[result - 1].payload = records[result - 1].payload[:-1] + b"\x55"
    return records


@pytest.mark.parametrize("options", [
    ["--verify"], ["--tolerance=255"], ["--exact", "--tolerance=0"], ["--tolerance=0", "--exact"],
    ["--exact", "--attachments-only", "--verify"]])
def test_a_compute_result_that_differs_between_devices_fails(options, tmp_path):
    trace(tmp_path / "store.agx", AGXKIT, "ioctl", DISPATCH)
    records = from_hardware(capture_file.read(tmp_path / "store.agx"))
    done = replay(write(tmp_path, records), "--json", *options)
    assert json.loads(done.stdout)["result"] == "pass"
    done = replay(write(tmp_path, change_a_word(records)), "--json", *options, status=1)
    report = json.loads(done.stdout)
    assert (report["result"], report["difference"]["address"]) == ("fail", BASE + PAGE_B - 1)
    assert report["exact"] == ("--exact" in options)


def test_a_tolerance_covers_an_attachment_and_not_what_shares_its_submit(triangle, tmp_path):
    records = from_hardware(change_the_picture(capture_file.read(triangle), 1))
    replay(write(tmp_path, records), "--exact", "--tolerance=2", status=1)
    submit = next(n for n, record in enumerate(records) if record.type == Type.SUBMIT)
    draw = next(record for record in records[submit:] if record.type == Type.PAGE and
                struct.pack("<III", 3, 1, 0) in record.payload[PAGE.size:])
    draw.payload = draw.payload[:-1] + b"\x55"
    path = write(tmp_path, records)
    assert "outside its attachments, 1 byte in 1 page" in replay(path, "--verify", status=1).stdout
    assert "other bytes that differ: 1" in replay(path, "--attachments-only").stdout


def test_verifying_nothing_is_no_pass(tmp_path):
    records = compute(TERMINATE, 0)
    assert "no attachment" in replay(write(tmp_path, records), "--attachments-only",
                                     status=77).stderr
    path = write(tmp_path, [*records[:-3], records[-1]])
    assert "no submit could be compared" in replay(path, "--verify", status=77).stderr
    assert "no submit was run" in replay(path, status=77).stderr


@pytest.mark.parametrize("outcome", [2, 3], ids=["unfinished", "overlapped"])
def test_a_submit_that_cannot_be_compared_is_no_pass(outcome, tmp_path):
    *records, end = compute(TERMINATE, 0)
    result = Record(Type.RESULT, struct.pack("<II", outcome, 0))
    path = write(tmp_path, [*records, records[-2], result, end])
    report = json.loads(replay(path, "--verify", "--json", status=1).stdout)
    assert (report["result"], report["compared"], report["not_compared"]) == ("fail", 1, 1)
    replay(path, "--verify", "--submit=1")
    replay(path)


@pytest.mark.parametrize("words", ["cat a.agx | {} -", "{} - <a.agx", "{} <(cat a.agx)",
                                   "cat a.agx | agxkit sim {} /dev/stdin"])
def test_a_pipe_gives_the_chip_and_soft_faults_too(words, tmp_path):
    trace(tmp_path / "a.agx", AGXKIT, "run", TRIANGLE, sim=["--chip=G13C", "--soft-faults"])
    words = words.replace("agxkit", str(AGXKIT)).format(f"{AGXKIT} replay --device=model --verify")
    done = run("bash", "-c", words, cwd=tmp_path)
    assert "1 identical" in done.stdout and "it was recorded" not in done.stderr


def test_replay_takes_the_chip_of_the_recording(tmp_path):
    trace(tmp_path / "max.agx", AGXKIT, "run", TRIANGLE, sim=["--chip=G13C"])
    assert "G13C" in replay(tmp_path / "max.agx", "--verify", "--strict").stderr
    assert "recorded on chip 0x6001" in replay(tmp_path / "max.agx", "--chip=G13G").stderr


def test_replay_takes_the_model_s_options(triangle, tmp_path):
    assert "compute" in replay(triangle, "--strict", "--stats").stderr
    done = replay(write(tmp_path, compute(LINK, 0)), "--timeout=0.1", status=1)
    assert "submit 1: failed with ETIMEDOUT" in done.stderr


def test_a_replayed_shader_cannot_store_past_its_buffer(tmp_path):
    trace(tmp_path / "store.agx", AGXKIT, "ioctl", DISPATCH)
    records = capture_file.read(tmp_path / "store.agx")
    for record in records:
        record.payload = record.payload.replace(struct.pack("<Q", BASE + 0x400),
                                                struct.pack("<Q", BASE + PAGE_B))
    assert "write of 0x100004000" in replay(write(tmp_path, records), status=1).stderr


def test_replay_cannot_tell_zeros_from_a_page_that_was_never_written(tmp_path):
    kernels = "".join(f"#agxkit [code {name}]\n{code}\nstop\ntrap\n" for name, code in [
        ("idle", "wait"), ("load", "device_load r1, du0, 0, format=i32, mask=1\nwait")])
    (tmp_path / "a.shader_test").write_text(
        f"{kernels}#agxkit [words data 32768]\n[require]\nGL >= 2.0\n[test]\n"
        "#agxkit dispatch @idle 1 1\n#agxkit dispatch @load 1 1 @data+16384\n")
    trace(tmp_path / "a.agx", AGXKIT, "run", tmp_path / "a.shader_test")
    replay(tmp_path / "a.agx", "--strict")


def test_a_long_submit_shows_progress(tmp_path):
    path = write(tmp_path, compute(LINK, 0))
    assert interrupt_at("submit 1, ", "replay", "--device=model", path) == b""
