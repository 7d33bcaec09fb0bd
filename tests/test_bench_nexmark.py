"""Weir's side of Nexmark on a small input, and that a wrong answer is noticed. Flink is not run."""

import json
import os
import sys
import unittest
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from command import ROOT, WEIR, CommandTest

with mock.patch.object(sys, "path", [str(ROOT / "bench"), *sys.path]):
    from commands import BenchmarkError, Cost
    from context import Bench
    from nexmark import answers, chart, parts, suite
    from nexmark.flink import Outcome
    from nexmark.weir_side import Weir

EVENTS = 4000


def rows_of(path: Path) -> list[list[str]]:
    return [line.split(",") for line in path.read_text().splitlines()]


@unittest.skipIf(os.environ.get("WEIR_IS_SLOW"), "the benchmarks are only built for release")
class Nexmark(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "bench" / "nexmark").mkdir(parents=True)
        for name in ["weir", "bench/measure", "bench/nexmark/generate", "bench/nexmark/push"]:
            (self.folder / name).symlink_to(WEIR.parent / name)
        self.bench = Bench(self.folder, rows=0, runs=1, server_folder=self.folder, is_quick=True)
        self.files = Weir(self.bench, is_from_memory=False)
        self.memory = Weir(self.bench, is_from_memory=True)
        self.input = suite.generated(self.bench, EVENTS)

    def compare_q2(self, weir: Weir, peer_rows: list[str]) -> None:
        flink = mock.Mock()
        flink.outcome.return_value = Outcome(Cost(1, 1, 1), Counter(peer_rows))
        parts.compare(weir, flink, "q2", self.input, self.input)

    def q2_rows(self) -> list[str]:
        return [f"{auction},{price}"
                for auction, _, price, *_ in rows_of(self.input.folder / "bid.csv")
                if int(auction) % 123 == 0]

    def test_each_query_has_one_answer_from_files_and_from_memory(self) -> None:
        for name in suite.QUERIES:
            with self.subTest(name):
                answers.require_same(name, self.memory.answer(name, self.input),
                                     self.files.answer(name, self.input))

    def test_every_bid_is_in_a_window_of_arrival_time(self) -> None:
        self.assertEqual(self.files.answer("q12", self.input), answers.bids_by_bidder(self.input))

    def test_a_right_answer_passes(self) -> None:
        for weir in [self.files, self.memory]:
            self.compare_q2(weir, self.q2_rows())

    def test_a_missing_repeated_or_changed_row_fails(self) -> None:
        first, *rest = self.q2_rows()
        for wrong in [rest, [first, first, *rest], [first + "0", *rest]]:
            with self.assertRaisesRegex(BenchmarkError, "the answers to q2 differ"):
                self.compare_q2(self.files, wrong)

    def test_an_empty_answer_fails(self) -> None:
        with self.assertRaisesRegex(BenchmarkError, "empty"):
            answers.require_same("q2", Counter(), Counter())

    def test_the_updates_leave_the_bids_that_stand(self) -> None:
        source = suite.generated(self.bench, EVENTS, has_changes=True)
        events = [json.loads(line) for line in (source.folder / "bid.jsonl").read_text().split()]
        self.assertEqual({event["op"] for event in events}, {"c", "u", "d"})
        bids = {(event["before"] or event["after"])["id"]: event["after"] for event in events}
        categories = {int(row[0]): row[8] for row in rows_of(source.folder / "auction.csv")}
        prices = defaultdict(list)
        for bid in filter(None, bids.values()):
            prices[categories[bid["auction"]]].append(bid["price"])
        self.assertEqual(self.files.answer("updates", source),
                         Counter(f"{category},{len(each)},{sum(each)},{max(each)}"
                                 for category, each in prices.items()))

    def test_the_chart_puts_a_greater_ratio_higher(self) -> None:
        svg = ElementTree.fromstring(chart.svg_of({"q0": 0.5, "q1": 200}, {"q0": 3}))
        _, q0, q1, mean = (float(mark.attrib["cy"]) for mark in svg.findall("{*}circle"))
        self.assertGreater(q0, q1)
        self.assertAlmostEqual(mean, (q0 + q1) / 2, delta=0.1)
