"""Paths and process helpers for the end-to-end tests."""
import os
import subprocess
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("AGXKIT_BUILD", TOP / "build"))
AGXKIT = BUILD / "agxkit"
IN_ROOT = TOP / "tools/in-root"


def run(*command, status=0, env=None, timeout=600, **options):
    """Runs a command and checks its exit status, unless that is None."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace", env={**os.environ, **(env or {})}, timeout=timeout,
                          **options)
    assert status is None or done.returncode == status, \
        f"exit status {done.returncode}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done


def agxkit(*args, **options):
    return run(AGXKIT, *args, **options)


def sim(*command, **options):
    """Runs a command on the model, under the checker."""
    return agxkit("sim", "--strict", "--", *command, **options)
