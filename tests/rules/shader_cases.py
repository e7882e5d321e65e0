from scripts import INDEX, Case, kernel, triangle

LOAD = "device_load r2, du0, 0, format=i32, mask=1, slot=1\n"
ATOMIC = "device_atomic r2, r1, du0, 0.sx, atomic=add, coherent=%d\nwait"
IF_BELOW = INDEX + "mov_imm16 r0l, 0\nif_icmp r1, %d, icond=ult, nest=1\n%s\npop_exec nest=1\n"

CASES = [
    Case("missing-wait", kernel(LOAD + "iadd r3, r2, 1"),
         kernel(LOAD + "wait slot=1\niadd r3, r2, 1"),
         ["r2l is read before its wait on slot 1; at PC @kernel+8 (iadd r3, r2, 1); "
          "lanes 0xffffffff, from thread 0,0,0; in CDM word 0x00001012 at @cdm+0 (cdm_launch: "]),
    Case("too-many-registers", kernel("mov_imm32 r8, 0"), kernel("mov_imm32 r7, 0"),
         ["18 register halves are used, but 16 are declared; at PC @kernel+0 (mov_imm32 r8, 0)"]),
    Case("too-many-outputs", triangle("st_var r2, 2", "iadd r6l, r5, 2\nst_var r2, r6l"),
         triangle(), ["output word 4 is written, but 4 are declared",
                      "lane 2, vertex 2 of instance 0", "at @draw+0 (vdm_index_list: "]),
    Case("divergent-barrier", kernel(IF_BELOW % (40, "barrier")),
         kernel(IF_BELOW % (64, "barrier")),
         ["only 40 of the workgroup's 64 threads", "at PC @kernel+14 (barrier)",
          "lane 8, thread 40,0,0"]),
    Case("divergent-barrier", kernel(IF_BELOW % (32, "stop") + "barrier"),
         kernel(IF_BELOW % (64, "stop") + "barrier"),
         ["only 32 of the workgroup's 64 threads", "lane 0, thread 0,0,0"]),
    Case("atomic-coherence", kernel(ATOMIC % 3), kernel(ATOMIC % 1), ["needs coherent=1"]),
    Case("stack-too-large", kernel("stack_adjust 4"), kernel("stack_adjust 0"),
         ["no helper program"]),
]
