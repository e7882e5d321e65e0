# SPDX-License-Identifier: MIT
"""Runs scripts on the test root's stock Mesa, and compares pictures.

As a program: mesa.py llvmpipe|asahi SCRIPT OUT.png
"""
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from PIL import Image

from commands import Done, agxkit, run
from paths import BUILD, IN_ROOT

Pixels = numpy.ndarray[Any, Any]  # rows of RGB, from the top


@dataclass
class Render:
    pixels: Pixels
    renderer: str
    work: list[dict[str, Any]]  # the model's statistics
    submits: list[dict[str, Any]]


def shader_runner(script: Path | str, launch: Callable[..., Done],
                  env: dict[str, str]) -> tuple[Pixels, str]:
    with tempfile.TemporaryDirectory() as folder:
        done = launch(IN_ROOT, "shader_runner", Path(script).resolve(), "-auto", "-fbo", "-png",
                      cwd=folder, env={"LD_PRELOAD": str(BUILD / "libpiglit-picture.so"), **env})
        assert 'PIGLIT: {"result": "pass" }' in done.stdout, done.stdout + done.stderr
        header, rgba = Path(folder, "picture").read_bytes().split(b"\n", 1)
    width, height, renderer = header.decode().split(" ", 2)
    pixels = numpy.frombuffer(rgba, numpy.uint8).reshape(int(height), int(width), 4)
    return pixels[::-1, :, :3], renderer


def on_llvmpipe(script: Path | str) -> Render:
    pixels, renderer = shader_runner(script, run, {"LIBGL_ALWAYS_SOFTWARE": "1"})
    assert renderer.startswith("llvmpipe"), renderer
    return Render(pixels, renderer, [], [])


def on_asahi(script: Path | str, *sim_options: object) -> Render:
    with tempfile.NamedTemporaryFile() as stats:
        def launch(*command: object, **options: Any) -> Done:
            return agxkit("sim", *sim_options, "--stats-json", stats.name, "--", *command,
                          **options)

        pixels, renderer = shader_runner(script, launch, {})
        report = json.loads(Path(stats.name).read_text())
    assert renderer.startswith("Apple M"), renderer
    assert any(entry["instructions"] for entry in report["work"]), "the model executed nothing"
    return Render(pixels, renderer, report["work"], report["submits"])


def plain_picture(script: Path | str, *sim_options: object) -> Pixels:
    """On the model with no statistics, which would keep every shader in the interpreter."""
    pixels, renderer = shader_runner(script, partial(agxkit, "sim", *sim_options, "--"), {})
    assert renderer.startswith("Apple M"), renderer
    return pixels


def agreement(a: Pixels, b: Pixels, tolerance: int = 2) -> float:
    """The share of pixels whose channels all differ by no more than tolerance / 255."""
    assert a.shape == b.shape
    return float((numpy.abs(a.astype(int) - b).max(axis=2) <= tolerance).mean())


if __name__ == "__main__":
    drivers: dict[str, Callable[[str], Render]] = {"llvmpipe": on_llvmpipe, "asahi": on_asahi}
    driver, source, target = sys.argv[1:]
    render = drivers[driver](source)
    Image.fromarray(render.pixels).save(target)
    print(render.renderer)
