"""Large shaders of many shapes: their results, their memory, and the limits that spare glslang."""
import json
import pytest

import shapes
from harness import agxkit, memory_cap, run
from scenes import run_scripts
from shapes import Shader, repeat


def run_shader(shader, folder, **options):
    (folder / "case").write_text(shader.script)
    return run_scripts(folder / "case", **options)


def stats(path, **options):
    return json.loads(agxkit("compile", "--json", path, **options).stdout)["shaders"][0]


@pytest.mark.parametrize("name", shapes.SHAPES)
def test_a_large_shader_gives_the_right_result(name, tmp_path):
    size, shape = shapes.SHAPES[name]
    run_shader(shape(min(size, 1500)), tmp_path)


@pytest.mark.parametrize("body, changed", [
    (repeat(600, "if (x > #u) { v# += x; data[gl_LocalInvocationIndex] = x; }"),
     lambda i, x: x > i),
    ("switch (x) {" + repeat(600, "case #u: v# += x; break;") + "}", lambda i, x: x == i),
], ids=["ifs", "cases"])
def test_too_many_values_to_follow_go_round_a_loop(body, changed, tmp_path):
    """Their liveness is not traced exactly, and in the switch they are not in SSA form either."""
    run_shader(shapes.with_live_values(600, f"for (uint i = 0u; i < x % 3u; i++) {{ {body} }}",
                                       lambda i, x: changed(i, x) * (x % 3)), tmp_path)


@pytest.mark.plain_build
@pytest.mark.parametrize("form", [[], ["--ssa-rewrite"]], ids=["variables", "phis"])
def test_a_switch_takes_memory_in_proportion(form, tmp_path):
    shapes.cases(5000).write_spirv(tmp_path / "a.spv")
    run("spirv-opt", "--skip-validation", *form, tmp_path / "a.spv", "-o", tmp_path / "b.spv")
    assert stats(tmp_path / "b.spv", preexec_fn=memory_cap(300 << 20))["instructions"] > 5000


def test_the_stack_follows_what_is_live_and_not_the_length(tmp_path):
    def scratch_B(times):
        body = f"{{ {shapes.spills(72).body} x += y; }}\n" * times
        (tmp_path / "a.comp").write_text(Shader(0, body, None).glsl)
        return stats(tmp_path / "a.comp")["scratch_bytes"]

    assert 0 < scratch_B(10) < 1.5 * scratch_B(1)


@pytest.mark.parametrize("change", ["b[x % 100u] = 5u;", "set(b, x % 100u);", "b = fives;"])
def test_a_copy_of_a_table_that_changes_is_not_shared(change, tmp_path):
    ahead = (f"const uint table[] = uint[]({repeat(99, '#u,')} 99u);\n"
             f"const uint fives[] = uint[]({repeat(99, '5u,')} 5u);\n"
             "void set(inout uint array[100], uint i) { array[i] = 5u; }")
    body = (f"uint a[] = table, b[] = table; y = b[x % 100u]; {change}"
            "y += 100u * a[x % 100u] + 10000u * b[x % 100u] + 1000000u * table[x % 100u];")
    run_shader(Shader(90, body, lambda x: x % 100 * 1000101 + 50000, ahead), tmp_path)


def callers(pairs):
    """With the call of find() from main()."""
    calls = [f"f{i}();" for i in range(64)]
    return repeat(64, "void f#() {}") + "".join(
        f"void g{i}() {{ {''.join(calls[:pairs - 1 - i])} }}\n" for i in range(0, pairs - 1, 64))


# The limit, what the message calls it, and a body and what is ahead of it, with n of them.
LIMITS = {
    "cases": (4096, "cases", lambda n: ("switch (x) {" + repeat(n, "case #u:") + "y++; }", "")),
    "branches": (16384, "branches", lambda n: (repeat(n, "if (x > y);"), "")),
    "loops": (16384, "branches", lambda n: (repeat(n // 2, "while (x < y);") +
                                            n % 2 * "y = x > y ? x : y;", "")),
    # Shader.glsl has three numbers of its own.
    "numbers": (16384, "different numbers",
                lambda n: ("", repeat(n - 3, "const float k# = #.5e-3;"))),
    "vectors": (16384, "different vectors", lambda n: ("", "".join(
        f"const ivec2 k{i} = ivec2({i % 128}, {i // 128});\n" for i in range(n)))),
    "structs": (4096, "different types", lambda n: ("", repeat(n - 1, "struct S# { int a; };"))),
    "arrays": (4096, "different types", lambda n: (repeat(n - 1, "int a#[1#];"), "")),
    "members": (4096, "members", lambda n: ("", "struct S {" + repeat(n, "int m#;") + "};")),
    "functions": (4096, "functions", lambda n: ("", repeat(n - 2, "void f#() {}"))),
    "calls": (4096, "different pairs", lambda n: ("", callers(n))),
}


@pytest.mark.parametrize("name", LIMITS)
@pytest.mark.parametrize("over", [0, 1], ids=["at", "past"])
def test_a_limit_that_spares_glslang(name, over, tmp_path):
    limit, what, make = LIMITS[name]
    body, ahead = make(limit + over)
    (tmp_path / "a.comp").write_text(Shader(0, body, None, ahead).glsl)
    done = agxkit("compile", "--stats", tmp_path / "a.comp", status=2 if over else 0)
    if over:
        assert f"has {limit + 1} {what}" in done.stderr and f"the limit is {limit}" in done.stderr
