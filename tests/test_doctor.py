"""agxkit doctor on the model. tests/guest/doctor.sh runs it on vagx."""
import gzip
import importlib
import json
import os
import re
import signal
import socket
import subprocess
import tarfile
from pathlib import Path

import numpy
import pytest

from harness import AGXKIT, BUILD, TOP, agxkit, broken, on_a_small_disk

HARDWARE = {"AGXKIT_ASSUME_HARDWARE": "1", "AGXKIT_DANGEROUS": "0"}


def members(folder):
    with tarfile.open(folder / "agxkit-doctor.tar.gz") as archive:
        assert not any(member.uname or member.uid or member.mtime for member in archive)
        return {Path(member.name).name: archive.extractfile(member).read() for member in archive}


def doctor(folder, *arguments, **options):
    """Gives the steps by name, having checked that the archive alone is left, and agrees."""
    done = agxkit("doctor", "--device", "model", "--json", *arguments, cwd=folder, **options)
    report = json.loads(done.stdout)
    assert [path.name for path in folder.iterdir()] == ["agxkit-doctor.tar.gz"]
    assert json.loads(members(folder)["report.json"]) == report
    return {step["name"]: step for step in report["steps"]}


def assumed_areas():
    for page in "model", "textures":
        text = (TOP / f"docs/{page}.md").read_text()
        table = re.search(r"^\| area \| assumption \|\n.*?\n(.*?)(\n\n|\Z)", text, re.M | re.S)[1]
        yield from re.findall(r"^\| (.*?) \|", table, re.M)


def test_passes_on_the_model(tmp_path):
    home = tmp_path / "a-private-name"
    home.mkdir()
    steps = doctor(home, env={"TMPDIR": str(home), "PRIVATE": "a-private-name"})
    assert steps.pop("timing")["outcome"] == steps.pop("costs")["outcome"] == "skip"
    assert {step["outcome"] for step in steps.values()} == {"pass"}

    probed = {line.split(": ")[1] for step in steps.values() if step["kind"] == "probe"
              for line in step["findings"]}
    assert probed == {*assumed_areas(), "M1", "M1 Pro", "M1 Max", "M1 Ultra", "M2 Max"}

    files = members(home)
    report = json.loads(files["report.json"])
    assert (report["format"], report["versions"]["kernel"]) == (1, os.uname().release)
    assert {f"{name}.capture" for name in steps} <= set(files)

    capture = tmp_path / "capture"
    capture.write_bytes(files["index-lists.capture"])
    decoded = agxkit("decode", capture).stdout
    assert "index_list" in decoded
    agxkit("replay", "--verify", "--device", "model", capture)
    for private in "a-private-name", str(BUILD), f'"{socket.gethostname()}"':
        assert private not in decoded
        assert not [name for name, data in files.items() if private.encode() in data]


@pytest.mark.parametrize("way, rung, outcome, finding, explanation", [
    ("is-g15", "empty-submit", "unknown-gpu", "G15", "Nothing was submitted"),
    ("refuses-binds", "bind", "refused", "VM_BIND: Cannot allocate", "memory management"),
    ("hangs", "empty-submit", "timeout", "", "may be hung. No shader was involved"),
    ("crashes", "empty-submit", "crash", "", "process died"),
    ("drops-compute", "compute-store", "wrong", "expected == 1000, observed 0", "smallest kernel"),
    ("loses-vdm", "clear", "fault", "faulted", "simplest render command"),
    ("renders-too-soon", "index-lists", "wrong", "pixel (0, 0)", "barrier between the commands"),
])
def test_stops_at_the_rung_that_a_fault_breaks(tmp_path, way, rung, outcome, finding, explanation):
    options = ["--step-timeout", "3"] if way == "hangs" else []
    *below, last = doctor(tmp_path, *options, env=broken(way), status=1).values()
    assert (last["name"], last["outcome"]) == (rung, outcome)
    assert finding in "\n".join(last["findings"]) and explanation in last["explanation"]
    assert {step["outcome"] for step in below} == {"pass"}
    if outcome == "fault":
        assert b"vdm_ctrl_stream_base" in members(tmp_path)[f"{rung}.log"]


def test_a_fence_that_never_signals_is_reported_with_its_submit(tmp_path):
    """The tracer waits for it first, which must not use up the step's time."""
    step = doctor(tmp_path, "empty-submit", "--step-timeout", "4", env=broken("never-signals"),
                  status=1)["empty-submit"]
    assert step["outcome"] == "timeout" and "within 4000 ms" in step["findings"][0]
    assert b"cdm_terminate" in members(tmp_path)["empty-submit.log"]


def test_a_rung_alone_vouches_for_none_below_it(tmp_path):
    step = doctor(tmp_path, "tessellator", env=broken("drops-compute"), status=1)["tessellator"]
    assert step["outcome"] == "wrong" and "prefix-sum, isolines" in step["findings"][1]
    assert "below it that was not run" in step["explanation"]


@pytest.mark.parametrize("node, cause", [("/dev/null", "not a DRM device"),
                                         ("/no/such/node", "No such file")])
def test_a_node_that_does_not_open_is_not_replaced_by_the_model(tmp_path, node, cause):
    done = agxkit("doctor", "--device", node, cwd=tmp_path, status=1)
    assert cause in done.stdout and "group that owns" in done.stdout
    assert "params" not in done.stdout


@pytest.mark.parametrize("env, status", [({}, 1), (HARDWARE, 0)], ids=["model", "hardware"])
def test_a_probe_that_differs_fails_only_the_model(tmp_path, env, status):
    steps = doctor(tmp_path, "occlusion", "lod", env={**broken("counts-elsewhere"), **env},
                   status=status)
    assert [step["outcome"] for step in steps.values()] == ["differs", "pass"]
    assert "differs: depth: occlusion counters are added to" in steps["occlusion"]["findings"]
    assert "observed 100" in steps["occlusion"]["findings"][1]

    script = tmp_path / "occlusion.shader_test"
    script.write_bytes(members(tmp_path)[script.name])
    agxkit("run", "--device", "model", script)


@pytest.mark.parametrize("way, step, outcome", [
    ("hangs", "occlusion", "timeout"), ("crashes", "occlusion", "crash"),
    ("loses-vdm", "occlusion", "fault"), ("loses-vdm", "timing", "fault"),
])
def test_a_step_that_gives_no_answer_fails_on_hardware(tmp_path, way, step, outcome):
    options = ["--step-timeout", "1", "--no-capture"] if way == "hangs" else []
    steps = doctor(tmp_path, step, *options, env={**broken(way), **HARDWARE}, status=1)
    assert steps[step]["outcome"] == outcome


def test_dangerous_probes_wait_to_be_asked_for(tmp_path):
    listed = agxkit("doctor", "--list").stdout
    names = re.findall(r"^(\S+) .*\(dangerous\)$", listed, re.M)
    steps = doctor(tmp_path, *names, env=HARDWARE, status=77)
    assert "stack" in steps and {step["outcome"] for step in steps.values()} == {"skip"}
    steps = doctor(tmp_path, "stack", env={**HARDWARE, "AGXKIT_DANGEROUS": "1"})
    assert steps["stack"]["outcome"] == "pass"


def test_the_published_values_are_as_many_as_the_docs_say(monkeypatch):
    monkeypatch.syspath_prepend(TOP / "userspace/cli/doctor")
    behaviours = [entry for table in importlib.import_module("published").tables()
                  for entry in table.behaviours]
    page = " ".join((TOP / "docs/arithmetic.md").read_text().split())
    for from_rule, text in (False, "values that were recorded on a chip"), (True, "more"):
        chosen = [entry for entry in behaviours if entry.from_rule == from_rule]
        count = sum(entry.value_count() for entry in chosen)
        names = {entry.name for entry in chosen}
        assert f"{count:,} {text}, over {len(names)} behaviours" in page
    assert all(f"| {entry.name} |" in page for entry in behaviours if entry.missed_by_ulps)


def test_a_published_value_that_differs_is_given_with_its_distance(tmp_path):
    steps = doctor(tmp_path, "published-integers", env={**broken("drops-compute"), **HARDWARE})
    first, second = steps["published-integers"]["findings"][:2]
    assert first == "differs: M2 Max: bfi takes 7 bits of its count"
    assert "expected == 0x80000001, observed 0x00000000 (-2147483649)" in second


def test_a_whole_function_is_dumped_and_compared(tmp_path):
    assert doctor(tmp_path, "table-rcp")["table-rcp"]["outcome"] == "pass"
    steps = numpy.frombuffer(gzip.decompress(members(tmp_path)["table-rcp.steps.gz"]), "<u4")
    results = steps.cumsum(dtype=numpy.uint32)
    assert (len(results), results[0], results[0x5fa046]) == (1 << 23, 0x3f800000, 0x3f1287c4)

    step = doctor(tmp_path, "table-exp2", env={**broken("drops-compute"), **HARDWARE})["table-exp2"]
    assert step["outcome"] == "differs" and "of 8388608 values are not" in step["findings"][0]


@pytest.mark.parametrize("chip", ["G13D", "G14C"])
def test_passes_on_a_chip_with_several_clusters(tmp_path, chip):
    doctor(tmp_path, "--chip", chip, "--strict", "--no-capture", "compute-links", "index-lists",
           "compiled-compute", "vertices", "fragments", "stack", "stream-order")


def test_the_partial_render_probe_can_see_one(tmp_path):
    doctor(tmp_path, "--partial-renders", "5000", "partial-render")
    assert b"@marks+0: 1 0" in members(tmp_path)["partial-render.log"]


def test_hardware_is_timed(tmp_path):
    timing = doctor(tmp_path, "timing", "--step-timeout", "500", env=HARDWARE)["timing"]
    rows = [line.split() for line in timing["findings"][1:]]
    assert timing["outcome"] == "pass"
    assert [row[2] for row in rows] == ["vdm", "prefix-sum", "cpu"] * 3
    assert all(float(row[3]) > 0 and float(row[4]) + float(row[5]) > 0 for row in rows)


def test_the_measured_figures_are_those_that_the_cost_model_uses(tmp_path):
    """With the estimates in place of the timestamps, each trial must give its figure back."""
    folder, stats = tmp_path / "doctor", tmp_path / "stats.json"
    folder.mkdir()
    step = doctor(folder, "costs", "--step-timeout", "500", "--stats-json", stats,
                  env=HARDWARE)["costs"]
    figures = {row[0]: float(row[1]) for row in
               map(str.split, agxkit("cost", "figures").stdout.splitlines()[1:])}

    # Each script is a warm-up, and then the submit that is timed.
    timed = iter(json.loads(stats.read_text())["submits"][1::2])
    found = {}
    for name, _, shorter, _, scale in map(str.split, step["findings"][1:]):
        half = -1 if name in ("fragment_ns", "tile_cycles") else 0
        before = next(timed)["phases"][half]["estimated_ns"] if float(shorter) else 0
        found[name] = (next(timed)["phases"][half]["estimated_ns"] - before) * float(scale)
    found["dram_gb_s"] **= -1
    assert "index_list_ns" in found
    assert found == pytest.approx({name: figures[name] for name in found}, rel=0.15)

    (tmp_path / "costs.json").write_bytes(members(folder)["costs.json"])
    agxkit("sim", "--costs", tmp_path / "costs.json", "--stats-json", stats, "true")
    assert "cores=8000" in json.loads(stats.read_text())["estimate"]["changed_figures"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_step_is_logged_before_it_starts(tmp_path, ending):
    folder = tmp_path / "out"
    folder.mkdir()
    with subprocess.Popen([AGXKIT, "doctor", "--device", "model"], cwd=folder,
                          env={**os.environ, **broken("hangs"), "TMPDIR": str(tmp_path)},
                          stdout=subprocess.PIPE, start_new_session=True) as process:
        seen = b""
        while b"empty-submit" not in seen:
            seen += process.stdout.read1() or pytest.fail(seen.decode())
        assert "empty-submit" in (folder / "agxkit-doctor.tar.gz.journal").read_text()
        os.killpg(process.pid, ending)
        process.communicate()
    if ending == signal.SIGINT:
        assert json.loads(members(folder)["report.json"])["result"] == "interrupted"
        assert list(tmp_path.iterdir()) == [folder] and len(list(folder.iterdir())) == 1
    else:
        doctor(folder, "open")
        assert b"empty-submit" in members(folder)["unfinished-run.txt"]


@pytest.mark.parametrize("arguments, cause", [
    (["nothing"], "no step 'nothing'"),
    (["--step-timeout", "0"], "--step-timeout"),
    (["-o", "/no/such/file"], "/no/such/file"),
    (["-o", "."], "Is a directory"),
])
def test_bad_arguments_are_refused_before_any_step(tmp_path, arguments, cause):
    done = agxkit("doctor", "--device", "model", *arguments, cwd=tmp_path, status=2)
    assert cause in done.stderr and not done.stdout and not list(tmp_path.iterdir())


def test_a_full_disk_is_an_error():
    done = agxkit("doctor", "--device", "model", "-o", "/dev/full", "open", status=2)
    assert "No space" in done.stderr


@pytest.mark.parametrize("place", ["-o disk/report", "TMPDIR"])
def test_no_step_runs_without_room_for_its_findings(tmp_path, place):
    variable, option = ('TMPDIR="$PWD/disk"', "") if place == "TMPDIR" else ("", place)
    done = on_a_small_disk(tmp_path, f"{variable} agxkit doctor --device model {option}; "
                           "echo $?; ls disk", size_kib=1024)
    assert done.stdout == "2\n" and "No space left" in done.stderr


def test_an_unfinished_run_is_kept_until_an_archive_has_it(tmp_path):
    done = on_a_small_disk(tmp_path, "echo rung clear >disk/report.journal; "
                           "agxkit doctor --device model -o disk/report; cat disk/*")
    assert done.stdout == "rung clear\n"
