"""A seeded bug of each kind that --strict reports, and the place that the report names.

shim/tests/hazard_test.c has those that span commands.
"""
import re

import pytest

from harness import TOP, agxkit

TRIANGLE = (TOP / "examples/bare/triangle.shader_test").read_text()

KERNEL = """
#agxkit [code kernel]
{code}
    stop
    trap
#agxkit [words data 16384]
    u32 1
#agxkit [words arguments]
    u64 @data @cdm
#agxkit [usc usc]
    usc_uniform size_halves=8 address=@arguments
    usc_shared enable layout=no_tile size_B=256
    usc_shader code=@kernel
    usc_registers register_halves=16
    usc_no_preshader
#agxkit [words cdm 16384]
{cdm}
#agxkit [words callee]
{callee}
#agxkit [words places]
    u64 @kernel @data @cdm @callee @usc
[require]
GL >= 2.0
[test]
#agxkit dump uint @places 10
#agxkit submit compute @cdm
"""
LAUNCH = "cdm_launch pipeline=@usc\ncdm_size x=64 y=1 z=1\ncdm_size x=64 y=1 z=1\n"
LAUNCH_B = 32
BARRIER = "cdm_barrier flush=0xfffff\n"
END = "cdm_terminate\n"
CALL = "cdm_link target=@callee with_return\n"
INDEX = "get_sr r1, sr=80\n"


def kernel(code="", cdm=LAUNCH + END, callee="cdm_return"):
    return KERNEL.format(code=code, cdm=cdm, callee=callee)


def triangle(old, new):
    assert old in TRIANGLE
    return TRIANGLE.replace(old, new, 1).replace(
        "[require]", "#agxkit [words places]\nu64 @place @corners @vdm @draw @state\n[require]"
    ).replace("[test]", "[test]\n#agxkit dump uint @places 10")


def run(tmp_path, script, *options, status):
    """Gives the reports, with each address as an offset in the block that `places` lists."""
    (tmp_path / "a.shader_test").write_text(script)
    done = agxkit("run", "--device=model", "--threads=1", *options, tmp_path / "a.shader_test",
                  status=status)
    words = [int(word) for line in done.stdout.splitlines() if line.startswith("@places")
             for word in line.split()[1:]]
    names = "".join(re.findall(r"\[words places\]\s+u64 (.*)", script)).split()
    bases = dict(zip(names, (low | high << 32 for low, high in zip(words[::2], words[1::2]))))

    def name(match):
        offsets = {name: int(match[0], 16) - base for name, base in bases.items()}
        return next((f"{name}+{offset}" for name, offset in offsets.items()
                     if 0 <= offset < 2 * 16384), match[0])

    lines = re.findall(r"^agxkit: ((?:GPU fault|strict|trace): .*)", done.stderr, re.M)
    return [re.sub(r"\b0x[0-9a-f]+", name, line) for line in lines]


# The script, then parts of the report. Each of these runs to its end without --strict.
LUCKY = {
    "wait": (
        kernel("device_load r2, du0, 0, format=i32, mask=1, slot=1\niadd r3, r2, 1"),
        "r2l is read before its wait on slot 1; at PC @kernel+8 (iadd r3, r2, 1); "
        "lanes 0xffffffff, from thread 0,0,0; in CDM word 0x00001012 at @cdm+0 (cdm_launch: "),
    "registers": (
        kernel("mov_imm32 r8, 0"),
        "18 register halves are used, but 16 are declared; at PC @kernel+0 (mov_imm32 r8, 0)"),
    "workgroup-bounds": (
        kernel(INDEX + "imad r2l, r1, 7, 0\nlocal_store r1, r2l, 0, format=i32, mask=1"),
        "offset 256 is past the 256 bytes of workgroup memory", "lane 5, thread 37,0,0"),
    "vertex-output": (
        triangle("st_var r2, 2", "iadd r6l, r5, 2\nst_var r2, r6l"),
        "output word 4 is written, but 4 are declared", "lane 2, vertex 2 of instance 0",
        "at @draw+0 (vdm_index_list: "),
    "buffer-barrier": (
        kernel(INDEX + "device_load r2, du0, r1, format=i32, mask=1\nwait\niadd r1, r1, 20\n"
               "device_store r2, du0, r1, format=i32, mask=1", LAUNCH + LAUNCH + END),
        "no barrier between the write of @data+80 by the dispatch at @cdm+0 of submit 1, ",
        "this read (shader load); at PC @kernel+4", "lane 20, thread 20,0,0",
        "0x50 bytes into the mapping @data+0-@data+16384", f"at @cdm+{LAUNCH_B} (cdm_launch"),
    "stream-barrier": (
        kernel("mov_imm32 r2, 0x40000000\ndevice_store r2, du2, 8, format=i32, mask=1",
               LAUNCH + "u32 0xffffffff"),
        "no barrier between the write of @cdm+32 by the dispatch at @cdm+0",
        "this read (control stream)", "at @cdm+32 (cdm_terminate:"),
    "indirect-barrier": (
        kernel("mov_imm32 r2, 0\ndevice_store r2, du0, 1, format=i32, mask=1",
               LAUNCH + "cdm_barrier\ncdm_launch pipeline=@usc mode=indirect_global\n"
               "cdm_indirect address=@data\ncdm_size x=1 y=1 z=1\n" + END),
        "the write of @data+4 by the dispatch at @cdm+0", "at @cdm+36 (cdm_launch: "),
    "read-ahead": (
        kernel(cdm="cdm_link target=@cdm+15360\nat 15360\n" + BARRIER + END),
        "read-ahead of 1024 bytes crosses into the unmapped page @cdm+16384; "
        "0 bytes past the mapping @cdm+0-@cdm+16384; in CDM word 0x40000000 at @cdm+15364",
        "> link at @cdm+0; submit 1, compute command 1"),
    "read-ahead-vdm": (
        triangle("[words draw]", "[words draw 16384]\nat 16000").replace("@draw+4", "@draw+16004")
        .replace("target=@draw", "target=@draw+16000"),
        "unmapped page @draw+16384", "at @draw+16000 (vdm_index_list", "> call at @vdm+32"),
    "return": (
        kernel(cdm=BARRIER + CALL + END, callee=LAUNCH + END),
        "a missing Return", "at @callee+32 (cdm_terminate:", "> call at @cdm+4; submit 1"),
    "return-vdm": (
        triangle("vdm_barrier returns", "vdm_terminate"),
        "a missing Return", "at @draw+16 (vdm_terminate:", "> call at @vdm+32; submit 1, render"),
    "reserved-bit": (
        kernel(cdm=LAUNCH + "u32 0x40000100 0"),
        "cdm_terminate has reserved bit 8 set", "at @cdm+32 (cdm_terminate:"),
    "barrier-in-a-branch": (
        kernel(INDEX + "mov_imm16 r0l, 0\nif_icmp r1, 40, icond=ult, nest=1\nbarrier\n"
               "pop_exec nest=1"),
        "a divergent barrier: only 40 of the workgroup's 64 threads", "at PC @kernel+14 (barrier)",
        "lane 8, thread 40,0,0"),
    "barrier-after-a-stop": (
        kernel(INDEX + "mov_imm16 r0l, 0\nif_icmp r1, 32, icond=ult, nest=1\nstop\n"
               "pop_exec nest=1\nbarrier"),
        "only 32 of the workgroup's 64 threads", "lane 0, thread 0,0,0"),
    "partial-background": (
        triangle("#agxkit submit", "#agxkit set render.partial_bg.usc 0\n#agxkit submit"),
        "no partial-render program", "for partial_bg;", "at @draw+0 (vdm_index_list"),
    "partial-end-of-tile": (
        triangle("#agxkit submit", "#agxkit set render.partial_eot.usc 0x7fffffc4\n#agxkit submit"),
        "(USC word); for partial_eot; no mapping within"),
}

# These fault without --strict too.
WRONG = {
    "nested-call": (
        kernel(cdm=CALL + END, callee=BARRIER + CALL),
        "strict: a nested call", "at @callee+4 (cdm_link: target=@callee+0 with_return)",
        "> call at @cdm+0; "),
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
}

NEVER_WRITTEN = {
    "buffer": (
        kernel(INDEX + "imad r2, r1, 1, 0\ndevice_load r3, du0, r2, format=i32, mask=1\nwait")
        .replace("[words data 16384]\n    u32 1", "[words data 16384]"),
        "read of @data+0 (shader load), in a page that was never written", "lane 0, thread 0,0,0"),
    "workgroup": (
        kernel(INDEX + "imad r2l, r1, 4, 0\nmov_imm16 r0l, 0\nif_icmp r1, 50, icond=ult, nest=1\n"
               "local_store r1, r2l, 0, format=i32, mask=1\npop_exec nest=1\n"
               "local_load r3, r2l, 0, format=i32, mask=1"),
        "offset 200 of workgroup memory, which was never written", "lane 18, thread 50,0,0"),
    "stack": (
        "[require]\nGLSL >= 4.30\n[compute shader]\n#version 430\nlayout(local_size_x = 1) in;\n"
        "layout(binding = 0) buffer Out { uint word; };\nuniform int from, to;\n"
        "void main() { uint words[200]; words[to] = 1u; word = words[from]; }\n"
        "[test]\nssbo 0 4\nuniform int from 1\nuniform int to 0\ncompute 1 1 1\n",
        "offset 4 of the stack, which was never written", "(stack_load "),
}


def assert_one_report(reports, parts):
    assert len(reports) == 1
    for part in parts:
        assert part in reports[0]


@pytest.mark.parametrize("kind", LUCKY)
def test_luck_is_a_fault(tmp_path, kind):
    script, *parts = LUCKY[kind]
    assert_one_report(run(tmp_path, script, "--strict", status=1), parts)
    assert run(tmp_path, script, status=0) == []


@pytest.mark.parametrize("kind", WRONG)
def test_a_fault_names_its_place(tmp_path, kind):
    script, *parts = WRONG[kind]
    assert_one_report(run(tmp_path, script, "--strict", status=1), parts)
    assert len(run(tmp_path, script, status=1)) == 1


@pytest.mark.parametrize("kind", NEVER_WRITTEN)
def test_a_read_before_any_write_is_noted(tmp_path, kind):
    script, *parts = NEVER_WRITTEN[kind]
    assert_one_report(run(tmp_path, script, "--strict", status=0), parts)
    assert run(tmp_path, script, status=0) == []


@pytest.mark.parametrize("kind", ["buffer-barrier", "stream-barrier"])
def test_a_barrier_mends_the_race(tmp_path, kind):
    script = LUCKY[kind][0].replace(LAUNCH, LAUNCH + BARRIER, 1).replace("du2, 8", "du2, 9")
    assert run(tmp_path, script, "--strict", status=0) == []


def test_a_cycle_of_links_is_refused_at_once(tmp_path):
    script = kernel(cdm=LAUNCH + CALL + "cdm_link target=@cdm")
    assert_one_report(run(tmp_path, script, "--strict", "--timeout=0", status=1),
                      ["timeout: the links form a cycle through @c"])


def test_one_thread_is_traced(tmp_path):
    script = kernel(INDEX + "mov_imm16 r0l, 0\nif_icmp r1, 33, icond=ult, nest=1\niadd r2, r1, 1\n"
                    "pop_exec nest=1\ndevice_load r3, du0, 0, format=i32, mask=1\nwait")
    first, *lines = run(tmp_path, script, "--trace-thread=compute:37", status=0)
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
    said = "\n".join(run(tmp_path, triangle("", ""), f"--trace-thread={thread}", status=0))
    assert said.count(start) == 1 and step in said


@pytest.mark.parametrize("thread", ["", "compute:", "vertex:1,2,3", "fragment:1", "compute:1x"])
def test_a_bad_thread_is_refused(thread):
    assert "--trace-thread takes" in \
        agxkit("sim", f"--trace-thread={thread}", "--", "true", status=2).stderr
