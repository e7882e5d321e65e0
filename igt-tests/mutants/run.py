# SPDX-License-Identifier: MIT
"""Puts each planted bug into a copy of the shim or vagx, and expects the IGT suite to catch it."""
import argparse
import configparser
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Callable

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
BUILD = Path(os.environ.get("AGXKIT_BUILD", TOP / "build")).resolve()
SHIM = "userspace/shim/libagxkit-shim.so"
BINARY_LIMIT_S = 600

# A header's bug reaches the shim through this file.
USERS = {"userspace/shared/vagx_order.h": "userspace/shim/node/scheduler.c"}

Mutant = configparser.SectionProxy

# Puts a mutant in place, or with None the real code.
Install = Callable[[Mutant | None], None]

# Runs BINARY or BINARY@SUBTEST, and names the subtest that fails.
Test = Callable[[str], str | None]


def read_mutants() -> dict[str, Mutant]:
    parser = configparser.ConfigParser(interpolation=None)
    for name in "mutants.ini", "vagx.ini":
        parser.read_string((HERE / name).read_text(), name)
    return {name: parser[name] for name in parser.sections()}


def mutated_text(mutant: Mutant) -> str:
    text = (TOP / mutant["file"]).read_text()
    if text.count(mutant["old"]) != 1:
        sys.exit(f"[{mutant.name}]: `old` occurs {text.count(mutant['old'])} times "
                 f"in {mutant['file']}")
    return text.replace(mutant["old"], mutant["new"])


def link_command() -> list[str]:
    commands = subprocess.check_output(["ninja", "-C", BUILD, "-t", "commands", SHIM], text=True)
    return shlex.split(commands.splitlines()[-1])


def build_shim(work: Path, mutant: Mutant, link: list[str]) -> None:
    """Compiles one object again, from a mutated copy, and links it with the build's others."""
    source = USERS.get(mutant["file"], mutant["file"])
    entry = next(entry for entry in json.loads((BUILD / "compile_commands.json").read_text())
                 if entry["output"].startswith((SHIM, "userspace/streams/")) and
                 (BUILD / entry["file"]).resolve() == TOP / source)
    sources, mutated = work / "sources", str(work / "mutated.o")

    shutil.rmtree(sources, ignore_errors=True)
    for name, text in {source: (TOP / source).read_text(),
                       mutant["file"]: mutated_text(mutant)}.items():
        (sources / name).parent.mkdir(parents=True, exist_ok=True)
        (sources / name).write_text(text)

    words = shlex.split(entry["command"])
    subprocess.run([*words[:words.index("-MD")], "-w", "-O0", "-iquote", sources / "userspace",
                    "-iquote", TOP / "userspace/shared", "-o", mutated, "-c", sources / source],
                   cwd=BUILD, check=True)
    # The mutated object comes first, so that the linker takes none in its place from a library.
    others = (str(work / SHIM) if word == SHIM else word
              for word in link[link.index("-o"):] if word != entry["output"])
    subprocess.run([*link[:link.index("-o")], mutated, *others, "-s"], cwd=BUILD, check=True)


def model_options(test: str) -> list[str]:
    return ["--strict", "--reorder", "1", *["--timeout", "2"] * test.startswith("asahi_hang")]


def first_failure(launcher: list[str], test: str, scratch: str) -> str | None:
    """Stops the binary at its first subtest that neither passes nor skips."""
    binary, _, only = test.partition("@")
    command = [*launcher, str(BUILD / "igt-tests" / binary), *["--run-subtest", only] * bool(only)]

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace", start_new_session=True,
                          env={**os.environ, "IGT_PLAIN_OUTPUT": "1", "TMPDIR": scratch}) as run:
        watchdog = threading.Timer(BINARY_LIMIT_S, os.killpg, (run.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()
        subtest, failed = "a fixture", False
        for line in run.stdout or ():
            if started := re.match(r"Starting subtest: (\S+)", line):
                subtest = started[1]
            if failed := bool(re.search(r"Failed assertion|^Subtest \S+: (FAIL|CRASH)", line)):
                os.killpg(run.pid, signal.SIGKILL)
                break
        watchdog.cancel()
        return f"{binary}@{subtest}" if failed or run.wait() not in (0, 77) else None


def hunt(mutants: list[Mutant], install: Install, run: Test) -> int:
    """Gives the number of mutants that survive."""
    binaries = re.findall(r"asahi_\w+", (BUILD / "igt-tests/test-list.txt").read_text())
    catchers, survivors = set(), 0

    for mutant in mutants:
        install(mutant)
        for test in dict.fromkeys([mutant["try"], *binaries]):
            if found := run(test):
                catchers.add(test)
                break
        survivors += not found
        print(f"{mutant.name}: {f'caught by {found}' if found else 'SURVIVED'}", flush=True)

    # A test that fails anyway has caught nothing.
    install(None)
    for test in sorted(catchers):
        if failure := run(test):
            sys.exit(f"{failure} fails with no mutant")
    return survivors


def hunt_in_shim(mutants: list[Mutant], work: Path) -> int:
    link = link_command()

    def install(mutant: Mutant | None) -> None:
        if mutant:
            build_shim(work, mutant, link)
        else:
            shutil.copy(BUILD / SHIM, work / SHIM)

    (work / SHIM).parent.mkdir(parents=True)
    shutil.copy(BUILD / "agxkit", work)
    return hunt(mutants, install, lambda test: first_failure(
        [str(work / "agxkit"), "sim", *model_options(test), "--"], test, str(work)))


def call(library: str, *words: object) -> None:
    """Runs a shell function of tools/vm/."""
    subprocess.run(["bash", "-ec", '. "$0"; "$@"', TOP / "tools/vm" / library, *map(str, words)],
                   check=True)


def hunt_in_vagx(mutants: list[Mutant], work: Path, text: str) -> int:
    """Builds a module for each mutant, and has one guest load them in turn."""
    sources, share = work / "kernel", work / "share"

    shutil.copytree(TOP / "kernel", sources)
    share.mkdir()
    for number, mutant in enumerate(mutants):
        source = work / mutant["file"]
        source.write_text(mutated_text(mutant))
        call("lib.sh", "make_module", "stock", f"{work.name}/out",
             f"M=/mnt/build/{work.name}/kernel", "KCFLAGS=-w -g0", "W=")
        shutil.copy(work / "out/vagx.ko", share / f"{number}.ko")
        source.write_text((TOP / mutant["file"]).read_text())

    subprocess.run([TOP / "tools/vm/run", "--share", share, sys.executable, "-B", HERE / "run.py",
                    "--in-guest", "--", text], cwd=TOP, check=False)
    if not (share / "survivors").exists():
        sys.exit("the guest did not finish its mutants")
    return int((share / "survivors").read_text())


def hunt_in_guest(mutants: list[Mutant]) -> None:
    share = Path("/run/share")

    def install(mutant: Mutant | None) -> None:
        call("guest.sh", "vagx_unload")
        call("guest.sh", "vagx_load",
             share / f"{mutants.index(mutant) if mutant else 'vagx'}.ko")

    def run(test: str) -> str | None:
        call("guest.sh", "serve_plainly", *model_options(test))
        return first_failure([], test, os.environ["TMPDIR"])

    (share / "survivors").write_text(str(hunt(mutants, install, run)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="", help="take the mutants whose name has it")
    parser.add_argument("--check", action="store_true", help="only check that each one applies")
    parser.add_argument("--in-guest", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    mutants = [mutant for name, mutant in read_mutants().items() if args.text in name]
    if not mutants:
        parser.error(f"no mutant's name has '{args.text}'")
    for mutant in mutants:
        mutated_text(mutant)

    of_vagx = [mutant for mutant in mutants if mutant["file"].startswith("kernel/")]
    of_shim = [mutant for mutant in mutants if mutant not in of_vagx]
    if args.check:
        print(f"{len(mutants)} mutants apply")
    elif args.in_guest:
        hunt_in_guest(of_vagx)
    else:
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            survivors = hunt_in_shim(of_shim, Path(folder)) if of_shim else 0
            survivors += hunt_in_vagx(of_vagx, Path(folder), args.text) if of_vagx else 0
        print(f"{len(mutants) - survivors} of {len(mutants)} mutants caught")
        sys.exit(survivors != 0)


if __name__ == "__main__":
    main()
