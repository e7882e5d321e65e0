"""Each tab, on captures of stock Mesa and of our stack. The values follow from the scripts in
scenes/ and the programs in tests/vulkan/."""
import re

import pytest
from selenium.webdriver import Keys

RED, GREEN, BLUE, WHITE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255,) * 4
GREY = (51, 51, 51, 255)
BINDLESS, FAN, INDIRECT = "vulkan texture_and", "vulkan draw_restarts", "vulkan draw_indirect"

both = pytest.mark.parametrize("stack", ["gl", "ours"])


def draw(view, capture, index=0, tab="pictures"):
    return view(capture).find_event("draw triangle", index).tab(tab)


def value(page):
    return page.facts(".texel")["value"]


def cells(page, count):
    """From the chosen row on."""
    return page.texts(".row:has(.cell.current) .cell, .row:has(.cell.current) ~ * .cell")[:count]


def lane(page, register):
    return page.text(f'.lanes .current [data-register="{register}"]')


def operands(page):
    """The numbers of the registers that the current instruction names, in order."""
    return list(map(int, re.findall(r" r(\d+)", page.text(".code .current .instruction"))))


@both
def test_state_has_bytes_and_links_and_only_what_applies(view, stack):
    page = draw(view, f"{stack} layers", tab="state").snapshot(f"state-{stack}")
    page.fill("filter", "draw count")
    assert [row[1:] for row in page.rows(".line")] == [
        ["draw count=4 instances=1 start=0", "04000000 01000000 00000000"]]
    texture = page.fill("filter", "last_level=3").text(".line .fields")
    assert "width=8 height=8" in texture and "samples" not in texture
    page.click(".line .field a")
    assert page.text(".cell.current") == "0xff0000ff"


def test_a_word_that_the_gpu_wrote_leads_through_a_call_to_its_thread(view, triangle):
    page = view(triangle, event="1.2.1", tab="stream").snapshot("stream")
    names = page.texts(".line b")
    assert names[-5:] == ["vdm_link", "vdm_index_list", "draw", "vdm_barrier", "vdm_terminate"]
    assert "with_return" in page.texts(".line .fields")[-5]
    assert len(page.click(".line .fold").texts(".line")) < len(names)
    page.click(".line .written")
    assert page.text(".cell.current.written") == "0x00000003"
    page.click(".writer a", "debug compute:0,0,0")
    assert page.text(".code .current .instruction").startswith("device_store r1")
    assert lane(page, 1) == "00000003"


def test_an_indirect_draws_arguments_lead_to_the_copy_that_wrote_them(view):
    page = draw(view, INDIRECT, 1, "state").fill("filter", "vdm_indirect").click(".line .field a")
    assert cells(page.fill("type", "u32"), 8) == "4 5 4 2 4 0 8 1".split()
    assert page.text(".cell.current") == "4" and page.facts(".writer")["in"] == "event 1.1.1"
    assert cells(page.fill("stride", 16).fill("columns", 2), 6) == "4 5 4 0 4 1".split()
    page.click(".cell.current").press(Keys.DOWN, Keys.RIGHT).snapshot("memory")
    assert page.text(".cell.current") == "0"


def test_resources_are_those_that_the_shaders_used(view):
    page = draw(view, FAN, tab="resources")
    assert page.text("p.indices").startswith("9 indices of type u16")
    page.click("p.indices a")
    assert cells(page, 9) == "0 3 4 5 65535 0 1 2 3".split()
    assert page.facts(".writer")["by"] == "the CPU"

    page = draw(view, BINDLESS, tab="resources").snapshot("resources")
    kinds = [row[3].split()[0] for row in page.rows(".descriptors tbody tr")
             if "bindless" in row[1]]
    assert (kinds.count("texture"), kinds.count("sampler")) == (50, 35)
    page.click(".descriptors a", "picture").fill("level", 2).pick(1, 1).snapshot("bindless")
    red, green, blue, _ = page.displayed(1, 1)
    assert page.facts(".image")["size"] == "8 × 8" and (red % 5, green, blue) == (0, 2 * 48, 0)


@both
def test_pictures_after_each_draw(view, stack):
    page = draw(view, f"{stack} layers")
    spots = (10, 12), (30, 34), (50, 52)
    assert [page.displayed(*spot) for spot in spots] == [RED, RED, GREY]
    assert [page.press("j").displayed(*spots[1]), page.displayed(*spots[2])] == [GREEN, GREY]
    assert page.press("j").displayed(*spots[2]) == BLUE
    assert page.fill("when", "before").displayed(*spots[2]) == GREY
    assert page.point_at(30, 34).text(".hovered") == "30, 34: 0 1 0 1"
    assert page.click("[aria-label=channels] button:nth-child(4)").displayed(30, 34) == WHITE

    # The same pixel, however the picture is flipped and zoomed.
    page.fill("when", "after").press("f+").pick(30, 34).press(Keys.LEFT)
    assert (page.value("x"), page.value("y")) == ("29", "34")
    assert value(page.press("0f").click(".thumbnail", "depth")) == "0.25"
    assert page.fill("min", 0.25).fill("max", 0.5).displayed(10, 12)[0] == 0
    page.click("[aria-label=channels] button")
    assert [page.displayed(*spot)[0] for spot in spots[:2]] == [255, 0]

    page.click(".thumbnail", "overdraw").snapshot(f"overdraw-{stack}")
    assert [value(page), value(page.pick(20, 22)), value(page.pick(2, 2))] == ["3", "2", "0"]
    assert value(page.press("]")) == "0" and int(value(page.pick(10, 30))) > 0


@both
def test_a_texture_by_level(view, stack):
    page = draw(view, f"{stack} layers").click(".thumbnail", "texture")
    assert [page.displayed(0, 0), *(page.press(".").displayed(0, 0) for _ in range(3))] == [
        RED, GREEN, BLUE, WHITE]
    assert [row[2:4] for row in page.rows(".levels tbody tr")] == [
        ["8 × 8", "0x0"], ["4 × 4", "0x100"], ["2 × 2", "0x180"], ["1 × 1", "0x200"]]
    page.press(",,").pick(3, 2).snapshot(f"texture-{stack}")
    assert page.facts(".texel")["bytes"] == "00ff00ff"


def test_layers_and_samples(view):
    page = draw(view, "ours slices").click(".thumbnail", "texture")
    assert [page.displayed(0, 0), page.fill("layer", 1).displayed(0, 0)] == [RED, GREEN]

    page = view("vulkan clear_of_multi", event="3.1", tab="pictures", x=20, y=20, sample=3)
    assert page.texts("[name=sample] option") == list("0123") and value(page) == "0 1 0 1"
    assert page.texts(".fragment .tag") == ["failed depth"] * 2


@both
def test_a_pixels_history_leads_to_its_shader_and_its_texels(view, stack):
    page = view(f"{stack} layers").pick(30, 34).snapshot(f"history-{stack}")
    assert page.texts(".fragment .tag") == ["hidden", "shaded", "failed depth"]
    assert page.texts(".fragment:nth-child(3) dd")[:2] == ["opaque", "0.25"]
    assert page.rows(".fragment:nth-child(3) dd")[2:] == [
        ["0.2 0.2 0.2 1", "depth 0.5, stencil 0"], ["0 1 0 1", "depth 0.25, stencil 0"]]

    page.click(".fragment a", "debug").set_breakpoint("texture_sample").press("c")
    assert page.text(".lanes .current th").endswith("30,34,0")
    assert len(page.texts(".lanes tr")) == 33
    result, coordinates = operands(page)[:2]
    page.click("[aria-label=format] button", "f32").snapshot(f"shader-{stack}")
    assert float(lane(page, coordinates)) == 30.5 / 64
    [[level, _, texel, address, colour]] = page.rows(".read-texels tbody tr")
    assert (level, texel, colour) == ("1", "1, 2", "0 1 0 1")

    step = page.value("step")
    page.press("nn")
    assert [lane(page, result + channel) for channel in range(4)] == ["0", "1", "0", "1"]
    assert page.press("r").value("step") == step
    assert page.press("p").value("step") == str(int(step) - 1)
    page.press("n").click(".read-texels a", "1, 2")
    assert page.value("level") == "1" and page.facts(".texel")["address"] == address


def test_discarded_blended_and_culled_fragments(view):
    page = view("gl cutout").pick(24, 25)
    assert page.texts(".fragment .tag") == ["discarded", "shaded"]

    page = view("vulkan clear_is_blended", event="2.1", tab="pictures", x=20, y=20)
    assert page.texts(".fragment .tag") == ["blended"]
    assert page.facts(".fragment .values")["after"].startswith("1 ")

    page = view("ours slices").pick(8, 9)
    assert page.texts(".fragment .tag") == ["shaded", "culled"]


@both
def test_a_tessellated_patch(view, stack):
    page = draw(view, f"{stack} patch", tab="geometry")
    assert page.text(".total") == "32 primitives"
    assert len(page.texts(".wireframe polygon.drawn")) == 32
    page.pick(17, 20).snapshot(f"geometry-{stack}")
    corners = page.texts(".primitives .current .corners:not(.indices) a")
    page.click("[aria-label=table] button", "vertices")
    page.resize(1400, 2400)
    vertices = {row[0]: row for row in page.settle().rows(".vertices .row:not(.head)")}
    assert sorted((int(row[6]), int(row[7])) for row in vertices.values()) == [
        (x, y) for x in range(16, 49, 8) for y in range(16, 49, 8)]
    assert {vertices[corner][column] for corner in corners for column in (6, 7)} == {"16", "24"}


def test_a_vertex_leads_to_its_shader(view):
    page = draw(view, FAN, tab="geometry")
    assert [sorted(text) for text in page.rows(".primitives .row:not(.head) .corners:not(.indices)")
            ] == [list("034"), list("045"), list("012"), list("023")]
    page.click("[aria-label=table] button", "vertices").snapshot("vertices")
    assert page.rows(".vertices .row")[2][6:8] == ["95", "10"]

    page.click(".vertices a", "1")
    page.set_breakpoint(next(text for text in page.texts(".instruction")
                             if re.fullmatch(r"st_var \S+, 0", text))).press("c")
    page.click("[aria-label=format] button", "f32")
    assert page.value("thread") == "vertex:1,0"
    assert float(lane(page, operands(page)[0])) == pytest.approx(95 / 50 - 1)
    page.click("[aria-label=values] button", "thread").snapshot("thread")
    assert float(page.text(".registers .read dd")) == pytest.approx(95 / 50 - 1)
    page.click("[aria-label=values] button", "trace").snapshot("trace")
    assert page.text(".trace .current .label").startswith("st_var")
    assert page.click(".trace .row").value("step") == "0"


def test_two_captures_open_where_they_first_differ(view):
    page = view("gl cutout", "gl cutout opaque").snapshot("compare")
    assert page.text(".title h2") == "draw 1.1.1"
    assert page.texts(".in-state .marked") == ["pass_type=punch_through", "pass_type=opaque"]
    assert page.texts(".in-picture .colour") == ["1", "0.25"]
    page.click("[aria-label=image] button", "colour0").press("j")
    assert [page.displayed(24, 25, side)[0] for side in range(3)] == [255, 0, 255]
    page.click("[aria-label=show] button", "state").snapshot("compare-state")
    assert ["punch_through" in text for text in page.texts(".side")] == [True, False]
    assert page.texts(".side .marked") == ["pass_type=punch_through", "pass_type=opaque"]
    assert "discard-pass-type" in page.press("ko").text(".problems")

    assert "the same" in view("gl cutout", "gl cutout").text(".differences")
