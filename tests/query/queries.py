"""Asks `agxkit query` about a capture, and records the captures that several files use."""
import json
import struct
from pathlib import Path

import numpy

from captures import pixels, trace
from harness import AGXKIT, BUILD, IN_ROOT, TOP, agxkit, run

LAYERS = Path(__file__).with_name("layers.shader_test")
RED, GREEN, BLUE, WHITE = [1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]
CLEAR = [0, 0, 0.2, 1]


class Capture:
    def __init__(self, *paths):
        self.paths = paths
        self.folder = paths[0].parent

    def run(self, name, *options, status=0, **parameters):
        words = [f"{key.rstrip('_')}={value}" for key, value in parameters.items()]
        return agxkit("query", *options, *self.paths, name, *words, status=status)

    def ask(self, name, *options, **parameters):
        return json.loads(self.run(name, "--json", *options, **parameters).stdout)

    def complaint(self, name, *options, status=2, **parameters):
        return self.run(name, *options, status=status, **parameters).stderr

    def png(self, name="picture", **parameters):
        self.run(name, "--png", self.folder / "answer.png", **parameters)
        return pixels(self.folder / "answer.png")

    def raw(self, name, **parameters):
        self.run(name, "--raw", self.folder / "answer.bin", **parameters)
        return (self.folder / "answer.bin").read_bytes()

    def values(self, **parameters):
        shape = self.ask("picture", **parameters)
        return numpy.frombuffer(self.raw("picture", **parameters)).reshape(
            shape["height"], shape["width"], 4)

    def texel(self, x, y, **parameters):
        return self.ask("texels", x=x, y=y, **parameters)["texels"][0]["value"]

    def find(self, text):
        return [event["id"] for event in self.ask("search", text=text)["events"]]

    def lines(self, event, name):
        return [line for line in self.ask("state", event=event)["lines"] if line["name"] == name]

    def step_at(self, opcode, **parameters):
        code = self.ask("shader", **parameters)["code"]
        pc = next(line["pc"] for line in code if line["text"].startswith(opcode))
        return self.ask("step", to="next", breakpoints=pc, **parameters)


def fields(line):
    return {field["name"]: field["value"] for field in line["fields"]}


def as_float(bits):
    return struct.unpack("<f", struct.pack("<I", bits))[0]


def on_our_stack(folder, text, *options, name="ours", **more):
    (folder / f"{name}.shader_test").write_text(text)
    trace(folder / f"{name}.agx", AGXKIT, "run", *options, folder / f"{name}.shader_test", **more)
    return Capture(folder / f"{name}.agx")


def on_gl(folder, text, **more):
    (folder / "gl.shader_test").write_text(text)
    trace(folder / "gl.agx", IN_ROOT, "shader_runner", folder / "gl.shader_test", "-auto", "-fbo",
          **more)
    return Capture(folder / "gl.agx")


def on_vulkan(folder, test):
    run(TOP / "tools/test-root", "apps", timeout=1800)
    trace(folder / "vulkan.agx", IN_ROOT, BUILD / "tests/vulkan/vulkan-tests", "G13G", test)
    return Capture(folder / "vulkan.agx")
