"""Running the command line on real files, pipes and terminals, and waiting for what it prints."""

import codecs
import fcntl
import os
import select
import signal
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

from terminal_emulator import Emulator

WEIR = str(Path(os.environ.get("WEIR_BUILD", "build"), "weir").resolve())
DEADLINE_SECONDS = 60

ROWS = "t,k,v\n1,a,10\n2,b,20\n2,a,30\n5,a,40\n"
MANY_ROWS = "n\n" + "".join(f"{n}\n" for n in range(400_000))
FILE_STREAM = "CREATE STREAM s (t BIGINT, k TEXT, v INTEGER) TIME BY t FROM 's.csv';"
PIPE_STREAM = ("CREATE STREAM s (k TEXT, v INTEGER) FROM stdin"
               " WITH (format = 'csv', header = false);")
TOTALS = "SELECT k, sum(v) AS total FROM s GROUP BY k ORDER BY k;"


def restore_sigint():
    """Tests that run in the background would otherwise pass on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def take_terminal():
    restore_sigint()
    fcntl.ioctl(2, termios.TIOCSCTTY, 0)


class Reader:
    """Collects what comes from a pipe, and waits for it to say something."""

    def __init__(self, descriptor):
        self.descriptor = descriptor
        self.decoder = codecs.getincrementaldecoder("utf-8")()
        self.received = ""

    def text(self):
        return self.received

    def take(self, text):
        self.received += text

    def read_more(self, deadline):
        """False at the end of the output."""
        remaining = deadline - time.monotonic()
        if remaining <= 0 or not select.select([self.descriptor], [], [], remaining)[0]:
            raise AssertionError(f"gave up waiting, with:\n{self.text()[-2000:]}")
        try:
            data = os.read(self.descriptor, 65536)
        except OSError:  # how a terminal ends
            return False
        self.take(self.decoder.decode(data))
        return data != b""

    def read_available(self, wait_seconds):
        if select.select([self.descriptor], [], [], wait_seconds)[0]:
            self.read_more(time.monotonic() + DEADLINE_SECONDS)

    def wait_until(self, holds):
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not holds(self.text()):
            if not self.read_more(deadline):
                raise AssertionError(f"the output ended early, with:\n{self.text()[-2000:]}")

    def wait_for(self, expected):
        self.wait_until(lambda text: text == expected)

    def wait_for_part(self, part):
        self.wait_until(lambda text: part in text)

    def read_to_end(self):
        deadline = time.monotonic() + DEADLINE_SECONDS
        while self.read_more(deadline):
            pass
        return self.text()


class Terminal(Reader):
    def __init__(self, descriptor, height, width):
        super().__init__(descriptor)
        self.emulator = Emulator(height, width)

    def text(self):
        return self.emulator.text()

    def take(self, text):
        super().take(text)
        self.emulator.feed(text)

    def type(self, text):
        os.write(self.descriptor, text.encode())


class CommandLineTest(unittest.TestCase):
    maxDiff = 4000

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = os.environ | {"TERM": "xterm"}
        self.write("s.csv", ROWS)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def weir(self, *arguments, status=0, **streams):
        if "input" not in streams:
            streams.setdefault("stdin", subprocess.DEVNULL)
        streams.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run([WEIR, *arguments], cwd=self.folder, env=self.environment,
                              stderr=subprocess.PIPE, encoding="utf-8", timeout=DEADLINE_SECONDS,
                              check=False, **streams)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def script(self, sql, *arguments, **keywords):
        return self.weir("run", "-c", sql, *arguments, **keywords)

    def start(self, sql, *arguments, **streams):
        defaults = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                    "preexec_fn": restore_sigint}
        process = subprocess.Popen([WEIR, "run", "-c", sql, *arguments], cwd=self.folder,
                                   env=self.environment, bufsize=0, **(defaults | streams))
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def start_live(self, sql, *arguments):
        process = self.start(sql, *arguments)
        return process, Reader(process.stdout.fileno())

    def start_on_terminal(self, sql, *arguments, height=24, width=80, is_typed=False, **streams):
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        termios.tcsetwinsize(theirs, (height, width))
        defaults = {"stdin": theirs if is_typed else subprocess.PIPE, "stdout": theirs}
        process = self.start(sql, *arguments, stderr=theirs, start_new_session=True,
                             preexec_fn=take_terminal, **(defaults | streams))
        os.close(theirs)
        return process, Terminal(ours, height, width)

    def assert_ends(self, process, status=0):
        self.assertEqual(process.wait(DEADLINE_SECONDS), status)
