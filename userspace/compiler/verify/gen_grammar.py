#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Turns the SPIR-V headers' machine-readable grammar into the tables of grammar.h."""
import argparse
import json
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

FORMS = {
    "IdResultType": "RESULT_TYPE", "IdResult": "RESULT", "LiteralString": "STRING",
    "LiteralContextDependentNumber": "NUMBER", "LiteralSpecConstantOpInteger": "OPCODE",
    "PairLiteralIntegerIdRef": "CASE", "PairIdRefLiteralInteger": "ID_AND_WORD",
    "PairIdRefIdRef": "TWO_IDS", "IdScope": "SCOPE", "IdMemorySemantics": "SEMANTICS",
    "Id": "ID", "Literal": "WORD", "ValueEnum": "CHOICE", "BitEnum": "MASK",
}
QUANTIFIERS = {None: "GRAMMAR_ONE", "?": "GRAMMAR_OPTIONAL", "*": "GRAMMAR_ANY"}


def number(entry: Entry) -> int:
    return int(str(entry.get("opcode", entry.get("value"))), 0)


def array(c_type: str, items: list[str]) -> str:
    """A pointer and a count."""
    return f"(const {c_type}[]){{ {', '.join(items)} }}, {len(items)}" if items else "NULL, 0"


def table(name: str, entries: list[Entry], kinds: dict[str, Entry]) -> str:
    capabilities = {alias: number(entry) for entry in kinds["Capability"]["enumerants"]
                    for alias in [entry["enumerant"], *entry.get("aliases", [])]}
    rows = []
    for value, entry in sorted({number(entry): entry for entry in reversed(entries)}.items()):
        operands = []
        for operand in entry.get("operands", entry.get("parameters", [])):
            kind = kinds[operand["kind"]]
            form = FORMS.get(kind["kind"]) or FORMS[kind["category"]]
            choices = f"&grammar_{kind['kind']}" if "enumerants" in kind else "NULL"
            operands.append(
                f"{{ GRAMMAR_{form}, {QUANTIFIERS[operand.get('quantifier')]}, {choices} }}")
        needs = [str(capabilities[need]) for need in entry.get("capabilities", [])]
        rows.append(f'\n\t{{ {value}, "{entry.get("opname", entry.get("enumerant"))}", '
                    f'{array("struct grammar_operand", operands)}, {array("uint32_t", needs)} }}')
    return (f'const struct grammar_table grammar_{name} = '
            f'{{ "{name}", {array("struct grammar_entry", rows)} }};')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where spirv.core.grammar.json is")
    folder = parser.parse_args().folder

    def load(name: str) -> Any:
        return json.loads((folder / f"{name}.grammar.json").read_text())

    core = load("spirv.core")
    kinds = {kind["kind"]: kind for kind in core["operand_kinds"]}
    tables = {name: kind["enumerants"] for name, kind in kinds.items() if "enumerants" in kind}
    tables["opcode"] = core["instructions"]
    tables["glsl"] = load("extinst.glsl.std.450")["instructions"]
    tables["opencl"] = load("extinst.opencl.std.100")["instructions"]

    print('/* Generated from the SPIR-V headers. */\n#include "compiler/verify/grammar.h"\n')
    for name in tables:
        print(f"extern const struct grammar_table grammar_{name};")
    for name, entries in tables.items():
        print(table(name, entries, kinds))


if __name__ == "__main__":
    main()
