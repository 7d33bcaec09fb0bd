"""A folder with every kind of connector, as a release left it, opens while its peers are away."""

import json
import shutil

from command import ROOT
from connector_harness import ConnectorTest, Node, free_port
from webhook_receiver import Receiver


class StoredConnectors(ConnectorTest):
    def test_the_sample_of_version_4_opens_and_sends_what_it_had_not(self):
        data = shutil.copytree(ROOT / "tests/stored/version-4/connectors", self.folder / "data")
        receiver = self.enterContext(Receiver())
        ports = {name: str(free_port()) for name in ["POSTGRES", "KAFKA", "MQTT", "NATS", "NODE"]}
        with Node(data=data, environment=ports | {"HOOK": str(receiver.server_port)}) as weir:
            self.assertEqual(weir.rows("SELECT * FROM sums, placed"), [(3, 3, 3, 3, 3)])
            for name in "abcde":
                self.await_state(weir, name, "reconnecting")
            self.await_sent(weir)
            self.assert_no_incident(weir)
        self.assertEqual([(headers["Idempotency-Key"][:-9], json.loads(body)["n"])
                          for headers, body in receiver.taken()],
                         [("f439c0e9edd030a2-1", 1), ("f439c0e9edd030a2-2", 2)])
