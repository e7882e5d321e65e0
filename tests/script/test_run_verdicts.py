"""A script with a mistake gives neither a pass nor a skip, and no line of it is lost."""
import pytest

from scenes import run_scripts

SCRIPT = """[require]
GLSL >= 4.30
SIZE 8 8

[vertex shader passthrough]

[fragment shader]
uniform vec4 colour = vec4(0, 1, 0, 1);
layout(binding = 0) buffer Data { uint count; };
void main() { gl_FragColor = colour; atomicAdd(count, 1); }

[test]
ssbo 0 4
texture rgbw 0 (8, 8)
draw rect -1 -1 2 2
"""


def run_text(tmp_path, text, status):
    path = tmp_path / "case.shader_test"
    path.write_text(text)
    return run_scripts(path, status=status).stderr


@pytest.mark.parametrize("commands, cause", [
    ("texture rgwb 0 (8, 8)", "unknown command"),
    ("verify query_objet GL_PRIMITIVES_GENERATED 1", "unknown command"),
    ("active unifrom colour GL_UNIFORM_SIZE 1", "unknown command"),
    ("fb winsy", "unknown command"),
    ("block aray index 1", "unknown command"),
    ("shade model smoth", "unknown command"),
    ("enable GL_DEPTH_TSET", "not an OpenGL capability"),
    ("disable GL_DEPTH_TSET", "not an OpenGL capability"),
    ("polygon mode GL_FRONT_AND_BACK GL_LINES", "is not one of"),
    ("texture rgbw 1 (8, 8) GL_RBGA8", "not a texture format"),
    ("texparameter 2D mni linear", "is not one of"),
    ("texparameter 2D min linaer", "is not one of"),
    ("texparameter D2 min linear", "is not one of"),
    ("texparameter 2D depth_mode luminace", "is not one of"),
    ("texparameter 2D min linear mag linear", "takes one value"),
    ("fb tex 2d 0 x", "not a whole number"),
    ("uniform dvce4 colour 0 0 0 0", "unknown uniform type"),
    ("probe ssbo unit64 0 0 == 1", "is not one of"),
    ("active uniform colour GL_UNIFORM_SZIE 1", "is not one of"),
    ("memory barrier GL_ALL_BARRIERS", "not a barrier bit"),
    ("calllist", "no newlist"),
    ("blend barrier\nporbe all rgb 0 1 0", "unknown command"),
], ids=lambda value: value.replace(" ", "-"))
def test_a_misspelling_is_an_error(tmp_path, commands, cause):
    assert cause in run_text(tmp_path, SCRIPT + commands, 2)


@pytest.mark.parametrize("command", [
    "texture storage 0 2D GL_RGBA8 (1 8 8)", "enable GL_DEPTH_CLAMP", "uniform dvec2 d 0 0",
    "texture rgbw 1 (8, 8) GL_RGB10_A2", "polygon mode GL_FRONT GL_LINE",
    "texparameter 2D lod_bias 1", "active uniform colour GL_UNIFORM_NAME_LENGTH 7"])
def test_what_we_lack_is_a_skip(tmp_path, command):
    assert "needs" in run_text(tmp_path, SCRIPT + command, 77)


@pytest.mark.parametrize("commands, cause", [
    ("tolerance 1 1 1 1\nprobe all rgba 1 0 0 0", "cannot fail"),
    ("tolerance 0.5 0.5 0.5\nprobe rgb 0 0 0.5 0.5 0.5", "cannot fail"),
    ("tolerance inf", "must be finite"),
    ("probe ssbo uint 0 0 >= 0", "cannot fail"),
    ("probe ssbo uint 0 0 <= -1", "cannot fail"),
    ("probe ssbo float 0 0 != nan", "cannot fail"),
    ("newlist GL_COMPILE\nprobe all rgb 1 0 0\nendlist", "would not run"),
    ("probe all rgb 0 1 0; probe all rgb 1 0 0", "is not a number"),
    ("probe all rgb 0 1 0 1 0", "expected: probe all rgb R G B [IGNORED]"),
    ("uniform vec4 colour 0 1 0 1; probe all rgb 1 0 0", "is not a number"),
    ("uniform vec4 colour 0,5 1 0 1", "'0,5' has a decimal comma"),
    ("probe all rgb 0 1,0 0", "'1,0' has a decimal comma"),
    ("[test] probe all rgb 1 0 0", "a line to itself"),
], ids=lambda value: value.replace(" ", "-"))
def test_a_check_that_cannot_fail_is_an_error(tmp_path, commands, cause):
    assert cause in run_text(tmp_path, SCRIPT + commands, 2)


@pytest.mark.parametrize("old, new, status, cause", [
    ("[require]", "#agxkit flush\n[require]", 2, "must be in [test]"),
    ("SIZE 8 8", "#agxkit indirect on", 2, "must be in [test]"),
    ("SIZE 8 8", "/* a comment */ SIZE 8 8", 2, "has no */"),
    ("4.30", "430", 2, "written like 1.50"),
    ("passthrough]", "passthrough]\nvoid main() {}", 2, "takes no text"),
    ("[test]", "[geometry shader spirv]\nOpNop\n[test]", 77, "SPIR-V assembly"),
    ("[test]", "[geomerty shader spirv]\nOpNop\n[test]", 2, "unknown section"),
    ("[test]", "[vertex data]\npiglit_vertex/float/dvce2\n[test]", 2, "1 to 4 components"),
    ("draw rect", "active uniform color GL_UNIFORM_SIZE 1\ndraw rect", 1, "no uniform 'color'"),
    (SCRIPT, "[require]\n[test]\n", 2, "neither shaders nor commands"),
    (SCRIPT, "[require]\n[test]\nlink error", 2, "no shaders to link"),
], ids=lambda value: str(value)[:24].replace(" ", "-"))
def test_no_part_of_a_script_is_ignored(tmp_path, old, new, status, cause):
    assert cause in run_text(tmp_path, SCRIPT.replace(old, new), status)


@pytest.mark.parametrize("name, kind, status", [
    ("b", "GL_BOOL_VEC2", 0), ("b", "GL_UNSIGNED_INT_VEC2", 1),
    ("s.u", "GL_UNSIGNED_INT", 0), ("s.u", "GL_BOOL", 1)])
def test_a_bool_in_a_block_is_no_uint(tmp_path, name, kind, status):
    block = "struct S { uint u; }; uniform Block { bvec2 a, b; S s; };\nvoid main"
    run_text(tmp_path, SCRIPT.replace("void main", block)
             + f"active uniform {name} GL_UNIFORM_TYPE {kind}", status)


def test_what_is_meant_still_passes(tmp_path):
    run_text(tmp_path, "#agxkit runs this.\n" + SCRIPT.replace("[test]", "[test] # now") + """
probe rect rgba (0,0,8,8) (0,1,0,1)  # not 0,5
probe all rgb 0,1,0
probe all rgb 0 1 0 0.5
tolerance 1 1 1 0
probe all rgba 1 1 1 1
memory barrier GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT
probe ssbo uint 0 0 >= 64""", 0)


def test_a_skip_does_not_hide_a_fault(tmp_path):
    path = tmp_path / "case.shader_test"
    endless = "while (gl_FragColor.g > 0) gl_FragColor = abs(gl_FragColor);"
    path.write_text(SCRIPT.replace("atomicAdd(count, 1);", endless) + "enable GL_STENCIL_TEST")
    assert "timed out" in run_scripts(path, "--timeout", 1, status=1).stderr
