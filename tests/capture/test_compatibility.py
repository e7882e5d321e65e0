"""Built-ins that core GLSL has lost. Stock llvmpipe gives each picture."""
import pytest

import mesa
from scenes import on_agxkit, run_scripts

MATRICES = [f"gl_{name}Matrix{form}" for name in ("ModelView", "Projection", "ModelViewProjection")
            for form in ("", "Inverse", "Transpose", "InverseTranspose")]
LIGHT_VECTORS = ["ambient", "diffuse", "specular", "position"]

# Each is a vec4, and lights a pixel of its own.
STATE = [
    "vec4(gl_DepthRange.near, gl_DepthRange.far, gl_DepthRange.diff, 0)",
    *(f"{matrix} * vec4(0.1, 0.2, 0.3, 0.4)" for matrix in MATRICES),
    "gl_TextureMatrix[one][1] + gl_TextureMatrixInverseTranspose[7][2]",
    "vec4(gl_Normal, 0)", "vec4(gl_NormalScale)",
    "gl_SecondaryColor.wzyx", "gl_MultiTexCoord7.wzyx", "vec4(gl_FogCoord)",
    "gl_Fog.color", "vec4(gl_Fog.density, gl_Fog.start, gl_Fog.end, 0)", "vec4(gl_Fog.scale)",
    "vec4(gl_Point.size, gl_Point.sizeMin, gl_Point.fadeThresholdSize, 0)",
    "vec4(gl_Point.distanceConstantAttenuation, gl_Point.distanceLinearAttenuation, 0, 0)",
    *(f"gl_LightSource[{i}].{field}" for i in ("0", "one") for field in LIGHT_VECTORS),
    "vec4(gl_LightSource[0].spotDirection, 0)",
    "vec4(gl_LightSource[0].spotExponent, gl_LightSource[0].spotCutoff / 180.0, 0, 0)",
    "vec4(gl_LightSource[0].constantAttenuation, gl_LightSource[0].linearAttenuation, 0, 0)",
    "gl_LightModel.ambient", "gl_FrontLightModelProduct.sceneColor",
    *(f"gl_BackMaterial.{field}" for field in ("emission", "ambient", "diffuse", "specular")),
    *(f"gl_FrontLightProduct[{i}].{field}" for i in (0, 1) for field in LIGHT_VECTORS[:3]),
    "gl_TextureEnvColor[0]", "gl_EyePlaneS[1]", "gl_ObjectPlaneT[0]", "gl_EyePlaneR[0]",
    "gl_ClipPlane[2]", "vec4(gl_MaxLights, gl_MaxClipPlanes, gl_MaxDrawBuffers, 0) / 16.0",
    "vec4(noise1(0.5), noise2(gl_Vertex), 0)", "ftransform().zzww",
]


def compare(tmp_path, vertex, fragment, commands="", width=8):
    path = tmp_path / "case.shader_test"
    path.write_text(f"[require]\nGLSL >= 1.20\nSIZE {width} 8\n[vertex shader]\n{vertex}\n"
                    f"[fragment shader]\n{fragment}\n[test]\nclear color 0 0 0 0\nclear\n"
                    f"{commands or 'draw rect -1 -1 2 2'}\n")
    theirs = mesa.on_llvmpipe(path).pixels.astype(int)
    assert theirs.any()
    return abs(on_agxkit(path).pixels - theirs).max(axis=(0, 2)) <= 1


def test_fixed_function_state(tmp_path):
    cases = "\n".join(f"if (which == {i}) value = {text};" for i, text in enumerate(STATE))
    draws = "\n".join(f"uniform int which {i}\ndraw rect ortho {i} 0 1 8"
                      for i in range(len(STATE)))
    agrees = compare(
        tmp_path,
        f"""uniform int which, one = 1; varying vec4 value;
        void main() {{ gl_Position = gl_ClipVertex = gl_Vertex; {cases} }}""",
        "varying vec4 value; void main() { gl_FragColor = value / 4.0 + 0.5; }",
        f"frustum -1 2 -3 1 1 2\nclip plane 2 1 0.5 -1 0\n{draws}", len(STATE))
    assert [text for text, same in zip(STATE, agrees) if not same] == []


PLAIN = "void main() { gl_Position = gl_Vertex; }"


@pytest.mark.parametrize("vertex, fragment", [
    (PLAIN, "void main() { gl_FragData[0] = vec4(0, 1, 0, 1); gl_FragData[1] = vec4(0.5);"
     "gl_FragData[7] = vec4(0.25); }"),
    (PLAIN, "uniform int last = gl_MaxDrawBuffers - 1;"
     "void main() { for (int i = 0; i <= last; i++) gl_FragData[i] = vec4(1.0 / (i + 2)); }"),
    ("void main() { gl_Position = gl_Vertex; gl_FrontColor = vec4(0.2); gl_BackColor = vec4(1);"
     "gl_BackSecondaryColor = vec4(1); gl_FogFragCoord = 0.4; }",
     "void main() { gl_FragColor = gl_Color + gl_FogFragCoord; }"),
    ("attribute vec4 piglit_vertex; void main() { gl_Position = piglit_vertex; }\n"
     "#if 0\ngl_FrontColor gl_Vertex\n#endif",
     "float noise1(float x) { return x; } void main() { gl_FragColor = vec4(noise1(0.5)); }"),
    (PLAIN, "void main() { gl_FragColor = vec4(gl_NormalMatrix * vec3(0.2, 0.4, 0.6), 1); }"),
], ids=["frag-data", "frag-data-indexed", "varyings", "own-names", "normal-matrix"])
def test_outputs(tmp_path, vertex, fragment):
    assert compare(tmp_path, vertex, fragment).all()


def test_shadow_lookups(tmp_path):
    fragment = """uniform sampler2DShadow s;
        void main() { gl_FragColor = shadow2D(s, vec3(gl_FragCoord.xy / 8.0, (0.5))).rgar; }"""
    commands = "texture shadow2D 0 (8, 8)\ndraw rect -1 -1 2 2"
    assert compare(tmp_path, PLAIN, fragment, commands).all()

    path = tmp_path / "case.shader_test"
    path.write_text(path.read_text() + "texparameter 2D depth_mode alpha\n")
    assert "needs the depth mode alpha" in run_scripts(path, status=77).stderr
