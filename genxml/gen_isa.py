#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Turns isa.xml into the enums and tables that userspace/isa/ interprets."""
import argparse
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path

Bits = list[int]
Fixed = dict[int, int]

ZERO_BIT = 127  # past the end of every instruction
MEMBERS = ("value", "size", "cache", "discard", "abs", "neg", "sx")
BANNER = "/* Generated from genxml/isa.xml. */\n"


def parse_bits(text: str, tail: int) -> Bits:
    bits: Bits = []
    for word in text.split():
        if word == "zero":
            bits.append(ZERO_BIT)
        elif word.startswith("x"):
            first = tail - 4 - 2 * int(word[1:])
            bits += [first, first + 1]
        else:
            low, _, high = word.partition("-")
            bits += range(int(low), int(high or low) + 1)
    return bits


def fix(bits: Bits, value: int) -> Fixed:
    if value >> len(bits):
        raise ValueError(f"{value:#x} does not fit in bits {bits}")
    return {bit: value >> i & 1 for i, bit in enumerate(bits)}


def c_pattern(fixed: Fixed) -> str:
    def literal(value: int) -> str:
        return f"ISA_BITS({value >> 64:#x}, {value & (1 << 64) - 1:#x})"
    mask = sum(1 << bit for bit in fixed)
    value = sum(on << bit for bit, on in fixed.items())
    return f"{{ {literal(mask)}, {literal(value)} }}"


def c_array(kind: str, items: list[str]) -> str:
    """A pointer and a count."""
    if not items:
        return "NULL, 0"
    return f"(const {kind}[]){{ {', '.join(items)} }}, {len(items)}"


def c_field(owner: str, name: str, bits: Bits, enum: str = "", signed: bool = False) -> str:
    positions = c_array("uint8_t", [str(bit) for bit in bits])
    values = f"isa_{enum}_values" if enum else "NULL"
    return f'{{ "{name}", offsetof(struct {owner}, {name}), {positions}, {values}, {signed:d} }}'


def c_case(case: ET.Element, parts: dict[str, Bits]) -> str:
    fixed: Fixed = {}
    names = {**parts, "zero": [ZERO_BIT]}
    letters: dict[str, Bits] = {}
    for part, pattern in case.attrib.items():
        if part in MEMBERS or part in ("file", "signed"):
            continue
        for bit, symbol in zip(parts[part], reversed(pattern), strict=True):
            if symbol in "01":
                fixed[bit] = int(symbol)
            elif symbol != ".":
                letters.setdefault(symbol, []).append(bit)
    names.update(letters)

    constants = [f".file = ISA_{case.attrib['file'].upper()}"]
    fields = []
    for member in MEMBERS:
        source = case.get(member, "")
        if source.isdigit():
            constants.append(f".{member} = {source}")
        elif source or member in parts:
            bits = [bit for name in (source or member).split() for bit in names[name]]
            fields.append(c_field("isa_operand", member, bits, signed="signed" in case.attrib))
    return (f"\n\t\t{{ {c_pattern(fixed)}, {{ {', '.join(constants)} }}, "
            f"{c_array('struct isa_field', fields)} }}")


@dataclass
class Isa:
    root: ET.Element

    def named(self, tag: str, name: str) -> ET.Element:
        element = self.root.find(f"{tag}[@name='{name}']")
        if element is None:
            raise ValueError(f"no {tag} is called {name}")
        return element

    def cases(self, name: str) -> list[ET.Element]:
        element = self.named("format", name)
        parent = element.get("extends")
        return (self.cases(parent) if parent else []) + list(element)

    def c_operand(self, element: ET.Element, tail: int) -> str:
        slot = element.get("slot")
        spec = {**(self.named("slot", slot).attrib if slot else {}), **element.attrib}
        parts = {key: parse_bits(text, tail) for key, text in spec.items()
                 if key not in ("name", "slot", "format")}
        cases = [c_case(case, parts) for case in self.cases(spec["format"])]
        return f"\n\t{{ {c_array('struct isa_case', cases)} }}"

    def c_op(self, family: ET.Element, op: ET.Element) -> str:
        sizes = [int(size) for size in family.attrib["size"].split()]
        tail = int(family.get("tail", 8 * sizes[-1]))
        fixed = fix(parse_bits(family.get("opcode", ""), tail), int(op.get("code", "0"), 0))
        for term in filter(None, family.get("fixed", "").split(",")):
            bits, value = term.split("=")
            fixed |= fix(parse_bits(bits, tail), int(value, 0))

        roles = [(op.get(e.tag, e.tag), e) for e in family]
        dests = [self.c_operand(e, tail) for role, e in roles if role == "dest"]
        sources = [self.c_operand(e, tail) for role, e in roles if role == "src"]
        fields = ["\n\t" + c_field("isa_instr", e.attrib["name"],
                                   parse_bits(e.attrib["bits"], tail), e.get("enum", ""),
                                   "signed" in e.attrib) for e in family.iter("field")]
        name = op.attrib["name"]
        return (f'[ISA_OP_{name.upper()}] = {{ "{name}", {c_pattern(fixed)}, {sizes[0]}, '
                f"{sizes[-1]}, {family.get('length', 15)}, {family.get('usual') == 'long':d}, "
                f"{len(dests)}, {c_array('struct isa_cases', dests + sources)}, "
                f"{c_array('struct isa_field', fields)} }},\n")

    def enums(self) -> dict[str, list[list[str]]]:
        return {e.attrib["name"]: [pair.split("=") for pair in e.attrib["values"].split()]
                for e in self.root.iter("enum")}

    def header(self) -> str:
        ops = "".join(f"\tISA_OP_{op.attrib['name'].upper()},\n" for op in self.root.iter("op"))
        text = f"{BANNER}#pragma once\n\nenum isa_op {{\n{ops}\tISA_OP_COUNT\n}};\n"
        for enum, values in self.enums().items():
            lines = "".join(f"\tISA_{enum.upper()}_{name.upper()} = {value},\n"
                            for name, value in values)
            text += f"\nenum isa_{enum} {{\n{lines}}};\n"
        types = {e.attrib["name"]: f"enum isa_{e.attrib['enum']}" if "enum" in e.attrib else
                 "int32_t" if "signed" in e.attrib else "uint32_t"
                 for e in self.root.iter("field")}
        members = " \\\n".join(f"\t{kind} {name};" for name, kind in types.items())
        jumps = " || ".join(f"(op) == ISA_OP_{op.attrib['name'].upper()}"
                            for op in self.root.iterfind("family/field[@name='distance']/../op"))
        return (f"{text}\n#define ISA_INSTR_FIELDS \\\n{members}\n"
                f"\n/* Whether it has a `distance`. */\n#define isa_has_target(op) ({jumps})\n")

    def source(self) -> str:
        text = f'{BANNER}#include "isa/table.h"\n\n'
        for enum, values in self.enums().items():
            items = "".join(f'{{ "{name}", {value} }}, ' for name, value in values)
            text += f"static const struct isa_value isa_{enum}_values[] = {{ {items}{{ 0 }} }};\n"
        ops = "".join(self.c_op(family, op) for family in self.root.iter("family")
                      for op in family.iter("op"))
        return f"{text}\nconst struct isa_form isa_forms[ISA_OP_COUNT] = {{\n{ops}}};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("xml", "header", "source"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    isa = Isa(ET.parse(args.xml).getroot())
    args.header.write_text(isa.header())
    args.source.write_text(isa.source())


if __name__ == "__main__":
    main()
