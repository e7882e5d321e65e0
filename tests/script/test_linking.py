"""What the stages of a script's program share, and valid GLSL that glslang needs help with."""
import pytest

from harness import IN_ROOT, run
from scenes import run_scripts


def write(tmp_path, vertex, fragment, test, version="4.50"):
    path = tmp_path / "case.shader_test"
    path.write_text(f"""[require]
GLSL >= {version}
SIZE 4 4
[vertex shader]
{vertex}
void main() {{ gl_Position = gl_Vertex; }}
[fragment shader]
{fragment}
[test]
{test}
""")
    return path


@pytest.mark.parametrize("vertex, fragment, cause", [
    ("uniform int u;", "uniform float u;", "'u' has another type"),
    ("uniform int u = 1;", "uniform int u = 2;", "another initial value"),
    ("layout(location = 1) uniform int u;", "layout(location = 2) uniform int u;", "location"),
    ("layout(location = 1) uniform int u[2];", "layout(location = 2) uniform int v;", "share"),
    ("uniform B { int a, b; };", "uniform B { int b, a; };", "'B' has another layout"),
    ("layout(binding = 1) buffer B { int a; };", "layout(binding = 2) buffer B { int a; };",
     "another binding"),
    ("out B { float a; } x;", "in B { float b; } y;", "another name"),
    ("layout(location = 0) out vec2 a;", "layout(location = 0) flat in ivec2 b;", "another type"),
    ("layout(location = 0) out vec2 a[2];", "layout(location = 1) in vec2 b;", "another location"),
])
def test_stages_that_disagree(tmp_path, vertex, fragment, cause):
    path = write(tmp_path, vertex, fragment + "void main() {}", "link success")
    assert cause in run_scripts(path, status=2).stderr


@pytest.mark.parametrize("vertex, declaration, statement", [
    ("uniform float g = 1.0;", "uniform float g;", ""),
    ("", "", "int i = 9; float g = 0.0; do int i = int(g++); while (i < 5 && g < 3.0);"
     "g = 2.0 - g;"),
    ("", "", "const float g = float(int(degrees(3.1415926535)) - 179);"),
    ("", "float lowp = 1.0;", "float mat2x3 = lowp, g = mat2x3;"),
], ids=["initialiser", "do-scope", "long-literal", "later-keywords"])
def test_green(tmp_path, vertex, declaration, statement):
    fragment = f"{declaration} void main() {{ {statement} gl_FragColor = vec4(0, g, 0, 1); }}"
    run_scripts(write(tmp_path, vertex, fragment, "draw rect -1 -1 2 2\nprobe all rgb 0 1 0",
                      "1.10" if "lowp" in declaration else "1.20"))


@pytest.mark.parametrize("fragment, need", [
    ("void f(inout int i, out int x) { x = i++; }"
     "void main() { int i = 0; f(i, gl_FragColor[i]); }", "converted and indexed"),
    ("subroutine void s(); void main() {}", "needs subroutines"),
])
def test_what_glslang_cannot_do_is_named(tmp_path, fragment, need):
    assert need in run_scripts(write(tmp_path, "", fragment, ""), status=77).stderr


def on_llvmpipe(path, status):
    runner = "shader_runner_gles3" if "GL ES" in path.read_text() else "shader_runner"
    return run(IN_ROOT, runner, path, "-auto", "-fbo", env={"LIBGL_ALWAYS_SOFTWARE": "1"},
               status=status)


def program(tmp_path, version, test, *shaders):
    """Each shader is its stage's letter and its text."""
    stages = {"v": "vertex", "g": "geometry", "f": "fragment"}
    text = "[require]\nGL ES >= 3.0\n" if "ES" in version else "[require]\n"
    text += f"GLSL {version}\n"
    for stage, source in (shader.split(":", 1) for shader in shaders):
        text += f"[{stages[stage]} shader]\n{source}\n"
    path = tmp_path / "case.shader_test"
    path.write_text(f"{text}[test]\n{test}\n")
    return path


V = "void main() { gl_Position = vec4(0); }"
F = "void main() {}"
WRITE = "void main() { gl_Position = a = vec4(0); }"
READ = "out vec4 c; void main() { c = a; }"
G = "layout(points) in; layout(points, max_vertices = 1) out;"
EMIT = "void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); }"
BLOCK = "gl_PerVertex { vec4 gl_Position; }"


# Each is a program that does not link, and a change of its text after which it does.
@pytest.mark.parametrize("version, shaders, cause, old, new", [
    (">= 1.50", [f"v:out vec4 a; {WRITE}", f"f:flat in vec4 a; {READ}"],
     "another interpolation", "1.50", "4.40"),
    (">= 1.50", [f"v:out vec4 a; invariant a; {WRITE}", f"f:in vec4 a; {READ}"],
     "another invariant", "1.50", "4.20"),
    (">= 4.00", [f"v:out vec4 a; {WRITE}", f"f:sample in vec4 a; {READ}"],
     "another sample", "sample", "centroid"),
    (">= 1.20", [f"v:varying vec4 a; {V}", "f:varying vec4 a; void main() { gl_FragColor = a; }"],
     "does not write 'a'", "1.20", "1.30"),
    (">= 1.30", [f"v:{F} // gl_Position", f"f:{F}"], "must write gl_Position", "1.30", "1.40"),
    (">= 1.30", ["v:void main() { gl_Position = gl_ClipVertex = vec4(gl_ClipDistance[0] = 1); }"],
     "gl_ClipVertex", "gl_ClipVertex = ", ""),
    (">= 1.30", ["v:void main() { gl_Position = gl_BackColor = vec4(0); }",
                 "f:flat in vec4 gl_Color; void main() { gl_FragColor = gl_Color; }"],
     "than gl_BackColor", "flat", ""),
    ("ES >= 3.00", [f"v:uniform int u; {V}", f"f:uniform int u; {F}"],
     "another precision", "t shader]\n", "t shader]\nprecision highp int;"),
    (">= 4.20", [f"v:#define B 0\nlayout(binding = B) uniform U {{ int u; }}; {V}",
                 f"f:layout(binding = 1) uniform U {{ int u; }}; {F}"],
     "another binding", "layout(binding = B)", ""),
    (">= 4.30", [f"v:buffer B {{ int a[]; int b; }}; {V}"], "last member", "a[]", "a[1]"),
    (">= 1.50", [f"v:out {BLOCK}; {V}", f"g:{G} {EMIT}"],
     "gl_PerVertex", G, f"{G} in {BLOCK} gl_in[];"),
    (">= 4.10\nSEPARABLE PROGRAM ENABLED", [f"v:{V}", f"f:{F}"],
     "must redeclare", V, f"out {BLOCK}; {V}"),
    (">= 1.20", [f"v:float g = 2.0; {V}", "v:float g = 1.0;"], "must match", "1.0;", "1.0 + 1.0;"),
    (">= 1.20", [f"v:uniform float u; float g = u; {V}", "v:float g = 1.0;"],
     "not both with constants", "g = 1.0", "g"),
    (">= 1.50", [f"v:{V}", f"f:layout(origin_upper_left) in vec4 gl_FragCoord; {F}",
                 "f:float f() { return gl_FragCoord.x; }"],
     "gl_FragCoord", "gl_FragCoord.x", "0.0"),
    (">= 1.50", [f"v:out vec4 a; {WRITE}", f"g:{G} {EMIT}", "g:in vec4 a[2];"],
     "array size", "[2]", "[1]"),
    (">= 4.40", [f"v:layout(location = 0) out vec4 a; layout(location = 0) out vec4 b; {WRITE}"],
     "overlapping", "0) out vec4 b", "1) out vec4 b"),
    (">= 4.00", [f"v:{V}", f"g:{G} void main() {{ EmitStreamVertex(4); }}"],
     "a stream must be", "(4)", "(3)"),
])
def test_the_rules_of_linking(tmp_path, version, shaders, cause, old, new):
    path = program(tmp_path, version, "link error", *shaders)
    on_llvmpipe(path, 0)
    run_scripts(path)
    text = path.read_text().replace("link error", "link success")
    path.write_text(text)
    assert cause in run_scripts(path, status=2).stderr
    path.write_text(text.replace(old, new))
    on_llvmpipe(path, 0)
    run_scripts(path)


TYPO = "void main() { gl_Positon = vec4(0); }"


@pytest.mark.parametrize("version, shaders, cause", [
    (">= 1.50", [f"v:out vec4 a; {TYPO}", f"f:in vec4 a; {READ}"], "gl_Positon"),
    (">= 1.50", ["v:void no_main() {}", f"f:{TYPO}"], "gl_Positon"),
    (">= 1.50", [f"v:{V}", f"v:{V}", "v:float f() { return gl_Positon.x; }"], "gl_Positon"),
    (">= 4.40", [f"v:layout(location = 0) out vec4 a; layout(location = 0) out vec4 b; {TYPO}"],
     "gl_Positon"),
    (">= 1.50", [f"v:{V}", f"g:{G} void f() {{}}", f"g:{TYPO}"], "gl_Positon"),
    (">= 1.50", [f"v:#error stop\n{V}"], "stop"),
    (">= 1.50", [f"v:#version 151\n{V}"], "names no version"),
    (">= 1.50", [f"v:int i;\n#version 150\n{V}"], "must come first"),
    (">= 1.50", [f"v:#extension GL_ARB_tesselation_shader : require\n{V}"], "not supported"),
    (">= 1.50", ["v:void main() { gl_Position = gl_ModelVeiwMatrix[0]; }"], "gl_ModelVeiwMatrix"),
    (">= 1.50", ["v:void main() { gl_Position = texture2D(1); }"], "no matching"),
    (">= 4.30", ["v:uniform int u; void main() { float a[u]; } // fma(a, b, c)"], "constant"),
    (">= 1.30", [f"v:{V}", "f:out vec4 c; void main() { c = gl_FragColor = vec4(0); }"],
     "only one kind"),
    (">= 1.50", [f"v:{V} /* open"], "comment"),
    (">= 1.50", ["v:void main() { subroutine = 1; } // GL_ARB_shader_subroutine"], ":4: "),
    (">= 4.10\nSSO ENABLED", ["v:void no_main() {}"], "entry point"),
])
def test_a_compile_error_is_neither_a_link_error_nor_a_skip(tmp_path, version, shaders, cause):
    path = program(tmp_path, version, "link error", *shaders)
    on_llvmpipe(path, 1)
    assert cause in run_scripts(path, status=2).stderr


POSITION = "v:in vec4 piglit_vertex; void main() { gl_Position = piglit_vertex; }"
GREEN = "vec4(0, 1, 0, 1)"


@pytest.mark.parametrize("version, shaders", [
    (">= 1.50", ["v:in vec4 first, second; void main() { gl_Position = second.xxxx + first; }",
                 f"f:out vec4 a, b; void main() {{ b = vec4(1); a = {GREEN}; }}"]),
    (">= 1.50\nGL COMPAT >= 3.2",
     [POSITION.replace(":", ":#version 150\n"), "f:#version 150 compatibility\n"
      "#if GL_compatibility_profile && defined GL_ARB_arrays_of_arrays\n"
      f"void main() {{ gl_FragColor = {GREEN}; }}\n#endif"]),
    ("ES >= 1.00", [POSITION.replace("in ", "attribute ", 1),
                    "f:precision mediump float; uniform sampler2D texture;"
                    "float round(float x) { return floor(x); } void main() {"
                    "gl_FragColor = texture2D(texture, vec2(0.75, 0.25)) * round(1.9); }"]),
    ("ES >= 3.00", [POSITION, "f:out highp vec4 c;"
                    f"void main() {{ highp vec4 buffer = {GREEN}; c = buffer; }}"]),
    (">= 1.50", [POSITION, "f:const bool same = vec2(1) == vec2(1); out vec4 c; void main() {"
                 "c = vec4(same != true, (ivec3(1) != ivec3(2)) == true,"
                 "true != (mat2(1) == mat2(1)), 1); }"]),
], ids=["declaration-order", "macros", "es-1-names", "es-3-names", "compared-constants"])
def test_valid_programs_draw_as_on_llvmpipe(tmp_path, version, shaders):
    path = program(tmp_path, version, "texture rgbw 0 (8, 8)\ndraw rect -1 -1 2 2\n"
                   "probe all rgba 0 1 0 1", *shaders)
    on_llvmpipe(path, 0)
    run_scripts(path)


def test_a_limit_is_no_link_error(tmp_path):
    path = program(tmp_path, ">= 1.50", "link error", *[f"v:{V}"] * 65)
    assert "the limit" in run_scripts(path, status=2).stderr


@pytest.mark.parametrize("version, shaders", [
    (">= 1.50", [f"v:{V} // mediump"]),
    (">= 1.50", [f"v:invariant gl_Position; out {BLOCK.replace('gl_', 'my_')}; {V}"]),
    (">= 1.10", [f"v:{V}"]),
    (">= 1.50", [f"v:{V}", "v:void f() {}"]),
])
def test_a_program_that_links_fails_link_error(tmp_path, version, shaders):
    path = program(tmp_path, version, "link error", *shaders)
    on_llvmpipe(path, 1)
    assert "linked, but must not" in run_scripts(path, status=1).stderr


def test_each_element_of_a_block_is_captured_to_the_next_buffer(tmp_path):
    vertex = ("layout(xfb_buffer = 1, xfb_offset = 0) out B { float a; } b[2];"
              "float done = (b[0].a = 3) + (b[1].a = 5);")
    run_scripts(write(tmp_path, vertex, "void main() {}", """xfb buffer object 1 4
xfb buffer object 2 4
xfb draw arrays GL_POINTS 0 1
probe xfb buffer float 1 0 3
probe xfb buffer float 2 0 5"""))
