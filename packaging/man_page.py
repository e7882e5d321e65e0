# SPDX-License-Identifier: MIT
"""Usage: man_page.py PROGRAM. Prints agxkit(1), made from the program's own --help."""
import os
import re
import subprocess
import sys

# Wide enough that argp puts each option and each paragraph on one line.
HELP_FORMAT = "rmargin=2000,opt-doc-col=80,no-dup-args-note"
ARGP_OWN = ("--help", "--usage")


def ask(*arguments: str) -> str:
    return subprocess.run([os.path.abspath(sys.argv[1]), *arguments], check=True, text=True,
                          stdout=subprocess.PIPE,
                          env={**os.environ, "ARGP_HELP_FMT": HELP_FORMAT, "LC_ALL": "C"}).stdout


def text(line: str) -> str:
    """Escapes a line for roff, and sets `code` in bold."""
    line = line.strip().replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub(r"`([^`]*)`", r"\\fB\1\\fR", line)


def print_help(lines: list[str]) -> None:
    for line in filter(str.strip, lines):
        item = re.fullmatch(r" +(\S.*?)(?: {2,}(.*))?", line)
        if not item:
            print(".PP", text(line), sep="\n")
        elif not item[1].endswith(ARGP_OWN):
            print(".TP", text(f"`{item[1]}`"), text(item[2] or ""), sep="\n")


def main() -> None:
    usage, *overview = ask("--help").splitlines()
    print(f'.TH AGXKIT 1 "" "{ask("--version").strip()}"', ".nh", ".ad l", sep="\n")
    print(".SH NAME", r"agxkit \- test and bring up the Apple G13 GPU", sep="\n")
    print(".SH SYNOPSIS", text(usage.removeprefix("Usage:")), ".SH DESCRIPTION", sep="\n")
    print_help(overview)
    print(".SH COMMANDS")
    for command in re.findall(r"^  (\S+)  ", "\n".join(overview), re.MULTILINE):
        usage, *rest = ask(command, "--help").splitlines()
        print(".SS", text(usage.removeprefix("Usage:")), sep="\n")
        print_help(rest)
    print('.SH "SEE ALSO"', text("The manual, in `share/doc/agxkit` under the prefix."), sep="\n")


if __name__ == "__main__":
    main()
