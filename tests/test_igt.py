"""The IGT suite on the model. tests/guest/igt.sh runs it on vagx."""
import re
import sys
from pathlib import Path

import pytest

from envelope import assert_inside
from harness import BUILD, TOP, agxkit, broken, run

FOLDER = BUILD / "igt-tests"
BINARIES = (FOLDER / "test-list.txt").read_text().splitlines()[1].split()
ON_MODEL = [binary for binary in BINARIES if binary != "asahi_vagx"]
PLAIN = {"IGT_PLAIN_OUTPUT": "1"}


def results(done):
    return dict(re.findall(r"^Subtest (\S+): (\w+) ", done.stdout, re.M))


def every_subtest(binary, result):
    return dict.fromkeys(run(FOLDER / binary, "--list-subtests").stdout.split(), result)


def on_model(program, *options, env=None, status=0):
    return agxkit("sim", "--strict", *options, "--", program, status=status,
                  env={**PLAIN, **(env or {})})


def without_device(*command, status):
    """Hides the render nodes, where the machine has any."""
    hide = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /dev/dri && exec "$@"', "sh"]
    return run(*hide * Path("/dev/dri").exists(), *command, status=status, env=PLAIN)


@pytest.mark.parametrize("binary", ON_MODEL)
def test_passes_on_the_model(binary):
    options = ["--timeout", "2"] if binary == "asahi_hang" else []
    assert results(on_model(FOLDER / binary, *options)) == every_subtest(binary, "SUCCESS")


@pytest.mark.parametrize("binary", [binary for binary in ON_MODEL if binary != "asahi_hang"])
def test_passes_reordered_with_soft_faults(binary):
    done = on_model(FOLDER / binary, "--reorder", "1", "--soft-faults")
    assert results(done) == every_subtest(binary, "SUCCESS")


def test_a_job_that_faults_is_printed_with_its_errno():
    done = agxkit("sim", "--", FOLDER / "asahi_render", "--run-subtest", "clear", status=98,
                  env={**PLAIN, **broken("loses-vdm")})
    assert re.search(r"the job failed with EIO; the submit:\n  RENDER .*\n(    .*\n)*"
                     r"    0x\w+: vdm_terminate\n", done.stdout + done.stderr)


def test_what_needs_no_stream_runs_on_a_gpu_that_we_do_not_know():
    done = on_model(TOP / "igt-tests/run", "--stats-json", "/dev/stderr", env=broken("is-g15"))
    passed, skipped = map(int, re.search(r"subtests: (\d+) passed, (\d+) skipped, 0 failed",
                                         done.stdout).groups())
    assert passed >= 90 and skipped >= 200 and "agxkit does not know" in done.stdout
    assert '"stage"' not in done.stderr


def test_injection_skips_on_the_model():
    done = on_model(FOLDER / "asahi_vagx", status=77)
    assert results(done) == every_subtest("asahi_vagx", "SKIP")


def test_size_of_the_suite():
    assert sum(len(every_subtest(binary, None)) for binary in ON_MODEL) >= 200


@pytest.mark.parametrize("options", [[], ["--soft-faults"]], ids=["hard", "soft"])
def test_nothing_faults_or_leaves_the_envelope_on_hardware(options, tmp_path):
    done = on_model(TOP / "igt-tests/run", *options,
                    env={"AGXKIT_ASSUME_HARDWARE": "1", "AGXKIT_DANGEROUS": "0",
                         "AGXKIT_SIM_FEATURES": str(tmp_path / "used")})
    assert "Device: hardware" in done.stdout and done.stdout.count(": SUCCESS") >= 200
    assert "GPU fault" not in done.stdout + done.stderr
    assert_inside(tmp_path / "used")
    assert "vdm_link with_return=1" not in (tmp_path / "used").read_text()


def test_dangerous_subtests_run_when_asked_to():
    done = on_model(FOLDER / "asahi_fault",
                    env={"AGXKIT_ASSUME_HARDWARE": "1", "AGXKIT_DANGEROUS": "1"})
    assert results(done) == every_subtest("asahi_fault", "SUCCESS")
    assert "GPU fault" in done.stderr


@pytest.mark.parametrize("binary", BINARIES)
def test_skips_with_no_device(binary):
    assert results(without_device(FOLDER / binary, status=77)) == every_subtest(binary, "SKIP")


def test_a_run_with_no_device_fails():
    assert "subtests: 0 passed" in without_device(TOP / "igt-tests/run", status=1).stdout


@pytest.mark.parametrize("binary", BINARIES)
def test_subtests_are_described(binary):
    text = run(FOLDER / binary, "--describe").stdout
    assert re.findall(r"^SUB (\S+) ", text, re.M) == list(every_subtest(binary, None))
    assert "NO DOCUMENTATION" not in text


@pytest.mark.parametrize("binary", BINARIES)
@pytest.mark.plain_build
def test_links_no_front_end(binary):
    needed = re.findall(r"NEEDED +(lib[a-z+]+)", run("objdump", "-p", FOLDER / binary).stdout)
    assert "libdrm" in needed
    assert set(needed) <= {"libc", "libm", "libdrm", "libigt"}
    assert not re.search("glslang|spvtools|spvValidate", run("nm", FOLDER / binary).stdout)


def test_mutants_apply():
    done = run(sys.executable, "-B", TOP / "igt-tests/mutants/run.py", "--check")
    assert int(done.stdout.split()[0]) >= 30


@pytest.mark.plain_build
def test_a_mutant_is_caught():
    done = run(sys.executable, "-B", TOP / "igt-tests/mutants/run.py", "cdm_barrier is dropped")
    assert "caught by asahi_barriers@" in done.stdout
