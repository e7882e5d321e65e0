"""An outline keeps what belongs to its whole polygon: its facing, and whether it is culled."""
import numpy
import pytest

from scenes import on_agxkit, run_scripts

LEFT, RIGHT, TOP, TOP_RIGHT = "-0.78 -0.78", "0.78 -0.78", "-0.78 0.78", "0.78 0.78"
FRONT, BACK, NOTHING = "1 0 0", "0 1 0", "0 0 0"


@pytest.mark.parametrize("mode, corners, distance, state, bottom_edge", [
    ("TRIANGLES", [LEFT, RIGHT, TOP], "1", "", FRONT),
    ("TRIANGLES", [LEFT, TOP, RIGHT], "1", "", BACK),
    ("TRIANGLES", [LEFT, TOP, RIGHT], "1", "frontface cw", FRONT),
    ("TRIANGLES", [LEFT, RIGHT, TOP], "p.y", "", FRONT),
    ("TRIANGLES", [LEFT, RIGHT, TOP], "p.y - 1", "", NOTHING),
    ("QUADS", [LEFT, LEFT, RIGHT, TOP_RIGHT], "1", "enable GL_CULL_FACE", FRONT),
    ("QUADS", [RIGHT, RIGHT, LEFT, TOP_RIGHT], "1", "enable GL_CULL_FACE", NOTHING),
])
def test_the_bottom_edge(mode, corners, distance, state, bottom_edge, tmp_path):
    rows = "\n".join(corners)
    (tmp_path / "case").write_text(f"""[require]
GLSL >= 4.50
SIZE 32 32
[vertex shader]
in vec2 p;
void main() {{ gl_Position = vec4(p, 0, 1); gl_CullDistance[0] = {distance}; }}
[fragment shader]
void main() {{ gl_FragColor = vec4(gl_FrontFacing, !gl_FrontFacing, 0, 1); }}
[vertex data]
p/float/2
{rows}
[test]
{state}
draw arrays GL_{mode} 0 {len(corners)}
probe rgb 10 3 {bottom_edge}
""")
    run_scripts(tmp_path / "case", "--wireframe")


def scene(points, draw, state, distance="1", geometry="", elements=""):
    """`points` are pixels of a window of 32 by 32. Blue is the primitive's ID."""
    rows = "\n".join(f"{x} {y}" for x, y in points)
    return f"""[require]
GLSL >= 4.50
SIZE 32 32
[vertex shader]
in vec2 p;
void main() {{
    gl_Position = vec4((p + 0.5) / 16 - 1, 0, 1) * (1 + int(p.x) / 16);
    gl_CullDistance[0] = {distance};
    gl_PointSize = 3;
}}
{geometry}
[fragment shader]
void main() {{ gl_FragColor = vec4(gl_FrontFacing, !gl_FrontFacing, gl_PrimitiveID / 255.0, 1); }}
[vertex data]
p/float/2
{rows}
[elements]
{elements}
[test]
{state}
{draw}
"""


def picture(tmp_path, *args, **options):
    (tmp_path / "case").write_text(scene(*args, **options))
    return on_agxkit(tmp_path / "case").pixels[::-1]


def colours(pixels):
    return {tuple(pixel) for pixel in pixels.reshape(-1, 3).tolist()} - {(0, 0, 0)}


RED, GREEN = (255, 0, 0), (0, 255, 0)
COUNTER_CLOCKWISE = {
    "first three in line": [(4, 4), (16, 4), (28, 4), (28, 28), (4, 28)],
    "last three in line": [(4, 4), (28, 4), (28, 28), (4, 28), (4, 16)],
    "first twice": [(4, 4), (4, 4), (28, 4), (28, 28)],
    "concave": [(4, 4), (16, 12), (28, 4), (16, 28)],
}


@pytest.mark.parametrize("mode", ["LINE", "POINT"])
@pytest.mark.parametrize("provoking", ["first", "last"])
@pytest.mark.parametrize("shape", COUNTER_CLOCKWISE)
def test_a_polygon_has_one_facing(shape, provoking, mode, tmp_path):
    points = COUNTER_CLOCKWISE[shape]
    draw = f"draw arrays GL_POLYGON 0 {len(points)}"
    state = f"polygon mode GL_FRONT_AND_BACK GL_{mode}\nprovoking vertex {provoking}\n"
    whole = picture(tmp_path, points, draw, state)
    assert colours(whole) == {RED}
    assert colours(picture(tmp_path, points[::-1], draw, state)) == {GREEN}
    if mode == "POINT":
        assert {(x, y) for y, x in numpy.argwhere(whole[:, :, 0])} == set(points)

    state += "enable GL_CULL_FACE\n"
    assert numpy.array_equal(picture(tmp_path, points, draw, state), whole)
    assert not picture(tmp_path, points, draw, state + "frontface cw").any()


@pytest.mark.parametrize("indirect", ["off", "on"])
def test_each_polygon_of_a_draw_has_its_own_facing(indirect, tmp_path):
    points = [(2, 2), (8, 2), (14, 2), (14, 14), (18, 18), (18, 24), (18, 30), (30, 30)]
    pixels = picture(tmp_path, points, "#agxkit draw elements GL_POLYGON 13 0 1 2 0",
                     "polygon mode GL_FRONT_AND_BACK GL_LINE\n#agxkit restart 99\n"
                     f"#agxkit indirect {indirect}", elements="7 0 1 2 3 99 5 6 99 99 4 5 6 7")
    assert colours(pixels[:16]) == {RED} and colours(pixels[16:]) == {(0, 255, 1)}


@pytest.mark.parametrize("winding", ["cw", "ccw"])
@pytest.mark.parametrize("topology", ["TRIANGLES", "QUADS", "POLYGON"])
def test_no_area_faces_the_back(topology, winding, tmp_path):
    assert colours(picture(
        tmp_path, [(1, 3), (4, 9), (6, 13), (13, 27)], f"draw arrays GL_{topology} 0 4",
        f"polygon mode GL_FRONT_AND_BACK GL_LINE\nfrontface {winding}")) == {GREEN}


@pytest.mark.parametrize("topology", ["TRIANGLES", "POLYGON"])
def test_a_tiny_polygon_far_from_the_centre_keeps_its_facing(topology, tmp_path):
    points = [(30.3, 29.1), (30.301, 29.1), (30.3, 29.101)]
    for order, colour in (points, RED), (points[::-1], GREEN):
        assert colours(picture(tmp_path, order, f"draw arrays GL_{topology} 0 3",
                               "polygon mode GL_FRONT_AND_BACK GL_POINT")) == {colour}


OWN_GEOMETRY = """[geometry shader]
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        gl_CullDistance[0] = gl_in[i].gl_CullDistance[0];
        gl_PointSize = gl_in[i].gl_PointSize;
        gl_PrimitiveID = 0;
        EmitVertex();
    }
}"""


@pytest.mark.parametrize("mode", ["FILL", "LINE", "POINT"])
@pytest.mark.parametrize("topology, count, geometry", [
    ("QUADS", 4, ""), ("QUAD_STRIP", 4, ""), ("POLYGON", 4, ""), ("TRIANGLES", 3, ""),
    ("TRIANGLES", 3, OWN_GEOMETRY)], ids=["quads", "strip", "polygon", "triangles", "geometry"])
def test_cull_distances_cull_all_of_a_polygon_or_none(topology, count, geometry, mode, tmp_path):
    points = [(4, 4), (28, 4), (28, 28), (4, 28)]
    if topology == "QUAD_STRIP":
        points[2:] = points[:1:-1]

    def drawn(distance):
        return picture(tmp_path, points, f"draw arrays GL_{topology} 0 {count}",
                       f"polygon mode GL_FRONT_AND_BACK GL_{mode}\nenable GL_PROGRAM_POINT_SIZE",
                       distance, geometry)

    whole = drawn("1")
    assert colours(whole) == {RED} and not drawn("-1").any()
    assert mode != "POINT" or whole.any(axis=2).sum() == 9 * count
    for inside in range(count):
        assert numpy.array_equal(drawn(f"gl_VertexID == {inside} ? 1 : -1"), whole)
