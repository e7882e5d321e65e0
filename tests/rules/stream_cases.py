from scripts import BARRIER, CALL, END, LAUNCH, Case, Ioctl, kernel, triangle

EMPTY_STREAM = """
VM_CREATE kernel_start=0x7000000000 kernel_end=0x7020000000 -> vm_id=vm
QUEUE_CREATE vm_id=vm priority=MEDIUM usc_exec_base=0x100000000 -> queue_id=queue
GEM_CREATE size=0x4000 flags=WRITEBACK -> handle=memory
VM_BIND vm_id=vm userptr=[{flags=READ|WRITE handle=memory range=0x4000 addr=0x100000000}]
WRITE handle=memory words=[0x600fffff 0x40000000 0]
SUBMIT queue_id=queue cmdbuf=[COMPUTE{cdm_ctrl_stream_base=0x100000000 cdm_ctrl_stream_end=%#x}]
"""


def ending_at(offset):
    return kernel(cdm=f"cdm_link target=@cdm+{offset}\nat {offset}\n" + BARRIER + END)


def drawing_at(offset):
    return triangle("[words draw]", f"[words draw 16384]\nat {offset}", "@draw+4",
                    f"@draw+{offset + 4}", "target=@draw", f"target=@draw+{offset}")


CASES = [
    Case("read-ahead", ending_at(15360), ending_at(15356),
         ["read-ahead of 1024 bytes crosses into the unmapped page @cdm+16384; "
          "0 bytes past the mapping @cdm+0-@cdm+16384; in CDM word 0x40000000 at @cdm+15364",
          "> link at @cdm+0; submit 1, compute command 1"]),
    Case("read-ahead", drawing_at(16000), drawing_at(15000),
         ["unmapped page @draw+16384", "at @draw+16000 (vdm_index_list", "> call at @vdm+"]),
    Case("stream-end", Ioctl(EMPTY_STREAM % 0x100000000), Ioctl(EMPTY_STREAM % 0x100000004),
         ["ends with the block at 0x100000004"]),
    Case("missing-return", kernel(cdm=BARRIER + CALL + END, callee=LAUNCH + END),
         kernel(cdm=BARRIER + CALL + END, callee=LAUNCH + "cdm_return"),
         ["at @callee+32 (cdm_terminate:", "> call at @cdm+4; submit 1"]),
    Case("missing-return", triangle("vdm_barrier returns", "vdm_terminate"), triangle(),
         ["at @draw+16 (vdm_terminate:", "; submit 1, render"]),
    Case("nested-call", kernel(cdm=CALL + END, callee=BARRIER + CALL),
         kernel(cdm=CALL + CALL + END),
         ["at @callee+4 (cdm_link: target=@callee+0 with_return)", "> call at @cdm+0; "],
         faults=True),
    Case("reserved-bits", kernel(cdm=LAUNCH + "u32 0x40000100 0"), kernel(),
         ["cdm_terminate has reserved bit 8 set", "at @cdm+32 (cdm_terminate:"]),
    Case("link-cycle", kernel(cdm=LAUNCH + CALL + "cdm_link target=@cdm"),
         kernel(cdm=LAUNCH + CALL + "cdm_link target=@cdm+64\nat 64\n" + END),
         ["the links form a cycle through @c", "GPU fault: timeout"], ["--timeout=0"], faults=True),
]
