"""`agxkit conform` blames the right case for whatever goes wrong in a batch."""
import os
import re
import shutil
import signal
import subprocess
import time
import xml.etree.ElementTree as ET

import pytest

from harness import AGXKIT, agxkit, on_a_small_disk, run
from mock_cts import (DRIVER, MOCK, arguments, conform, environment, is_running, log, names,
                      results, statuses)


def test_a_batch_is_one_process(tmp_path):
    done = conform(tmp_path, "pass warn unsupported pass", status=0)
    assert statuses(tmp_path) == "Pass Warn Skip Pass"
    assert log(tmp_path) == ["process of width 256", *names("pass warn unsupported pass")]
    assert done.stdout.startswith("Pass: 2, Warn: 1, Skip: 1 (")
    assert (tmp_path / "out/failures.csv").read_text() == ""


def test_parallel_batches_run_each_case_once(tmp_path):
    conform(tmp_path, "pass " * 100, "-j4", "--batch=7", "--", "--deqp-surface-width=64", status=0)
    assert sorted(log(tmp_path)) == names("pass " * 100) + ["process of width 64"] * 15


@pytest.mark.parametrize("order", [{}, {"MOCK_BACKWARDS": "1"}], ids=["forwards", "backwards"])
@pytest.mark.parametrize("kind, status, note", [
    ("fail", "Fail", "wrong pixels"),
    ("fatal", "Fail", "out of memory"),
    ("crash", "Crash", "the program died: Segmentation fault"),
    ("assertion", "Crash", "the program died: Aborted, after: agx_state.c:1: Assertion failed"),
    ("quit", "Crash", "the program ended with no result"),
    ("crash_before", "Crash", "outside any case, the program died: Segmentation fault"),
    ("crash_at_exit", "Crash", "outside any case, the program died: Aborted"),
    ("leak", "Fail", "it did not fail, but the program exited with 1"),
    ("absent", "Missing", "the suite has no such case"),
])
def test_the_rest_of_a_batch_goes_on(kind, status, note, order, tmp_path):
    conform(tmp_path, f"pass pass {kind} pass unsupported pass", env=order)
    assert statuses(tmp_path) == f"Pass Pass {status} Pass Skip Pass"
    assert (tmp_path / "out/failures.csv").read_text() == f"mock.002.{kind},{status}\n"
    [failure] = ET.parse(tmp_path / "out/junit.xml").iter("failure")
    assert failure.get("message") == f"{status}: {note}"


@pytest.mark.parametrize("kind", ["hang", "spin"])
def test_a_case_has_a_time_limit(kind, tmp_path):
    conform(tmp_path, f"pass {kind} pass", "--case-timeout=1")
    assert statuses(tmp_path) == "Pass Timeout Pass"
    text = (tmp_path / f"out/logs/mock.001.{kind}.log").read_text()
    assert len(text) < 2 << 20
    assert not any(map(is_running, re.findall(r"process (\d+) hangs", text)))


@pytest.mark.parametrize("kind, cause", [
    ("fault", "unmapped address"),
    ("late_fault", "unmapped address"),
    ("quiet_fault", "unmapped address"),
    ("fault_once", "unmapped address"),
    ("software", "llvmpipe"),
])
def test_a_finding_counts_against_its_case_although_the_suite_passes_it(kind, cause, tmp_path):
    """Nor does a listed Fail or flake hide it."""
    (tmp_path / "fails").write_text(f"mock.001.{kind},Fail")
    (tmp_path / "flakes").write_text(kind)
    conform(tmp_path, f"pass {kind} pass pass", "--fails=fails", "--flakes=flakes")
    assert statuses(tmp_path) == "Pass Crash Pass Pass"
    assert cause in (tmp_path / f"out/logs/mock.001.{kind}.log").read_text().splitlines()[0]


def test_each_of_several_troubles_is_found(tmp_path):
    conform(tmp_path, "fail fault crash fault pass crash_at_exit")
    assert statuses(tmp_path) == "Fail Crash Crash Crash Pass Crash"


@pytest.mark.parametrize("kinds", ["quiet_fault pass fault", "fault_once pass fault",
                                   "crash_at_exit pass crash_at_exit"])
def test_one_cases_trouble_does_not_hide_anothers(kinds, tmp_path):
    conform(tmp_path, kinds)
    assert statuses(tmp_path) == "Crash Pass Crash"


def test_a_finding_is_no_known_flake_after_resuming(tmp_path):
    (tmp_path / "flakes").write_text(".")
    conform(tmp_path, "fault")
    conform(tmp_path, "fault", "--resume", "--flakes=flakes")
    assert statuses(tmp_path) == "Crash"


def test_a_suspect_keeps_its_own_log(tmp_path):
    conform(tmp_path, "pass fail crash_before fail")
    assert (tmp_path / "out/logs/mock.001.fail.qpa").read_text() == \
        "#beginTestCaseResult mock.001.fail\n"


def test_a_rerun_tells_a_flake(tmp_path):
    conform(tmp_path, "pass flake", status=0)
    assert statuses(tmp_path) == "Pass Flake"
    assert (tmp_path / "out/flakes.txt").read_text() == "^mock\\.001\\.flake$\n"
    assert "wrong pixels" in (tmp_path / "out/logs/mock.001.flake.log").read_text()


def test_a_failure_that_needs_an_earlier_case_is_no_flake(tmp_path):
    done = conform(tmp_path, "poison pass victim pass")
    assert statuses(tmp_path) == "Pass Pass Fail Pass"
    assert "mock.002.victim: only in its batch: wrong pixels" in done.stderr
    assert (tmp_path / "out/logs/mock.002.victim.batch.txt").read_text().split() == \
        names("poison pass victim")


def test_a_batch_is_rerun_once_however_many_need_it(tmp_path):
    conform(tmp_path, "poison" + " victim" * 4)
    assert statuses(tmp_path) == "Pass" + " Fail" * 4
    assert log(tmp_path).count("mock.000.poison") == 2


def test_garbage_stays_text(tmp_path):
    conform(tmp_path, "pass garbage pass")
    assert statuses(tmp_path) == "Pass Fail Pass"
    suite = ET.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert suite.find("*/failure").get("message") == 'Fail: <&"???? \xe9]]>'
    assert b"the end of the garbage" in (tmp_path / "out/logs/mock.001.garbage.log").read_bytes()


def test_a_new_failure_leaves_a_log_and_a_capture(tmp_path):
    (tmp_path / "fails").write_text("mock.000.work,Fail")
    conform(tmp_path, "work work work", "--fails=fails", "--captures=1")
    logs = tmp_path / "out/logs"
    assert [path.name for path in logs.glob("*.agx")] == ["mock.001.work.agx"]
    assert "draw" in agxkit("decode", logs / "mock.001.work.agx").stdout
    assert (logs / "mock.001.work.qpa").read_text() == "#beginTestCaseResult mock.001.work\n"

    command = (logs / "mock.000.work.log").read_text().splitlines()[1].removeprefix("$ ")
    assert "'mock.000.work'" in run("sh", "-c", command, env=environment(tmp_path), status=1).stdout


def test_a_run_of_nothing_is_no_pass(tmp_path):
    assert "nothing was tested" in conform(tmp_path, "unsupported unsupported").stderr
    assert "no case loaded a Mesa driver" in \
        conform(tmp_path, "pass", output="other", env={"MOCK_DRIVER": ""}).stderr


def test_a_run_keeps_to_one_build_of_the_driver(tmp_path):
    driver = shutil.copy2(DRIVER, tmp_path)
    for options, status in ([], 1), (["--resume"], 2):
        done = conform(tmp_path, "pass rebuild pass", "--batch=1", *options, status=status,
                       env={"MOCK_DRIVER": driver})
        assert f"{driver} has changed since the run began" in done.stderr
        assert statuses(tmp_path) == "Pass Missing Missing"


def test_a_suite_that_cannot_start_stops_the_run(tmp_path):
    done = conform(tmp_path, "pass " * 400, env={"MOCK_CANNOT_START": "1"})
    assert "no display\nagxkit: none of the first 30 processes ran a case" in done.stderr
    assert "Pass" not in statuses(tmp_path)


def test_software_is_no_pass_even_if_it_is_allowed_outside(tmp_path):
    agxkit("sim", "--allow-software", "--allow-faults", AGXKIT,
           *arguments(tmp_path, "software fault"), cwd=tmp_path, env=environment(tmp_path),
           status=1)
    assert statuses(tmp_path) == "Crash Crash"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_run_resumes(number, tmp_path):
    kinds = "pass fail hang_once pass"
    with subprocess.Popen([AGXKIT, *arguments(tmp_path, kinds), "--batch=2"], cwd=tmp_path,
                          env=os.environ | environment(tmp_path)) as first:
        while not (tmp_path / "mock.002.hang_once").exists():
            assert first.poll() is None
            time.sleep(0.02)
        assert "another run is using out" in conform(tmp_path, kinds, "--resume", status=2).stderr
        first.send_signal(number)
    if number == signal.SIGINT:
        assert first.returncode == 130 and statuses(tmp_path) == "Pass Fail Missing Missing"
    with open(tmp_path / "out/journal.jsonl", "a") as journal:
        journal.write('[{"name":"mock.003.pass","status":"Fa')

    (tmp_path / "log").unlink()
    for _ in range(2):
        conform(tmp_path, kinds, "--resume")
        assert statuses(tmp_path) == "Pass Fail Pass Pass"
        assert log(tmp_path)[1:] == names(kinds)[2:]


def test_a_signal_stops_a_batch_of_short_cases(tmp_path):
    kinds = "slow " * 999
    (tmp_path / "log").touch()
    with subprocess.Popen([AGXKIT, *arguments(tmp_path, kinds), "--batch=999"], cwd=tmp_path,
                          env=os.environ | environment(tmp_path)) as runner:
        while len(log(tmp_path)) < 3:
            assert runner.poll() is None
            time.sleep(0.02)
        runner.terminate()
    assert names(kinds)[-1] not in log(tmp_path)


def test_a_folder_is_not_reused_by_accident(tmp_path):
    conform(tmp_path, "pass", status=0)
    assert "give --resume" in conform(tmp_path, "pass", status=2).stderr
    assert "another set-up" in conform(tmp_path, "pass", "--resume", "--chip=G13D", status=2).stderr
    assert "is not empty" in conform(tmp_path, "pass", "--resume", output=".", status=2).stderr
    with open(tmp_path / "out/journal.jsonl", "a") as journal:
        journal.write("[1]\n")
    assert re.search(r"journal.jsonl:\d: this is not a result",
                     conform(tmp_path, "pass", "--resume", status=2).stderr)
    assert results(tmp_path / "out") == {"mock.000.pass": "Pass"}


def test_anothers_journal_is_left_alone(tmp_path):
    (tmp_path / "journal.jsonl").write_text("{}")
    conform(tmp_path, "pass", "--resume", output=".", status=2)
    assert (tmp_path / "journal.jsonl").read_text() == "{}"


def test_mesas_variables_are_part_of_the_set_up(tmp_path):
    conform(tmp_path, "fail", env={"ASAHI_MESA_DEBUG": "nocompress", "MESA_BOT_TOKEN": "secret"})
    text = (tmp_path / "out/logs/mock.000.fail.log").read_text()
    assert " ASAHI_MESA_DEBUG=nocompress " in text and "secret" not in text
    assert "another set-up" in conform(tmp_path, "fail", "--resume", status=2).stderr


def test_a_new_skip_applies_on_resuming(tmp_path):
    (tmp_path / "skips").write_text("fail")
    conform(tmp_path, "pass fail")
    conform(tmp_path, "pass fail", "--resume", "--skips=skips", status=0)
    assert statuses(tmp_path) == "Pass Skip"


def test_a_full_disk_fails_the_run(tmp_path):
    (tmp_path / "list").write_text("\n".join(names("pass " * 400)))
    done = on_a_small_disk(
        tmp_path, f"! MOCK_FOLDER=$PWD agxkit conform --cts {MOCK} -j1 -o disk/out list")
    assert "No space left on device" in done.stderr
