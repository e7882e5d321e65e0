# SPDX-License-Identifier: MIT
"""Compute shaders that grow in one way each, with the results that they must give."""
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LANES = 8
REGISTERS = 128
WORD = 1 << 32


@dataclass(frozen=True)
class Shader:
    """`body` finds y, which starts at 1, from x. `result` does the same in Python."""
    size: int
    body: str
    result: Callable[[int], int]
    ahead: str = ""

    @property
    def glsl(self) -> str:
        return (f"#version 430\nlayout(local_size_x = {LANES}) in;\n"
                f"layout(std430, binding = 0) buffer Data {{ uint data[]; }};\n{self.ahead}\n"
                f"uint find(uint x) {{\nuint y = 1u;\n{self.body}\nreturn y;\n}}\n"
                "void main() {\n"
                "data[gl_LocalInvocationIndex] = find(data[gl_LocalInvocationIndex]);\n}\n")

    @property
    def inputs(self) -> list[int]:
        """The lanes take ways from the first to past the last."""
        return [self.size * lane // (LANES - 2) for lane in range(LANES)]

    @property
    def outputs(self) -> list[int]:
        return [self.result(x) % WORD for x in self.inputs]

    @property
    def script(self) -> str:
        return (f"[require]\nGLSL >= 4.30\n[compute shader]\n{self.glsl}"
                f"[test]\nssbo 0 {4 * LANES}\n" +
                "".join(f"ssbo 0 subdata uint {4 * i} {x}\n" for i, x in enumerate(self.inputs)) +
                "compute 1 1 1\n" +
                "".join(f"probe ssbo uint 0 {4 * i} == {y}\n" for i, y in enumerate(self.outputs)))

    def write_spirv(self, path: Path) -> None:
        subprocess.run(["glslangValidator", "-G", "--stdin", "-S", "comp", "-o", path],
                       input=self.glsl, text=True, stdout=subprocess.DEVNULL, check=True)


def repeat(size: int, line: str) -> str:
    return "".join(line.replace("#", str(i)) + "\n" for i in range(size))


def mix(y: int, x: int, times: int) -> int:
    """What `y = y * y + x` leaves after that many times."""
    for _ in range(times):
        y = (y * y + x) % WORD
    return y


def cases(n: int) -> Shader:
    return Shader(n, "switch (x) {\n" + repeat(n, "case #u: y = x * #u + 7u; break;") + "}",
                  lambda x: x * x + 7 if x < n else 1)


def fall_through(n: int) -> Shader:
    return Shader(n, "switch (x) {\n" + repeat(n, "case #u: y = y * y + x;") + "}",
                  lambda x: mix(1, x, n - x))


def ifs(n: int) -> Shader:
    return Shader(n, repeat(n, "if (x > #u) y = y * y + x;"), lambda x: mix(1, x, min(x, n)))


def guarded_stores(n: int) -> Shader:
    return Shader(n, repeat(n, "if (x > #u) { y = y * y + x; data[gl_LocalInvocationIndex] = y; }"),
                  lambda x: mix(1, x, min(x, n)))


def else_ifs(n: int) -> Shader:
    """Four chains, since the limit on nesting keeps one short."""
    return Shader(n, 4 * (repeat(n, "if (x == #u) y += x * #u + 7u; else") + "y += 2u;"),
                  lambda x: 1 + 4 * (x * x + 7 if x < n else 2))


def returns(n: int) -> Shader:
    return Shader(n, repeat(n, "uint t# = y * y + x; if (x == #u) return y; y = t#;"),
                  lambda x: mix(1, x, min(x, n)))


def loop_exits(n: int) -> Shader:
    exits = repeat(n, "uint t# = y * y + x; if (x == #u) { y ^= 5u; break; } y = t#;")
    return Shader(n, f"for (uint i = 0u; i <= (x & 1u); i++) {{\n{exits}}}",
                  lambda x: mix(1, x, x) ^ 5 if x < n else mix(1, x, n * (1 + x % 2)))


def loops(n: int) -> Shader:
    return Shader(n, repeat(n, "for (uint i = 0u; i < (x & 3u); i++) y = y * y + x;"),
                  lambda x: mix(1, x, n * (x % 4)))


def calls(n: int) -> Shader:
    return Shader(n, repeat(n, "y = next(y, x);"), lambda x: mix(1, x, n) if x else 1,
                  "uint next(uint y, uint x) { if (x == 0u) return y; return y * y + x; }")


def functions(n: int) -> Shader:
    return Shader(n, repeat(n, "y = f#(y, x);"), lambda x: mix(1, x, n),
                  repeat(n, "uint f#(uint y, uint x) { return y * y + x; }"))


def statements(n: int) -> Shader:
    return Shader(n, repeat(n, "y = y * y + x;"), lambda x: mix(1, x, n))


def with_live_values(n: int, between: str, changed: Callable[[int, int], int]) -> Shader:
    """n values are made before `between` and used after. It adds x to each `changed` times."""
    def result(x: int) -> int:
        values, y = [x], 1
        for _ in range(n):
            values.append(mix(values[-1], x, 1))
        for i in reversed(range(n)):
            y = (y * y + values[i + 1] + x * changed(i, x)) % WORD
        return y

    return Shader(n, "uint v = x;\n" + repeat(n, "uint v# = v = v * v + x;") + between +
                  "".join(f"y = y * y + v{i};\n" for i in reversed(range(n))), result)


def spills(n: int) -> Shader:
    """Values that fit in registers make less code, so a shader of size 1 has all of those."""
    return with_live_values(REGISTERS + n, "", lambda i, x: 0)


def spills_across_branches(n: int) -> Shader:
    n += REGISTERS
    return with_live_values(
        n, repeat(n, "if (x > #u) { v# += x; data[gl_LocalInvocationIndex] = x; }"),
        lambda i, x: x > i)


def variable_for_each_case(n: int) -> Shader:
    return with_live_values(n, "switch (x) {\n" + repeat(n, "case #u: v# += x; break;") + "}\n",
                            lambda i, x: x == i)


def table(n: int) -> Shader:
    """Its elements repeat, and there is a look-up for every 50 of them."""
    elements, reads = [i * i % 251 for i in range(n)], 1 + n // 50

    def result(x: int) -> int:
        y = 1
        for _ in range(reads):
            y = (3 * y + elements[(x + y) % WORD % n]) % WORD
        return y

    return Shader(n, repeat(reads, f"y = 3u * y + table[(x + y) % {n}u];"), result,
                  f"const uint table[] = uint[]({', '.join(f'{e}u' for e in elements)});")


def elements(n: int) -> Shader:
    return Shader(n, f"uint a[{n}];\n" + repeat(n, "a[#] = y = y * y + x;") + f"y = a[x % {n}u];",
                  lambda x: mix(1, x, x % n + 1))


# A size that is large for the shape, but within the limits, and how to make one.
SHAPES: dict[str, tuple[int, Callable[[int], Shader]]] = {
    "cases": (12000, cases),
    "cases that fall through": (3000, fall_through),
    "cases with a variable each": (3000, variable_for_each_case),
    "ifs": (5000, ifs),
    "ifs that store": (3000, guarded_stores),
    "else-ifs": (900, else_ifs),
    "early returns": (3000, returns),
    "exits from a loop": (2000, loop_exits),
    "loops": (2000, loops),
    "calls": (3000, calls),
    "functions": (4000, functions),
    "statements": (10000, statements),
    "spilled values": (3000, spills),
    "spilled values, each across as many ifs": (2000, spills_across_branches),
    "elements of a constant table": (4000, table),
    "elements of an array": (4000, elements),
}
