"""An outline keeps what belongs to its whole polygon: its facing, and whether it is culled."""
import pytest

from scenes import run_scripts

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
