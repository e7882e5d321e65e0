# SPDX-License-Identifier: MIT
"""Compute commands that others have timed, as scripts in assembly, written from their accounts."""
from collections.abc import Sequence

FULL_BARRIER, NO_WAIT = 0xfffff, 0x80
CHAINS = 8
STEPS = 64  # in each trip of an arithmetic loop


def launches(code: Sequence[str], threads: int, workgroup: int, *, halves: int = 64,
             count: int = 1, flush: int = FULL_BARRIER, data_B: int = 0, stride_B: int = 0) -> str:
    """Each launch has in du0 the address of `data_B` bytes, `stride_B` after the last one's."""
    places = count if stride_B else 1
    launch = ["cdm_launch pipeline=@usc+{}", f"cdm_size x={threads} y=1 z=1",
              f"cdm_size x={workgroup} y=1 z=1", f"cdm_barrier flush={flush:#x}"]
    usc = ["at {}", "usc_uniform size_halves=4 address=@arguments+{}",
           "usc_shared layout=no_tile size_B=65536", "usc_shader code=@kernel unknown_10=3",
           f"usc_registers register_halves={halves}", "usc_no_preshader"]
    return "\n".join([
        "#agxkit [code kernel]", *code, "stop",
        f"#agxkit [words data {max(data_B, 4) + (places - 1) * stride_B}]",
        "#agxkit [words arguments]", *(f"u64 @data+{i * stride_B}" for i in range(places)),
        "#agxkit [usc usc]", *("\n".join(usc).format(64 * i, 8 * i) for i in range(places)),
        "#agxkit [words cdm]", *("\n".join(launch).format(64 * (i % places)) for i in range(count)),
        "cdm_terminate", "[require]", "GL >= 2.0", "[test]", "#agxkit submit compute @cdm", ""])


def loop(trips: int, body: Sequence[str]) -> list[str]:
    return ["mov_imm16 r0l, 0", "mov_imm32 r3, 0", f"mov_imm32 r4, {trips}",
            "if_icmp 0, 0, icond=eq, nest=1", "top:", *body, "iadd r3, r3, 1",
            "while_icmp r3, r4, icond=ult, nest=1", "jmp_any distance=top", "pop_exec nest=1"]


def arithmetic(form: str, chains: int, trips: int) -> list[str]:
    """`form` is an instruction in which {0} is a chain's register. r13 and r14 are constants."""
    return [*(f"mov_imm32 r{r}, 0x3f000000" for r in range(5, 15)),
            *loop(trips, [form.format(f"r{5 + i % chains}") for i in range(STEPS)])]


def branches(first_lanes: int, trips: int) -> list[str]:
    """Some lanes make 64 additions in each trip, and the rest 32."""
    def additions(first: int, count: int) -> list[str]:
        return [f"fadd r{first + i % CHAINS}, r{first + i % CHAINS}, 0.125" for i in range(count)]

    return ["get_sr r23, sr=52", f"mov_imm32 r22, {first_lanes}",
            *(f"mov_imm32 r{r}, 0x3fc00000" for r in range(5, 21)),
            *loop(trips, ["if_icmp r23, r22, icond=ult, nest=1", "jmp_none distance=other",
                          *additions(5, 64), "other:", "else_icmp 0, 0, icond=eq, nest=1",
                          "jmp_none distance=joined", *additions(13, 32), "joined:",
                          "pop_exec nest=1"])]


def streaming(threads: int, trips: int) -> list[str]:
    """Each trip loads eight words, a whole grid apart, and sums them."""
    words = range(6, 6 + CHAINS)
    loads = [line for r in words for line in (
        f"device_load r{r}, du0, r5, format=i32, mask=1", "iadd r5, r5, r14")]
    return ["get_sr r5, sr=80", f"mov_imm32 r14, {threads}", "mov_imm32 r2, 0",
            *loop(trips, [*loads, "wait", *(f"iadd r2, r2, r{r}" for r in words)])]


def congruential(trips: int, loads: bool) -> list[str]:
    """Steps a random number generator, from a word of memory or the thread's index, and stores."""
    start = ["device_load r2, du0, r1, format=i32, mask=1", "wait"] if loads else ["iadd r2, r1, 0"]
    steps = loop(trips, ["imad r2, r2, u0, u1"]) if trips else []
    return ["get_sr r1, sr=80", *start, *steps, "iadd r2, r2, 1",
            "device_store r2, du0, r1, format=i32, mask=1"]
