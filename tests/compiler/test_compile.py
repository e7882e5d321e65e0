"""`agxkit compile`, and what the built-in kernels may cost."""
import json
import re

import pytest

from harness import TOP, agxkit, run

FULL_OCCUPANCY_HALF_REGISTERS = 104
SHADER = """#version 450
layout(location = 0) in vec4 colour;
layout(location = 0) out vec4 result;
void main() { result = floor(colour); }
"""


def stats(path):
    return {shader["name"]: shader
            for shader in json.loads(agxkit("compile", "--json", path).stdout)["shaders"]}


@pytest.mark.parametrize("source", sorted((TOP / "shaders").glob("*.cl")), ids=lambda p: p.name)
def test_kernels_need_no_scratch(source):
    kernels = stats(source)
    assert len(kernels) == 9 if source.stem == "tessellator" else kernels
    for kernel in kernels.values():
        assert kernel["scratch_bytes"] == kernel["spills"] == kernel["fills"] == 0, kernel
        assert kernel["half_registers"] <= FULL_OCCUPANCY_HALF_REGISTERS, kernel


def test_scratch_is_reported(tmp_path):
    source = tmp_path / "array.cl"
    source.write_text("""kernel void histogram(global uint *data) {
        uint counts[256];
        for (uint i = 0; i < 256; i++) counts[i] = data[i] * i;
        for (uint i = 0; i < data[0]; i++) counts[data[i] % 256]++;
        data[0] = counts[data[1] % 256];
    }""")
    assert stats(source)["histogram"]["scratch_bytes"] >= 1024


def test_glsl_and_its_spirv_compile_alike(tmp_path):
    source, module = tmp_path / "shader.frag", tmp_path / "shader.spv"
    source.write_text(SHADER)
    run("glslangValidator", "-G", source, "-o", module)
    code = agxkit("compile", source).stdout
    assert code.count("floor") == 4 and code == agxkit("compile", module).stdout
    assert "ffloor" in agxkit("compile", "--ir", source).stdout
    assert " scratch_bytes=0 spills=0 " in agxkit("compile", "--stats", source).stdout


def test_every_stage_of_a_script():
    assert len(stats(TOP / "examples/tiles.shader_test")) == 5


@pytest.mark.parametrize("name, text, message", [
    ("a.frag", SHADER.replace("floor", "flor"), "a.frag:4: 'flor'"),
    ("a.cl", "\nkernel void k() { oops; }", "a.cl:2:"),
    ("b.cl", "#define M0 p[0]++;\n" + "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(40)) +
     "kernel void k(global int *p) { M40 }", "b.cl: larger than the limit of 4194304 bytes"),
    ("c.cl", "#define D(x) x x\n" + "D(" * 40 + "a" + ")" * 40, "c.cl: larger than the limit"),
    ("a.spv", "not SPIR-V at all", "a.spv: invalid SPIR-V"),
    ("a.txt", SHADER, "a.txt: the suffix '.txt' is not one of .vert"),
], ids=lambda value: value[:20])
def test_bad_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    assert message in agxkit("compile", tmp_path / name, status=2).stderr


def vertex_code(tmp_path, body, declarations=""):
    source = tmp_path / "shader.vert"
    source.write_text(f"#version 450\nin vec4 v;\n{declarations}\nvoid main() {{ {body} }}\n")
    return agxkit("compile", source).stdout


def test_an_invariant_output_is_not_fused(tmp_path):
    body = "gl_Position = v * v.x + v.y;"
    assert "ffma" in vertex_code(tmp_path, body)
    assert "ffma" not in vertex_code(tmp_path, body, "invariant gl_Position;")


def test_an_invariant_output_does_not_depend_on_unrolling(tmp_path):
    body = "float s = 0; for (int i = 1; i < 5; i++) s += exp2(i * 1.7); gl_Position = v * s;"
    assert "exp2" not in vertex_code(tmp_path, body)
    assert "exp2" in vertex_code(tmp_path, body, "invariant gl_Position;")


@pytest.mark.parametrize("index, unrolled", [("i", True), ("int(v.x) + i", False)])
def test_a_loop_is_unrolled_only_if_that_settles_its_indices(tmp_path, index, unrolled):
    code = vertex_code(tmp_path, f"float a[32]; for (int i = 0; i < 32; i++) a[{index}] = v.y * i;"
                                 "gl_Position = vec4(a[int(v.z)]);")
    assert ("jmp" not in code) == unrolled


def test_an_unrolled_loop_loads_a_constant_and_its_negative_once(tmp_path):
    code = vertex_code(tmp_path, "vec4 p = v; for (int i = 0; i < 16; i++)"
                                 "p = floor(floor(p * 1.7) * -1.7); gl_Position = p;")
    assert "jmp" not in code and code.count("floor") == 16 * 8 and code.count("mov_imm32") == 1


def test_a_stack_is_padded_as_mesa_s_is(tmp_path):
    (tmp_path / "a.comp").write_text("""#version 430
        layout(local_size_x = 1) in;
        buffer B { uint words[]; };
        void main() {
            uint own[100];
            for (uint i = 0u; i < words[0]; i++) own[i] = words[i];
            words[0] = own[words[1]];
        }""")
    listing = agxkit("compile", tmp_path / "a.comp").stdout
    assert re.search(r"stack_adjust (112|0x70)$", listing, re.M)
