from scripts import END, LAUNCH, Case, edit, kernel, triangle

CONTROL = "ppp_control pass_type=opaque"
BOTH_CONTROLS = f"{CONTROL}\n    {CONTROL}"


def controls(fields):
    """A change to both of the triangle's control words."""
    return BOTH_CONTROLS, f"ppp_control {fields}\n" * 2


def setting(field, value):
    return "#agxkit submit", f"#agxkit set render.{field} {value}\n#agxkit submit"


def workgroup(halves):
    return edit(kernel(cdm=LAUNCH.replace("64", "1024") + END), "register_halves=16",
                f"register_halves={halves}")


def region_to(end):
    return triangle(" viewport ", " region_clip viewport ", "size_B=88", "size_B=96", "u32 0   ",
                    f"ppp_region_clip enable end_x={end} end_y=2\nu32 0 ")


DISCARD = "ppp_cull depth_clip", "ppp_cull depth_clip discard"
DERIVATIVE = "pixel_wait 12", "dfdy r2, r1\npixel_wait 12"

CASES = [
    Case("workgroup-too-large", workgroup(112), workgroup(104), ["1024 threads with 112"]),
    Case("no-partial-program", triangle(*setting("partial_bg.usc", 0)), triangle(),
         ["for partial_bg;", "at @draw+0 (vdm_index_list"]),
    Case("tile-size", triangle("layout=32x32", "layout=32x16"), triangle(),
         ["tiles of 32x16, but the command of 32x32"]),
    Case("region-clip", region_to(3), region_to(2), ["ends at tile 3,2, but the frame at 2,2"]),
    Case("discard-tag-write", triangle(*DISCARD), triangle(*DISCARD, *controls("no_tag_write"))),
    Case("triangle-merging", triangle(*DERIVATIVE),
         triangle(*DERIVATIVE, *controls("no_triangle_merging")), ["(dfdy r2, r1); in VDM word"]),
]
