"""make install, the Debian package, the man page and completion, on the release build."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from command import ROOT, TIMEOUT_SECONDS, WEIR, CommandTest

BUILD = WEIR.parent
MAIN_JOB = "SELECT ISTREAM(avg(value)) FROM stdin [RANGE 1 HOUR]"
EMBED_OUTPUT = "1,hall,20\n2,hall,21.5\n4,hall,23\n5,loft,17\n"
OPTION = re.compile(r"(?<![\w-])(--[a-z][a-z-]*|-[a-z])(?![\w-])")

# Nothing of the make that runs the tests, and no path that could lead to another Weir.
ENVIRONMENT = {"PATH": os.environ["PATH"], "LC_ALL": "C"}

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(embed C)
find_package(weir 0.2 QUIET)
if(weir_FOUND)
    message(FATAL_ERROR "a later version was accepted")
endif()
find_package(weir 0.1 REQUIRED)
add_executable(with_shared embed.c)
target_link_libraries(with_shared weir::weir)
add_executable(with_static embed.c)
target_link_libraries(with_static weir::static)
"""

# CPack starts two programs for each file, so the package goes without its two largest folders.
QUICK_PACKAGE = f"""
include("{BUILD}/CPackConfig.cmake")
set(CPACK_DEBIAN_COMPRESSION_TYPE none)
list(APPEND CPACK_PRE_BUILD_SCRIPTS ${{CMAKE_CURRENT_LIST_DIR}}/prune.cmake)
"""
PRUNE = """
set(doc ${CPACK_TEMPORARY_DIRECTORY}/usr/share/doc/weir)
file(REMOVE_RECURSE ${doc}/docs ${doc}/examples/papers)
"""

release_only = unittest.skipIf(os.environ.get("WEIR_IS_SLOW"), "it needs the release build")


def run(*command, folder=None, stdin="", status=0, **variables) -> str:
    """Returns standard output, or after an expected failure standard error."""
    environment = ENVIRONMENT | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=folder, env=environment, input=stdin, text=True,
                          capture_output=True, timeout=TIMEOUT_SECONDS, start_new_session=True)
    if done.returncode != status:
        raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stderr if status else done.stdout


def make(*arguments: str, **options) -> str:
    """Builds nothing, since other tests are running the build's programs."""
    return run("make", "-s", "-C", ROOT, "--old-file=all", f"BUILD={BUILD}", *arguments, **options)


def files_under(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def options_in_help(*command: str) -> set[str]:
    """The example is left out, since it may run another program."""
    text = run(WEIR, *command, "--help").partition("Example:")[0]
    options = set(OPTION.findall(text))
    assert {"--data", "--set"} <= options, text
    return options


class InstalledTest(CommandTest):
    prefix: Path

    def check_main_job(self) -> None:
        examples = self.prefix / "share/doc/weir/examples"
        output = run(self.prefix / "bin/weir", MAIN_JOB, "readings.csv", folder=examples)
        self.assertIn("\n2025-03-14 06:10:00,18.4\n", output)
        self.assertEqual(output, self.weir(MAIN_JOB, str(ROOT / "examples/readings.csv"))[0])

    def check_no_file_names(self, *folders: Path) -> None:
        for name in files_under(self.prefix):
            contents = (self.prefix / name).read_bytes()
            for folder in folders:
                self.assertFalse(os.fsencode(f"{folder}/") in contents, f"{name} names {folder}")

    def pkg_config(self, *options: str) -> list[str]:
        folder = next(self.prefix.glob("lib*/pkgconfig"))
        return shlex.split(run("pkg-config", *options, "weir", PKG_CONFIG_LIBDIR=folder))

    def compile_example(self, *options: str) -> Path:
        program = self.folder / "embed"
        run("cc", self.prefix / "share/doc/weir/examples/embed.c", *options, "-o", program)
        return program


@release_only
class MovedPrefix(InstalledTest):
    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.first_prefix = folder / "it's first"
        cls.advice = make("install", f"PREFIX={os.path.relpath(cls.first_prefix, ROOT)}")
        cls.prefix = cls.first_prefix.rename(folder / "then moved")
        cls.libraries = next(cls.prefix.glob("lib*"))

    def test_the_main_job_runs(self):
        self.check_main_job()

    def test_no_file_names_the_checkout_or_the_first_prefix(self):
        self.check_no_file_names(ROOT, BUILD, self.first_prefix)

    def test_the_install_says_what_to_put_on_the_paths(self):
        self.assertIn(f'PATH="{self.first_prefix}/bin:$PATH"', self.advice)
        self.assertIn(f'PKG_CONFIG_PATH="{self.first_prefix}/lib', self.advice)

    def test_every_header_is_there(self):
        self.assertEqual(files_under(self.prefix / "include"), files_under(ROOT / "include"))

    def test_the_versions_agree(self):
        [version] = self.pkg_config("--modversion")
        self.assertEqual(run(WEIR, "--version"), f"weir {version}\n")
        self.assertEqual(os.readlink(self.libraries / "libweir.so"), "libweir.so.0")
        self.assertEqual(os.readlink(self.libraries / "libweir.so.0"), f"libweir.so.{version}")
        self.assertIn("soname: [libweir.so.0]", run("readelf", "-d", self.libraries / "libweir.so"))

    def test_the_libraries_export_just_what_the_header_declares(self):
        header = (self.prefix / "include/weir.h").read_text()
        declared = set(re.findall(r"^\w.*\b(weir_\w+)\(", header, re.MULTILINE))
        for library, scope in (("libweir.a", "--extern-only"), ("libweir.so", "--dynamic")):
            listing = run("nm", "--defined-only", "--just-symbols", scope, self.libraries / library)
            self.assertEqual(set(listing.split()), declared, library)

    def test_a_program_from_pkg_config_finds_the_shared_library(self):
        program = self.compile_example(*self.pkg_config("--cflags", "--libs"))
        self.assertEqual(run(program), EMBED_OUTPUT)
        self.assertIn(f"libweir.so.0 => {self.prefix}/", run("ldd", program))

    def test_a_static_program_from_pkg_config(self):
        options = self.pkg_config("--static", "--cflags", "--libs")
        self.assertEqual(run(self.compile_example("-static", *options)), EMBED_OUTPUT)

    def test_programs_from_cmake(self):
        self.write("CMakeLists.txt", CMAKE_PROJECT)
        self.write("embed.c", (ROOT / "examples/embed.c").read_text())
        run("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}", ".", folder=self.folder)
        run("ninja", folder=self.folder)
        for name, is_shared in (("with_shared", True), ("with_static", False)):
            self.assertEqual(run(self.folder / name), EMBED_OUTPUT)
            self.assertEqual("libweir.so.0" in run("readelf", "-d", self.folder / name), is_shared)

    def test_the_man_page_has_an_entry_for_every_option(self):
        page = self.prefix / "share/man/man1/weir.1"
        self.assertEqual(run("sh", "-c", 'groff -man -ww -z "$0" 2>&1', page), "")
        tags = re.findall(r"^\.TP\n(.*)", page.read_text(), re.MULTILINE)
        plain_tags = re.sub(r"\\f.|\\", "", " ".join(tags))
        options = options_in_help() | options_in_help("serve")
        self.assertEqual(options - set(OPTION.findall(plain_tags)), set())

    def test_zsh_and_fish_complete_every_option(self):
        zsh = (self.prefix / "share/zsh/site-functions/_weir").read_text()
        fish = (self.prefix / "share/fish/vendor_completions.d/weir.fish").read_text()
        for option in options_in_help() | options_in_help("serve"):
            self.assertTrue(re.search(rf"{option}(=?\[|[,}}])", zsh), f"zsh lacks {option}")
            kind = "l" if option.startswith("--") else "s"
            self.assertTrue(f" -{kind} {option.lstrip('-')} " in fish, f"fish lacks {option}")

    def type_in_bash(self, *lines: str) -> list[list[str]]:
        """The arguments that weir would get from each line, typed into an interactive bash."""
        script = self.prefix / "share/bash-completion/completions/weir"
        setup = f"source {shlex.quote(str(script))}; weir() {{ printf '%s|' \"$@\"; echo; }}"
        output = run("bash", "--norc", "-i", folder=self.folder, INPUTRC=os.devnull, HISTFILE="",
                     TERM="dumb", stdin="\n".join([setup, *lines, ""]))
        return [line.split("|")[:-1] for line in output.splitlines()]

    def test_bash_completes_the_options_of_each_command(self):
        insert_all = "\x1b*"
        for_run, for_serve = self.type_in_bash(f"weir run -{insert_all}",
                                               f"weir serve -{insert_all}")
        self.assertEqual(options_in_help() - set(for_run), set())
        self.assertNotIn("--listen", for_run)
        self.assertEqual(set(for_serve[1:]), options_in_help("serve") | {"-h", "--help"})

    def test_bash_completes_commands_values_and_files(self):
        for name in ("job.sql", "job.csv", "my data.csv", "state/log", "stats.csv"):
            self.write(name, "")
        completions = {
            "se\t": ["serve"],
            "--strict --time t r\t": ["--strict", "--time", "t", "run"],
            "--format j\t": ["--format", "jsonl"],
            "--emit=f\t": ["--emit=final"],
            "--emit=final sh\t": ["--emit=final", "shell"],
            "--with fo\tacc\t": ["--with", "format=access_log"],
            "--with format=csv r\t": ["--with", "format=csv", "run"],
            "--threads j\t": ["--threads", "j"],
            "--data st\t": ["--data", "state/"],
            "run j\t": ["run", "job.sql"],
            "run job.sql job.c\t": ["run", "job.sql", "job.csv"],
            "run -c 'SELECT 1' my\t": ["run", "-c", "SELECT 1", "my data.csv"],
            "'SELECT 1' my\\ d\t": ["SELECT 1", "my data.csv"],
            "'SELECT 1' 'my d\t": ["SELECT 1", "my data.csv"],
            "serve --listen 127.0.0.1:0 j\t": ["serve", "--listen", "127.0.0.1:0", "job.sql"],
            "serve --tls-key=job.c\t": ["serve", "--tls-key=job.csv"],
        }
        typed = self.type_in_bash(*(f"weir {keys}" for keys in completions))
        self.assertEqual(dict(zip(completions, typed)), completions)


@release_only
class Staging(CommandTest):
    def test_uninstall_leaves_just_what_is_not_weirs(self):
        paths = (f"DESTDIR={self.folder}", "PREFIX=/opt/tools/")
        others = {"opt/tools/bin/other", "opt/tools/share/doc/weir/notes.txt"}
        for name in others:
            self.write(name, "")
        self.write("opt/tools/lib/libweir.so.0.0.1", "")
        self.write("opt/tools/share/weir/installed-files", "lib/libweir.so.0.0.1\nbin/weir\n")

        make("install", *paths)
        self.assertIn("opt/tools/bin/weir", files_under(self.folder))
        self.assertNotIn("opt/tools/lib/libweir.so.0.0.1", files_under(self.folder))

        make("uninstall", *paths)
        self.assertEqual(files_under(self.folder), others)
        self.assertEqual([folder.parent.name for folder in self.folder.rglob("weir")], ["doc"])
        self.assertIn("give the same PREFIX", make("uninstall", *paths, status=2))

    def test_a_prefix_that_cannot_work_is_refused(self):
        for prefix, message in (("", "PREFIX is empty"), ("/a;b", "no semicolon")):
            errors = make("install", f"DESTDIR={self.folder}", f"PREFIX={prefix}", status=2)
            self.assertIn(message, errors)
        self.assertEqual(files_under(self.folder), set())


@release_only
class DebianPackage(InstalledTest):
    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (folder / "quick.cmake").write_text(QUICK_PACKAGE)
        (folder / "prune.cmake").write_text(PRUNE)
        run("cpack", "--config", folder / "quick.cmake", "-B", folder)
        [cls.package] = folder.glob("weir_*.deb")
        cls.root = folder / "unpacked"
        run("dpkg-deb", "--raw-extract", cls.package, cls.root)
        cls.prefix = cls.root / "usr"

    def field(self, name: str) -> str:
        return run("dpkg-deb", "--field", self.package, name)

    def test_the_main_job_runs(self):
        self.check_main_job()

    def test_no_file_names_the_checkout(self):
        self.check_no_file_names(ROOT, BUILD, self.package.parent)

    def test_a_program_builds_by_pkg_config_and_gets_no_run_path(self):
        self.assertEqual(self.pkg_config("--cflags", "--libs"), ["-lweir"])
        program = self.compile_example(*self.pkg_config("--define-prefix", "--cflags", "--libs"))
        self.assertEqual(run(program, LD_LIBRARY_PATH=self.prefix / "lib"), EMBED_OUTPUT)

    def test_it_depends_on_what_is_linked_and_recommends_what_is_opened(self):
        binary = self.prefix / "bin/weir"
        linked = set(re.findall(r"\[(lib.*)\]", run("readelf", "-d", binary)))
        named = {name.decode() for name in re.findall(rb"lib\w+\.so[.\d]+", binary.read_bytes())}
        self.assertIn("libedit.so.2", named - linked)
        for field, libraries in (("Depends", linked), ("Recommends", named - linked)):
            packages = [entry.split()[0] for entry in self.field(field).split(",")]
            contents = run("dpkg-query", "--listfiles", *packages)
            for library in libraries:
                # Of the names by which a library is tried, Debian has only one.
                self.assertTrue(f"/{library.partition('.')[0]}.so." in contents, library)

    def test_it_follows_debians_layout(self):
        expected = {"usr/share/man/man1/weir.1.gz", "usr/share/doc/weir/copyright",
                    "usr/share/zsh/vendor-completions/_weir", "DEBIAN/shlibs"}
        self.assertEqual(expected - files_under(self.root), set())
        self.assertIn("ldconfig", (self.root / "DEBIAN/triggers").read_text())
        self.assertIn("\nExecStart=/usr/bin/weir ",
                      (self.root / "lib/systemd/system/weir.service").read_text())
        for binary in ("bin/weir", "lib/libweir.so"):
            self.assertNotIn(".symtab", run("readelf", "--sections", self.prefix / binary))
