"""Captures that are cut short, damaged, wrong or large."""
import json
import random
import resource
import struct
import subprocess

import pytest

import capture_file
from capture_file import PAGE, PAGE_B, Record, Type
from captures import BASE, TERMINATE, TRIANGLE, compute, replay, write
from harness import TOP, agxkit, memory_cap


def test_a_file_cut_anywhere_opens_up_to_there(frames, tmp_path):
    for data in frames.read_bytes(), capture_file.plain(frames):
        counts = []
        for size in range(len(data) // 5, len(data), len(data) // 7):
            (tmp_path / "cut.agx").write_bytes(data[:size])
            done = replay(tmp_path / "cut.agx", "--verify", "--json", status=1)
            counts.append(json.loads(done.stdout)["compared"])
            assert "was cut short" in done.stderr
        assert counts == sorted(counts) and len(set(counts)) > 3


OLD = TOP / "tests/data/triangle-v1.agx"
COMMANDS = [["decode"], ["decode", "--submit=1"], ["replay", "--device=model"],
            ["replay", "--device=model", "--verify"],
            ["replay", "--device=model", "--verify", "--submit=1"]]


def statuses(data, tmp_path, commands):
    (tmp_path / "made.agx").write_bytes(data)
    return {agxkit(*command, "made.agx", cwd=tmp_path, status=None).returncode
            for command in commands}


def test_a_cut_at_any_record_is_no_pass(triangle, tmp_path):
    records = capture_file.read(triangle)
    result = next(n for n, record in enumerate(records) if record.type == Type.RESULT)
    assert statuses(capture_file.join(records), tmp_path, COMMANDS) == {0}
    for count in range(len(records)):
        commands = COMMANDS if count in (result, result + 1, len(records) - 1) else COMMANDS[:1]
        assert statuses(capture_file.join(records[:count]), tmp_path, commands) == {1}


@pytest.mark.parametrize("is_old", [False, True])
def test_a_cut_in_the_last_bytes_is_no_pass(is_old, triangle, tmp_path):
    data = (OLD if is_old else triangle).read_bytes()
    assert statuses(data, tmp_path, COMMANDS) == {0}
    for lost in range(1, 64):
        assert statuses(data[:-lost], tmp_path, COMMANDS if lost < 3 else COMMANDS[:1]) == {1}


def test_bytes_after_the_end_are_damage(triangle, tmp_path):
    for data in triangle.read_bytes(), capture_file.plain(triangle), OLD.read_bytes():
        for tail in data, b"\0":
            assert statuses(data + tail, tmp_path, COMMANDS[1::2]) == {2}


def test_no_flipped_bit_passes(triangle, tmp_path):
    """zstd itself misses flips in a frame's header and in the unused parts of its tables."""
    data = triangle.read_bytes()
    bits = [*range(80), *range(8 * (len(data) - 48), 8 * len(data)),
            *random.Random(1).sample(range(8 * len(data)), 400)]
    for n, bit in enumerate(bits):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        commands = COMMANDS[:1] if n % 40 else [[*COMMANDS[3], "--timeout=2"]]
        assert statuses(flipped, tmp_path, commands) <= {1, 2}, bit


def test_damage_is_never_a_difference_of_the_gpu(frames, tmp_path):
    data = frames.read_bytes()
    for at in range(len(data) // 10, len(data), len(data) // 30):
        (tmp_path / "bad.agx").write_bytes(data[:at] + bytes([data[at] ^ 4]) + data[at + 1:])
        done = replay(tmp_path / "bad.agx", "--verify", "--timeout=2", status=None)
        assert "differs" not in done.stdout or "cut short" in done.stderr


def test_a_damaged_tail_keeps_the_submits_before_it(frames, tmp_path):
    data = frames.read_bytes()
    for size in range(len(data) // 2, len(data), len(data) // 12):
        counts = []
        for tail in b"", bytes(96):
            (tmp_path / "cut.agx").write_bytes(data[:size] + tail)
            counts.append(agxkit("decode", tmp_path / "cut.agx", status=None).stdout.count(
                "submit number="))
        assert counts[1] >= counts[0] > 0


def mapping(flags, offset, size, address=2 * BASE, buffer=2):
    return Record(Type.MAP, struct.pack("<IIIIQQQ", 1, 0, flags, buffer, offset, size, address))


@pytest.mark.parametrize("record, message", [
    (mapping(6, 0, 2 * PAGE_B), "reaches outside buffer 2"),
    (mapping(6, PAGE_B, PAGE_B), "reaches outside buffer 2"),
    (mapping(6, 2**64 - PAGE_B, 2 * PAGE_B), "reaches outside buffer 2"),
    (mapping(14, PAGE_B, PAGE_B), "reaches outside buffer 2"),
    (mapping(14, 0, 2**64 - PAGE_B), "no VM can map"),
    (mapping(6, 4, PAGE_B), "no VM can map"),
    (mapping(6, 0, PAGE_B, buffer=3), "there is no buffer 3"),
    (Record(Type.PAGE, PAGE.pack(2, 1, 0, 0)), "page 1 is outside buffer 2"),
    (Record(Type.PAGE, PAGE.pack(2, 0, 1, 0) + bytes(PAGE_B + 1)), "a page of 16401 bytes"),
    (Record(Type.PAGE, PAGE.pack(2, 0, 3, 7)), "source 3 and slot 7"),
    (Record(Type.PAGE, PAGE.pack(2, 0, 2, 2048) + bytes(PAGE_B)), "slot 2048"),
    (Record(Type.PAGE, PAGE.pack(2, 0, 0, 0), process=2), "there is no buffer 2"),
    (Record(Type.BUFFER, struct.pack("<IIQ", 3, 0, 1 << 60)), "passes the limit"),
    (Record(Type.BUFFER, struct.pack("<IIQ", 2, 0, PAGE_B)), "id 2 is in use"),
    (Record(Type.VM_FREE), "cannot have 0 bytes"),
    (Record(Type.IOCTL, struct.pack("<IiIIQ", 1, 3, 0xffff6440, 0, 0)), "do not add up"),
    (Record(Type.RESULT, bytes(8)), "outside a submit"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_record_is_refused(record, message, tmp_path):
    path = write(tmp_path, compute(TERMINATE, 0, mappings=[record]))
    for done in agxkit("decode", path, status=2), replay(path, status=2):
        assert "made.agx: at uncompressed byte 132: " in done.stderr and message in done.stderr


def test_later_kinds_of_record_are_skipped(tmp_path):
    replay(write(tmp_path, compute(TERMINATE, 0, mappings=[Record(900, b"new")])), "--exact")


def test_what_is_no_capture(triangle, tmp_path):
    good = triangle.read_bytes()
    for data, message in [(b"", "nothing in it"), (TRIANGLE.read_bytes(), "not a capture"),
                          (b"AGXKCAP\n\2" + bytes(7), "version 2"),
                          (good[:-1] + bytes([good[-1] ^ 1]), "damaged"),
                          (capture_file.HEADER + b"\xff" * 12, "cannot have 4294967295 bytes")]:
        (tmp_path / "file").write_bytes(data)
        assert message in agxkit("decode", tmp_path / "file", status=2).stderr
    assert "Is a directory" in agxkit("decode", tmp_path, status=2).stderr


@pytest.mark.plain_build
def test_a_long_capture_is_read_in_bounded_memory(tmp_path):
    """96 MiB of different pages pass through 64 MiB of memory."""
    records = compute(TERMINATE, 0, size=2 * PAGE_B)
    start, submit = records[:-3], records[-3:-1]
    frames = [record for frame in range(6144) for record in [
        Record(Type.PAGE, PAGE.pack(2, 1, capture_file.KEEP, frame % 2048) +
               struct.pack("<I", frame) * (PAGE_B // 4)), *submit]]
    subprocess.run(["zstd", "-1", "-o", tmp_path / "long.agx"], check=True,
                   input=capture_file.join([*start, *frames, Record(Type.END)]))
    done = agxkit("decode", tmp_path / "long.agx",
                  preexec_fn=memory_cap(64 << 20, resource.RLIMIT_DATA))
    assert "submit number=6144" in done.stdout


@pytest.mark.plain_build
@pytest.mark.parametrize("kind", ["pages", "mappings"])
def test_more_than_the_process_may_hold_is_an_error(kind, tmp_path):
    if kind == "pages":
        records = [Record(Type.PAGE, PAGE.pack(2, index, capture_file.BYTES, 0) + b"\1" * PAGE_B)
                   for index in range(2048)]
    else:
        records = [mapping(6, 0, PAGE_B, 2 * BASE + index * PAGE_B) for index in range(300_000)]
    path = write(tmp_path, compute(TERMINATE, 0, mappings=records, size=2048 * PAGE_B))
    for command in ["decode"], ["replay", "--device=model"]:
        done = agxkit(*command, path, status=2,
                      preexec_fn=memory_cap(24 << 20, resource.RLIMIT_DATA))
        assert "made.agx: at uncompressed byte" in done.stderr and "more memory" in done.stderr
