"""The tracer and replay stop reading memory that does not change, and must still miss no write."""
import struct

import pytest

import capture_file
from capture_file import PAGE, Type
from captures import CLIENT, replay, write
from harness import AGXKIT, BUILD, run

SCALING_CLIENT = BUILD / "scaling-client"

# A user namespace has no privileges over the kernel, so writes are found there by a scan.
SURROUNDINGS = pytest.mark.parametrize("under", [[], ["unshare", "-r"]],
                                       ids=["as-we-are", "unprivileged"])


def record(under, path, *command):
    run(*under, AGXKIT, "sim", "--", AGXKIT, "trace", "-o", path, "--", *command)
    return capture_file.read(path)


@SURROUNDINGS
@pytest.mark.parametrize("way", [
    "by_store", "by_thread", "by_read", "by_vm_write", "by_fork", "by_clone", "by_dma_buf",
    "by_new_mapping", "by_mprotect", "by_moved_mapping", "by_cut_mapping", "then_unmap",
    "then_drop_pages", "after_closing_all", "after_closing_unseen", "while_unbound"])
def test_a_write_to_a_quiet_buffer_comes_before_the_next_submit(way, under, tmp_path):
    records = record(under, tmp_path / "a.agx", CLIENT, way)
    story = [record.type for record in records if record.type in (Type.SUBMIT, Type.RESULT) or
             record.type == Type.PAGE and b"written-by-the-case" in record.payload]
    assert story[-3:] == [Type.PAGE, Type.SUBMIT, Type.RESULT] and story.count(Type.PAGE) == 1


def counter_of(record):
    """The first word of a page that has nothing else."""
    page = record.payload[PAGE.size:]
    is_counter = record.type == Type.PAGE and page and not any(page[4:])
    return struct.unpack_from("<I", page)[0] if is_counter else None


@SURROUNDINGS
@pytest.mark.parametrize("workload", ["new-buffers", "new-pages"])
def test_a_job_s_write_to_quiet_memory_is_its_own(workload, under, tmp_path):
    """Before submit N the CPU adds 1 to counter N/3. The job adds 1 to counters N and N/2."""
    count = 450  # the shim keeps the later buffers in pools
    counters, wanted = [0] * count, []
    for n in range(count):
        counters[n // 3] += 1
        wanted.append([counters[n // 3]])
        counters[n] += 1
        counters[n // 2] += 1
        wanted.append(sorted(counters[index] for index in {n, n // 2}))

    found = [[]]
    for each in record(under, tmp_path / "a.agx", SCALING_CLIENT, workload, count):
        if each.type in (Type.SUBMIT, Type.RESULT):
            found.append([])
        elif counter_of(each):
            found[-1].append(counter_of(each))
    assert list(map(sorted, found)) == [*wanted, []]
    assert f"{count} identical" in replay(tmp_path / "a.agx", "--verify").stdout


@pytest.mark.parametrize("workload", ["new-buffers", "new-pages"])
def test_replay_sees_a_write_to_quiet_memory_that_only_one_side_made(workload, tmp_path):
    records = record([], tmp_path / "a.agx", SCALING_CLIENT, workload, 100)
    start, end = ([n for n, each in enumerate(records) if each.type == kind][-1]
                  for kind in (Type.SUBMIT, Type.RESULT))
    old = max((n for n in range(start, end) if counter_of(records[n])),
              key=lambda n: counter_of(records[n]))
    first = next(each for each in records if counter_of(each))
    for changed in records[:old] + records[old + 1:], [*records[:end], first, *records[end:]]:
        assert "submit 100 differs: 1 byte" in replay(write(tmp_path, changed), "--verify",
                                                      status=1).stdout


def test_a_replay_can_be_traced(tmp_path):
    record([], tmp_path / "a.agx", SCALING_CLIENT, "new-buffers", 40)
    record([], tmp_path / "b.agx", AGXKIT, "replay", "--verify", tmp_path / "a.agx")
    assert "40 identical" in replay(tmp_path / "b.agx", "--verify").stdout
