"""Offers rows to Weir through a pipe on a schedule, and times the answer to each."""

import hashlib
import os
import re
import select
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from commands import BenchmarkError

REPEATS = 200
PAYLOAD = "x" * 48
WRITE_ROWS = 500
WAKE_SECONDS = 0.002
SILENCE_SECONDS = 60
CHECKED_EVERY = 16


def script(options: str) -> str:
    return ("CREATE STREAM s (n BIGINT, payload TEXT) FROM stdin"
            f" WITH (format = 'csv', header = false, {options});"
            f" SELECT n, md5(repeat(payload, {REPEATS})) AS digest FROM s")


def payload_of(number: int) -> str:
    return f"{PAYLOAD}{number}"


@dataclass
class Outcome:
    sent: int = 0
    shed: int = 0
    kept: list[int] = field(default_factory=list)
    answer_seconds: list[float] = field(default_factory=list)  # since the start, for each kept row
    half_time_bytes: int = 0
    peak_bytes: int = 0
    worst_lag_seconds: float = 0  # of the sender, behind its schedule


class Exchange:
    """One thread both sends and reads, and waits for neither."""

    def __init__(self, process: "subprocess.Popen[bytes]", rate: float, seconds: float) -> None:
        assert process.stdin is not None and process.stdout is not None
        self.process = process
        self.sink = process.stdin
        self.answers = process.stdout.fileno()
        self.rate = rate
        self.seconds = seconds
        self.outcome = Outcome()
        self.unsent = b""
        self.pieces: list[tuple[float, bytes]] = []
        os.set_blocking(self.sink.fileno(), False)

    def rows_due(self, now: float) -> int:
        """At an infinite rate, that is whatever the pipe takes until the time is up."""
        if self.rate == float("inf"):
            return self.outcome.sent + (WRITE_ROWS if now < self.seconds else 0)
        return int(self.rate * min(now, self.seconds))

    def send(self, now: float) -> bool:
        """Returns whether more is waiting to be sent."""
        outcome = self.outcome
        if not self.unsent:
            end = min(self.rows_due(now), outcome.sent + WRITE_ROWS)
            if end == outcome.sent:
                if now >= self.seconds:
                    self.sink.close()
                return False
            outcome.worst_lag_seconds = max(outcome.worst_lag_seconds,
                                            now - outcome.sent / self.rate)
            self.unsent = "".join(f"{n},{payload_of(n)}\n"
                                  for n in range(outcome.sent, end)).encode()
            outcome.sent = end
        try:
            self.unsent = self.unsent[os.write(self.sink.fileno(), self.unsent):]
        except BlockingIOError:
            pass
        return bool(self.unsent) or self.rows_due(now) > outcome.sent

    def note_memory(self, now: float) -> None:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        if found := re.search(r"VmHWM:\s*(\d+) kB", status):
            self.outcome.peak_bytes = int(found[1]) * 1024
        if now <= self.seconds / 2:
            self.outcome.half_time_bytes = self.outcome.peak_bytes

    def run(self) -> None:
        start = time.monotonic()
        heard = noted = 0.0
        while (now := time.monotonic() - start) < heard + SILENCE_SECONDS:
            has_more = not self.sink.closed and self.send(now)
            if now >= noted + 0.02:
                noted = now
                self.note_memory(now)
            if select.select([self.answers], [self.sink] if has_more else [], [], WAKE_SECONDS)[0]:
                piece = os.read(self.answers, 1 << 20)
                if not piece:
                    return
                heard = time.monotonic() - start
                self.pieces.append((heard, piece))
        raise BenchmarkError(f"Weir has given no answer for {SILENCE_SECONDS} seconds")


def read_answers(pieces: list[tuple[float, bytes]], outcome: Outcome) -> None:
    rest = b""
    for seconds, piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            if line == b"n,digest":
                continue
            number, digest = line.decode().split(",")
            if len(outcome.kept) % CHECKED_EVERY == 0:
                text = payload_of(int(number)) * REPEATS
                if digest != hashlib.md5(text.encode(), usedforsecurity=False).hexdigest():
                    raise BenchmarkError(f"the answer for row {number} is wrong")
            outcome.kept.append(int(number))
            outcome.answer_seconds.append(seconds)


def check(outcome: Outcome, status: int, messages: str) -> None:
    if status != (3 if outcome.shed > 0 else 0):
        raise BenchmarkError(f"Weir ended with status {status}:\n{messages.rstrip()}")
    if any(earlier >= later for earlier, later in zip(outcome.kept, outcome.kept[1:])):
        raise BenchmarkError("a row was answered twice, or out of order")
    if len(outcome.kept) + outcome.shed != outcome.sent:
        raise BenchmarkError(f"{outcome.sent:,} rows were sent, but {len(outcome.kept):,} were"
                             f" answered and {outcome.shed:,} reported as shed")


def offer(weir: Path, options: str, rate: float, seconds: float) -> Outcome:
    """Row n is due at n / rate. Every row is sent, however late the pipe takes it."""
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen([str(weir), "run", "--threads", "1", "-c", script(options)],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors,
                              bufsize=0) as process:
            exchange = Exchange(process, rate, seconds)
            try:
                exchange.run()
            except BrokenPipeError:
                pass  # its status and its messages say why
            except BenchmarkError:
                process.kill()
                raise
        errors.seek(0)
        messages = errors.read()
    outcome = exchange.outcome
    if total := re.search(r"^s: (\d+) rows? shed in all", messages, re.MULTILINE):
        outcome.shed = int(total[1])
    read_answers(exchange.pieces, outcome)
    check(outcome, process.returncode, messages)
    return outcome
