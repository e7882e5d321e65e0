"""Four driver bugs, each followed from the first screen to its cause by what the page offers."""
from selenium.webdriver import Keys

from recordings import LEVELS


def test_a_discard_in_an_opaque_pass(view):
    page = view("gl cutout opaque")
    assert page.displayed(24, 25) == (0, 0, 0, 255)  # a hole, with no wall behind it
    page.pick(24, 25).snapshot("bug-discard")
    assert page.texts(".fragment .tag") == ["discarded", "failed depth"]
    fence = page.facts(".fragment:nth-child(2) .values")
    assert fence["pass"] == "opaque" and "depth 1," in fence["before"]
    assert "depth 0.25," in fence["after"]

    page.click(".fragment a", "1.1.1")
    assert page.text(".problems .tag") == "discard-pass-type"
    assert "Set pass_type to punch_through" in page.text(".problems")
    page.click(".problems a", "pass_type=opaque").snapshot("bug-discard-state")
    assert page.texts(".line b") == ["control", "control_2"]
    assert "sample_mask" in page.click(".problems button", "more").text(".problems")
    assert "sample_mask" in page.press("j").fill("filter", "sample_mask").text(".line")


def test_a_wrong_mip_offset(view):
    page = view("ours layers packed")
    assert page.displayed(50, 52) == (0, 0, 0, 255)  # the blue square
    page.pick(50, 52).click(".fragment a", "debug").set_breakpoint("texture_sample").press("c")
    [[level, _, texel, _, colour]] = page.rows(".read-texels tbody tr")
    assert (level, colour) == ("2", "0 0 0 0")

    assert page.click("[aria-label=values] button", "trace").text(
        ".trace .current .results").startswith("level 2 at 0x")

    page.click(".read-texels a", texel).snapshot("bug-mip")
    base = int(page.click(".levels a", "level 0").facts(".image")["address"], 16)
    page.click(".levels a", "0x180").snapshot("bug-mip-memory")
    rows = {int(address, 16) - base: values for address, *values in
            page.rows(".cells .row:not(.head)")}
    # The blue texels follow level 1 at once, and are not where the GPU reads them.
    assert rows[0x180] == ["0x00000000"] * 4
    assert rows[0x100 + LEVELS[0x100]] == ["0xffff0000"] * 4


def test_a_bad_index_written_by_a_kernel(view):
    """docs/guides/debug-a-picture.md takes these steps, and its pictures come from here."""
    page = view("ours fan")
    page.resize(1180, 560)
    page.settle().pick(50, 32).snapshot("guide-pixel")
    assert "No primitive covers" in page.text(".history")

    page.click(".history a", "geometry").click(".choose a", "draw 1.2.1")
    page.click(".primitives .fate", "drawn").press(Keys.END)
    assert page.text(".primitives .current .fate") == "empty"
    assert page.rows(".primitives .current .corners")[0] == ["0", "8", "9"]
    assert "Vertex 9 has no place" in page.text(".why")
    page.snapshot("guide-geometry").click(".primitives .current .indices a:last-child")
    assert page.text(".cell.current.written") == "9"

    page.snapshot("guide-memory").click(".writer a", "debug compute:7,0,0")
    page.click("[aria-label=format] button", "u32").snapshot("guide-shader")
    assert page.text(".code .current .instruction").startswith("device_store r4")
    assert page.texts(".lanes .current .read")[-3:] == ["0", "8", "9"]
    assert "du0 = 0x2000010000" in page.text(".operands") and page.text(
        '.lanes .current [data-register="0"]') == "·"
    assert page.press("p").text(".code .current .instruction") == "iadd r6, r1, 2"


def test_an_endless_loop(view):
    page = view("gl hang")
    assert page.text(".problems .tag") == "timeout"
    runs = {row[3].split()[0]: row[2] for row in page.rows(".code .row:not(.head)")}
    assert int(runs["while_icmp"].replace(",", "")) > 1000 and runs["stop"] == ""

    page.set_breakpoint("while_icmp").click("[aria-label=format] button", "u32").press("g")
    compared = [page.press("c").texts(".lanes .current .read")[-2:] for _ in range(5)]
    assert compared == [[counter, "7"] for counter in "02468"]
    assert "icond=ne" in page.text(".code .current")
    page.resize(1180, 560)
    page.settle().snapshot("guide-loop")
