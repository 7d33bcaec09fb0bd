"""`weir serve --data` beside PostgreSQL. Each measurement has a new server, and checks its answers.
"""

import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from commands import BenchmarkError, run, run_into
from servers import Postgres, Server, Weir, postgres_program
from workloads import BID_COLUMNS

CLIENTS = 8
STATE_ROW_BYTES = 256
STATE_ROWS_AT_ONCE = 100_000
TOTALS = "SELECT auction, count(*), min(price), max(price), sum(price) FROM bids GROUP BY auction"


@dataclass(frozen=True)
class Scale:
    bids: int
    keys: int
    seconds: int
    pings: int
    state_bytes: int


FULL = Scale(bids=2_000_000, keys=100_000, seconds=5, pings=5000, state_bytes=1 << 30)
QUICK = Scale(bids=50_000, keys=1000, seconds=1, pings=200, state_bytes=16 << 20)


@dataclass(frozen=True)
class Figure:
    label: str
    unit: str
    is_rate: bool = False  # so more is better


@dataclass(frozen=True)
class Setting:
    program: Callable[[str], Path]
    data: Callable[[str, int], Path]
    folder: Path
    scale: Scale
    runs: int

    def compare(self, figures: list[Figure], measure: Callable[[Server], list[float]],
                is_tuned: bool = True) -> None:
        """The two take turns, so that a busy spell on the machine slows them alike."""
        servers = [Weir(self.folder, self.program("weir")), Postgres(self.folder, is_tuned)]
        rounds: list[list[list[float]]] = [[], []]
        for _ in range(self.runs):
            for server, results in zip(servers, rounds):
                with server:
                    results.append(measure(server))
        for index, figure in enumerate(figures):
            weir, postgres = (statistics.median(result[index] for result in results)
                              for results in rounds)
            ratio = weir / postgres if figure.is_rate else postgres / weir
            digits = 0 if figure.is_rate else 3
            print(f"  {figure.label:20} Weir {weir:10,.{digits}f}   PostgreSQL"
                  f" {postgres:10,.{digits}f} {figure.unit:9} Weir is {ratio:.2f}x as good",
                  flush=True)


def require_answer(server: Server, sql: str, expected: str) -> None:
    found = server.sql(sql).strip()
    if found != expected:
        raise BenchmarkError(f"{server.name} answered {sql} with {found}, and not {expected}")


def bids_file(setting: Setting, form: str) -> Path:
    """No value has a comma, a tab or a backslash."""
    csv = setting.data("bids", setting.scale.bids)
    if form == "csv":
        return csv
    text = csv.with_suffix(".txt")
    if not text.exists() or text.stat().st_mtime < csv.stat().st_mtime:
        run_into(text, ["sed", "y/,/\t/", str(csv)])
    return text


def report_copy(setting: Setting) -> None:
    print(f"\nserver-copy: one COPY of {setting.scale.bids:,} bids into a stream with a grouped"
          " view, and into a plain table", flush=True)
    columns = ", ".join(f"{name} {kind}" for name, kind in BID_COLUMNS.items())
    answers: set[str] = set()

    def measure(server: Server, form: str) -> list[float]:
        if isinstance(server, Weir):
            server.sql(f"CREATE STREAM bids ({columns})",
                       f"CREATE MATERIALIZED VIEW totals AS {TOTALS}")
        else:
            server.sql(f"CREATE TABLE bids ({columns})", f"CREATE VIEW totals AS {TOTALS}")
        seconds = run([str(setting.program("bench/client_copy")), server.url,
                       f"COPY bids FROM STDIN (FORMAT {form}, HEADER)",
                       str(bids_file(setting, form))]).stdout
        answers.add(server.sql("SELECT * FROM totals ORDER BY auction"))
        if len(answers) > 1 or "" in answers:
            raise BenchmarkError(f"the totals of {server.name} differ, after a COPY of {form}")
        return [setting.scale.bids / float(seconds)]

    for form in ["text", "csv"]:
        setting.compare([Figure(form, "rows/s", True)], lambda server: measure(server, form))


def pgbench(server: Server, script: str, seconds: int) -> tuple[int, float]:
    """Returns the count of transactions, and their rate."""
    path = server.folder / "script.sql"
    path.write_text(script)
    said = run([postgres_program("pgbench"), "--no-vacuum", "--protocol=prepared",
                f"--client={CLIENTS}", f"--time={seconds}", f"--file={path}", server.url]).stdout
    count = re.search(r"actually processed: (\d+)", said)
    rate = re.search(r"^tps = ([\d.]+)", said, re.MULTILINE)
    if count is None or rate is None:
        raise BenchmarkError(f"pgbench gave no figures:\n{said}")
    return int(count[1]), float(rate[1])


def report_rows(setting: Setting) -> None:
    scale = setting.scale
    print(f"\nserver-rows: {CLIENTS} clients commit one row at a time, and read one of"
          f" {scale.keys:,} by its key", flush=True)
    commit = "\\set v random(1, 1000000)\nINSERT INTO events VALUES (:client_id, :v);\n"
    read = (f"\\set k random(1, {scale.keys})\nSELECT v FROM pairs WHERE k = :k \\gset\n"
            "\\set fails_if_wrong 1 / (CASE WHEN :v = :k * 7 THEN 1 ELSE 0 END)\n")

    def measure(server: Server) -> list[float]:
        server.sql("CREATE TABLE events (client INTEGER, v BIGINT)",
                   "CREATE TABLE pairs (k BIGINT PRIMARY KEY, v BIGINT)",
                   f"INSERT INTO pairs SELECT k, k * 7 FROM generate_series(1, {scale.keys}) k")
        count, commit_rate = pgbench(server, commit, scale.seconds)
        require_answer(server, "SELECT count(*) FROM events", str(count))
        return [commit_rate, pgbench(server, read, scale.seconds)[1]]

    setting.compare([Figure("commits", "a second", True), Figure("reads", "a second", True)],
                    measure)


def report_latency(setting: Setting) -> None:
    print("\nserver-latency: from sending an INSERT until a subscriber has the row; PostgreSQL has"
          " a trigger and NOTIFY", flush=True)

    def measure(server: Server) -> list[float]:
        if isinstance(server, Weir):
            server.sql("CREATE STREAM pings (n BIGINT)")
            subscription = "COPY (SUBSCRIBE SELECT n FROM pings) TO STDOUT"
        else:
            server.sql("CREATE TABLE pings (n BIGINT)",
                       "CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS"
                       " $$ BEGIN PERFORM pg_notify('pings', NEW.n::text); RETURN NULL; END $$",
                       "CREATE TRIGGER tell AFTER INSERT ON pings FOR EACH ROW"
                       " EXECUTE FUNCTION tell()")
            subscription = "LISTEN pings"
        said = run([str(setting.program("bench/client_latency")), server.url, subscription,
                    str(setting.scale.pings)]).stdout
        return [1e3 * float(seconds) for seconds in said.split()]

    setting.compare([Figure("median", "ms"), Figure("99th percentile", "ms")], measure)


def report_recovery(setting: Setting) -> None:
    rows = setting.scale.state_bytes // STATE_ROW_BYTES
    print(f"\nserver-recovery: from start to ready, with a keyed table of {rows:,} rows and"
          f" {setting.scale.state_bytes >> 20:,} MiB of text", flush=True)
    value = f"repeat(md5(k::text), {STATE_ROW_BYTES // 32})"

    def restart(server: Server) -> float:
        seconds = server.start()
        require_answer(server, f"SELECT count(*), sum(k) FROM state WHERE v = {value}",
                       f"{rows}|{rows * (rows - 1) // 2}")
        return seconds

    def measure(server: Server) -> list[float]:
        server.sql("CREATE TABLE state (k BIGINT PRIMARY KEY, v TEXT)", *(
            f"INSERT INTO state SELECT k, {value} FROM"
            f" generate_series({first}, {min(first + STATE_ROWS_AT_ONCE, rows) - 1}) k"
            for first in range(0, rows, STATE_ROWS_AT_ONCE)))
        server.crash()
        after_crash = restart(server)
        server.stop()
        return [after_crash, restart(server)]

    setting.compare([Figure("after kill -9", "s"), Figure("after a clean stop", "s")], measure)


def report_idle(setting: Setting) -> None:
    print("\nserver-idle: resident memory after one query, with the default settings", flush=True)

    def measure(server: Server) -> list[float]:
        require_answer(server, "SELECT 1", "1")
        time.sleep(1)  # for that client's process to end, in PostgreSQL
        return [server.resident_bytes() / 1e6]

    setting.compare([Figure("memory", "MB")], measure, is_tuned=False)


PARTS: dict[str, Callable[[Setting], None]] = {
    "server-copy": report_copy,
    "server-rows": report_rows,
    "server-latency": report_latency,
    "server-recovery": report_recovery,
    "server-idle": report_idle,
}
