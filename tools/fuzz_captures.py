# SPDX-License-Identifier: MIT
"""Seeds for the fuzz targets that read captures, submits and ioctl scripts."""
import json
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import capture_file
from capture_file import PAGE, Record, Type
from paths import AGXKIT, BUILD, IN_ROOT, TOP

DISPATCH = TOP / "examples/ioctl/dispatch.ioctl"
PROGRAMS: list[list[str | Path]] = [
    [AGXKIT, "ioctl", DISPATCH],
    [AGXKIT, "run", TOP / "examples/bare/triangle.shader_test"],
    [BUILD / "igt-tests/asahi_prime", "--run-subtest", "between-files"],
    [BUILD / "igt-tests/asahi_timestamps", "--run-subtest", "render"],
    [IN_ROOT, "shader_runner", TOP / "tests/data/textured.shader_test", "-auto", "-fbo"],
]
SUBMIT = struct.Struct("<IIQ")
PIECE = struct.Struct("<QH")
KEPT_RESULT_B = 256


def agxkit(*args: str | Path) -> bytes:
    return subprocess.run([AGXKIT, *args], capture_output=True, check=True).stdout


def captures() -> Iterator[tuple[int, Path]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "seed.agx")
        for number, program in enumerate(PROGRAMS):
            agxkit("sim", "--", AGXKIT, "trace", "-o", path, "--", *program)
            yield number, path


def shortened(records: list[Record]) -> Iterator[Record]:
    """The target fills pages up with zeros. Of what a job wrote, only the start is kept."""
    in_submit = False
    for record in records:
        in_submit = record.type == Type.SUBMIT or in_submit and record.type != Type.RESULT
        if record.type == Type.PAGE and len(record.payload) > PAGE.size:
            page = record.payload[PAGE.size:].rstrip(b"\0")
            kept = page[:KEPT_RESULT_B] if in_submit else page
            record.payload = record.payload[:PAGE.size] + kept
        yield record


def seed_capture(folder: Path) -> None:
    for number, path in captures():
        records = list(shortened(capture_file.read(path)))
        (folder / f"{number}.agx").write_bytes(path.read_bytes())
        (folder / f"{number}.plain").write_bytes(capture_file.join(records))
        (folder / f"{number}.memory").write_bytes(
            capture_file.join(record for record in records if record.type != Type.IOCTL))


def seed_decode(folder: Path) -> None:
    """Each submit, with just the bytes that the decoder reads."""
    for number, path in captures():
        submits = [record.payload for record in capture_file.read(path)
                   if record.type == Type.SUBMIT]
        for index, submit in enumerate(submits, 1):
            pieces = [(SUBMIT.unpack_from(submit)[2], submit[SUBMIT.size:])]
            for line in json.loads(agxkit("decode", "--json", f"--submit={index}", path))["lines"]:
                start, last = pieces[-1]
                if "bytes" in line and line["address"] == start + len(last):
                    pieces[-1] = start, last + bytes.fromhex(line["bytes"])
                elif "bytes" in line:
                    pieces.append((line["address"], bytes.fromhex(line["bytes"])))
            (folder / f"{number}-{index}").write_bytes(
                b"".join(PIECE.pack(address, len(data)) + data for address, data in pieces))


def seed_ioctl(folder: Path) -> None:
    (folder / "example").write_bytes(DISPATCH.read_bytes())
    for number, path in captures():
        (folder / str(number)).write_bytes(agxkit("decode", "--ioctls", path))
