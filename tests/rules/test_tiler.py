"""What an ordinary render does that a driver may not expect."""
import pytest

from scripts import run, setting, triangle

MARKER = """#agxkit [words marks 16384]
u32 0
#agxkit [words marks_address]
u64 @marks
#agxkit [code count]
mov_imm32 r1, 1
device_atomic _, r1, du0, 0.sx, atomic=add, coherent=1
stop
#agxkit [usc counter]
usc_uniform size_halves=4 address=@marks_address
usc_shared layout=no_tile size_B=65536
usc_shader code=@count
usc_registers register_halves=8
usc_no_preshader
"""


def runs_of(tmp_path, program, *changes):
    """In how many lanes one of the command's programs runs."""
    outcome = run(tmp_path, MARKER + triangle(*setting(f"{program}.usc", "@counter"), *changes,
                                              "hex @draw 5", "uint @marks 1"),
                  "--waive=partial-reload")
    assert outcome.reports == []
    return int(outcome.output.split("@marks+0:")[1].split()[0])


@pytest.mark.parametrize("triangles, partial_renders", [(52428, 0), (52429, 1), (120000, 1)])
def test_the_tiler_overflows_once_at_1_mib(tmp_path, triangles, partial_renders):
    """Each small triangle takes 16 bytes, and 4 in its one tile."""
    assert partial_renders == runs_of(
        tmp_path, "partial_eot", "u32 0 1 0", f"u32 0 {triangles} 0",
        "translate_x=32 scale_x=32 translate_y=32 scale_y=32",
        "translate_x=2 scale_x=2 translate_y=2 scale_y=2")


def test_the_background_program_runs_to_the_edge_of_each_tile(tmp_path):
    assert runs_of(tmp_path, "bg", "SIZE 64 64", "SIZE 37 5") == 2 * 32 * 32
