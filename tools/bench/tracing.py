# SPDX-License-Identifier: MIT
"""`agxkit trace -o` on the model, over the same run untraced; then what a submit costs when the
job does nothing; then captures of similar frames on stock Mesa."""
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from frame import Figure, Options, Row, Usage, measure, require
from paths import AGXKIT, IN_ROOT, TOP

SUBMITS = 500
FRAMES = 1000
MIB = 1 << 20

Command = Sequence[str | Path]


def on_mesa(script: Path) -> Command:
    return [IN_ROOT, "shader_runner", script, "-auto", "-fbo"]


def both_ways(options: Options, command: Command, capture: Path) -> tuple[list[Usage], list[Usage]]:
    measure(AGXKIT, "sim", "--", *command)  # fills Mesa's shader cache
    return options.alternate(
        lambda: measure(AGXKIT, "sim", "--", AGXKIT, "trace", "-o", capture, "--", *command),
        lambda: measure(AGXKIT, "sim", "--", *command))


def frames_script(path: Path, count: int) -> Path:
    """A small square moves over a shaded background. Each frame waits for the GPU."""
    path.write_text("""[require]
GLSL >= 1.30
[vertex shader passthrough]
[fragment shader]
uniform vec2 place;
void main()
{
    bool inside = all(lessThan(abs(gl_FragCoord.xy - place), vec2(8)));
    gl_FragColor = inside ? vec4(1) : vec4(gl_FragCoord.xy / 250.0, 0, 1);
}
[test]
""" + "".join(f"uniform vec2 place {20 + frame % 211} {20 + frame // 11}\ndraw rect -1 -1 2 2\n"
              "probe rgba 0 0 0 0 0 1\n" for frame in range(count)))
    return path


def empty_submits(path: Path, bound_MiB: int) -> Path:
    """Every page of the buffer has been written, and each job is a Terminate."""
    path.write_text(
        "VM_CREATE kernel_start=0x7000000000 kernel_end=0x7020000000 -> vm_id=vm\n"
        "QUEUE_CREATE vm_id=vm -> queue_id=queue\nSYNCOBJ_CREATE -> handle=done\n"
        f"GEM_CREATE size={bound_MiB * MIB} flags=WRITEBACK -> handle=bo\n"
        f"VM_BIND vm_id=vm userptr=[{{flags=READ|WRITE handle=bo range={bound_MiB * MIB} "
        "addr=0x100000000}]\n" +
        "".join(f"WRITE handle=bo offset={at} words=[0x40000000 0]\n"
                for at in range(0, bound_MiB * MIB, 16384)) +
        "SUBMIT queue_id=queue syncs=[{handle=done}] cmdbuf=[COMPUTE{"
        "cdm_ctrl_stream_base=0x100000000}]\nSYNCOBJ_WAIT handles=[done] timeout_nsec=+60s\n" *
        SUBMITS)
    return path


def amount(metric: str, values: Sequence[float], goal: float | None = None) -> Figure:
    return Figure(metric, values, [1.0] * len(values), goal)


def growth(folder: Path) -> Row:
    sizes, decodes, replays = [], [], []
    for count in FRAMES, 2 * FRAMES:
        capture = folder / f"{count}.agx"
        measure(AGXKIT, "sim", "--", AGXKIT, "trace", "-o", capture, "--",
                *on_mesa(frames_script(folder / "frames.shader_test", count)))
        sizes.append(capture.stat().st_size)
        decodes.append(measure("sh", "-c", 'exec "$0" decode "$1" >/dev/null', AGXKIT, capture))
        replays.append(measure(AGXKIT, "replay", "--device=model", "--verify", capture))
        require(int(replays[-1].stdout.split()[1]) >= count, replays[-1].stdout)
    return Row(f"growth, {FRAMES} frames", [
        amount("bytes a frame", [sizes[0] / FRAMES]),
        amount("decode, peak MiB", [decodes[0].peak_B / MIB]),
        amount("replay, peak MiB", [replays[0].peak_B / MIB]),
        Figure("twice the frames: size", sizes[1:], sizes[:1], 2.1),
        Figure("decode's peak", [decodes[1].peak_B], [decodes[0].peak_B], 1.2),
        Figure("replay's peak", [replays[1].peak_B], [replays[0].peak_B], 1.2)])


def run(options: Options) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        capture, terrain = folder / "capture.agx", TOP / "examples/terrain.shader_test"
        programs: dict[str, Command] = {
            "terrain, our stack": [AGXKIT, "run", terrain],
            "terrain, Mesa": on_mesa(terrain),
            "sphere, Mesa": on_mesa(TOP / "examples/sphere.shader_test"),
            "200 frames, Mesa": on_mesa(frames_script(folder / "short.shader_test", 200)),
        }
        for workload in filter(options.wants, programs):
            traced, plain = both_ways(options, programs[workload], capture)
            yield Row(workload, [Figure("processor time", [usage.processor_s for usage in traced],
                                        [usage.processor_s for usage in plain], 1.5)])

        for bound_MiB in 1, 16:
            workload = f"no-op, {bound_MiB} MiB bound"
            if options.wants(workload):
                script = empty_submits(folder / "submits.ioctl", bound_MiB)
                traced, plain = both_ways(options, [AGXKIT, "ioctl", script], capture)
                yield Row(workload, [amount("added µs a submit", [
                    1e6 * (a.processor_s - b.processor_s) / SUBMITS
                    for a, b in zip(traced, plain)])])

        if options.wants(f"growth, {FRAMES} frames"):
            yield growth(folder)
