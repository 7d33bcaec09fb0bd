"""Values on both sides of where a fast path gives way to the general one, against Python."""

import csv
import io
import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, Decimal, localcontext

from command import CommandTest

Rows = Sequence[Sequence[object]]


def around(*numbers: int) -> list[int]:
    return [number + step for number in numbers for step in (-1, 0, 1)]


def rounded(number: Decimal, places: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), rounding)


def as_csv(rows: Rows, ending: str = "\n") -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator=ending).writerows(rows)
    return text.getvalue()


class Shortcuts(CommandTest):
    def select(self, columns: str, outputs: str, text: str, status: int = 0) -> list[list[str]]:
        """The rows that the outputs give for a CSV text, in its order."""
        self.write("s.csv", text)
        output, _ = self.weir(f"CREATE STREAM s ({columns}) FROM 's.csv' WITH (header = false);"
                              f"SELECT {outputs} FROM s", status=status)
        return list(csv.reader(io.StringIO(output, newline="")))[1:]

    def check_numbers(self, columns: str, outputs: str, rows: Rows, expected: Rows) -> None:
        found = self.select(columns, outputs, as_csv(rows))
        self.assert_same_items([[Decimal(cell) for cell in row] for row in found], list(expected))

    def test_division_of_decimals(self):
        """Doubles estimate the quotient of less than 2^50 by less than 2^32."""
        self.enterContext(localcontext(prec=100))
        dividends = around(1, 10**8, 3 * (2**32 - 1), 10**15, 2**50, 2**53, 2**63, 2**64)
        divisors = around(2, 7, 2**17, 10**8, 2**31, 2**32, 2**50, 2**64) + [2 * 10**16]
        for left_scale, right_scale in (0, 0), (9, 0), (16, 0), (0, 1), (1, 4), (1, 5):
            rows = [(Decimal(left * left_sign).scaleb(-left_scale),
                     Decimal(right * right_sign).scaleb(-right_scale))
                    for left in dividends for right in divisors
                    for left_sign, right_sign in ((1, 1), (-1, 1), (-1, -1))
                    if left * 10**right_scale < right * 10**(21 + left_scale)]
            with self.subTest(scales=(left_scale, right_scale)):
                self.check_numbers(f"a NUMERIC(21, {left_scale}), b NUMERIC(21, {right_scale})",
                                   "a / b", rows, [[rounded(a / b, 16)] for a, b in rows])

    def test_rounding_of_decimals(self):
        """Doubles estimate what is kept, if that is below 2^50 and at most 18 digits go."""
        self.enterContext(localcontext(prec=100))
        for scale in 3, 10, 18, 19, 21:
            numbers = [Decimal(sign * digits).scaleb(-scale)
                       for unit in (10**scale, 10**(scale - 2))
                       for kept in around(1, 10**15, 2**50, 2**53)
                       for digits in around(kept * unit, kept * unit + unit // 2)
                       for sign in (1, -1)]
            expected = [[rounded(x, 2), rounded(x, 0), rounded(x, 2, ROUND_DOWN),
                         rounded(x, 0, ROUND_FLOOR), rounded(x, 0, ROUND_CEILING)] for x in numbers]
            with self.subTest(scale=scale):
                self.check_numbers(f"x NUMERIC(38, {scale})",
                                   "round(x, 2), round(x), trunc(x, 2), floor(x), ceil(x)",
                                   [[f"{x:f}"] for x in numbers], expected)

    def test_split_part(self):
        """Separators of one byte are counted eight bytes at a time."""
        chance = random.Random(1)
        texts = ["/" * 17, "abcdefg/" * 3, "/abcdefg" * 3, "abcdefgh/" * 3, "/." * 9]
        texts += ["".join(chance.choices("//.aï", k=length)) for length in range(1, 41)]
        rows, expected = [], []
        for text in texts:
            for separator in "/", "//", "ï":
                parts = text.split(separator)
                for index, part in enumerate([*parts, ""], 1):
                    rows.append((text, separator, index))
                    expected.append([part])
                for index, part in enumerate([*reversed(parts), ""], 1):
                    rows.append((text, separator, -index))
                    expected.append([part])
        self.assert_same_items(self.select("x TEXT, separator TEXT, n INTEGER",
                                           "split_part(x, separator, n)", as_csv(rows)), expected)

    def test_letter_case(self):
        """Up to 12 bytes of ASCII change case a word at a time."""
        texts = [("aZ" * 9)[:place] + letter + ("Az" * 9)[:length - place - 1]
                 for letter in "@AZ[`az{\x7fÉéЖ" for length in (1, 4, 5, 11, 12, 13, 18)
                 for place in range(length)]
        found = self.select("x TEXT", "lower(x), upper(x)", as_csv([[text] for text in texts]))
        self.assert_same_items(found, [[text.lower(), text.upper()] for text in texts])

    def test_to_char_of_neighbouring_timestamps(self):
        """A row takes the text of the one before it, if no part of the template can differ."""
        templates = {"YYYY-MM-DD": "%Y-%m-%d", "HH12 AM": "%I %p", "MI": "%M", "SS MI": "%S %M",
                     "YYYY-MM-DD HH24:MI:SS": "%Y-%m-%d %H:%M:%S", "US": "%f"}
        offsets = sorted(around(*(seconds * 10**6 for seconds in (-3600, -60, -1, 0, 1, 60, 3600))))
        moments: list[datetime | None] = []
        for midnight in datetime(1970, 1, 1), datetime(1969, 7, 1), datetime(2024, 3, 1):
            rising = [midnight + timedelta(microseconds=offset) for offset in offsets]
            moments += [*rising, None, *reversed(rising), midnight, None, midnight]
        outputs = ", ".join(f"to_char(x, '{template}')" for template in templates)
        found = self.select("n INTEGER, x TIMESTAMP", outputs, as_csv(list(enumerate(moments))))
        self.assert_same_items(found, [[moment.strftime(form) if moment else ""
                                        for form in templates.values()] for moment in moments])

    def test_csv_integers_of_each_length(self):
        """Groups of 64 cells of up to eight digits are read at once, until one is anything else."""
        cells = [sign + digits[:length] for digits in ("9223372036854775807", "0" * 18 + "1")
                 for length in range(1, 20) for sign in ("", "-", "+")]
        cells += ["-9223372036854775808", "99999999", "100000000"]
        rows = [[str(row * 7**(row % 7)) for _ in cells] for row in range(200)]
        for column, cell in enumerate(cells):
            rows[(0, 63, 64, 65, 199)[column % 5]][column] = cell
        columns = ", ".join(f"c{column} BIGINT" for column in range(len(cells)))
        self.check_numbers(columns, "*", rows, [[int(cell) for cell in row] for row in rows])

    def test_csv_cells_that_are_nearly_integers(self):
        """The characters next to the digits in ASCII are none, wherever they stand."""
        cells = ["/", ":", "1234567:", "/2345678", "12é", "-", "1+", "9223372036854775808"]
        rows = [[str(row)] * len(cells) for row in range(200)]
        spoilt = {70 + column: cell for column, cell in enumerate(cells)}
        for row, cell in spoilt.items():
            rows[row][row - 70] = cell
        columns = ", ".join(f"c{column} BIGINT" for column in range(len(cells)))
        self.assert_same_items(self.select(columns, "*", as_csv(rows), status=3),
                               [row for index, row in enumerate(rows) if index not in spoilt])

    def test_csv_fields_across_blocks(self):
        """Text is scanned 64 bytes at a time, in halves, and by other code where it has a quote."""
        for ending in "\n", "\r\n":
            for note in "plain", "né", 'a "b",\nc':
                # An odd record length puts each byte of a record at each place in a block.
                key = "k" * (1 + len(as_csv([["10", "", note]], ending).encode()) % 2)
                rows = [[str(10 + row), key, note] for row in range(64)]
                rows += [[str(length), "y" * length, "z"] for length in range(1, 131)]
                with self.subTest(ending=ending, note=note):
                    found = self.select("n INTEGER, k TEXT, note TEXT", "*", as_csv(rows, ending))
                    self.assert_same_items(found, rows)
