# SPDX-License-Identifier: MIT
"""`agxkit view` and its page, in headless Chromium. The first screen is by the clock, from the
command's start to the last render's picture. A selection is the server's processor time over that
of `agxkit replay` of the whole capture, divided by its renders."""
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from browser import resize, settle, start_browser
from frame import Figure, Options, Row, measure, require
from paths import AGXKIT
from tracing import MIB, Command, amount, frames_script, on_mesa

SELECTIONS = 5
HAS_PICTURE = """return !document.querySelector("[role=alert]") &&
                        !!document.querySelector(".viewport image[href]")"""


def draws_script(path: Path, count: int) -> Path:
    """Each draw is a square of 4 pixels, with a colour of its own."""
    path.write_text("""[require]
GLSL >= 1.30
SIZE 512 512
[vertex shader passthrough]
[fragment shader]
uniform vec4 colour;
void main() { gl_FragColor = colour; }
[test]
""" + "".join(f"uniform vec4 colour {draw % 7 / 7:.2} {draw % 11 / 11:.2} 1 1\n"
              f"draw rect {draw % 256 / 128 - 1} {draw // 256 % 256 / 128 - 1} "
              f"{1 / 128} {1 / 128}\n"
              for draw in range(count)) + "probe rgba 1 1 0.29 0.82 1 1\n")
    return path


def stream_script(path: Path, count: int) -> Path:
    """A driver splits so many draws among submits. Here they are one stream, with one state."""
    corners = "".join(f"{x / 128 - 1} {y / 128 - 1}\n{(x + 1) / 128 - 1} {y / 128 - 1}\n"
                      f"{x / 128 - 1} {(y + 1) / 128 - 1}\n"
                      for y in range(256) for x in range(256))
    path.write_text("#agxkit [words vdm]\n" + "".join(
        "vdm_index_list primitive=triangles has_count has_instances has_start\n"
        f"u32 3 1 {draw % 65536 * 3}\n" for draw in range(1, count)) + f"""vdm_terminate
[require]
GLSL >= 1.30
SIZE 512 512
[vertex shader passthrough]
[fragment shader]
void main() {{ gl_FragColor = vec4(1); }}
[vertex data]
piglit_vertex/float/2
{corners}[test]
draw arrays GL_TRIANGLES 0 {3 * 65536}
#agxkit submit render @vdm
""")
    return path


WORKLOADS: dict[str, Callable[[Path], Command]] = {
    "1000 frames, Mesa": lambda script: on_mesa(frames_script(script, 1000)),
    "100000 draws, 4 submits": lambda script: [AGXKIT, "run", draws_script(script, 100000)],
    "100000 draws, 1 submit": lambda script: [AGXKIT, "run", stream_script(script, 100000)],
}


def peak_B(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) << 10


def renderers(pid: int) -> Iterator[int]:
    """Chromium's processes that hold pages, among this one and its descendants."""
    if b"--type=renderer" in Path(f"/proc/{pid}/cmdline").read_bytes():
        yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from renderers(int(child))


def processor_s(pid: int) -> float:
    """This is the clock that clock_getcpuclockid() gives."""
    return time.clock_gettime(~pid << 3 | 2)


def session(capture: Path, renders: list[dict[str, Any]]) -> dict[str, float]:
    costs: dict[str, list[float]] = {"draw": [], "pixel": []}

    def select(kind: str, place: str) -> None:
        settle(browser, estimates=True)
        before_s = processor_s(server.pid)
        browser.get(f"{url}#tab=pictures&{place}")
        settle(browser)
        costs[kind].append(processor_s(server.pid) - before_s)
        require(browser.execute_script(HAS_PICTURE), f"the page shows no picture at {place}")

    with start_browser() as browser:
        resize(browser, 1400, 900)
        start_s = time.monotonic()
        server = subprocess.Popen([AGXKIT, "view", "--no-open", capture], text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        try:
            url = next(server.stdout or iter([""])).strip()
            browser.get(url)
            settle(browser)
            first_s = time.monotonic() - start_s
            require(browser.execute_script(HAS_PICTURE), "the first screen has no picture")
            first_B = peak_B(server.pid) + max(map(peak_B, renderers(browser.service.process.pid)))

            # Backwards, which a reader of a stream would find hardest.
            for part in range(SELECTIONS, 0, -1):
                render = renders[(len(renders) - 1) * part // (SELECTIONS + 1)]
                event = f"event={render['id']}.{max(1, render['children'] - part)}"
                select("draw", event)
                select("pixel", f"{event}&x={10 * part}&y={10 * part}")
            return {"first screen": first_s, "with page": first_B, "server": peak_B(server.pid),
                    **{kind: statistics.median(each) for kind, each in costs.items()}}
        finally:
            server.terminate()
            server.communicate()


def view(options: Options, workload: str, capture: Path) -> Row:
    renders = json.loads(measure(AGXKIT, "query", "--json", capture, "search", "text=render draw",
                                 "limit=10000").stdout)["events"]
    sessions, replays = options.alternate(lambda: session(capture, renders), lambda: {
        "render": measure(AGXKIT, "replay", "--device=model", capture).processor_s / len(renders)})
    ours = {name: [each[name] for each in sessions] for name in sessions[0]}
    replay_s = [each["render"] for each in replays]

    return Row(workload, [
        amount("first screen, s", ours["first screen"], 2),
        amount("MiB, with the page", [peak / MIB for peak in ours["with page"]], 512),
        amount("MiB, server at the end", [peak / MIB for peak in ours["server"]], 512),
        amount("a render's replay, ms", [1e3 * each for each in replay_s]),
        Figure("a draw", ours["draw"], replay_s, 2), Figure("a pixel", ours["pixel"], replay_s, 2)])


def run(options: Options) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "capture.agx")
        for workload in filter(options.wants, WORKLOADS):
            measure(AGXKIT, "sim", "--", AGXKIT, "trace", "-o", capture, "--",
                    *WORKLOADS[workload](Path(folder, "scene.shader_test")))
            yield view(options, workload, capture)
