"""`agxkit trace -o`, `decode` and `replay`. `make test-captures` takes all of the piglit cases."""
import json
import os
import re
import resource
import signal
import struct
import subprocess
import sys

import numpy
import pytest
from PIL import Image

from harness import AGXKIT, BUILD, IN_ROOT, TOP, agxkit, run

sys.path.insert(0, str(TOP / "tools"))
import capture_file  # noqa: E402
import piglit  # noqa: E402
from capture_file import PAGE, PAGE_B, Record, Type  # noqa: E402

STRIDE = int(os.environ.get("AGXKIT_CAPTURE_STRIDE", 12))
PIGLIT_CASES = [line for line in (TOP / "tests/data/piglit-captures.txt").read_text().splitlines()
                if not line.startswith("#")]
TRIANGLE = TOP / "examples/bare/triangle.shader_test"
DISPATCH = TOP / "examples/ioctl/dispatch.ioctl"
BASE = 1 << 32
EIO = 5


def trace(path, *command, options=(), sim=(), **more):
    return agxkit("sim", *sim, "--", AGXKIT, "trace", "-o", path, *options, "--", *command, **more)


def replay(path, *options, **more):
    return agxkit("replay", "--device=model", *options, path, cwd=path.parent, **more)


def decoded(path, *options, **more):
    return json.loads(agxkit("decode", "--json", *options, path, **more).stdout)["lines"]


def submits(path, **more):
    return [line["fields"] for line in decoded(path, "--no-disassembly", **more)
            if line["name"] == "submit"]


def assert_replays_and_decodes(path):
    report = json.loads(replay(path, "--verify", "--json").stdout)
    assert report["exact"] and report["compared"] == report["submits"] > 0
    text = agxkit("decode", path).stdout
    assert text.count("\nsubmit number=") >= report["submits"] and ": stop\n" in text
    assert not re.search(r"PROBLEM|^note|^(\w+: )?0x\w{8}( |$)", text, re.M)


def pixels(path):
    return numpy.asarray(Image.open(path).convert("RGBA"))


@pytest.fixture(scope="module")
def triangle(tmp_path_factory):
    path = tmp_path_factory.mktemp("triangle") / "triangle.agx"
    trace(path, AGXKIT, "run", TRIANGLE)
    return path


def frames_script(path, count):
    """Each frame waits for the GPU."""
    path.write_text("[require]\nGL >= 2.0\nSIZE 64 64\n[test]\n" + "".join(
        f"clear color {frame / count} 0 0 1\nclear\nprobe rgba 0 0 {frame / count} 0 0 1\n"
        for frame in range(count)))
    return path


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    trace(folder / "frames.agx", AGXKIT, "run", frames_script(folder / "frames.shader_test", 20))
    return folder / "frames.agx"


def write(tmp_path, records):
    (tmp_path / "made.agx").write_bytes(capture_file.join(records))
    return tmp_path / "made.agx"


# Whole programs.

def test_the_demo(tmp_path):
    path = tmp_path / "demo.agx"
    trace(path, AGXKIT, "run", TOP / "examples/terrain.shader_test", "--png", tmp_path / "run.png")
    assert_replays_and_decodes(path)
    replay(path, "--png=pictures", "--flip")
    assert (pixels(tmp_path / "pictures/submit0001-render1-colour0.png") ==
            pixels(tmp_path / "run.png")).all()
    assert len(numpy.unique(pixels(tmp_path / "pictures/submit0001-render1-depth.png"))) > 2


@pytest.fixture(scope="module")
def piglit_cases():
    return piglit.load_cases()


@pytest.mark.parametrize("name", PIGLIT_CASES[::STRIDE])
def test_piglit_on_stock_mesa(name, piglit_cases, tmp_path):
    """A third have soft faults, as on hardware: the replay must turn them on by itself."""
    case = piglit_cases[name]
    done = trace(tmp_path / "case.agx", IN_ROOT, *case.command, cwd=tmp_path,
                 sim=["--soft-faults"] * (PIGLIT_CASES.index(name) % 3 == 0),
                 env={"GALLIUM_DRIVER": "none", "MESA_SHADER_CACHE_DISABLE": "true", **case.env})
    assert piglit.verdict(0, done.stdout + done.stderr) == "pass"
    assert_replays_and_decodes(tmp_path / "case.agx")


def test_vulkan(tmp_path):
    run(TOP / "tools/test-root", "apps", timeout=1800)
    trace(tmp_path / "vulkan.agx", IN_ROOT, BUILD / "tests/vulkan/vulkan-tests", "G13G",
          "*" if STRIDE == 1 else "tessellation*")
    assert_replays_and_decodes(tmp_path / "vulkan.agx")


def test_a_capture_of_version_1_still_opens(tmp_path):
    path = TOP / "tests/data/triangle-v1.agx"
    assert "draw count=3 instances=1 start=0 (written by the GPU)" in agxkit("decode", path).stdout
    agxkit("replay", "--device=model", "--tolerance=0", "--png", tmp_path, path)
    assert tuple(pixels(tmp_path / "submit0001-render1-colour0.png")[32, 32]) == (0, 255, 0, 255)


# Recording.

@pytest.mark.parametrize("binary, subtest", [
    ("prime", "between-processes"), ("prime", "between-files"), ("prime", "outlives-exporter"),
    ("timestamps", "render"), ("bind", "single-page"), ("stress", "processes"),
])
def test_clients_that_fork_and_share(binary, subtest, tmp_path):
    done = trace(tmp_path / "igt.agx", BUILD / f"igt-tests/asahi_{binary}", "--run-subtest",
                 subtest)
    assert "SUCCESS" in done.stdout
    assert_replays_and_decodes(tmp_path / "igt.agx")


def test_threads_and_processes_that_hold_each_other_up(tmp_path):
    """These also close descriptors that are not theirs, and cancel threads inside ioctls."""
    trace(tmp_path / "shim.agx", BUILD / "test-shim-process", options=["--wait=0.2"])
    found = submits(tmp_path / "shim.agx")
    assert len({submit["process"] for submit in found}) > 2


def test_programs_in_turn_and_at_once(tmp_path):
    one = f"{AGXKIT} run {TRIANGLE}"
    trace(tmp_path / "three.agx", "sh", "-c", f"{one}; {one} & {one}; wait")
    assert len({submit["process"] for submit in submits(tmp_path / "three.agx")}) == 3
    assert_replays_and_decodes(tmp_path / "three.agx")


def test_a_job_that_waits_for_the_program(tmp_path):
    path = tmp_path / "held.agx"
    done = trace(path, BUILD / "igt-tests/asahi_sync", "--run-subtest", "in-binary",
                 options=["--wait=0.2"])
    assert "SUCCESS" in done.stdout and "not seen to end" in done.stderr
    assert re.search(r'outcome=unfinished(.|\n)*note text="submit 1 has now finished"',
                     agxkit("decode", path).stdout)


def test_atomics_come_in_the_same_order_on_many_threads(tmp_path):
    (tmp_path / "order.shader_test").write_text("""[require]
GL >= 4.3
GLSL >= 4.30
[compute shader]
layout(local_size_x = 32) in;
layout(std430, binding = 0) buffer b { uint next; uint order[]; };
void main() { order[atomicAdd(next, 1u)] = gl_GlobalInvocationID.x; }
[test]
ssbo 0 4194308
compute 32768 1 1
probe ssbo uint 0 0 == 1048576
""")
    trace(tmp_path / "order.agx", AGXKIT, "run", tmp_path / "order.shader_test",
          sim=["--threads=8"])
    assert "1 identical" in replay(tmp_path / "order.agx", "--verify", "--threads=5").stdout


def test_only_changed_pages_are_stored_and_equal_ones_once(frames):
    data = capture_file.plain(frames)
    pages = [record.payload[PAGE.size:] for record in capture_file.read(frames)
             if record.type == Type.PAGE]
    assert len(pages) < 20 * 6 and len(data) < (len(set(pages)) + 4) * PAGE_B + 20_000
    assert frames.stat().st_size < 20_000


def test_turning_off_mesa_s_compression_is_recorded(tmp_path):
    command = [IN_ROOT, "shader_runner", TOP / "tests/data/textured.shader_test", "-auto", "-fbo"]
    for setting, is_off in ("on", False), ("off", True):
        trace(tmp_path / "mesa.agx", *command, options=["--mesa-compression", setting])
        lines = decoded(tmp_path / "mesa.agx")
        assert ("mesa_compression_off" in lines[0]["fields"]) == is_off
        assert any("compressed" in line.get("fields", ()) for line in lines) != is_off


def test_exit_status_and_an_old_file(tmp_path):
    path = tmp_path / "old.agx"
    path.write_text("old")
    agxkit("trace", "-o", path, "--", "no-such-program", status=127)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    assert "no asahi ioctl" in agxkit("trace", "-o", path, "sh", "-c", "exit 9", status=9).stderr
    assert not submits(path)
    assert "No such file" in agxkit("trace", "-o", tmp_path / "a/b", "true", status=2).stderr


def test_a_full_disk_ends_the_capture_but_not_the_program(tmp_path):
    """The limit is put on the recorder alone: the shim's buffers are files too."""
    script, path = frames_script(tmp_path / "frames.shader_test", 100), tmp_path / "full.agx"
    done = trace(path, "sh", "-c", f"prlimit --pid $PPID --fsize=6000 && {AGXKIT} run {script}",
                 status=1)
    assert '"pass"' in done.stdout and "File too large; the capture ends here" in done.stderr
    done = replay(path, "--verify", "--json")
    assert "cut short" in done.stderr and 3 < json.loads(done.stdout)["compared"] < 100
    assert "No space left" in trace("/dev/full", AGXKIT, "run", TRIANGLE, status=1).stderr


def cycle_script(path):
    path.write_text("#agxkit [words cdm]\ncdm_barrier\ncdm_link target=@cdm\n"
                    "[require]\nGL >= 2.0\n[test]\n#agxkit submit compute @cdm\n")
    return path


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_submit_that_hangs_is_there_however_it_ends(number, tmp_path):
    path = tmp_path / "hang.agx"
    command = [AGXKIT, "sim", "--timeout=600", "--", AGXKIT, "trace", "--sync", "-o", path, "--",
               AGXKIT, "run", cycle_script(tmp_path / "cycle.shader_test")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        while process.poll() is None and \
                "submit number" not in agxkit("decode", path, status=None).stdout:
            pass
        os.killpg(process.pid, number)
    done = agxkit("decode", "--failed", path, status=1)
    assert "outcome=unfinished" in done.stdout and "never ends" in done.stdout
    assert ("cut short" in done.stderr) == (number == signal.SIGKILL)


def test_a_file_cut_anywhere_opens_up_to_there(frames, tmp_path):
    for data in frames.read_bytes(), capture_file.plain(frames):
        counts = []
        for size in range(len(data) // 5, len(data), len(data) // 7):
            (tmp_path / "cut.agx").write_bytes(data[:size])
            done = replay(tmp_path / "cut.agx", "--verify", "--json", status=None)
            counts.append(json.loads(done.stdout)["compared"])
            assert done.returncode == (0 if counts[-1] else 77)
            assert "was cut short" in done.stderr
        assert counts == sorted(counts) and len(set(counts)) > 3


def test_damage_is_never_a_difference_of_the_gpu(frames, tmp_path):
    data = frames.read_bytes()
    for at in range(len(data) // 10, len(data), len(data) // 30):
        (tmp_path / "bad.agx").write_bytes(data[:at] + bytes([data[at] ^ 4]) + data[at + 1:])
        done = replay(tmp_path / "bad.agx", "--verify", "--timeout=2", status=None)
        assert "differs" not in done.stdout or "cut short" in done.stderr


def test_a_damaged_tail_keeps_the_submits_before_it(frames, tmp_path):
    data = frames.read_bytes()
    for size in range(len(data) // 2, len(data), len(data) // 12):
        counts = []
        for tail in b"", bytes(96):
            (tmp_path / "cut.agx").write_bytes(data[:size] + tail)
            counts.append(agxkit("decode", tmp_path / "cut.agx", status=None).stdout.count(
                "submit number="))
        assert counts[1] >= counts[0] > 0


def test_replay_notes_a_buffer_that_no_submit_wrote(tmp_path):
    kernels = "".join(f"#agxkit [code {name}]\n{code}\nstop\ntrap\n" for name, code in [
        ("idle", "wait"), ("load", "device_load r1, du0, 0, format=i32, mask=1\nwait")])
    (tmp_path / "a.shader_test").write_text(
        f"{kernels}#agxkit [words data 32768]\n[require]\nGL >= 2.0\n[test]\n"
        "#agxkit dispatch @idle 1 1\n#agxkit dispatch @load 1 1 @data+16384\n")
    agxkit("sim", "--", AGXKIT, "trace", "-o", tmp_path / "a.agx", "--", AGXKIT, "run",
           tmp_path / "a.shader_test")
    assert "never written" in replay(tmp_path / "a.agx", "--strict").stderr


# Decoding.

def test_decode_follows_calls_and_marks_what_the_gpu_wrote(triangle):
    lines = decoded(triangle)
    names = [line["name"] for line in lines]
    call = next(n for n, line in enumerate(lines) if "with_return" in line.get("fields", ()))
    assert names[call:call + 5] == ["vdm_link", "vdm_index_list", "draw", "vdm_barrier",
                                    "vdm_terminate"]
    assert [line["fields"] for line in lines if "gpu_written" in line] == \
        [{"count": 3, "instances": 1, "start": 0}]
    assert "st_var r3, 3, last=1" in names
    assert next(line for line in lines if line["name"] == "pbe")["fields"]["width"] == 64


def test_two_runs_decode_alike_and_a_change_shows_alone(triangle, tmp_path):
    (tmp_path / "changed.shader_test").write_text(
        TRIANGLE.read_text().replace("ppp_cull depth_clip", "ppp_cull depth_clip front"))
    trace(tmp_path / "changed.agx", AGXKIT, "run", tmp_path / "changed.shader_test")
    old, new = (agxkit("decode", path).stdout.splitlines()
                for path in (triangle, tmp_path / "changed.agx"))
    assert [b.split()[1:3] for a, b in zip(old, new, strict=True) if a != b] == [["cull", "front"]]
    for options, has_addresses in ([], True), (["--no-addresses"], False):
        text = agxkit("decode", *options, triangle).stdout
        assert bool(re.search(r"(target=|  )0x20\w{8}", text)) == has_addresses


def test_filters(frames, tmp_path):
    assert re.findall(r"^submit number=(\d+)", agxkit("decode", "--submit=3-4", frames).stdout,
                      re.M) == ["3", "4"]
    assert "submit" not in agxkit("decode", "--failed", frames).stdout
    assert "the last is 20" in agxkit("decode", "--submit=21", frames, status=2).stderr
    assert "mapping flags=READ " in agxkit("decode", "--submit=1", "--mappings", frames).stdout
    with frames.open("rb") as file:
        script = agxkit("decode", "--ioctls", "-", stdin=file).stdout
    done = agxkit("ioctl", "--device=model", "-", input=re.sub(r"-> status=1", "", script))
    assert done.stdout.count("SUBMIT") == 20


def compute(*words, mappings=(), size=PAGE_B, result=0):
    """A capture of one compute stream, at the start of one buffer."""
    stream = struct.pack(f"<{len(words)}I", *words)
    return [Record(Type.VM, struct.pack("<IIQQ", 1, 0, 0x70 << 32, 0x71 << 32)),
            Record(Type.BUFFER, struct.pack("<IIQ", 2, 0, size)),
            Record(Type.MAP, struct.pack("<IIIIQQQ", 1, 0, 6, 2, 0, PAGE_B, BASE)), *mappings,
            Record(Type.PAGE, PAGE.pack(2, 0, capture_file.BYTES, 0) + stream.ljust(PAGE_B, b"\0")),
            Record(Type.SUBMIT, struct.pack("<IIQ4H2IQ", 1, 0, BASE, 1, 16, 0, 0, 0, 0, BASE)),
            Record(Type.RESULT, struct.pack("<II", 0, result)), Record(Type.END)]


LINK, CALL, TERMINATE, BARRIER, RETURN = 0x20000001, 0x30000001, 0x40000000, 0x60000000, 0x80000000


@pytest.mark.parametrize("words, problem", [
    ([BARRIER, LINK, 0], "the stream never ends"),
    ([LINK, 16, 0, 0, BARRIER, LINK, 16], "the stream never ends"),
    ([CALL, 0], "calls are nested"),
    ([RETURN, 0], "a Return outside a call"),
    ([LINK, PAGE_B], "not mapped"),
    ([LINK, 2], "not word-aligned"),
    ([0xe0000000], "cdm_header.block cannot be 0x7"),
    ([BARRIER | 1 << 21, TERMINATE], "reserved bit 21"),
    ([0, 0x1000, 1, 1, 1, 1, 1, 1, TERMINATE], "no USC word has the tag 0x00"),
])
def test_decode_names_what_is_wrong_with_a_stream(words, problem, tmp_path):
    lines = decoded(write(tmp_path, compute(*words)), status=1)
    assert [problem in line["problem"] for line in lines if "problem" in line] == [True]


def test_one_subroutine_called_twice_is_no_cycle(tmp_path):
    agxkit("decode", write(tmp_path, compute(CALL, 24, CALL, 24, TERMINATE, 0, RETURN, 0)))


def test_a_stream_of_256_gib_is_given_up(tmp_path):
    repeated = Record(Type.MAP, struct.pack("<IIIIQQQ", 1, 0, 10, 2, 0, 1 << 38, BASE))
    path = write(tmp_path, compute(*[BARRIER] * (PAGE_B // 4), mappings=[repeated]))
    assert "launch or draw nothing" in agxkit("decode", path, status=1).stdout[-200:]


def test_a_failed_submit_of_ours_comes_with_its_errno_and_its_words(tmp_path):
    script = cycle_script(tmp_path / "cycle.shader_test")
    lines = agxkit("run", "--timeout=0.1", script, status=1).stderr.splitlines()
    assert "(ETIMEDOUT)" in lines[-1] and "never ends" in lines[-2] and "cdm_link" in lines[-3]


# Replaying.

def change_the_picture(records, by):
    """Changes the red of the first pixel that the job stored."""
    submit = next(n for n, record in enumerate(records) if record.type == Type.SUBMIT)
    page = next(record for record in records[submit:] if record.type == Type.PAGE and
                record.payload[PAGE.size:].startswith(b"\0\0\xff\xff"))
    page.payload = page.payload[:PAGE.size] + bytes([by]) + page.payload[PAGE.size + 1:]
    return records


def from_hardware(records):
    device = next(record for record in records if record.type == Type.DEVICE)
    device.payload = bytes(4) + device.payload[4:]
    return records


def test_verify_names_the_bytes_and_draws_them(triangle, tmp_path):
    path = write(tmp_path, change_the_picture(capture_file.read(triangle), 1))
    replay(path)
    text = replay(path, "--verify", status=1).stdout
    assert "submit 1 differs: render1-colour0: 1 pixel by up to 1, from (0, 0)" in text
    assert "1 byte in 1 page, from address 0x2000000000" in text
    assert "recorded 01 00 ff ff" in text and "replayed 00 00 ff ff" in text
    recorded, replayed, mask = numpy.hsplit(pixels(tmp_path / "submit0001-difference.png"), 3)
    assert (recorded != replayed).sum() == 1 and mask[0, 0, 0] == mask[..., :3].sum() == 255


def test_verify_names_the_first_submit_and_earlier_ones_can_be_skipped(frames, tmp_path):
    records = capture_file.read(frames)
    results = [n for n, record in enumerate(records) if record.type == Type.RESULT]
    for number in 12, 7:
        page = next(record for record in records[results[number - 1]::-1]
                    if record.type == Type.PAGE and len(record.payload) > PAGE_B)
        page.payload = page.payload[:-1] + b"\x55"
    path = write(tmp_path, records)
    assert "submit 7 differs" in replay(path, "--verify", status=1).stdout
    assert "submit 12 differs" in replay(path, "--verify", "--submit=8-", status=1).stdout
    assert "4 identical" in replay(path, "--verify", "--submit=8-11").stdout


def test_between_devices_attachments_have_a_tolerance(triangle, tmp_path):
    path = write(tmp_path, from_hardware(change_the_picture(capture_file.read(triangle), 2)))
    assert "attachments: 2 within 2/255" in replay(path, "--verify").stdout
    replay(path, "--tolerance=1", status=1)
    replay(path, "--exact", status=1)
    path = write(tmp_path, from_hardware(change_the_picture(capture_file.read(triangle), 3)))
    assert "1 pixel by up to 3" in replay(path, "--verify", status=1).stdout


def test_a_fence_that_differs(tmp_path):
    done = replay(write(tmp_path, compute(TERMINATE, 0, result=EIO)), "--verify", status=1)
    assert "its fence has no error, and had EIO in the recording" in done.stdout


def test_verifying_nothing_is_no_pass(tmp_path):
    done = replay(write(tmp_path, compute(TERMINATE, 0)[:-2]), "--verify", status=77)
    assert "no submit could be compared" in done.stderr


def test_replay_takes_the_chip_of_the_recording(tmp_path):
    trace(tmp_path / "max.agx", AGXKIT, "run", TRIANGLE, sim=["--chip=G13C"])
    assert "G13C" in replay(tmp_path / "max.agx", "--verify", "--strict").stderr
    assert "recorded on chip 0x6001" in replay(tmp_path / "max.agx", "--chip=G13G").stderr


def test_replay_takes_the_model_s_options(triangle, tmp_path):
    assert "compute" in replay(triangle, "--strict", "--stats").stderr
    done = replay(write(tmp_path, compute(LINK, 0)), "--timeout=0.1", status=1)
    assert "submit 1: failed with ETIMEDOUT" in done.stderr


def test_a_replayed_shader_cannot_store_past_its_buffer(tmp_path):
    trace(tmp_path / "store.agx", AGXKIT, "ioctl", DISPATCH)
    records = capture_file.read(tmp_path / "store.agx")
    for record in records:
        record.payload = record.payload.replace(struct.pack("<Q", BASE + 0x400),
                                                struct.pack("<Q", BASE + PAGE_B))
    assert "write of 0x100004000" in replay(write(tmp_path, records), status=1).stderr


def mapping(flags, offset, size, address=2 * BASE, buffer=2):
    return Record(Type.MAP, struct.pack("<IIIIQQQ", 1, 0, flags, buffer, offset, size, address))


@pytest.mark.parametrize("record, message", [
    (mapping(6, 0, 2 * PAGE_B), "reaches outside buffer 2"),
    (mapping(6, PAGE_B, PAGE_B), "reaches outside buffer 2"),
    (mapping(6, 2**64 - PAGE_B, 2 * PAGE_B), "reaches outside buffer 2"),
    (mapping(14, PAGE_B, PAGE_B), "reaches outside buffer 2"),
    (mapping(14, 0, 2**64 - PAGE_B), "no VM can map"),
    (mapping(6, 4, PAGE_B), "no VM can map"),
    (mapping(6, 0, PAGE_B, buffer=3), "there is no buffer 3"),
    (Record(Type.PAGE, PAGE.pack(2, 1, 0, 0)), "page 1 is outside buffer 2"),
    (Record(Type.PAGE, PAGE.pack(2, 0, 1, 0) + bytes(PAGE_B + 1)), "a page of 16401 bytes"),
    (Record(Type.PAGE, PAGE.pack(2, 0, 3, 7)), "source 3 and slot 7"),
    (Record(Type.PAGE, PAGE.pack(2, 0, 2, 2048) + bytes(PAGE_B)), "slot 2048"),
    (Record(Type.PAGE, PAGE.pack(2, 0, 0, 0), process=2), "there is no buffer 2"),
    (Record(Type.BUFFER, struct.pack("<IIQ", 3, 0, 1 << 60)), "passes the limit"),
    (Record(Type.BUFFER, struct.pack("<IIQ", 2, 0, PAGE_B)), "id 2 is in use"),
    (Record(Type.VM_FREE), "cannot have 0 bytes"),
    (Record(Type.IOCTL, struct.pack("<IiIIQ", 1, 3, 0xffff6440, 0, 0)), "do not add up"),
    (Record(Type.RESULT, bytes(8)), "outside a submit"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_record_is_refused(record, message, tmp_path):
    path = write(tmp_path, compute(TERMINATE, 0, mappings=[record]))
    for done in agxkit("decode", path, status=2), replay(path, status=2):
        assert "made.agx: at uncompressed byte 132: " in done.stderr and message in done.stderr


def test_later_kinds_of_record_are_skipped(tmp_path):
    replay(write(tmp_path, compute(TERMINATE, 0, mappings=[Record(900, b"new")])), "--exact")


def test_what_is_no_capture(triangle, tmp_path):
    good = triangle.read_bytes()
    for data, message in [(b"", "nothing in it"), (TRIANGLE.read_bytes(), "not a capture"),
                          (b"AGXKCAP\n\2" + bytes(7), "version 2"),
                          (good[:-1] + bytes([good[-1] ^ 1]), "damaged"),
                          (capture_file.HEADER + b"\xff" * 12, "cannot have 4294967295 bytes")]:
        (tmp_path / "file").write_bytes(data)
        assert message in agxkit("decode", tmp_path / "file", status=2).stderr
    assert "Is a directory" in agxkit("decode", tmp_path, status=2).stderr


@pytest.mark.plain_build
def test_a_long_capture_is_read_in_bounded_memory(tmp_path):
    """96 MiB of different pages pass through 64 MiB of memory."""
    records = compute(TERMINATE, 0, size=2 * PAGE_B)
    start, submit = records[:-3], records[-3:-1]
    frames = [record for frame in range(6144) for record in [
        Record(Type.PAGE, PAGE.pack(2, 1, capture_file.KEEP, frame % 2048) +
               struct.pack("<I", frame) * (PAGE_B // 4)), *submit]]
    subprocess.run(["zstd", "-1", "-o", tmp_path / "long.agx"], check=True,
                   input=capture_file.join([*start, *frames, Record(Type.END)]))
    done = agxkit("decode", tmp_path / "long.agx",
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (64 << 20, 64 << 20)))
    assert "submit number=6144" in done.stdout
