"""Each reproducer of docs/mesa-bugs.md is a valid program, and still shows its bug in stock Mesa.

When a newer Mesa passes one, delete it, its section of that page and its known failures.
"""
import re

import pytest

from harness import IN_ROOT, TOP, agxkit, run
from test_links import anchors, links

PAGE = TOP / "docs/mesa-bugs.md"
REPRODUCERS = sorted(path for path in (TOP / "tests/mesa_bugs").iterdir()
                     if path.suffix in (".shader_test", ".c"))
LISTS = sorted((TOP / "tests/conformance").glob("*-fails.txt"))


def command(reproducer, folder):
    if reproducer.suffix == ".shader_test":
        return IN_ROOT, "shader_runner", reproducer, "-auto", "-fbo"
    libraries = ["-lvulkan"] if "vk_context.h" in reproducer.read_text() else ["-lEGL", "-lGL"]
    run("cc", "-Wall", "-Wextra", "-Werror", reproducer, "-o", folder / "bug", *libraries)
    return IN_ROOT, folder / "bug"


@pytest.mark.parametrize("reproducer", REPRODUCERS, ids=lambda path: path.stem)
def test_llvmpipe_passes_and_asahi_fails(reproducer, tmp_path):
    """A reproducer's comment says what it prints on asahi, so that no other failure will do."""
    symptom = re.search(r"Stock Mesa: (.*)", reproducer.read_text())[1]
    program = command(reproducer, tmp_path)
    assert '"skip"' not in run(*program, env={"LIBGL_ALWAYS_SOFTWARE": "1"}).stdout
    done = agxkit("sim", "--strict", "--", *program, status=None)
    assert done.returncode and symptom in done.stdout + done.stderr, done.stdout + done.stderr


def test_the_page_has_every_reproducer():
    assert set(REPRODUCERS) <= {file for _, file, _ in links(PAGE)}


@pytest.mark.parametrize("path", LISTS, ids=lambda path: path.name)
def test_every_known_failure_has_a_cause(path):
    """Blank lines divide a list into groups. Each opens with a comment that names a section."""
    for group in path.read_text().split("\n\n"):
        if re.search(r"^[^#\n]", group, re.M):
            cause = re.match(r"(#.*\n)*#.*docs/([\w-]+\.md)#([\w-]+)", group)
            assert cause and cause[3] in anchors(TOP / "docs" / cause[2]), group
