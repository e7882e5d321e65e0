"""A valid draw draws, however much its shaders make, and their side effects happen once."""
import json

import numpy
import pytest

import pipelines
from scenes import on_agxkit, run_scripts

COUNTERS = "layout(std430, binding = 0) buffer B { uint runs[4]; };"
SIDE = 64


def points(declared, emitted, draw, invocations=1, effects=True, stages="", before=""):
    """The n-th point emitted adds 1/255 to pixel n of the window, so each must be there once."""
    count = "atomicAdd(runs[{}], 1u);".format if effects else lambda stage: ""
    source = "place" if stages else "id"
    return f"""[require]
GLSL >= 4.30
SIZE {SIDE} {SIDE}
[vertex shader]
{COUNTERS}
out int id;
void main() {{ id = gl_VertexID + 4 * gl_InstanceID; {count(0)} }}
{stages}
[geometry shader]
{COUNTERS}
layout(points, invocations = {invocations}) in;
layout(points, max_vertices = {declared}) out;
in int {source}[];
void main() {{
    {count(1)}
    for (int i = 0; i < {emitted}; i++) {{
        int n = ({source}[0] * {invocations} + gl_InvocationID) * {emitted} + i;
        gl_Position = vec4((vec2(n % {SIDE}, n / {SIDE}) + 0.5) * 2 / {SIDE} - 1, 0, 1);
        EmitVertex();
    }}
}}
[fragment shader]
{COUNTERS}
void main() {{ gl_FragColor = vec4(1.0 / 255, 0, 0, 0); {count(2)} }}
[test]
ssbo 0 16
{"".join(f"ssbo 0 subdata int {4 * i} 0{chr(10)}" for i in range(4))}
clear color 0 1 0 1
clear
enable GL_BLEND
#agxkit blend GL_ONE GL_ONE
{before}
draw arrays {draw}
"""


def passes(render):
    return sum(entry["stage"] == "vertex" for entry in render.work)


def check(tmp_path, script, runs, *options):
    (tmp_path / "case").write_text(
        script + "".join(f"probe ssbo uint 0 {4 * i} == {n}\n" for i, n in enumerate(runs)))
    render = on_agxkit(tmp_path / "case", *options)
    assert (render.pixels == (1, 255, 0)).all()
    return render


def test_memory_follows_what_is_emitted(tmp_path):
    (tmp_path / "case").write_text(points(256, 1, "GL_POINTS 0 210000", effects=False))
    render = on_agxkit(tmp_path / "case", "--heap", 8 << 10)
    assert (render.pixels == (1, 255, 0)).all() and passes(render) == 1


@pytest.mark.parametrize("effects", [False, True])
@pytest.mark.parametrize("indirect", ["off", "on"])
@pytest.mark.parametrize("declared, emitted, invocations, draw, vertices", [
    (256, 256, 1, "GL_POINTS 0 16", 16),
    (256, 1, 1, "GL_POINTS 0 4096", 4096),
    (4, 2, 32, "GL_POINTS 0 64", 64),
    (16, 16, 2, "instanced GL_POINTS 0 4 32", 128),
])
def test_more_than_the_heap_holds(declared, emitted, invocations, draw, vertices, indirect, effects,
                                  tmp_path):
    script = points(declared, emitted, draw, invocations, effects,
                    before=f"#agxkit indirect {indirect}")
    runs = [vertices, vertices * invocations, SIDE * SIDE] if effects else []
    vertices_KiB = effects * vertices // 32
    assert passes(check(tmp_path, script, runs, "--heap", 32 + vertices_KiB)) > 2


def test_the_draws_before_one_that_is_split_are_kept(tmp_path):
    """The heap must be free to grow, so the second draw makes more than its first 128 MiB."""
    (tmp_path / "case").write_text("""[require]
GLSL >= 1.50
SIZE 2 1
[vertex shader]
out int id;
void main() { id = gl_VertexID; }
[geometry shader]
layout(points) in;
layout(points, max_vertices = 128) out;
in int id[];
void main() {
    for (int i = 0; i < 128; i++) {
        gl_Position = vec4(id[0] - 0.5, 0, 0, 1);
        EmitVertex();
    }
}
[fragment shader]
void main() { gl_FragColor = vec4(0, 1, 0, 1); }
[test]
clear color 0 0 0 1
clear
draw arrays GL_POINTS 0 1
draw arrays GL_POINTS 1 70000
""")
    render = on_agxkit(tmp_path / "case")
    assert (render.pixels == (0, 255, 0)).all() and passes(render) > 2


def test_tessellation_that_feeds_geometry(tmp_path):
    stages = f"""[tessellation control shader]
{COUNTERS}
layout(vertices = 1) out;
void main() {{ gl_TessLevelOuter = float[](4, 3, 1, 1); atomicAdd(runs[3], 1u); }}
[tessellation evaluation shader]
layout(isolines, point_mode) in;
out int place;
void main() {{ place = 16 * gl_PrimitiveID + int(round(dot(gl_TessCoord.xy, vec2(3, 16)))); }}"""
    script = points(200, 8, "GL_PATCHES 0 96", stages=stages)
    assert passes(check(tmp_path, script, [96, 512, SIDE * SIDE, 32], "--heap", 32)) > 2


def test_the_limits(tmp_path):
    for draw, options, status, cause in [
        ("instanced GL_POINTS 0 65536 65536", [], 2, "the limit is 4294967295"),
        ("GL_POINTS 0 2", ["--heap", 4], 1, "primitive 0 does not fit"),
    ]:
        (tmp_path / "case").write_text(points(1024, 256, draw, effects=False))
        assert cause in run_scripts(tmp_path / "case", *options, status=status).stderr


def smallest_heap_KiB(script, *options):
    for size in (1 << power for power in range(12)):
        if not run_scripts(script, *options, "--heap", size, status=None).returncode:
            return size
    pytest.fail("no heap is large enough")


@pytest.mark.parametrize("seed", range(16))
def test_pieces_give_what_the_whole_draw_does(seed, tmp_path):
    case = pipelines.random_case(seed)
    case.instances, case.wireframe = 9, not case.tes
    if not case.tes and not case.gs:
        case.topology = ["POLYGON", "QUAD_STRIP", "TRIANGLE_FAN"][seed % 3]
    script, path = tmp_path / "case", ["--tess-path", case.tess_path]
    script.write_text(case.script(capture=False))
    heap = ["--heap", smallest_heap_KiB(script, *path)]
    whole, split = on_agxkit(script, *path), on_agxkit(script, *path, *heap)
    assert len(split.work) > len(whole.work) and numpy.array_equal(whole.pixels, split.pixels)

    case.wireframe, case.capacity_B = False, 4096
    script.write_text(case.script(capture=True))
    heap = ["--heap", smallest_heap_KiB(script, *path)]
    script.write_text(case.script(capture=True) +
                      "verify query_object GL_PRIMITIVES_GENERATED 1000000\n" +
                      "".join(f"probe xfb buffer float 0 {i} nan\n" for i in range(1024)))
    whole, split = (json.loads(run_scripts(script, "--json", *path, *options, status=1).stdout)
                    ["results"][0]["messages"] for options in ([], heap))
    assert len(whole) > 1024 and whole == split
