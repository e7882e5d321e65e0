# SPDX-License-Identifier: MIT
"""Reads and checks the XML descriptions of G13's layouts. docs/layouts.md gives the schema."""
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from typing import Iterator

PLAIN_TYPES = ("uint", "bool", "hex", "address", "float")
FIELD_ATTRIBUTES = {"name", "bits", "type", "shift", "minus", "groups", "log2", "fixed", "if",
                    "doc"}


@dataclass
class Enum:
    name: str
    doc: str
    values: dict[str, int]


@dataclass
class Piece:
    """A run of a field's bits that lies within one 32-bit word."""
    word: int
    word_bit: int
    field_bit: int
    width: int

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1


@dataclass
class Field:
    name: str
    doc: str
    type: str
    enum: Enum | None
    pieces: list[Piece]
    shift: int
    minus: int
    groups: int
    log2: bool
    fixed: int | None
    condition: str

    @property
    def width(self) -> int:
        return sum(piece.width for piece in self.pieces)


@dataclass
class Layout:
    name: str
    doc: str
    size_B: int
    fields: list[Field]

    @property
    def words(self) -> int:
        return (self.size_B + 3) // 4

    @property
    def members(self) -> list[Field]:
        return [field for field in self.fields if field.fixed is None]

    def pieces_of(self, word: int) -> Iterator[tuple[Field, Piece]]:
        return ((field, piece) for field in self.fields for piece in field.pieces
                if piece.word == word)

    def reserved(self, word: int) -> int:
        mask = 0xffffffff
        for _, piece in self.pieces_of(word):
            mask &= ~(piece.mask << piece.word_bit)
        return mask


def read_pieces(bits: str, size_B: int) -> list[Piece]:
    pieces = []
    field_bit = 0
    for run in bits.split(","):
        first, last = int(run.split("-")[0]), int(run.split("-")[-1])
        if not first <= last < size_B * 8:
            raise ValueError(f"bits {run} are reversed or outside the layout")
        while first <= last:
            width = min(last, first | 31) - first + 1
            pieces.append(Piece(first // 32, first % 32, field_bit, width))
            first += width
            field_bit += width
    return pieces


def read_field(node: ET.Element, size_B: int, enums: dict[str, Enum]) -> Field:
    if unknown := node.attrib.keys() - FIELD_ATTRIBUTES:
        raise ValueError(f"unknown attribute {min(unknown)}")
    bits = node.attrib["bits"]
    kind = node.get("type", "uint" if "-" in bits else "bool")
    enum = None if kind in PLAIN_TYPES else enums[kind]
    fixed = None
    if text := node.get("fixed"):
        fixed = enum.values[text] if enum else int(text, 0)
    return Field(node.attrib["name"], node.get("doc", ""), kind, enum, read_pieces(bits, size_B),
                 shift=int(node.get("shift", 0)), minus=int(node.get("minus", 0)),
                 groups=int(node.get("groups", 0)), log2="log2" in node.attrib, fixed=fixed,
                 condition=node.get("if", ""))


def read(paths: list[str]) -> tuple[list[Enum], list[Layout]]:
    roots = {path: ET.parse(path).getroot() for path in paths}
    enums = {}
    for root in roots.values():
        for node in root.iter("enum"):
            values = {value.attrib["name"]: int(value.attrib["is"], 0) for value in node}
            enums[node.attrib["name"]] = Enum(node.attrib["name"], node.get("doc", ""), values)

    layouts = []
    for path, root in roots.items():
        for node in root.iter("layout"):
            layout = Layout(node.attrib["name"], node.get("doc", ""), int(node.attrib["bytes"]), [])
            for child in node:
                try:
                    layout.fields.append(read_field(child, layout.size_B, enums))
                except (KeyError, ValueError) as error:
                    raise SystemExit(f"{path}: {layout.name}.{child.get('name')}: {error!r}")
            layouts.append(layout)
    return list(enums.values()), layouts
