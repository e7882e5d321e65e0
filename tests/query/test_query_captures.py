"""The event tree, memory and the debugger; and captures that failed, are cut short or are wrong."""
import json
import random
import struct

import pytest

import capture_file
from capture_file import Record, Type
from captures import BASE, EIO, LINK, TERMINATE, TRIANGLE, compute, write
from harness import TOP, agxkit
from queries import BLUE, GREEN, Capture, fields, on_gl, on_our_stack


def test_the_tree(triangle):
    capture = Capture(triangle)
    summary = capture.ask("summary")
    assert (summary["submits"], summary["chip"], summary["device"]) == (1, "G13G", "model")
    assert "first_failure" not in summary
    assert [(event["id"], event["kind"], event["label"])
            for event in capture.ask("search", text="")["events"]] == [
        ("1", "submit", "1 compute, 1 render"), ("1.1", "compute", "1 launch"),
        ("1.1.1", "launch", "1x1x1 threads, in groups of 1x1x1"),
        ("1.2", "render", "64x64, 1 draw"),
        ("1.2.1", "draw", "triangles, 3 vertices, opaque, in a call")]
    assert capture.find("OPAQUE call") == ["1.2.1"]
    page = capture.ask("events", event=1, offset=1, limit=5)
    assert (page["total"], [event["id"] for event in page["events"]]) == (2, ["1.2"])
    assert capture.ask("search", text="", limit=2, from_="1.1")["next"] == "1.2"


def test_estimated_times_are_those_of_the_statistics(triangle, frames, tmp_path):
    agxkit("replay", "--device=model", "--stats-json", tmp_path / "stats.json", triangle)
    stats, capture = json.loads((tmp_path / "stats.json").read_text()), Capture(triangle)
    submit, compute, render, launch, draw = (capture.ask("event", event=event)["estimated_ns"]
                                             for event in ("1", "1.1", "1.2", "1.1.1", "1.2.1"))
    works = [work["estimated_ns"] for work in stats["work"]]
    assert submit == compute + render == stats["estimated_ns"]
    assert [launch, draw] == [works[0], works[1] + works[2]]
    assert capture.ask("events", event="1.2")["events"][0]["estimated_ns"] == draw
    assert "estimated_ns" not in capture.ask("event", event="1.2.1", estimate=0)

    for estimate in 0, 1:
        events = Capture(frames).ask("events", limit=3, estimate=estimate)["events"]
        assert ["estimated_ns" in event for event in events] == [estimate] * 3


def test_calls_returns_and_the_thread_that_wrote_a_word(triangle):
    capture = Capture(triangle)
    blocks = [(line["depth"], line["name"], line.get("event"))
              for line in capture.ask("stream", event="1.2")["lines"]]
    assert blocks[-5:] == [(0, "vdm_link", None), (1, "vdm_index_list", "1.2.1"), (2, "draw", None),
                           (1, "vdm_barrier", None), (0, "vdm_terminate", None)]
    assert capture.ask("stream", event="1.2", around="1.2.1", limit=1)["lines"][0]["event"]

    words, = capture.lines("1.2.1", "draw")
    assert fields(words)["count"] == "3" and words["gpu_written"]
    assert words["bytes"] == struct.pack("<3I", 3, 1, 0).hex()
    assert fields(capture.lines("1.2.1", "vdm_link")[-1])["with_return"] == "true"
    writer = capture.ask("writer", event="1.2.1", address=words["address"])
    assert (writer["by"], writer["event"], writer["thread"]) == ("gpu", "1.1.1", "compute:0,0,0")
    assert capture.ask("writer", event="1.2.1", address=int(words["address"], 0) + 4) == {
        "by": "cpu", "event": "1"}

    table = {"event": "1.1.1", "address": words["address"], "type": "u32", "columns": 2, "rows": 1}
    row, = capture.ask("memory", **table)["rows"]
    assert (row["values"], row["gpu_written"]) == ([3, 1], [True, False])
    assert capture.ask("memory", when="before", **table)["rows"][0]["values"] == [0, 1]
    assert capture.raw("memory", event=1, address=words["address"], size=5) == b"\3\0\0\0\1"
    uniforms = capture.lines("1.1.1", "uniforms")[0]
    assert uniforms["fields"][1]["link"] == words["address"]


def test_typed_tables(tmp_path):
    words = [TERMINATE, 0, 0xfffffffe, 0x7fc00000, 0xc0003c00, 0x3dcccccd]
    capture = Capture(write(tmp_path, compute(*words)))
    for kind, values in {
            "x32": ["0xfffffffe", "0x7fc00000"], "u32": [0xfffffffe, 0x7fc00000],
            "i8": [-2, -1], "u16": [65534, 65535], "f32": ["nan", "nan"],
            "u64": [str(0x7fc00000fffffffe), str(0x3dcccccdc0003c00)]}.items():
        assert capture.ask("memory", event=1, address=BASE + 8, type=kind, columns=2,
                           rows=1)["rows"][0]["values"] == values
    rows = capture.ask("memory", event=1, address=BASE + 16, type="f16", columns=1, rows=2)
    assert [row["values"] for row in rows["rows"]] == [[1], [-2]]
    text = capture.run("memory", event=1, address=BASE + 20, type="f32", columns=1).stdout
    assert " 0.1\n" in text
    assert len(capture.ask("memory", event=1, address=BASE + 16384 - 20)["rows"]) == 2
    assert "not mapped" in capture.complaint("memory", status=77, event=1, address=BASE - 1)
    assert capture.ask("mappings", event=1)["mappings"] == [
        {"address": hex(BASE), "size": 16384, "buffer": 2, "access": "rw"}]


def test_any_submit_has_the_memory_of_its_time(frames):
    """One process goes through the frames, so it must undo each run and load what changed."""
    lines = Capture(frames).run("pixel", "--each", "--json", x=0, y=0).stdout.splitlines()
    reds = [json.loads(line)["answer"]["initial"]["colours"][0][0] for line in lines]
    assert reds == pytest.approx([frame / 20 for frame in range(20)], abs=0.003)


SUMS = """[require]
GL >= 4.3
GLSL >= 4.30
[compute shader]
layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer results { uint sums[]; };
shared uint shifted[64];
uniform uint base;
void main()
{
    uint id = gl_GlobalInvocationID.x, sum = 0u;
    for (uint i = 0u; i < id % 4u; i++)
        sum += atomicAdd(sums[128u + id], 1u) + 100u;
    shifted[(id + 32u) % 64u] = sum + id;
    barrier();
    sums[base + id] = shifted[id % 64u];
}
[test]
ssbo 0 4096
compute 2 1 1
probe ssbo uint 0 280 == 303
uniform uint base 512
compute 1 1 1
probe ssbo uint 0 2048 == 32
"""


@pytest.mark.parametrize("record", [on_our_stack, on_gl])
def test_stepping_through_a_loop_and_a_barrier(record, tmp_path):
    capture = record(tmp_path, SUMS)
    first, second = capture.find("launch 64x1x1")
    thread = {"event": first, "thread": "compute:70"}
    shader = capture.ask("shader", **thread)
    assert (shader["lane"], shader["lanes"][0], shader["end"]) == (6, "compute:64,0,0", "stopped")
    atomic, = [line for line in shader["code"] if "atomic" in line["text"]]
    assert atomic["runs"] >= 3

    # Thread 70 goes round twice, and its group three times.
    stops = {"breakpoints": atomic["pc"], **thread}
    once = capture.ask("step", to="next", **stops)
    twice = capture.ask("step", to="next", step=once["step"], **stops)
    assert (once["active"], twice["active"]) == (0xeeeeeeee, 0xcccccccc)
    assert capture.ask("step", to="next", step=twice["step"], **stops)["step"] == shader["steps"]
    assert capture.ask("step", to="previous", step=twice["step"], **stops) == once
    addresses = twice["access"]["addresses"]
    assert twice["access"]["kind"] == "atomic" and addresses[:2] == [None, None]
    assert int(addresses[6], 0) - int(addresses[2], 0) == 16

    assert capture.step_at("local_load", **thread)["access"]["space"] == "workgroup"
    store = capture.step_at("device_store", **thread)
    assert 303 in [store["registers"][r][6] for r in store["reads"]]
    text = capture.run("step", step=store["step"], as_="u32", **thread).stdout
    assert " 303" in next(line for line in text.splitlines() if "6*" in line)

    traced = capture.ask("trace", as_="u32", **thread)["steps"]
    assert traced[store["step"]]["address"] == store["access"]["addresses"][6]
    assert any(303 in step["results"].values() for step in traced)

    # The second submit leaves the word alone.
    writer = capture.ask("writer", event=second, address=store["access"]["addresses"][6])
    assert (writer["event"], writer["thread"]) == (first, "compute:70,0,0")


def test_an_endless_loop(tmp_path):
    capture = on_our_stack(tmp_path, (TOP / "tests/data/hang.shader_test").read_text(),
                           sim=["--timeout=0.2"], status=1)
    failure = capture.ask("summary")["first_failure"]
    problem = capture.ask("event", event=failure)["problems"][0]
    assert (problem["name"], problem["event"]) == ("timeout", "1.1.1")
    assert capture.find("fault") == ["1.1.1"]
    shader = capture.ask("shader", event="1.1.1")
    assert shader["end"] != "stopped" and "never ended" in shader["fault"]
    assert next(line for line in shader["code"] if line["pc"] == problem["pc"])["runs"] > 10000
    slow = capture.ask("event", "--timeout=0.05", event=failure)["problems"][0]
    assert "did not end in 50 ms" in slow["text"]


def test_a_fault_on_stock_mesa(tmp_path):
    capture = on_gl(tmp_path, (TOP / "tests/data/mesa-fault.shader_test").read_text(), status=1)
    problem = capture.ask("event", event=capture.ask("summary")["first_failure"])["problems"][0]
    shader = capture.ask("shader", event=problem["event"])
    last = capture.ask("step", event=problem["event"], step=shader["steps"] - 1)
    assert (problem["name"], shader["end"]) == ("unmapped address", "fault")
    assert (last["pc"], last["access"]["addresses"][0]) == (problem["pc"], problem["address"])


def test_a_finding_belongs_to_its_draw(tmp_path):
    capture = on_our_stack(tmp_path, changed_triangle(
        ("pixel_wait 12", "sample_mask 255, 0\npixel_wait 12")), status=1)
    assert capture.ask("events", event="1.2")["events"][0]["findings"]
    problems = capture.ask("event", event=1)["problems"]
    assert [(each["kind"], each["name"], each["event"]) for each in problems] == [
        ("finding", "discard-pass-type", "1.2.1")]
    assert "`punch_through`" in problems[0]["advice"]
    waived = capture.ask("event", "--waive=discard-pass-type", event=1)["problems"]
    assert "finding" not in [each["kind"] for each in waived]
    fragment, = capture.ask("pixel", event="1.2", x=32, y=32)["fragments"]
    assert (fragment["pass_type"], fragment["fate"]) == ("opaque", "discarded")


def changed_triangle(*changes):
    script = TRIANGLE.read_text()
    for old, new in changes:
        assert old in script
        script = script.replace(old, new, 1)
    return script


STENCIL = [("front_object back_face back_object", "front_object front_stencil back_face "
            "back_object"), ("size_B=88", "size_B=92"),
           ("pass_type=opaque", "pass_type=opaque stencil_test"),
           ("ppp_object no_depth_write depth_func=always\n", "ppp_object no_depth_write "
            "depth_func=always\nppp_stencil func=never stencil_fail=invert write_mask=0x0f\n")]
REGION = [("back_object viewport", "back_object region_clip viewport"), ("size_B=88", "size_B=96"),
          ("    u32 0                            # before",
           "ppp_region_clip enable end_x=1 end_y=2\nu32 0 #")]


@pytest.mark.parametrize("changes, fate, stencil", [
    (STENCIL, "failed_stencil", 0x0f), (REGION, "scissored", None),
    ([("pass_type=opaque", "pass_type=opaque no_tag_write")], "no_shader", 0)])
def test_fates_from_raw_words(changes, fate, stencil, tmp_path):
    capture = on_our_stack(tmp_path, changed_triangle(*changes))
    fragment, = capture.ask("pixel", event="1.2", x=36, y=32)["fragments"]
    assert (fragment["fate"], fragment.get("after", {}).get("stencil")) == (fate, stencil)
    assert capture.texel(36, 32, event="1.2") == BLUE


def test_a_bad_index_leads_to_the_thread_that_wrote_it(tmp_path):
    capture = on_our_stack(tmp_path, changed_triangle(
        ("u64 @draw+4", "u64 @indices+4\n#agxkit [words indices]\nu32 0 1 2"),
        ("has_count has_instances has_start\n    u32 0 1 0",
         "has_count has_instances has_start has_buffer has_buffer_size index_size=u32 "
         "buffer_high=@indices>>32\nu32 @indices 3 1 0\nvdm_buffer_size size_B=12")))
    primitive, = capture.ask("primitives", event="1.2.1")["primitives"]
    assert (primitive["vertices"], primitive["window"][1]) == ([0, 3, 2], None)
    writer = capture.ask("writer", event="1.2.1", address=primitive["index_addresses"][1])
    assert (writer["event"], writer["thread"]) == ("1.1.1", "compute:0,0,0")


def test_a_capture_that_was_cut_short_is_replayed_to_its_end(triangle, tmp_path):
    records = capture_file.read(triangle)
    submit = [record.type for record in records].index(Type.SUBMIT)
    capture = Capture(write(tmp_path, records[:submit + 1]))
    assert "was cut short" in capture.complaint("summary", status=1)
    assert capture.ask("summary", status=1)["first_failure"] == "1"
    assert capture.texel(32, 32, event="1.2.1", status=1) == GREEN
    assert capture.texel(32, 32, event="1.2.1", when="recorded", status=1) == [0, 0, 0, 0]
    assert "the last is 1, and the capture is cut short" in capture.complaint("event", event=2)
    assert "the model ran it to its end" in capture.run("event", status=1, event=1).stdout


def test_a_core_dump_of_a_cycle(tmp_path):
    path = tmp_path / "core"
    path.write_bytes(capture_file.join(compute(LINK, 0, result=EIO), capture_file.CORE_DUMP_HEADER))
    capture = Capture(path)
    assert capture.ask("summary")["core_dump"]
    assert [problem["name"] for problem in capture.ask("event", event="1.1")["problems"]] == [
        "timeout", "link-cycle"]
    assert {line["name"] for line in capture.ask("stream", event="1.1")["lines"]} == {"cdm_link"}


def test_a_capture_from_a_mac_shows_both_the_recording_and_the_replay(triangle, tmp_path):
    records = capture_file.read(triangle)
    for record in records:
        if record.type == Type.DEVICE:
            record.payload = bytes(4) + record.payload[4:]
        if record.type == Type.PAGE and b"\0\xff\0\xff" * 4 in record.payload:
            record.payload = record.payload.replace(b"\0\xff\0\xff" * 4, b"\0\0\xff\xff" * 4)
    capture = Capture(write(tmp_path, records))
    assert capture.ask("summary")["device"] == "hardware"
    assert capture.texel(32, 32, event=1) == GREEN
    assert capture.texel(32, 32, event=1, when="recorded") == BLUE


def test_a_capture_of_version_1():
    assert Capture(TOP / "tests/data/triangle-v1.agx").texel(32, 32, event=1) == GREEN


def test_text_from_a_capture_stays_text(tmp_path):
    nasty = b"\x1b[2J\xff\"<b>\nbroken"
    records = compute(TERMINATE)
    capture = Capture(write(tmp_path, [Record(Type.PROCESS, nasty), *records[:-1],
                                       Record(Type.NOTE, nasty), records[-1]]))
    assert capture.ask("summary")["notes"] == ['?[2J?"<b>?broken']
    assert capture.ask("events")["events"][0]["process"] == '?[2J?"<b>?broken'
    assert "\x1b" not in capture.run("event", event=1).stdout


def test_a_files_name_keeps_its_letters(triangle, tmp_path):
    path = tmp_path / "größe 図\udcff\x9b\x1b.agx"
    path.write_bytes(triangle.read_bytes())
    assert Capture(path).ask("summary")["name"].endswith("/größe 図????.agx")


def test_damage_is_reported_even_past_the_event(frames, tmp_path):
    data = bytearray(frames.read_bytes())
    data[-30] ^= 1
    (tmp_path / "damaged.agx").write_bytes(data)
    assert "damaged" in Capture(tmp_path / "damaged.agx").complaint("event", event=1)
    assert not Capture(frames, tmp_path / "damaged.agx").run("diff", status=2).stdout


@pytest.mark.parametrize("words, complaint", [
    ("", "no query"), ("frames", "no query 'frames'"), ("state", "needs the parameter event"),
    ("state event=0", "counting from 1"), ("state event=1.", "counting from 1"),
    ("state event=2", "no submit 2: the last is 1"), ("state event=1.3", "no command 3"),
    ("state event=1.2.2", "no draw 2"), ("state event=1 evnt=1", "no parameter 'evnt'"),
    ("state event=1 limit=-1", "limit takes a number"), ("state event=1 1", "NAME=VALUE"),
    ("state event=1 --png=a.png", "gives no PNG"), ("vertices event=1.1.1", "is a launch event"),
    ("pixel event=1.2 x=64 y=0", "from 0 to 63"), ("picture event=1 image=blue", "not 'blue'"),
    ("picture event=1 min=1", "must differ"), ("picture event=1 when=soon", "after|before"),
    ("texels event=1 x=64 y=0", "no texel 64,0"), ("shader event=1.2.1 thread=x", "compute:X"),
    ("step event=1.2.1 step=99", "step takes"), ("step event=1.2.1 breakpoints=a", "addresses"),
    ("diff", "needs a second capture"), ("summary capture=2", "capture takes 1"),
    ("summary --each", "not about one draw"), ("summary --json --raw=a.bin", "choose one"),
])
def test_a_wrong_request(words, complaint, triangle, tmp_path):
    assert complaint in agxkit("query", triangle, *words.split(), status=2, cwd=tmp_path).stderr


QUERIES = ["search text=x", "state", "stream", "used", "images", "picture --png=out", "vertices",
           "picture image=cost", "primitives fit=1 --png=out", "pixel x=32 y=32", "trace"]


@pytest.mark.parametrize("seed", [
    pytest.param(seed, marks=pytest.mark.sweep) if seed >= 6 else seed for seed in range(300)])
def test_changed_bits_never_crash_a_query(seed, triangle, tmp_path):
    chance, records = random.Random(seed), capture_file.read(triangle)
    places = [(record, at) for record in records if record.type in (Type.PAGE, Type.SUBMIT)
              for at in range(16, min(len(record.payload), 1024))
              if record.type == Type.SUBMIT or any(record.payload[at & -4:(at | 3) + 1])
              if record.payload[16:20] != record.payload[20:24]]
    for record, at in chance.sample(places, 4):
        changed = bytes([record.payload[at] ^ 1 << chance.randrange(8)])
        record.payload = record.payload[:at] + changed + record.payload[at + 1:]
    path = write(tmp_path, records)
    for words in QUERIES:
        done = agxkit("query", "--timeout=0.2", path, *words.split(),
                      *["--each"] * ("search" not in words), status=None, cwd=tmp_path)
        assert done.returncode in (0, 2, 77), done.stderr
