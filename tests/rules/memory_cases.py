from harness import BUILD
from scripts import BARRIER, END, INDEX, LAUNCH, Case, Ioctl, Program, edit, kernel

READ_THEN_WRITE = INDEX + ("device_load r2, du0, r1, format=i32, mask=1\nwait\n"
                           "device_store r2, du0, r1, format=i32, mask=1")
END_STREAM = "mov_imm32 r2, 0x40000000\ndevice_store r2, du2, %d, format=i32, mask=1"
CLEAR_SIZE = "mov_imm32 r2, 0\ndevice_store r2, du0, 1, format=i32, mask=1"
INDIRECT = ("cdm_launch pipeline=@usc mode=indirect_global\ncdm_indirect address=@data\n"
            "cdm_size x=1 y=1 z=1\n")
STORE_AT = INDEX + "imad r2l, r1, %d, 0\nlocal_store r1, r2l, 0, format=i32, mask=1"
LOAD = INDEX + "device_load r3, du0, r1, format=i32, mask=1\nwait"
STORE_BELOW = INDEX + ("imad r2l, r1, 4, 0\nmov_imm16 r0l, 0\nif_icmp r1, %d, icond=ult, nest=1\n"
                       "local_store r1, r2l, 0, format=i32, mask=1\npop_exec nest=1\n"
                       "local_load r3, r2l, 0, format=i32, mask=1")
STACK = ("[require]\nGLSL >= 4.30\n[compute shader]\n#version 430\nlayout(local_size_x = 1) in;\n"
         "layout(binding = 0) buffer Out { uint word; };\nuniform int from, to;\n"
         "void main() { uint words[200]; words[to] = 1u; word = words[from]; }\n"
         "[test]\nssbo 0 4\nuniform int from %d\nuniform int to 0\ncompute 1 1 1\n")
PASSED = ["[       OK ]"]


def client(case):
    """A case of userspace/shim/tests/hazard_test.c, which checks the report itself."""
    return Program([BUILD / "hazard-client", case])


CASES = [
    Case("missing-barrier", kernel(READ_THEN_WRITE, LAUNCH + LAUNCH + END),
         kernel(READ_THEN_WRITE, LAUNCH + BARRIER + LAUNCH + END),
         ["the write of @data+0 and this read (shader load)", "at PC @kernel+4",
          "the other party is the dispatch at @cdm+0 of submit 1, ", "at @cdm+32 (cdm_launch"]),
    Case("missing-barrier", kernel(END_STREAM % 8, LAUNCH + "u32 0xffffffff"),
         kernel(END_STREAM % 9, LAUNCH + BARRIER + "u32 0xffffffff"),
         ["the write of @cdm+32 and this read (control stream)", "at @cdm+32 (cdm_terminate:"]),
    Case("missing-barrier", kernel(CLEAR_SIZE, LAUNCH + "cdm_barrier\n" + INDIRECT + END),
         kernel(CLEAR_SIZE, LAUNCH + BARRIER + INDIRECT + END),
         ["the write of @data+4", "at @cdm+36 (cdm_launch: "]),
    *(Case("unordered-commands", client(name),
           client("a_barrier_orders_a_render_behind_its_compute"), PASSED)
      for name in ["a_render_needs_a_barrier_behind_its_compute",
                   "ending_first_is_luck_unless_the_client_waits",
                   "barriers_do_not_reach_another_queue"]),
    Case("unbound-in-flight", client("an_unbind_under_a_running_job_is_named_twice"),
         client("an_unbind_after_a_wait_is_fine"), PASSED),
    Case("unbound-in-flight", client("an_unbind_needs_a_wait_even_if_the_job_has_ended"),
         client("an_unbind_after_a_wait_is_fine"), PASSED),
    Case("out-of-bounds", kernel(STORE_AT % 7), kernel(STORE_AT % 4),
         ["offset 256 is past the 256 bytes of workgroup memory", "lane 5, thread 37,0,0"]),
    Case("unwritten-page", edit(kernel(LOAD), "\n    u32 1\n", "\n"), kernel(LOAD),
         ["read of @data+0 (shader load), in a page that was never", "lane 0, thread 0,0,0"]),
    Case("unwritten-private", kernel(STORE_BELOW % 50), kernel(STORE_BELOW % 64),
         ["offset 200 of workgroup memory, which was never written", "lane 18, thread 50,0,0"]),
    Case("unwritten-private", STACK % 1, STACK % 0, ["offset 4 of the stack", "(stack_load "]),
    Case("uapi-reliance", Ioctl("GEM_CREATE size=0x4000 pad=1"), Ioctl("GEM_CREATE size=0x4000"),
         ["padding that is not zero"]),
]
