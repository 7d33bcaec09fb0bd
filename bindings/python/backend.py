"""The build backend of PEP 517. It has CMake build the package, and packs that as a wheel.

It needs only the standard library, so pip downloads nothing. The setting `build` names a build
folder to use again: pip wheel --config-settings build=build .
"""

import argparse
import base64
import hashlib
import io
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

if sys.version_info < (3, 11):
    sys.exit("Weir needs Python 3.11 or later.")

import tomllib

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "bindings" / "python" / "weir"

# The Debian packages whose code is linked in, and whose licences therefore go along.
LINKED_PACKAGES = ["libdragonbox-dev", "libfast-float-dev", "libmd-dev", "libpcre2-dev",
                   "libutf8proc-dev", "libuv1-dev", "libxxhash-dev", "node-llhttp"]

Settings = dict[str, str] | None


def name_and_version() -> str:
    found = re.search(r'#define WEIR_VERSION "(.*)"', (ROOT / "include" / "weir.h").read_text())
    assert found
    return f"weir-{found[1]}"


def tag() -> str:
    """It claims no manylinux, since the C library that it needs is the building machine's."""
    return "cp311-abi3-" + re.sub(r"[-.]", "_", sysconfig.get_platform())


def metadata() -> bytes:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {name_and_version().partition('-')[2]}",
        f"Summary: {project['description']}",
        f"License: {project['license']['text']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Classifier: {classifier}" for classifier in project["classifiers"]),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*lines, "", Path(ROOT, project["readme"]).read_text("utf-8")]).encode()


def run_cmake(*arguments: str | Path) -> None:
    try:
        subprocess.run(["cmake", *arguments], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        subprocess.run([ROOT / "scripts" / "packages.sh", "report", "build", "python"])
        sys.exit(f"Weir could not be built: {error}")


def compile_in(build: Path) -> None:
    if not (build / "build.ninja").exists():
        headers = Path(sysconfig.get_path("include"))
        own_headers = [f"-DPYTHON_INCLUDE_DIR={headers}"] if (headers / "Python.h").exists() else []
        run_cmake("-S", ROOT, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release",
                  "--compile-no-warning-as-error", "--log-level=WARNING", *own_headers)
    run_cmake("--build", build, "--target", "python_package")


def contents(build: Path) -> dict[str, bytes]:
    """The wheel's files but for RECORD, by their names."""
    base = name_and_version()
    paths = {f"weir/{path.name}": path for path in sorted(SOURCES.iterdir()) if path.is_file()}
    paths["weir/_native.abi3.so"] = build / "python" / "weir" / "_native.abi3.so"
    paths[f"{base}.data/scripts/weir"] = build / "python" / "bin" / "weir"
    paths[f"{base}.dist-info/licenses/LICENSE"] = ROOT / "LICENSE"
    for package in LINKED_PACKAGES:
        if (licence := Path("/usr/share/doc", package, "copyright")).exists():
            paths[f"{base}.dist-info/licenses/{package}"] = licence
    wheel = f"Wheel-Version: 1.0\nGenerator: weir\nRoot-Is-Purelib: false\nTag: {tag()}\n"
    return {name: path.read_bytes() for name, path in paths.items()} | {
        f"{base}.dist-info/METADATA": metadata(),
        f"{base}.dist-info/WHEEL": wheel.encode(),
    }


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def pack(build: Path, folder: Path) -> str:
    files = contents(build)
    record = f"{name_and_version()}.dist-info/RECORD"
    lines = [record_line(name, data) for name, data in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()

    wheel = folder / f"{name_and_version()}-{tag()}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if data.startswith(b"\x7fELF") else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel.name


def build_wheel(wheel_directory: str, config_settings: Settings = None,
                metadata_directory: str | None = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        build = ROOT / (config_settings or {}).get("build", scratch)
        compile_in(build)
        return pack(build, Path(wheel_directory))


def prepare_metadata_for_build_wheel(metadata_directory: str,
                                     config_settings: Settings = None) -> str:
    folder = Path(metadata_directory, f"{name_and_version()}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_bytes(metadata())
    return folder.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    """It holds the files that git tracks."""
    base = name_and_version()
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, stdout=subprocess.PIPE,
                             text=True, check=True)
    with tarfile.open(Path(sdist_directory, f"{base}.tar.gz"), "w:gz") as archive:
        for name in listing.stdout.rstrip("\0").split("\0"):
            archive.add(ROOT / name, f"{base}/{name}")
        entry = tarfile.TarInfo(f"{base}/PKG-INFO")
        entry.size = len(metadata())
        archive.addfile(entry, io.BytesIO(metadata()))
    return f"{base}.tar.gz"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Packs a wheel from what has been built.")
    parser.add_argument("build", type=Path, help="a build folder with the target python_package")
    parser.add_argument("folder", type=Path, help="where the wheel goes")
    options = parser.parse_args()
    print(options.folder / pack(options.build, options.folder))
