"""The page's frame: the tree of events, search, keys, URLs, errors, and captures that misbehave."""
import http.server
import threading

import pytest
from selenium.webdriver import Keys

import capture_file
from capture_file import Record, Type
from captures import TRIANGLE, trace
from harness import AGXKIT

MARKUP = '<img src=x onerror="document.title=1"><b>'


def tree(page):
    return [" ".join(part for part in row[:-1] if part) for row in page.rows(".tree .row")]


def test_the_tree_has_submits_commands_and_draws(view):
    page = view("gl layers")
    assert page.text(".title h2") == "render 2.1" and page.displayed(10, 12) == (255, 0, 0, 255)
    assert tree(page.press("l"))[:6] == [
        "submit 1 1 compute", "submit 2 1 render", "render 2.1 64x64, 3 draws",
        *(f"draw 2.1.{draw} triangle_strip, 4 vertices, opaque" for draw in (1, 2, 3))]
    unopened, submit, render, *draws = (
        float(number) * {"ns": 1, "µs": 1000}[unit]
        for number, unit in map(str.split, page.settle(estimates=True).texts(".tree .time")[:6]))
    assert submit == render > sum(draws) and min(unopened, *draws) > 0

    page.click('[data-event="1"] .fold').click('[data-event="1.1"] .fold')
    assert [row.split()[2] for row in tree(page)[2:6]] == ["8x8x1", "4x4x1", "2x2x1", "1x1x1"]
    page.find_event("LAUNCH 2x2x1")
    assert page.text(".title h2") == "launch 1.1.3"
    assert page.fill("search", "nothing like it").text(".events .status") == "0 matches"


def test_keys_and_urls_reach_every_view(view):
    page = view("ours layers").press("l").press("jj", "5")
    assert page.place() == {"event": "1.1.2", "tab": "geometry"}
    assert page.press("k", "6").press("nn").place() == {"event": "1.1.1", "tab": "shader",
                                                        "step": "2"}
    page.browser.refresh()
    assert page.settle().value("step") == "2"
    page.browser.back()
    assert page.settle().text("[role=tab][aria-selected=true]").startswith("geometry")
    assert tree(page.press("hh"))[1:] == ["render 1.1 64x64, 3 draws"]
    assert page.press("/", "1.1.3", Keys.ENTER).text(".title h2") == "draw 1.1.3"

    def background():
        return page.find("body").value_of_css_property("background-color")

    assert background() == "rgba(255, 255, 255, 1)"
    page.press("t")
    assert background() == "rgba(25, 27, 31, 1)"
    assert "next and previous event" in page.press("t?").snapshot("keys").text("dialog[open]")


def test_a_hundred_thousand_draws_take_only_the_rows_in_sight(view, tmp_path):
    draw = "vdm_index_list primitive=triangles has_count has_instances has_start\nu32 {} 1 0\n"
    script = tmp_path / "many.shader_test"
    script.write_text(TRIANGLE.read_text().replace(
        "    vdm_link target=@draw with_return\n", draw.format(0) * 99_999 + draw.format(3)))
    trace(tmp_path / "many.agx", AGXKIT, "run", script)

    page = view(tmp_path / "many.agx", event="1.2.54321", tab="stream")
    assert page.text(".tree .current .id") == "1.2.54321" and len(tree(page)) < 50
    assert page.text(".line.current .tag") == "event 1.2.54321"
    page.click(".tree .current").press(Keys.END).snapshot("many")
    assert tree(page)[-1] == "draw 1.2.100000 triangles, 3 vertices, opaque"
    assert page.browser.execute_script("""
        const bottom = (name) => document.querySelector(name).getBoundingClientRect().bottom;
        return bottom(".tree .current") - bottom(".tree")""") == pytest.approx(0, abs=1)
    assert page.tab("pictures").displayed(32, 32) == (0, 255, 0, 255)


def test_a_fault_opens_at_its_instruction(view):
    page = view("gl mesa-fault").snapshot("fault")
    assert page.text(".tree .current .tag") == "failed"
    assert page.text(".code .current .instruction").startswith("device_store")
    address = page.text(".lanes .current .access")
    assert address in page.text(".problems .fault")
    assert f"{address} is not mapped" in page.click(".lanes .current .access a").text(".notice")


def test_a_core_dump_opens_at_its_fault(view, recordings, tmp_path):
    records = capture_file.read(recordings["gl mesa-fault"])
    (tmp_path / "core").write_bytes(capture_file.join(
        [record for record in records if record.type != Type.IOCTL], capture_file.CORE_DUMP_HEADER))
    page = view(tmp_path / "core")
    assert page.texts("header .tag") == ["core dump"] and page.text(".title h2") == "launch 1.1.1"


def test_a_capture_that_was_cut_short_shows_what_it_has(view, recordings, tmp_path):
    records = capture_file.read(recordings["gl layers"])
    last = [at for at, record in enumerate(records) if record.type == Type.RESULT][1]
    (tmp_path / "cut.agx").write_bytes(capture_file.join(records[:last + 2])[:-3])
    page = view(tmp_path / "cut.agx").snapshot("cut-short")
    assert page.texts("header .tag") == ["cut short"] and page.displayed(30, 34) == (0, 255, 0, 255)


def test_a_damaged_capture_shows_what_came_before_the_damage(view, frames, tmp_path):
    records = capture_file.read(frames)
    third = [at for at, record in enumerate(records) if record.type == Type.SUBMIT][2]
    records[third].payload = b""
    (tmp_path / "damaged.agx").write_bytes(capture_file.join(records))
    page = view(tmp_path / "damaged.agx").wait_for(".viewport").settle().snapshot("damaged")
    assert "damaged.agx" in page.text("[role=alert]") and page.text(".title h2") == "render 2.1"


def test_a_wrong_url_is_explained(view, triangle):
    page = view(triangle)
    for says, place in {
            "7": {"event": "7.7"},
            "nonsense": {"event": "nonsense"},
            "fragment:0,0": {"event": "1.2.1", "tab": "shader", "thread": "fragment:0,0"},
            "there": {"event": "1.2.1", "tab": "memory", "address": "there"}}.items():
        assert says in page.visit(**place).text("main [role=alert]")
    assert page.snapshot("error").tab("state").texts("[role=alert]") == []


def test_long_work_shows_progress_and_a_lost_server_is_noticed(view):
    page = view("gl hang", options=["--timeout=100000"], event="9")
    page.find('[data-event="1"]').click()
    page.wait_for(".progress progress").snapshot("progress")
    assert "submit 1" in page.text(".progress")
    page.server.stop()
    assert "Is agxkit view still running?" in page.visit(event="2").text("[role=alert]")


def test_a_captures_text_stays_text(view, triangle, tmp_path):
    records = capture_file.read(triangle)
    for record in records:
        if record.type == Type.PROCESS:
            record.payload = b"<b>x</b><hr>"
    path = tmp_path / f"{MARKUP}.agx"
    path.write_bytes(capture_file.join([*records[:-1], Record(Type.NOTE, MARKUP.encode()),
                                        records[-1]]))
    page = view(path, event="1", search=MARKUP).click(".notes summary").snapshot("notes")
    assert "onerror=" in page.text(".notes pre") and "<img" in page.text(".notes pre")
    assert "<b>x</b>" in page.text(".title") and page.browser.title.startswith(MARKUP)
    assert not page.texts("img[src=x], hr, header b, .title b")

    # If the page ever did write markup, the browser would refuse.
    assert "TrustedHTML" in page.browser.execute_script(
        "try { document.body.innerHTML = '<hr>' } catch (error) { return error.message }")
    page.browser.get_log("browser")


def test_another_page_cannot_read_it_even_with_the_url(view, triangle):
    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    page = view(triangle)
    attempts = """
        const [url, done] = arguments;
        const load = (tag, src) => new Promise((resolve, reject) => document.body.append(
            Object.assign(document.createElement(tag), { src, onload: resolve, onerror: reject })));
        Promise.allSettled([fetch(url + "api/summary.json"), load("script", url + "main.js"),
                            load("img", url + "api/picture.png?event=1.2")])
            .then((results) => done(results.map(({ status }) => status)));"""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other:
        threading.Thread(target=other.serve_forever).start()
        try:
            page.browser.get(f"http://127.0.0.1:{other.server_port}/")
            assert page.browser.execute_async_script(attempts, page.server.url) == ["rejected"] * 3
        finally:
            other.shutdown()
    page.browser.get_log("browser")
