"""Holds Weir's reading of a capture against what tcpdump prints for it."""

import json
import re
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

from command import TIMEOUT_SECONDS, CommandTest

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FLAGS = {"syn": "S", "ack": ".", "fin": "F", "rst": "R"}
FIELDS = ["src", "dst", "protocol", "src_port", "dst_port", "ip_id", "ttl", *FLAGS, "payload"]
EXTENSIONS = {0, 43, 44, 51, 60}

IPV4 = re.compile(r"ttl (?P<ttl>\d+), id (?P<id>\d+),.*?proto \S+ \((?P<protocol>\d+)\), "
                  r"length (?P<length>\d+).*\n +(?P<src>\S+) > (?P<dst>\S+):(?P<rest>.*)")
IPV6 = re.compile(r"hlim (?P<ttl>\d+), next-header \S+ \((?P<protocol>\d+)\) payload length: "
                  r"(?P<length>\d+)\) (?P<src>\S+) > (?P<dst>\S+): (?P<rest>.*)")

# Behind an extension header, tcpdump gives a protocol no number.
PROTOCOL_SIGNS = {"Flags [": 6, "UDP, ": 17, "ICMP6, ": 58, "sctp ": 132}

Row = dict[str, object]


def printed_packets(path: Path, *options: str) -> list[str]:
    done = subprocess.run(["tcpdump", "-r", "-", "-n", "-tt", "-v", "-K", *options],
                          input=path.read_bytes(), capture_output=True, check=True,
                          timeout=TIMEOUT_SECONDS)
    return re.split(r"^(?=\d+\.\d{6} )", done.stdout.decode(), flags=re.MULTILINE)[1:]


def split_port(text: str) -> tuple[str, int | None]:
    if text.count(".") in (0, 3):
        return text, None
    address, port = text.rsplit(".", 1)
    return address, int(port)


def fields_of(header: re.Match) -> Row:
    rest = header["rest"]
    row: Row = {"ttl": int(header["ttl"]), "protocol": int(header["protocol"])}
    row["src"], row["src_port"] = split_port(header["src"])
    row["dst"], row["dst_port"] = split_port(header["dst"])
    if header.re is IPV4:
        row["ip_id"] = int(header["id"])
    elif row["protocol"] in EXTENSIONS:
        row["protocol"] = next((n for sign, n in PROTOCOL_SIGNS.items() if sign in rest), ...)
        if fragment := re.search(r"frag \(0x(\w+):", rest):
            row["ip_id"] = int(fragment[1], 16)
        if ports := re.search(r" (\d+) > (\d+): ", rest):
            row["src_port"], row["dst_port"] = int(ports[1]), int(ports[2])
    if flags := re.match(r".*?Flags \[([^]]*)\], (seq|ack|win)", rest):
        row |= {name: letter in flags[1] for name, letter in FLAGS.items()}
    return row


class TcpdumpTest(CommandTest):
    def setUp(self) -> None:
        if shutil.which("tcpdump") is None:
            self.skipTest("tcpdump is absent")
        super().setUp()

    def check_payload(self, payload: str, brief: str, datagram_length: int) -> None:
        """It ends the datagram, and has the length that tcpdump gives, if it gives one."""
        dump = re.findall(r"^\t0x\w{4}:  (.*)", brief, re.MULTILINE)
        datagram = bytes.fromhex("".join(dump))[:datagram_length]
        data = bytes.fromhex(payload.removeprefix("\\x"))
        self.assertEqual(data, datagram[len(datagram) - len(data):])
        length = re.search(r": (?:tcp|UDP, length) (\d+)$", brief, re.MULTILINE)
        if length is not None and "flags [+]" not in brief:
            self.assertEqual(len(data), int(length[1]))

    def check_packet(self, row: Row, full: str, brief: str) -> None:
        time = datetime.fromisoformat(str(row["ts"]))
        self.assertEqual((time - EPOCH) // timedelta(microseconds=1),
                         int(full.split()[0].replace(".", "")))

        expected: Row = dict.fromkeys(FIELDS)
        datagram_length = 0
        if header := IPV4.search(full) or IPV6.search(full):
            datagram_length = int(header["length"]) + (40 if header.re is IPV6 else 0)
            expected |= fields_of(header) | {"payload": ...}
            self.check_payload(str(row["payload"]), brief, datagram_length)
        frame_length = re.search(r"\), length (\d+): ", full.splitlines()[0])
        expected["length"] = int(frame_length[1]) if frame_length else datagram_length

        stated = {name: value for name, value in expected.items() if value is not ...}
        self.assertEqual({name: row[name] for name in stated}, stated, full)

    def check_capture(self, path: Path) -> None:
        output, _ = self.weir("SELECT * FROM stdin", str(path), "--format", "jsonl")
        rows = [json.loads(line) for line in output.splitlines()]
        self.assertGreater(len(rows), 0)
        for packet in zip(rows, printed_packets(path, "-e"), printed_packets(path, "-q", "-x"),
                          strict=True):
            self.check_packet(*packet)
