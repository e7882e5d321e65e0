# SPDX-License-Identifier: MIT
"""Reads the table of values that others have measured, in published/, and turns it into scripts.

docs/arithmetic.md describes the table's format.
"""
import re
import struct
import tomllib
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("published")
INPUTS, RESULTS = 4, 4
SIMD_WIDTH = 32

# Thread N runs case N. A texture read spoils four registers, which is why there are four results.
KERNEL = """\
#agxkit [code {b}]
    mov_imm16 r0l, 0
    get_sr r31, sr=global_x
    device_load r2, du2, r31, format=i32, mask=15, shift=2
    mov_imm32 r10, 0
    mov_imm32 r11, 0
    mov_imm32 r12, 0
    mov_imm32 r13, 0
    mov_imm32 r30, 0
    wait
{code}
    device_store r10, du0, r31, format=i32, mask={mask}, shift=2
    stop
#agxkit [words {b}_inputs {size}]
{inputs}
#agxkit [words {b}_results {size}]
#agxkit [words {b}_data]
{data}
#agxkit [words {b}_state]
    sampler {sampler}
    border_colour {border}
    u64 @{b}_results @{b}_inputs @{b}_data @{b}_state+64 0
    {texture}
#agxkit [usc {b}_launch]
    usc_sampler count=1 address=@{b}_state
    usc_uniform size_halves=20 address=@{b}_state+24
    usc_shared enable layout=no_tile size_B=1024
    usc_shader code=@{b} unknown_10=3
    usc_registers register_halves=64
    usc_no_preshader
#agxkit [words {b}_cdm]
    cdm_launch uniform_halves=64 samplers=extended_8 pipeline=@{b}_launch
    cdm_size x={threads} y=1 z=1
    cdm_size x={workgroup} y=1 z=1
    cdm_barrier flush=0xfffff
    cdm_terminate
"""


def to_bits(word: str) -> int:
    if not re.search(r"\.|inf|nan", word):
        return int(word, 16)
    return int.from_bytes(struct.pack("<f", float(word)), "little")


@dataclass
class Case:
    text: str
    inputs: list[int]
    results: list[int]

    @staticmethod
    def parse(text: str) -> "Case":
        inputs, _, results = text.rpartition(">")
        case = Case(text.strip(), [*map(to_bits, inputs.split())], [*map(to_bits, results.split())])
        if len(case.inputs) > INPUTS or not 1 <= len(case.results) <= RESULTS:
            raise ValueError(f"'{case.text}' needs up to {INPUTS} inputs, 1 to {RESULTS} results")
        return case


@dataclass
class Behaviour:
    name: str
    chip: str
    source: str
    code: str
    cases: list[Case]
    from_rule: bool = False
    missed_by_ulps: int = 0
    threads: int = 0
    data: str = "u32 0"
    texture: str = ""
    sampler: str = ""
    border: str = ""

    def __post_init__(self) -> None:
        if len({len(case.results) for case in self.cases}) != 1:
            raise ValueError(f"'{self.name}': every case needs the same number of results")

    def value_count(self) -> int:
        return sum(len(case.results) for case in self.cases)

    def blocks(self, b: str) -> str:
        threads = self.threads or len(self.cases)
        rows = ((case.inputs + [0] * INPUTS)[:INPUTS] for case in self.cases)
        return KERNEL.format(
            b=b, code=self.code, mask=(1 << len(self.cases[0].results)) - 1, size=16 * threads,
            inputs="\n".join("    u32 " + " ".join(map(hex, row)) for row in rows),
            data=self.data, texture=self.texture.replace("@DATA", f"@{b}_data"),
            sampler=self.sampler, border=self.border, threads=threads,
            workgroup=min(threads, SIMD_WIDTH))

    def probes(self, place: str, bits: int) -> list[str]:
        if not self.missed_by_ulps:
            return [f"uint {place} == {bits:#010x}"]
        return [f"uint {place} >= {bits - self.missed_by_ulps:#010x}",
                f"uint {place} <= {bits + self.missed_by_ulps:#010x}"]

    def commands(self, b: str) -> str:
        miss = f", to within {self.missed_by_ulps} ulp" if self.missed_by_ulps else ""
        lines = [f"# measured, {self.chip}: {self.name}{miss}", f"# {self.source}",
                 f"#agxkit submit compute @{b}_cdm",
                 f"#agxkit dump hex @{b}_results {RESULTS * len(self.cases)}"]
        for n, case in enumerate(self.cases):
            lines += [f"# {case.text}"]
            lines += [f"#agxkit probe {probe}" for i, bits in enumerate(case.results)
                      for probe in self.probes(f"@{b}_results+{16 * n + 4 * i}", bits)]
        return "\n".join(lines) + "\n"


@dataclass
class Table:
    name: str
    summary: str
    behaviours: list[Behaviour]

    @staticmethod
    def read(path: Path) -> "Table":
        file = tomllib.loads(path.read_text())
        for entry in file["behaviour"]:
            entry["cases"] = [*map(Case.parse, entry["cases"].split(","))]
        return Table(f"published-{path.stem}", file["summary"],
                     [Behaviour(**entry) for entry in file["behaviour"]])

    def script(self) -> str:
        named = [(f"b{n}", behaviour) for n, behaviour in enumerate(self.behaviours)]
        return "".join([f"# {self.summary}\n", *(entry.blocks(b) for b, entry in named),
                        "\n[require]\nGL >= 3.3\n\n[test]\n",
                        *(entry.commands(b) for b, entry in named)])


def tables() -> list[Table]:
    return [Table.read(path) for path in sorted(FOLDER.glob("*.toml"))]
