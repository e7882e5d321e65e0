from scripts import INDEX, Case, Ioctl, edit, kernel

STORE_AT = INDEX + "imad r2l, r1, %d, 0\nlocal_store r1, r2l, 0, format=i32, mask=1"
LOAD_AT = STORE_AT % 4 + "\nbarrier\nimad r2l, r1, %d, 0\n" \
    "local_load r3, r2l, 0, format=i32, mask=1"
LOAD = INDEX + "device_load r3, du0, r1, format=i32, mask=1\nwait"
COPY = LOAD + "\n%s\ndevice_store r4, du0, r1, format=i32, mask=1"
EITHER = ("mov_imm16 r0l, 0\nif_icmp r1, 99, icond=ugt, nest=1\nmov_imm32 r3, 0\n"
          "pop_exec nest=1\n%s")
STORE_BELOW = INDEX + ("imad r2l, r1, 4, 0\nmov_imm16 r0l, 0\nif_icmp r1, %d, icond=ult, nest=1\n"
                       "local_store r1, r2l, 0, format=i32, mask=1\npop_exec nest=1\n"
                       "local_load r3, r2l, 0, format=i32, mask=1")
STACK = ("[require]\nGLSL >= 4.30\n[compute shader]\n#version 430\nlayout(local_size_x = 1) in;\n"
         "layout(binding = 0) buffer Out { uint word; };\nuniform int from, to;\n"
         "void main() { uint words[200]; words[to] = 1u; word = words[from]; }\n"
         "[test]\nssbo 0 4\nuniform int from %d\nuniform int to 0\ncompute 1 1 1\n")


def unwritten(code):
    return edit(kernel(code), "\n    u32 1\n", "\n")


def load_far(first_word):
    """Only the first page of 1 MiB has been written."""
    return edit(kernel(LOAD + f"\nmov_imm32 r2, {first_word}\niadd r1, r1, r2\n" +
                       LOAD.removeprefix(INDEX)), "data 16384", "data 1048576")


def load_pairs(stored_mask):
    return edit(kernel(INDEX + "imad r2l, r1, 8, 0\nmov_imm32 r4, 1\nmov_imm32 r5, 2\n"
                       f"local_store r4, r2l, 0, format=i32, mask={stored_mask}\n"
                       "local_load r4, r2l, 0, format=i32, mask=3"), "x=64", "x=32", "x=64", "x=32")


CASES = [
    Case("workgroup-memory", kernel(STORE_AT % 8), kernel(STORE_AT % 4),
         ["a store at offset 256 passes the workgroup's 256 bytes", "lane 0, thread 32,0,0"]),
    Case("out-of-bounds", kernel(LOAD_AT % 8), kernel(LOAD_AT % 4),
         ["offset 256 is past the 256 bytes of workgroup memory", "lane 0, thread 32,0,0"]),
    Case("unwritten-page", unwritten(LOAD), kernel(LOAD),
         ["read of @data+0 (shader load), in a page that was never", "lane 0, thread 0,0,0"]),
    Case("unwritten-page", unwritten(COPY % "iadd r4, r3, 1"),
         unwritten(COPY % "bitop r4, r3, 0, logic=mov")),
    Case("unwritten-page", unwritten(COPY % EITHER % "iadd r4, r3, 1"),
         unwritten(COPY % EITHER % "bitop r4, r3, 0, logic=mov")),
    Case("unwritten-private", kernel(STORE_BELOW % 50), kernel(STORE_BELOW % 64),
         ["offset 200 of workgroup memory, which was never written", "lane 18, thread 50,0,0"]),
    *(Case("unwritten-page", load_far(word), load_far(64), ["in a page that was never"])
      for word in (0x4000, 0x20000)),
    Case("unwritten-private", load_pairs(1), load_pairs(3), ["offset 4 of workgroup memory"]),
    Case("unwritten-private", STACK % 1, STACK % 0, ["offset 4 of the stack", "(stack_load "]),
    Case("uapi-reliance", Ioctl("GEM_CREATE size=0x4000 pad=1"), Ioctl("GEM_CREATE size=0x4000"),
         ["padding that is not zero"]),
]
