"""How `agxkit conform` chooses cases, reads Mesa CI's lists and compares runs."""
import pytest

from harness import agxkit
from mock_cts import MOCK, conform, log, results, statuses


def chosen(folder, *options, status=0):
    done = agxkit("conform", "--cts", MOCK, "--list", *options, cwd=folder, status=status,
                  env={"MOCK_FOLDER": str(folder)})
    return done.stderr if status else done.stdout.split()


def test_lists_of_lists(tmp_path):
    (tmp_path / "main/parts").mkdir(parents=True)
    (tmp_path / "main/all.txt").write_text("\ufeffparts/a.txt\r\n\r\n# note\r\nparts/b.txt\r\n")
    (tmp_path / "main/parts/a.txt").write_text("GROUP: m\nTEST: m.b\n  m.a \nmock.19*9.pass\n")
    (tmp_path / "main/parts/b.txt").write_text("m.a\nm.c,Fail,0.1")
    assert chosen(tmp_path, "main/all.txt") == ["m.a", "m.b", "m.c", "mock.199.pass"]


def test_the_programs_own_list(tmp_path):
    assert len(chosen(tmp_path)) == 200
    assert chosen(tmp_path, "--case=mock.12*", r"--match=[01]\.pass", "--match=9") == \
        ["mock.120.pass", "mock.121.pass", "mock.129.pass"]


def test_a_sample_is_the_same_everywhere(tmp_path):
    three = chosen(tmp_path, "--sample=3")
    assert three == ["mock.127.pass", "mock.154.pass", "mock.164.pass"]
    assert set(three) < set(chosen(tmp_path, "--sample=30"))
    assert three != chosen(tmp_path, "--sample=3", "--seed=2")
    (tmp_path / "list").write_text("\n".join(reversed(chosen(tmp_path))))
    assert three == chosen(tmp_path, "--sample=3", "list")


def test_shards_divide_the_sample(tmp_path):
    shards = [chosen(tmp_path, "--sample=50", f"--shard={i}/3") for i in (1, 2, 3)]
    assert [len(shard) for shard in shards] == [17, 17, 16]
    assert sorted(sum(shards, [])) == chosen(tmp_path, "--sample=50")


SPARSE = "pass unsupported unsupported unsupported " * 50


def test_a_sample_grows_until_enough_cases_are_supported(tmp_path):
    done = conform(tmp_path, SPARSE, "--sample=20", "--supported", status=0)
    ran, supported = list(results(tmp_path / "out")), statuses(tmp_path).count("Pass")
    assert 20 <= supported < 35
    assert f"supported cases: {supported} in a sample of {len(ran)}\n" in done.stderr
    assert ran == chosen(tmp_path, f"--sample={len(ran)}", "list")

    conform(tmp_path, SPARSE, "--sample=20", "--supported", "--resume", status=0)
    assert list(results(tmp_path / "out")) == ran
    assert sorted(line for line in log(tmp_path) if line.startswith("mock")) == ran
    assert "50 in a sample of 200, and there are no more" in \
        conform(tmp_path, SPARSE, "--sample=51", "--supported", "--resume", status=0).stderr


def test_shards_divide_the_supported_cases(tmp_path):
    for i in 1, 2, 3:
        conform(tmp_path, SPARSE, "--sample=10", "--supported", f"--shard={i}/3", output=str(i),
                status=0)
        assert list(results(tmp_path / str(i)).values()).count("Pass") >= 4
    ran = [line for line in log(tmp_path) if line.startswith("mock")]
    assert len(set(ran)) == len(ran) < 200


@pytest.mark.parametrize("text, options, complaint", [
    ("a.b\nnot a name\n", ["f.txt"], "f.txt:2: 'not a name' is not the name of a CTS case"),
    ("\nf.txt\n", ["f.txt"], "f.txt:2: the list includes itself"),
    ("gone.txt", ["f.txt"], "f.txt:1: gone.txt: No such file"),
    ("a\0b", ["f.txt"], "f.txt: this is not text"),
    ("# nothing", ["f.txt"], "no case is chosen"),
    ("", ["--case=other.*"], "has no case 'other.*'"),
    ("", ["--match=("], "'(' is not a regular expression"),
    ("", ["--shard=3/2"], "--shard takes I/N"),
    ("", ["--sample=-1"], "--sample takes a whole number"),
    ("", ["--sample=1", "--supported"], "--supported needs --sample, and a run"),
    ("", ["--expect=none"], "there is no none-fails.txt"),
    ("", ["--launcher=./f.txt"], "f.txt: Permission denied"),
    ("a.b\n", ["--fails=f.txt"], "f.txt:1: expected NAME,STATUS"),
    ("a.b,Fail\na.c,Fial\n", ["--fails=f.txt"], "f.txt:2: 'Fial' is not a status"),
    ("ok\n[\n", ["--skips=f.txt"], "f.txt:2: '[' is not a regular expression"),
])
def test_bad_input(text, options, complaint, tmp_path):
    (tmp_path / "f.txt").write_text(text)
    assert complaint in chosen(tmp_path, *options, status=2)


def test_known_failures(tmp_path):
    rows = [("fail", "Fail", "ExpectedFail"),
            ("crash", "crash", "ExpectedFail"),
            ("fail", "ExpectedFail", "ExpectedFail"),
            ("crash", "ExpectedFail", "Crash"),
            ("warn", "Warn", "Warn"),
            ("pass", "Missing", "Pass"),
            ("crash", "Fail", "Crash"),
            ("fail", "Pass", "Fail"),
            ("fail", "Timeout", "UnexpectedImprovement(Fail)"),
            ("pass", "Fail", "UnexpectedImprovement(Pass)"),
            ("unsupported", "Crash", "UnexpectedImprovement(Skip)"),
            ("absent", "Fail", "Missing")]
    (tmp_path / "fails").write_text("\ufeff# why\r\n,,\r\n" + "".join(
        f'"mock.{i:03}.{kind}", {listed}\r\n' for i, (kind, listed, _) in enumerate(rows)))
    conform(tmp_path, " ".join(row[0] for row in rows), "--fails=fails")
    assert statuses(tmp_path).split() == [row[2] for row in rows]


def test_flakes_and_skips(tmp_path):
    (tmp_path / "gpu-flakes.txt").write_text("# sometimes\n00[01]\\.\n")
    (tmp_path / "gpu-skips.txt").write_text("(?i)CRASH$\n")
    (tmp_path / "gpu-fails.txt").write_text("mock.002.crash,Crash\n")
    conform(tmp_path, "fail pass crash", "--expect=gpu", status=0)
    assert statuses(tmp_path) == "KnownFlake Pass Skip"
    assert log(tmp_path)[1:] == ["mock.000.fail", "mock.001.pass"]


@pytest.mark.parametrize("baseline", ["old", "old/fails.txt", "old/failures.csv"])
def test_a_runs_files_serve_as_lists(baseline, tmp_path):
    conform(tmp_path, "pass fail crash", output="old")
    assert chosen(tmp_path, "old/failures.csv") == ["mock.001.fail", "mock.002.crash"]
    conform(tmp_path, "pass fail crash", "--fails", baseline, status=0)
    assert (tmp_path / "out/fails.txt").read_text() == "mock.001.fail,Fail\nmock.002.crash,Crash\n"


def test_a_run_that_expected_its_failures_still_says_how_they_failed(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/fails.txt").write_text("mock.000.crash,Fail\nmock.001.crash,Crash")
    (tmp_path / "old/results.csv").write_text(
        "mock.000.crash,ExpectedFail\nmock.001.crash,ExpectedFail\nmock.002.warn,Warn")
    conform(tmp_path, "crash crash warn", "--fails=old")
    assert statuses(tmp_path) == "Crash ExpectedFail Warn"
    assert agxkit("conform", "--compare", "old", "out", cwd=tmp_path, status=1).stdout == \
        "regressed: mock.000.crash: Fail -> Crash\n1 regressed, 0 fixed, 0 flaky\n"


def test_a_folder_of_shards_is_one_run(tmp_path):
    kinds = "pass fail crash pass"
    (tmp_path / "parts").mkdir()
    for i in 1, 2:
        conform(tmp_path, kinds, f"--shard={i}/2", output=f"parts/{i}")
    conform(tmp_path, kinds, "--fails=parts", status=0)
    agxkit("conform", "--compare", "out", "parts", cwd=tmp_path)
    (tmp_path / "parts/2/results.csv").unlink()
    assert "parts/2/results.csv: No such file" in \
        agxkit("conform", "--compare", "parts", "out", cwd=tmp_path, status=2).stderr


def compare(folder, old, new, status):
    (folder / "old").write_text("z,Pass\n" + old)
    (folder / "new").write_text("z,Pass\n" + new)
    return agxkit("conform", "--compare", "old", "new", cwd=folder, status=status).stdout


@pytest.mark.parametrize("change, pairs", [
    ("regressed", "Pass:Fail Pass:Skip Pass:Missing Warn:Timeout Fail:Crash Skip:Fail Flake:Fail "
                  "ExpectedFail:Crash Pass:ExpectedFail"),
    ("fixed", "Fail:Pass Skip:Pass ExpectedFail:Pass"),
    ("flaky", "Pass:Flake KnownFlake:Fail"),
    (None, "Pass:Warn Fail:Fail Crash:Fail Fail:ExpectedFail ExpectedFail:Fail Fail:Skip"),
])
def test_compare(change, pairs, tmp_path):
    for old, new in (pair.split(":") for pair in pairs.split()):
        lines = compare(tmp_path, f"a,{old}", f"a,{new}", int(change == "regressed")).splitlines()
        assert lines[:-1] == [f"{change}: a: {old} -> {new}"] * bool(change)


def test_compare_misses_nothing(tmp_path):
    assert "lost: 1 that passed are not in the new run, such as a" in \
        compare(tmp_path, "a,Pass", "", 1)
    assert "regressed: b: Missing -> Fail" in compare(tmp_path, "", "b,Fail", 1)
    (tmp_path / "new").write_text("z,Skip")
    assert "new: no case ran" in agxkit("conform", "--compare", "old", "new", cwd=tmp_path,
                                        status=2).stderr
