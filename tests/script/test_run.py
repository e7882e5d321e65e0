"""`agxkit run`: results, draws that must draw nothing, and bad scripts."""
import json

import numpy
import pytest
from PIL import Image

import mesa
from harness import IN_ROOT, run
from scenes import on_agxkit, run_scripts

PATHS = ["vdm", "prefix-sum", "cpu"]

# Patch p covers the p-th eighth of the window, from the left.
STRIPES = """[require]
GLSL >= 4.30
SIZE 64 8

[vertex shader]
out float column;
void main() { column = gl_VertexID / 4; }

[tessellation control shader]
layout(vertices = 4) out;
uniform float level = 3.5;
uniform int odd_patch = -1, odd_edge;
uniform float odd_level;
in float column[];
patch out float left;
void main()
{
    left = column[0] / 4 - 1;
    for (int i = 0; i < 4; i++)
        gl_TessLevelOuter[i] = gl_PrimitiveID == odd_patch && i == odd_edge ? odd_level : level;
    gl_TessLevelInner = float[2](level, level - gl_PrimitiveID % 2);
}

[tessellation evaluation shader]
layout(quads) in;
patch in float left;
void main() { gl_Position = vec4(left + gl_TessCoord.x / 4, 2 * gl_TessCoord.y - 1, 0, 1); }

[fragment shader]
out vec4 colour;
void main() { colour = vec4(0, 1, 0, 1); }

[test]
clear color 0 0 0 1
clear
patch parameter vertices 4
"""
FIRST_COMMAND = STRIPES.count("\n") + 1
DRAW_ALL = "draw arrays GL_PATCHES 0 32\n"


@pytest.fixture
def script(tmp_path):
    def write(text, name="case"):
        path = tmp_path / f"{name}.shader_test"
        path.write_bytes(text.encode())
        return path
    return write


def probes(picture):
    return "".join(f"probe rect rgba ({8 * i}, 0, 8, 8) (0, {int(mark == '#')}, 0, 1)\n"
                   for i, mark in enumerate(picture))


@pytest.mark.parametrize("path", PATHS)
def test_culled_patches(script, path):
    text = STRIPES + "uniform int odd_patch 2\n"
    for edge, level in enumerate(["0", "-0.0", "-1", "nan", "-inf", "0x00000001"]):
        live = level.startswith("0x")
        text += f"clear\nuniform int odd_edge {edge % 4}\nuniform float odd_level {level}\n"
        text += DRAW_ALL + probes("########" if live else "##.#####")
    text += "clear\nuniform int odd_patch -1\nuniform float level 0\n" + DRAW_ALL + probes("." * 8)
    run_scripts(script(text), "--tess-path", path)


@pytest.mark.parametrize("indirect", [[], ["--indirect"]], ids=["direct", "indirect"])
@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("draw, picture", [
    ("GL_PATCHES 0 0", "........"),
    ("GL_PATCHES 0 3", "........"),
    ("instanced GL_PATCHES 0 32 0", "........"),
    ("GL_PATCHES 4 11", ".##....."),
])
def test_partial_and_empty_draws(script, draw, picture, path, indirect):
    run_scripts(script(f"{STRIPES}draw arrays {draw}\n{probes(picture)}"), "--tess-path", path,
                *indirect)


@pytest.mark.parametrize("options", ["--tess-path vdm", "--tess-path prefix-sum", "--heap 16",
                                     "--tess-path vdm --indirect"])
def test_patches_keep_their_order_and_ids_however_they_are_listed(script, options):
    """A patch paints from its own column to the right edge, so one drawn late hides others."""
    levels = [*[1] * 3, *[6] * 5, 5.5, 5.5, 6, 0, 6, 2, 8, 10, 0, 12, *[18] * 3, 20, 2, *[4] * 20]
    count, shown, checks = len(levels), 0, ""
    for column in range(2 * count):
        shown = column if levels[column % count] else shown
        checks += f"probe rgb {column} 0 {shown % count / 50} {shown // count} 0\n"
    run_scripts(script(f"""[require]
GLSL >= 4.30
SIZE {2 * count} 1
[vertex shader]
out int instance;
void main() {{ instance = gl_InstanceID; }}
[tessellation control shader]
layout(vertices = 1) out;
in int instance[];
patch out int copy;
void main()
{{
    float level = float[]({str(levels)[1:-1]})[gl_PrimitiveID];
    gl_TessLevelOuter = float[](level, level, level, level);
    gl_TessLevelInner = float[](level, level);
    copy = instance[0];
}}
[tessellation evaluation shader]
layout(quads, fractional_even_spacing) in;
patch in int copy;
flat out float green;
void main()
{{
    float left = gl_PrimitiveID / {count}.0 + copy - 1;
    gl_Position = vec4(mix(vec2(left, -1), vec2(1), gl_TessCoord.xy), 0, 1);
    green = copy;
}}
[fragment shader]
flat in float green;
void main() {{ gl_FragColor = vec4(gl_PrimitiveID / 50.0, green, 0, 1); }}
[test]
patch parameter vertices 1
draw arrays instanced GL_PATCHES 0 {count} 2
{checks}"""), *options.split())


@pytest.mark.parametrize("path", PATHS)
def test_a_full_heap_is_an_error_not_a_hole(script, path):
    big = script(STRIPES + "uniform float level 64\n" + DRAW_ALL + probes("#" * 8))
    run_scripts(big, "--tess-path", path, "--heap", 256)
    done = run_scripts(big, "--tess-path", path, "--heap", 64, status=1)
    assert "heap" in done.stderr and "pixel" not in done.stderr


@pytest.mark.parametrize("patches, options", [
    *((count, "--tess-path prefix-sum") for count in (1023, 1024, 1025, 2049)),
    (530_000, "--tess-path vdm"), (530_000, "--indirect")])
def test_each_of_many_patches_lights_its_pixel(script, patches, options):
    """Past 524,288 patches, a fixed 8,192 vertex IDs for each would wrap."""
    height = patches // 1024 + 1
    path = script(f"""[require]
GLSL >= 4.30
SIZE 1024 {height}
[vertex shader]
void main() {{}}
[tessellation control shader]
layout(vertices = 1) out;
void main() {{ gl_TessLevelOuter = float[](gl_PrimitiveID % 5, 1, 0, 0); }}
[tessellation evaluation shader]
layout(isolines, point_mode) in;
flat out float lines;
void main()
{{
    vec2 pixel = vec2(gl_PrimitiveID % 1024, gl_PrimitiveID / 1024) + 0.5;
    gl_Position = vec4(pixel / vec2(512, {height / 2}) - 1, 0, 1);
    lines = 1 / (1 - gl_TessCoord.y);
}}
[fragment shader]
flat in float lines;
void main() {{ gl_FragColor = vec4(lines / 255); }}
[test]
patch parameter vertices 1
draw arrays GL_PATCHES 0 {patches}
""")
    number = numpy.arange(1024 * height)
    run_scripts(path, "--png", path.with_suffix(".png"), "--timeout=0", *options.split())
    red = numpy.array(Image.open(path.with_suffix(".png")))[::-1, :, 0].ravel()
    assert (red == numpy.where(number < patches, number % 5, 0)).all()


def test_a_shader_that_never_ends_times_out(script):
    endless = script("""[require]
GLSL >= 4.30
[compute shader]
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint never, count; };
void main() { while (never == 0) atomicAdd(count, 1); }
[test]
ssbo 0 8
compute 1 1 1
""", "endless")
    good = script(STRIPES + DRAW_ALL + probes("#" * 8))
    done = run_scripts("--timeout", 1, "--json", endless, good, status=1)
    first, second = json.loads(done.stdout)["results"]
    assert first["result"] == "fail" and "time" in first["messages"][0]
    assert second["result"] == "pass"


def test_each_failed_probe_is_reported(script):
    path = script(STRIPES + DRAW_ALL + probes("#.####.#"))
    done = run_scripts(path, status=1)
    assert done.stdout == 'PIGLIT: {"result": "fail" }\n'
    assert f"{path}:{FIRST_COMMAND + 2}: pixel (8, 0): expected 0 0 0 1, observed 0 1 0 1" \
        in done.stderr
    assert f"{path}:{FIRST_COMMAND + 7}: pixel (48, 0)" in done.stderr


@pytest.mark.parametrize("names, status", [
    ("pass skip", 0), ("skip skip", 77), ("pass fail skip", 1), ("bad fail pass", 2)])
def test_the_status_of_several_scripts(script, names, status):
    texts = {"pass": STRIPES, "fail": STRIPES + probes("#"), "bad": STRIPES + "frobnicate",
             "skip": "[require]\nGL_ARB_gpu_shader_fp64"}
    done = run_scripts(*(script(texts[name], name) for name in names.split()), status=status)
    assert done.stdout.splitlines() == [f'PIGLIT: {{"result": "{name}" }}'
                                        for name in names.replace("bad", "fail").split()]


@pytest.mark.parametrize("text, need", [
    ("[require]\nGL_ARB_gpu_shader_fp64", "GL_ARB_gpu_shader_fp64"),
    ("[require]\nINT GL_MAX_PATCH_VERTICES >= 33", "GL_MAX_PATCH_VERTICES >= 33"),
    ("[require]\n[fragment program]", "[fragment program]"),
    (STRIPES + "texture integer 0 (8, 8) (1, 2) GL_R32I", "texture integer"),
    (STRIPES + "enable GL_STENCIL_TEST", "GL_STENCIL_TEST"),
    (STRIPES + "texture rgbw 1 (8, 8)\nfb tex 2d 1 0", "several colour buffers"),
    (STRIPES.replace("float left;\nvoid main() { gl", "float left; uniform double d;\n"
                     "void main() { gl_PointSize = float(d); gl"), ":25: the compiler"),
])
def test_a_skip_names_what_is_missing(script, text, need):
    done = run_scripts(script(text), status=77)
    assert done.stdout == 'PIGLIT: {"result": "skip" }\n' and need in done.stderr


@pytest.mark.parametrize("command, cause", [
    ("frobnicate 1", "unknown command 'frobnicate 1'"),
    ("[tests]", "unknown section [tests]"),
    ("draw rect -1 -1 2", "expected: draw rect X Y WIDTH HEIGHT"),
    ("clear color 0,5 0 0 1", "'0,5' has a decimal comma"),
    ("clear depth deep", "'deep' is not a number"),
    ("draw arrays GL_PATCHES -1 4", "-1 is not between 0 and 4294967295"),
    ("draw arrays GL_PATCH 0 4", "'GL_PATCH' is not one of GL_POINTS"),
    ("draw arrays GL_TRIANGLES 0 3", "cannot draw triangles"),
    ("draw elements GL_PATCHES 4 0", "[elements] has 0"),
    ("patch parameter vertices 33", "1 to 32 vertices"),
    ("uniform float levels 1", "levels"),
    ("uniform int level 1", "the type of 'level' is float"),
    ("uniform vec2 level 1", "a vec2 needs 2 values"),
    ("probe rgb 64 0 0 0 0", "outside the 64 by 8 pixels"),
    ("probe rect rgb (0, 0, 0, 4) (1, 1, 1)", "covers no pixel"),
    ("probe ssbo uint 3 0 == 1", "no buffer has been made for binding 3"),
    ("ssbo 0 4294967295", "a buffer must have"),
    ("compute 1 1 1", "compute"),
])
def test_bad_commands(script, command, cause):
    path = script(STRIPES + command)
    message = run_scripts(path, status=2).stderr.splitlines()[-1]
    assert message.startswith(f"agxkit: {path}:{FIRST_COMMAND}: ") and cause in message


@pytest.mark.parametrize("old, new, cause", [
    ("SIZE 64 8", "SIZE 64 99999", "each side must be"),
    ("GLSL >= 4.30", "GLSL => 4.30", "'=>' is not one of"),
    ("layout(vertices = 4) out;", "layout(vertices = 33) out;", "1 to 32 vertices"),
    ("layout(quads) in;", "layout(quads) in; out float many[3000];", "'many' has more than"),
    ("left = column[0] / 4 - 1;", "left = colum[0];", "colum"),
    ("vec4(0, 1, 0, 1); }", "vec4(0, 1, 0); }", "constructor"),
    ("\n[test]", "[vertex data]\nx/float/2\n1 2 3\n[test]", "3 values, but the columns"),
])
def test_bad_sections_and_shaders(script, old, new, cause, tmp_path):
    text = STRIPES.replace(old, new)
    line = text[:text.index(new) + len(new.removesuffix("\n[test]"))].count("\n") + 1
    png = tmp_path / "kept.png"
    png.write_text("kept")
    done = run_scripts(script(text), "--png", png, status=2)
    assert f"case.shader_test:{line}: " in done.stderr and cause in done.stderr
    assert png.read_text() == "kept"


def test_link_errors(script):
    broken = STRIPES.replace("layout(quads) in;", "")
    run_scripts(script(broken + "link error"))
    run_scripts(script(STRIPES + "link success"))
    assert "must not" in run_scripts(script(STRIPES + "link error"), status=1).stderr
    assert "case.shader_test:" in run_scripts(script(broken), status=2).stderr


def test_files_that_are_not_scripts(script, tmp_path):
    assert "No such file" in run_scripts(tmp_path / "missing", status=2).stderr
    assert "no [test] section" in run_scripts(script(STRIPES.split("[test]")[0]), status=2).stderr
    assert "no [require] section" in run_scripts(script(""), status=2).stderr
    (tmp_path / "wide").write_text(STRIPES, encoding="utf-16")
    assert "UTF-16" in run_scripts(tmp_path / "wide", status=2).stderr


@pytest.mark.parametrize("ending", ["\r\n", "\r", " \t\n"])
def test_scripts_as_people_save_them(script, ending):
    text = STRIPES + DRAW_ALL + probes("#" * 8)
    run_scripts(script("\ufeff" + text.replace("\n", ending)))


def test_the_png_is_the_right_way_up(script):
    path = script("""[require]
GLSL >= 1.50
SIZE 4 4
[vertex shader passthrough]
[fragment shader]
void main() { gl_FragColor = vec4(gl_FragCoord.xy / 4, 0, 1); }
[test]
draw rect -1 -1 2 2
""")
    assert mesa.agreement(on_agxkit(path).pixels, mesa.on_llvmpipe(path).pixels) == 1


@pytest.mark.parametrize("shader, commands", [
    ("gl_FragColor = gl_Color * gl_TexCoord[0];",
     "ortho\ncolor 1 0.5 1 1\ndraw rect tex 2 4 12 8 0 0 1 1"),
    ("gl_FragColor = texture2D(image, gl_TexCoord[0].xy);",
     "uniform int image 1\ntexture rgbw 1 (8, 8)\ndraw rect tex -1 -1 2 2 0 0 1 1"),
    ("gl_FragColor = vec4(turn[1], pair[1].z, 1.0);",
     "uniform mat2 turn 0 0.2 0.4 0.6\nuniform vec3 pair[1] 0 0 0.8\ndraw rect 0 0 1 1"),
], ids=["fixed-function", "texture", "block"])
def test_commands_do_as_piglit_does(script, shader, commands):
    path = script(f"""[require]
GLSL >= 1.30
SIZE 16 16
[fragment shader]
#extension GL_ARB_uniform_buffer_object : require
uniform sampler2D image;
layout(row_major) uniform Block {{ vec3 pair[2]; mat2 turn; }};
void main() {{ {shader} }}
[test]
clear color 0 0 0 0
clear
{commands}
""")
    theirs = mesa.on_llvmpipe(path).pixels
    assert theirs.any() and mesa.agreement(on_agxkit(path).pixels, theirs) == 1


@pytest.mark.parametrize("probe, status", [
    ("probe ssbo int 2 4 == -14", 0), ("probe ssbo int 2 4 < 0", 0), ("probe ssbo int 2 4 > 0", 1),
    ("probe atomic counter 1 == 11", 0), ("probe atomic counter buffer 0 4 != 11", 1)])
def test_buffers(script, probe, status):
    path = script(f"""[require]
GLSL >= 4.30
[compute shader]
layout(local_size_x = 2) in;
layout(binding = 2) buffer Data {{ float given; int result; }};
layout(binding = 0, offset = 4) uniform atomic_uint counter;
void main() {{ result = int(given * -4); atomicCounterIncrement(counter); }}
[test]
ssbo 2 8
ssbo 2 subdata float 0 3.5
atomic counters 2
atomic counter 0 1 5
compute 3 1 1
{probe}
""")
    run_scripts(path, status=status)
    run(IN_ROOT, "shader_runner", path, "-auto", "-fbo", env={"LIBGL_ALWAYS_SOFTWARE": "1"},
        status=status)
