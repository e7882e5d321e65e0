from scripts import INDEX, Case, edit, kernel, triangle

LOAD = "device_load r2, du0, 0, format=i32, mask=1, slot=1\n"
STORE = "device_store r1, du0, r1, format=i32, mask=1\n"
ATOMIC = "device_atomic r2, r1, du0, 0.sx, atomic=add, coherent=%d\nwait"
IF_BELOW = INDEX + "mov_imm16 r0l, 0\nif_icmp r1, %d, icond=ult, nest=1\n%s\npop_exec nest=1\n"
ELSE = "else_fcmp 0.0, 0.0, fcond=eq, nest=1\n"
TWICE = """mov_imm16 r0l, 0\nmov_imm32 r7, 0\ntop:\n%s\niadd r7, r7, 1
while_icmp r7, 2, icond=ult, nest=1\njmp_any distance=top\npop_exec nest=1\n"""

IMAGE = "dimension=2d tiling=linear channels=r32 type=uint width=64 height=2 address=@data " \
        "linear_stride_B=256"
FETCH = "texture_load r4, r2, _, _, 0, 0, _, dim=2d, mask=1%s\nwait\n"
READ_BACK = FETCH % ", writable=1"
POSITION = INDEX + "get_sr r2, sr=80\nmov_imm32 r3, 0\n"
PBE_STORE = "image_store r2, 0, _, 1, r4, dim=2d\n"
WRITE = POSITION + PBE_STORE
ADD = POSITION + "device_atomic _, r1, du0, r1, atomic=add, coherent=1\nwait\n"
IMAGE_FENCES = "".join(f"fence fence=image_{n}\n" for n in (1, 2, 3, 4))
ATOMIC_FENCES = f"fence fence=memory\nfence fence=memory_2\n{IMAGE_FENCES}fence fence=to_texture\n"
DESCRIPTORS = f"""#agxkit [words descriptors]
texture {IMAGE}
pbe {IMAGE}
sampler
"""
BIND = "usc_texture count=2 address=@descriptors\nusc_sampler count=1 address=@descriptors+48\n"

WAIT_AND_STORE = "pixel_wait 12\nst_tile r1, 255, _, format=i32, mask=1\n"
TEST = "pixel_wait 1\nsample_mask 255, 255\n"
KILL = "get_sr r2l, sr=global_x\nbitop r2l, r2l, 1, logic=and\nsample_mask r2l, 0\n"
KILL_LATER = "sample_mask r7l, 0\n"  # nothing in the first turn of TWICE, and then sample 0
ITER = "iter r2, 0, _, channels=2%s\n"
SAMPLE = "texture_sample r4, r2, _, _, 0, 0, _, dim=2d, mask=1%s\nwait\n"


def with_images(code, samplers="compact_4"):
    return DESCRIPTORS + edit(kernel(code), "usc_shared", BIND + "usc_shared",
                              "cdm_launch", f"cdm_launch samplers={samplers}")


def with_preshader(code, main=""):
    return f"#agxkit [code before]\n{code}\nstop\ntrap\n" + edit(
        kernel(main), "usc_no_preshader", "usc_preshader code=@before")


def fragment(code):
    """The triangle, with this fragment shader, two coefficients and an image."""
    tests = "sample_mask" in code or "zs_emit" in code
    kind = "translucent_punch_through" if tests else "translucent"
    script = triangle(
        "    pixel_wait 12\n    st_tile r1, 255, _, format=i32, mask=1\n", code,
        "register_halves=8 unknown_13", "register_halves=16 unknown_13",
        "usc_shared enable", BIND + "usc_shared enable",
        "usc_fragment early_z", "usc_fragment" + " early_z" * (not tests),
        "pipeline=@fragment",
        "pipeline=@fragment samplers=compact_4 cf_binding_count=1 cf_bindings=@bindings",
        "ppp_output_select", "ppp_output_select varyings", "#agxkit [words state]",
        "#agxkit [usc bindings]\ncf_header slot_count=1 register_count=2\n"
        "cf_binding components=1 shade_model=linear\n"
        "#agxkit [words data 16384]\nu32 1\n" + DESCRIPTORS + "#agxkit [words state]")
    return script.replace("pass_type=opaque", f"pass_type={kind} no_triangle_merging")


def twins(rule, build, text, bad, good, *says):
    """Both scripts come from one text, with a gap for what differs."""
    return Case(rule, build(text % bad), build(text % good), says)


CASES = [
    twins("missing-wait", kernel, LOAD + "%s\niadd r3, r2, 1", "wait slot=0", "wait slot=1",
          "r2l is read before its wait on slot 1", "at PC @kernel+10 (iadd r3, r2, 1)",
          "the instruction at PC @kernel+0 (device_load r2, "),
    twins("missing-wait", kernel, LOAD + "mov_imm16 %s, 0", "r2h", "r3l", "r2h is overwritten"),
    # No lane takes the jump that skips the wait, so only a proof can find it.
    twins("missing-wait", kernel,
          LOAD + "%s\n" + IF_BELOW % (64, "jmp_none distance=end\nwait slot=1\nend:")
          + "iadd r3, r2, 1", "", "wait slot=1", "r2l is read"),
    twins("missing-wait", kernel, TWICE % ("%s\niadd r3, r2, 1\nwait slot=1\n" + LOAD), "",
          "wait slot=1", "r2l is read"),
    twins("scoreboard-overflow", kernel,
          "".join(f"device_load r{2 + n // 2}{'lh'[n % 2]}, du0, 0, format=i16, mask=1\n"
                  for n in range(8)) + "device_load r7, du0, 0, format=i32, mask=1, slot=%d",
          0, 1, "8 messages may already be in flight on slot 0", "at PC @kernel+64"),
    twins("scoreboard-overflow", kernel, INDEX + "%s", STORE * 9, TWICE % (STORE * 8)),
    twins("barrier-before-wait", kernel, INDEX + STORE + "%s\nfence fence=memory", "", "wait",
          "the instruction at PC @kernel+4 (device_store "),
    twins("barrier-before-wait", kernel, INDEX + "%sbarrier", STORE, LOAD),
    twins("barrier-before-wait", kernel, INDEX + TWICE % ("barrier\n" + STORE + "%s"), "", "wait"),

    twins("discarded-register", kernel, INDEX + "iadd r2, r1%s, 1\niadd r3, r1.discard, 2",
          ".discard", ".cache", "r1l is read after a .discard", "at PC @kernel+12",
          "the instruction at PC @kernel+4 "),
    twins("discarded-register", kernel, INDEX + TWICE % "iadd %s, r1.discard, 1", "r2", "r1"),
    twins("discarded-register", kernel, IF_BELOW % (9, "iadd r1, r1.discard, 1\n%s")
          + "iadd r2, r1, 1", "", ELSE + "mov_imm32 r1, 0", "in lanes that were inactive"),
    twins("discarded-register", kernel,
          IF_BELOW % (9, "iadd r1, r1.discard, 1\n" + ELSE + "iadd r1, %s, 1"), "r1", "u0"),
    twins("discarded-register", fragment, "mov_imm32 r4, 0\nfadd r5, r4.discard, r4\n"
          "fadd r5, r4, r5\n%s" + WAIT_AND_STORE, ITER % "", ""),
    twins("clobbered-register", with_images, POSITION + "mov_imm32 r7, 0\n" + FETCH % ""
          + "iadd r1, %s, 1", "r7", "r4", "r7l is read after a texture read spoiled it"),
    twins("nesting-counter-unset", kernel, "mov_imm16 %s, 0\npop_exec nest=1", "r0h", "r0l"),

    twins("iter-forwarding", fragment, "iter %s, 0, _, channels=1, elide=1\n" + ITER % ""
          + WAIT_AND_STORE, "r1", "r4", "both use r1l", "(mov_imm32 r1, "),
    twins("iter-forwarding", fragment, "iter r4, 0, _, channels=1, elide=1\n" + ITER
          + "fadd r1, r4, r4\n" + WAIT_AND_STORE, ", elide=1", "", "both use r4l"),
    twins("iter-forwarding", fragment, ITER % ", forward=1" + "%s" + WAIT_AND_STORE,
          "fadd r4, r2, r2\n", SAMPLE % "", "r2l was forwarded"),
    twins("iter-forwarding", fragment, ITER + WAIT_AND_STORE,
          ", forward=1, elide=1", ", elide=1", "both forward and elide"),
    twins("helpers-killed", fragment, ITER + "dfdx r4, r2, kill=1\n" + WAIT_AND_STORE,
          ", kill=1", "", "(dfdx r4, r2, kill=1)", "(iter r2, "),
    twins("helpers-killed", fragment, ITER % "" + SAMPLE + SAMPLE % ", kill=1" + WAIT_AND_STORE,
          ", kill=1", ""),

    twins("missing-pixel-wait", fragment, WAIT_AND_STORE.replace("12", "%d"), 8, 12,
          "writes the tile buffer with no `pixel_wait 0xc`"),
    twins("missing-pixel-wait", fragment,
          "pixel_wait %d\nld_tile r2, 255, _, format=i32, mask=1\n" + WAIT_AND_STORE, 4, 8,
          "reads the tile buffer"),
    twins("missing-pixel-wait", fragment, "%ssample_mask 255, 255\n" + WAIT_AND_STORE, "",
          "pixel_wait 1\n", "runs the depth and stencil tests"),
    twins("missing-pixel-wait", fragment, "mov_imm16 r2l, %d\nsample_mask 255, r2l\n"
          + WAIT_AND_STORE, 1, 0, "sample 0 is tested with no `pixel_wait 0x1`"),
    twins("sample-tested-twice", fragment, "%s" + TEST + WAIT_AND_STORE, TEST, KILL,
          "sample 0 goes through the depth and stencil tests a second time", ", pixel "),
    twins("sample-tested-twice", fragment, "mov_imm32 r3, 0\npixel_wait 1\n%s"
          "zs_emit 255, r3, depth=1\n" + WAIT_AND_STORE, TEST, KILL),
    twins("sample-killed-after-test", fragment, "%s" + WAIT_AND_STORE, TEST + KILL, KILL + TEST),
    # Mesa's loop over the samples kills and tests on every turn.
    twins("sample-tested-twice", fragment, TWICE % ("%s" + TEST) + WAIT_AND_STORE, TEST, ""),
    twins("sample-killed-after-test", fragment, TWICE + WAIT_AND_STORE, TEST + KILL,
          KILL_LATER + TEST),
    twins("sample-not-tested", fragment, KILL + "%s", WAIT_AND_STORE + TEST,
          TEST + WAIT_AND_STORE, "is stored before"),
    twins("sample-not-tested", fragment, KILL + "%s", "", TEST, "neither killed nor tested"),

    Case("vertex-outputs-end", triangle(", last=1", ""), triangle(", last=1", "\nno_var"),
         ["can stop with no `st_var last=1`"]),
    Case("vertex-outputs-end", triangle("st_var r1, 1", "st_var r1, 1, last=1"), triangle(),
         ["already been ended", "(st_var r1, 1, last=1)"]),
    Case("too-many-outputs", triangle("st_var r2, 2", "st_var r2, 2\nst_var r2, 4"), triangle(),
         ["output word 4 is written, but 4 are declared"]),
    Case("too-many-outputs", triangle("st_var r2, 2", "iadd r6l, r5, 2\nst_var r2, r6l"),
         triangle("st_var r2, 2", "mov_imm16 r6l, 2\nst_var r2, r6l"),
         ["output word 4 is written, but 4 are declared", "lane 2, vertex 2 of instance 0",
          "at @draw+0 (vdm_index_list: "]),

    twins("too-many-registers", kernel, "mov_imm32 %s, 0", "r8", "r7",
          "18 register halves are used, but 16 are declared; at PC @kernel+0 (mov_imm32 r8, 0)"),
    # What follows a stop that ends every lane may be another program.
    twins("too-many-registers", kernel, "%s\nmov_imm32 r8, 0", IF_BELOW % (64, "stop"), "stop"),
    twins("too-many-registers", with_images, POSITION + FETCH.replace("r4", "%s", 1) % ("%s", ""),
          "r5", "r4", "18 register halves"),
    twins("too-many-registers", with_preshader, "mov_imm32 %s, 0", "r8", "r7",
          "16 are declared for the preshader"),
    Case("too-many-registers", triangle("r5, format", "0, format", "halves=16", "halves=8"),
         triangle(), ["starts with r5 and r6 set"]),
    twins("too-many-uniforms", with_preshader,
          "mov_imm16 r1l, 0\nuniform_store r1l, %d, mask=1", 64, 63, "65 uniform halves are used"),
    Case("too-many-samplers", with_images(POSITION + FETCH % "", "none"),
         with_images(POSITION + FETCH % ""), ["sampler register 0 is used, but 0 are declared"]),
    twins("state-not-loaded", kernel, "iadd r1, %s, 1", "u4", "u3", "uniform half 8 is read"),
    twins("state-not-loaded", lambda code: with_preshader(code, "iadd r1, u4, 1"),
          "mov_imm32 r1, 0\nuniform_store r1l, 8, mask=%d", 1, 3, "uniform half 9 is read"),
    twins("state-not-loaded", with_images, POSITION + FETCH.replace("0, 0", "0, %d") % (0, "")
          + FETCH.replace("0, 0", "0, %s") % ("%d", ""), 1, 0, "sampler register 1 is read"),

    twins("preshader-barrier", with_preshader, "%s", "barrier", "wait"),
    twins("unsupported-operand", kernel, INDEX + "icmp_ballot r2, %s, 0, simd=1", "u0", "r1",
          "a ballot cannot take a uniform"),
    twins("unsupported-operand", fragment, WAIT_AND_STORE.replace("r1", "%s"), "r1l", "r1",
          "does not widen"),
    twins("unsupported-operand", fragment,
          "pixel_wait 12\nst_tile r1, 255, _, format=rgb10a2, mask=%d\n", 7, 15, "packed format"),
    twins("unsupported-operand", fragment, ITER % "" + SAMPLE.replace("mask=1", "gather=r, mask=")
          + WAIT_AND_STORE, 1, 15, "a gather cannot mask"),
    twins("unsupported-operand", with_images, "texture_sample r4, r0, r0, _, 0, 0, _, dim=%s, "
          "lod=gradient, mask=1\nwait", "cube", "3d", "a cube cannot be sampled with gradients"),
    twins("shuffle-index", kernel, "mov_imm16 r0h, %d\n"
          + IF_BELOW % (2, "mov_imm16 r0h, 1\nshuffle r2, r1, r0h, simd=1"), 2, 0,
          "inactive lane 2 has the index 2", "lane 0, thread 0,0,0"),
    twins("misaligned-access", kernel, "iadd r2, u0, 2\niadd r3, u1, 0\n"
          "device_load r4, dr2, 0, format=%s, mask=1", "i32", "i16",
          "address @data+2 is not aligned to its 4-byte elements"),
    twins("misaligned-access", kernel, INDEX + "imad r2l, r1, 4, %d\n"
          "local_store r1, r2l, 0, format=i32, mask=1", 1, 0, "offset 0x1 is not aligned"),

    twins("divergent-barrier", kernel, IF_BELOW.replace("%s", "barrier"), 40, 64,
          "only 40 of the workgroup's 64 threads", "at PC @kernel+14 (barrier)",
          "lane 8, thread 40,0,0"),
    twins("divergent-barrier", kernel, IF_BELOW.replace("%s", "stop") + "barrier", 32, 64,
          "only 32 of the workgroup's 64 threads", "lane 0, thread 0,0,0"),
    twins("atomic-coherence", kernel, INDEX + ATOMIC, 3, 1, "needs coherent=1"),
    twins("stack-too-large", kernel, "stack_adjust %d", 4, 0, "no helper program"),
    twins("image-read-back", with_images, WRITE + "%s" + READ_BACK, "", IMAGE_FENCES,
          "with no fence image_1", "(image_store "),
    twins("image-read-back", with_images, WRITE + IMAGE_FENCES + FETCH, "", ", writable=1",
          "without writable=1"),
    twins("image-read-back", with_images, ADD + "%s" + READ_BACK,
          ATOMIC_FENCES.replace("fence fence=memory_2\n", ""), ATOMIC_FENCES,
          "with no fence memory_2", "(device_atomic "),
    twins("image-read-back", fragment, WAIT_AND_STORE + WRITE + IMAGE_FENCES + "%s", "",
          "fence fence=to_texture\n", "the pixel's next fragment may read", "(image_store "),
    twins("image-read-back", fragment, "%s", WAIT_AND_STORE + WRITE, WRITE + WAIT_AND_STORE),
    twins("image-read-back", with_images, WRITE + "mov_imm32 r3, 1\n" + PBE_STORE * 200
          + "mov_imm32 r3, 0\n%s" + READ_BACK, "", IMAGE_FENCES),
    # The twin loads from a row that no thread wrote.
    twins("image-read-back", with_images, WRITE + "mov_imm32 r3, %d\n" + READ_BACK, 0, 1),
]
