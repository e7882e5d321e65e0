"""What the stages of a script's program share, and valid GLSL that glslang needs help with."""
import pytest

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


@pytest.mark.parametrize("fragment, test, need", [
    ("void f(inout int i, out int x) { x = i++; }"
     "void main() { int i = 0; f(i, gl_FragColor[i]); }", "", "converted and indexed"),
    ("void main() { float a[bitCount(3)]; }", "", "in constant expressions"),
    ("invariant out vec4 c; void main() {}", "link error", "a linker that checks invariance"),
])
def test_what_glslang_cannot_do_is_named(tmp_path, fragment, test, need):
    assert need in run_scripts(write(tmp_path, "", fragment, test), status=77).stderr


def test_each_element_of_a_block_is_captured_to_the_next_buffer(tmp_path):
    vertex = ("layout(xfb_buffer = 1, xfb_offset = 0) out B { float a; } b[2];"
              "float done = (b[0].a = 3) + (b[1].a = 5);")
    run_scripts(write(tmp_path, vertex, "void main() {}", """xfb buffer object 1 4
xfb buffer object 2 4
xfb draw arrays GL_POINTS 0 1
probe xfb buffer float 1 0 3
probe xfb buffer float 2 0 5"""))
