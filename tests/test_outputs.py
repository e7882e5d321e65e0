"""No command's output replaces a file that the user still needs."""
import json
import os
import resource
import shutil
import tarfile

import pytest

from captures import TRIANGLE
from harness import AGXKIT, BUILD, TOP, agxkit, memory_cap, run

PATCH = "--domain isolines --outer 1,1"
WRITERS = {
    "run --png {} a.shader_test": (".png", b"\x89PNG"),
    "run --stats-json {} a.shader_test": (".json", b'{ "work"'),
    "asm k.s -o {}": (".bin", b"\x88\x00"),
    f"tess {PATCH} --svg {{}}": (".svg", b"<svg"),
    "sim -- agxkit trace -o {} -- agxkit run a.shader_test": (".agx", b"\x28\xb5\x2f\xfd"),
    "doctor --device model clear -o {}": (".tar.gz", b"\x1f\x8b"),
}


@pytest.fixture
def folder(tmp_path):
    for name in ("a.shader_test", "b.shader_test", "script"):
        shutil.copy(TRIANGLE, tmp_path / name)
    shutil.copy(TOP / "tests/data/triangle-v1.agx", tmp_path / "c.agx")
    shutil.copy("/bin/true", tmp_path / "program")
    for name in ("k.s", "source.bin"):
        (tmp_path / name).write_text("stop\n")
    (tmp_path / "table.json").write_text("quads equal cw 1 1 1 1 1 1\n")
    (tmp_path / "module.spv").write_bytes(b"\x03\x02\x23\x07\0\0\1\0")
    (tmp_path / "core").write_bytes(b"AGXKCAP\n\1\0\0\0")
    (tmp_path / "soft.bin").symlink_to("k.s")
    os.link(tmp_path / "k.s", tmp_path / "hard.bin")
    return tmp_path


def shell(folder, script, **options):
    return run("sh", "-c", script, cwd=folder, env={"PATH": f"{BUILD}:{os.environ['PATH']}"},
               **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("command, message", [
    ("run --png *.shader_test", "a.shader_test is not a PNG picture"),
    ("run --stats-json *.shader_test", "a.shader_test is not a file of statistics"),
    ("run --png script a.shader_test", "script is not a PNG picture"),
    ("run --png out --stats-json out a.shader_test", "out is named for two outputs"),
    ("asm k.s -o k.s", "k.s is not machine code"),
    ("asm k.s -o program", "program is not machine code"),
    ("asm k.s -o c.agx", "c.agx is not machine code"),
    ("asm k.s -o module.spv", "module.spv is not machine code"),
    ("asm k.s -o core", "core is not machine code"),
    ("run --png core a.shader_test", "core is not a PNG picture"),
    ("asm k.s -o soft.bin", "soft.bin would replace the input k.s"),
    ("asm k.s -o hard.bin", "hard.bin would replace the input k.s"),
    ("asm source.bin -o ./source.bin", "would replace the input source.bin"),
    ("asm /dev/stdin -o source.bin <source.bin", "would replace the input /dev/stdin"),
    ("tess --batch table.json --stats-json table.json", "would replace the input table.json"),
    ("tess --batch - --stats-json table.json <table.json", "would replace the input -"),
    (f"tess {PATCH} --svg k.s", "k.s is not an SVG picture"),
    ("sim --stats-json ./program true", "./program is not a file of statistics"),
    ("replay --stats-json c.agx c.agx", "c.agx is not a file of statistics"),
    ("query c.agx picture event=1 --png c.agx", "c.agx is not a PNG picture"),
    ("query source.bin memory --raw source.bin", "would replace the input source.bin"),
    ("trace -o ./program true", "./program is not a capture"),
    ("trace -o c.agx -- agxkit replay c.agx", "c.agx would replace the input c.agx"),
    ("doctor --device model clear -o c.agx", "c.agx is not a gzip archive"),
])
def test_an_input_is_not_replaced(folder, command, message):
    before = contents(folder)
    assert message in shell(folder, f"agxkit {command}", status=2).stderr
    assert contents(folder) == before


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_replaces_its_own_kind(folder, command):
    suffix, magic = WRITERS[command]
    (folder / f"old{suffix}").write_text("what a failed run left")
    (folder / "empty.out").touch()
    for name in (f"old{suffix}", "empty.out", "empty.out"):
        shell(folder, "agxkit " + command.format(name))
        assert (folder / name).read_bytes().startswith(magic)


@pytest.mark.parametrize("command", WRITERS)
def test_an_open_descriptor_is_added_to(folder, command):
    shell(folder, f"(echo before >&7; agxkit {command.format('/dev/fd/7')}; echo after >&7) 7>log")
    log = (folder / "log").read_bytes()
    assert log.startswith(b"before\n" + WRITERS[command][1]) and log.endswith(b"after\n")


@pytest.mark.parametrize("name, redirection", [
    ("/dev/stdout", ">>log"), ("/dev/stderr", "2>>log"), ("/proc/self/fd/1", ">>log"),
    ("link", ">>log"), ("log", ">>log"),
])
def test_a_log_keeps_its_lines(folder, name, redirection):
    (folder / "log").write_text("an earlier line\n")
    (folder / "link").symlink_to("/dev/stdout")
    shell(folder, f"agxkit run --stats-json {name} a.shader_test {redirection}")
    lines = (folder / "log").read_text().splitlines()
    assert lines[0] == "an earlier line" and json.loads(lines[-1])["work"]


def test_an_archive_on_standard_output_is_whole(folder):
    shell(folder, "agxkit doctor --device model clear -o /dev/stdout | cat >archive")
    with tarfile.open(folder / "archive") as archive:
        assert "agxkit-doctor/report.json" in archive.getnames()


def test_a_link_to_a_new_file_stays_a_link(folder):
    (folder / "sub").mkdir()
    (folder / "sub/link").symlink_to("../new")
    agxkit("asm", "k.s", "-o", "sub/link", cwd=folder)
    assert (folder / "sub/link").is_symlink() and (folder / "new").read_bytes() == b"\x88\x00"


def test_a_write_protected_file_stays(folder):
    (folder / "kept.bin").write_text("kept")
    (folder / "kept.bin").chmod(0o444)
    # In a user namespace with no mapping, even root is bound by permissions.
    done = run("unshare", "-U", AGXKIT, "asm", "k.s", "-o", "kept.bin", cwd=folder, status=2)
    assert "kept.bin: Permission denied" in done.stderr
    assert (folder / "kept.bin").read_text() == "kept"


@pytest.mark.parametrize("option", ["--stats-json", "--stats-listing", "--timeline",
                                    "--findings-json"])
@pytest.mark.parametrize("name, cause", [("gone/out", "No such file or directory"),
                                         ("k.s/out", "Not a directory"), (".", "Is a directory")])
def test_an_output_that_cannot_be_written_is_refused_before_the_run(folder, option, name, cause):
    before = contents(folder)
    done = agxkit("sim", option, name, "--", "touch", "ran", cwd=folder, status=2)
    assert f"{name}: {cause}" in done.stderr and contents(folder) == before


def test_a_limit_on_file_size_is_named(folder):
    (folder / "k.s").write_text("stop\n" * 1000)
    before = contents(folder)
    done = agxkit("asm", "k.s", "-o", "k.bin", cwd=folder, status=2,
                  preexec_fn=memory_cap(1000, resource.RLIMIT_FSIZE))
    assert "k.bin: File too large" in done.stderr and contents(folder) == before
