"""The installed tree, staged and then moved. `make test-fresh` does the same in new roots."""
import os
import re

import pytest

from harness import BUILD, TOP, agxkit, run

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "staged")
    [program] = folder.glob("staged/**/bin/agxkit")
    return program.parent.parent.rename(folder / "moved")


def test_the_installed_tree_works_by_itself(prefix):
    [description] = prefix.glob("**/pkgconfig/agxkit.pc")
    description.write_text(re.sub("^prefix=.*", f"prefix={prefix}", description.read_text()))
    run(TOP / "tests/fresh/check-installed", prefix,
        env={"PATH": f"{prefix}/bin:{os.environ['PATH']}", "AGXKIT_BUILD": "/nonexistent",
             "PKG_CONFIG_PATH": str(description.parent),
             "LD_LIBRARY_PATH": str(description.parent.parent)})


def test_the_program_preloads_its_own_shim(prefix):
    preloaded = run(prefix / "bin/agxkit", "sim", "printenv", "LD_PRELOAD").stdout
    assert preloaded.split(":")[-1].startswith(str(prefix))


def test_opencl_compiles_with_the_installed_headers(prefix):
    source = prefix / "share/agxkit/shaders/tessellator.cl"
    assert "tess_draw_quads" in run(prefix / "bin/agxkit", "compile", "--stats", source).stdout


def test_the_library_is_versioned(prefix):
    [library] = prefix.glob("**/libagxkit.so")
    assert "soname: [libagxkit.so.0]" in run("readelf", "-d", library).stdout
    assert library.resolve().name == "libagxkit.so.0"
    [description] = prefix.glob("**/pkgconfig/agxkit.pc")
    assert f"Version: {agxkit('--version').stdout.split()[1]}\n" in description.read_text()


def test_the_man_page_has_every_command_and_option(prefix):
    page = run("man", "--warnings", "-l", prefix / "share/man/man1/agxkit.1",
               env={"MANWIDTH": "200", "LC_ALL": "C"})
    assert not page.stderr
    sections = dict(re.findall(r"^   agxkit (\w+)(.*?)(?=^ {0,3}\S)", page.stdout, re.M | re.S))
    assert list(sections) == re.findall(r"^  (\w+) ", agxkit("--help").stdout, re.M)
    for command, section in sections.items():
        options = set(re.findall(r"--[\w-]+", agxkit(command, "--usage").stdout))
        assert options - set(re.findall(r"--[\w-]+", section)) == {"--help", "--usage"}


def test_a_relative_prefix_is_refused():
    done = run(TOP / "packaging/install", "opt", "", status=1, env={"AGXKIT_BUILD": str(BUILD)})
    assert "absolute" in done.stderr
