"""How faults, findings and traces are reported, and how a rule is waived."""
import json
import re

import pytest

from harness import AGXKIT, TOP, agxkit
from scripts import END, INDEX, LAUNCH, Program, kernel, run, triangle

WRONG = {
    "return-never-comes": (
        triangle("vdm_barrier returns", ""),
        "at @draw+16 (vdm_ppp_state: address=0 size_B=0)", "> call at @vdm+32"),
    "reserved-bit-in-state": (
        triangle("ppp_cull depth_clip", "u32 0x484"),
        "ppp_cull has reserved bit 2 set at @state+64 (ppp_cull: provoking_vertex=0 depth_clip",
        "at @vdm+24 (vdm_ppp_state: address=@state+0 size_B=88)"),
    "past-a-buffer": (
        kernel(INDEX + "imad r2, r1, 100, 0\ndevice_store r1, du0, r2, format=i32, mask=1"),
        "write of @data+16400 (shader store)", "lane 9, thread 41,0,0; "
        "0x10 bytes past the mapping @data+0-@data+16384"),
    "partial-end-of-tile": (
        triangle("#agxkit submit", "#agxkit set render.partial_eot.usc 0x7fffffc4\n#agxkit submit"),
        "(USC word); for partial_eot; no mapping within"),
}

ATOMIC = "device_atomic r2, r1, du0, 0.sx, atomic=add, coherent=0\nwait\n"


@pytest.mark.parametrize("kind", WRONG)
def test_a_fault_names_its_place(tmp_path, kind):
    script, *parts = WRONG[kind]
    [report] = run(tmp_path, script, "--strict").reports
    assert [part for part in parts if part not in report] == []
    assert len(run(tmp_path, script).reports) == 1


def test_repeats_are_counted(tmp_path):
    script = kernel(ATOMIC, LAUNCH * 3 + END)
    (tmp_path / "a").write_text(script)
    outcome = run(tmp_path, Program([AGXKIT, "run", tmp_path / "a", tmp_path / "a"]))
    assert len(outcome.reports) == 1 and "; 6 times\n" in outcome.output
    assert [(finding["count"], finding["pc"] > 0) for finding in outcome.findings] == [(6, True)]


def test_a_breach_fails_a_run_that_allows_faults_and_ignores_the_status(tmp_path):
    (tmp_path / "a").write_text(kernel(ATOMIC))
    done = agxkit("sim", "--json", "--allow-faults", "--", "sh", "-c", '"$0" run "$1"; true',
                  AGXKIT, tmp_path / "a", status=1)
    assert [finding["name"] for finding in json.loads(done.stdout)["findings"]] == \
        ["atomic-coherence"]
    assert "PIGLIT" in done.stderr


def test_a_subcommand_gives_its_own_findings_as_data(tmp_path):
    script, capture = tmp_path / "a", tmp_path / "a.agx"
    script.write_text(kernel(ATOMIC))
    recorded = agxkit("sim", "--", AGXKIT, "trace", "-o", capture, "--", AGXKIT, "run", "--json",
                      script, status=1)
    replayed = agxkit("replay", "--device=model", "--json", capture, status=1)
    for done in recorded, replayed:
        [finding] = json.loads(done.stdout)["findings"]
        assert (finding["name"], finding["count"]) == ("atomic-coherence", 1) and finding["pc"]

    both = '"$0" run "$1" >&2; "$0" tess --json --domain quads --outer 1,1,1,1 --inner 1,1'
    after = agxkit("sim", "--", "sh", "-c", both, AGXKIT, script, status=1)
    assert json.loads(after.stdout)["findings"] == []


def test_a_waiver_is_inherited_and_covers_only_its_rules(tmp_path):
    (tmp_path / "a").write_text(kernel(ATOMIC))
    inner = [AGXKIT, "run", "--waive=stream-end", tmp_path / "a"]
    agxkit("sim", "--waive=read-ahead,Atomic-Coherence", "--", *inner)
    agxkit("sim", "--", *inner, env={"AGXKIT_WAIVE": "atomic-coherence"})
    agxkit("sim", "--waive=read-ahead", "--", *inner, status=1)


@pytest.mark.parametrize("command", ["sim", "run", "replay", "ioctl", "serve", "doctor", "tess"])
def test_a_misspelt_waiver_is_refused(command):
    assert "there is no rule 'read'" in \
        agxkit(command, "--waive=stream-end,read,read-ahead", status=2).stderr


def test_a_misspelt_waiver_in_the_environment_fails_the_run(tmp_path):
    (tmp_path / "a").write_text(kernel())
    assert "no rule's in AGXKIT_WAIVE=read" in \
        agxkit("run", "--device=model", tmp_path / "a", env={"AGXKIT_WAIVE": "read"},
               status=1).stderr


def test_a_rule_is_explained():
    assert "To mend: Leave 1,024 mapped bytes" in agxkit("rules", "read-ahead").stdout
    assert "no rule 'read'" in agxkit("rules", "read", status=2).stderr


def test_one_thread_is_traced(tmp_path):
    script = kernel(INDEX + "mov_imm16 r0l, 0\nif_icmp r1, 33, icond=ult, nest=1\niadd r2, r1, 1\n"
                    "pop_exec nest=1\ndevice_load r3, du0, 0, format=i32, mask=1\nwait")
    first, *lines = run(tmp_path, script, "--trace-thread=compute:37").reports
    assert "lane 5, thread 37,0,0; in CDM word" in first
    values = {line.split()[2]: line.partition("#")[2].strip() for line in lines}
    assert list(values) == ["get_sr", "mov_imm16", "if_icmp", "pop_exec", "device_load", "wait",
                            "stop"]
    assert values["get_sr"] == "-> r1=0x25"
    assert values["if_icmp"].endswith("r1=0x25 -> r0l=0x1 (masked off)")
    assert values["device_load"] == "du0=@data+0 -> r3=0x1"


@pytest.mark.parametrize("thread, start, step", [
    ("vertex:1", "vertex 1 of instance 0", "r5=0x1 du0=@corners+0 -> r0=0x3f4ccccd"),
    ("fragment:33,20", "pixel 33,20 of layer 0; in VDM", "-> r1=0xff00ff00"),
])
def test_vertices_and_pixels_are_traced(tmp_path, thread, start, step):
    said = "\n".join(run(tmp_path, triangle(), f"--trace-thread={thread}").reports)
    assert said.count(start) == 1 and step in said


def test_several_threads_are_traced_and_one_that_never_ran_is_named():
    threads = "compute:5", "vertex:0", "compute:6", "compute:16", "compute:5,0"
    said = agxkit("sim", *(f"--trace-thread={thread}" for thread in threads), "--", AGXKIT, "run",
                  TOP / "examples/bare/squares.shader_test").stderr
    assert re.findall(r"trace: (\S+)  \S+  imad .* -> (.*)", said) == [
        ("compute:5,0,0", "r2=0x401"), ("compute:6,0,0", "r2=0x40c")]
    assert re.findall(r"matched nothing: (\S+)", said) == ["vertex:0,0", "compute:16,0,0"]


@pytest.mark.parametrize("thread", ["", "compute:", "vertex:1,2,3", "fragment:1", "compute:1x"])
def test_a_bad_thread_is_refused(thread):
    assert "--trace-thread takes" in \
        agxkit("sim", f"--trace-thread={thread}", "--", "true", status=2).stderr
