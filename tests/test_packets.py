"""Packet captures that the tests write: every link type, every container, and their faults."""

import os
import signal
import struct
import subprocess
from collections.abc import Callable
from functools import partial
from itertools import groupby

import captures
import example_traffic
from captures import (ACK, AUTHENTICATION, CLIENT, DESTINATION_OPTIONS, FIN, FRAGMENT, HOP_BY_HOP,
                      ICMP, ICMPV6, NO_NEXT_HEADER, PUSH, ROUTING, RST, SCTP, SERVER, SERVER_6,
                      START, SYN, TCP, UDP, Pcap, Pcapng, addresses, arp, cooked, cooked_2, echo,
                      ethernet, ipv4, ipv6, ipv6_fragment, ipv6_options, loopback, sctp, tcp, udp)
from cli_harness import CommandLineTest, Reader
from tcpdump import TcpdumpTest

DATA = b"twenty-four bytes of it."
FOUR_NOPS = b"\1\1\1\1"
EXPERIMENT = 253
SEGMENT = tcp(40000, 40001, PUSH | ACK, DATA)
FRAME = ethernet(ipv4(TCP, SEGMENT))
SHORT_FRAME = ethernet(ipv4(UDP, udp(40000, 40001, b"x")))

DATAGRAMS = [
    ipv4(TCP, tcp(40000, 40001, SYN, options=FOUR_NOPS), "192.0.2.255", "203.0.113.0", ttl=255),
    ipv4(TCP, tcp(65535, 40001, FIN | ACK, DATA), options=2 * FOUR_NOPS, identification=65535),
    ipv4(UDP, udp(40000, 40001, b"x")),
    ipv4(ICMP, echo(8, DATA)),
    ipv4(SCTP, sctp(40000, 40001, b"\x0b\0\0\4")),
    ipv4(EXPERIMENT, DATA),
    ipv4(UDP, udp(40000, 40001, 2 * DATA)[:32], fragment=0x2000),
    ipv4(UDP, DATA, fragment=4),
    ipv6(TCP, tcp(40000, 40001, RST), "::1", "::ffff:192.0.2.1"),
    ipv6(UDP, udp(40000, 40001, DATA), "::", "2001:db8:1:0:2:3:4:5", ttl=1),
    ipv6(ICMPV6, echo(128, DATA)),
    ipv6(HOP_BY_HOP, ipv6_options(DESTINATION_OPTIONS, ipv6_options(TCP, SEGMENT, 16))),
    ipv6(ROUTING, bytes([TCP, 2, 2, 1, 0, 0, 0, 0]) + addresses(SERVER_6) + SEGMENT),
    ipv6(AUTHENTICATION, bytes([TCP, 4]) + bytes(22) + SEGMENT),
    ipv6(FRAGMENT, ipv6_fragment(TCP, SEGMENT + b"1234", 0xFFFFFFF0, 0)),
    ipv6(FRAGMENT, ipv6_fragment(TCP, DATA, 0xFFFFFFF0, 48)),
    ipv6(NO_NEXT_HEADER, b""),
]


class AgainstTcpdump(TcpdumpTest):
    LINKS: dict[str, tuple[int, Callable[[bytes], bytes]]] = {
        "ethernet": (captures.ETHERNET, ethernet),
        "vlan": (captures.ETHERNET, partial(ethernet, tags=[0x8100])),
        "stacked_vlans": (captures.ETHERNET, partial(ethernet, tags=[0x9100, 0x88A8, 0x8100])),
        "cooked": (captures.COOKED, cooked),
        "cooked_2": (captures.COOKED_2, cooked_2),
        "raw_ip": (captures.RAW_IP, bytes),
        "macos_loopback": (captures.LOOPBACK, partial(loopback, order="<", ipv6_family=30)),
        "freebsd_loopback": (captures.LOOPBACK, partial(loopback, order=">", ipv6_family=28)),
        "openbsd_loopback": (captures.OPENBSD_LOOPBACK,
                             partial(loopback, order=">", ipv6_family=24)),
    }
    CONTAINERS = {
        "big_endian": Pcap(order=">"),
        "nanoseconds": Pcap(magic=captures.NANOSECONDS),
        "big_endian_nanoseconds": Pcap(order=">", magic=captures.NANOSECONDS),
        "long_headers": Pcap(magic=captures.LONG_HEADERS),
        "pcapng": Pcapng(),
        "big_endian_pcapng": Pcapng(">"),
    }

    def check_bytes(self, capture: bytes) -> None:
        path = self.folder / "capture.csv"
        path.write_bytes(capture)
        self.check_capture(path)

    def test_links_of_one_version(self) -> None:
        for link, version in [(captures.RAW_IPV4, 4), (captures.RAW_IPV6, 6)]:
            self.check_bytes(Pcap(link).file(d for d in DATAGRAMS if d[0] >> 4 == version))

    def test_example(self) -> None:
        self.assertEqual(example_traffic.PATH.read_bytes(), example_traffic.capture())
        self.check_capture(example_traffic.PATH)


for name, (link, wrap) in AgainstTcpdump.LINKS.items():
    AgainstTcpdump.add_test(name, AgainstTcpdump.check_bytes, Pcap(link).file(map(wrap, DATAGRAMS)))
for name, container in AgainstTcpdump.CONTAINERS.items():
    AgainstTcpdump.add_test(name, AgainstTcpdump.check_bytes,
                            container.file([*map(ethernet, DATAGRAMS), arp()]))


class CaptureTest(CommandLineTest):
    def save(self, *parts: bytes, name: str = "p.pcap") -> None:
        (self.folder / name).write_bytes(b"".join(parts))

    def rows(self, sql: str, *arguments: str, status: int = 0) -> list[str]:
        """Keeps standard error in `messages`."""
        done = self.script(sql, *arguments, status=status)
        self.messages = done.stderr
        return done.stdout.splitlines()[1:]

    def select(self, columns: str, status: int = 0) -> list[str]:
        return self.rows(f"SELECT {columns} FROM 'p.pcap'", status=status)

    def declared(self, columns: str, status: int = 0) -> list[str]:
        return self.rows(f"CREATE STREAM p ({columns}) FROM 'p.pcap'; SELECT * FROM p",
                         status=status)


class Fields(CaptureTest):
    def check(self, columns: str, *cases: tuple[bytes, str]) -> None:
        self.save(Pcap().file(ethernet(datagram) for datagram, _ in cases))
        self.assertEqual(self.select(columns), [row for _, row in cases])

    def test_payload_lies_between_the_headers_and_the_padding(self) -> None:
        self.check("protocol, src_port, encode(payload, 'escape')",
                   (ipv4(TCP, tcp(1, 2, SYN)), '6,1,""'),
                   (ipv4(UDP, udp(1, 2, b"ab") + b"surplus"), "17,1,ab"),
                   (ipv4(ICMP, echo(8, b"ab")), "1,,ab"),
                   (ipv6(ICMPV6, echo(128, b"ab")) + b"checksum", "58,,ab"),
                   (ipv4(SCTP, sctp(1, 2, b"ab")), "132,1,ab"),
                   (ipv4(captures.GRE, b"abcd"), "47,,abcd"),
                   (ipv4(UDP, b"abcdefghi", fragment=1), "17,,abcdefghi"),
                   (ipv6(FRAGMENT, ipv6_fragment(UDP, b"abcdefghi", 1, 8)), "17,,abcdefghi"),
                   (ipv6(NO_NEXT_HEADER, b""), '59,,""'))

    def test_a_length_of_zero_takes_the_whole_frame(self) -> None:
        self.check("dst_port, octet_length(payload)",
                   (ipv4(TCP, tcp(1, 2, ACK, bytes(70_000)), length=0), "2,70000"),
                   (ipv6(TCP, tcp(1, 2, ACK, bytes(200_000)), length=0), "2,200000"))

    def test_malformed_headers_leave_nulls(self) -> None:
        datagram = ipv4(TCP, SEGMENT)
        self.check("ttl, protocol, src_port, ack, octet_length(payload)",
                   (b"\x55" + datagram[1:], ",,,,"),
                   (b"\x44" + datagram[1:], ",,,,"),
                   (b"\x4f" + datagram[1:40], "64,6,,,"),
                   (ipv4(TCP, SEGMENT, length=19), "64,6,,,"),
                   (ipv4(TCP, SEGMENT, length=65535), "64,6,40000,true,24"),
                   (ipv4(TCP, SEGMENT[:12] + b"\x40" + SEGMENT[13:]), "64,6,40000,true,"),
                   (ipv4(TCP, SEGMENT[:12] + b"\xf0" + SEGMENT[13:]), "64,6,40000,true,"),
                   (ipv4(UDP, struct.pack("!HHHH", 1, 2, 7, 0) + DATA), "64,17,1,,"),
                   (ipv6(HOP_BY_HOP, bytes([TCP, 255]) + SEGMENT), "64,6,,,"),
                   (ipv6(HOP_BY_HOP, bytes(8 * 100)), "64,,,,"))

    def test_a_field_appears_once_all_of_it_is_captured(self) -> None:
        ends = {"ip_id": 20, "ttl": 23, "protocol": 24, "src": 30, "dst": 34, "src_port": 36,
                "dst_port": 38, "ack": 48}
        values = [7, 64, 6, CLIENT, SERVER, 40000, 40001, "true"]
        pcap = Pcap()
        self.save(pcap.header(), *(pcap.packet(FRAME, captured=n) for n in range(len(FRAME) + 1)))
        rows = self.select(f"length, {', '.join(ends)}, octet_length(payload)")
        self.assertEqual(len(rows), len(FRAME) + 1)
        for size, row in enumerate(rows):
            found = [value if size >= end else "" for end, value in zip(ends.values(), values)]
            expected = [len(FRAME), *found, size - 54 if size >= 54 else ""]
            self.assertEqual(row, ",".join(map(str, expected)))


class Columns(CaptureTest):
    def setUp(self) -> None:
        super().setUp()
        pcap = Pcap(magic=captures.NANOSECONDS)
        self.save(pcap.header(), pcap.packet(SHORT_FRAME, START + 1_256_789_999),
                  pcap.packet(ethernet(ipv6(TCP, tcp(1, 2, SYN)))))

    def test_a_subset_in_any_order(self) -> None:
        self.assertEqual(self.declared('payload BYTEA, "DST_PORT" BIGINT, ts TIMESTAMP'),
                         ["\\x78,40001,2024-03-01 10:00:01.256789", "\\x,2,2024-03-01 10:00:00"])

    def test_other_types(self) -> None:
        cases = {
            "ts TIMESTAMPTZ(1)": ["2024-03-01 10:00:01.3+00", "2024-03-01 10:00:00+00"],
            "ts DATE": ["2024-03-01", "2024-03-01"],
            "ts BIGINT": ["1709287201256789", "1709287200000000"],
            "ts DOUBLE PRECISION": ["1709287201.256789", "1709287200"],
            "ts NUMERIC(12, 2)": ["1709287201.26", "1709287200.00"],
            "length SMALLINT, ip_id REAL": ["60,7", "74,"],
            "protocol TEXT, syn TEXT": ["17,", "6,true"],
            "syn INTEGER, ack NUMERIC, dst VARCHAR(39)": [f",,{SERVER}",
                                                          "1,0,2001:db8:0:1:abcd::200"],
        }
        for columns, rows in cases.items():
            with self.subTest(columns):
                self.assertEqual(self.declared(columns), rows)

    def test_a_value_that_does_not_fit_is_an_incident(self) -> None:
        self.assertEqual(self.declared("src_port SMALLINT", status=3), ["1"])
        self.assertIn('p.pcap:1: malformed: column "src_port": "40000" is out of range',
                      self.messages)
        self.assertEqual(self.declared("dst VARCHAR(15)", status=3), [SERVER])
        self.assertIn("p.pcap:2", self.messages)

    def test_refusals(self) -> None:
        cases = {
            "sport INTEGER": "a capture has ts, length, src, dst",
            "payload TEXT": "encode(payload, 'escape')",
            "src BIGINT": "cannot be read as bigint",
            "ts INTEGER": "declare it as timestamp with time zone",
            "ttl BOOLEAN": "declare it as integer",
        }
        for columns, message in cases.items():
            with self.subTest(columns):
                self.declared(columns, status=1)
                self.assertIn(message, self.messages)
                self.assertIn("--> query:1:", self.messages)

    def test_a_table(self) -> None:
        self.assertEqual(self.rows("CREATE TABLE t (ttl INTEGER PRIMARY KEY, protocol INTEGER)"
                                   " FROM 'p.pcap'; SELECT * FROM t"), ["64,6"])


class Time(CaptureTest):
    WINDOW = "SELECT max(n) FROM (SELECT ISTREAM(count(*) AS n) FROM {} [RANGE 1 HOUR])"

    def setUp(self) -> None:
        """Enough for several chunks and threads. One packet is from before all the others."""
        super().setUp()
        pcap = Pcap()
        packets = [pcap.packet(FRAME, START + 10**6 * (n ^ 3)) for n in range(20_000)]
        self.save(pcap.header(), *packets, pcap.packet(SHORT_FRAME, START - 10**9))

    def test_no_packet_of_a_file_is_late(self) -> None:
        for threads in ["1", "4"]:
            for sql in [self.WINDOW.format("'p.pcap'"),
                        "CREATE STREAM p TIME BY ts FROM 'p.pcap';" + self.WINDOW.format("p")]:
                self.assertEqual(self.rows(sql, "--emit", "final", "--threads", threads), ["20001"])

    def test_nor_across_files(self) -> None:
        done = self.weir(self.WINDOW.format("stdin"), "p.pcap", "p.pcap", "--emit", "final")
        self.assertEqual(done.stdout, "max\n40002\n")

    def test_nor_with_a_time_that_the_query_does_not_need(self) -> None:
        for column in ["ts", "length", "protocol"]:
            rows = self.rows("SELECT count(*) FROM 'p.pcap'", "--time", column, "--emit", "final")
            self.assertEqual(rows, ["20001"])

    def test_declared_columns_take_the_declared_lateness(self) -> None:
        rows = self.rows("CREATE STREAM p (ts TIMESTAMP) TIME BY ts LATENESS 1 SECOND FROM"
                         " 'p.pcap'; SELECT count(*) FROM p", "--emit", "final", status=3)
        self.assertEqual(rows, ["20000"])
        self.assertIn("p.pcap:20001: late", self.messages)

    def test_times_after_2038(self) -> None:
        """The second looks like the start of a file."""
        for pcap in [Pcap(), Pcap(order=">")]:
            self.save(pcap.header(), pcap.packet(FRAME, 2**31 * 10**9),
                      pcap.packet(FRAME, captures.MICROSECONDS * 10**9))
            self.assertEqual(self.select("ts::DATE"), ["2038-01-19", "2055-12-19"])


class Containers(CaptureTest):
    def test_interfaces_and_sections_that_differ(self) -> None:
        first, second = Pcapng(), Pcapng(">")
        datagram = ipv4(TCP, SEGMENT)
        repeats = 3000
        self.save(first.section(), first.interface(snap_length=64), first.packet(SHORT_FRAME),
                  first.interface(captures.COOKED, resolution=3), first.statistics(),
                  first.packet(cooked(datagram), START // 10**6 + 1, 1) * repeats,
                  first.obsolete_packet(cooked(datagram), START // 10**6, 1),
                  second.section(), second.interface(captures.RAW_IP, resolution=0x80 | 10),
                  second.packet(datagram, START // 10**9 * 1024 + 512) * repeats,
                  second.simple_packet(datagram), second.packet(datagram, 2**64 - 1))
        expected = [("2024-03-01 10:00:00+00,17", 1), ("2024-03-01 10:00:00.001+00,6", repeats),
                    ("2024-03-01 10:00:00+00,6", 1), ("2024-03-01 10:00:00.5+00,6", repeats),
                    (",6", 2)]
        for threads in ["1", "4"]:
            rows = self.rows("SELECT ts, protocol FROM 'p.pcap'", "--threads", threads)
            self.assertEqual([(row, len(list(run))) for row, run in groupby(rows)], expected)

    def test_several_files_apart_or_joined(self) -> None:
        files = [Pcap().file([FRAME]), Pcapng(">").file([SHORT_FRAME]), b"", Pcap().header(),
                 Pcap(captures.RAW_IP, ">").file([ipv4(ICMP, echo(8, DATA))]), Pcap().file([arp()])]
        for number, capture in enumerate(files):
            self.save(capture, name=str(number))
        self.save(*files)
        for names in [["p.pcap"], map(str, range(len(files)))]:
            done = self.weir("SELECT length, protocol FROM stdin", *names)
            self.assertEqual(done.stdout, "length,protocol\n78,6\n60,17\n52,1\n60,\n")

    def test_a_capture_without_packets_has_its_columns(self) -> None:
        for capture in [Pcap().header(), Pcapng().section(), b""]:
            self.save(capture)
            rows = self.rows("CREATE STREAM p FROM 'p.pcap' WITH (format = 'pcap');"
                             "SELECT count(*), max(ttl + 1) FROM p")
            self.assertEqual((rows, self.messages.count("no columns")), (["0,"], 0))


class Faults(CaptureTest):
    def test_a_cut_off_file_keeps_its_rest_and_the_next_file_is_read(self) -> None:
        rest = Pcap().packet(FRAME)[:30] + b"\r"
        self.save(Pcap().file([FRAME, FRAME]), rest)
        self.save(Pcap().file([FRAME]), name="q.pcap")
        done = self.weir("SELECT count(*) FROM stdin", "p.pcap", "q.pcap", "--rejects", "rejects",
                         status=3)
        self.assertEqual(done.stdout, "count\n3\n")
        self.assertIn("p.pcap:3: malformed: the capture is cut off", done.stderr)
        self.assertEqual((self.folder / "rejects").read_bytes(), rest + b"\n")

    def test_damage_ends_the_file(self) -> None:
        pcapng = Pcapng()
        packet, block = Pcap().packet(FRAME), pcapng.packet(FRAME)
        cases = [
            (Pcap(), packet[:8] + b"\xff" * 4 + packet[12:], "limit of 256 KiB"),
            (Pcap(), bytes(300_000), "zeros where a packet should start"),
            (pcapng, block[:4] + b"\xfc\xff\xff\x7f" + block[8:], "limit of 16 MiB"),
            (pcapng, block[:4] + bytes(4) + block[8:], "length is wrong"),
            (pcapng, block[:-4] + bytes(4), "length is wrong"),
            (pcapng, pcapng.block(1, b""), "length is wrong"),
            (pcapng, pcapng.section()[:8] + bytes(20), "no byte order mark"),
        ]
        for container, damage, message in cases:
            with self.subTest(message):
                self.save(container.file([FRAME]), damage, container.file([FRAME]))
                self.assertEqual(self.select("count(*)", status=3), ["1"])
                self.assertRegex(self.messages, f"p.pcap:2: malformed: .*damaged.*{message}")
                self.assertIn("1 incident:", self.messages)

    def test_a_bad_packet_in_a_sound_block_is_left_out_alone(self) -> None:
        pcapng = Pcapng()
        good = pcapng.packet(SHORT_FRAME)
        self.save(pcapng.section(), good, pcapng.interface(snap_length=64), good,
                  pcapng.packet(SHORT_FRAME, interface=5000), good, pcapng.packet(FRAME), good,
                  pcapng.block(6, b""), good)
        self.assertEqual(self.select("protocol", status=3), ["17"] * 4)
        for number in [1, 3, 5, 7]:
            self.assertIn(f"p.pcap:{number}: malformed", self.messages)

    def test_errors(self) -> None:
        pcapng = Pcapng()
        cases = {
            "link type 127 (IEEE802_11_RADIO)": Pcap(127).file([FRAME]),
            "link type 60000 (unknown)": pcapng.file([FRAME]) + pcapng.interface(60000),
            "version 2.2": Pcap().header().replace(b"\2\0\4\0", b"\2\0\2\0", 1),
            "libpcap cannot read the headers":
                pcapng.section(2) + pcapng.interface() + pcapng.packet(FRAME),
            "limit of 1024": pcapng.section() + pcapng.interface() * 1025,
            "limit of 1 MiB": pcapng.section() + pcapng.block(1, bytes(2**20)),
        }
        for message, capture in cases.items():
            with self.subTest(message):
                self.save(capture)
                self.select("count(*)", status=1)
                self.assertIn(message, self.messages)

    def test_the_wrong_format(self) -> None:
        self.save(Pcap().file([FRAME]))
        self.save(b"\x1f\x8b\x08\0", name="p.gz")
        cases = {
            "'s.csv' WITH (format = 'pcap')": "is not a packet capture",
            "'p.gz' WITH (format = 'pcap')": "zcat",
            "'p.pcap' WITH (format = 'csv')": "is a packet capture, not text",
            "'p.pcap' WITH (format = 'pcap', header = true)": "does not go with the format pcap",
        }
        for source, message in cases.items():
            with self.subTest(source):
                self.rows(f"CREATE STREAM p FROM {source}; SELECT * FROM p", status=1)
                self.assertIn(message, self.messages)
        done = self.weir("SELECT ttl FROM stdin", "p.pcap", "s.csv", status=1)
        self.assertIn('"s.csv" is not a packet capture', done.stderr)

    def test_only_captures_need_libpcap(self) -> None:
        for name in ["libpcap.so.0.8", "libpcap.so.1"]:
            self.write(f"broken/{name}", "")
        self.environment["LD_LIBRARY_PATH"] = str(self.folder / "broken")
        self.assertEqual(self.rows("SELECT count(*) FROM 's.csv'"), ["4"])
        self.save(Pcap().file([FRAME]))
        self.select("*", status=1)
        self.assertIn("libpcap could not be loaded", self.messages)


class Pipes(CaptureTest):
    def test_a_row_comes_with_its_last_byte_and_a_signal_ends_the_wait(self) -> None:
        process, output = self.start_live("SELECT protocol FROM stdin; SELECT count(*) FROM stdin",
                                          "--emit", "final")
        packet = Pcap().packet(SHORT_FRAME)
        process.stdin.write(Pcap().file([FRAME]) + packet[:-1])
        output.wait_for("protocol\n6\n")
        process.stdin.write(packet[-1:] + packet[:20])
        output.wait_for("protocol\n6\n17\n")
        process.send_signal(signal.SIGINT)
        self.assertEqual(output.read_to_end(), "protocol\n6\n17\n\ncount\n2\n")
        self.assert_ends(process)

    def test_half_a_packet_holds_up_no_other_source(self) -> None:
        os.mkfifo(self.folder / "fifo")
        fifo = self.enterContext(open(self.folder / "fifo", "r+b", buffering=0))
        process = self.start("CREATE STREAM a (ttl INTEGER) FROM 'fifo';"
                             "CREATE STREAM b (ttl INTEGER) FROM stdin;"
                             "SELECT ttl FROM a UNION ALL SELECT ttl FROM b",
                             stderr=subprocess.STDOUT)
        output = Reader(process.stdout.fileno())
        fifo.write(Pcapng().file([FRAME]) + Pcapng().packet(FRAME)[:50])
        output.wait_for("ttl\n64\n")
        process.stdin.write(b'{"ttl":1}\n')
        output.wait_for("ttl\n64\n1\n")
        fifo.close()
        output.wait_for_part("fifo:2: malformed: the capture is cut off")
        process.stdin.close()
        self.assert_ends(process, 3)
