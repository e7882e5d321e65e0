# SPDX-License-Identifier: MIT
"""Runs scripts on our own stack."""
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy
from PIL import Image

from commands import Done, agxkit
from mesa import Render


def run_scripts(*args: object, **options: Any) -> Done:
    return agxkit("run", "--device", "model", "--strict", *args, **options)


def on_agxkit(script: Path | str, *args: object) -> Render:
    with tempfile.TemporaryDirectory() as folder:
        png, stats = Path(folder, "out.png"), Path(folder, "stats.json")
        done = run_scripts(script, "--json", "--png", png, "--stats-json", stats, *args)
        report = json.loads(stats.read_text())
        render = Render(numpy.array(Image.open(png))[:, :, :3], json.loads(done.stdout)["device"],
                        report["work"], report["submits"])
    assert "model" in render.renderer
    return render
