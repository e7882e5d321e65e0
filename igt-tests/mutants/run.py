# SPDX-License-Identifier: MIT
"""Puts each bug of mutants.ini into a copy of the shim, and expects the IGT suite to catch it."""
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

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
BUILD = Path(os.environ.get("AGXKIT_BUILD", TOP / "build")).resolve()
SHIM = "userspace/shim/libagxkit-shim.so"
BINARY_LIMIT_S = 600

# A header's bug reaches the shim through this file.
USERS = {"userspace/shared/vagx_order.h": "userspace/shim/node/scheduler.c"}


def read_mutants() -> dict[str, configparser.SectionProxy]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string((HERE / "mutants.ini").read_text())
    return {name: parser[name] for name in parser.sections()}


def mutated_text(mutant: configparser.SectionProxy) -> str:
    text = (TOP / mutant["file"]).read_text()
    if text.count(mutant["old"]) != 1:
        sys.exit(f"mutants.ini: [{mutant.name}]: `old` occurs {text.count(mutant['old'])} times "
                 f"in {mutant['file']}")
    return text.replace(mutant["old"], mutant["new"])


def link_command() -> list[str]:
    commands = subprocess.check_output(["ninja", "-C", BUILD, "-t", "commands", SHIM], text=True)
    return shlex.split(commands.splitlines()[-1])


def build_shim(work: Path, mutant: configparser.SectionProxy, link: list[str]) -> None:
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


def first_failure(work: Path, binary: str) -> str | None:
    """Stops the binary at its first subtest that neither passes nor skips."""
    timeout = ["--timeout", "2"] if binary == "asahi_hang" else []
    command = [str(work / "agxkit"), "sim", "--strict", "--reorder", "1", *timeout, "--",
               str(BUILD / "igt-tests" / binary)]

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace", start_new_session=True,
                          env={**os.environ, "IGT_PLAIN_OUTPUT": "1", "TMPDIR": str(work)}) as run:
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


def catcher(work: Path, binaries: list[str]) -> str | None:
    return next(filter(None, (first_failure(work, binary) for binary in binaries)), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="", help="take the mutants whose name has it")
    parser.add_argument("--check", action="store_true", help="only check that each one applies")
    args = parser.parse_args()
    mutants = [mutant for name, mutant in read_mutants().items() if args.text in name]
    if not mutants:
        parser.error(f"no mutant's name has '{args.text}'")
    for mutant in mutants:
        mutated_text(mutant)
    if args.check:
        print(f"{len(mutants)} mutants apply")
        return

    binaries = re.findall(r"asahi_\w+", (BUILD / "igt-tests/test-list.txt").read_text())
    link, caught = link_command(), 0
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        work = Path(folder)
        (work / SHIM).parent.mkdir(parents=True)
        shutil.copy(BUILD / "agxkit", work)
        shutil.copy(BUILD / SHIM, work / SHIM)

        passing: set[str] = set()
        for mutant in mutants:
            build_shim(work, mutant, link)
            found = catcher(work, sorted(binaries, key=lambda binary: binary != mutant["try"]))

            # A binary that fails anyway has caught nothing.
            if found and (binary := found.split("@")[0]) not in passing:
                shutil.copy(BUILD / SHIM, work / SHIM)
                if failure := first_failure(work, binary):
                    sys.exit(f"{failure} fails with no mutant")
                passing.add(binary)
            caught += bool(found)
            print(f"{mutant.name}: {f'caught by {found}' if found else 'SURVIVED'}", flush=True)

    print(f"{caught} of {len(mutants)} mutants caught")
    sys.exit(caught != len(mutants))


if __name__ == "__main__":
    main()
