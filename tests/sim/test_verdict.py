"""What fails a run under `sim` although its program exits with 0, and what must not."""
import glob
import json
import subprocess
import sys

import pytest

from harness import AGXKIT, BUILD, IN_ROOT, TOP, agxkit, run

FAULTY = BUILD / "tests/guest/faulty"
REACH = BUILD / "tests/guest/reach"
VULKAN = BUILD / "tests/vulkan/vulkan-tests"
UNMAPPED = "never learned that a job failed: unmapped address"
SOFTWARE = {"LIBGL_ALWAYS_SOFTWARE": "1"}


def shader_runner(script):
    return IN_ROOT, "shader_runner", TOP / script, "-auto", "-fbo"


MESA_FAULT = shader_runner("tests/data/mesa-fault.shader_test")
MESA_DRAW = shader_runner("examples/curves.shader_test")


def failures(*args, status=1, **options):
    """What `agxkit sim` gives as the reasons for its exit status."""
    lines = agxkit("sim", *args, status=status, **options).stderr.splitlines()
    return [line for line in lines if line.startswith("agxkit: failed: ")]


def passes(*args, **options):
    return not failures(*args, status=0, **options)


def test_a_fault_under_mesa_fails_the_run():
    [line] = failures("--", *MESA_FAULT)
    assert "shader_runner" in line and UNMAPPED in line and "device_store" in line


def test_a_timeout_under_mesa_fails_the_run():
    [line] = failures("--timeout=0.2", "--", *shader_runner("tests/data/hang.shader_test"))
    assert "timeout: the command did not end" in line


def test_a_strict_finding_under_mesa_fails_the_run():
    env = {"ASAHI_MESA_DEBUG": "smalltile"}
    assert "broken rule tile-size:" in failures("--strict", "--", *MESA_DRAW, env=env)[0]
    assert passes("--", *MESA_DRAW, env=env)


@pytest.mark.parametrize("steps", [
    "fault wait", "fault", "fault-without-fence", "fault-on-timeline wait", "fault _exit",
    "fault exec", "fault close", "fork fault", "fault succeed check", "fault fault check",
    "spin fault check-too-early release", "spin fault succeed merge release check",
])
@pytest.mark.parametrize("options", [[], ["--reorder=1"]], ids=["at once", "late"])
def test_a_fault_whose_status_is_not_read(steps, options):
    [line] = failures(*options, "--", FAULTY, *steps.split())
    assert UNMAPPED in line


@pytest.mark.parametrize("steps", [
    "succeed", "fault check", "fault-on-timeline check", "fault fork check",
    "spin fault new-queue fault merge new-queue succeed merge release check",
    pytest.param("fault " * 100 + "check " * 100, id="more than are listed"),
])
def test_a_fault_whose_status_is_read(steps):
    assert passes("--", FAULTY, *steps.split())


def test_one_unread_fault_among_more_than_are_listed():
    steps = ["fault"] * 100 + ["wait"] + ["check"] * 99
    assert failures("--", FAULTY, *steps) == \
        ["agxkit: failed: 1 more, whose causes were printed as they came"]


@pytest.mark.parametrize("steps", ["spin", "spin _exit", "orphan-a-hang wait"])
def test_a_hang_that_outlasts_the_program(steps):
    [line] = failures("--timeout=1", "--", FAULTY, *steps.split())
    assert "timeout" in line


@pytest.mark.parametrize("line, status", [
    ('"$0" fault wait 2>/dev/null; true', 1), ('"$0" fault wait die; true', 1),
    ('env -i "$0" fault; true', 1), ('LD_PRELOAD=libm.so.6 "$0" fault', 1),
    ('"$0" fault; exit 77', 1), ('"$0" fault; exit 42', 42), ('exec "$0" fault wait die', 137),
])
def test_a_shell_cannot_hide_a_fault(line, status):
    assert UNMAPPED in failures("sh", "-c", line, FAULTY, status=status)[0]


@pytest.mark.parametrize("call", ["subprocess.run(argv, env={})", "os.execve(argv[0], argv, {})",
                                  "os.waitpid(os.posix_spawn(argv[0], argv, {}), 0)",
                                  "os.environ.clear(); os.system(' '.join(argv))",
                                  "libc.execle(*map(str.encode, argv[:1] + argv), None, None)"])
def test_a_child_with_a_new_environment_keeps_the_model(call):
    code = "import ctypes, os, subprocess, sys; libc = ctypes.CDLL(None); argv = sys.argv[1:]; "
    assert UNMAPPED in failures(sys.executable, "-c", code + call, FAULTY, "fault")[0]


def test_closing_the_node_does_not_hide_a_hang():
    [line] = failures(FAULTY, "spin", "close")
    assert "its file was closed before it ended" in line
    assert passes(FAULTY, "spin", "close", "check") and passes(FAULTY, "succeed", "close")


def test_killing_a_process_does_not_hide_its_jobs():
    killed = "sh", "-c", '"$0" succeed wait spin fault die; true', FAULTY
    [line] = failures(*killed)
    assert "as when their process is killed: 2" in line
    assert passes("--allow-unfinished", *killed)
    assert passes("--", AGXKIT, "sim", "--allow-unfinished", *killed)
    assert passes("sh", "-c", '"$0" succeed wait die; true', FAULTY)


@pytest.mark.parametrize("options, status", [([], 1), (["--allow-unfinished"], 0)])
def test_a_client_that_outlives_the_program(options, status):
    with subprocess.Popen([AGXKIT, "sim", *options, FAULTY, "linger", "fault"], text=True,
                          stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.wait() == status
        assert ("outlives the program" in process.communicate()[1]) == bool(status)


def test_the_tracer_does_not_read_a_status_for_its_program(tmp_path):
    trace = AGXKIT, "trace", "-o", tmp_path / "capture", "--", FAULTY, "fault"
    assert UNMAPPED in failures("--", *trace, "wait")[0]
    assert passes("--", *trace, "check")


@pytest.mark.parametrize("options, steps, status", [
    ([], "fault wait", 1), ([], "fault-without-fence", 1), ([], "fault fault check", 1),
    ([], "fault check", 0), ([], "fault fork check", 0), ([], "fault-on-timeline check", 0),
    (["--allow-faults"], "fault wait", 0),
])
def test_trace_judges_faults_itself_as_it_must_on_a_mac(options, steps, status, tmp_path):
    done = agxkit("sim", "sh", "-c", '"$@"; echo $?', "sh", AGXKIT, "trace", "-o",
                  tmp_path / "capture", *options, "--", FAULTY, *steps.split(), status=None)
    assert done.stdout == f"{status}\n"
    assert ("submit 1 failed with EIO" in done.stderr) == bool(status)


@pytest.mark.parametrize("chip", ["G13G", "G13D"])
def test_an_inner_run_answers_for_its_own_faults_and_the_outer_for_all(chip):
    inner = f'"$1" sim --chip {chip} "$0"'
    done = agxkit("sim", "sh", "-c", f"{inner} fault; echo $?; {inner} succeed; echo $?",
                  FAULTY, AGXKIT, status=1)
    assert done.stdout == "1\n0\n" and done.stderr.count(UNMAPPED) == 2


def test_faults_can_be_allowed():
    assert passes("--allow-faults", "--", AGXKIT, "sim", FAULTY, "fault")
    assert passes("--", AGXKIT, "sim", "--allow-faults", FAULTY, "fault")
    assert failures("--allow-software", FAULTY, "fault")


def test_statistics_say_that_their_run_failed(tmp_path):
    failures("--stats-json", tmp_path / "stats", "sh", "-c", '"$@"; "$0" fault', FAULTY, *MESA_DRAW)
    stats = json.loads((tmp_path / "stats").read_text())
    assert stats["work"] and stats["exit_status"] == 1
    assert [UNMAPPED in failure for failure in stats["failures"]] == [True]


def test_lost_records_fail_the_run():
    [line] = failures("--", *MESA_DRAW, env={"AGXKIT_SIM_FEATURES": "/dev/full"})
    assert "lost features: /dev/full: No space left" in line
    [line] = failures("--stats", "--", *MESA_DRAW, env={"AGXKIT_SIM_STATS": "/dev/full"})
    assert "lost statistics" in line


@pytest.mark.parametrize("env, renderer, cause", [
    (SOFTWARE, "llvmpipe", "LIBGL_ALWAYS_SOFTWARE is set"),
    ({**SOFTWARE, "LP_NUM_THREADS": "0"}, "llvmpipe", "LIBGL_ALWAYS_SOFTWARE"),
    ({**SOFTWARE, "GALLIUM_DRIVER": "softpipe"}, "softpipe", "LIBGL_ALWAYS_SOFTWARE"),
    ({**SOFTWARE, "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}, "zink", ""),
    ({"MESA_LOADER_DRIVER_OVERRIDE": "kms_swrast"}, "llvmpipe", "MESA_LOADER_DRIVER_OVERRIDE"),
], ids=["llvmpipe", "no threads", "softpipe", "zink", "on the node"])
def test_gl_in_software_fails_the_run(env, renderer, cause):
    [line] = failures("--", IN_ROOT, "glinfo", "-auto", "-fbo", env=env)
    assert f"ran on {renderer}" in line and cause in line


@pytest.mark.parametrize("platform", ["glx", "x11_egl"])
def test_gl_under_xvfb_fails_the_run(platform):
    [line] = failures("xvfb-run", "-a", *MESA_DRAW, env={"PIGLIT_PLATFORM": platform})
    assert "ran on llvmpipe" in line and "X server" in line


def test_vulkan_under_xvfb_runs_on_the_model_as_its_failure_advises():
    vkcube = "xvfb-run", "-a", IN_ROOT, "vkcube", "--wsi", "xcb", "--c", "1"
    [line] = failures(*vkcube)
    assert "ran on lavapipe" in line and "MESA_VK_WSI_DEBUG=sw" in line
    assert passes(*vkcube, env={"MESA_VK_WSI_DEBUG": "sw"})


def test_zink_on_honeykrisp_is_the_model_even_under_xvfb():
    assert passes("xvfb-run", "-a", *MESA_DRAW,
                  env={"PIGLIT_PLATFORM": "glx", "MESA_LOADER_DRIVER_OVERRIDE": "zink",
                       "LIBGL_KOPPER_DRI2": "1", "MESA_VK_WSI_DEBUG": "sw"})


def test_vulkan_on_lavapipe_fails_the_run():
    run(TOP / "tools/test-root", "apps", timeout=1800)
    [line] = failures("--", IN_ROOT, VULKAN, "llvmpipe", "compute_*")
    assert "ran on lavapipe" in line and "another device was chosen" in line


@pytest.mark.parametrize("driver, name, device, status", [
    ("lvp", "libvulkan_asahi.so", "llvmpipe", 1), ("asahi", "libhoneykrisp.so", "G13G", 0),
])
def test_a_vulkan_driver_is_not_judged_by_its_name(driver, name, device, status, tmp_path):
    run(TOP / "tools/test-root", "apps", timeout=1800)
    root = run("bash", "-c", '. "$0"; test_root_dir', TOP / "tools/lib.sh").stdout.strip()
    [library] = glob.glob(f"{root}/usr/lib/*/libvulkan_{driver}.so")
    (tmp_path / name).symlink_to(library)
    (tmp_path / "icd.json").write_text(json.dumps({
        "file_format_version": "1.0.0",
        "ICD": {"library_path": str(tmp_path / name), "api_version": "1.3.0"}}))
    assert len(failures("--", IN_ROOT, VULKAN, device, "compute_*", status=status,
                        env={"VK_DRIVER_FILES": str(tmp_path / "icd.json")})) == status


def test_one_program_on_the_model_does_not_excuse_another():
    assert len(failures("sh", "-c", '"$@"; LIBGL_ALWAYS_SOFTWARE=1 "$@"; "$@"', "sh",
                        *MESA_DRAW)) == 1


@pytest.mark.parametrize("driver", ["llvmpipe", "softpipe"])
def test_a_program_linked_straight_to_a_software_mesa(driver, tmp_path):
    run("cc", "-xc", "-", "-o", tmp_path / "osmesa", "-l:libOSMesa.so.8",
        input="void *OSMesaCreateContext(int, void *);\n"
              "int main(void) { return !OSMesaCreateContext(0x1908, 0); }")
    assert driver in failures(tmp_path / "osmesa", env={"GALLIUM_DRIVER": driver})[0]


def test_software_can_be_allowed():
    assert passes("--allow-software", "--", *MESA_DRAW, env=SOFTWARE)
    assert failures("--allow-faults", "--", *MESA_DRAW, env=SOFTWARE)


def test_listing_every_device_is_no_failure():
    eglinfo = f"eglinfo.{run('uname', '-m').stdout.strip()}-linux-gnu"
    for command in ["vulkaninfo"], [eglinfo, "-B"]:
        done = agxkit("sim", "--", IN_ROOT, *command, status=None)
        assert "llvmpipe" in done.stdout and "Apple M1" in done.stdout
        assert "agxkit: failed" not in done.stderr
    assert passes("xvfb-run", "-a", "true", env=SOFTWARE)


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_no_drm_ioctl_reaches_the_kernel(flags, tmp_path):
    """tests/guest/safety.sh does this with a driver behind the descriptor."""
    reach = tmp_path / "reach"
    run("cc", "-D_GNU_SOURCE", *flags, TOP / "tests/guest/reach.c", "-o", reach)
    assert run(reach, "syscall", "-1").stdout == "Bad file descriptor\n"
    assert agxkit("sim", "--allow-software", reach, "syscall", "-1").stdout == "refused\n"


def test_without_seccomp_it_starts_only_where_there_is_no_gpu():
    def start(nodes, status):
        script = ("mount -t tmpfs none /sys/class && mount -t tmpfs none /dev && "
                  f'mkdir -p /sys/class/drm/{nodes} && exec "$@"')
        return run("unshare", "-rm", "sh", "-c", script, "sh", REACH, "without-seccomp", AGXKIT,
                   "sim", "echo", "ran", status=status)

    assert start("", 0).stdout == "ran\n"
    refused = start("renderD128", 1)
    assert "real GPU" in refused.stderr and not refused.stdout
