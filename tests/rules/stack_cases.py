"""Stacks, with a helper program that has one of 32 bytes a lane for each core."""
from scripts import Case, edit, kernel, triangle


def ring(*doorbells):
    return "".join(f"jmp_doorbell 6\ndoorbell {number}\n" for number in doorbells)


# It knows the order of the model's requests: two to allocate, one to free, and the end.
HELPER = f"""#agxkit [code helper]
get_sr r1, sr=helper_arg_lo
get_sr r2, sr=helper_arg_hi
get_sr r3, sr=core
extr r1, r1, r2, 8
imad r1, r3, 4, r1
iadd r1, r1, 1
{ring(32)}stack_map r1, 0
{ring(48, 32, 49, 32)}stack_unmap r1, 0
{ring(48, 32)}stop
#agxkit [words stacks 16384]
u32 0
"""
TWICE = """mov_imm16 r0l, 0\nmov_imm32 r2, 0\ntop:\n%s\niadd r2, r2, 1
while_icmp r2, 2, icond=ult, nest=1\njmp_any distance=top\npop_exec nest=1\n"""


def helped(script, field, cfg=0):
    values = {"binary": "@helper+1", "data": "@stacks", "cfg": cfg}
    return HELPER + edit(script, "#agxkit submit", "".join(
        f"#agxkit set {field}.{name} {value}\n" for name, value in values.items())
        + "#agxkit submit")


def stacked(words, bucket):
    return helped(edit(kernel(f"stack_adjust {words}"), "usc_registers",
                       f"usc_registers spill_bucket={bucket}"), "compute.helper")


def preshaded(cfg):
    return "#agxkit [code before]\nstack_adjust 4\nstop\n" + helped(
        edit(kernel(), "usc_no_preshader", "usc_preshader code=@before", "cdm_launch",
             "cdm_launch preshader_halves=256"), "compute.helper", cfg)


def looping(code):
    return helped(triangle("    pixel_wait", TWICE % code + "pixel_wait", "unknown_13",
                           "unknown_13 spill_bucket=1"), "render.fragment_helper")


CASES = [
    Case("stack-too-large", stacked(9, 1), stacked(8, 1), ["36 bytes a lane, but the helper"]),
    Case("stack-set-up", stacked(8, 0), stacked(0, 0), ["spill_bucket is 0"]),
    Case("stack-set-up", preshaded(0), preshaded(0x10000), ["cfg lacks bit 16"]),
    Case("stack-set-up", looping("stack_adjust 4"), looping("stack_adjust 4\nstack_adjust 0xfffc"),
         ["a loop makes the stack again"]),
]
