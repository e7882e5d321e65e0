"""Caches, barriers and races. test_races.py has the benign ones, and captures."""
from harness import BUILD
from scripts import (BARRIER, CALL, END, INDEX, LAUNCH, Case, Ioctl, Program, edit, kernel,
                     triangle)

LOAD = "device_load r2, du0, r1, format=i32, mask=1\nwait\n"
STORE = "device_store r2, du0, r1, format=i32, mask=1\n"
COUNT = INDEX + LOAD + "iadd r2, r2, 100\n" + STORE
END_STREAM = "mov_imm32 r2, 0x40000000\ndevice_store r2, du2, %d, format=i32, mask=1"
CLEAR_SIZE = "mov_imm32 r2, 0\ndevice_store r2, du0, 1, format=i32, mask=1"
INDIRECT = ("cdm_launch pipeline=@usc mode=indirect_global\ncdm_indirect address=@data\n"
            "cdm_size x=1 y=1 z=1\n")


def barrier(mask):
    return "" if mask is None else f"cdm_barrier flush={mask:#x}\n"


def two_kernels(first, mask, second):
    """Both have `du2` at a PBE and a texture of the first row of @data."""
    script = kernel(first, LAUNCH + barrier(mask) + LAUNCH.replace("@usc", "@usc2") + END)
    usc = script[script.index("#agxkit [usc usc]"):script.index("#agxkit [words cdm")]
    image = ("dimension=2d channels=r32 type=uint width=64 height=1 linear_stride_B=256 "
             "address=@data")
    return edit(script, "u64 @data @cdm\n", "u64 @data @images\n", "[require]",
                f"#agxkit [code second]\n{second}\nstop\n#agxkit [words images]\n"
                f"pbe {image}\ntexture {image}\n"
                + edit(usc, "usc usc", "usc usc2", "@kernel", "@second") + "[require]")


AT_TEXEL = "get_sr r2, sr=80\nmov_imm32 r3, 0\nmov_imm32 r1, %d\n"
WRITE_IMAGE = AT_TEXEL % 0 + "image_store r2, 0, du2, r1, r4, dim=2d"
READ_IMAGE = AT_TEXEL % 24 + "texture_load r4, r2, _, du2, r1, r3l, _, dim=2d, mask=1\nwait"
WRITE_WORDS = INDEX + "iadd r2, r1, 100\n" + STORE


def two_draws(between):
    """The vertex shader stores the corners that it loads, as transform feedback might."""
    draw = "    vdm_link target=@draw with_return\n"
    return triangle("    st_var r0, 0", "device_store r0, du0, r5, format=i32, mask=15, shift=2\n"
                    "st_var r0, 0", draw, draw + between + draw)


FEEDBACK = "vdm_barrier unknown_5 unknown_6 unknown_8 unknown_11 unknown_20 %s\n"

AT_WORD = "imad r3l, r1, 4, 0\n"
PUT = INDEX + AT_WORD + "local_store r1, r3l, 0, format=i32, mask=1\n"
GET = "local_load r2, r3l, 0, format=i32, mask=1\n"
GET_MIRRORED = AT_WORD + "iadd r3l, 252, r3l.neg\n" + GET
SAME_WORD = "mov_imm16 r3l, 0\nlocal_store %s, r3l, 0, format=i32, mask=1\n"
READ_MIRRORED = "iadd r3, 63, r1.neg\ndevice_load r2, du0, r3, format=i32, mask=1\nwait\n" \
    "iadd r3, r1, 64\ndevice_store r2, du0, r3, format=i32, mask=1\n"
FENCE = "wait\nfence fence=memory\nbarrier\n"
QUIET = PUT + "barrier\n" + GET + "barrier\n"


def twice(code):
    return ("mov_imm16 r0l, 0\nmov_imm32 r4, 0\nagain: " + code + "iadd r4, r4, 1\n"
            "while_icmp r4, 2, icond=ult, nest=1\njmp_any distance=again\npop_exec nest=1\n"
            "barrier\n" + STORE)


SUM = "device_atomic _, r2, du0, 0.sx, atomic=add, coherent=1\n"
GET_OR_ZERO = ("mov_imm16 r0l, 0\nif_icmp r1, 40, icond=ult, nest=1\n" + GET_MIRRORED
               + "else_fcmp 0.0, 0.0, fcond=eq, nest=1\n%s\npop_exec nest=1\n")


def loop(turns, body):
    return (f"mov_imm16 r0l, 0\nmov_imm32 r7, 0\nmov_imm32 r6, {turns}\ntop:\n{body}"
            "iadd r7, r7, 1\nwhile_icmp r7, r6, icond=ult, nest=1\njmp_any distance=top\n"
            "pop_exec nest=1\n")


def workgroup_race(before, after):
    return Case("workgroup-race", kernel(before + after), kernel(before + "barrier\n" + after))


def after_many_pages(between):
    """Each unordered dispatch has its own record of the page that it reads."""
    script = two_kernels(INDEX + LOAD, between, WRITE_WORDS)
    return edit(script, "[words cdm 16384]\n", "[words cdm 16384]\n" + CALL * 180 + BARRIER,
                "cdm_return", LAUNCH * 100 + "cdm_return")


def all_memory(code):
    return edit(kernel(code), "size_B=256", "size_B=65536")


def in_groups(code):
    """Two workgroups, each of one SIMD group."""
    return kernel(code, "cdm_launch pipeline=@usc\ncdm_size x=64 y=1 z=1\ncdm_size x=32 y=1 z=1\n"
                  + END)


def ioctls(*lines):
    """`copy(to, from)` submits a command that copies one word of `memory` to another."""
    return Ioctl(SET_UP + "\n".join(lines) + "\n")


SET_UP = """
VM_CREATE kernel_start=0x7000000000 kernel_end=0x7020000000 -> vm_id=vm
QUEUE_CREATE vm_id=vm priority=MEDIUM usc_exec_base=0x100000000 -> queue_id=one
QUEUE_CREATE vm_id=vm priority=MEDIUM usc_exec_base=0x100000000 -> queue_id=two
GEM_CREATE size=0x4000 -> handle=code
GEM_CREATE size=0x4000 flags=WRITEBACK -> handle=memory
VM_BIND vm_id=vm userptr=[{flags=READ handle=code range=0x4000 addr=0x100000000}
                          {flags=READ|WRITE handle=memory range=0x4000 addr=0x200000000}]
WRITE handle=memory words=[40 41 42 1]
SYNCOBJ_CREATE -> handle=first
SYNCOBJ_CREATE -> handle=second
"""


def copy(to, source, queue="one", syncs="{handle=first}", in_syncs=0):
    at = 0x400 * (4 * to + source)
    return f"""
WRITE handle=code offset={at} words=[0x1012 {at + 0x100} 1 1 1 1 1 1 0x600fffff 0x40000000 0]
WRITE handle=code offset={at + 0x100} words=[0x0080001d {0x01000003 + (at >> 8)} 0x0000904d
    {0x02000c0d + (at << 16)} 0x018d0000 0x00880000]
WRITE handle=code offset={at + 0x200} words=[0x0f040905 0x0012c000 0x09450038 0xc0000f00
    0x00880012 8]
WRITE handle=code offset={at + 0x300} words=[{4 * to} 2 {4 * source} 2]
SUBMIT queue_id={queue} in_sync_count={in_syncs} syncs=[{syncs}] cmdbuf=[
    COMPUTE{{cdm_ctrl_stream_base={0x100000000 + at}
             cdm_ctrl_stream_end={0x100000024 + at}}}]"""


def reading_4_mib(*lines):
    """The copy's kernel becomes one in which each of 2^20 threads loads a word of `memory`."""
    return Ioctl(edit(
        ioctls(copy(1, 0), *lines), "0x4000 flags=WRITEBACK", "0x400000 flags=WRITEBACK",
        "memory range=0x4000", "memory range=0x400000", "1 1 1 1 1 1", "0x100000 1 1 32 1 1",
        "0x0f040905 0x0012c000 0x09450038 0xc0000f00", "0x04100572 0x0e241105 0x0012c000",
        "0x00880012 8", "0x00880038 8"))


def second_copy(to, source, waits=False):
    return copy(to, source, "two", "{handle=first} " * waits + "{handle=second}", int(waits))


def empty_draw(barrier_word):
    return ioctls(f"WRITE handle=code words=[{barrier_word} 0x60c00600 0 1 0xc0000000]",
                  "SUBMIT queue_id=one cmdbuf=[RENDER{vdm_ctrl_stream_base=0x100000000 width_px=1",
                  "    height_px=1 layers=1 utile_width_px=32 utile_height_px=32 samples=1}]")


def draw_from_word_3(queue, *in_syncs):
    """Submits a render that takes a draw's count from that word."""
    return f"""
WRITE handle=code words=[0x20000008 0x64000600 2 12 0xc0000000]
SUBMIT queue_id={queue} in_sync_count={len(in_syncs)} syncs=[{" ".join(in_syncs)}] cmdbuf=[
    RENDER{{vdm_ctrl_stream_base=0x100000000 vdm_barrier=NONE cdm_barrier=NONE {FRAME}}}]"""


def behind_own_compute(sync):
    return ioctls(copy(3, 0, syncs=sync), draw_from_word_3("one", sync))


def behind_two_fences(cdm_barrier):
    """One queue has a copy and then an empty render. The other waits for both of their fences."""
    return ioctls(copy(3, 0), "WRITE handle=code offset=0x80 words=[0xc0000000]",
                  "SUBMIT queue_id=one syncs=[{handle=second}] cmdbuf=[RENDER{",
                  f"    vdm_ctrl_stream_base=0x100000080 cdm_barrier={cdm_barrier} {FRAME}}}]",
                  draw_from_word_3("two", "{handle=second}", "{handle=first}"))


def behind_merged_fences(cdm_barrier):
    before, _, _ = behind_two_fences(cdm_barrier).rpartition("WRITE")
    return Ioctl(before + """
SYNCOBJ_HANDLE_TO_FD handle=first flags=EXPORT_SYNC_FILE -> fd=a
SYNCOBJ_HANDLE_TO_FD handle=second flags=EXPORT_SYNC_FILE -> fd=b
a: SYNC_MERGE fd2=b -> fence=both
SYNCOBJ_FD_TO_HANDLE handle=first flags=IMPORT_SYNC_FILE fd=both
""" + draw_from_word_3("two", "{handle=first}") + "\n")


def after_tiles(vdm_barrier):
    """A render's tiles run a copy to word 3, from which the next render takes a draw's count."""
    return ioctls(copy(3, 0).partition("SUBMIT")[0],
                  "WRITE handle=code words=[0x20000008 0x64000600 2 12 0xc0000000]",
                  "SUBMIT queue_id=one cmdbuf=[RENDER{vdm_ctrl_stream_base=0x100000010",
                  f"    flags=PROCESS_EMPTY_TILES bg.usc=0x3100 eot.usc=0x3100 {FRAME}}}",
                  f"    RENDER{{vdm_barrier={vdm_barrier} vdm_ctrl_stream_base=0x100000000",
                  f"    {FRAME}}}]")


FRAME = "width_px=1 height_px=1 layers=1 utile_width_px=32 utile_height_px=32 samples=1"
WAIT = "SYNCOBJ_WAIT handles=[first] timeout_nsec=+60s"
READ = "READ handle=memory count=1"
CHANGE = "WRITE handle=memory offset=4 words=[7]"
UNBIND = "VM_BIND vm_id=vm userptr=[{flags=UNBIND range=0x4000 addr=0x200000000}]"
FIRST = "by the dispatch at 0x100000400 of submit 1, compute command 1"
PASSED = ["[       OK ]"]


def client(case):
    """A case of userspace/shim/tests/hazard_test.c, which checks the report itself."""
    return Program([BUILD / "hazard-client", case])


CASES = [
    Case("stale-usc-cache", empty_draw(0x20000000), empty_draw(0x20000008), ["(vdm_index_list"]),

    Case("missing-barrier", kernel(COUNT, LAUNCH + LAUNCH + END),
         kernel(COUNT, LAUNCH + BARRIER + LAUNCH + END),
         ["the write of @data+0 and this read (shader load)", "at PC @kernel+4",
          "the other party is the shader store by the dispatch at @cdm+0 of submit 1, ",
          "lane 0, thread 0,0,0", "at @cdm+32 (cdm_launch"],
         options=["--waive=conflicting-stores"]),
    Case("missing-barrier", kernel(END_STREAM % 8, LAUNCH + "u32 0xffffffff"),
         kernel(END_STREAM % 9, LAUNCH + BARRIER + "u32 0xffffffff"),
         ["the write of @cdm+32 and this read (control stream)", "at @cdm+32 (cdm_terminate:"]),
    Case("missing-barrier", kernel(CLEAR_SIZE, LAUNCH + "cdm_barrier\n" + INDIRECT + END),
         kernel(CLEAR_SIZE, LAUNCH + BARRIER + INDIRECT + END),
         ["the write of @data+4", "at @cdm+36 (cdm_launch: "]),
    Case("missing-barrier", two_kernels(WRITE_IMAGE, None, READ_IMAGE),
         two_kernels(WRITE_IMAGE, 0xfffff, READ_IMAGE),
         ["the write of @data+0 and this read (texture read)", "the image write by the dispatch"]),
    Case("missing-barrier", two_kernels(INDEX + LOAD, None, WRITE_WORDS),
         two_kernels(INDEX + LOAD, 0x10, WRITE_WORDS),
         ["the read of @data+0 and this write (shader store)", "the shader load by the dispatch"]),
    Case("missing-barrier", after_many_pages(None), after_many_pages(0xfffff)),
    Case("missing-barrier", two_draws(""), two_draws(FEEDBACK % ""),
         ["the write of @corners+0 and this read", "the shader store by the draw at @draw+0"]),

    *(Case("weak-barrier", two_kernels(WRITE_WORDS, fails, INDEX + LOAD),
           two_kernels(WRITE_WORDS, works, INDEX + LOAD), [f"bits {fails:#x} are too few"])
      for fails, works in [(0x80, 0x88), (0x08, 0xa0), (0x1f, 0xc0), (0x18, 0x8f), (0x81, 0x17f),
                           (0x82, 0x160), (0x84, 0x83)]),
    Case("weak-barrier", two_kernels(WRITE_IMAGE, 0x160, READ_IMAGE),
         two_kernels(WRITE_IMAGE, 0x17f, READ_IMAGE), ["bits 0x160 are too few"]),
    Case("weak-barrier", two_kernels(INDEX + LOAD, 0x80, WRITE_WORDS),
         two_kernels(INDEX + LOAD, 0x1f, WRITE_WORDS), ["0x80 are too few between the read of"]),
    Case("weak-barrier", two_draws(FEEDBACK % ""),
         two_draws(FEEDBACK % "unknown_4 unknown_24 unknown_26"), ["bits 0x100960 are too few"],
         options=["--chip=G13D"]),

    Case("conflicting-stores", two_kernels(WRITE_WORDS, None, WRITE_WORDS),
         two_kernels(WRITE_WORDS, 0x10, WRITE_WORDS), ["the write of @data+0 and this write"]),
    Case("conflicting-stores", ioctls(copy(0, 1), second_copy(0, 2)),
         ioctls(copy(0, 1), second_copy(0, 2, waits=True)), [FIRST]),
    Case("conflicting-stores", kernel(INDEX + "device_store r1, du0, 0, format=i32, mask=1"),
         kernel(CLEAR_SIZE), ["by thread 31 of workgroup 0,0,0"], options=["--strict"]),

    Case("unordered-commands", ioctls(copy(0, 1), second_copy(2, 0)),
         ioctls(copy(0, 1), second_copy(2, 0, waits=True)),
         ["the write of 0x200000000 and this read", "the shader store " + FIRST, "; submit 2, "]),
    Case("unordered-commands", ioctls(copy(0, 1), second_copy(1, 2)),
         ioctls(copy(0, 1), WAIT, second_copy(1, 2)),
         ["the read of 0x200000004 and this write", "the shader load " + FIRST]),
    Case("unordered-commands", after_tiles("NONE"), after_tiles(1),
         ["the write of 0x20000000c and this read (indirect draw): vertices do not wait for the "
          "last render's tiles"]),
    Case("unordered-commands", behind_own_compute("{handle=first}"),
         behind_own_compute("{sync_type=TIMELINE_SYNCOBJ handle=first timeline_value=1}"),
         ["(indirect draw): the scheduler drops a binary in-sync from the same queue"]),
    Case("unordered-commands", behind_two_fences("NONE"), behind_two_fences(0),
         ["(indirect draw): the scheduler waits only for the last fence of each queue"]),
    Case("unordered-commands", behind_merged_fences("NONE"), behind_merged_fences(0),
         ["the write of 0x20000000c and this read (indirect draw)"]),
    *(Case("unordered-commands", client(breaks), client(keeps), PASSED) for breaks, keeps in [
        ("a_render_needs_a_barrier_behind_its_compute",
         "a_barrier_orders_a_render_behind_its_compute"),
        ("ending_first_is_luck", "a_wait_orders_a_render_behind_a_compute"),
        ("barriers_do_not_reach_another_queue", "a_wait_orders_a_render_behind_a_compute"),
        ("two_processes_need_a_fence", "an_implicit_fence_orders_two_processes")]),

    Case("unwaited-access", ioctls(copy(0, 1), READ), ioctls(copy(0, 1), WAIT, READ),
         ["the CPU touches 0x200000000", ", at ", "the shader store " + FIRST]),
    Case("overwritten-in-flight", ioctls(copy(0, 1), CHANGE, WAIT),
         ioctls(copy(0, 1), WAIT, CHANGE),
         ["the byte at 0x200000004 from 0x29 to 0x07", "the shader load " + FIRST]),
    Case("overwritten-in-flight", ioctls(copy(0, 1), "WRITE handle=code offset=0x408 words=[2]"),
         ioctls(copy(0, 1), "WRITE handle=code offset=0x440 words=[2]"),
         ["the fetch by submit 1, compute command 1"]),
    *(Case("overwritten-in-flight", reading_4_mib(change, WAIT), reading_4_mib(WAIT, change),
           [f"the byte at {0x200000000 + offset:#x} from 0x00 to 0x07"],
           ["--waive=unwritten-page"])
      for offset in (0x3ffc, 0x3ffffc)
      for change in [f"WRITE handle=memory offset={offset} words=[7]"]),
    Case("unbound-in-flight", ioctls(copy(0, 1), UNBIND), ioctls(copy(0, 1), WAIT, UNBIND),
         [FIRST]),
    Case("unbound-in-flight", client("an_unbind_under_a_running_job_is_named_twice"),
         client("an_unbind_after_a_wait_is_fine"), PASSED),

    Case("workgroup-race", kernel(PUT + GET_MIRRORED + STORE),
         kernel(PUT + "barrier\n" + GET_MIRRORED + STORE),
         ["offset 128 of workgroup memory", "the load at PC @kernel+", "by thread 31 of the",
          "lane 0, thread 32,0,0"]),
    Case("workgroup-race", kernel(PUT + SAME_WORD % "r1"),
         kernel(PUT + "barrier\n" + SAME_WORD % "r1"), ["the store at PC"]),
    Case("workgroup-race", all_memory(PUT + GET_MIRRORED + STORE),
         all_memory(PUT + "barrier\n" + GET_MIRRORED + STORE), ["the load at PC @kernel+"],
         options=["--waive=workgroup-memory"]),
    # A phase is not quiet if a jump leads to a store, and a quiet one hides nothing after it.
    Case("workgroup-race", kernel(twice(PUT + "barrier\n" + GET_MIRRORED)),
         kernel(twice(PUT + "barrier\n" + GET_MIRRORED + "barrier\n")), ["the store at PC"]),
    Case("missing-barrier", two_kernels(QUIET + INDEX + LOAD, None, WRITE_WORDS),
         two_kernels(QUIET + INDEX + LOAD, 0xfffff, WRITE_WORDS)),
    # The loaded value reaches memory by an atomic, past an `else`, and on a loop's next turn.
    workgroup_race(PUT, GET_MIRRORED + SUM),
    workgroup_race(PUT, GET_OR_ZERO % "mov_imm32 r2, 0" + STORE),
    workgroup_race(PUT, "mov_imm32 r2, 0\n" + loop(2, STORE + "wait\n" + GET_MIRRORED)),
    # Thousands of stores and loads come before those that race.
    workgroup_race(INDEX + "imad r3l, r1, 2, 128\n" + loop(
        1100, "local_store r1l, r3l, 0, format=i16, mask=1\n"
        "local_load r2l, r3l, 0, format=i16, mask=1\n")
        + "imad r3l, r1, 2, 0\nlocal_store r1l, r3l, 0, format=i16, mask=1\n",
        "iadd r3l, 126, r3l.neg\nlocal_load r2, r3l, 0, format=i16, mask=1\n" + STORE),
    Case("thread-race", kernel(WRITE_WORDS + READ_MIRRORED),
         kernel(WRITE_WORDS + FENCE + READ_MIRRORED), ["uses of @data+128", "the load at PC"]),
    Case("thread-race", in_groups(WRITE_WORDS + FENCE + READ_MIRRORED), in_groups(COUNT),
         ["by thread 31 of workgroup 0,0,0", "thread 32,0,0"]),
]
