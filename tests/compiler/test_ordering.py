"""Accesses that race with other threads keep their order, whatever would save registers.

The model runs a SIMD group's accesses one after another, so only the code shows these faults.
"""
import re

import pytest

from harness import agxkit, run

# `first` is needed last, so the scheduler would rather load it after `second`.
KERNEL = """#version 450
    #extension GL_KHR_memory_scope_semantics : require
    layout(local_size_x = 64) in;
    struct Message {{ uint flag; uvec4 gap; uvec3 first; uvec4 other_gap; uvec4 second; }};
    layout(binding = 0) buffer Out {{ uint results[]; }};
    layout(binding = 1) {qualifier} buffer In {{ Message global; }};
    shared Message local;

    void main()
    {{
        uvec3 first = {memory}.first;
        {between};
        uvec4 second = {memory}.second;
        uint sum = (second.x * second.y ^ second.z) * second.w;

        results[gl_LocalInvocationIndex] = ((sum ^ first.x) * first.y) ^ first.z;
    }}"""
ON_BUFFERS = "gl_ScopeDevice, gl_StorageSemanticsBuffer"


def accesses(tmp_path, memory="global", qualifier="", between=""):
    """Each load's mask, and `store`, `atomic` or `fence`, without what reads the bindings."""
    (tmp_path / "a.comp").write_text(
        KERNEL.format(memory=memory, qualifier=qualifier, between=between))
    run("glslangValidator", "-V", tmp_path / "a.comp", "-o", tmp_path / "a.spv")
    found = re.findall(r"_load (?!\w+, du).*mask=(\d+)|_(store|atomic) |(fence) .*=memory\n",
                       agxkit("compile", tmp_path / "a.spv").stdout)
    return " ".join("".join(groups) for groups in found)


@pytest.mark.parametrize("memory", ["global", "local"])
def test_plain_loads_change_places(tmp_path, memory):
    assert accesses(tmp_path, memory) == "15 7 store"


@pytest.mark.parametrize("qualifier", ["volatile", "coherent"])
def test_loads_that_may_race_do_not(tmp_path, qualifier):
    assert accesses(tmp_path, qualifier=qualifier) == "7 15 store"


def test_no_load_passes_a_barrier_on_shared_memory(tmp_path):
    assert accesses(tmp_path, "local", between="memoryBarrierShared()") == "7 15 store"


@pytest.mark.parametrize("between, expected", [
    (f"first.x += atomicLoad(global.flag, {ON_BUFFERS}, gl_SemanticsAcquire)", "1 fence"),
    (f"atomicStore(global.flag, 1u, {ON_BUFFERS}, gl_SemanticsRelease)", "fence store"),
    (f"atomicAdd(global.flag, 1, {ON_BUFFERS}, gl_SemanticsAcquireRelease)", "fence atomic fence"),
    ("atomicAdd(global.flag, 1)", "atomic"),
], ids=["acquire", "release", "both", "relaxed"])
def test_an_atomic_has_the_fences_that_it_asks_for(tmp_path, between, expected):
    assert accesses(tmp_path, between=between) == f"7 {expected} 15 store"
