"""The queries, and the input that they read."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from commands import BenchmarkError, run
from context import Bench

HERE = Path(__file__).resolve().parent
QUERIES = [f"q{number}" for number in range(23)]

# Those with windows on event time, whose state must not grow with the input.
WINDOWED = ["q5", "q7", "q8", "q11"]


def sql_of(engine: str, name: str) -> str:
    """Flink has a file of its own only where it cannot take Weir's."""
    path = HERE / "queries" / engine / f"{name}.sql"
    return (path if path.exists() else HERE / "queries" / "weir" / path.name).read_text()


def chosen_queries() -> list[str]:
    chosen = os.environ.get("NEXMARK_QUERIES", "").replace(",", " ").split() or QUERIES
    if not set(chosen) <= set(QUERIES):
        raise BenchmarkError("$NEXMARK_QUERIES must list some of q0 to q22, such as q5,q11")
    return [name for name in QUERIES if name in chosen]


@dataclass(frozen=True)
class Input:
    folder: Path
    events: int

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(self.folder.iterdir()):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def megabytes(self) -> float:
        return sum(path.stat().st_size for path in self.folder.iterdir()) / 1e6


def home_of(bench: Bench) -> Path:
    return bench.build / "bench" / "nexmark"


def generated(bench: Bench, events: int, has_changes: bool = False) -> Input:
    """The folder appears only once it is complete."""
    generator = bench.program("bench/nexmark/generate")
    folder = home_of(bench) / f"{'changes' if has_changes else 'events'}-{events}"
    if not folder.exists() or folder.stat().st_mtime < generator.stat().st_mtime:
        shutil.rmtree(folder, ignore_errors=True)
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        run([str(generator), str(events), str(partial), *(["--changes"] if has_changes else [])])
        partial.rename(folder)
    return Input(folder, events)
