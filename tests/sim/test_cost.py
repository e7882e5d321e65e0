# SPDX-License-Identifier: MIT
"""The cost model, and the reports that are made of its estimates."""
import json
import re

import pytest

import kernels
import timings
import validate
from harness import AGXKIT, TOP, agxkit
from kernels import FULL_BARRIER, NO_WAIT, launches

SPHERE = TOP / "examples/sphere.shader_test"
CORES, MHZ = 8, 1278
FMA = "ffma {0}, {0}, 0.5, 0.125"
INDEX = "get_sr r1, sr=80"


@pytest.fixture
def estimate(tmp_path):
    def run(script, *options, name="stats.json"):
        if isinstance(script, str):
            (tmp_path / "a.shader_test").write_text(script)
            script = tmp_path / "a.shader_test"
        agxkit("run", "--device", "model", "--stats-json", tmp_path / name, *options, script)
        return json.loads((tmp_path / name).read_text())
    return run


def kernel(code, threads=8192, workgroup=256, **options):
    return launches(code, threads, workgroup, **options)


def ns(cycles):
    return pytest.approx(cycles * 1000 / MHZ, rel=0.1)


def loads(stride_words, count):
    return [INDEX, f"imad r1, r1, {stride_words}, 0",
            *["device_load r2, du0, r1, format=i32, mask=1", "wait"] * count]


def atomics(index):
    return [INDEX, *[f"device_atomic _, r1, du0, {index}, atomic=add, coherent=1"] * 8]


def local_loads(stride_words):
    code = ["get_sr r1, sr=52", f"imad r2l, r1, {4 * stride_words}, 0",
            *["local_load r3, r2l, 0, format=i32, mask=1"] * 64]
    return kernel(code).replace("usc_shared layout=no_tile size_B=65536",
                                "usc_shared enable layout=no_tile size_B=4096")


# Each time follows from the published rates. A core has 32 of the 256 SIMD groups.
BOUNDS = {
    "issue": (kernel(kernels.arithmetic(FMA, 8, 20)), ns(32 * 20 * 69 / 4)),
    "complex-unit": (kernel(kernels.arithmetic("rsqrt {0}, {0}", 8, 5)), ns(32 * 5 * 64 * 2)),
    "cross-lane": (kernel([INDEX, *["reduce r2, r1, reduce=iadd, simd=1"] * 64]), ns(32 * 64 * 4)),
    "latency": (kernel(kernels.arithmetic(FMA, 1, 20), 32, 32), ns(20 * (64 * 2.1 + 34))),
    "l1": (kernel(loads(16, 400), workgroup=32, data_B=1 << 19), ns(32 * 400 * 16)),
    "local-memory": (local_loads(32), ns(32 * 64 * 32)),
    "dram": (kernel(loads(16, 1), 1 << 17, data_B=8 << 20), pytest.approx((8 << 20) / 58.5, 0.01)),
    "atomics": (kernel(atomics("r1"), data_B=1 << 15), ns(32 * 8 * 6.8)),
    "contention": (kernel(atomics(0)), pytest.approx(8192 * 8 * 0.86, 0.01)),
    "launch": (kernel([], 1 << 16, 32), ns(256 * 133)),
}


@pytest.mark.parametrize("bound", BOUNDS)
def test_each_bound_is_found_and_has_its_published_rate(estimate, bound):
    script, expected = BOUNDS[bound]
    [work] = estimate(script)["work"]
    assert (work["bound"], work["estimated_ns"]) == (bound, expected)


def test_registers_limit_how_much_latency_is_hidden(estimate):
    chase = [INDEX, *["device_load r2, du0, 0, format=i32, mask=1", "wait"] * 20]
    few, many = (estimate(kernel(chase, 1 << 16, halves=halves))["work"][0] for halves in (16, 256))
    assert many["bound"] == "latency"
    assert many["estimated_ns"] > 3 * few["estimated_ns"]


def test_dispatches_overlap_unless_a_barrier_parts_them(estimate):
    code = kernels.arithmetic(FMA, 1, 200)
    one, free, weak, full = (
        estimate(kernel(code, 32, 32, count=n, flush=bits))["shaders"][0]["estimated_ns"]
        for n, bits in [(1, NO_WAIT), (20, NO_WAIT), (20, 0x1f), (20, FULL_BARRIER)])
    assert free < 1.5 * one
    assert weak == pytest.approx(4 * one, 0.01)
    assert full == pytest.approx(20 * one + 19 * 2830, 0.01)


def test_a_bare_index_list_has_its_own_figure(estimate):
    script = (TOP / "examples/bare/triangle.shader_test").read_text().replace(
        "    vdm_terminate", "    vdm_link target=@draw with_return\n" * 100 + "    vdm_terminate")
    cheap, dear = (estimate(script, "--cost", f"index_list_ns={cost}") for cost in (100, 300))
    assert dear["estimated_ns"] - cheap["estimated_ns"] == 100 * 200
    assert dear["submits"][-1]["phases"][-2]["bound"] == "draws"


@pytest.mark.parametrize("options", [[], ["--partial-renders", 300]])
def test_the_estimate_does_not_depend_on_the_threads(estimate, options):
    one, many = (estimate(SPHERE, "--threads", threads, *options) for threads in (1, 7))
    assert one == many


def test_the_parts_add_up(estimate):
    report = estimate(SPHERE)
    assert {work["stage"] for work in report["work"]} == {"compute", "vertex", "fragment"}
    assert report["estimated_ns"] == sum(submit["estimated_ns"] for submit in report["submits"])
    for number, submit in enumerate(report["submits"], 1):
        assert submit["estimated_ns"] == sum(phase["estimated_ns"] for phase in submit["phases"])
        assert submit["estimated_ns"] > sum(work["estimated_ns"] for work in report["work"]
                                            if work["submit"] == number)
    times = [shader["estimated_ns"] for shader in report["shaders"]]
    assert times == sorted(times, reverse=True)
    assert sum(times) == sum(work["estimated_ns"] for work in report["work"] if "shader" in work)


def test_a_capture_has_the_estimate_of_its_run(estimate, tmp_path):
    agxkit("sim", "--", "sh", "-c", '"$0" trace -o "$1" -- "$0" run "$2"', AGXKIT,
           tmp_path / "c.agx", SPHERE)
    agxkit("replay", "--stats-json", tmp_path / "replayed.json", tmp_path / "c.agx")
    assert json.loads((tmp_path / "replayed.json").read_text())["work"] == estimate(SPHERE)["work"]


def test_the_table_calls_it_an_estimate_and_gives_the_documented_error():
    text = agxkit("run", "--device", "model", "--stats", SPHERE).stderr
    median, p90 = re.search(r"estimates.* median error is (\d+)%.* over (\d+)%", text).groups()
    assert f"median error is {median}% and the 90th percentile {p90}%" in \
        (TOP / "docs/cost.md").read_text()
    assert re.search(r"^Estimated time on G13G: .*\nBound by: ", text, re.M)


def test_tiles_that_no_draw_reaches_have_their_bound(tmp_path):
    (tmp_path / "a.shader_test").write_text(SPHERE.read_text().replace("400 400", "1500 1500")
                                            .replace("0.9 * normal", "0.01 * normal"))
    text = agxkit("run", "--device", "model", "--stats", tmp_path / "a.shader_test").stderr
    assert re.search(r"^Bound by: dram 9\d%", text, re.M)


def test_the_listing_gives_each_instruction_its_cost(estimate, tmp_path):
    code = kernels.loop(10, ["device_load r2, du0, 0, format=i32, mask=1", "wait", "rcp r2, r2"])
    estimate(kernel(code, 64, 32, count=2), "--stats-listing", tmp_path / "listing.txt")
    rows = {words[5]: tuple(map(float, words[:3])) for words in
            map(str.split, (tmp_path / "listing.txt").read_text().splitlines()[6:])}
    assert rows["rcp"][:2] == (40, 3)
    assert rows["wait"] == (40, 1, pytest.approx((135 + 9 * 65) / 10, abs=1))
    assert rows["jmp_any"] == (40, 1, pytest.approx(0.9 * 29, abs=0.1))
    assert rows["stop"][0] == 4


def test_the_timeline_nests_and_covers_the_estimate(estimate, tmp_path):
    report = estimate(SPHERE, "--timeline", tmp_path / "timeline.json")
    events = json.loads((tmp_path / "timeline.json").read_text())["traceEvents"]
    slices = [(e["tid"], round(e["ts"] * 1000), round((e["ts"] + e["dur"]) * 1000), e["name"])
              for e in events if e["ph"] == "X"]
    phases = [each for each in slices if each[3] in ("compute", "vertex", "fragment")]
    assert [phase[1] for phase in phases] == [0] + [phase[2] for phase in phases[:-1]]
    assert phases[-1][2] == report["estimated_ns"]
    shaders = [each for each in slices if re.fullmatch("[0-9a-f]{12}|-", each[3])]
    assert len(shaders) == sum(work["estimated_ns"] > 0 for work in report["work"])
    for track, start, end, _ in shaders:
        assert any(track == phase[0] and phase[1] <= start and end <= phase[2] for phase in phases)


def test_perfetto_loses_no_nanosecond_when_it_truncates(estimate, tmp_path):
    estimate(kernel([], 32, 32, count=500, flush=FULL_BARRIER), "--timeline", tmp_path / "t.json")
    times = [event[key] * 1000 for event in json.loads((tmp_path / "t.json").read_text())
             ["traceEvents"] if event["ph"] == "X" for key in ("ts", "dur")]
    assert len(times) > 1000 and list(map(int, times)) == list(map(round, times))


def test_compare_takes_equal_figures_in_any_order(estimate, tmp_path):
    estimate(kernel([]), "--cost", "cores=7", "--cost", "draw_ns=9", name="a.json")
    estimate(kernel([]), "--cost", "cores=3", "--cost", "draw_ns=9", "--cost", "cores=7",
             name="b.json")
    agxkit("cost", "compare", "--limit", 0, "a.json", "b.json", cwd=tmp_path)


def test_compare_fails_a_rise_and_names_the_shader(estimate, tmp_path):
    def compare(*words, status):
        return agxkit("cost", "compare", *words, cwd=tmp_path, status=status)

    old, new = (estimate(kernel(kernels.arithmetic(FMA, 8, trips)), name=name)["work"][0]["shader"]
                for trips, name in [(20, "old.json"), (22, "new.json")])
    slower = compare("old.json", "new.json", status=1)
    assert f"{old} -> {new}" in slower.stdout and "has risen by 6" in slower.stderr
    compare("--limit", "10%", "old.json", "new.json", status=0)
    compare("new.json", "old.json", status=0)

    text = (tmp_path / "old.json").read_text()
    for edited, status, cause in [
            (text.replace('"exit_status": 0', '"exit_status": 1'), 1, "that run failed"),
            (json.dumps({**json.loads(text), "work": []}), 1, "no dispatch or draw"),
            (text.replace("G13G", "G13C"), 2, "chip is 'G13G' in old.json"),
            ('{"work": [], "exit_status": 0}', 2, "has no estimate"),
            (text.replace('"exit_status"', '"status"'), 2, "has no estimate"),
            ("\n" + text[:100], 2, "bad.json:2: not a file of statistics"),
            (text + text, 2, "more follows"), ("[]", 2, "no JSON object")]:
        (tmp_path / "bad.json").write_text(edited)
        assert cause in compare("old.json", "bad.json", status=status).stderr


def test_figures_come_from_a_file_and_from_options(estimate, tmp_path):
    costs = tmp_path / "costs.json"
    costs.write_text('\ufeff{"chip": "g13g",\r\n"figures": {"clock_mhz": 639, "compute_ns":1}}\r\n')
    script = BOUNDS["issue"][0]
    [plain], changed = estimate(script)["work"], estimate(script, "--costs", costs,
                                                          "--cost", "compute_ns=1000")
    assert changed["estimated_ns"] == pytest.approx(2 * plain["estimated_ns"] + 1000, abs=2)


@pytest.mark.parametrize("text, cause", [
    ('{"chip": "G13C", "figures": {}}', "are for G13C"),
    ('{"figures": {"speed": 1}}', "no figure is called 'speed'"),
    ('{"figures": {"cores": 0}}', "cores must be a number"),
    ('{"figures": {"cores": "8"}}', "cores must be a number"),
    ('{"cores": 8}', 'no "figures"'), ("", "costs.json:1: not a file of costs")])
def test_bad_figures_are_refused(tmp_path, text, cause):
    (tmp_path / "costs.json").write_text(text)
    done = agxkit("sim", "--stats", "--costs", tmp_path / "costs.json", "true", status=2)
    assert "costs.json" in done.stderr and cause in done.stderr


@pytest.mark.parametrize("command", [["run", SPHERE], ["sim", "--", "true"], ["info"]])
def test_a_report_does_not_replace_the_costs_and_costs_need_a_report(tmp_path, command):
    costs, text = tmp_path / "costs.json", '{"chip": "G13G", "figures": {"cores": 7}}'
    costs.write_text(text)
    done = agxkit(command[0], "--costs", costs, "--stats-json", costs, *command[1:], status=2)
    assert "would replace the input" in done.stderr and costs.read_text() == text
    assert "need a report" in agxkit(command[0], "--cost=cores=4", *command[1:], status=2).stderr


def test_a_second_file_of_costs_is_refused():
    done = agxkit("sim", "--stats", "--costs", "a.json", "--costs", "b.json", "true", status=2)
    assert "--costs can be given once" in done.stderr


@pytest.mark.parametrize("chip", ["G13G", "G14D"])
def test_every_figure_has_a_value_and_a_source(chip):
    rows = [line.split(None, 2) for line in agxkit("cost", "figures", chip).stdout.splitlines()[1:]]
    assert len(rows) > 40 and all(float(value) > 0 and source for _, value, source in rows)


@pytest.mark.parametrize("name", ["1 layers, 32 trips", "512 draws", "10,000 of 4 pixels"])
def test_mesas_render_passes_take_their_published_time(name):
    [timing] = [timing for timing in timings.FITTED if name in timing.name]
    assert validate.estimate_us(timing) == pytest.approx(timing.measured_us, 0.1)
