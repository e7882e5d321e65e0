from scripts import Case, controls, setting, triangle

STORE = "st_tile r1"
BLEND = STORE, "ld_tile r1, 255, _, format=i32, mask=1\n" + STORE
MASKED = "format=i32, mask=1\n    stop\n#agxkit [usc fragment]", \
    "format=unorm8, mask=11\nstop\n#agxkit [usc fragment]"
EMPTY = "st_tile r1, 255, _, format=i32, mask=1", ""
OUTLINE = "ppp_face ", "ppp_face polygon_mode=line "
TEST = "pixel_wait 12", "pixel_wait 1\nsample_mask 255, 255\npixel_wait 12"
LATE = "usc_fragment early_z", "usc_fragment"
PUNCH_THROUGH = controls("pass_type=punch_through")
DERIVATIVE = "pixel_wait 12", "dfdy r2, r1\npixel_wait 12"
LINES = "primitive=triangles", "primitive=lines"
LINE_OBJECTS = ("ppp_object no_", "ppp_object object_type=line no_") * 2
BIAS = (*controls("depth_bias no_triangle_merging"), "#agxkit [words state]",
        "#agxkit [words bias]\ndepth_bias units=4\n#agxkit [words state]",
        *setting("isp_dbias_base", "@bias"))
VARYINGS = "    ppp_output_select", "ppp_output_select varyings"
PRIMITIVE_ID = ("    vdm_assembly", "vdm_assembly generate_primitive_id", " cull ", " cull cull_2 ",
                "ppp_cull depth_clip", "ppp_cull depth_clip\nppp_cull_2 primitive_id",
                "size_B=88", "size_B=92")
NO_MERGING = controls("no_triangle_merging")
TRANSLUCENT = controls("pass_type=translucent")
SIDE_STORE = "device_store r1, du0, 0, format=i32, mask=1"
SIDE_ATOMIC = "device_atomic %s, r1, du0, 0.sx, atomic=add, coherent=1"


def with_effect(code, *changes):
    return triangle("pixel_wait 12", f"{code}\npixel_wait 12", "#agxkit [usc fragment]\n",
                    "#agxkit [words sink]\nu32 0\n#agxkit [words sink_address]\nu64 @sink\n"
                    "#agxkit [usc fragment]\nusc_uniform size_halves=4 address=@sink_address\n",
                    *changes)


def binding(source, slots, *changes):
    return triangle("#agxkit [words state]",
                    f"#agxkit [usc bindings]\ncf_header slot_count={slots} register_count=1\n"
                    f"cf_binding source={source}\n#agxkit [words state]",
                    "pipeline=@fragment",
                    "pipeline=@fragment cf_binding_count=1 cf_bindings=@bindings", *changes)


CASES = [
    Case("blend-pass-type", triangle(*BLEND), triangle(*BLEND, *controls("pass_type=translucent")),
         ["the other party is pass_type=opaque, from control at @state+4 and control_2 at "
          "@state+8; at PC", "(ld_tile r1"]),
    Case("discard-pass-type", triangle(*TEST, *LATE), triangle(*TEST, *LATE, *PUNCH_THROUGH),
         ["pass_type=opaque", "(sample_mask "]),
    Case("discard-pass-type", triangle(*TEST, *PUNCH_THROUGH),
         triangle(*TEST, *LATE, *PUNCH_THROUGH), ["usc_fragment.early_z"]),
    Case("mask-pass-type", triangle(*MASKED), triangle(*MASKED, *controls("pass_type=translucent")),
         ["leaves byte 2 of a sample unwritten", "pass_type=opaque"]),
    Case("mask-pass-type", triangle(*EMPTY), triangle(*EMPTY, *controls("no_tag_write")),
         ["leaves byte 0 "]),
    Case("effect-pass-type", with_effect(SIDE_STORE, *NO_MERGING),
         with_effect(SIDE_STORE, *TEST, *LATE,
                     *controls("pass_type=punch_through no_triangle_merging")),
         ["writes memory, in an opaque pass", "(device_store "]),
    Case("effect-pass-type", with_effect(SIDE_ATOMIC % "r2", *NO_MERGING),
         with_effect(SIDE_ATOMIC % "_"), ["(device_atomic "]),
    Case("triangle-merging", with_effect(SIDE_STORE, *TRANSLUCENT),
         with_effect(SIDE_STORE, *controls("pass_type=translucent no_triangle_merging")),
         ["writes memory, but a quad"]),
    Case("two-sided-fill", triangle(*OUTLINE),
         triangle(*OUTLINE, "ppp_cull depth_clip", "ppp_cull depth_clip back"),
         ["polygon_mode=line, but back faces fill"]),
    Case("tag-writes", triangle(*TEST, *LATE, *controls("no_tag_write")),
         triangle(*controls("no_tag_write")), ["but will not run", "(sample_mask "]),
    Case("triangle-merging", triangle(*DERIVATIVE),
         triangle(*DERIVATIVE, *controls("no_triangle_merging")), ["(dfdy r2, r1); in VDM word"]),
    Case("varying-state", binding("varying", 1), binding("varying", 1, *VARYINGS),
         ["without ppp_output_select.varyings"]),
    Case("varying-state", binding("frag_z", 1, *VARYINGS),
         binding("frag_z", 2, VARYINGS[0], "ppp_output_select varyings frag_z"), ["is Z"]),
    Case("varying-state", binding("varying", 0, *VARYINGS), binding("varying", 1, *VARYINGS),
         ["slot_count is 0"]),
    Case("varying-state", binding("primitive_id", 1, *VARYINGS, *PRIMITIVE_ID[2:]),
         binding("primitive_id", 1, *VARYINGS, *PRIMITIVE_ID), ["generate_primitive_id"]),
    Case("provoking-vertex", binding("varying", 1, *VARYINGS, "    vdm_assembly",
                                     "vdm_assembly provoking_vertex=2"),
         binding("varying", 1, *VARYINGS)),
    Case("output-counts", triangle("count_again=4", "count_again=3"), triangle()),
    Case("output-counts", triangle("words=4", "words=3"), triangle(), ["ppp_output_size 3"]),
    Case("object-type", triangle(*LINES), triangle(*LINES, *LINE_OBJECTS),
         ["lines are drawn with ppp_object.object_type=triangle"]),
    Case("depth-bias-on-lines", triangle(*LINES, *LINE_OBJECTS, *BIAS), triangle(*BIAS)),
]
