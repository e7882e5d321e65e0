"""What the cases of the checker's rules are made of, and how one is run."""
import json
import re
from dataclasses import dataclass

from harness import TOP, agxkit

TRIANGLE = (TOP / "examples/bare/triangle.shader_test").read_text()

KERNEL = """
#agxkit [code kernel]
{code}
    stop
    trap
#agxkit [words data 16384]
    u32 1
#agxkit [words arguments]
    u64 @data @cdm
#agxkit [usc usc]
    usc_uniform size_halves=8 address=@arguments
    usc_shared enable layout=no_tile size_B=256
    usc_shader code=@kernel
    usc_registers register_halves=16
    usc_no_preshader
#agxkit [words cdm 16384]
{cdm}
#agxkit [words callee]
{callee}
#agxkit [words places]
    u64 @kernel @data @cdm @callee @usc
[require]
GL >= 2.0
[test]
#agxkit dump uint @places 10
#agxkit submit compute @cdm
"""
LAUNCH = "cdm_launch pipeline=@usc\ncdm_size x=64 y=1 z=1\ncdm_size x=64 y=1 z=1\n"
LAUNCH_B = 32
BARRIER = "cdm_barrier flush=0xfffff\n"
END = "cdm_terminate\n"
CALL = "cdm_link target=@callee with_return\n"
INDEX = "get_sr r1, sr=80\n"


def kernel(code="", cdm=LAUNCH + END, callee="cdm_return"):
    return KERNEL.format(code=code, cdm=cdm, callee=callee)


def edit(text, *changes):
    """Replaces the first of each old text by the new one that follows it."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text


def triangle(*changes):
    return edit(TRIANGLE, *changes).replace(
        "[require]", "#agxkit [words places]\nu64 @place @corners @vdm @draw @state\n[require]"
    ).replace("[test]", "[test]\n#agxkit dump uint @places 10")


def controls(fields):
    """A change to both of the triangle's control words."""
    return "\n    ".join(["ppp_control pass_type=opaque"] * 2), f"ppp_control {fields}\n" * 2


def setting(field, value):
    """A change to a field of the triangle's render command."""
    return "#agxkit submit", f"#agxkit set render.{field} {value}\n#agxkit submit"


class Ioctl(str):
    """A script for `agxkit ioctl`. Plain text is one for `agxkit run`."""


class Program(list):
    """A command line for `agxkit sim`."""


@dataclass
class Case:
    rule: str
    breaks: object
    keeps: object
    says: list = ()  # parts of the output, with addresses as `run` names them
    options: list = ()
    faults: bool = False  # the job faults too


@dataclass
class Outcome:
    status: int
    findings: list
    output: str

    @property
    def reports(self):
        return re.findall(r"^agxkit: ((?:GPU fault|broken rule|trace)\b.*)", self.output, re.M)


def name_addresses(script, output):
    """Writes each address as an offset in the block that the script's `places` lists."""
    words = [int(word) for line in output.splitlines() if line.startswith("@places")
             for word in line.split()[1:]]
    names = "".join(re.findall(r"\[words places\]\s+u64 (.*)", str(script))).split()
    bases = dict(zip(names, (low | high << 32 for low, high in zip(words[::2], words[1::2]))))

    def name(match):
        offsets = {name: int(match[0], 16) - base for name, base in bases.items()}
        return next((f"{name}+{offset}" for name, offset in offsets.items()
                     if 0 <= offset < 2 * 16384), match[0])

    return re.sub(r"\b0x[0-9a-f]+", name, output)


def run(tmp_path, script, *options):
    findings = tmp_path / "findings.json"
    options = ["--threads=1", "--findings-json", findings, *options]
    if isinstance(script, Program):
        done = agxkit("sim", *options, "--", *script, status=None)
    else:
        (tmp_path / "script").write_text(script)
        done = agxkit("ioctl" if isinstance(script, Ioctl) else "run", *options,
                      tmp_path / "script", status=None)
    return Outcome(done.returncode, json.loads(findings.read_text())["findings"],
                   name_addresses(script, done.stdout + done.stderr))
