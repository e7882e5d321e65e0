# SPDX-License-Identifier: MIT
"""Takes captures apart and puts them together, as docs/capture-format.md describes them."""
import struct
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

PAGE_B = 16384
HEADER = b"AGXKCAP\n" + struct.pack("<II", 1, 0)
CORE_DUMP_HEADER = b"AGXKCAP\n" + struct.pack("<II", 1, 1)
RECORD = struct.Struct("<III")
PAGE = struct.Struct("<IIII")
ZEROS, BYTES, KEEP, SLOT = range(4)

Type = IntEnum("Type", "END NOTE PROCESS EXIT DEVICE IOCTL VM VM_FREE BUFFER BUFFER_FREE MAP PAGE "
                       "SUBMIT TIMESTAMP RESULT GAP")


@dataclass
class Record:
    type: int
    payload: bytes = b""
    process: int = 1


def plain(path: Path) -> bytes:
    return subprocess.check_output(["zstd", "-dcf", path])


def read(path: Path) -> list[Record]:
    return split(plain(path))


def split(data: bytes) -> list[Record]:
    """Each page that is not zeros comes with its own bytes, so that it can be changed alone."""
    at, records = len(HEADER), []
    slots: dict[int, bytes] = {}
    while at < len(data):
        kind, size, process = RECORD.unpack_from(data, at)
        at += RECORD.size + size
        payload = data[at - size:at]
        if kind == Type.PAGE:
            buffer, index, source, slot = PAGE.unpack_from(payload)
            if source == KEEP:
                slots[slot] = payload[PAGE.size:]
            if source in (KEEP, SLOT):
                payload = PAGE.pack(buffer, index, BYTES, 0) + slots[slot]
        records.append(Record(kind, payload, process))
    return records


def join(records: Iterable[Record], header: bytes = HEADER) -> bytes:
    return header + b"".join(RECORD.pack(record.type, len(record.payload), record.process) +
                             record.payload for record in records)
