"""The wheel: built by pip from the build folder, and run in an environment of its own."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

from command import ROOT, TIMEOUT_SECONDS, WEIR, CommandTest
from python_package import weir

PROGRAM = """
import importlib.metadata, sys, weir
assert weir.__file__.startswith(sys.prefix), weir.__file__
assert importlib.metadata.version("weir") == weir.__version__
print(list(weir.connect().subscribe("SELECT ISTREAM(sum(v)) FROM 'v.csv' [ROWS 2]"))[-1].row[0])
"""


class Wheel(CommandTest):
    def output_of(self, *command, **options):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True,
                              timeout=TIMEOUT_SECONDS, **{"env": variables} | options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_the_package_and_the_command_run_from_the_wheel(self):
        pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check"]
        self.output_of(*pip, "wheel", "--no-index", "--config-settings", f"build={WEIR.parent}",
                       ROOT)
        (wheel,) = self.folder.glob(f"weir-{weir.__version__}-cp311-abi3-linux_*.whl")
        self.assertIn("weir/py.typed", zipfile.ZipFile(wheel).namelist())

        programs = self.folder / "venv" / "bin"
        self.output_of(sys.executable, "-m", "venv", "--without-pip", "venv")
        self.output_of(*pip, "--python", programs / "python", "install", "--no-index",
                       "--no-compile", wheel)
        self.write("v.csv", "v\n1\n2\n4\n")
        only_venv = {"PATH": str(programs)}
        self.assertEqual(self.output_of("python", "-c", PROGRAM, env=only_venv), "6\n")
        self.assertEqual(self.output_of("weir", "SELECT sum(v) FROM stdin", "v.csv", env=only_venv),
                         "sum\n7\n")

        (module,) = self.folder.glob("venv/lib/*/site-packages/weir/*.so")
        for binary in (programs / "weir", module):
            section = self.output_of("readelf", "--dynamic", binary)
            needed = set(re.findall(r"NEEDED.*\[(lib\w+)", section))
            self.assertEqual(needed, {"libc", "libm"})
            self.assertNotIn("PATH", section)

    def test_a_build_without_its_packages_names_them(self):
        """The machine is made to look bare: it has no cmake, and no package is installed."""
        (self.folder / "bin").mkdir()
        for name in ("tr", "sort", "grep"):
            (self.folder / "bin" / name).symlink_to(shutil.which(name))
        for name in ("apt-get", "dpkg-query"):
            (self.folder / "bin" / name).symlink_to(shutil.which("false"))
        done = subprocess.run([sys.executable, "-c", "import backend; backend.build_wheel('.')"],
                              cwd=self.folder, capture_output=True, text=True,
                              env={"PATH": "bin", "PYTHONPATH": str(ROOT / "bindings" / "python")})
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "packages are missing:.* cmake .* libpython3-dev")
