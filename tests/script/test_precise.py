"""Precise arithmetic rounds as the specification's formulas do, so shared edges cannot crack."""
import numpy
import pytest

from harness import agxkit, run
from scenes import run_scripts

ROWS = 32
ONE, TWO, THREE = (numpy.float32(n) for n in (1, 2, 3))


def dot(x, y):
    total = x[0] * y[0]
    for p, q in zip(x[1:], y[1:]):
        total = total + p * q
    return total


# Each expression of the vec4s a, b and c, and its value with one rounding to each step.
FORMULAS = {
    "dot(a, b)": lambda a, b, c: dot(a, b),
    "dot(a.xy, b.xy) + c.x": lambda a, b, c: dot(a[:2], b[:2]) + c[0],
    "mix(a.x, b.x, c.x)": lambda a, b, c: a[0] * (ONE - c[0]) + b[0] * c[0],
    "cross(a.xyz, b.xyz).z": lambda a, b, c: a[0] * b[1] - b[0] * a[1],
    "reflect(a, b).y": lambda a, b, c: a[1] - TWO * dot(b, a) * b[1],
    "(mat2(a) * b.xy).y": lambda a, b, c: dot(a[1::2], b[:2]),
    "(b.xy * mat2(a)).y": lambda a, b, c: dot(a[2:], b[:2]),
    "(mat2(a) * mat2(b))[1][0]": lambda a, b, c: dot(a[::2], b[2:]),
    "outerProduct(a, b)[1][2] + c.x": lambda a, b, c: a[2] * b[1] + c[0],
    "determinant(mat2(a))": lambda a, b, c: a[0] * a[3] - a[1] * a[2],
    "smoothstep(0.0, 1.0, a.x) + b.x": lambda a, b, c: a[0] * a[0] * (THREE - TWO * a[0]) + b[0],
    "fma(a.x, b.x, c.x)": lambda a, b, c: numpy.float32(a[0].astype(float) * b[0] + c[0]),
    "callee(a, b)": lambda a, b, c: a[0] * b[0] + a[1] * b[1],
}

# Roots are the GPU's own, so these are held against operators, which glslang does mark.
SPELLED_OUT = {
    "length(a.xy)": "sqrt(a.x * a.x + a.y * a.y)",
    "distance(a.xy, b.xy)": "sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y))",
    "normalize(a.xy).x": "a.x * inversesqrt(a.x * a.x + a.y * a.y)",
    "refract(a.x, b.x, c.x)":
        "c.x * a.x - (c.x * (b.x * a.x) +"
        " sqrt(1.0 - c.x * c.x * (1.0 - (b.x * a.x) * (b.x * a.x)))) * b.x",
}

STAGES = {
    "precise": """[compute shader]
layout(local_size_x = {rows}) in;
{common}
void main() {{ load(gl_LocalInvocationID.x); precise float r = {value}; save(r); }}
[test]
{fill}
compute 1 1 1""",
    "invariant": """[vertex shader]
{common}
invariant out float r;
void main() {{ load(gl_VertexID); r = {value}; save(r); }}
[test]
{fill}
draw arrays GL_POINTS 0 {rows}""",
    "invariant-all": """[vertex shader]
#pragma STDGL invariant(all)
{common}
out float r;
void main() {{ load(gl_VertexID); r = {value}; save(r); }}
[test]
{fill}
draw arrays GL_POINTS 0 {rows}""",
    "invariant-colour": """[vertex shader passthrough]
[fragment shader]
{common}
invariant out float r;
void main() {{ load(uint(gl_FragCoord.x)); r = {value}; save(r); }}
[test]
{fill}
draw rect -1 -1 2 2""",
}
COMMON = f"""layout(std430, binding = 0) buffer B {{ vec4 data[3 * {ROWS}]; float results[]; }};
vec4 a, b, c;
uint row;
void load(uint i) {{ row = i; a = data[3 * i]; b = data[3 * i + 1]; c = data[3 * i + 2]; }}
void save(float r) {{ results[row] = r; }}
float callee(vec4 x, vec4 y) {{ return x.x * y.x + x.y * y.y; }}"""
DATA = numpy.random.default_rng(1).random((ROWS, 3, 4), numpy.float32)


def script(stage, value, expected):
    fill = (f"ssbo 0 {DATA.nbytes + 4 * ROWS}\n" +
            "\n".join(f"ssbo 0 subdata int {4 * i} {word}"
                      for i, word in enumerate(DATA.view(numpy.int32).flat)))
    probes = "\n".join(f"probe ssbo int 0 {DATA.nbytes + 4 * i} == {word}"
                       for i, word in enumerate(expected.view(numpy.int32)))
    body = STAGES[stage].format(rows=ROWS, common=COMMON, value=value, fill=fill)
    return f"[require]\nGLSL >= 4.30\nSIZE {ROWS} 1\n{body}\n{probes}\n"


@pytest.mark.parametrize("stage", STAGES)
def test_built_ins_follow_their_formulas(stage, tmp_path):
    for number, (value, formula) in enumerate(FORMULAS.items()):
        (tmp_path / f"{number}.shader_test").write_text(
            script(stage, value, formula(*DATA.transpose(1, 2, 0))))
    run_scripts(*sorted(tmp_path.iterdir()))


@pytest.mark.parametrize("value", SPELLED_OUT)
def test_built_ins_with_roots(value, tmp_path):
    (tmp_path / "case").write_text(
        script("precise", f"{value} - ({SPELLED_OUT[value]})", numpy.zeros(ROWS, numpy.float32)))
    run_scripts(tmp_path / "case")


@pytest.mark.parametrize("qualifier, fuses", [("precise", False), ("/* precise */", True)])
def test_spirv_with_one_decoration(qualifier, fuses, tmp_path):
    source, module = tmp_path / "shader.vert", tmp_path / "shader.spv"
    source.write_text(f"""#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
vec4 callee() {{ return a * b + a.yzwx; }}
void main() {{ {qualifier} vec4 p = mix(a, b, dot(a, b)) + callee(); gl_Position = p; }}
""")
    run("glslangValidator", "-G", source, "-o", module)
    for path in source, module:
        assert ("ffma" in agxkit("compile", path).stdout) == fuses


def quotient_script(kind, cases):
    """Each case is the bits of a dividend, a divisor and their quotient."""
    words = [word for case in cases for word in (*case[:2], 0)]
    return "\n".join([
        "[require]\nGLSL >= 4.30\n[compute shader]\nlayout(local_size_x = 1) in;",
        f"layout(std430, binding = 0) buffer B {{ {kind} data[]; }};",
        "void main() { uint i = 3 * gl_GlobalInvocationID.x;",
        f"precise {kind} q = data[i] / data[i + 1]; data[i + 2] = q; }}",
        f"[test]\nssbo 0 {4 * len(words)}",
        *(f"ssbo 0 subdata int {4 * i} {word}"
          for i, word in enumerate(numpy.uint32(words).view(numpy.int32))),
        f"compute {len(cases)} 1 1",
        *(f"probe ssbo uint 0 {12 * i + 8} == {case[2]}" for i, case in enumerate(cases))])


def test_divisions_allow_for_the_inexact_rcp(tmp_path):
    """The first four of each need a reciprocal that has been rounded correctly."""
    floats = numpy.float32([(12286103, 12361599), (12319969, 12379843), (12216600, 12385759),
                            (12394268, 12399325), (-0.0, 3), (1, numpy.inf), (numpy.inf, 2)])
    divisors = 25873297, 26030105, 26188825, 27012373, 1, 2**32 - 1
    cases = {"float": numpy.c_[floats, floats[:, 0] / floats[:, 1]].view(numpy.uint32),
             "uint": [(2**32 - 1, y, (2**32 - 1) // y) for y in divisors]}
    for kind in cases:
        (tmp_path / kind).write_text(quotient_script(kind, cases[kind]))
    run_scripts(*sorted(tmp_path.iterdir()))
