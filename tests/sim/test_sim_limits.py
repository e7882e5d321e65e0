"""The model under `ulimit` and in sandboxes: it works, or fails and names the cause."""
import resource

import pytest

from harness import AGXKIT, BUILD, TOP, agxkit, memory_cap, run, sim

SCRIPT = TOP / "tests/data/textured.shader_test"
CLIENT = BUILD / "scaling-client"
KIB, MIB = 1 << 10, 1 << 20

pytestmark = pytest.mark.plain_build


def under(option, value, *command, **options):
    """Sets the limit once the session exists, as a test's own script might."""
    return sim("bash", "-c", f'ulimit -{option} {value} && exec "$@"', "bash", *command, **options)


@pytest.mark.parametrize("kind, limit", [
    (resource.RLIMIT_FSIZE, 128 * KIB), (resource.RLIMIT_NOFILE, 16),
    (resource.RLIMIT_STACK, 64 * KIB), (resource.RLIMIT_AS, 256 * MIB),
], ids=["-f", "-n", "-s", "-v"])
def test_a_script_passes_under_a_tight_limit(kind, limit):
    agxkit("run", "--device", "model", "--threads", "2", SCRIPT, preexec_fn=memory_cap(limit, kind))


def test_many_buffers_and_fences_pass_under_a_small_file_size():
    cap = memory_cap(128 * KIB, resource.RLIMIT_FSIZE)
    sim(CLIENT, "buffers", 1000, preexec_fn=cap)
    sim(CLIENT, "awaited", 2000, preexec_fn=cap)
    under("f", 1, CLIENT, "buffers", 10)


def test_too_small_a_file_size_is_named():
    done = sim("true", status=1, preexec_fn=memory_cap(10 * KIB, resource.RLIMIT_FSIZE))
    assert "ulimit -f is 10 KiB" in done.stderr


def test_a_buffer_too_large_to_export_names_the_limit():
    done = under("f", 16, AGXKIT, "ioctl", "-", status=1,
                 input="GEM_CREATE size=0x8000 -> handle=bo\nPRIME_HANDLE_TO_FD handle=bo\n")
    assert "cannot export a buffer of 32 KiB: File too large (ulimit -f is 16 KiB)" in done.stderr


def test_a_buffer_too_large_to_map_names_the_limit():
    done = under("v", 1 << 20, AGXKIT, "ioctl", "-", input="GEM_CREATE size=0x80000000 -> ENOMEM")
    assert "a buffer of 2097152 KiB: Cannot allocate memory (ulimit -v is 1048576" in done.stderr


@pytest.mark.parametrize("option, kind", [("v", resource.RLIMIT_AS), ("d", resource.RLIMIT_DATA)])
def test_no_shortage_of_memory_ends_in_a_signal(option, kind):
    """Raises the limit from nothing until the script passes. The loader reports the first few."""
    named = 0
    for size_MiB in range(2, 400, 2):
        done = agxkit("run", "--device", "model", "--threads", "2", SCRIPT, status=None,
                      preexec_fn=memory_cap(size_MiB * MIB, kind))
        if not done.returncode:
            break
        if "agxkit: " in done.stderr and "error while loading" not in done.stderr:
            assert done.returncode in (1, 2), done.stderr
            named += f"ulimit -{option} is {size_MiB * KIB} KiB" in done.stderr
    assert named and not done.returncode


def test_a_bad_pointer_is_refused_where_memory_cannot_be_probed(tmp_path):
    """As under qemu-user, and in some sandboxes."""
    stub = tmp_path / "stub.so"
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", stub, input="""#include <errno.h>
        long process_vm_readv(void) { errno = ENOSYS; return -1; }
        long process_vm_writev(void) { errno = ENOSYS; return -1; }""")
    sim(AGXKIT, "trace", "--", BUILD / "test-shim-hint", env={"LD_PRELOAD": str(stub)})


def test_a_program_that_dies_under_a_limit_is_told_of_it(tmp_path):
    done = sim("dd", "if=/dev/zero", f"of={tmp_path}/out", "count=1024", status=153,
               preexec_fn=memory_cap(128 * KIB, resource.RLIMIT_FSIZE))
    assert "died: File size limit exceeded (ulimit -f is 128 KiB)" in done.stderr
    done = sim("sh", "-c", "kill -ABRT $$", status=134, preexec_fn=memory_cap())
    assert "died: Aborted (ulimit -v is 1048576 KiB)" in done.stderr


def test_a_submit_that_gets_no_thread_fails_the_run_however_the_program_exits():
    done = sim("bash", "-c", 'ulimit -d 4096; "$0" awaited 1; true', CLIENT, status=1)
    assert "cannot start the thread agxkit-gpu" in done.stderr.splitlines()[-1]


def test_fences_from_another_run_fail_this_one():
    done = sim(BUILD / "test-shim-capacity", "--foreign", status=1)
    assert "the stranger was refused" in done.stdout and "[       OK ]" in done.stdout
    for kind in ["sync file", "syncobj", "dma-buf"]:
        assert f"was refused a call: a {kind} from under another" in done.stderr
