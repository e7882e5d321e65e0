# SPDX-License-Identifier: MIT
"""Usage: bundle.py ESBUILD OUTPUT DEPFILE. Bundles the page, and writes it as C initialisers."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

PAGE = Path(__file__).resolve().parent / "page"
TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript",
         ".svg": "image/svg+xml"}
REACT = "react", "react-dom", "scheduler"
# Debian's packages, or else npm's, which tools/node-modules installs.
LIBRARIES = Path("/usr/share/nodejs"), PAGE / "node_modules"


def find_react() -> Path:
    for folder in LIBRARIES:
        if all((folder / name).is_dir() for name in REACT):
            return folder
    sys.exit("the viewer's page needs React, which `make setup` installs")


def bundle(esbuild: str, out: Path) -> list[Path]:
    """Gives the files that went into it."""
    libraries = find_react()
    done = subprocess.run([
        esbuild, "main.tsx", "index.html", "icon.svg", "--loader:.html=copy", "--loader:.svg=copy",
        "--bundle", "--minify", "--target=es2020", "--jsx=automatic", "--legal-comments=eof",
        '--define:process.env.NODE_ENV="production"', "--log-level=warning", f"--outdir={out}",
        f"--metafile={out}/inputs.json", *(f"--alias:{name}={libraries / name}" for name in REACT)
    ], cwd=PAGE)
    if done.returncode:
        sys.exit(done.returncode)
    return [PAGE / name for name in json.loads((out / "inputs.json").read_text())["inputs"]]


def literal(data: bytes) -> str:
    return '"' + "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"?\\' else f"\\{byte:03o}"
                         for byte in data) + '"'


def main() -> None:
    esbuild, output, depfile = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        inputs = bundle(esbuild, Path(folder))
        Path(output).write_text("".join(
            f'{{ "{path.name}", "{TYPES[path.suffix]}; charset=utf-8", '
            f"{literal(path.read_bytes())}, {path.stat().st_size} }},\n"
            for path in sorted(Path(folder).iterdir()) if path.suffix in TYPES))
    escaped = (str(path.resolve()).replace(" ", r"\ ") for path in inputs)
    Path(depfile).write_text(f"{output}: {' '.join(escaped)}\n")


if __name__ == "__main__":
    main()
