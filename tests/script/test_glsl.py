"""GLSL's functions and features through our compiler. Stock llvmpipe checks each expectation."""
import json
import math

import numpy
import pytest

from harness import IN_ROOT, agxkit, run
from scenes import run_scripts

# The operands come from a buffer, so that nothing is folded; then again as constants.
A, B, C = 0.375, -1.75, 2.5
OPERANDS = {"a": A, "b": B, "c": C}
VECTORS = "vec3 u = vec3(a, b, c), n = vec3(0, 1, 0); int i = int(c * 2.0), j = int(b * 4.0);"
TOLERANCE = 0.0005
LENGTH = math.hypot(A, B, C)

EXPRESSIONS = {
    "round(b) + roundEven(c) * 10 + trunc(b) * 100": -82,
    "floor(b) + ceil(b) * 10 + fract(b) + abs(b) * 100": 163.25,
    "sign(b) + sign(a) * 10 + sign(j) * 100 + abs(j)": -84,
    "j / 4 * 100 + (j - 1) / 4 * 10 + i / 4 + j / 3 * 1000 + i % 4 * 0.5": -2118.5,
    "radians(c) + degrees(a)": math.radians(C) + math.degrees(A),
    "sin(b)": math.sin(B), "cos(c)": math.cos(C), "tan(a)": math.tan(A),
    "asin(a)": math.asin(A), "acos(-a)": math.acos(-A), "atan(b)": math.atan(B),
    "atan(a, b)": math.atan2(A, B), "atan(b, -a)": math.atan2(B, -A),
    "sinh(b)": math.sinh(B), "cosh(b)": math.cosh(B), "tanh(b) + tanh(c * 99)": math.tanh(B) + 1,
    "asinh(b)": math.asinh(B), "acosh(c)": math.acosh(C), "atanh(a)": math.atanh(A),
    "pow(c, b)": C ** B, "exp(c) + exp2(b)": math.exp(C) + 2 ** B,
    "log(c) + log2(a)": math.log(C) + math.log2(A),
    "sqrt(c) + inversesqrt(a) + sqrt(a - 0.375)": C ** 0.5 + A ** -0.5,
    "mod(b, c) + modf(b, f) * 10 + f * 100": B % C - 7.5 - 100,
    "frexp(c, k) + k + ldexp(a, i)": 0.625 + 2 + A * 32,
    "min(a, b) + max(a, b) * 10 + clamp(c, b, a) * 100": B + A * 110,
    "min(i, j) + max(uint(i), 2u) * 1.0 + clamp(j, -3, i) * 100": -302,
    "mix(b, c, a) + step(a, c) + fma(a, b, c)": B + (C - B) * A + 1 + A * B + C,
    "smoothstep(b, c, a)": 0.5,
    "length(u) + distance(u, n)": LENGTH + math.hypot(A, B - 1, C),
    "normalize(u).y + cross(u, n).x": B / LENGTH - C,
    "faceforward(u, u, n).x + reflect(u, n).y": A - B,
    "refract(vec3(0.6, -0.8, 0), n, a).x + refract(vec3(0.6, -0.8, 0), n, c).x": 0.6 * A,
    "determinant(mat3(u, n, u.zyx))": A * A - C * C,
    "(inverse(mat4(u, 1, n, 0, u.zyx, 0, 0, 0, 1, c)) * vec4(u, 1)).x": 1,
    "(u * transpose(outerProduct(u, n)))[i - 3]": B * C,
    "mat2x3(u, n)[i & 1][i - 4] + float[](a, b, c)[i - 4]": 1 + B,
    "findLSB(i * 8) + findMSB(j) * 10 + findMSB(uint(j)) * 100 + findLSB(i - 5)": 3122,
    "bitCount(j) + int(bitfieldReverse(uint(i)) >> 29) * 100": 530,
    "bitfieldExtract(j, 1, i) + bitfieldInsert(i, j, 4, 3) * 100 + bitfieldExtract(j, 0, 32)": 2089,
    "j / 2 + i % 3 * 10 + int(uint(j) / uint(i) % 1000u) * 100": 45717,
    "uaddCarry(uint(j), 9u, w)": 2, "w": 1, "usubBorrow(9u, uint(i), w)": 4, "w + 7u": 7,
    "unpackHalf2x16(packHalf2x16(u.xy)).y + (packHalf2x16(u.zx) & 0xffu)": B,
    "(packUnorm4x8(u.xyzz) & 0xffu) + unpackSnorm4x8(packSnorm4x8(u.xyzz)).y": 95,
    "unpackUnorm2x16(packUnorm2x16(u.xz)).x + unpackSnorm2x16(packSnorm2x16(-u.xy)).x * 2": -A,
    "float(isinf(c / (a - 0.375))) + float(any(lessThan(u, n))) * 10": 11,
}


def last_stage(script):
    return json.loads(agxkit("compile", "--json", script).stdout)["shaders"][-1]


def check(tmp_path, shader, commands):
    script = tmp_path / "test.shader_test"
    script.write_text(f"[require]\nGL >= 4.3\nGLSL >= 4.30\n[compute shader]\n{shader}\n"
                      "[test]\n" + "\n".join(commands) + "\n")
    run(IN_ROOT, "shader_runner", script, "-auto", "-fbo", env={"LIBGL_ALWAYS_SOFTWARE": "1"})
    run_scripts(script)
    return last_stage(script)


@pytest.mark.parametrize("folded", [False, True])
def test_built_in_functions(tmp_path, folded):
    operands = ", ".join(f"{name} = {value if folded else f'data[{i}]'}"
                         for i, (name, value) in enumerate(OPERANDS.items()))
    body = "\n".join(f"data[{i}] = excess(float({text}) - {value});"
                     for i, (text, value) in enumerate(EXPRESSIONS.items()))
    stats = check(tmp_path, f"""layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Data {{ float data[]; }};
        float excess(float error) {{ return abs(error) < {TOLERANCE} ? 0 : error; }}
        void main() {{ float f, {operands}; int k; uint w; {VECTORS}\n{body} }}""", [
        "ssbo 0 1024",
        *(f"ssbo 0 subdata float {4 * i} {value}" for i, value in enumerate(OPERANDS.values())),
        "compute 1 1 1", "memory barrier GL_ALL_BARRIER_BITS",
        *(f"probe ssbo float 0 {4 * i} == 0" for i in range(len(EXPRESSIONS)))])
    assert (stats["instructions"] < 2 * len(EXPRESSIONS)) == folded


@pytest.mark.parametrize("qualifier", ["", "precise"])
def test_every_packed_value_is_unpacked_by_one_product_or_exactly(tmp_path, qualifier):
    """GLSL allows other roundings, so the sums of the floats' bits come from numpy."""
    largest = {"Unorm4x8": 255, "Snorm4x8": 127, "Unorm2x16": 65535, "Snorm2x16": 32767}
    adds = "".join(f"if (i <= {most}) atomicAdd(sums[{k}], floatBitsToUint("
                   f"unpack{name}(i << {most.bit_length() + 1 & 24} | 3).y) * (2 * i + 1));"
                   for k, (name, most) in enumerate(largest.items()))
    script = tmp_path / "test.shader_test"
    text = f"""[require]\nGLSL >= 4.30\n[compute shader]\nlayout(local_size_x = 256) in;
        layout(std430, binding = 0) buffer Data {{ uint sums[]; }};
        void main() {{ {qualifier} uint i = gl_GlobalInvocationID.x; {adds} }}
[test]\nssbo 0 16\n"""
    text += "".join(f"ssbo 0 subdata int {4 * k} 0\n" for k in range(4)) + "compute 256 1 1\n"
    for k, most in enumerate(largest.values()):
        i = numpy.arange(most + 1, dtype=numpy.uint32)
        x, divisor = i.astype(numpy.float32), numpy.float32(most)
        bits = (x / divisor if qualifier else x * numpy.reciprocal(divisor)).view(numpy.uint32)
        text += f"probe ssbo uint 0 {4 * k} == {(bits * (2 * i + 1)).sum(dtype=numpy.uint32)}\n"
    script.write_text(text)
    run_scripts(script)


def test_shared_memory_and_atomics(tmp_path):
    check(tmp_path, """layout(local_size_x = 96) in;
        layout(std430, binding = 0) buffer Data { int sum, least, winners, owner; int rest[]; };
        shared int values[96], total;
        void main() {
            int id = int(gl_LocalInvocationIndex);
            if (id == 0) total = 0;
            values[id] = id * id;
            barrier();
            atomicAdd(total, values[95 - id] - id);
            atomicMin(least, -id);
            if (atomicCompSwap(owner, 0, id + 1) == 0) atomicAdd(winners, 1);
            barrier();
            if (id == 95) atomicAdd(sum, total + rest.length());
        }""", ["ssbo 0 64", *(f"ssbo 0 subdata int {4 * i} 0" for i in range(4)), "compute 2 1 1",
               "memory barrier GL_ALL_BARRIER_BITS",
               f"probe ssbo int 0 0 == {2 * (sum(i * i - i for i in range(96)) + 12)}",
               "probe ssbo int 0 4 == -95", "probe ssbo int 0 8 == 1"])


def test_a_shader_that_spills(tmp_path):
    count = 160
    loads = "".join(f"int v{i} = data[{i % 2}] * {i};" for i in range(count))
    turn = "".join(f"v{i} += v{(i + 1) % count} ^ t;" for i in range(count))
    values = [3 * i if i % 2 == 0 else 5 * i for i in range(count)]
    for t in range(3):
        for i in range(count):
            values[i] += values[(i + 1) % count] ^ t
    stats = check(tmp_path, f"""layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Data {{ int data[]; }};
        void main() {{ {loads} for (int t = 0; t < data[0]; t++) {{ {turn} }}
            data[2] = {"+".join(f"v{i}" for i in range(count))}; }}""", [
        "ssbo 0 16", "ssbo 0 subdata int 0 3", "ssbo 0 subdata int 4 5", "compute 1 1 1",
        "memory barrier GL_ALL_BARRIER_BITS", f"probe ssbo int 0 8 == {sum(values)}"])
    assert stats["spills"] > 0 and stats["scratch_bytes"] > 0


def test_mediump_takes_fewer_registers(tmp_path):
    def registers(precision):
        script = tmp_path / f"{precision}.shader_test"
        script.write_text(f"""[require]
GL ES >= 3.1
GLSL ES >= 3.10
[vertex shader]
#version 310 es
in vec4 piglit_vertex;
void main() {{ gl_Position = piglit_vertex; }}
[fragment shader]
#version 310 es
precision {precision} float;
uniform vec4 start;
uniform int turns;
uniform highp uint word;
out vec4 colour;
void main() {{
    vec4 a = start * 0.5, b = start * 0.25, c = start * 0.125, d = -start;
    for (int i = 0; i < turns; i++) {{ a = a * b + c; b = b * c - d; c = c * d + a; d = d * 0.5; }}
    colour = (a + b + c + d) * 0.25;
    colour.a = float(bitCount(word)) / 32.0;
}}
[test]
uniform vec4 start 0.5 0.5 0.5 0.5
uniform int turns 2
uniform uint word 0xffff0000
draw rect -1 -1 2 2
probe all rgba 0.090 0.090 0.090 0.5
""")
        run_scripts(script)
        return last_stage(script)["half_registers"]

    assert registers("mediump") < registers("highp") * 0.75


def test_mediump_integers_take_fewer_registers(tmp_path):
    """The built-ins that give lowp results still see all 32 bits of their arguments."""
    def registers(precision):
        script = tmp_path / f"{precision}.shader_test"
        script.write_text(f"""[require]
GL ES >= 3.1
GLSL ES >= 3.10
[compute shader]
#version 310 es
precision {precision} int;
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Data {{ highp int given, word, sum, bits; }};
void main() {{
    int start = given;
    ivec4 a = start * ivec4(1, 2, 3, 4), b = start - ivec4(9, 8, 7, 6), c = a ^ b, d = -a;
    for (int i = 0; i < start; i++) {{ a += b * 2; b = max(b - c, d); c = (c + d) >> 1; d -= a; }}
    a += b + c + d;
    sum = a.x + a.y * 2 - a.z - a.w;
    bits = bitCount(word) + findMSB(uint(word)) * 100 + findLSB(word);
}}
[test]
ssbo 0 16
ssbo 0 subdata int 0 3
ssbo 0 subdata int 4 -65536
compute 1 1 1
memory barrier GL_ALL_BARRIER_BITS
probe ssbo int 0 8 == {total}
probe ssbo int 0 12 == 3132
""")
        run_scripts(script)
        return last_stage(script)["half_registers"]

    total = 0
    for lane, weight in enumerate([1, 2, -1, -1]):
        a, b = 3 * (lane + 1), 3 - (9 - lane)
        c, d = a ^ b, -a
        for _ in range(3):
            a += b * 2
            b = max(b - c, d)
            c = (c + d) >> 1
            d -= a
        total += weight * (a + b + c + d)
    assert registers("mediump") < registers("highp") * 0.75


@pytest.mark.parametrize("declaration, statement, need", [
    ("uniform double d;", "c = vec4(d);", "fp64"),
    ("uniform sampler2D s;", "c = textureQueryLod(s, v.xy).xyxy;", "textureQueryLod"),
    ("uniform samplerBuffer s;", "c = texelFetch(s, int(v.x));", "buffer textures"),
    ("layout(rgba8) uniform image2DMS s;", "c = imageLoad(s, ivec2(v), 0);", "storage images"),
])
def test_what_is_missing_is_named(tmp_path, declaration, statement, need):
    source = tmp_path / "shader.frag"
    source.write_text(f"#version 450\nin vec4 v; out vec4 c; {declaration}\n"
                      f"void main() {{ {statement} }}")
    assert need in agxkit("compile", source, status=77).stderr


def test_the_version_is_the_one_declared(tmp_path):
    check(tmp_path, """layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Data { int version; };
        #if defined(__VERSION__) && __VERSION__ < 440
        void main() { version = __VERSION__; } // with no gl_CullDistance
        #endif""", ["ssbo 0 4", "compute 1 1 1", "memory barrier GL_ALL_BARRIER_BITS",
                    "probe ssbo int 0 0 == 430"])
