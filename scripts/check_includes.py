"""Checks that a folder of src/ includes only from itself and from the layers before it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "src"

LAYERS = [
    "base", "data", "store", "state", "expr", "format", "dataflow", "operators", "sql", "plan",
    "engine", "connect", "server", "cli",
]

# A client of the library sees no more of it than an embedder does, and these few helpers.
CLIENTS = {"server": ["base"], "cli": ["base", "server"]}

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


def objection(folder: str, header: str) -> str | None:
    """Why a file in `folder` may not include `header`, if it may not."""
    parts = header.split("/")
    if header == "weir.h":
        return None
    if len(parts) == 1 or ".." in parts:
        return f'write "{header}" as a path from src/'
    allowed = CLIENTS.get(folder, LAYERS[:LAYERS.index(folder)])
    if parts[0] != folder and parts[0] not in allowed:
        return f'src/{folder} may not include "{header}"'
    return None


def check(path: Path) -> Iterator[str]:
    name = path.relative_to(ROOT)
    folder = name.parts[1]
    if folder not in LAYERS:
        yield f"{name}: its folder has no place in LAYERS, in scripts/check_includes.py"
        return
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        match = INCLUDE.match(line)
        if match and (match[1] == '"' or (SOURCES / match[2]).exists()):
            if reason := objection(folder, match[2]):
                yield f"{name}:{number}: {reason}"


def main() -> int:
    paths = sorted(path for path in SOURCES.rglob("*") if path.suffix in (".c", ".cpp", ".h"))
    problems = [problem for path in paths for problem in check(path)]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
