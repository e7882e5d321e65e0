"""The captures that the viewer's tests open. Each is recorded when a test first asks for it."""
import struct

import capture_file
from capture_file import PAGE, PAGE_B, Type
from captures import TRIANGLE, decoded, trace
from harness import AGXKIT, BUILD, IN_ROOT, TOP, run

SCRIPTS = {path.stem: path for path in [*(TOP / "tests/view/scenes").iterdir(), TRIANGLE,
                                        *(TOP / "tests/data").glob("*.shader_test")]}
MAP = struct.Struct("<IIIIQQQ")
# The first bytes of each level of `texture miptree`, and how many there are of them.
LEVELS = {0: 256, 256: 64, 384: 16, 512: 4}


def edit(path, edits):
    """Changes every recorded version of some memory. An edit is an address, a size and a function
    from the old bytes to the new."""
    records = capture_file.read(path)
    maps = [MAP.unpack(record.payload)[3:] for record in records if record.type == Type.MAP]
    for address, size, change in edits:
        buffer, at = next((buffer, offset + address - start)
                          for buffer, offset, length, start in maps
                          if buffer and 0 <= address - start < length)
        start = PAGE.size + at % PAGE_B
        for record in records:
            if record.type == Type.PAGE and PAGE.unpack_from(record.payload)[:3] == (
                    buffer, at // PAGE_B, capture_file.BYTES):
                old = record.payload
                record.payload = old[:start] + change(old[start:start + size]) + old[start + size:]
    return capture_file.join(records)


def opaque(path):
    """As from a driver that forgets that a discard needs a punch-through pass."""
    return edit(path, [(line["address"] + 3, 1, lambda top: bytes([top[0] & 0x1f]))
                       for line in decoded(path)
                       if line.get("fields", {}).get("pass_type") == "punch_through"])


def packed(path):
    """As from a driver that forgets that each mip level starts at a multiple of 128 bytes."""
    def pack(old):
        return b"".join(old[at:at + size] for at, size in LEVELS.items()).ljust(len(old), b"\0")

    address = next(line["fields"]["address"] for line in decoded(path)
                   if line["name"] == "texture" and line["fields"]["last_level"])
    return edit(path, [(address, 1024, pack)])


class Recordings:
    """`recordings["gl layers"]`. A name is a stack and a script or test, then perhaps a bug."""

    def __init__(self, folder):
        self.folder = folder

    def __getitem__(self, name):
        path = self.folder / f"{name.replace(' ', '-')}.agx"
        if not path.exists():
            self.record(path, *name.split())
        return path

    def record(self, path, stack, work, bug=None):
        if bug:
            path.write_bytes({"opaque": opaque, "packed": packed}[bug](self[f"{stack} {work}"]))
        elif stack == "vulkan":
            run(TOP / "tools/test-root", "apps", timeout=1800)
            trace(path, IN_ROOT, BUILD / "tests/vulkan/vulkan-tests", "G13G", f"{work}*")
        else:
            command = {"ours": [AGXKIT, "run", SCRIPTS[work]],
                       "gl": [IN_ROOT, "shader_runner", SCRIPTS[work], "-auto", "-fbo"]}[stack]
            trace(path, *command, sim=["--timeout=0.3"] * (work == "hang"),
                  status=int(work in ("hang", "mesa-fault")))
