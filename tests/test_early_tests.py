"""With early fragment tests, a discarded fragment has written its depth, and writes no more."""
import numpy
import pytest

import mesa
from scenes import on_agxkit


def script(discard, distance="1.0", blend=""):
    """The middle layer discards its first 5 columns, where its depth still hides the last layer."""
    return f"""[require]
GLSL >= 4.50
depthbuffer
SIZE 16 16
[vertex shader]
in vec4 piglit_vertex;
uniform float z;
void main() {{
    gl_Position = vec4(piglit_vertex.xy, z, 1);
    gl_CullDistance[0] = z == 0.0 ? {distance} : 1.0;
}}
[fragment shader]
#extension GL_EXT_demote_to_helper_invocation : enable
layout(early_fragment_tests) in;
layout(std430, binding = 0) buffer B {{ uint before, after, column[16]; }};
uniform vec4 colour;
out vec4 result;
void main() {{
    if (colour.g > 0) {{
        atomicAdd(before, 1u);
        if (gl_FragCoord.x < 5)
            {discard};
        atomicAdd(after, 1u);
        if (int(gl_FragCoord.y) == 0)
            column[int(gl_FragCoord.x)] = 1u;
    }}
    result = colour;
}}
[test]
ssbo 0 72
{"".join(f"ssbo 0 subdata int {4 * i} 0{chr(10)}" for i in range(18))}
clear color 0 0 0 1
clear depth 1
clear
enable GL_DEPTH_TEST
{blend}
uniform vec4 colour 1 0 0 1
uniform float z 0.5
draw rect -1 -1 2 2
uniform float z -0.5
draw rect -1 0.5 2 0.5
uniform vec4 colour 0 1 0 1
uniform float z 0
draw rect -1 -1 2 2
uniform vec4 colour 0 0 1 1
uniform float z 0.25
draw rect -1 -1 2 2
"""


def counts(before, after, columns):
    return "".join(f"probe ssbo uint 0 {4 * i} == {n}\n"
                   for i, n in enumerate([before, after, *columns]))


@pytest.mark.parametrize("discard", ["discard", "demote"])
def test_a_discard_keeps_its_depth(discard, tmp_path):
    path, probes = tmp_path / "case.shader_test", counts(16 * 12, 11 * 12, [0] * 5 + [1] * 11)
    expected = numpy.full((16, 16, 3), (255, 0, 0))
    expected[4:, 5:] = 0, 255, 0
    path.write_text(script(discard) + probes)
    assert numpy.array_equal(on_agxkit(path).pixels, expected)
    if discard == "discard":
        assert numpy.array_equal(mesa.on_llvmpipe(path).pixels, expected)


def test_a_discard_does_not_blend(tmp_path):
    (tmp_path / "case").write_text(
        script("discard", blend="enable GL_BLEND\n#agxkit blend GL_ONE GL_ONE") +
        "probe rect rgb (0, 0, 5, 12) (1, 0, 0)\nprobe rect rgb (5, 0, 11, 12) (1, 1, 0)\n")
    on_agxkit(tmp_path / "case")


@pytest.mark.parametrize("discard", ["discard", ""])
def test_a_culled_primitive_writes_no_depth(discard, tmp_path):
    (tmp_path / "case").write_text(script(discard, "-1.0") + counts(0, 0, [0] * 16) +
                                   "probe rect rgb (0, 0, 16, 12) (0, 0, 1)\n")
    on_agxkit(tmp_path / "case")
