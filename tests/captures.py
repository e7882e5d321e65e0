"""Records, reads and makes captures."""
import json
import re
import struct

import numpy
from PIL import Image

import capture_file
from capture_file import PAGE, PAGE_B, Record, Type
from harness import AGXKIT, BUILD, TOP, agxkit

CLIENT = BUILD / "traced-client"
TRIANGLE = TOP / "examples/bare/triangle.shader_test"
DISPATCH = TOP / "examples/ioctl/dispatch.ioctl"
BASE = 1 << 32
EIO = 5
LINK, CALL, TERMINATE, BARRIER, RETURN = 0x20000001, 0x30000001, 0x40000000, 0x60000000, 0x80000000


def trace(path, *command, options=(), sim=(), **more):
    return agxkit("sim", *sim, "--", AGXKIT, "trace", "-o", path, *options, "--", *command, **more)


def replay(path, *options, **more):
    return agxkit("replay", "--device=model", *options, path, cwd=path.parent, **more)


def decoded(path, *options, **more):
    return json.loads(agxkit("decode", "--json", *options, path, **more).stdout)["lines"]


def submits(path, **more):
    return [line["fields"] for line in decoded(path, "--no-disassembly", **more)
            if line["name"] == "submit"]


def assert_replays_and_decodes(path):
    report = json.loads(replay(path, "--verify", "--json").stdout)
    assert report["exact"] and report["compared"] == report["submits"] > 0
    text = agxkit("decode", path).stdout
    assert text.count("\nsubmit number=") >= report["submits"] and ": stop\n" in text
    assert not re.search(r"PROBLEM|^note|^(\w+: )?0x\w{8}( |$)", text, re.M)


def pixels(path):
    return numpy.asarray(Image.open(path).convert("RGBA"))


def frames_script(path, count):
    """Each frame waits for the GPU."""
    path.write_text("[require]\nGL >= 2.0\nSIZE 64 64\n[test]\n" + "".join(
        f"clear color {frame / count} 0 0 1\nclear\nprobe rgba 0 0 {frame / count} 0 0 1\n"
        for frame in range(count)))
    return path


def write(tmp_path, records):
    (tmp_path / "made.agx").write_bytes(capture_file.join(records))
    return tmp_path / "made.agx"


def cycle_script(path):
    path.write_text("#agxkit [words cdm]\ncdm_barrier\ncdm_link target=@cdm\n"
                    "[require]\nGL >= 2.0\n[test]\n#agxkit submit compute @cdm\n")
    return path


def compute(*words, mappings=(), size=PAGE_B, result=0):
    """A capture of one compute stream, at the start of one buffer."""
    stream = struct.pack(f"<{len(words)}I", *words)
    return [Record(Type.VM, struct.pack("<IIQQ", 1, 0, 0x70 << 32, 0x71 << 32)),
            Record(Type.BUFFER, struct.pack("<IIQ", 2, 0, size)),
            Record(Type.MAP, struct.pack("<IIIIQQQ", 1, 0, 6, 2, 0, PAGE_B, BASE)), *mappings,
            Record(Type.PAGE, PAGE.pack(2, 0, capture_file.BYTES, 0) + stream.ljust(PAGE_B, b"\0")),
            Record(Type.SUBMIT, struct.pack("<IIQ4H2IQ", 1, 0, BASE, 1, 16, 0, 0, 0, 0, BASE)),
            Record(Type.RESULT, struct.pack("<II", 0, result)), Record(Type.END)]
