# SPDX-License-Identifier: MIT
"""The queries behind `agxkit view`, in one session. The first screen reads the whole capture, lists
its submits, and opens the longest render at its last draw. A selection is over `agxkit replay` of
the whole capture, divided by its renders. All times are processor times."""
import json
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from frame import Figure, Options, Row, measure
from paths import AGXKIT, BUILD
from tracing import MIB, Command, amount, frames_script, on_mesa

SELECTIONS = 5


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


def draw_queries(draw: str) -> str:
    return f"event event={draw};state event={draw};images event={draw};picture event={draw}"


def session(renders: list[dict[str, Any]]) -> list[str]:
    """The first screen; and then for each selection its submit's listing, a draw and a pixel."""
    last = max(reversed(renders), key=lambda render: render["children"])
    groups = [f"summary;events;events event={last['id'].split('.')[0]};events event={last['id']};" +
              draw_queries(f"{last['id']}.{last['children']}")]

    # Backwards, which a reader of a stream would find hardest.
    for part in range(SELECTIONS, 0, -1):
        render = renders[(len(renders) - 1) * part // (SELECTIONS + 1)]
        draw = max(1, render["children"] - part)
        groups += [f"events event={render['id']}", draw_queries(f"{render['id']}.{draw}"),
                   f"pixel event={render['id']} x={10 * part} y={10 * part}"]
    return groups


def view(options: Options, workload: str, capture: Path) -> Row:
    renders = json.loads(measure(AGXKIT, "query", "--json", capture, "search", "text=render draw",
                                 "limit=10000").stdout)["events"]
    groups = session(renders)
    ours, replays = options.alternate(lambda: measure(BUILD / "query-client", capture, *groups),
                                      lambda: measure(AGXKIT, "replay", "--device=model", capture))
    times = [[float(line) for line in usage.stdout.split()] for usage in ours]
    replay_s = [usage.processor_s / len(renders) for usage in replays]

    def selection(metric: str, first: int) -> Figure:
        return Figure(metric, [statistics.median(each[first::3]) for each in times], replay_s, 2)

    return Row(workload, [amount("first screen, s", [each[0] for each in times], 2),
                          amount("peak MiB", [usage.peak_B / MIB for usage in ours], 512),
                          amount("a render's replay, ms", [1e3 * each for each in replay_s]),
                          selection("a draw", 2), selection("a pixel", 3)])


def run(options: Options) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "capture.agx")
        for workload in filter(options.wants, WORKLOADS):
            measure(AGXKIT, "sim", "--", AGXKIT, "trace", "-o", capture, "--",
                    *WORKLOADS[workload](Path(folder, "scene.shader_test")))
            yield view(options, workload, capture)
