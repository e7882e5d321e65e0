"""The ioctls that give names and deadlines, in scripts and traces."""
import pytest

from harness import AGXKIT, BUILD, agxkit, sim

SET_UP = """GEM_CREATE size=0x4000 -> handle=bo
PRIME_HANDLE_TO_FD handle=bo -> fd=dma
SYNCOBJ_CREATE flags=SIGNALED -> handle=sync
SYNCOBJ_HANDLE_TO_FD handle=sync flags=EXPORT_SYNC_FILE -> fd=fence
"""


@pytest.mark.parametrize("line", [
    "SET_CLIENT_NAME name=my-client",
    "SET_CLIENT_NAME name=bytes.612062 -> EINVAL",
    "SET_CLIENT_NAME name_len=1 name=NULL -> EFAULT",
    "dma: DMA_BUF_SET_NAME name=longer_than_a_pointer",
    "dma: DMA_BUF_SET_NAME name=bytes.612062",
    f"dma: DMA_BUF_SET_NAME name={'x' * 32} -> EINVAL",
    "dma: DMA_BUF_SET_NAME name=BAD -> EFAULT",
    "fence: SYNC_SET_DEADLINE deadline_ns=+500ms",
    "fence: SYNC_SET_DEADLINE pad=0x1 -> EINVAL",
])
def test_a_script_makes_the_call(line):
    done = agxkit("ioctl", "--device=model", "-", input=SET_UP + line)
    assert done.stdout.splitlines()[-1] == line


def test_a_trace_has_each_name_and_nothing_past_it():
    said = sim(AGXKIT, "trace", "--", BUILD / "test-shim-hint").stderr
    for line in ["SET_CLIENT_NAME name=" + "0123456789abcdef" * 4, "DMA_BUF_SET_NAME name=ab",
                 "DMA_BUF_SET_NAME name=bytes." + b"any text".hex(),
                 "DMA_BUF_SET_NAME name=BAD -> EFAULT"]:
        assert line + "\n" in said
    assert "SYNC_SET_DEADLINE deadline_ns=" in said
