from scripts import END, LAUNCH, Case, controls, edit, kernel, setting, triangle


def workgroup(halves):
    return edit(kernel(cdm=LAUNCH.replace("64", "1024") + END), "register_halves=16",
                f"register_halves={halves}")


def region_to(end):
    return triangle(" viewport ", " region_clip viewport ", "size_B=88", "size_B=96", "u32 0   ",
                    f"ppp_region_clip enable end_x={end} end_y=2\nu32 0 ")


def second_store(offset):
    return triangle("st_tile", f"st_tile r1, 255, _, format=i32, mask=1, offset={offset}\nst_tile")


def zls_stencil(control):
    return triangle(*setting("stencil.base", "@corners"), *setting("zls_ctrl", control))


DISCARD = "ppp_cull depth_clip", "ppp_cull depth_clip discard"
DEPTH_TEST = "no_depth_write depth_func=always", "depth_func=less"
BACK_DEPTH_TEST = "no_depth_write depth_func=always\n    u32", "depth_func=less\nu32"
STENCIL_TEST = (*controls("stencil_test"), "front_object", "front_object front_stencil",
                "size_B=88", "size_B=92", "depth_func=always\n    ppp_face",
                "depth_func=always\nppp_stencil func=equal read_mask=1 write_mask=1 "
                "depth_pass=invert\nppp_face")
LOCAL = "mov_imm32 r1, 0\nlocal_store r1, 0, 0, format=i32, mask=1"
NO_STENCIL = *setting("stencil.base", 0), *setting("zls_ctrl", 0)
NO_DEPTH = *setting("depth.base", 0), *setting("zls_ctrl", 0)
NO_KERNEL = "device_store r1, du0, 0, format=i32, mask=1", "", "u32 0 1 0", "u32 3 1 0"

CASES = [
    Case("workgroup-too-large", workgroup(112), workgroup(104), ["1024 threads with 112"]),
    Case("workgroup-memory", edit(kernel(LOCAL), "usc_shared enable", "usc_shared"), kernel(LOCAL),
         ["does not enable any", "(local_store "]),
    Case("workgroup-memory", edit(kernel(), "size_B=256", "size_B=33024"),
         edit(kernel(), "size_B=256", "size_B=32768"), ["asks for 33024 bytes"]),
    Case("partial-reload", triangle(*STENCIL_TEST, *NO_STENCIL),
         edit(triangle(*STENCIL_TEST, *NO_STENCIL), " depth_pass=invert", ""),
         ["stencil.base is 0"]),
    Case("partial-reload", triangle(*BACK_DEPTH_TEST, *NO_DEPTH), triangle(*BACK_DEPTH_TEST),
         ["depth.base is 0"]),
    Case("partial-reload", triangle(*setting("zls_ctrl", 0x20)),
         triangle(*setting("zls_ctrl", 0x22)), ["loads depth with another tiling"]),
    Case("partial-reload", zls_stencil(0x100), zls_stencil(0x110), ["loads stencil with another"]),
    Case("sample-layout", second_store(8), second_store(4), ["byte 11 of a sample is stored"]),
    Case("misaligned-access", second_store(2), second_store(4), ["offset 2 of the tile buffer"]),
    Case("no-partial-program", triangle(*setting("partial_bg.usc", 0)), triangle(),
         ["for partial_bg;", "at @draw+0 (vdm_index_list"]),
    Case("tile-size", triangle("layout=32x32", "layout=32x16"), triangle(),
         ["tiles of 32x16, but the command of 32x32"]),
    Case("region-clip", region_to(3), region_to(2), ["ends at tile 3,2, but the frame at 2,2"]),
    Case("discard-tag-write", triangle(*DISCARD), triangle(*DISCARD, *controls("no_tag_write"))),
    Case("partial-reload", triangle(*setting("partial_bg.usc", "@fragment")), triangle(),
         ["partial_bg does not load the target at"], ["--waive=no-partial-program"]),
    Case("partial-reload", triangle(*setting("partial_eot.usc", "@kernel"), *NO_KERNEL), triangle(),
         ["partial_eot does not store the target at"]),
    Case("partial-reload", triangle(*DEPTH_TEST, *NO_DEPTH), triangle(*NO_DEPTH),
         ["depth.base is 0"]),
    Case("sample-layout", triangle("sample_size_B=8 size_B=8192", "sample_size_B=16 size_B=16384"),
         triangle(), ["1 samples of 16 bytes"]),
    Case("sample-layout", triangle("size_B=8192", "size_B=4096"), triangle(), ["in 4096 bytes"]),
]
