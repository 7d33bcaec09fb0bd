"""One sample, saved as spreadsheets, Windows and people save it.

Each variant gives the clean file's answer, or a message that names the cause and the cure.
"""

import gzip
import json
from datetime import datetime, timezone

from command import CommandTest, variants_to_run

NAMES = ["ts", "sensor_name", "zip", "amount", "n", "ok"]
ROWS = [
    (datetime(2024, 3, 1, 10, 0, 0), "north", "08123", 20.5, 1200, True),
    (datetime(2024, 3, 2, 11, 0, 7), "Zürich", "10115", 1021.25, 3, False),
    (datetime(2024, 3, 14, 15, 30, 0), "café €", "01067", None, 45000, True),
    (datetime(2024, 3, 25, 9, 10, 0), "south", "80331", -3.75, None, False),
]

# Each column is computed with, so one that was read as text cannot pass.
SELECT = ("SELECT ts + INTERVAL '1 second' AS a, upper(sensor_name) AS b, zip || '' AS c,"
          " amount * 2 AS d, n + 1 AS e, NOT ok AS f")
DECLARATION = ("CREATE STREAM s (ts TIMESTAMP, sensor_name TEXT, zip TEXT, amount FLOAT,"
               " n INTEGER, ok BOOLEAN) FROM stdin")
ANSWER = """a,b,c,d,e,f
2024-03-01 10:00:01,NORTH,08123,41,1201,false
2024-03-02 11:00:08,ZÜRICH,10115,2042.5,4,true
2024-03-14 15:30:01,CAFÉ €,01067,,45001,false
2024-03-25 09:10:01,SOUTH,80331,-7.5,,true
"""


def table(separator=",", names=NAMES, time="%Y-%m-%d %H:%M:%S", number=str,
          truths=("false", "true"), missing="", quotes=False):
    def spell(value):
        if value is None:
            return missing
        if isinstance(value, bool):
            return truths[value]
        if isinstance(value, datetime):
            return value.strftime(time)
        return value if isinstance(value, str) else number(value)

    def quote(cell):
        return f'"{cell}"' if quotes or separator in cell else cell

    return "".join(separator.join(quote(spell(value)) for value in row) + "\n"
                   for row in [names, *ROWS])


def records(names=NAMES, time="%Y-%m-%dT%H:%M:%S"):
    return [dict(zip(names, (row[0].strftime(time), *row[1:]))) for row in ROWS]


def lines(items):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)


def grouped(marks):
    """A spelling of numbers with the marks for thousands and for the fraction."""
    return lambda number: f"{number:,}".translate({ord(","): marks[0], ord("."): marks[1]})


SPACED_NAMES = ["TS", "Sensor Name", " Zip", "AMOUNT ", "N", "Ok"]
CSV_VARIANTS = {
    "clean": table(),
    "semicolons": table(";"),
    "tabs": table("\t"),
    "bars": table("|"),
    "spaces after commas": table(", "),
    "a separator after each field": table().replace("\n", ",\n"),
    "the separator line of Excel": "sep=;\n" + table(";"),
    "all quoted": table(quotes=True),
    "decimal commas": table(";", number=lambda number: str(number).replace(".", ",")),
    "quoted decimal commas": table(number=lambda number: str(number).replace(".", ",")),
    "English thousands": table(number=grouped(",.")),
    "German thousands": table(";", number=grouped(".,")),
    "French thousands": table(";", number=grouped("\u202f,")),
    "Swiss thousands": table(";", number=grouped("'.")),
    "accountants' minus": table().replace("-3.75", "(3.75)"),
    "a typesetter's minus": table().replace("-3.75", "\u22123.75"),
    "a title": "Readings of March\n\n" + table(),
    "a title in a sheet": "Readings;;;;;\nmade on 2024-04-01;;;;;\n;;;;;\n" + table(";"),
    "comments": "# made by the logger\n# version 2, site 7\n" + table(),
    "empty lines": "\n" + table().replace("\n", "\n\n"),
    "empty rows": table().replace("\n", "\n,,,,,\n"),
    "a repeated header": table().replace("2024-03-14", ",".join(NAMES) + "\n2024-03-14"),
    "a repeated header with a mark": table().replace(
        "2024-03-14", "\ufeff" + ",".join(NAMES) + "\n2024-03-14"),
    "a title with a time": "Exported on 2024-04-01 10:00:00 by the logger\n\n" + table(),
    "spaces and case in names": table(names=SPACED_NAMES),
    "day first": table(time="%d/%m/%Y %H:%M:%S"),
    "month first": table(time="%m/%d/%Y %I:%M:%S %p"),
    "a short year": table(time="%-m/%-d/%y %-H:%M:%S"),
    "dotted dates": table(";", time="%d.%m.%Y %H:%M:%S"),
    "named months": table(time="%d-%b-%Y %H:%M:%S"),
    "dates in words": table(time="%B %-d, %Y %H:%M:%S"),
    "packed dates": table(time="%Y%m%dT%H%M%S"),
    "milliseconds after a comma": table(time="%Y-%m-%d %H:%M:%S,000"),
    "capital truths": table(truths=("FALSE", "TRUE")),
    "yes and no": table(truths=("No", "Yes")),
    "German truths": table(";", truths=("FALSCH", "WAHR")),
}
JSON_VARIANTS = {
    "clean": lines(records()),
    "spaces and case in names": lines(records(["TS", "Sensor Name", "Zip", "AMOUNT", "N", "Ok"])),
    "keys left out": lines({key: value for key, value in record.items() if value is not None}
                           for record in records()),
    "day first": lines(records(time="%d/%m/%Y %H:%M:%S")),
    "an array": json.dumps(records()),
    "an indented array": json.dumps(records(), indent=2, ensure_ascii=False),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in records()),
}
SAVINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last line feed": lambda text: text.rstrip("\n").encode(),
    "a byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "UTF-16 in gzip": lambda text: gzip.compress(text.encode("utf-16")),
}
LOG = ('192.0.2.1 - zoë [14/Mar/2025:09:00:00 +0100] "GET / HTTP/1.1" 200 5 "-" "curl"\n'
       '192.0.2.2 - - [14/Mar/2025:09:00:02 +0100] "GET /a HTTP/1.1" 404 7 "-" "curl"\n')


class Variants(CommandTest):
    def save(self, content):
        (self.folder / "f").write_bytes(content.encode() if isinstance(content, str) else content)

    def ask(self, content, query, *options, status=0):
        self.save(content)
        return self.weir(query, "f", *options, status=status)

    def check_same(self, content):
        self.assertEqual(self.ask(content, f"{SELECT} FROM stdin")[0], ANSWER)
        declared, _ = self.weir("run", "-c", f"{DECLARATION}; {SELECT} FROM s", "f")
        self.assertEqual(declared, ANSWER)

    def check_saving(self, save):
        for text in table(), JSON_VARIANTS["clean"], JSON_VARIANTS["an indented array"]:
            self.assertEqual(self.ask(save(text), f"{SELECT} FROM stdin")[0], ANSWER)
        self.assertEqual(self.ask(save(LOG), "SELECT max(user_name), sum(bytes) FROM stdin")[0],
                         "max,sum\nzoë,12\n")
        output, _ = self.ask(save("é 1\nb 2\n"), "SELECT min(k || 'x'), sum(v) FROM stdin",
                             "--with", r"regex=^(?<k>\S) (?<v>\d)$")
        self.assertEqual(output, "min,sum\nbx,3\n")

    def test_what_describe_prints_reads_the_file(self):
        others = {"NA": table(missing="NA"), "units": table().replace("ok\n", "ok\n,,,kg,-,\n")}
        for name, text in variants_to_run(list((CSV_VARIANTS | others).items()), self.id()):
            with self.subTest(name):
                statement, _ = self.ask(text, "DESCRIBE 'f'")
                output, _ = self.weir("run", "-c", f"{statement} {SELECT} FROM f", "--emit=final")
                self.assertEqual(output, ANSWER)

    def test_a_result_has_the_names_that_the_query_wrote(self):
        text = "Sensor Name,dateTime\na,1\n"
        for query, header in (("SELECT sensor_name, datetime FROM stdin", "sensor_name,datetime"),
                              ("SELECT s.dateTime FROM stdin s", "dateTime"),
                              ("FROM stdin |> AGGREGATE count(*) GROUP BY sensor_name",
                               "sensor_name,count"),
                              ("SELECT * FROM stdin", "Sensor Name,dateTime")):
            self.assertEqual(self.ask(text, query)[0].splitlines()[0], header)

    def test_marks_for_missing_values(self):
        for mark in "NA", "N/A", "#N/A", "null", "NULL", "None", "-", "\\N", " ":
            with self.subTest(mark):
                self.assertEqual(self.ask(table(missing=mark), f"{SELECT} FROM stdin")[0], ANSWER)

    def test_such_a_mark_stays_in_a_text_and_is_named(self):
        output, errors = self.ask("country,n\nNA,1\nDE,2\n", "SELECT count(country) FROM stdin")
        self.assertEqual(output, "count\n2\n")
        self.assertIn("--with null=", errors)

    def test_such_a_mark_does_not_fit_a_declared_column(self):
        self.save(table(missing="NA"))
        script = f"{DECLARATION}; {SELECT} FROM s"
        self.assertIn('"NA" is not a valid', self.weir("run", "-c", script, "f", status=3)[1])
        self.assertEqual(self.weir("run", "-c", script, "f", "--with=common_nulls=true")[0], ANSWER)

    def test_an_open_order_of_day_and_month_is_asked_for(self):
        text = "day\n01/02/2024\n03/02/2024\n"
        _, errors = self.ask(text, "SELECT max(day) FROM stdin", status=1)
        self.assertIn('"01/02/2024" may have its day or its month first', errors)
        self.assertIn("--with date_order=dmy", errors)
        for order, day in ("dmy", "2024-02-03"), ("mdy", "2024-03-02"):
            output, _ = self.ask(text, "SELECT max(day) FROM stdin", f"--with=date_order={order}")
            self.assertEqual(output, f"max\n{day}\n")

    def test_the_last_row_settles_the_order_for_all(self):
        self.save("day,n\n" + "01/02/2024,1\n" * 60_000 + "13/02/2024,1\n")
        for script in ("SELECT min(day) FROM stdin",
                       "CREATE STREAM s (day DATE, n INTEGER) FROM stdin; SELECT min(day) FROM s"):
            self.assertEqual(self.weir("run", "-c", script, "f")[0], "min\n2024-02-01\n")

    def test_an_open_order_on_a_pipe_is_an_incident(self):
        script = "CREATE STREAM s (day DATE) FROM stdin; SELECT day FROM s"
        output, errors = self.weir("run", "-c", script, stdin="day\n01/02/2024\n", status=3)
        self.assertEqual(output, "day\n")
        self.assertIn("date_order", errors)

    def test_an_open_decimal_mark_is_asked_for(self):
        text = "k;v\na;1,234\nb;2,500\n"
        _, errors = self.ask(text, "SELECT sum(v) FROM stdin", status=1)
        self.assertIn("--with decimal=,", errors)
        for mark, total in (",", "3.734"), (".", "3734"):
            output, _ = self.ask(text, "SELECT sum(v) FROM stdin", f"--with=decimal={mark}")
            self.assertEqual(output, f"sum\n{total}\n")

    def test_an_unused_ambiguous_column_is_no_obstacle(self):
        self.assertEqual(self.ask("day,v\n01/02/2024,5\n", "SELECT sum(v) FROM stdin")[0],
                         "sum\n5\n")

    def test_a_type_that_shows_late(self):
        output, _ = self.ask("a,b,c\n" + "1,,7\n" * 100_000 + "0.5,3,007\n",
                             "SELECT sum(a), sum(b), min(c) FROM stdin")
        self.assertEqual(output, "sum,sum,min\n100000.5,3,007\n")

    def test_a_byte_of_windows_1252_that_shows_late(self):
        output, errors = self.ask(b"k,v\n" + b"a,1\n" * 100_000 + b"\xe9,2\n",
                                  "SELECT k FROM stdin WHERE v = 2")
        self.assertEqual(output, "k\né\n")
        self.assertIn("Windows-1252", errors)

    def test_another_encoding_is_named(self):
        output, _ = self.ask("k,v\nЯ,1\n".encode("koi8-r"), "SELECT k FROM stdin",
                             "--with=encoding=koi8-r")
        self.assertEqual(output, "k\nЯ\n")

    def test_epoch_times(self):
        queries = ["SELECT sum(v) FROM stdin [RANGE 2 DAYS]",
                   "SELECT window_start, sum(v) FROM TUMBLE(stdin, ts, 7 DAYS)"
                   " GROUP BY 1 ORDER BY 1"]
        times = [row[0].replace(tzinfo=timezone.utc) for row in ROWS]
        spellings = [lambda time, scale=scale: int(time.timestamp()) * scale
                     for scale in (1, 10**3, 10**6, 10**9)] + [datetime.timestamp]
        for query in queries:
            answers = [self.ask("ts,v\n" + "".join(f"{spell(time)},1\n" for time in times), query)
                       for spell in [datetime.isoformat, *spellings]]
            self.assertEqual(len({output for output, _ in answers}), 1, answers)

    def test_reverse_order(self):
        header, *rows = table().splitlines(keepends=True)
        backwards = header + "".join(reversed(rows))
        query = "SELECT sum(n) FROM stdin [RANGE 2 DAYS]"
        self.assertEqual(self.ask(backwards, query)[0], self.ask(table(), query)[0])
        for query in "SELECT last(amount) FROM stdin", "SELECT amount FROM stdin [ROWS 1]":
            self.assertNotIn("--time", self.ask(table(), query)[1])
            self.assertIn("--time", self.ask(backwards, query)[1])
            output, _ = self.ask(backwards, query, "--time=ts", "--emit=final")
            self.assertEqual(output.split()[1], "-3.75")

    def test_a_row_of_totals_is_asked_about(self):
        text = "item,n\na,1\nb,2\nTotal,3\n"
        output, errors = self.ask(text, "SELECT sum(n) FROM stdin", status=3)
        self.assertEqual(output, "sum\n3\n")
        self.assertIn("--with totals=skip", errors)
        for policy, total in ("skip", 3), ("keep", 6):
            self.assertEqual(self.ask(text, "SELECT sum(n) FROM stdin", f"--with=totals={policy}"),
                             (f"sum\n{total}\n", ""))

    def test_totals_on_a_pipe(self):
        text = "item,n\na,1\nSubtotal,1\nb,2\nGesamtergebnis,3\n"
        query = ["SELECT sum(n) FROM stdin", "--emit=final"]
        self.assertIn("--with totals=skip", self.weir(*query, stdin=text)[1])
        self.assertEqual(self.weir(*query, "--with=totals=skip", stdin=text)[0], "sum\n3\n")

    def test_a_pipe_bends_no_late_value_to_its_guess(self):
        text = "v;zip\n" + "950;10115\n" * 60_000 + "2.000;10115\n1;08123\n"
        output, errors = self.weir("SELECT min(v), min(zip) FROM stdin", "--emit=final",
                                   stdin=text, status=3)
        self.assertEqual(output, "min,min\n950,10115\n")
        self.assertIn('"2.000" has a point that may part thousands', errors)
        self.assertIn('"08123" would lose its leading zero', errors)

    def test_declared_amounts(self):
        script = "CREATE STREAM s (k TEXT, v NUMERIC(9, 2)) FROM stdin; SELECT sum(v) FROM s"
        for text in ("k;v\na;1.200 €\nb;950,00 €\n", 'k,v\na,"$1,200"\nb,$950\n',
                     "k;v\na;1 200\nb;950\n"):
            self.save(text)
            self.assertEqual(self.weir("run", "-c", script, "f")[0], "sum\n2150.00\n")

    def test_a_header_of_years_or_positions(self):
        for text, column in (("land,2019,2020\nDE,1,7\nFR,2,8\n", "2019"),
                             ("Sales\n\nland,2020,2015\nDE,1,7\nFR,2,8\n", "2020"),
                             (",0,1\n0,1,7\n1,2,8\n", "0")):
            self.assertEqual(self.ask(text, f'SELECT sum("{column}") FROM stdin')[0], "sum\n3\n")
        self.assertIn("header=true", self.ask("DE,1\nFR,2\n", "SELECT count(*) FROM stdin")[1])

    def test_dotted_dates_have_one_order(self):
        query = "SELECT min(day) FROM stdin"
        for rows, options, day in (("03.04.2024", [], "04-03"),
                                   ("03.04.2024\n03.14.2024", [], "03-04"),
                                   ("03.04.2024", ["--with=date_order=mdy"], "03-04")):
            self.assertEqual(self.ask(f"day\n{rows}\n", query, *options)[0], f"min\n2024-{day}\n")

    def test_a_column_that_is_not_read_still_settles_a_mark(self):
        output, errors = self.ask("v\tp\n" + "2.000\t1\n" * 30_000 + "2.000\t1,5\n",
                                  "SELECT max(v) FROM stdin")
        self.assertEqual(output, "max\n2000\n")
        self.assertIn("is read with a decimal comma", errors)

    def test_a_row_of_units_is_skipped_and_named(self):
        output, errors = self.ask("t,v\ns,°C\n1,2\n2,3\n", "SELECT sum(v) FROM stdin")
        self.assertEqual(output, "sum\n5\n")
        self.assertIn("--with units=false", errors)

    def test_what_makes_numbers_text_is_named(self):
        for text, cause in (("k,v\na,$9\nb,$10\n", "currency"), ("k,v\na,9\nb,#DIV/0!\n", "#DIV"),
                            ('{"v":"9"}\n{"v":"10"}\n', "JSON string"),
                            ("k;v\na;9 500\nb;12 000\n", "spaces")):
            self.assertIn(cause, self.ask(text, "SELECT max(v) FROM stdin")[1])


class CleanFiles(CommandTest):
    """What only looks like a title, units, a log or a local spelling is read as it stands."""

    def test_they_are_read_back_as_they_are(self):
        for text in ("msg\n" + "2025-03-14 09:00:01 WARN took 950 ms\n" * 3,
                     "pkg,version\nnode,18.12.10\nnixos,23.11.12\n",
                     "k,grade,note\na,2-,(1)\nb,3-,(2)\n",
                     "room,guests\nLobby,\n101,2\n102,3\n",
                     "model,year\nX5,unknown\n320,2019\n520,2020\n",
                     "genres\nAction|Comedy\nDrama|Crime\nDrama|War\n"):
            self.write("f", text)
            self.assertEqual(self.weir("SELECT * FROM 'f'")[0], text)

    def test_a_short_first_row_costs_only_itself(self):
        script = "CREATE STREAM s (a INT, b INT) FROM stdin; SELECT * FROM s"
        self.write("f", "1\n1,2\n3,4\n")
        self.assertEqual(self.weir("run", "-c", script, "f", status=3)[0], "a,b\n1,2\n3,4\n")

    def test_what_is_dropped_or_renamed_is_named(self):
        for text, notice in (("x,y\na,b\nx,y\n", "has its header again"),
                             ("a b,a_b\n1,2\n", 'its column is called "a_b_2"')):
            self.write("f", text)
            self.assertIn(notice, self.weir("SELECT * FROM 'f'")[1])

    def test_a_large_number_does_not_displace_a_date(self):
        self.write("f", "day,timeout\n2024-01-01,1000000000\n")
        _, errors = self.weir("SELECT count(*) FROM 'f' [RANGE 1 DAY]", status=1)
        self.assertIn("day, timeout", errors)


for variant, text in CSV_VARIANTS.items():
    Variants.add_test(f"csv with {variant}", Variants.check_same, text)
for variant, text in JSON_VARIANTS.items():
    Variants.add_test(f"json with {variant}", Variants.check_same, text)
for variant, saving in SAVINGS.items():
    Variants.add_test(f"saved with {variant}", Variants.check_saving, saving)
