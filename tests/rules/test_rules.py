"""Each rule has a script that breaks it and a twin that keeps it, in one of the *_cases.py."""
from importlib import import_module
from pathlib import Path

import pytest

import rules_page
from scripts import kernel, run

RULES = {rule["name"]: rule for rule in rules_page.read_rules()}
CASES = [case for path in sorted(Path(__file__).parent.glob("*_cases.py"))
         for case in import_module(path.stem).CASES]


def test_every_rule_has_a_case():
    assert {case.rule for case in CASES} == RULES.keys()


def test_the_page_of_rules_is_current():
    assert rules_page.PAGE.read_text() == rules_page.text(), "run tools/rules_page.py"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.rule)
def test_rule(tmp_path, case):
    level = ["--strict"] * (RULES[case.rule]["level"] == "strict")
    broken = run(tmp_path, case.breaks, *level, *case.options)
    assert broken.status == 1, broken.output
    assert {found["name"] for found in broken.findings if found["kind"] == "rule"} == {case.rule}
    assert [part for part in case.says if part not in broken.output] == [], broken.output
    assert ("agxkit: GPU fault" in broken.output) == case.faults, broken.output

    kept = run(tmp_path, case.keeps, "--strict", *case.options)
    assert (kept.status, kept.reports) == (0, []), kept.output


@pytest.mark.parametrize("rule", ["read-ahead", "missing-return"])
def test_a_rule_that_is_off_changes_nothing(tmp_path, rule):
    case = next(case for case in CASES if case.rule == rule)
    assert run(tmp_path, case.breaks, "--strict", "--waive", rule).status == 0
    assert run(tmp_path, case.breaks).status == (RULES[rule]["level"] == "default")


def test_a_slow_proof_ends_with_its_job(tmp_path):
    """Each jump brings one more fact to the top of a long loop. A whole proof names a breach."""
    jumps = "".join(f"iadd r1l, r{n // 2}{'lh'[n % 2]}.discard, 1\njmp_any distance=top\n"
                    f"jmp_none distance=on{n}\non{n}:\n" for n in range(4, 256))
    start = "mov_imm16 r0l, 0\nif_icmp r1, 0, icond=ult, nest=1\ntop:\n"
    outcome = run(tmp_path, kernel(start + "barrier\n" * 200000 + jumps), "--timeout=0.1")
    [report] = outcome.reports
    assert report.startswith("GPU fault: timeout")
