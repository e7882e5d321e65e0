"""asm, disasm, and scripts that hold assembly and control words."""
import json
import random
import re

import pytest

from harness import IN_ROOT, TOP, agxkit, run

BARE = TOP / "examples/bare"
SQUARES = (BARE / "squares.shader_test").read_text()
TRIANGLE = (BARE / "triangle.shader_test").read_text()


def round_trip(tmp_path, code, status):
    (tmp_path / "in.bin").write_bytes(code)
    text = agxkit("disasm", tmp_path / "in.bin", status=status).stdout
    (tmp_path / "in.s").write_text(text)
    agxkit("asm", tmp_path / "in.s", "-o", tmp_path / "out.bin")
    assert (tmp_path / "out.bin").read_bytes() == code
    return text


def test_compiled_code_round_trips_with_labels(tmp_path):
    listing = agxkit("compile", TOP / "examples/terrain.shader_test").stdout
    code = bytes.fromhex("".join(re.findall(r"^ *[0-9a-f]+: ([0-9a-f]+) ", listing, re.M)))
    assert len(code) > 2000
    text = round_trip(tmp_path, code, 0)
    assert "distance=at_" in text and ".bytes" not in text


def test_any_bytes_round_trip(tmp_path):
    assert ".bytes" in round_trip(tmp_path, random.Random(1).randbytes(50001), 2)


def test_bad_assembly_keeps_the_old_output(tmp_path):
    (tmp_path / "a.s").write_bytes(b"\xef\xbb\xbfSTOP // fine\r\n.bytes 0\r\n")
    (tmp_path / "out").write_text("old")
    done = agxkit("asm", tmp_path / "a.s", "-o", tmp_path / "out", status=2)
    assert "a.s:2: .bytes takes pairs" in done.stderr
    assert (tmp_path / "out").read_text() == "old"


def run_text(tmp_path, text, *options, status=0):
    (tmp_path / "a.shader_test").write_text(text)
    return agxkit("run", "--device", "model", "--strict", *options, tmp_path / "a.shader_test",
                  status=status)


def test_a_kernel_dumps_its_buffer(tmp_path):
    lines = [f"@out+{4 * first}: " + " ".join(str(1000 + i * i) for i in range(first, first + 8))
             for first in (0, 8)]
    assert run_text(tmp_path, SQUARES).stdout.splitlines()[:2] == lines
    assert json.loads(run_text(tmp_path, SQUARES, "--json").stdout)["results"][0]["dumps"] == lines
    wrong = SQUARES.replace("== 1225", "== 1")
    assert "observed 1225" in run_text(tmp_path, wrong, status=1).stderr


def test_raw_words_draw_a_triangle(tmp_path):
    done = run_text(tmp_path, TRIANGLE + "probe rgb 32 32 0 1 0\nprobe rgb 2 60 0 0 1\n")
    assert "@draw+0: 0x61c00600 0x00000003 0x00000001 0x00000000 0x28000000" in done.stdout


def test_raw_words_keep_the_state_of_the_last_draw(tmp_path):
    run_text(tmp_path, """#agxkit [words again]
vdm_index_list primitive=points has_count has_instances has_start
u32 1 1 1
vdm_terminate
[require]
GLSL >= 1.50
SIZE 4 1
[vertex shader]
void main() { gl_Position = vec4(gl_VertexID - 0.75, 0, 0, 1); }
[fragment shader]
void main() { gl_FragColor = vec4(1); }
[test]
draw arrays GL_POINTS 0 1
#agxkit submit render @again
probe rgb 1 0 0 0 0
probe rgb 2 0 1 1 1
""")


@pytest.mark.parametrize("script", sorted(BARE.iterdir()), ids=lambda path: path.stem)
def test_piglit_ignores_the_additions(script, tmp_path):
    """It cannot link a script with no shader, so each is given one."""
    path = tmp_path / script.name
    path.write_text(script.read_text().replace(
        "[test]", "GLSL >= 1.10\n[vertex shader passthrough]\n[test]"))
    done = run(IN_ROOT, "shader_runner", path, "-auto", "-fbo")
    assert '"result": "pass"' in done.stdout


@pytest.mark.parametrize("old, new, message", [
    ("mov_imm32 r1, 3", "move r1, 3", "unknown instruction 'move'"),
    ("u64 @draw+4", "u64 @drew", "'@drew' names no block"),
    ("u64 @draw+4", "u8 256", "256 does not fit in 8 bits"),
    ("u64 @draw+4", "u64 @draw+", "is not @NAME[+OFFSET][>>SHIFT]"),
    ("cdm_terminate", "cdm_end", "neither a layout nor"),
    ("cdm_terminate", "at 4", "already has 36 bytes"),
    ("pipeline=@kernel", "pipeline=@cdm", "needs a code or usc block"),
    ("pipeline=@kernel", "pipeline=@kernel+4", "cdm_launch.pipeline cannot hold @kernel+4"),
    ("flush=0xfffff", "flush=0x100000", "cannot hold 0x100000"),
    ("flush=0xfffff", "flash=1", "'flash' is no field of cdm_barrier"),
    ("primitive=triangles", "primitive=blobs", "'blobs' is no value for primitive"),
    ("[words corners]", "[words corners 47]", "holds 48 bytes, but its heading gives 47"),
    ("[words corners]", "[words CDM]", "a second block"),
    ("clear color 0 0 1 1", "#agxkit [words late]", "before the first section"),
    ("@draw 5", "@draw 5000", "outside the block's"),
    ("dump hex @draw 5", "dispatch @draw 1 1", "not a code block"),
])
def test_mistakes_name_their_line(tmp_path, old, new, message):
    line = TRIANGLE[:TRIANGLE.index(old)].count("\n") + 1
    said = run_text(tmp_path, TRIANGLE.replace(old, new, 1), status=2).stderr
    assert f"a.shader_test:{line}: " in said and message in said


@pytest.mark.parametrize("line, cause", [("render.colour 1", "render.colour"),
                                         ("render.samples 256", "cannot hold 256")])
def test_a_bad_override_is_named(tmp_path, line, cause):
    done = run_text(tmp_path, f"[require]\nGL >= 3.3\n[test]\n#agxkit set {line}\n", status=2)
    assert ":4: " in done.stderr and cause in done.stderr
