"""DuckDB: finding it, timing it, and having it compare the answers."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from commands import BenchmarkError, Command, run

TIMED_SETTINGS = "SET threads = 1; SET preserve_insertion_order = false;"


@dataclass(frozen=True)
class DuckDB:
    program: str

    def version(self) -> str:
        return run([self.program, "--version"]).stdout.split()[0].removeprefix("v")

    def command(self, sql: str) -> Command:
        return [self.program, "-init", os.devnull, "-batch", "-bail", "-csv", "-noheader",
                "-c", sql]

    def timed_command(self, query: str) -> Command:
        """Taking each column's maximum makes it compute every value, and spares it printing."""
        return self.command(f"{TIMED_SETTINGS} SELECT max(COLUMNS(*)) FROM ({query})")

    def lines_of(self, sql: str) -> list[str]:
        return run(self.command(sql)).stdout.splitlines()


def install(folder: Path) -> None:
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        raise BenchmarkError("the benchmarks need DuckDB's command line. Put `duckdb` on PATH, "
                             "name it in $DUCKDB, or install micromamba so that it can be fetched")
    print(f"Installing DuckDB in {folder} with micromamba.", flush=True)
    run([micromamba, "create", "--yes", "--quiet", "--prefix", str(folder),
         "--override-channels", "--channel", "conda-forge", "duckdb-cli"])


def find_duckdb(install_folder: Path) -> DuckDB:
    program = os.environ.get("DUCKDB") or shutil.which("duckdb")
    if program:
        return DuckDB(program)
    installed = install_folder / "bin" / "duckdb"
    if not installed.exists():
        install(install_folder)
    return DuckDB(str(installed))
