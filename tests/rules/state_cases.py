from scripts import END, LAUNCH, Case, controls, edit, kernel, setting, triangle


def workgroup(halves):
    return edit(kernel(cdm=LAUNCH.replace("64", "1024") + END), "register_halves=16",
                f"register_halves={halves}")


def region_to(end):
    return triangle(" viewport ", " region_clip viewport ", "size_B=88", "size_B=96", "u32 0   ",
                    f"ppp_region_clip enable end_x={end} end_y=2\nu32 0 ")


DISCARD = "ppp_cull depth_clip", "ppp_cull depth_clip discard"
DEPTH_TEST = "no_depth_write depth_func=always", "depth_func=less"
NO_DEPTH = *setting("depth.base", 0), *setting("zls_ctrl", 0)

CASES = [
    Case("workgroup-too-large", workgroup(112), workgroup(104), ["1024 threads with 112"]),
    Case("no-partial-program", triangle(*setting("partial_bg.usc", 0)), triangle(),
         ["for partial_bg;", "at @draw+0 (vdm_index_list"]),
    Case("tile-size", triangle("layout=32x32", "layout=32x16"), triangle(),
         ["tiles of 32x16, but the command of 32x32"]),
    Case("region-clip", region_to(3), region_to(2), ["ends at tile 3,2, but the frame at 2,2"]),
    Case("discard-tag-write", triangle(*DISCARD), triangle(*DISCARD, *controls("no_tag_write"))),
    Case("partial-reload", triangle(*setting("partial_bg.usc", "@fragment")), triangle(),
         ["partial_bg does not load the target at"]),
    Case("partial-reload", triangle(*DEPTH_TEST, *NO_DEPTH), triangle(*NO_DEPTH),
         ["depth.base is 0"]),
    Case("sample-layout", triangle("sample_size_B=8 size_B=8192", "sample_size_B=16 size_B=16384"),
         triangle(), ["1 samples of 16 bytes"]),
    Case("sample-layout", triangle("size_B=8192", "size_B=4096"), triangle(), ["in 4096 bytes"]),
]
