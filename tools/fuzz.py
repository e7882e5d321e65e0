#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Builds the libFuzzer targets with clang, ASan and UBSan, makes their seeds and runs them.

It needs the ordinary build, and puts its own beside it. Inputs that reach new code are kept in
corpus/ there for the next run, and those that fail in findings/.
"""
import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from fuzz_captures import seed_capture, seed_decode, seed_ioctl
from paths import AGXKIT, BUILD, TOP

FUZZ_BUILD = BUILD.with_name(BUILD.name + "-fuzz")
SCRIPTS = sorted(path for folder in ("examples", "tests/fuzz")
                 for path in (TOP / folder).rglob("*.shader_test"))
INPUT_TIMEOUT_S = 20
MEMORY_MIB = 3072  # the model refuses a command past 2 GiB

# A target is judged by its own status. That of `agxkit sim` would count the rules that changed
# inputs break, and waiving those would keep the fuzzer out of the checker.
PASSED = "the-target-passed"


def run(*command: object, **env: str) -> str:
    done = subprocess.run([str(word) for word in command], cwd=TOP, env=os.environ | env,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout[-4000:]}")
    return done.stdout


def seed_isa(folder: Path) -> None:
    """One sample of each opcode that the compiler emits for the scripts, as code and as text."""
    listings = "".join(run(AGXKIT, "compile", script) for script in SCRIPTS
                       if " shader]" in script.read_text())
    for code, text, opcode in re.findall(r"^ *\w+: (\w+) +((\w+).*)", listings, re.M):
        (folder / f"{opcode}.bin").write_bytes(bytes.fromhex(code))
        (folder / f"{opcode}.s").write_text(f"top: {text} # \njmp_any distance=top\n.bytes {code}")


def seed_jit(folder: Path) -> None:
    """Any bytes choose a program."""
    for number in range(8):
        (folder / str(number)).write_bytes(random.Random(number).randbytes(16 * (1 + number)))


def seed_model(folder: Path) -> None:
    run(AGXKIT, "sim", "--", BUILD / "tests/fuzz/model-seeds", folder, *SCRIPTS)


def seed_script(folder: Path) -> None:
    """The scripts, and one for each command, made from the form that the reader has for it."""
    for number, script in enumerate(SCRIPTS):
        shutil.copy(script, folder / f"script-{number}")
    sources = "".join(path.read_text() for path in sorted((TOP / "userspace/script").glob("*.c")))
    for number, form in enumerate(re.findall(r'\{ "([^"[]+)",\s+run_', sources)):
        command = re.sub(r"[A-Z][A-Z0-9_]*(:\w|\.\.\.)?", "1", form)
        (folder / f"command-{number}").write_text(f"[require]\nGL >= 3.3\n[test]\n{command}\n")


def seed_spirv(folder: Path) -> None:
    for number, module in enumerate(sorted(BUILD.rglob("*.spv"))):
        if module.stat().st_size <= TARGETS["spirv"].max_input_B:
            shutil.copy(module, folder / str(number))


@dataclass
class Target:
    seed: Callable[[Path], None]
    max_input_B: int
    launcher: tuple[str | Path, ...] = ()
    input_cost: int = 1  # each input counts as so many of --runs


TARGETS = {
    "capture": Target(seed_capture, 48 << 10,
                      (AGXKIT, "sim", "--threads=1", "--timeout=0.05", "--")),
    "decode": Target(seed_decode, 4 << 10),
    "ioctl": Target(seed_ioctl, 4 << 10),
    "isa": Target(seed_isa, 256),
    "jit": Target(seed_jit, 512, input_cost=150),
    "model": Target(seed_model, 24 << 10),
    "script": Target(seed_script, 8 << 10),
    "spirv": Target(seed_spirv, 20 << 10),
}


def build(names: list[str]) -> None:
    if not (FUZZ_BUILD / "build.ninja").exists():
        flags = "-fsanitize=fuzzer-no-link -fno-sanitize-recover=all -gline-tables-only"
        cache = "ccache " if shutil.which("ccache") else ""
        run("meson", "setup", FUZZ_BUILD, "-Dfuzz=true", "-Db_sanitize=address,undefined",
            "-Db_lundef=false", "-Doptimization=1", "-Ddebug=false", f"-Dc_args={flags}",
            f"-Dcpp_args={flags}", CC=f"{cache}clang", CXX=f"{cache}clang++")
    run(TOP / "tools/uapi-headers", FUZZ_BUILD / "uapi")
    run("ninja", "-C", FUZZ_BUILD, *(f"tests/fuzz/fuzz-{name}" for name in names))


def prepare(name: str) -> list[Path]:
    """Gives the folders of the corpus and the seeds."""
    corpus, seeds = FUZZ_BUILD / "corpus" / name, FUZZ_BUILD / "seeds" / name
    shutil.rmtree(seeds, ignore_errors=True)
    for folder in corpus, seeds, FUZZ_BUILD / "findings":
        folder.mkdir(parents=True, exist_ok=True)
    TARGETS[name].seed(seeds)
    if not any(seeds.iterdir()):
        sys.exit(f"{name} has no seeds")
    return [corpus, seeds]


def fuzz(name: str, args: argparse.Namespace) -> bool:
    corpus, seeds = prepare(name)
    if args.runs:  # the same inputs each time, as far as the target is deterministic
        corpus = seeds
    limit = ([f"-runs={args.runs // TARGETS[name].input_cost}", "-seed=1"] if args.runs
             else [f"-max_total_time={args.seconds}"])
    log = FUZZ_BUILD / f"{name}.log"
    start = time.monotonic()
    with log.open("w") as out:
        process = subprocess.Popen(
            [*TARGETS[name].launcher, "sh", "-c", f'"$@" && echo {PASSED}', "sh",
             FUZZ_BUILD / f"tests/fuzz/fuzz-{name}", *limit, "-print_final_stats=1",
             f"-max_len={TARGETS[name].max_input_B}", f"-timeout={INPUT_TIMEOUT_S}",
             f"-rss_limit_mb={MEMORY_MIB}", f"-artifact_prefix={FUZZ_BUILD}/findings/{name}-",
             *dict.fromkeys([corpus, seeds])],
            stdout=out, stderr=out, env=os.environ | {"UBSAN_OPTIONS": "print_stacktrace=1"})
        usage = os.wait4(process.pid, 0)[2]
    text = log.read_text(errors="replace")
    if PASSED not in text.splitlines():
        print(f"{name}: a finding; all of it is in {log}\n{text[-6000:]}", flush=True)
        return False
    inputs = re.findall(r"number_of_executed_units: (\d+)", text)[-1]
    edges = re.findall(r" cov: (\d+)", text)[-1]
    print(f"{name}: no finding in {inputs} inputs, {time.monotonic() - start:.0f} s "
          f"({usage.ru_utime + usage.ru_stime:.0f} s of processor time); {edges} edges", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target (600)")
    parser.add_argument("--runs", type=int, help="try this many inputs instead, from the seeds")
    parser.add_argument("--jobs", "-j", type=int, default=os.cpu_count())
    args = parser.parse_args()
    for name in set(args.names) - set(TARGETS):
        parser.error(f"no target '{name}'")

    names = args.names or list(TARGETS)
    build(names)
    with ThreadPoolExecutor(args.jobs) as pool:
        return 0 if all(list(pool.map(lambda name: fuzz(name, args), names))) else 1


if __name__ == "__main__":
    sys.exit(main())
