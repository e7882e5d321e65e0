"""Pictures, pixels, geometry and shaders, against what the scripts must give on any driver."""
import re

import numpy
import pytest

from queries import (BLUE, CLEAR, GREEN, LAYERS, RED, WHITE, Capture, as_float, fields, on_gl,
                     on_our_stack)


@pytest.fixture(scope="module", params=[on_our_stack, on_gl])
def layers(request, tmp_path_factory):
    capture = request.param(tmp_path_factory.mktemp("layers"), LAYERS.read_text())
    capture.draws = capture.find("triangle_strip")
    capture.render, = capture.find("32x32, 5 draws")
    assert capture.draws == [f"{capture.render}.{n}" for n in range(1, 6)]
    return capture


def test_attachments_after_each_draw(layers):
    expected = numpy.tile(numpy.float32(CLEAR), (32, 32, 1))
    depths = numpy.ones((32, 32))
    assert (layers.values(event=layers.draws[0], when="before") == expected).all()
    for draw, (box, colour, depth) in zip(layers.draws, [
            (numpy.s_[:16, :16], RED, 0.75), (numpy.s_[:16, :8], GREEN, 0.5),
            (numpy.s_[:0], WHITE, 0), (numpy.s_[:0], WHITE, 0), (numpy.s_[16:, 16:], GREEN, 0.25)]):
        expected[box], depths[box] = colour, depth
        assert (layers.values(event=draw) == expected).all()
        assert (layers.values(event=draw, image="depth")[..., 0] == depths).all()
    assert (layers.values(event=layers.render, when="recorded") == expected).all()
    assert (layers.png(event=layers.render, flip=1) == (expected[::-1] * 255).round()).all()
    assert (layers.png(event=layers.render, flip=1, compress=0) ==
            (expected[::-1] * 255).round()).all()
    assert (layers.folder / "answer.png").stat().st_size > 4 * 32 * 32


def test_channels_and_ranges(layers):
    assert list(layers.png(event=layers.render, channels="b", max=0.4)[31, 0]) == [128] * 3 + [255]
    depth = {"event": layers.render, "image": "depth", "min": "auto"}
    assert layers.ask("picture", **depth)["range"] == [0.25, 1]
    assert list(layers.png(**depth)[[20, 0, 0, 31], [20, 0, 10, 0], 0]) == [0, 85, 170, 255]


def test_a_texture_by_level(layers):
    texture, = [image for image in layers.ask("images", event=layers.draws[4])["images"]
                if image["role"] == "texture"]
    assert (texture["width"], texture["last_level"]) == (8, 3)
    chosen = {"event": layers.draws[4], "image": texture["image"]}
    for level, colour in enumerate([RED, GREEN, BLUE, WHITE]):
        values = layers.values(level=level, **chosen)
        assert values.shape == (8 >> level, 8 >> level, 4) and (values == colour).all()

    # Each level is padded to a cache line.
    levels = layers.ask("picture", **chosen)["levels"]
    assert [level["offset"] for level in levels] == [0, 256, 384, 512]
    texel, = layers.ask("texels", x=1, y=1, level=1, **chosen)["texels"]
    assert int(texel["address"], 0) == int(texture["address"], 0) + 256 + 3 * 4
    assert texel["bytes"] == "00ff00ff"
    assert "levels 0 to 3, not 4" in layers.complaint("picture", level=4, **chosen)
    assert not any(image["role"] == "texture"
                   for image in layers.ask("images", event=layers.draws[2])["images"])


def test_heat_maps(layers):
    expected = numpy.zeros((32, 32))
    expected[:16, :16], expected[:16, :8], expected[16:, 16:] = 2, 3, 1
    assert (layers.values(event=layers.render, image="overdraw")[..., 0] == expected).all()
    assert layers.texel(2, 4, event=layers.draws[0], image="overdraw")[0] == 1

    # The red under the green is never shaded, and a quad on a diagonal is shaded twice.
    cost = layers.values(event=layers.render, image="cost")[..., 0]
    steps = layers.ask("shader", event=layers.draws[1], thread="fragment:0,0")["steps"]
    assert (cost[0, 0], cost[0, 10], cost[8, 8 - 1], cost[31, 0]) == (steps, steps, steps, 0)
    assert cost[0, 15] == 2 * steps
    picture = layers.png(event=layers.render, image="overdraw").astype(int).sum(axis=2)
    assert picture[31, 0] < picture[20, 20] < picture[0, 10] < picture[0, 0]


def test_pixel_history(layers):
    history = layers.ask("pixel", event=layers.render, x=2, y=4)
    assert (history["initial"]["colours"], history["initial"]["depth"]) == ([CLEAR], 1)
    hidden, shaded, failed, clipped = history["fragments"]
    assert [(each["event"], each["fate"]) for each in history["fragments"]] == list(
        zip(layers.draws, ["hidden", "shaded", "failed_depth", "clipped"]))
    assert [(each["before"]["depth"], each["depth"], each["after"]["depth"])
            for each in (hidden, shaded, failed)] == [(1, .75, .75), (.75, .5, .5), (.5, .875, .5)]
    assert (shaded["before"]["colours"], shaded["after"]["colours"]) == ([CLEAR], [GREEN])
    assert failed["after"]["colours"] == [GREEN] and "before" not in clipped
    alone, = layers.ask("pixel", event=layers.draws[0], x=2, y=4)["fragments"]
    assert (alone["fate"], alone["after"]["colours"]) == ("shaded", [RED])
    assert layers.ask("pixel", event=layers.render, x=2, y=20)["fragments"] == []


def test_geometry(layers):
    vertices = layers.ask("vertices", event=layers.draws[1])["vertices"]
    assert [vertex["window"] for vertex in vertices] == [
        [0, 0, .5], [8, 0, .5], [0, 16, .5], [8, 16, .5]]
    assert vertices[1]["outputs"][:2] == [-0.5, -1] and vertices[1]["bits"][0] == "0xbf000000"
    assert [(each["vertices"], each["fate"])
            for each in layers.ask("primitives", event=layers.draws[3])["primitives"]] == [
        ([0, 1, 2], "clipped"), ([2, 1, 3], "clipped")]
    lit = layers.png("primitives", event=layers.draws[0])[..., 0] == 255
    assert lit[0, :16].all() and lit[:16, 16].all() and lit[8, 7:9].any()
    assert not lit[3, 3] and not lit[17:].any()


def test_a_texture_read_shows_its_level_and_texels(layers):
    thread = {"event": layers.draws[4], "thread": "fragment:29,20"}
    shader = layers.ask("shader", **thread)
    step = layers.step_at("texture_sample", **thread)
    texel, = [texel for texel in step["texels"] if texel["lane"] == shader["lane"]]
    assert (texel["level"], texel["x"], texel["y"], texel["value"]) == (1, 3, 1, GREEN)
    assert texel["address"] == layers.ask("texels", event=layers.draws[4], image=texel["image"],
                                          level=1, x=3, y=1)["texels"][0]["address"]
    coordinate = int(re.match(r"texture_sample r\d+, r(\d+)", step["text"])[1])
    assert coordinate in step["reads"]
    for name, bits in zip(shader["lanes"], step["registers"][coordinate]):
        if name:
            assert as_float(bits) == (int(re.split("[:,]", name)[1]) + 0.5) / 16 - 1
    after = layers.ask("step", step=step["step"] + 1, **thread)
    assert [as_float(after["registers"][r][shader["lane"]]) for r in step["writes"]] == GREEN


def test_a_vertex_leads_to_its_attribute(layers):
    thread = {"event": layers.draws[1], "thread": "vertex:3"}
    address = layers.step_at("device_load", **thread)["access"]["addresses"][3]
    assert layers.ask("memory", event=layers.draws[1], address=address, type="f32", columns=2,
                      rows=1)["rows"][0]["values"] == [-0.5, 0]
    assert any(0 <= int(address, 0) - int(used["address"], 0) < used["size"]
               for used in layers.ask("used", event=layers.draws[1])["buffers"])
    assert layers.ask("writer", event=layers.draws[1], address=address)["by"] == "cpu"
    assert "vertex:4,0 never runs" in layers.complaint(
        "shader", status=77, event=layers.draws[1], thread="vertex:4")


def test_state_has_only_the_words_in_force(layers):
    lines = layers.ask("state", event=layers.draws[4])["lines"]
    names = [line["name"] for line in lines]
    for name in "viewport", "w_clamp", "usc_pointer", "ppp_fragment_shader", "front_face":
        assert names.count(name) == 1
    assert names.count("usc_shader") == 2
    texture = fields(lines[names.index("texture")])
    assert texture["width"] == "8" and not {"samples", "linear_stride_B"} & texture.keys()
    assert fields(lines[names.index("front_face")])["depth_func"] == "less"
    shader = lines[names.index("usc_shader")]
    assert lines[names.index("usc_shader") + 1]["address"] == next(
        field["link"] for field in shader["fields"] if field["name"] == "code")


def test_state_lists_code_that_an_earlier_draw_had_too(layers):
    for draw in layers.draws:
        lines = layers.ask("state", event=draw)["lines"]
        listed = {(line.get("address"), line["text"]) for line in lines}
        code = layers.ask("shader", event=draw)["code"]
        assert {(line["pc"], line["text"]) for line in code if line["runs"]} <= listed
        assert "code_as_above" not in {line["name"] for line in lines}


def test_a_pixel_was_written_by_the_end_of_tile_program(layers):
    address = layers.ask("texels", event=layers.render, x=0, y=0)["texels"][0]["address"]
    writer = layers.ask("writer", event=layers.render, address=address)
    assert (writer["event"], writer["unit"], writer["thread"]) == (
        layers.render, "pbe", "tile:0,0,0")
    assert layers.ask("shader", event=layers.render, thread="tile:0,0")["end"] == "stopped"


def test_each_draw(layers, tmp_path):
    for _ in ("a new folder", "the same again"):
        layers.run("picture", "--png", f"{tmp_path}/draws/", "--each")
    assert sorted(path.stem for path in (tmp_path / "draws").iterdir()) == layers.draws
    assert (tmp_path / "draws" / f"{layers.draws[0]}.png").stat().st_mode & 0o777 == 0o600
    text = layers.run("texels", "--each", event=layers.render, x=2, y=4).stdout
    assert text.count("0 1 0 1") == 4 and text.count("1 0 0 1") == 1


FATES = """[require]
GLSL >= 1.30
SIZE 64 64
[vertex shader passthrough]
[fragment shader]
uniform vec4 colour;
void main() { if (colour.a == 0) discard; gl_FragColor = colour; }
[test]
clear color 0 0 1 1
clear
uniform vec4 colour 1 1 1 0
draw rect -1 -1 2 2
enable GL_BLEND
#agxkit blend GL_ONE GL_ONE
uniform vec4 colour 0.2 0 0 1
draw instanced rect 2 -1 -1 2 2
enable GL_CULL_FACE
draw rect 1 -1 -2 2
probe rgba 40 5 0.4 0 1 1
"""


@pytest.mark.parametrize("threads", [1, 4])
def test_discarded_blended_and_culled_fragments(threads, tmp_path):
    capture = on_our_stack(tmp_path, FATES)
    fragments = capture.ask("pixel", "--threads", threads, event="1.1", x=40, y=5)["fragments"]
    assert [(each["event"], each["instance"], each["fate"], each.get("run"))
            for each in fragments] == [("1.1.1", 0, "discarded", 0), ("1.1.2", 0, "blended", 0),
                                       ("1.1.2", 1, "blended", 1), ("1.1.3", 0, "culled", None)]
    assert [each["after"]["colours"] for each in fragments[:3]] == [
        [BLUE], [[0.2, 0, 1, 1]], [[0.4, 0, 1, 1]]]

    thread = {"event": "1.1.2", "thread": fragments[2]["thread"], "run": 1}
    load = capture.step_at("ld_tile", **thread)
    loaded = capture.ask("step", step=load["step"] + 1, **thread)["registers"][load["writes"][0]]
    assert as_float(loaded[capture.ask("shader", **thread)["lane"]]) == pytest.approx(0.2)
    assert "the last is 1" in capture.complaint("shader", status=77, **{**thread, "run": 2})


def test_a_history_goes_on_through_a_partial_render(tmp_path):
    """The geometry of 40,000 instances passes the size at which a queue first overflows."""
    capture = on_our_stack(tmp_path, FATES.replace(
        "enable GL_CULL_FACE\ndraw rect 1 -1 -2 2\n",
        "draw instanced rect 40000 -1 -1 0.03125 0.03125\ndraw rect -1 -1 2 2\n").replace(
        "0.4 0 1 1", "0.6 0 1 1"))
    history = capture.ask("pixel", event="1.1", x=40, y=5)
    assert history["initial"]["colours"] == [BLUE]
    assert [each["after"]["colours"][0][0] for each in history["fragments"]] == [0, 0.2, 0.4, 0.6]
    crowded = capture.ask("pixel", event="1.1", x=0, y=0)
    assert crowded["truncated"] and len(crowded["fragments"]) == 4096


@pytest.mark.parametrize("record", [on_our_stack, on_gl])
def test_layers(record, tmp_path):
    capture = record(tmp_path, """[require]
GLSL >= 1.50
[vertex shader passthrough]
[geometry shader]
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
void main()
{
    for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; gl_Layer = 2; EmitVertex(); }
}
[fragment shader]
void main() { gl_FragColor = vec4(0, 1, 0, 1); }
[test]
texture junk 2DArray 0 ( 16 , 16 , 3 )
fb tex layered 0
clear color 0 0 1 1
clear
draw rect -1 -1 2 2
fb tex slice 2DArray 0 0 2
probe rgba 1 1 0 1 0 1
""")
    render = capture.find("3 layers")[-1]
    assert [capture.texel(1, 1, event=render, layer=layer) for layer in range(3)] == [
        BLUE, BLUE, GREEN]
    assert [capture.texel(1, 1, event=render, layer=layer, image="overdraw")[0]
            for layer in (1, 2)] == [0, 1]
    assert capture.ask("pixel", event=render, x=1, y=1, layer=1)["fragments"] == []
    fragment, = capture.ask("pixel", event=render, x=1, y=1, layer=2)["fragments"]
    assert (fragment["thread"], fragment["after"]["colours"]) == ("fragment:1,1,2", [GREEN])


def test_a_tessellated_patch(tmp_path):
    capture = on_our_stack(tmp_path, """[require]
GLSL >= 4.00
SIZE 32 32
[vertex shader passthrough]
[tessellation evaluation shader]
layout(quads) in;
void main() { gl_Position = vec4(2 * gl_TessCoord.xy - 1, 0, 1); }
[fragment shader]
void main() { gl_FragColor = vec4(1); }
[test]
patch parameter vertices 4
patch parameter default level outer 4 4 4 4
patch parameter default level inner 4 4
draw rect patch -1 -1 2 2
probe all rgba 1 1 1 1
""")
    draw, = capture.find("draw indices")
    answer = capture.ask("primitives", event=draw)
    assert answer["total"] == 32
    assert {tuple(corner[:2]) for each in answer["primitives"] for corner in each["window"]} == {
        (x, y) for x in range(0, 33, 8) for y in range(0, 33, 8)}
    addresses = [int(address, 0) for each in answer["primitives"]
                 for address in each["index_addresses"]]
    assert sorted(addresses) == list(range(addresses[0], addresses[0] + 2 * 96, 2))
    index = addresses[15]
    assert capture.ask("writer", event=draw, address=index)["event"] in capture.find("launch")
    fitted = capture.png("primitives", event=draw, fit=1)[..., 0]
    assert fitted.shape == (1024, 1024) and fitted[512, 16:1008].all() and not fitted[:15].any()


def test_two_captures(tmp_path):
    script = LAYERS.read_text()
    good = on_our_stack(tmp_path, script).paths[0]
    assert Capture(good, good).ask("diff") == {"same": True}

    # An unused buffer moves what comes after it.
    moved = on_our_stack(tmp_path, "#agxkit [words spare 65536]\n" + script, name="moved").paths[0]
    assert Capture(good).lines("1.1.1", "texture") != Capture(moved).lines("1.1.1", "texture")
    assert Capture(good, moved).ask("diff")["same"]

    bad = on_our_stack(tmp_path, script.replace("depth 0.875", "depth 0.625"), name="bad").paths[0]
    pair = Capture(good, bad)
    difference = pair.ask("diff", status=1)
    assert difference["event"] == difference["state"]["event"] == "1.1.3"
    assert "0x3f600000" in difference["state"]["first"]["text"]
    assert "0x3f200000" in difference["state"]["second"]["text"]
    picture = difference["picture"]
    assert [picture[key] for key in ("event", "x", "y", "pixels", "first", "second")] == [
        "1.1.3", 8, 0, 8 * 16, RED, WHITE]
    assert (pair.png(event="1.1.3", difference=1)[..., :3].any(axis=2).sum()) == 8 * 16
    assert pair.texel(8, 0, event="1.1", capture=2) == WHITE
