"""Runs `agxkit conform` on mock_cts.c, whose cases do what their names say."""
import shlex

from harness import AGXKIT, BUILD, IN_ROOT, TOP, agxkit

MOCK = BUILD / "tests/conform/mock-cts"
DRIVER = BUILD / "tests/conform/libgallium-mock.so"


def shader_runner(script):
    return shlex.join(map(str, [IN_ROOT, "shader_runner", TOP / script, "-auto", "-fbo"]))


def environment(folder):
    fault = shader_runner("tests/data/mesa-fault.shader_test")
    return {"MOCK_FOLDER": str(folder), "MOCK_DRIVER": str(DRIVER),
            "FAULT": fault, "QUIET_FAULT": f"{fault} 2>/dev/null",
            "SOFTWARE": "LIBGL_ALWAYS_SOFTWARE=1 " + shader_runner("examples/curves.shader_test"),
            "WORK": shlex.join(map(str, [AGXKIT, "run", TOP / "examples/curves.shader_test"]))}


def names(kinds):
    """They sort in the order given."""
    return [f"mock.{i:03}.{kind}" for i, kind in enumerate(kinds.split())]


def arguments(folder, kinds, output="out"):
    (folder / "list").write_text("\n".join(names(kinds)))
    return ["conform", "--cts", MOCK, "-j1", "--captures=0", "-o", output, "list"]


def conform(folder, kinds, *options, status=1, output="out", env=None):
    return agxkit(*arguments(folder, kinds, output), *options, status=status, cwd=folder,
                  env=environment(folder) | (env or {}))


def results(output):
    return dict(line.split(",")[:2] for line in (output / "results.csv").read_text().splitlines())


def statuses(folder):
    return " ".join(results(folder / "out").values())


def log(folder):
    return (folder / "log").read_text().splitlines()


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
