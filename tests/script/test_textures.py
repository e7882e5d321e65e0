"""Textures of each shape, and what else a fragment shader can ask for, against llvmpipe."""
import pytest

import mesa
from scenes import on_agxkit, run_scripts

HEAD = """[require]
GL >= 4.5
GLSL >= 4.50
SIZE 16 16
[vertex shader]
in vec4 piglit_vertex;
out vec2 p;
noperspective out vec2 flat_p;
void main()
{
    p = flat_p = piglit_vertex.xy * 0.5 + 0.5;
    gl_Position = piglit_vertex * STRETCH;
    VERTEX
}
[fragment shader]
in vec2 p;
noperspective in vec2 flat_p;
out vec4 colour;
"""
RGBW, MIPTREE = "texture rgbw 0 (8, 8)", "texture miptree 0"
LINEAR = "\ntexparameter 2D mag linear\ntexparameter 2D min linear"
TEXTURES = {
    "1d": ("1D", "texture(s, p.x) * textureSize(s, 0) / 4", "texture rgbw 1D 0"),
    "1d-array": ("1DArray", "texture(s, vec2(p.x, p.y * 8 - 2))", "texture rgbw 1DArray 0 (8, 3)"),
    "2d-array": ("2DArray", "texture(s, vec3(p, p.x * 8 - 2)) / textureSize(s, 0).z",
                 "texture rgbw 2DArray 0 (8, 8, 3)"),
    "3d": ("3D", "texture(s, vec3(p, fract(p.x * 2)))", "texture rgbw 3D 0"),
    "3d-fetch": ("3D", "texelFetch(s, ivec3(p * 2, int(p.y * 4) % 2), 0)", "texture rgbw 3D 0"),
    "3d-gradient": ("3D", "textureGrad(s, p.xyx, vec3(p.y, 0, 0), vec3(0))",
                    "texture rgbw 3D 0\ntexparameter 3D mag linear"),
    "rect": ("2DRectShadow", "vec4(texture(s, vec3(p * 16, p.y + 0.01)))",
             "texture shadowRect 0 (16, 16)"),
    "shadow": ("2DArrayShadow", "vec4(texture(s, vec4(p, 1, p.y + 0.01)))",
               "texture shadow2DArray 0 (80, 70, 2)\ntexparameter 2DArray compare_func less"),
    "level": ("2D", "textureLod(s, p, floor(p.x * 4))", MIPTREE),
    "bias": ("2D", "texture(s, p, floor(p.x * 4) + 1)", MIPTREE),
    "gradient": ("2D", "textureGrad(s, p, vec2(0), vec2(0, exp2(floor(p.x * 4)) / 8))", MIPTREE),
    "level-range": ("2D", "texelFetch(s, ivec2(0), int(p.x * 2)) * textureSize(s, 1).x / "
                    "textureQueryLevels(s) / 2",
                    MIPTREE + "\ntexparameter 2D base_level 1\ntexparameter 2D max_level 2"),
    "gather": ("2D", "textureGather(s, p, 1)", RGBW),
    "gather-offsets": ("2D", "textureGatherOffsets(s, p, ivec2[](ivec2(-2, 0), ivec2(3, 1), "
                       "ivec2(0, -3), ivec2(1)))", RGBW),
    "projected": ("2D", "textureProjOffset(s, vec3(p * 3, 2), ivec2(1, -2))", RGBW + LINEAR),
    "swizzle": ("2D", "texture(s, p)", RGBW + "\ntexparameter 2D swizzle_r blue"),
    "array-of-samplers": ("2D t[2],", "texture(t[0], p) * 0.25 + texture(t[1], p) * 0.5",
                          f"{MIPTREE}\ntexture rgbw 1 (8, 8)\n"
                          "uniform int t[0] 1\nuniform int t[1] 0"),
}


def write(tmp_path, fragment, commands, vertex="", stretch="1"):
    path = tmp_path / "case.shader_test"
    path.write_text(HEAD.replace("STRETCH", stretch).replace("VERTEX", vertex) +
                    f"{fragment}\n[test]\nclear color 0 0 0 0\nclear\n{commands}\n")
    return path


def assert_as_llvmpipe(path):
    theirs = mesa.on_llvmpipe(path).pixels
    assert theirs.min() < theirs.max() and mesa.agreement(on_agxkit(path).pixels, theirs) == 1


@pytest.mark.parametrize("name", TEXTURES)
def test_texture(name, tmp_path):
    shape, value, commands = TEXTURES[name]
    assert_as_llvmpipe(write(
        tmp_path, f"uniform sampler{shape} s; void main() {{ colour = {value}; }}",
        commands + "\ndraw rect -1 -1 2 2"))


def test_each_face_of_a_cube(tmp_path):
    faces = ["1 0 0", "0 1 0", "0 0 1", "1 1 1", "1 1 0", "1 0 1"]
    fragment = """uniform samplerCube s;
        void main() {
            int face = int(gl_FragCoord.x) % 6;
            vec3 direction = vec3(0.1);
            direction[face / 2] = 1 - face % 2 * 2;
            colour = texture(s, direction);
        }"""
    probes = "\n".join(f"probe rgb {x} 0 {face}" for x, face in enumerate(faces))
    run_scripts(write(tmp_path, fragment,
                      f"#agxkit texture cube 0 5\ndraw rect -1 -1 2 2\n{probes}"))


def test_a_texture_of_another_shape_is_an_error(tmp_path):
    path = write(tmp_path, "uniform sampler3D s; void main() { colour = texture(s, p.xyx); }",
                 RGBW + "\ndraw rect -1 -1 2 2")
    assert "no texture of the right shape" in run_scripts(path, status=2).stderr


def test_a_shadow_lookup_has_a_sampler_that_compares(tmp_path):
    """Mesa sets the bit for every such lookup. The model gives the same pixels without it."""
    path = write(tmp_path,
                 "uniform sampler2DShadow s; void main() { colour = vec4(texture(s, p.xyx)); }",
                 RGBW + "\ndraw rect -1 -1 2 2")
    run_scripts(path, env={"AGXKIT_SIM_FEATURES": str(tmp_path / "features")})
    assert "sampler compare_enable=1" in (tmp_path / "features").read_text()


@pytest.mark.parametrize("varying", ["p", "flat_p"])
def test_interpolating_at_an_offset(varying, tmp_path):
    """Half a pixel to the right of one centre is half a pixel to the left of the next."""
    run_scripts(write(tmp_path, f"""void main() {{
        vec2 side = 0.5 - mod(floor(gl_FragCoord.xy), 2);
        vec2 corner = interpolateAtOffset({varying}, side);
        vec2 apart = fwidth(corner) + abs(interpolateAtCentroid({varying}) - {varying});
        colour = vec4(apart * 1000, distance(corner, {varying}) > 0.005, 1);
    }}""", "draw rect -1 -1 2 2\nprobe all rgb 0 0 1", stretch="(2 + piglit_vertex.x)"))


def test_cull_distances(tmp_path):
    """A rectangle is culled if it is wholly left of x = 0, or wholly below y = 0."""
    draws = [f"draw rect {x} {y} 0.5 0.5" for x in (-1, -0.25, 0.5) for y in (-1, -0.25, 0.5)]
    probes = [f"probe rgb {2 + 6 * x} {2 + 6 * y} 0 0 {int(x > 0 and y > 0)}"
              for x in range(3) for y in range(3)]
    run_scripts(write(
        tmp_path, "void main() { colour = vec4(0, 0, 1, 1); }", "\n".join(draws + probes),
        vertex="gl_CullDistance[0] = piglit_vertex.x; gl_CullDistance[1] = piglit_vertex.y;"))


def test_one_sample_ignores_the_sample_mask(tmp_path):
    assert_as_llvmpipe(write(
        tmp_path, "void main() { colour = vec4(p, 1, 1); gl_SampleMask[0] = int(p.x * 2); }",
        "draw rect -1 -1 2 2"))


@pytest.mark.parametrize("target, colour", [("2D", "0.5 0.5 0.5"), ("3D", "1 0 0")])
def test_a_parameter_reaches_only_the_target_that_it_names(target, colour, tmp_path):
    script = tmp_path / "target.shader_test"
    script.write_text(f"""[require]
GLSL >= 1.30
[vertex shader passthrough]
[fragment shader]
uniform sampler2D image;
void main() {{ gl_FragColor = texture(image, vec2(0.499)); }}
[test]
texture rgbw 0 (2, 2)
texparameter {target} mag linear
draw rect -1 -1 2 2
probe all rgb {colour}
""")
    mesa.on_llvmpipe(script)
    run_scripts(script)
