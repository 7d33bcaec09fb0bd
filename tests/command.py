"""The weir binary under test, and what the Python tests share."""

import os
import subprocess
import tempfile
import unittest
import zlib
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WEIR = Path(os.environ.get("WEIR_BUILD", ROOT / "build")).resolve() / "weir"
TIMEOUT_SECONDS = 120


def decode(data: bytes) -> str:
    """Keeps carriage returns and invalid UTF-8 as they are."""
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def variants_to_run(variants: list, name: str) -> list:
    """Under a sanitizer, only the one that the name picks."""
    if os.environ.get("WEIR_IS_SLOW"):
        return [variants[zlib.crc32(name.encode()) % len(variants)]]
    return variants


class CommandTest(unittest.TestCase):
    """A test that has an empty folder to run weir in."""

    maxDiff = 4000

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(text))

    def weir(self, *arguments: str, stdin: str = "", status: int = 0) -> tuple[str, str]:
        """Checks the exit status, and returns standard output and standard error."""
        done = subprocess.run([WEIR, *arguments], cwd=self.folder, input=encode(stdin),
                              capture_output=True, timeout=TIMEOUT_SECONDS)
        self.assertEqual(done.returncode, status, decode(done.stderr))
        return decode(done.stdout), decode(done.stderr)

    def assert_same_items(self, actual: list, expected: list) -> None:
        """As assertEqual, which takes minutes to describe a difference between long lists."""
        for index, (actual_item, expected_item) in enumerate(zip(actual, expected)):
            self.assertEqual(actual_item, expected_item, f"at item {index}")
        self.assertEqual(len(actual), len(expected))

    @classmethod
    def add_test(cls, name: str, check: Callable, *arguments: object) -> None:
        """Adds a test that calls check(self, *arguments)."""
        setattr(cls, f"test_{name}", lambda self: check(self, *arguments))
