"""Paths and process helpers for the end-to-end tests."""
import os
import pty
import re
import resource
import signal
import subprocess

from commands import agxkit, run
from paths import AGXKIT, BUILD, IN_ROOT, TOP  # noqa: F401


def sim(*command, **options):
    """Runs a command on the model, under the checker."""
    return agxkit("sim", "--strict", "--", *command, **options)


def broken(way):
    """The environment in which the device goes wrong, in one of broken_driver.c's ways."""
    return {"LD_PRELOAD": str(BUILD / "libbroken-driver.so"), "BROKEN_DRIVER": way}


def memory_cap(size_B=1 << 30, kind=resource.RLIMIT_AS):
    """For `preexec_fn`. A sanitizer's build cannot start under it."""
    return lambda: resource.setrlimit(kind, (size_B, size_B))


def on_a_small_disk(folder, script, size_kib=16):
    """Runs a shell script in the folder, with `disk` as a file system of that size."""
    (folder / "disk").mkdir()
    return run("unshare", "-rm", "sh", "-c",
               f"mount -t tmpfs -o size={size_kib}k none disk || exit; {script}", cwd=folder,
               env={"PATH": f"{BUILD}:{os.environ['PATH']}"})


def interrupt_at(progress, *args, **options):
    """Presses Ctrl-C once agxkit's terminal shows the pattern. Gives the standard output."""
    ours, terminal = pty.openpty()
    with subprocess.Popen([AGXKIT, *args], stdout=subprocess.PIPE, stderr=terminal,
                          **options) as child:
        os.close(terminal)
        shown = b""
        while not re.search(rb"\r\x1b\[Kagxkit: " + progress.encode(), shown):
            shown += os.read(ours, 4096)
        child.send_signal(signal.SIGINT)
        output = child.stdout.read()
    os.close(ours)
    assert child.returncode in (128 + signal.SIGINT, -signal.SIGINT)
    return output
