"""`agxkit conform` on the test root's piglit, and on profiles of our own that use its programs."""
import gzip
import json
from xml.sax.saxutils import quoteattr

import pytest

import piglit
from harness import IN_ROOT, TOP, agxkit
from mock_cts import results

CLEAR = """[require]
GLSL >= 1.10
{}
[vertex shader passthrough]
[test]
clear color 0 1 0 1
clear
probe all rgba {}
"""
SCRIPTS = {
    "pass": CLEAR.format("", "0 1 0 1"),
    "fail": CLEAR.format("", "1 0 0 1"),
    "skip": CLEAR.format("GL_AGXKIT_nothing", "0 1 0 1"),
    "nocontext": CLEAR.format("GL >= 9.0", "0 1 0 1"),
    "fault": (TOP / "tests/data/mesa-fault.shader_test").read_text(),
}


def conform(folder, *options, where=None, status=0, **more):
    return agxkit("conform", "--piglit", where or piglit.source_dir(), "-j1", "-o", folder / "out",
                  *options, status=status, **more)


def case(name, command, kind="gl", more=""):
    return (f'<Test type="{kind}" name={quoteattr(name)}>'
            f'<option name="command" value={quoteattr(json.dumps(command))}/>{more}</Test>')


def write_profile(folder, cases):
    (folder / "tests").mkdir(parents=True, exist_ok=True)
    (folder / "tests/own.xml.gz").write_bytes(
        gzip.compress(f"<PiglitTestList>{''.join(cases)}</PiglitTestList>".encode()))


def scripts(folder, kinds):
    """As a user builds piglit, apart from its source. Each script has the same base name."""
    build, source = folder / "a build", folder / "source"
    for i, kind in enumerate(kinds):
        (source / f"tests/{i}").mkdir(parents=True)
        (source / f"tests/{i}/x.shader_test").write_text(SCRIPTS[kind])
    write_profile(build, [case(f"{i}@x", ["shader_runner", f"tests/{i}/x.shader_test"], "shader")
                          for i in range(len(kinds))])
    (build / "CMakeCache.txt").write_text(f"piglit_SOURCE_DIR:STATIC={source}\n")
    (build / "bin").symlink_to(piglit.source_dir() / "bin")
    return build


def test_scripts_share_a_process(tmp_path):
    launcher = f"sh -c 'echo >>{tmp_path}/starts; exec \"$@\"' sh {IN_ROOT}"
    conform(tmp_path, "--profile=own", "--launcher", launcher,
            where=scripts(tmp_path, ["pass", "skip", "pass", "pass"]))
    assert list(results(tmp_path / "out").values()) == ["Pass", "Skip", "Pass", "Pass"]
    assert (tmp_path / "starts").read_text() == "\n"


def test_a_batch_of_scripts_survives_each_of_them(tmp_path):
    conform(tmp_path, "--profile=own", "--launcher", IN_ROOT, status=1,
            where=scripts(tmp_path, ["pass", "fail", "nocontext", "pass", "fault", "pass"]))
    assert list(results(tmp_path / "out").values()) == \
        ["Pass", "Fail", "Skip", "Pass", "Crash", "Pass"]
    assert "Observed: 0 255 0" in (tmp_path / "out/logs/1@x.log").read_text()
    assert "unmapped address" in \
        agxkit("replay", "--device=model", tmp_path / "out/logs/4@x.agx", status=1).stderr


@pytest.mark.plain_build  # waffle frees a context twice when it cannot make one
def test_names_are_those_of_mesas_ci(tmp_path):
    texwrap = "spec@!opengl 1.1@texwrap 1d bordercolor"
    (tmp_path / "list").write_text(f"{texwrap.upper()}@GL_RGBA8- border color only,Fail\r\n"
                                   "spec@arb_compute_shader@built-in constants\r\n"
                                   "glx@glx-close-disp*\r\n")
    conform(tmp_path, "--profile=quick_gl", "--launcher", IN_ROOT, tmp_path / "list")
    assert results(tmp_path / "out").items() >= {
        (texwrap, "Pass"), (f"{texwrap}@GL_RGBA8- border color only", "Pass"),
        ("spec@arb_compute_shader@built-in constants", "Pass"), ("glx@glx-close-display", "Skip")}


def test_commas_and_brackets_are_part_of_a_name(tmp_path):
    write_profile(tmp_path, [case(name, ["x"]) for name in ["a", "a, b", "a, c", "d[1]e", "d1e"]])
    (tmp_path / "list").write_text('a, b\n"a, c",Fail,0.1\nd[1]*,,')
    assert conform(tmp_path, "--profile=own", "--list", tmp_path / "list",
                   where=tmp_path).stdout.splitlines() == ["a- b", "a- c", "d[1]e"]


def test_a_subtest_that_ends_in_a_space_can_be_listed(tmp_path):
    """Mesa's own lists have such rows."""
    lines = ['{"subtest": {"3D " : "fail"}}', '{"result": "pass" }']
    write_profile(tmp_path, [case("a", ["sh", "-c", "; ".join(f"echo 'PIGLIT: {line}'"
                                                              for line in lines)])])
    (tmp_path / "bin").symlink_to("/bin")
    (tmp_path / "fails").write_text("a@3D ,Fail\n")
    conform(tmp_path, "--profile=own", "--llvmpipe", "--fails", tmp_path / "fails", where=tmp_path,
            status=77)
    assert (tmp_path / "out/fails.txt").read_text() == "a@3D ,Fail\n"


def test_a_meta_profile_and_the_parser_tests(tmp_path):
    conform(tmp_path, "--profile=quick", "--launcher", IN_ROOT, "--case=*@arbfp1.0@abs-01.txt",
            "--case=spec@glsl-1.10@compiler@void@void-assignment.vert")
    assert list(results(tmp_path / "out").values()) == ["Pass", "Pass"]


def test_llvmpipe_is_never_a_pass(tmp_path):
    options = ["--profile=own", "--launcher", IN_ROOT, "--captures=0"]
    where = scripts(tmp_path, ["pass"])
    assert "llvmpipe" in conform(tmp_path, *options, where=where, status=1,
                                 env={"LIBGL_ALWAYS_SOFTWARE": "1"}).stderr
    conform(tmp_path / "source", *options, "--llvmpipe", where=where, status=77)
    assert results(tmp_path / "source/out") == {"0@x": "Pass"}


def test_what_a_program_says_and_how_it_ends_both_count(tmp_path):
    def says(result):
        return f"echo 'PIGLIT: {{\"result\": \"{result}\" }}'"

    def subtest(name, result):
        return f"echo 'PIGLIT: {{\"subtest\": {{\"{name}\" : \"{result}\"}}}}'; "

    environment = '<environment><env name="RESULT" value="warn"/></environment>'
    programs = {"a, ../b": subtest('"c", d', "fail") + subtest('"c", d', "pass") + says("pass"),
                "env": says("'$RESULT'"), "late": says("pass") + "; kill -ABRT $$",
                "odd": says("ExpectedFail"), "silent": "true", "status": says("pass") + "; exit 1"}
    write_profile(tmp_path, [case(name, ["sh", "-c", text], more=environment)
                             for name, text in programs.items()])
    (tmp_path / "bin").symlink_to("/bin")
    conform(tmp_path, "--profile=own", "--captures=0", where=tmp_path, status=1)
    assert results(tmp_path / "out") == {
        "a- ../b": "Pass", 'a- ../b@"c"- d': "Fail", "env": "Warn", "late": "Crash",
        "odd": "Crash", "silent": "Crash", "status": "Fail"}
    assert len(list((tmp_path / "out/logs").glob("a-_.._b-*.log"))) == 1


@pytest.mark.parametrize("name, text, complaint", [
    ("other.xml", "", "has no tests/own.xml.gz"),
    ("own.xml", "<PiglitTestList><Test", "own.xml: the XML is damaged"),
    ("own.xml", "<PiglitTestList/>", "the profiles are empty"),
    ("own.xml", '<L><Test name="a"/></L>', "own.xml: the case 'a' has no name or no command"),
    ("own.meta.xml", "<L><Profile>own</Profile></L>", "includes itself"),
    ("own.xml", f"<L>{case('b', ['b'])}</L>", "piglit has no case 'a'"),
])
def test_bad_profiles(name, text, complaint, tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / name).write_text(text)
    assert complaint in conform(tmp_path, "--profile=own", "--case=a", where=tmp_path,
                                status=2).stderr
