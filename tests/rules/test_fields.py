"""The marks of genxml/fields.toml, and the tool that tests them."""
import shutil
import sys

import pytest

from harness import BUILD, TOP, run


def test_the_page_of_fields_is_current():
    assert (TOP / "docs/fields.md").read_text() == (BUILD / "genxml/fields.md").read_text(), \
        "copy the build's genxml/fields.md to docs/"


@pytest.mark.parametrize("file, old, new, message", [
    ("cdm.xml", '"unknown_20"', '"new"', "no mark for cdm_barrier.new"),
    ("isa.xml", '"rotate"', '"new"', "no mark for instruction.new"),
    ("fields.toml", " isp_bgobjdepth", "", "no mark for render.isp_bgobjdepth"),
    ("fields.toml", " isp_bgobjdepth", " isp_bgobjdepth new", "no field: render.new"),
    ("fields.toml", " isp_bgobjdepth", " isp_bgobjdepth layers", "render.layers is marked twice"),
])
def test_a_wrong_mark_stops_the_build(tmp_path, file, old, new, message):
    folder = shutil.copytree(TOP / "genxml", tmp_path / "genxml")
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    assert message in run(sys.executable, "-B", folder / "fields.py", tmp_path / "page", "true",
                          "cc", "-idirafter", BUILD / "uapi/usr/include", status=1).stderr


def test_mutants_tell_a_field_that_matters_from_one_that_does_not(triangle):
    """The triangle is flat, so its depth is the same with any scale."""
    done = run(sys.executable, "-B", TOP / "tools/model_mutants.py", "--only=ppp_viewport.scale",
               triangle, status=1)
    assert done.stdout == "1 missed: ppp_viewport.scale_z\n2 noticed\n"


def test_mutants_need_a_capture_of_each_word_that_mesa_emits(triangle):
    done = run(sys.executable, "-B", TOP / "tools/model_mutants.py",
               r"--only=(zs_emit.depth|else_icmp.nest)", triangle, status=1)
    assert done.stdout.splitlines() == ["1 in no capture: zs_emit.depth",
                                        "1 never emitted by Mesa: else_icmp.nest"]
