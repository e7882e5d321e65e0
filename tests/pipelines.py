"""Generated pipelines, which run both as scripts on our stack and through OpenGL on llvmpipe."""
import dataclasses
import json
import random
import re
from dataclasses import dataclass, field

import numpy

from harness import IN_ROOT, TOP, run
from scenes import on_agxkit, run_scripts

VERTICES = 48

# A geometry shader's input layout, and its vertices, for each topology.
INPUTS = {
    "POINTS": ("points", 1),
    **dict.fromkeys(["LINES", "LINE_LOOP", "LINE_STRIP"], ("lines", 2)),
    **dict.fromkeys(["TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN"], ("triangles", 3)),
    **dict.fromkeys(["LINES_ADJACENCY", "LINE_STRIP_ADJACENCY"], ("lines_adjacency", 4)),
    **dict.fromkeys(["TRIANGLES_ADJACENCY", "TRIANGLE_STRIP_ADJACENCY"],
                    ("triangles_adjacency", 6)),
}
GS_OUTPUTS = ["points", "line_strip", "triangle_strip"]

# Each stage folds what it knows into a vec4. The last one names it `result`.
VS = """layout(location = 0) in vec2 position;
void main() {
    gl_Position = vec4(position + 0.07 * gl_InstanceID, 0, 1);
    PUT(vec4(gl_VertexID, gl_InstanceID, 0, 0));
}"""
TCS = """layout(vertices = $vertices) out;
in vec4 $input[];
out vec4 control[];
void main() {
    int from = gl_InvocationID % gl_PatchVerticesIn;
    gl_out[gl_InvocationID].gl_Position = gl_in[from].gl_Position;
    control[gl_InvocationID] = $input[from];
    float levels[6] = float[]($levels), scale = 1 + int($input[0].x) % 3 * 0.5;
    for (int i = 0; i < 4; i++)
        gl_TessLevelOuter[i] = int($input[0].x) % 7 == 6 ? 0 : levels[i] * scale;
    gl_TessLevelInner = float[](levels[4] * scale, levels[5]);
}"""
TES = """layout($layout) in;
in vec4 $input[];
void main() {
    int last = gl_PatchVerticesIn - 1;
    gl_Position = gl_in[0].gl_Position * 0.6 + vec4(gl_TessCoord.xy * 0.37, 0, 0.4);
    PUT(vec4($input[last].x + 64 * $input[0].y, gl_PrimitiveID, gl_TessCoord.xy));
}"""
# llvmpipe reads stray memory if a geometry shader indexes its inputs in a loop.
GS = """layout($layout, invocations = $invocations) in;
layout($output, max_vertices = $max_vertices) out;
in vec4 $input[];
#define FROM(i) i % gl_in.length()
#define EMIT(i) if (i < count) { \\
    gl_Position = gl_in[FROM(i)].gl_Position + vec4(0.053 * i, 0.11 * (i & 1), 0, 0); \\
    PUT($input[FROM(i)] + vec4(0, 100 * i + 1000 * gl_InvocationID, 2 * $primitive, 0)); \\
    EmitVertex(); }
void main() {
    int count = (int($input[0].x + 8 * $input[0].z) + gl_InvocationID) % 8;
    EMIT(0) EMIT(1) EMIT(2) EMIT(3)
    EndPrimitive();
    EMIT(4) EMIT(5) EMIT(6)
}"""
FS = """flat in vec4 result;
out vec4 colour;
void main() {
    ivec3 mixed = ivec3(dot(result, vec4(3, 1, 8, 64))) >> ivec3(0, 2, 5) & 7;
    colour = vec4(0.2 + 0.1 * mixed, 1);
}"""


def scattered():
    rng = random.Random(0)
    return [[rng.randrange(-230, 200) / 257 for _ in "xy"] for _ in range(VERTICES)]


@dataclass
class Case:
    topology: str
    count: int
    first: int = 0
    instances: int = 1
    elements: list = None
    index_B: int = 2
    base_vertex: int = 0
    restart: int = None
    first_provokes: bool = False
    wireframe: bool = False
    indirect: bool = False
    tes: str = None  # its layout
    tcs_vertices: int = 0
    patch_vertices: int = 3
    levels: list = field(default_factory=lambda: [2, 3, 1, 2, 3, 2])
    tess_path: str = "vdm"
    gs: str = None  # its output
    gs_invocations: int = 1
    gs_max_vertices: int = 7
    capacity_B: int = 1 << 16
    side_px: int = 96
    positions: list = field(default_factory=scattered, repr=False)

    def gs_input(self):
        if self.tes:
            return INPUTS["POINTS" if "point" in self.tes else
                          "LINES" if "isolines" in self.tes else "TRIANGLES"]
        return INPUTS.get(self.topology, INPUTS["TRIANGLES"])

    def corners(self):
        if self.gs:
            return GS_OUTPUTS.index(self.gs) + 1
        return {4: 2, 6: 3}.get(self.gs_input()[1], self.gs_input()[1])

    def shaders(self):
        # llvmpipe starts gl_PrimitiveIDIn afresh at a restart, and at each patch.
        primitive = "gl_PrimitiveIDIn" if self.restart is None and not self.tes else 0
        stages = [("vertex", VS, {})]
        if self.tcs_vertices:
            stages.append(("tessellation control", TCS, {
                "vertices": self.tcs_vertices, "levels": ", ".join(map(str, self.levels))}))
        if self.tes:
            stages.append(("tessellation evaluation", TES, {"layout": self.tes}))
        if self.gs:
            stages.append(("geometry", GS, {
                "layout": self.gs_input()[0], "output": self.gs,
                "invocations": self.gs_invocations, "primitive": primitive,
                "max_vertices": self.gs_max_vertices}))

        shaders, previous = {}, None
        for stage, text, values in stages:
            output = "result" if stage == stages[-1][0] else f"{stage[:4]}_data"
            text = re.sub(r"\$(\w+)", lambda m: str({**values, "input": previous}[m[1]]), text)
            if "PUT" in text:
                text = f"flat out vec4 {output};\n#define PUT(value) {output} = value\n{text}"
            shaders[stage] = "#version 440\n" + text
            previous = output if "PUT" in text else "control"
        return {**shaders, "fragment": "#version 440\n" + FS}

    def script(self, capture):
        draw = f"GL_{self.topology} " + (
            f"{self.first} {self.count} {self.instances} 0" if self.elements is None else
            f"{self.count} {self.base_vertex} {self.first} {self.instances} 0")
        kind = "arrays" if self.elements is None else "elements"
        lines = ["[require]", "GLSL >= 4.40", f"SIZE {self.side_px} {self.side_px}"]
        for stage, text in self.shaders().items():
            lines += [f"[{stage} shader]", text]
        lines += ["[vertex data]", "position/float/2", *(f"{x} {y}" for x, y in self.positions),
                  "[elements]", " ".join(map(str, self.elements or [])), "[test]",
                  f"provoking vertex {'first' if self.first_provokes else 'last'}",
                  f"polygon mode GL_FRONT_AND_BACK GL_{'LINE' if self.wireframe else 'FILL'}",
                  f"patch parameter vertices {self.patch_vertices}",
                  "patch parameter default level outer {} {} {} {}".format(*self.levels),
                  "patch parameter default level inner {} {}".format(*self.levels[4:]),
                  f"#agxkit index size {self.index_B}",
                  f"#agxkit restart {'off' if self.restart is None else self.restart}",
                  f"#agxkit indirect {'on' if self.indirect else 'off'}"]
        if capture:
            lines += ["#agxkit capture interleaved result",
                      f"xfb buffer object 0 {self.capacity_B}", f"#agxkit xfb draw {kind} {draw}"]
        else:
            lines += ["draw arrays instanced base " + draw if kind == "arrays" else
                      "#agxkit draw elements " + draw]
        return "\n".join(lines) + "\n"


def on_llvmpipe(case):
    request = {**dataclasses.asdict(case), "shaders": case.shaders(), "corners": case.corners()}
    done = run(IN_ROOT, "python3", "-B", TOP / "tests/gl_reference.py", input=json.dumps([request]),
               env={"LIBGL_ALWAYS_SOFTWARE": "1"})
    reply, = json.loads(done.stdout)
    pixels = numpy.frombuffer(bytes.fromhex(reply["pixels"]), numpy.uint8)
    return reply["captured"], pixels.reshape(case.side_px, case.side_px, 3)[::-1]


def captured(case, words, folder, *options):
    """Checks the count, and reads the buffer through probes that cannot pass."""
    script = folder / "capture.shader_test"
    written = words // 4 // case.corners()
    script.write_text(case.script(capture=True) + "".join(
        [f"verify query_object GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN {written}\n"] +
        [f"probe xfb buffer float 0 {i} nan\n" for i in range(words)]))
    done = run_scripts(script, "--json", "--tess-path", case.tess_path, *options,
                       status=int(words > 0))
    messages = json.loads(done.stdout)["results"][0]["messages"]
    assert [message for message in messages if "expected nan" not in message] == []
    return [float(message.split()[-1]) for message in messages]


def primitives(case, words):
    """OpenGL fixes the winding of a triangle, but not which corner comes first."""
    vertices = [tuple(round(word, 4) for word in numpy.float32(words[i:i + 4]).tolist())
                for i in range(0, len(words), 4)]
    found = [vertices[i:i + case.corners()] for i in range(0, len(vertices), case.corners())]
    return [min(p[i:] + p[:i] for i in range(3)) if len(p) == 3 else p for p in found]


def unmatched(a, b, reach):
    """The pixels of `a` whose colour `b` does not have within that many pixels."""
    steps = range(-reach, reach + 1)
    return numpy.all([numpy.abs(a.astype(int) - numpy.roll(b, (y, x), (0, 1))).max(axis=2) > 2
                      for y in steps for x in steps], axis=0)


def check_picture(case, expected, folder):
    script = folder / "picture.shader_test"
    script.write_text(case.script(capture=False))
    pixels = on_agxkit(script, "--tess-path", case.tess_path).pixels

    # OpenGL lets a point, or the end of a line, land one pixel away, where it may hide another.
    reach = int(case.corners() < 3 or case.wireframe)
    wrong = unmatched(pixels, expected, reach) | unmatched(expected, pixels, reach)
    assert wrong.sum() <= 2 + (0.05 if reach else 0.02) * expected.any(axis=2).sum(), case


def check(case, folder):
    """Gives the primitives captured, once they and the picture are as llvmpipe's."""
    words, pixels = on_llvmpipe(case)
    ours = primitives(case, captured(case, len(words), folder))
    assert ours == primitives(case, words), case
    check_picture(case, pixels, folder)
    return ours


def random_case(seed):
    rng = random.Random(seed)
    case = Case(rng.choice(list(INPUTS) + ["PATCHES"] * 9), count=rng.randrange(6, 30),
                first=rng.randrange(4), instances=rng.choice([1, 1, 2, 3]),
                indirect=rng.random() < 0.4)
    if case.topology == "PATCHES":
        case.tes = ", ".join([
            rng.choice(["isolines", "triangles", "quads"]), rng.choice(["cw", "ccw"]),
            rng.choice(["equal_spacing", "fractional_odd_spacing", "fractional_even_spacing"]),
            *["point_mode"] * (rng.random() < 0.15)])
        case.patch_vertices = rng.choice([1, 2, 3, 4, 5, 13, 32])
        case.count = min(case.patch_vertices * rng.randrange(1, 5) + rng.randrange(2), 40)
        case.tcs_vertices = rng.choice([0, 1, 3, 4, 7, 32])
        case.levels = [rng.randrange(2, 14) / 4 for _ in range(6)]
        case.tess_path = rng.choice(["vdm", "vdm", "prefix-sum", "cpu"])
    # OpenGL cannot capture adjacency topologies without a geometry shader.
    if rng.random() < 0.45 or "ADJACENCY" in case.topology:
        case.gs, case.gs_invocations = rng.choice(GS_OUTPUTS), rng.choice([1, 1, 3])
    if rng.random() < 0.5:
        case.index_B, case.base_vertex = rng.choice([1, 2, 4]), rng.randrange(4)
        case.elements = [rng.randrange(VERTICES - 4) for _ in range(case.first + case.count)]
        if not case.tes and rng.random() < 0.5:
            case.restart = 256 ** case.index_B - 1
            case.elements = [case.restart if rng.random() < 0.12 else i for i in case.elements]

    # Mesa turns a strip's or fan's triangles for a geometry shader when the first vertex provokes.
    case.first_provokes = rng.random() < 0.4 and not (case.gs and "TRIANGLE_" in case.topology)

    # So few vertices are set aside for each thread, and so many are taken one by one.
    case.gs_max_vertices = rng.choice([7, 20])
    return case
