"""`agxkit ioctl`, and the live `agxkit trace` whose syntax it reads."""
import json
import re

import pytest

from harness import AGXKIT, BUILD, IN_ROOT, TOP, agxkit

EXAMPLE = TOP / "examples/ioctl/dispatch.ioctl"
SET_UP = """VM_CREATE kernel_start=0x7000000000 kernel_end=0x7020000000 -> vm_id=vm
QUEUE_CREATE vm_id=vm -> queue_id=queue
GEM_CREATE size=0x4000 -> handle=bo
SYNCOBJ_CREATE -> handle=sync
"""


def ioctl(tmp_path, text, *options, status=0):
    (tmp_path / "script").write_bytes(text.encode())
    return agxkit("ioctl", "--device=model", *options, "script", cwd=tmp_path, status=status)


def live(*command):
    lines = agxkit("sim", "--", AGXKIT, "trace", "--", *command).stderr.splitlines()
    return [line for line in lines if re.match(r"(\w+: )?([A-Z_]{4,}|0x\w{8})( [a-z#-]|$)", line)]


def test_the_example_runs_a_kernel():
    lines = agxkit("ioctl", "--strict", EXAMPLE).stdout.splitlines()
    assert "READ handle=memory offset=0x400 count=1 -> words=[0x2a]" in lines
    assert lines[-1] == "GEM_MMAP_OFFSET handle=memory -> ENOENT"


def test_what_it_prints_runs_again(tmp_path):
    printed = agxkit("ioctl", "--device=model", EXAMPLE).stdout
    assert ioctl(tmp_path, printed).stdout == printed


def test_json():
    lines = json.loads(agxkit("ioctl", "--device=model", "--json", EXAMPLE).stdout)["lines"]
    assert lines[3]["fields"]["userptr"] == [
        {"flags": "READ|WRITE", "handle": "memory", "range": 0x4000, "addr": 1 << 32}]
    assert lines[-1]["error"] == "ENOENT"


def test_as_people_save_it(tmp_path):
    clean = agxkit("ioctl", "--device=model", EXAMPLE).stdout
    text = EXAMPLE.read_text().replace("GEM_CREATE", "\n\tdrm_ioctl_asahi_gem_create")
    text = text.replace("READ|WRITE", "read | Write,").replace("size=", "SIZE = ")
    assert ioctl(tmp_path, "\ufeff" + text.replace("\n", " \r\n").strip()).stdout == clean


@pytest.mark.parametrize("binary", ["bind_args", "gem", "params", "prime", "queue", "submit"])
def test_a_live_trace_of_igt_runs_with_the_same_results(binary, tmp_path):
    """Their bad-* subtests pass wrong pointers, strides, sizes and handles."""
    names = agxkit("sim", "--", BUILD / f"igt-tests/asahi_{binary}", "--list-subtests").stdout
    name = next(name for name in names.split() if name.startswith("bad"))
    lines = live(BUILD / f"igt-tests/asahi_{binary}", "--run-subtest", name)
    assert any(re.search(r"-> E[A-Z]+$", line) for line in lines)
    ioctl(tmp_path, "\n".join(line for line in lines if "SYNC_FILE_INFO" not in line),
          "--allow-faults")


def test_a_live_trace_of_mesa_names_every_field_and_flag(tmp_path):
    lines = live(IN_ROOT, "shader_runner", TOP / "examples/curves.shader_test", "-auto", "-fbo")
    assert any(re.search(r"GEM_CREATE size=\w+ flags=WRITEBACK\|VM_PRIVATE vm_id=vm1 -> handle=bo",
                         line) for line in lines)
    assert not [line for line in lines if re.search(r"^(\w+: )?0x|flags=\S*0x|bytes\.", line)]

    # A poll's result depends on timing. With no waits, buffers are freed in flight.
    again = ioctl(tmp_path, "\n".join(line for line in lines if "WAIT" not in line),
                  "--allow-faults", "--waive=unbound-in-flight").stdout
    assert [line for line in again.splitlines() if "SUBMIT" in line] == \
        [line for line in lines if "SUBMIT" in line]


@pytest.mark.parametrize("line", [
    "VM_BIND vm_id=vm num_binds=1 userptr=BAD -> EFAULT",
    "VM_BIND vm_id=vm num_binds=1 userptr=NULL -> EFAULT",
    "VM_BIND vm_id=vm num_binds=1 stride=4 userptr=bytes.ff000000 -> EINVAL",
    "GET_PARAMS pointer=BAD -> EFAULT",
    "SUBMIT queue_id=queue cmdbuf=[RENDER{vdm_barrier=0 cdm_barrier=NONE size=0}] -> EINVAL",
    "SUBMIT queue_id=queue cmdbuf=bytes.010000 -> EINVAL",
    "SUBMIT queue_id=queue in_sync_count=1 syncs=[{sync_type=7 handle=sync}] -> EINVAL",
    "SYNCOBJ_WAIT handles=[sync] timeout_nsec=+10ms flags=WAIT_FOR_SUBMIT -> ETIME",
    "GEM_CREATE size=0x4000 flags=WRITEBACK|0x80 -> EINVAL",
    "file2: GEM_CLOSE handle=1 -> EINVAL",
    "WRITE handle=bo offset=0x4000 words=[0x1] -> EINVAL",
    "READ handle=bo offset=0xfffffffffffffffc count=2 -> EINVAL",
    "0xc010647f -> EINVAL",
])
def test_bad_calls_are_printed_as_they_are_written(line, tmp_path):
    assert ioctl(tmp_path, SET_UP + line).stdout.splitlines()[-1] == line


def test_a_count_past_its_list_reaches_no_memory(tmp_path):
    ioctl(tmp_path, SET_UP + "SYNCOBJ_SIGNAL handles=[sync] count_handles=2 -> EFAULT\n"
                             "WRITE handle=bo words=[1] count=4 -> EFAULT")


@pytest.mark.parametrize("line, message", [
    ("GEM_CLOSE handle=7", "GEM_CLOSE: expected success, got EINVAL"),
    ("GEM_CLOSE handle=bo -> ENOENT", "GEM_CLOSE: expected ENOENT, got success"),
    ("GET_CAP capability=SYNCOBJ -> value=0", "value: expected 0, got 0x1"),
    ("SYNCOBJ_QUERY handles=[sync sync] -> points=[0 3]", "points[1]: expected 3, got 0"),
])
def test_an_unexpected_result_stops_the_script(line, message, tmp_path):
    done = ioctl(tmp_path, f"{SET_UP}{line}\nGET_TIME", status=1)
    assert f"script:5: {message}" in done.stderr and "GET_TIME" not in done.stdout
    assert "GET_TIME" in ioctl(tmp_path, f"{SET_UP}{line}\nGET_TIME", "--keep-going",
                               status=1).stdout


@pytest.mark.parametrize("line, message", [
    ("GEM_CRATE size=1", "expected an ioctl such as GEM_CREATE, but found 'GEM_CRATE'"),
    ("GEM_CREATE bytes=1", "one of the fields size, flags, vm_id, pad, but found 'bytes'"),
    ("GEM_CREATE flags=CACHED", "a number, WRITEBACK or VM_PRIVATE, but found 'CACHED'"),
    ("GEM_CREATE size=16k", "a whole number"),
    ("GEM_CREATE size=16,384", "but found '384'"),
    ("GEM_CREATE size=1 size=2", "size is given twice"),
    ("GEM_CREATE pad=0x100000000", "does not fit in 32 bits"),
    ("GEM_CREATE size=1 -> EWHAT", "an errno"),
    ("GEM_CREATE size=1 \u2192 EINVAL", "outside comments, use plain ASCII"),
    ("GEM_CLOSE handle=buffer", "no earlier line has given the name 'buffer'"),
    ("GEM_CLOSE handle=vm", "vm is a VM, not a buffer"),
    ("VM_BIND userptr=0x1000", "expected '['"),
    ("VM_BIND userptr=[{range=1}\n\n", "but the file ends"),
    ("bo: GET_TIME", "a file such as file2"),
    ("1: CLOSE", "only a named descriptor"),
    ("0x5412", "not a DRM request"),
    pytest.param(f"WRITE words=[{'0 ' * (1 << 20)}0]", "more than the limit", id="long"),
    pytest.param(f"SUBMIT cmdbuf=bytes.{'00' * (4 << 20)}00", "more than the limit", id="bytes"),
])
def test_a_mistake_is_named_before_anything_runs(line, message, tmp_path):
    done = ioctl(tmp_path, SET_UP + line, status=2)
    assert "script:5: " in done.stderr and message in done.stderr and not done.stdout


def test_an_empty_script_is_no_pass(tmp_path):
    assert "no ioctl in it" in ioctl(tmp_path, "# nothing\n", status=2).stderr


FAULTING = SET_UP + "SYNCOBJ_CREATE -> handle=other\n"
STREAM = "cmdbuf=[COMPUTE{cdm_ctrl_stream_base=0x100000 cdm_ctrl_stream_end=0x100004}]"
FAULT = f"SUBMIT queue_id=queue syncs=[{{handle=sync}}] {STREAM}\n"
WAIT = "SYNCOBJ_WAIT handles=[sync] timeout_nsec=+60s\n"
EXPORT = "SYNCOBJ_HANDLE_TO_FD handle=sync flags=EXPORT_SYNC_FILE -> fd=fence\n"
CHECK = WAIT + EXPORT + "fence: SYNC_FILE_INFO -> status=-5\n"
ON_TIMELINE = FAULT.replace("{handle", "{sync_type=TIMELINE_SYNCOBJ timeline_value=3 handle")


@pytest.mark.parametrize("text", [
    FAULT, FAULT + WAIT + EXPORT, FAULT + WAIT + EXPORT + "fence: SYNC_FILE_INFO", ON_TIMELINE,
    f"SUBMIT queue_id=queue {STREAM}", FAULT + "CLOSE", FAULT + FAULT + CHECK,
], ids=["alone", "waited for", "printed", "timeline", "no fence", "closed", "the second checked"])
def test_a_fault_that_the_script_does_not_check_fails_it(text, tmp_path):
    errors = ioctl(tmp_path, FAULTING + text, status=1).stderr
    assert re.findall(r"script:(\d+): SUBMIT: its job failed with EIO", errors) == ["6"]
    ioctl(tmp_path, FAULTING + text, "--allow-faults")


@pytest.mark.parametrize("text", [
    FAULT + CHECK, ON_TIMELINE + CHECK,
    FAULT + "SYNCOBJ_TRANSFER src_handle=sync dst_handle=other\n" + CHECK.replace("sync", "other"),
], ids=["binary", "timeline", "transferred"])
def test_a_fault_that_the_script_checks_passes(text, tmp_path):
    ioctl(tmp_path, FAULTING + text)


def test_json_has_the_failure(tmp_path):
    last = json.loads(ioctl(tmp_path, FAULTING + FAULT, "--json", status=1).stdout)["lines"][-1]
    assert last["name"] == "failed" and "script:6: SUBMIT" in last["fields"]["cause"]


def test_following_a_job_takes_none_of_the_scripts_handles(tmp_path):
    text = f"SUBMIT queue_id=queue {STREAM}\nSYNCOBJ_DESTROY handle=3 -> EINVAL\n"
    text += ON_TIMELINE.replace("handle=sync", "handle=3")
    done = ioctl(tmp_path, FAULTING + text, "--allow-faults", status=1)
    assert "script:8: SUBMIT: expected success, got ENOENT" in done.stderr
