"""Rows through every connector at once and back, with outages, for the sake of TSan."""

import os

from command import WEIR
from connector_harness import ConnectorTest, Kafka, Mosquitto, Nats, Postgres, free_port

# TSan sees only parts of what the peers' libraries do, so it must not judge them.
UNDER_TSAN = {
    "LD_PRELOAD": str(WEIR.parent / "tests" / "plugins" / "c11_threads.so"),
    "TSAN_OPTIONS": os.environ.get("TSAN_OPTIONS", "") + ":ignore_noninstrumented_modules=1",
} if WEIR.parent.name == "tsan" else {}


class ConnectorThreads(ConnectorTest):
    def test_rows_come_back_through_each(self):
        postgres, kafka, nats, mosquitto = (self.enterContext(peer())
                                            for peer in [Postgres, Kafka, Nats, Mosquitto])
        postgres.sql("CREATE TABLE t (n bigint)")
        weir = self.node("--threads", "2", "--set", "checkpoint_bytes=64KB", environment=UNDER_TSAN)
        reader = self.node(environment=UNDER_TSAN)
        line = f"tcp://127.0.0.1:{free_port()}"
        uris = {"pg": f"{postgres.uri}?table=t", "kafka": kafka.create("t"),
                "nats": nats.create("t"), "mqtt": f"mqtt://127.0.0.1:{mosquitto.port}/t",
                "tcp": line}
        weir.sql("CREATE STREAM s (n BIGINT)")
        for name, uri in uris.items():
            source = f"{uri}?listen=true" if uri == line else uri
            weir.sql(f"CREATE STREAM {name} (n BIGINT) FROM '{source}';"
                     f"CREATE SINK to_{name} TO '{uri}' AS TABLE s;"
                     f"CREATE MATERIALIZED VIEW in_{name} AS SELECT count(DISTINCT n) FROM {name}")
        reader.sql("CREATE MATERIALIZED VIEW v AS"
                   f" SELECT n FROM '{weir.uri('kafka')}' [ROWS 1]; CREATE TABLE hooked (n BIGINT)")
        weir.sql(f"CREATE SINK hook TO 'http://127.0.0.1:{reader.http_port}/v1/ingest/hooked' AS"
                 " SELECT n FROM s WHERE n % 100 = 0")
        for step, peer in enumerate([postgres, kafka, nats, mosquitto]):
            weir.insert_numbers("s", step * 500 + 1, (step + 1) * 500)
            weir.sql("SELECT * FROM weir_inputs; SELECT * FROM weir_views")
            peer.stop()
            peer.start()
        for name in uris:
            self.await_rows(weir, f"SELECT * FROM in_{name}", (2000,))
        self.await_rows(reader, "SELECT n, (SELECT count(*) FROM hooked) FROM v", (2000, 20))
        weir.sql("DROP STREAM s CASCADE; DROP STREAM pg CASCADE; DROP STREAM mqtt CASCADE")
