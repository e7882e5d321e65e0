"""What our libraries bring into a client's process, where a stray name replaces the client's."""
import re

import pytest

from harness import BUILD, TOP, agxkit, run, sim

SHIM = BUILD / "userspace/shim/libagxkit-shim.so"
TRACER = BUILD / "userspace/capture/libagxkit-trace.so"
PRELOADS = pytest.mark.parametrize("library", [SHIM, TRACER], ids=["shim", "tracer"])

pytestmark = pytest.mark.plain_build


def symbols(path, table="--dynamic"):
    """The address of each name that others can link to."""
    rows = map(str.split, run("nm", table, "--defined-only", path).stdout.splitlines())
    return {row[2].split("@")[0]: row[0] for row in rows
            if len(row) == 3 and "GLIBC_PRIVATE" not in row[2]}


@pytest.fixture(scope="module")
def libc():
    return symbols(run("cc", "-print-file-name=libc.so.6").stdout.strip())


@PRELOADS
def test_a_preloaded_library_exports_only_libcs_names(library, libc):
    assert "ioctl" in symbols(library)
    assert symbols(library).keys() - libc.keys() == set()


@PRELOADS
def test_it_takes_every_spelling_of_a_function_that_it_takes(library, libc):
    ours = symbols(library)
    addresses = {libc[name] for name in ours.keys() & libc.keys()}
    spellings = {name for name in libc if libc[name] in addresses}
    for name in ours:
        spellings |= {f"{name}64", f"__{name}_chk", f"__{name}_2", f"{name}at"} & libc.keys()
    assert spellings - ours.keys() == set()


@pytest.mark.parametrize("suffix, table", [(".so", "--dynamic"), (".a", "--extern-only")])
def test_libagxkit_exports_only_what_its_header_declares(suffix, table):
    header = (TOP / "userspace/libagxkit/agxkit.h").read_text()
    assert symbols(BUILD / f"userspace/libagxkit/libagxkit{suffix}", table).keys() == \
        set(re.findall(r"(agxkit_\w+)\(", header))


def test_a_clients_library_keeps_a_name_that_the_model_has_too(tmp_path):
    library, client = tmp_path / "libown.so", tmp_path / "client"
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", library,
        input="int image_read(void) { return 42; }")
    run("cc", "-xc", "-", "-xnone", library, "-o", client,
        input="int image_read(void); int main(void) { return image_read() != 42; }")
    sim(client)
    agxkit("sim", "--", BUILD / "agxkit", "trace", "--", client)


@PRELOADS
def test_it_loads_no_library_of_which_a_client_may_have_its_own(library):
    needed = re.findall(r"NEEDED +(\w+)\.so", run("objdump", "-p", library).stdout)
    assert "libc" in needed and set(needed) <= {"libc", "libm"}
