"""`agxkit run` past its limits, on a terminal, when interrupted and with a full disk."""
import os

import pytest

from harness import interrupt_at, memory_cap, on_a_small_disk
from scenes import run_scripts


def script(body="", ahead="", test="draw rect -1 -1 2 2\n", size="8 8"):
    return (f"[require]\nGLSL >= 4.30\nSIZE {size}\n[vertex shader passthrough]\n"
            f"[fragment shader]\nout vec4 c; uniform float u;\n{ahead}\n"
            f"void main() {{ {body} }}\n[test]\n{test}")


def doubling(first, step, times):
    return first + "".join(step.format(i=i, next=i + 1) for i in range(times))


def macros(times):
    return script(f"c = vec4(0); M{times}",
                  doubling("#define M0 c += u;\n", "#define M{next} M{i} M{i}\n", times))


def structs(times):
    return script(f"S{times} s;",
                  doubling("struct S0 { float a; };", "struct S{next} {{ S{i} a, b; }};", times))


TOO_MUCH = {
    "file": (lambda: script(test="clear\n" * 12_000_000), "limit of 67108864 bytes"),
    "window": (lambda: script(size="16385 4"), "1 to 16384 pixels"),
    "buffer": (lambda: script(test="ssbo 0 1073741825"), "1 to 1073741824 bytes"),
    "texture": (lambda: script(test="texture rgbw 0 (16385, 2)"), "sides of 1 to 16384"),
    "glsl": (lambda: script("c += u;\n" * 4_000_000), "2097152 bytes of GLSL"),
    "shaders": (lambda: script() + "[fragment shader]\nvoid f();\n" * 20_000, "64 shaders"),
    "operators": (lambda: script("c.x = u" + " + u" * 5000 + ";"), "the limit is 4096"),
    "nesting": (lambda: script("{" * 100_000 + "}" * 100_000), "nested past the limit"),
    "macros": (lambda: macros(40), "1048576 tokens"),
    "arguments": (lambda: script("D(" * 40 + "c += u;" + ")" * 40, "#define D(x) x x"),
                  "1048576 tokens"),
    "structs": (lambda: structs(30), "65536 members"),
    "calls": (lambda: script("c.x = f40(u);", doubling(
        "float f0(float x) { return sin(x); }",
        "float f{next}(float x) {{ return f{i}(f{i}(x)); }}", 40)), "500000 operations"),
}


@pytest.mark.plain_build
@pytest.mark.parametrize("name", TOO_MUCH)
def test_past_a_limit(name, tmp_path):
    text, cause = TOO_MUCH[name]
    (tmp_path / "case").write_text(text())
    done = run_scripts(tmp_path / "case", status=77 if name == "calls" else 2,
                       preexec_fn=memory_cap())
    assert cause in done.stderr


@pytest.mark.parametrize("text", [macros(10), structs(10), script("{" * 1000 + "}" * 1000)],
                         ids=["macros", "structs", "nesting"])
def test_within_the_limits(text, tmp_path):
    (tmp_path / "case").write_text(text)
    run_scripts(tmp_path / "case")


@pytest.mark.parametrize("line, cause", [
    ("clear\u00a0color 0 0 0 0 # caf\u00e9", None),
    ("clear color \u22121 0 0 0", "byte 13 of the line is 0xe2, part of a character outside ASCII"),
    ("\x1b[32mclear", "byte 1 of the line is 0x1b, a control character"),
])
def test_text_pasted_from_elsewhere(line, cause, tmp_path):
    (tmp_path / "case").write_text(script(test=line), encoding="utf-8")
    done = run_scripts(tmp_path / "case", status=2 if cause else 0)
    assert (cause or "") in done.stderr and "\x1b" not in done.stderr


def test_a_long_run_shows_progress_and_ctrl_c_leaves_the_old_picture(tmp_path):
    (tmp_path / "case").write_text(script("while (u == 0) c += 1;",
                                          test="draw rect -1 -1 2 2\nprobe all rgb 0 0 0"))
    (tmp_path / "old.png").write_text("kept")
    assert interrupt_at("0 of 1 scripts done; at line 11", "run", "--device", "model", "--json",
                        "--png", "old.png", "case", cwd=tmp_path) == b""
    assert sorted(os.listdir(tmp_path)) == ["case", "old.png"]
    assert (tmp_path / "old.png").read_text() == "kept"


def test_a_full_disk_leaves_the_old_picture(tmp_path):
    noise = "c = fract(sin(gl_FragCoord.xyxy * gl_FragCoord.yxxy) * 999);"
    (tmp_path / "case").write_text(script(noise, size="256 256"))
    done = on_a_small_disk(tmp_path, """echo kept >disk/old.png &&
        ! agxkit run --device model --png disk/old.png case >/dev/null &&
        ls disk && cat disk/old.png""", size_kib=64)
    assert done.stdout == "old.png\nkept\n" and "No space left" in done.stderr
