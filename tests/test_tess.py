"""`agxkit tess`, against Microsoft's reference tessellator."""
import json
import random
import re
from xml.etree import ElementTree

import pytest

from harness import AGXKIT, TOP, agxkit, interrupt_at, memory_cap, run

VECTORS = TOP / "tests/data/tess-vectors.tsv"
PATHS = ["vdm", "prefix-sum", "cpu"]
HEADER = "domain\tspacing\toutput\touter0\touter1\touter2\touter3\tinner0\tinner1"
ROW = "quads\tequal\tcw\t1\t2\t3\t4\t5\t6"


def tess(*args, **options):
    return agxkit("tess", "--device", "model", "--strict", *args, **options)


def batch(table, *args, **options):
    return tess("--batch", "-", *args, input=table, **options)


@pytest.mark.parametrize("path", PATHS)
def test_every_vector(path, tmp_path):
    expected = VECTORS.read_text().splitlines()
    table = "\n".join("\t".join(row.split("\t")[:9]) for row in expected)
    done = batch(table, "--tess-path", path, "--stats-json", tmp_path / "stats")
    rows = done.stdout.splitlines()
    assert len(rows) == len(expected) == 4017
    assert [row for row, wanted in zip(rows, expected) if row != wanted] == []
    assert "\x1b" not in done.stderr

    work = json.loads((tmp_path / "stats").read_text())["work"]
    assert bool(work) == (path != "cpu")


def random_rows(rng):
    """Runs of equal or nearly equal patches, small, large and culled, meet in each SIMD group."""
    domain = rng.choice(["isolines", "triangles", "quads"])
    spacing = rng.choice(["equal", "fractional_odd", "fractional_even"])
    output = rng.choice(["points"] + (["lines"] * 2 if domain == "isolines" else ["cw", "ccw"]))
    sizes = rng.choice([[1.1, 3], [3, 9], [9, 18], [1.1, 3, 9, 70]])

    def level(most):
        odd = rng.choice(["0", "-1", "nan", "inf", "1e-45", "1.00000763", "1.00001526"])
        return odd if rng.random() < 0.02 else repr(rng.uniform(0.5, most))

    for _ in range(rng.randrange(1, 50)):
        most = rng.choice(sizes)
        levels = [level(most) for _ in range(6)]
        for _ in range(rng.choice([1, 1, 1, 1, 2, 5, 20])):
            yield "\t".join([domain, spacing, output] + levels)
            if rng.random() < 0.5:
                which = rng.randrange(6)
                levels[which] = repr(float(levels[which]) * 1.01)


def test_the_paths_agree_on_random_levels():
    rng = random.Random(13)
    table = "\n".join(row for _ in range(40) for row in random_rows(rng))
    vdm, prefix_sum, cpu = (batch(table, "--tess-path", path).stdout.splitlines() for path in PATHS)
    assert len(cpu) == table.count("\n") + 2
    assert vdm == cpu
    assert prefix_sum == cpu


def test_one_patch(tmp_path):
    patch = ["--domain", "triangles", "--spacing", "equal", "--output", "cw",
             "--outer", "1,2,3,0", "--inner", "1,0"]
    assert tess(*patch, "--svg", tmp_path / "patch.svg").stdout == (
        "points 0,65536 0,0 32768,0 65536,0 43691,21845 21845,43691 21845,21845\n"
        "indices 6 0 1 1 2 6 2 3 6 3 4 6 6 4 5 5 0 6\n")
    svg = ElementTree.parse(tmp_path / "patch.svg")
    assert len(svg.findall(".//{*}polygon")) == 6 and len(svg.findall(".//{*}circle")) == 7

    mesh = json.loads(tess(*patch, "--json").stdout)
    assert mesh["points"][4] == [43691, 21845] and mesh["indices"][:3] == [6, 0, 1]


@pytest.mark.parametrize("path", PATHS)
def test_a_full_heap_is_an_error(path):
    done = batch("quads equal cw 64 64 64 64 64 64", "--heap", 64, "--tess-path", path, status=1)
    assert "heap" in done.stderr and not done.stdout


@pytest.mark.parametrize("table", [
    f"\ufeff{HEADER}\r\n{ROW}\r\n",
    f"My patches\n\n{HEADER}\n\t\t\n{ROW}".upper(),
    f"{HEADER}\n{ROW}".replace("\t", ";"),
    '"' + ROW.replace("\t", '", "') + '"',
    ROW.replace("\t", "  "),
    "\n".join("\t".join(["note"] + line.split("\t")[::-1]) for line in (HEADER, ROW)),
    *(f"note,{HEADER}\n".replace("\t", ",") + f"{note}," + ROW.replace("\t", ",")
      for note in ('"rows 1,2"', '"a ""b"", c"', "a; b", "a\tb", '5" wide')),
])
def test_tables_as_people_save_them(table):
    assert batch(table, "--tess-path", "cpu").stdout == batch(ROW, "--tess-path", "cpu").stdout


def swap_levels(line):
    cells = line.split("\t")
    return "\t".join(cells[:3] + cells[:2:-1])


CSV_HEADER, CSV_ROW = (line.replace("\t", ",") for line in (HEADER, ROW))
SWAPPED_HEADER, SWAPPED_ROW = swap_levels(HEADER), swap_levels(ROW)


@pytest.mark.parametrize("table", [
    *(f"{marker}{SWAPPED_HEADER}\n{SWAPPED_ROW}".replace("\t", separator)
      for marker in ("#", "# ", "## ", "# columns: ") for separator in "\t, "),
    *(f"{name}\t{HEADER}\n# a comment\n#1\t{ROW}".replace("\t", separator)
      for name in ("id", "#", "# id") for separator in "\t; "),
    *("# " + re.sub(r"\d", number, SWAPPED_HEADER.title()) + f"\n{SWAPPED_ROW}"
      for number in (r" \g<0>", r"_\g<0>", r"[\g<0>]")),
    f"{HEADER}\n#{ROW}\n# {ROW}\n{ROW}\n# {HEADER}",
    f"# {HEADER}\n# {ROW}\n{ROW}".replace("\t", " "),
    f"# {SWAPPED_HEADER}\n{HEADER}\n{ROW}",
    f"# domain spacing output outer0 to outer3\n{HEADER}\n{ROW}",
    f"Quads by domain and spacing\n{HEADER}\n{ROW}",
    f"note\t{HEADER}\ndomain\t{ROW}",
    "x\t" * 70 + f"{HEADER}\n" + "1\t" * 70 + ROW,
    f"{CSV_HEADER}\n{CSV_ROW},",
    f"{CSV_ROW},a note",
    f"{CSV_ROW},1,2,0123abcd,0123abcd",
    f"{HEADER}\n{ROW}\t# why",
])
def test_comments_ids_and_other_columns_move_no_level(table):
    assert batch(table, "--tess-path", "cpu").stdout == batch(ROW, "--tess-path", "cpu").stdout


@pytest.mark.parametrize("row, clean", [
    ("triangles,equal,cw,1,2,3,,4,", "triangles equal cw 1 2 3 0 4 0"),
    ("triangles\tequal\tcw\t1\t2\t3\t\t4", "triangles equal cw 1 2 3 0 4 0"),
    ("isolines;equal;lines;2;3;;;;", "isolines equal lines 2 3 0 0 0 0"),
    ("isolines equal lines 2 3", "isolines equal lines 2 3 0 0 0 0"),
    ("quads;fractional_odd;cw;1,5;2;3;4;5;6,125", "quads fractional_odd cw 1.5 2 3 4 5 6.125"),
])
def test_blank_unused_levels_and_a_spreadsheets_decimal_commas(row, clean):
    once = batch(row, "--tess-path", "cpu").stdout
    assert once.split("\t")[-4:] == batch(clean, "--tess-path", "cpu").stdout.split("\t")[-4:]
    assert batch(once, "--tess-path", "cpu").stdout == once


@pytest.mark.parametrize("table, message", [
    (f"{CSV_HEADER}\n{CSV_ROW},5", "-:2: 10 cells, but the header has 9: write levels with a dec"),
    (f"{CSV_HEADER},note\n{CSV_ROW},5,", "-:2: 11 cells, but the header has 10"),
    (f"{CSV_HEADER}\nisolines,equal,lines,1,5,2,,,,", "-:2: 10 cells, but the header has 9"),
    (f"{CSV_HEADER}\nisolines,equal,lines,2,5,3", "-:2: 6 cells for 9 columns, so a comma may be"),
    (f"# dom,spc,out,i0,i1,o0,o1,o2,o3\n{CSV_ROW}", "-:1: the header has no column domain"),
    (f"{CSV_ROW},5", "-:1: 10 cells, but the table has 9"),
    (f"{CSV_ROW},5,a note", "-:1: 11 cells, but the table has 9"),
    (f"{HEADER}\n{ROW}\t7", "-:2: 10 cells, but the header has 9"),
    (f"{HEADER} points indices\ntriangles equal cw 1 2 3 4 7 18".replace("\t", " "),
     "-:2: 9 cells for 11 columns, and spaces cannot show which is blank"),
    ("triangles,equal,cw,1,2,3,4,,5", "-:1: inner0 is blank, but triangles use it"),
    (f"id\t{HEADER}\n#1\t{ROW.replace('quads', 'quad')}", "-:2: domain: 'quad' is not one of"),
    (f"id\t{HEADER}\n# 1\t{ROW}", "-:2: '# 1' may be an id or a comment"),
    (f"{HEADER}\n{ROW.replace('quads', '#REF!')}", "-:2: domain: '#REF!' is not one of"),
    (f"{HEADER}\n# {SWAPPED_HEADER}\n{SWAPPED_ROW}", "-:2: this comment orders the columns"),
    (f"# {SWAPPED_HEADER.replace('outer1', 'outre1')}\n{SWAPPED_ROW}", "-:1: the header has no"),
    (f"{ROW.replace('quads', 'quad')}\n{HEADER}\n{ROW}", "-:1: domain: 'quad' is not one of"),
    (f'{HEADER}\tnote\n{ROW}\t"two\n# lines"', "-:2: a quote is not closed on its line"),
    pytest.param("," * 20000, "-:1: a table can have 16384 columns", id="wide"),
    ("", "-:1: there is no header"),
    (f"{HEADER}\n{ROW[:-2]}", "-:2: 8 columns"),
    (f"{ROW}\n{ROW},5", "-:2: inner1: '6,5' is not a number"),
    (f"{ROW.replace('quads', 'quad')}\n{ROW}", "-:1: domain: 'quad' is not one of"),
    (ROW.replace("cw", "lines"), "-:1: output of quads: 'lines'"),
    (HEADER.replace("outer1", "other"), "-:1: the header has no column outer1"),
    (f'note\t{HEADER}\n"two\nlines"\t{ROW}', "-:2: a quote is not closed on its line"),
    (f"{HEADER}\touter1", "-:1: the header has outer1 twice"),
])
def test_bad_tables(table, message):
    done = batch(table, status=2)
    assert message in done.stderr and not done.stdout


@pytest.mark.plain_build
@pytest.mark.parametrize("rows, message", [
    (1000001, ":1000001: a table can have 1000000 lines"),
    (3000000, "larger than the limit of 67108864 bytes"),
])
def test_a_table_past_a_limit_is_refused_within_a_gibibyte(rows, message):
    done = batch(f"{ROW}\n" * rows, status=2, preexec_fn=memory_cap())
    assert message in done.stderr and not done.stdout


def test_a_long_table_shows_progress_and_prints_nothing_if_interrupted(tmp_path):
    (tmp_path / "table").write_text("quads equal cw 64 64 64 64 64 64\n" * 500000)
    assert interrupt_at(r"[1-9]\d* of 500000 patches", "tess", "--device", "model", "--batch",
                        tmp_path / "table") == b""


def test_a_full_disk_is_an_error():
    done = run("sh", "-c", '"$0" tess --device model --batch - >/dev/full', AGXKIT, input=ROW,
               status=None)
    assert done.returncode and "No space left" in done.stderr


@pytest.mark.parametrize("args, message", [
    ("", "give --domain"),
    ("--domain quads --outer 1,2,3 --inner 1,1", "--outer: this domain takes at least 4"),
    ("--domain isolines --outer 1,x", "'x' is not a number"),
    ("--batch table --svg out", "--batch does not go with"),
    ("--batch table --tess-path gpu", "not one of vdm, prefix-sum, cpu"),
])
def test_bad_options(args, message):
    assert message in tess(*args.split(), status=2).stderr
