"""Runs the formatter and the linters, on the whole project or on the given files and folders."""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ["include", "src", "tests", "examples", "bench", "scripts", "bindings", "web"]
WEB = ROOT / "web"

# The analyzer gives up on a function after this many steps. Its default costs many times more.
ANALYZER_BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=4000"]

# One clang-tidy takes several files, since it is slow to start.
FILES_IN_A_RUN = 8

# clang-tidy counts the warnings in system headers that it does not show.
CHATTER = re.compile(r"^\d+ warnings? generated\.\n", re.MULTILINE)

Command = list[str | Path]


def files_under(paths: list[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        files += sorted(path.resolve().rglob("*")) if path.is_dir() else [path.resolve()]
    return [file for file in files if "node_modules" not in file.parts]


def with_suffix(files: list[Path], *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix in suffixes]


def own_folder(file: Path) -> Path:
    return file.parent


def top_folder(file: Path) -> Path:
    return next((folder for folder in file.parents if folder.parent == ROOT), file.parent)


def grouped(files: list[Path], folder_of: Callable[[Path], Path]) -> list[list[Path]]:
    folders = sorted(set(map(folder_of, files)))
    return [[file for file in files if folder_of(file) == folder] for folder in folders]


def is_test(file: Path) -> bool:
    return file.is_relative_to(ROOT / "tests") and file != ROOT / "tests" / "run.py"


def c_checks(files: list[Path], build: Path) -> list[Command]:
    commands: list[Command] = [[sys.executable, ROOT / "scripts" / "check_includes.py"]]
    if formatted := with_suffix(files, ".c", ".cpp", ".h"):
        commands.append(["clang-format", "--dry-run", "--Werror", *formatted])

    # Assertions tell the analyzer what cannot happen.
    flags = [f"--extra-arg={flag}" for flag in ["-UNDEBUG", *ANALYZER_BUDGET]]
    compiled = with_suffix(files, ".c", ".cpp")
    for sources in grouped(compiled, own_folder):  # each may have its .clang-tidy
        for first in range(0, len(sources), FILES_IN_A_RUN):
            commands.append(["clang-tidy", "--quiet", "-p", build, *flags,
                             *sources[first:first + FILES_IN_A_RUN]])
    return commands


def python_checks(files: list[Path]) -> list[Command]:
    scripts = with_suffix(files, ".py", ".pyi")
    commands: list[Command] = [["flake8", *scripts]] if scripts else []

    # Each run is slow to start, but two of FOLDERS may each have a module of the same name.
    typed = [script for script in scripts if not is_test(script)]
    for modules in grouped(typed, top_folder):
        commands.append(["mypy", "--no-error-summary", *modules])
    return commands


def web_commands(files: list[Path], script: str) -> list[Command]:
    """A script of web/package.json, which takes all of that folder."""
    has_any = any(file.is_relative_to(WEB) for file in files)
    return [["npm", "--prefix", WEB, "--silent", "run", script]] if has_any else []


def passes(command: Command) -> bool:
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            text=True, errors="replace", check=False)
    print(CHATTER.sub("", result.stdout), end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT / name for name in FOLDERS])
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a configured build")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--format", action="store_true", help="rewrite the files instead")
    arguments = parser.parse_args()
    files = files_under(arguments.paths)

    if arguments.format:
        sources = with_suffix(files, ".c", ".cpp", ".h")
        commands = web_commands(files, "format")
        if sources:
            commands.append(["clang-format", "-i", *sources])
        return 0 if all(map(passes, commands)) else 1

    commands = (web_commands(files, "lint") + python_checks(files)
                + c_checks(files, arguments.build.resolve()))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failures = list(pool.map(passes, commands)).count(False)
    print(f"lint: {failures} of {len(commands)} checks failed" if failures else "lint: clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
