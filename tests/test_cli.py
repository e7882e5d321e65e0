"""The command line as a whole."""
import os
import re

import pytest

from captures import DISPATCH, TRIANGLE
from harness import AGXKIT, TOP, agxkit, broken, interrupt_at, memory_cap, on_a_small_disk, run

COMMANDS = re.findall(r"^  (\w+) ", agxkit("--help").stdout, re.M)
CAPTURE = TOP / "tests/data/triangle-v1.agx"


def test_unknown_command_is_a_usage_error():
    done = agxkit("frobnicate", status=2)
    assert "frobnicate" in done.stderr and not done.stdout


def test_help_goes_to_stdout():
    assert "Usage" in agxkit("--help").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_refuses_an_unknown_option(command):
    assert agxkit(command, "--help").stdout.startswith(f"Usage: agxkit {command} ")
    assert f"agxkit {command} --help" in agxkit(command, "--frobnicate", status=2).stderr


@pytest.mark.parametrize("command", ["asm", "compile", "decode", "disasm", "ioctl", "replay"])
def test_one_file_is_wanted(command):
    assert f"agxkit {command} --help" in agxkit(command, status=2).stderr
    assert f"agxkit {command}: name one file" in agxkit(command, "a", "b", status=2).stderr


@pytest.mark.plain_build
@pytest.mark.parametrize("words, cause", [
    ("asm -o out endless.s", "limit of 67108864 bytes"),
    ("disasm endless.bin", "limit of 4194304 bytes"),
    ("compile endless.spv", "limit of 67108864 bytes"),
    ("compile endless.frag", "limit of 67108864 bytes"),
    ("compile endless.shader_test", "limit of 67108864 bytes"),
    ("run --device=model endless.shader_test", "limit of 67108864 bytes"),
    ("ioctl --device=model endless.ioctl", "limit of 67108864 bytes"),
    ("tess --device=model --batch endless.tsv", "limit of 67108864 bytes"),
    ("decode endless.agx", "not a capture"),
    ("replay --device=model endless.agx", "not a capture"),
])
def test_an_endless_file_is_refused_within_a_gibibyte(words, cause, tmp_path):
    name = words.split()[-1]
    (tmp_path / name).symlink_to("/dev/zero")
    done = agxkit(*words.split(), cwd=tmp_path, status=2, preexec_fn=memory_cap())
    assert f"{name}: " in done.stderr and cause in done.stderr


@pytest.mark.parametrize("old, words", [
    ("old", "asm stop.s -o disk/old"),
    ("old", "tess --device=model --domain isolines --outer 1,1 --svg disk/old"),
    ("old", "sim --stats-json disk/old true"),
    ("old", "sim agxkit trace -o disk/old agxkit info"),
    ("old", "doctor --device=model -o disk/old"),
    ("submit0001-render1-colour0.png", "replay --device=model --png disk capture"),
], ids=lambda value: value.split()[0])
def test_a_full_disk_leaves_the_old_file(old, words, tmp_path):
    (tmp_path / "stop.s").write_text("stop")
    (tmp_path / "capture").symlink_to(CAPTURE)
    done = on_a_small_disk(tmp_path, f"""echo kept >disk/{old}; cat /dev/zero >disk/.fill 2>&-
        ! agxkit {words} >/dev/null && rm disk/.fill && ls -A disk && cat disk/*""",
                           size_kib=256)
    assert done.stdout == f"{old}\nkept\n" and f"{old}: No space left" in done.stderr


@pytest.mark.parametrize("words, name", [("asm -o old", "slow.s"), ("compile", "slow.frag")])
def test_a_long_run_shows_progress_and_ctrl_c_leaves_the_old_file(words, name, tmp_path):
    """It takes as long as its input does not come."""
    os.mkfifo(tmp_path / name)
    (tmp_path / "old").write_text("kept")
    assert interrupt_at(r"(assembling|compiling), \d+ s", *words.split(), name, cwd=tmp_path) == b""
    assert {path.name for path in tmp_path.iterdir()} == {name, "old"}
    assert (tmp_path / "old").read_text() == "kept"


@pytest.mark.parametrize("words, status", [
    (["run", TRIANGLE], 77), (["tess", "--domain=isolines", "--outer=1,1"], 77),
    (["replay", CAPTURE], 77), (["ioctl", DISPATCH], 0), (["info"], 0),
], ids=["run", "tess", "replay", "ioctl", "info"])
def test_a_gpu_that_we_do_not_know_is_named(words, status):
    """`ioctl` and `info` assume nothing of the GPU, so they go on."""
    done = agxkit(*words, "--device=model", env=broken("is-g15"), status=status)
    assert "agxkit does not know" in done.stderr
    assert "agxkit does not know" not in agxkit(*words, "--device=model").stderr


def test_a_gpu_that_we_do_not_know_can_be_traced(tmp_path):
    """The capture is whole: on the chip that the words are for, it replays to the same memory."""
    capture = tmp_path / "m3.agx"
    agxkit("sim", "--", AGXKIT, "trace", "-o", capture, "--", AGXKIT, "ioctl", DISPATCH,
           env=broken("is-g15"))
    assert "SUBMIT queue_id=" in agxkit("decode", "--ioctls", capture).stdout
    listing = agxkit("decode", capture).stdout
    assert "chip_id=0x8122" in listing and "streams=guessed" in listing
    assert "recorded on chip 0x8122" in \
        agxkit("replay", "--verify", "--device=model", capture).stderr


@pytest.mark.parametrize("node, status", [("mkdir /dev/dri/renderD128", 2), ("true", 0)])
def test_a_gpu_that_will_not_open_is_not_replaced_by_the_model(node, status):
    """A container on a Mac sees the GPU in sysfs too, but has no node for it."""
    done = run("unshare", "-rm", "sh", "-c",
               "mount -t tmpfs none /sys && mount -t tmpfs none /dev && mkdir -p /dev/dri "
               f'/sys/bus/platform/drivers/asahi/gpu/drm/renderD128 && {node} && "$0" info', AGXKIT,
               status=status)
    assert ("--device model" if status else "device: the model") in done.stderr
