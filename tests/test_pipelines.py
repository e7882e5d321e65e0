"""Whole pipelines against llvmpipe: what they capture, and what they draw."""
import itertools
import math

import pytest

import pipelines
from pipelines import Case, check

RESTART = 0xffff


def vertex_ids(primitives):
    return [[int(vertex[0]) for vertex in primitive] for primitive in primitives]


@pytest.mark.parametrize("seed", [
    *range(40), *(pytest.param(seed, marks=pytest.mark.sweep) for seed in range(40, 1000))])
def test_random_pipeline(seed, tmp_path):
    check(pipelines.random_case(seed), tmp_path)


def test_base_vertex(tmp_path):
    case = Case("TRIANGLES", 3, elements=[2, 0, 1], base_vertex=1)
    assert vertex_ids(check(case, tmp_path)) == [[1, 2, 3]]


def test_strips_keep_their_winding(tmp_path):
    case = Case("TRIANGLE_STRIP", 5)
    assert vertex_ids(check(case, tmp_path)) == [[0, 1, 2], [1, 3, 2], [2, 3, 4]]


@pytest.mark.parametrize("first_provokes", [False, True])
def test_a_fan_restarts(first_provokes, tmp_path):
    case = Case("TRIANGLE_FAN", 8, elements=[0, 1, 2, 3, RESTART, 4, 5, 6], restart=RESTART,
                first_provokes=first_provokes)
    assert vertex_ids(check(case, tmp_path)) == [[0, 1, 2], [0, 2, 3], [4, 5, 6]]


def test_an_indirect_restart_draw_starts_at_its_first_index(tmp_path):
    case = Case("LINE_STRIP", 6, first=3, elements=[9, RESTART, 9, 0, 1, RESTART, 2, 3, 4],
                restart=RESTART, indirect=True)
    assert vertex_ids(check(case, tmp_path)) == [[0, 1], [2, 3], [3, 4]]


def test_capture_stops_at_the_last_whole_primitive(tmp_path):
    assert len(check(Case("TRIANGLES", 30, capacity_B=16 * 14), tmp_path)) == 4


# Whether quads follow the first provoking vertex is up to the implementation.
@pytest.mark.parametrize("topology, first_provokes", [
    *itertools.product(["TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN", "POLYGON"], [False, True]),
    ("QUADS", False), ("QUAD_STRIP", False)])
def test_wireframe(topology, first_provokes, tmp_path):
    order = [0, 7, 1, 6, 2, 5, 3, 4] if "STRIP" in topology else range(8)
    circle = [[0.9 * f(0.1 + i * math.pi / 4) for f in (math.cos, math.sin)] for i in order]
    case = Case(topology, 8, wireframe=True, first_provokes=first_provokes, positions=circle)
    pipelines.check_picture(case, pipelines.on_llvmpipe(case)[1], tmp_path)
