"""libagxkit and its example. userspace/libagxkit/agxkit_test.c covers the calls themselves."""
import re

import pytest

from harness import BUILD, TOP, broken, run, sim

EXAMPLE = BUILD / "examples/disc/disc"
LIBRARY = BUILD / "userspace/libagxkit/libagxkit"


def test_the_example_draws_its_disc():
    assert sim(EXAMPLE).stdout == "0 of 16384 pixels are wrong\n"


def test_the_error_after_a_fault_has_the_cause_and_then_the_submit():
    said = sim(EXAMPLE, env=broken("loses-vdm"), status=1).stderr
    assert "\ndisc: the GPU faulted (EIO)\nthe submit" in said
    assert re.search(r"^  COMPUTE .*\n(.*: cdm_barrier.*\n)*    0x\w+: cdm_launch ", said, re.M)
    assert "0x7000000000: vdm_header <<< PROBLEM: this address is not mapped" in said


def test_a_gpu_that_we_do_not_know_does_not_open():
    assert "agxkit does not know" in sim(EXAMPLE, env=broken("is-g15"), status=1).stderr


@pytest.mark.plain_build
def test_the_example_links_only_libc_and_libdrm():
    loaded = set(re.findall(r"^\s*(\w+)\.so\S* =>", run("ldd", EXAMPLE).stdout, re.MULTILINE))
    assert loaded == {"libagxkit", "libc", "libm", "libdrm"}
    assert not re.search("glslang|spvtools", run("nm", f"{LIBRARY}.so").stdout)


@pytest.mark.parametrize("suffix", [".so", ".a"])
@pytest.mark.plain_build
def test_the_library_defines_what_its_header_declares(suffix):
    header = (TOP / "userspace/libagxkit/agxkit.h").read_text()
    symbols = run("nm", "--extern-only", "--defined-only", f"{LIBRARY}{suffix}").stdout
    assert set(re.findall(r"^\w+ \w (\w+)$", symbols, re.MULTILINE)) == \
        set(re.findall(r"(agxkit_\w+)\(", header))
