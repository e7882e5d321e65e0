# SPDX-License-Identifier: MIT
"""The tessellated draws that the benchmarks measure, as scripts."""
import math
import re
from dataclasses import dataclass

from frame import substitute
from paths import TOP

# Levels are seeded multiples of 2^-8, which Mesa rounds as we do.
SEEDED = """[require]
GLSL >= 4.00
SIZE 256 256
[vertex shader]
void main() {}
[tessellation control shader]
layout(vertices = 1) out;
uniform float lowest;
uniform uint steps;
float level(uint which)
{
    uint h = uint(gl_PrimitiveID) * 374761393u + which * 668265263u;
    h = (h ^ h >> 13) * 1274126177u;
    return lowest + float((h >> 16) %% steps) / 256.0;
}
void main()
{
    gl_TessLevelOuter = float[](level(0u), level(1u), level(2u), level(3u));
    gl_TessLevelInner = float[](level(4u), level(5u));
}
[test]
patch parameter vertices 1
uniform float lowest %(lowest)d
uniform uint steps %(steps)d
draw arrays GL_PATCHES 0 %(patches)d
"""

# It only finds its coordinate and patch, and puts the vertex behind the far plane.
BARE = """[tessellation evaluation shader]
layout(%(layout)s) in;
void main() { gl_Position = vec4(gl_TessCoord.xy, gl_PrimitiveID + 2, 1); }
[fragment shader]
out vec4 colour;
void main() { colour = vec4(1); }
"""

# Patches fill a grid. A primitive's colour is a hash of its patch and of one corner's coordinate.
MOSAIC = """[tessellation evaluation shader]
layout(%(layout)s) in;
%(inputs)s
flat out uint hash;
void main()
{
    uvec2 fixed_point = uvec2(gl_TessCoord.xy * 65536.0);
    uint h = fixed_point.x * 374761393u + fixed_point.y * 668265263u + uint(gl_PrimitiveID);

    hash = (h ^ h >> 13) * 1274126177u;
    gl_Position = vec4((%(cell)s + gl_TessCoord.xy) * 2.0 / %(side)d.0 - 1.0, 0, 1);
}
[fragment shader]
flat in uint hash;
out vec4 colour;
void main() { colour = vec4(unpackUnorm4x8(hash).yzw, 1); }
"""


@dataclass(frozen=True)
class Draw:
    """`source` is a script that lacks its TES and FS."""
    name: str
    source: str
    layout: str
    side: int
    cell: str
    inputs: str = ""

    def script(self, shaders: str) -> str:
        return substitute(r"(?=\[test\])", shaders % vars(self), self.source)


def seeded(domain: str, patches: int, lowest: int, highest: int, spacing: str = "equal") -> Draw:
    levels = f"level {lowest}" if lowest == highest else f"levels {lowest} to {highest}"
    side = math.isqrt(patches)
    return Draw(f"{patches} {domain}, {levels}" + f", {spacing}" * (spacing != "equal"),
                SEEDED % dict(lowest=lowest, steps=max((highest - lowest) * 256, 1),
                              patches=patches),
                f"{domain}, {spacing}_spacing", side,
                f"vec2(gl_PrimitiveID % {side}, gl_PrimitiveID / {side})")


def terrain_script() -> str:
    """The demo, with its levels rounded so that both compilers give the same ones."""
    level = "detail / length(corner[a] + corner[b]) * 2.0"
    return substitute(re.escape(level), f"round({level} * 256.0) / 256.0",
                      (TOP / "examples/terrain.shader_test").read_text())


def terrain() -> Draw:
    source = substitute(r"(?s)\[tessellation evaluation.*(?=\[test\])", "", terrain_script())
    source = substitute(r"(?m)^(uniform float eye_height|relative probe) .*\n", "", source)
    return Draw("terrain", source, "quads, fractional_even_spacing", 24,
                "control[0] + vec2(12, -2)", "in vec2 control[];")
