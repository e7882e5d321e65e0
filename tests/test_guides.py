"""Follows each guide in docs/guides/ as its reader would, in one shell and a scratch folder.

Every code block is a `console` transcript. A command follows a prompt:

    $        on any machine
    mac$     on a Mac. Here it runs under `agxkit sim`, on a model that is taken for hardware
    guest#   in the shell that `tools/vm/run` opens, up to `exit`

The lines below a command are all of its output, apart from blank lines and the width of spaces.
`...` stands for any text within a line, and by itself for any lines. A command must exit with 0,
unless the next one is `echo $?`.
"""
import os
import re
import select
import shutil
import signal
import subprocess
from dataclasses import dataclass, field

import pytest

import own_mesa
from harness import BUILD, TOP

# `make` would build the sanitizers' folder again, and their guest is not tested.
pytestmark = pytest.mark.plain_build

GUIDES = sorted((TOP / "docs/guides").glob("*.md"))
ON_THE_STAND_IN = "AGXKIT_ASSUME_HARDWARE=1 build/agxkit sim -- "
OPENS_THE_GUEST = "tools/vm/run"
GUEST_IS_UP = r"(?s)(.*Exit this shell to stop the guest\.)"
# The quotes keep a terminal's echo of the command from looking like its end.
REPORT = '; guide_status=$?; echo "<<ended"" $guide_status>>"; (exit $guide_status)\n'
ENDED = r"(?s)(.*?)<<ended (\d+)>>"
SILENCE_S = 1500


@dataclass
class Step:
    line: int
    prompt: str
    command: str
    shown: list = field(default_factory=list)


def read_steps(text):
    """Refuses any code that would not be run."""
    steps, block = [], None
    for number, line in enumerate(text.splitlines(), 1):
        if block is None:
            assert line == "```console" or not re.match(r"\s*(```|~~~|<pre)|    |\t", line), \
                f"line {number}: this code would not be run"
            block = [] if line == "```console" else None
        elif line == "```":
            assert block, f"line {number}: the block has no command"
            steps, block = steps + block, None
        elif block and block[-1].command.endswith("\\"):
            block[-1].command = block[-1].command[:-1] + line
        elif prompted := re.fullmatch(r"(\w*[$#]) (.*)", line):
            assert prompted[1] in ("$", "mac$", "guest#"), f"line {number}: unknown prompt"
            block.append(Step(number, *prompted.groups()))
        else:
            assert block, f"line {number}: output with no command"
            block[-1].shown.append(line)
    assert block is None and steps, "a block is not closed, or there is none"
    return steps


def shows(shown, output):
    def tidy(lines):
        return [" ".join(line.split()) for line in lines if line.strip()]

    pattern = "".join(r"(?:.*\n)*?" if line == "..." else
                      ".*".join(map(re.escape, line.split("..."))) + "\n" for line in tidy(shown))
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in tidy(output.splitlines())))


class Shell:
    def __init__(self, folder, env):
        self.process = subprocess.Popen(["bash"], cwd=folder, env=env, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                        bufsize=0, start_new_session=True)
        self.unread = ""
        self.in_guest = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def type(self, text, until):
        self.process.stdin.write(text.encode())
        while not (found := re.match(until, self.unread)):
            ready = select.select([self.process.stdout], [], [], SILENCE_S)[0]
            more = self.process.stdout.read(1 << 16) if ready else b""
            assert more, f"no answer to {text}\n{self.unread[-4000:]}"
            self.unread += more.decode(errors="replace")
        self.unread = self.unread[found.end():]
        return found

    def run(self, step):
        """Gives the output and the exit status."""
        assert self.in_guest == (step.prompt == "guest#"), f"line {step.line}: the wrong prompt"
        if step.command == OPENS_THE_GUEST:
            output = self.type(step.command + REPORT, f"{GUEST_IS_UP}|(?:.*<<ended)")[1]
            assert output, "the guest did not start"
            self.in_guest = True
            self.type("stty -echo; set +o emacs; PS1=" + REPORT, ENDED)
            return output, 0
        if self.in_guest and step.command == "exit":
            # What ends is tools/vm/run, in the host's shell.
            self.in_guest = False
            text = "exit\n"
        else:
            text = ON_THE_STAND_IN * (step.prompt == "mac$") + step.command + REPORT
        output, status = self.type(text, ENDED).groups()
        return output, int(status)


def follow(text, folder, env):
    steps = read_steps(text)
    with Shell(folder, env) as shell:
        for step, following in zip(steps, [*steps[1:], None]):
            output, status = shell.run(step)
            report = f"line {step.line}: {step.command}\n{output[-6000:]}\nexit status {status}"
            assert status == 0 or (following and following.command == "echo $?"), report
            assert shows(step.shown, output), report
        assert not shell.in_guest, "the guide ends in the guest"


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_guide(guide, tmp_path):
    checkout, home = tmp_path / "agxkit", tmp_path / "home"
    checkout.mkdir()
    home.mkdir()
    for name in "Makefile", "examples", "igt-tests", "tests", "tools":
        (checkout / name).symlink_to(TOP / name)
    (checkout / "build").symlink_to(BUILD)
    if guide.stem == "test-mesa":
        own_mesa.build(home / "mesa/build")

    # The reader is not inside `make test`, and has not asked for dangerous tests.
    env = {name: value for name, value in os.environ.items()
           if not name.startswith(("MAKE", "MFLAGS", "AGXKIT_DANGEROUS"))}
    env.setdefault("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    env |= {"HOME": str(home), "AGXKIT_BUILD": str(BUILD), "TERM": "dumb", "LC_ALL": "C.UTF-8"}
    follow(guide.read_text(), checkout, env)
    shutil.rmtree(home)


@pytest.mark.parametrize("text, complaint", [
    ("```console\n$ true\n```\n```sh\ntrue\n```", "line 4: this code would not be run"),
    ("```console\n$ true\n```\n\n    true", "line 5: this code would not be run"),
    ("```console\ntrue\n```", "output with no command"),
    ("```console\n$ true\n# true\n```", "unknown prompt"),
    ("```console\nguest# true\n```", "the wrong prompt"),
    ("```console\n$ false\n```", "exit status 1"),
    ("```console\n$ false\n$ echo $?\n2\n```", "line 3"),
    ("```console\n$ echo one; echo two\none\n```", "line 2"),
    ("```console\n$ echo one; echo two\n...\ntwo\none\n```", "line 2"),
])
def test_a_wrong_guide_fails(text, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        follow(text, tmp_path, os.environ)
