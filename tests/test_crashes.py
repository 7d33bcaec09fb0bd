"""kill -9 at random moments, under load. WEIR_KILLS says how often; WEIR_SEED picks the moments."""

import os
import random
import subprocess
import threading
import time

from command import WEIR, CommandTest
from server_harness import Server

KILLS = int(os.environ.get("WEIR_KILLS", "3" if os.environ.get("WEIR_IS_SLOW") else "20"))
SEED = int(os.environ.get("WEIR_SEED", "1"))
WRITERS = ["a", "b", "c"]

VIEWS = {
    "ranged": "SELECT k, count(*), sum(v), min(v) FROM s_@ [RANGE 40] GROUP BY k",
    "sliding": "SELECT k, avg(v) FROM s_@ [RANGE 50 SLIDE 10] GROUP BY k",
    "latest": "SELECT k, v FROM s_@ [PARTITION BY k ROWS 2]",
    "top": "SELECT k, sum FROM ranged_@ ORDER BY sum DESC, k LIMIT 3",
    "retroactive": "SELECT k, sum(v * rate) FROM s_@ JOIN rates_@ USING (k) GROUP BY k",
    "actual": "SELECT k, sum(v * rate) FROM s_@ JOIN rates_@(ACTUAL) USING (k) GROUP BY k",
    "paired": "SELECT count(*) FROM s_@ [RANGE 9] x JOIN s_@ [ROWS 7] y USING (k)",
    "lagged": "SELECT sum(d) FROM (SELECT v - lag(v) OVER (PARTITION BY k ORDER BY t) d FROM s_@)",
    "sessions": "SELECT count(*) FROM (SELECT DISTINCT k, window_start"
                " FROM SESSION(s_@ PARTITION BY k, t, 12))",
    "unpriced": "SELECT k FROM ranged_@ WHERE k NOT IN (SELECT k FROM rates_@)",
    "alerted": "SELECT k, count(*) FROM alerts_@ GROUP BY k",
    "commits": "SELECT count(*) AS n, coalesce(max(step), 0) AS last FROM steps_@",
}

DEFINITIONS = """
    CREATE STREAM s_@ (t BIGINT, k INT, v INT) TIME BY t LATENESS 6;
    CREATE STREAM steps_@ (step INT);
    CREATE STREAM alerts_@ (t BIGINT, k INT) TIME BY t;
    CREATE TABLE rates_@ (k INT PRIMARY KEY, rate INT);
    CREATE RULE alert_@ IF SELECT k FROM s_@ [RANGE 20] GROUP BY k HAVING count(*) > 2
        PER (k) AFTER 3 THEN INSERT INTO alerts_@ (k);
    CREATE SINK out_@ TO 'out_@.csv' AS SELECT k, max(v) FROM s_@ [RANGE 15] GROUP BY k;
""" + "".join(f"CREATE MATERIALIZED VIEW {name}_@ AS {query};\n" for name, query in VIEWS.items())


def transaction(writer, step):
    draw = random.Random(f"{writer}{step}").randrange
    rows = ", ".join(f"({step * 3 - draw(6)}, {draw(8)}, {draw(100)})" for _ in range(draw(1, 6)))
    change = [f"INSERT INTO rates_@ VALUES ({draw(8)}, {draw(9)})"
              " ON CONFLICT (k) DO UPDATE SET rate = excluded.rate",
              f"DELETE FROM rates_@ WHERE k = {draw(8)}"][draw(4) == 0]
    text = f"BEGIN; INSERT INTO steps_@ VALUES ({step}); INSERT INTO s_@ VALUES {rows}; {change}"
    return f"{text}; COMMIT".replace("@", writer)


class Crashes(CommandTest):
    def make_server(self, name, *options, **arguments):
        self.write(f"{name}/script.sql", "".join(DEFINITIONS.replace("@", w) for w in WRITERS))
        return Server("script.sql", *options, folder=self.folder / name, **arguments)

    def write_until_killed(self, session, writer, acknowledged, failures):
        try:
            while True:
                session.send(transaction(writer, acknowledged[writer] + 1))
                if session.receive() != "":
                    break
                acknowledged[writer] += 1
            if session.error["C"] != "closed":
                failures.append(session.error)
        except OSError:
            pass
        session.close()

    def kill_under_load(self, server, acknowledged, seconds):
        failures = []
        threads = [threading.Thread(target=self.write_until_killed,
                                    args=(server.session(), writer, acknowledged, failures))
                   for writer in WRITERS]
        for thread in threads:
            thread.start()
        time.sleep(seconds)
        server.kill()
        for thread in threads:
            thread.join()
        self.assertEqual(failures, [])

    def kill_in_recovery(self, server, seconds):
        with subprocess.Popen([WEIR, "serve", *server.options], cwd=server.folder,
                              stderr=subprocess.DEVNULL) as process:
            time.sleep(seconds)
            process.kill()

    def check(self, server, steady, acknowledged, repeated):
        """A commit that was under way may be there or not. The steady server gets it if so."""
        session, steady_session = server.session(), steady.session()
        for writer in WRITERS:
            [[count, last]] = session.query(f"TABLE commits_{writer}")
            self.assertEqual(count, last)
            self.assertIn(int(last) - acknowledged[writer], [0, 1])
            for step in range(repeated[writer], int(last)):
                steady_session.query(transaction(writer, step + 1))
            acknowledged[writer] = repeated[writer] = int(last)
            for view in VIEWS:
                read = f"TABLE {view}_{writer}"
                self.assertCountEqual(session.query(read), steady_session.query(read), read)
            sink = f"out_{writer}.csv"
            self.assertEqual((server.folder / sink).read_text(), (steady.folder / sink).read_text())
        session.close()
        steady_session.close()

    def test_no_commit_is_lost_or_repeated_and_every_view_is_as_if_never_interrupted(self):
        chance = random.Random(SEED)
        acknowledged = dict.fromkeys(WRITERS, 0)
        repeated = dict(acknowledged)
        server = self.make_server("killed", "--set", "checkpoint_bytes=16kB", data="data")
        with server, self.make_server("steady") as steady:
            for _ in range(KILLS):
                self.kill_under_load(server, acknowledged, chance.uniform(0.01, 0.12))
                if chance.random() < 0.25:
                    self.kill_in_recovery(server, chance.uniform(0.002, 0.04))
                self.check(server.start(), steady, acknowledged, repeated)
        self.assertGreater(sum(acknowledged.values()), KILLS)
