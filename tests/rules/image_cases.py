from scripts import BARRIER, END, LAUNCH, Case, edit, kernel, setting, triangle

COMPRESSED = "compressed extended metadata=@image+16384"
STORE_TILE = "mov_imm32 r1, 0\nblock_store r0, 0, _, 0, r1, dim=2d, format=i32\nstop"
ORIGIN = "mov_imm32 r2, 0\nmov_imm32 r3, 0\n"
PIXEL = "get_sr r2, sr=80\nget_sr r3, sr=81\nmov_imm32 r4, 0\n"
STORE = "".join(f"mov_imm32 r{n}, 0\n" for n in range(4, 8)) + "image_store r2, 0, _, 0, r4, dim=2d"
LINEAR = "tiling=linear linear_stride_B=256"
FETCH = "texture_load r4, r2, _, _, 1, 0, _, dim={}, mask=1\nwait\n"


def descriptor(kind, fields):
    defaults = {"channels": "r32", "width": 64, "dimension": "2d", "tiling": "gpu"}
    left = " ".join(f"{key}={value}" for key, value in defaults.items() if key not in fields)
    return f"{kind} {fields} {left} height=64 type=uint address=@image\n"


def blocks(pbe, texture):
    """Texture register 0 gets the PBE, and 1 the texture."""
    return ("#agxkit [words image 32768]\n#agxkit [words descriptors]\n"
            + descriptor("pbe", pbe) + descriptor("texture", texture)
            + "#agxkit [words sampler]\nsampler\n")


BINDINGS = "usc_texture count=2 address=@descriptors\nusc_sampler count=1 address=@sampler\n"


def tile_program(name, code):
    return (f"#agxkit [code {name}_code]\n{code}\n#agxkit [usc {name}]\n{BINDINGS}"
            "usc_shared enable layout=32x32 samples=1 sample_size_B=8 size_B=8192\n"
            f"usc_shader code=@{name}_code\nusc_registers register_halves=16\nusc_no_preshader\n")


def rendering(pbe, texture, *changes):
    """The triangle is drawn to the image."""
    programs = tile_program("store", STORE_TILE) + tile_program(
        "reload", ORIGIN + FETCH.format("2d") + "st_tile r4, 255, _, format=i32, mask=1\nstop")
    return triangle(
        "#agxkit [words state]", blocks(pbe, texture) + programs + "#agxkit [words state]",
        *setting("eot.usc", "@store"), *setting("partial_eot.usc", "@store"),
        *setting("partial_bg.usc", "@reload"), *changes)


def reading(texture, between=""):
    """After the render, a kernel fetches a texel."""
    return rendering(
        COMPRESSED, texture, "#agxkit [words cdm]",
        f"#agxkit [code fetch]\n{ORIGIN}{FETCH.format('2d')}stop\n#agxkit [usc fetcher]\n{BINDINGS}"
        "usc_shared layout=no_tile size_B=65536\nusc_shader code=@fetch\n"
        "usc_registers register_halves=16\nusc_no_preshader\n#agxkit [words later]\n"
        + edit(LAUNCH, "@usc", "@fetcher samplers=compact_4") + BARRIER + END
        + "#agxkit [code fill]\nget_sr r1, sr=80\ndevice_store r1, du0, r1, format=i32, mask=1\n"
        "stop\n#agxkit [words cdm]",
        "#agxkit dump hex", f"{between}#agxkit submit compute @later\n#agxkit dump hex")


def reading_stencil(texture):
    """The render stores its stencil with compression, and the kernel fetches that."""
    fields = f"channels=r8 {texture}"
    return edit(reading(fields), descriptor("texture", fields),
                descriptor("texture", fields).replace("@image", "@stencil"),
                "#agxkit [words state]", "#agxkit [words stencil 32768]\n#agxkit [words state]",
                *setting("stencil.base", "@stencil"), *setting("zls_ctrl", 0x40110),
                *setting("stencil.comp_base", "@stencil+16384"))


def recycling(channels):
    """Layer 0 is stored as r32, and layer 1 with these channels. Then r16g16 reads layer 0."""
    array = "dimension=2d_array depth=2 compressed extended metadata=@image+32768 channels=r16g16"
    second = edit(descriptor("pbe", f"{COMPRESSED} channels={channels}"),
                  "+16384", "+32896", "=@image\n", "=@image+16384\n")
    again = edit(tile_program("again", STORE_TILE), "2 address=@descriptors", "1 address=@second",
                 "i32", "i" + channels[-2:])
    return edit(
        reading(array, "#agxkit set render.eot.usc @again\n#agxkit submit render @vdm\n"),
        "image 32768", "image 49152", "metadata=@image+16384", "metadata=@image+32768",
        "#agxkit [code fetch]", f"#agxkit [words second]\n{second}{again}#agxkit [code fetch]")


def fetching(pbe, texture, fetch):
    return rendering(
        pbe, texture, "mov_imm32 r1, 0xff00ff00", fetch + "mov_imm32 r1, 0xff00ff00",
        "[usc fragment]\n", "[usc fragment]\n" + BINDINGS, "register_halves=8 unknown_13",
        "register_halves=16 unknown_13", "pipeline=@fragment",
        "pipeline=@fragment samplers=compact_4")


def feedback(state, dim="2d", x=0):
    return fetching(state, state, PIXEL + f"bitop r2, r2, {x}, logic=xor\n" + FETCH.format(dim))


VERTEX_FETCH = ("    device_load r0", "mov_imm32 r6, 0\nmov_imm32 r7, 0\n"
                "texture_load r0, r6, _, _, 1, 0, _, dim=2d, mask=1\nwait\ndevice_load r0",
                "[usc vertex]\n", "[usc vertex]\n" + BINDINGS,
                "    shader_counts", "shader_counts samplers=compact_4")


def misreading(helpers):
    """In a second pass, only the helpers, or only the other lanes, read with other channels."""
    script = fetching(
        COMPRESSED, COMPRESSED + " channels=r16g16",
        PIXEL + f"get_sr r5, sr=not_helper\nmov_imm16 r0l, 0\nif_icmp r5, 0, nest=1, "
        f"icond={'eq' if helpers else 'ne'}\n" + FETCH.format("2d_array") + "pop_exec nest=1\n")
    return edit(script, "#agxkit dump hex", "#agxkit submit render @vdm\n#agxkit dump hex")


def clearing(width):
    """The background program stores to a linear image, wherever x is below the width."""
    program = tile_program("clear", f"{PIXEL}mov_imm16 r0l, 0\nif_icmp r2, {width}, icond=ult, "
                           f"nest=1\n{STORE}\npop_exec nest=1\nstop")
    return triangle("#agxkit [words state]", blocks(LINEAR, LINEAR) + program
                    + "#agxkit [words state]", *setting("bg.usc", "@clear"), "SIZE 64", "SIZE 37")


def storing(pbe):
    return edit(kernel("get_sr r2, sr=80\nmov_imm32 r3, 0\n" + STORE),
                "#agxkit [usc usc]\n", blocks(pbe, pbe) + "#agxkit [usc usc]\n" + BINDINGS)


def storing_layer(fields):
    """Each layer has 4 KiB."""
    return edit(storing(f"dimension=2d_array layers=2 width=16 {fields}"),
                f"texture dimension=2d_array layers=2 width=16 {fields}", "texture dimension=2d",
                "mov_imm32 r4, 0", "mov_imm32 r4, 1", "r4, dim=2d", "r4, dim=2d_array")


def tile_kernel(name, pbe):
    """A kernel with one descriptor, which stores a tile at @row of a layer for each workgroup."""
    return f"""#agxkit [words {name}_pbe]
{pbe}
#agxkit [usc {name}]
usc_texture count=1 address=@{name}_pbe
usc_uniform size_halves=2 address=@row
usc_shared enable layout=32x32 samples=1 sample_size_B=8 size_B=8192
usc_shader code=@put
usc_registers register_halves=16
usc_no_preshader
"""


def viewing(stores, views, row=0):
    """Kernels store tiles through PBEs, and then fetch through textures, in every layer."""
    def launch(name, layers):
        return (f"cdm_launch pipeline=@{name} samplers=compact_4\ncdm_size x={layers} y=1 z=1\n"
                "cdm_size x=1 y=1 z=1\n" + BARRIER)

    place = "mov_imm32 r1, 0\niadd r2, u0, 0\nget_sr r3, sr=80\n"
    script = (f"#agxkit [words image {4 << 20}]\n#agxkit [words row]\nu32 {row}\n"
              "#agxkit [words sampler]\nsampler\n"
              f"#agxkit [code put]\n{place}mov_imm32 r4, 0\n"
              "block_store r1, 0, _, 0, r4, dim=2d_array, format=i16, explicit=1\nstop\n"
              f"#agxkit [code get]\n{place}"
              "texture_load r4, r1, _, _, 0, 0, _, dim=2d_array, mask=1\nwait\nstop\n")
    cdm = ""
    for n, (kind, (layers, fields)) in enumerate([*(("pbe", store) for store in stores),
                                                  *(("texture", view) for view in views)]):
        count = "layers" if kind == "pbe" else "depth"
        words = tile_kernel(f"k{n}", f"{kind} dimension=2d_array tiling=gpu type=uint "
                            f"page_aligned_layers {count}={layers} {fields}")
        script += words if kind == "pbe" else edit(
            words, "@put", "@get", "usc_shared", "usc_sampler count=1 address=@sampler\nusc_shared")
        cdm += launch(f"k{n}", layers)
    return script + kernel(cdm=cdm + END)


def layers(count, first=0, channels="r32", compressed=True, side=64):
    """Layers of the buffer, whose metadata follows them."""
    return count, (f"width={side} height={side} channels={channels} address=@image+{first * 16384}"
                   + f" compressed extended metadata=@image+{(3 << 20) + first * 128}" * compressed)


# The last layer is right for this view, so the others are taken for another image's left-overs.
RECYCLED = [layers(12), layers(1, 12, "r16g16")], [layers(13, 0, "r16g16")]

CASES = [
    # No number of other layers, or of other reads, hides a breach.
    Case("compressed-view", viewing([layers(1), layers(100, 1)], [layers(1, compressed=False)]),
         viewing([layers(1), layers(100, 1)], [layers(1)]), ["but its descriptor is not"]),
    Case("compressed-view", viewing([layers(100)], [layers(1, 70, compressed=False)]),
         viewing([layers(100)], [layers(1, 70)])),
    Case("compressed-view", viewing([*RECYCLED[0], layers(1, 20)],
                                    [*RECYCLED[1], layers(1, 20, "r16g16")]),
         viewing([*RECYCLED[0], layers(1, 20)], [*RECYCLED[1], layers(1, 20)])),
    Case("compressed-view",
         viewing([layers(1, side=512)], [layers(1, 0, "r16g16", side=512)], row=480),
         viewing([layers(1, side=512)], [layers(1, side=512)], row=480)),
    Case("unaligned-layers", storing_layer(""), storing_layer("page_aligned_layers"),
         ["layer 1 of the image at", "its layers are 4096 bytes apart", "(image_store "]),
    Case("compressed-view", reading(COMPRESSED + " channels=r16g16"), reading(COMPRESSED),
         ["is read as r16g16, and was compressed with other channels; the other party is the "
          "store that compressed it as r32", "(texture_load "]),
    Case("compressed-view", reading(COMPRESSED + " width=65"), reading(COMPRESSED + " width=63"),
         ["another size or tiling"]),
    Case("compressed-view", recycling("r32"), recycling("r16g16")),
    Case("compressed-view", reading(""), reading(COMPRESSED), ["but its descriptor is not"]),
    Case("compressed-view", reading_stencil(""), reading_stencil(COMPRESSED), ["is read as r8"],
         ["--waive=partial-reload"]),
    Case("compressed-overwritten", reading(COMPRESSED, "#agxkit dispatch @fill 4096 64 @image\n"),
         reading("", "#agxkit dispatch @fill 4096 64 @image\n"), ["overwritten without its"]),
    Case("compressed-view", misreading(helpers=False), misreading(helpers=True)),
    Case("compressed-store", storing(COMPRESSED), storing(""), ["(image_store "]),
    Case("linear-image", edit(storing(LINEAR), "B=256", "B=260"), storing(LINEAR),
         ["no multiple of 16"]),
    Case("linear-image", storing(LINEAR + " dimension=2d_ms"), storing("dimension=2d_ms"),
         ["is multisampled"]),
    Case("linear-image", storing(LINEAR + " dimension=3d"), storing("dimension=3d"), ["is 3D"]),
    Case("linear-image", reading(LINEAR + " dimension=cube"), reading(LINEAR), ["or a cube"]),
    Case("linear-image", reading(LINEAR + " last_level=1"), reading(LINEAR), ["several levels"]),
    Case("store-past-frame", clearing(64), clearing(37),
         ["outside the 37x64 frame", "(image_store "]),
    Case("compressed-feedback", feedback(COMPRESSED), feedback(""),
         ["reads itself from a compressed target", "(texture_load "]),
    Case("compressed-feedback", feedback(COMPRESSED), feedback(COMPRESSED, "2d_array")),
    Case("compressed-feedback", edit(feedback(COMPRESSED), *VERTEX_FETCH),
         edit(feedback(""), *VERTEX_FETCH)),
    Case("compressed-neighbour", feedback(COMPRESSED, x=32), feedback(COMPRESSED, x=16)),
]
