"""JSON documents, lines, access logs, compressed files and patterns."""

import gzip
import json
import random
import struct

from command import ROOT, CommandTest


def zstd_frame(data):
    """Of blocks that are stored as they are, which needs no library (RFC 8878, 3.1.1)."""
    blocks = [data[start:start + 1000] for start in range(0, len(data), 1000)]
    return b"\x28\xb5\x2f\xfd\x00\x00" + b"".join(
        struct.pack("<I", len(block) << 3 | (index == len(blocks) - 1))[:3] + block
        for index, block in enumerate(blocks))


class FileTest(CommandTest):
    def save(self, name, data):
        (self.folder / name).write_bytes(data)

    def answer(self, script, *options, status=0):
        output, self.errors = self.weir("run", "-c", script, *options, status=status)
        return output


class JsonDocuments(FileTest):
    QUAKES = {"about": {"features": "none here"}, "data": {"features": [
        {"id": "a", "properties": {"mag": 1.5, "time": 1700000000000}},
        {"id": "b", "properties": {"mag": 4.5, "time": 1700000060000, "note": '}]"\\'}},
    ], "count": 2}}

    def test_root_and_nested_fields(self):
        for indent in None, 2:
            self.write("q.json", json.dumps(self.QUAKES, indent=indent))
            output = self.answer("""CREATE STREAM q FROM 'q.json' WITH (root = 'data.features');
                SELECT id, properties.mag FROM q WHERE properties.mag > 2""")
            self.assertEqual(output, "id,mag\nb,4.5\n")

    def test_nested_keys_match_as_columns_do(self):
        self.write("v.jsonl", '{"Actor": {"userName": "bo", "Home Dir": null, "ID": 1, "id": 2}}')
        output = self.answer("""SELECT upper(actor.userName) AS a, actor.home_dir IS NULL AS b,
            actor.id, actor."ID" FROM 'v.jsonl'""")
        self.assertEqual(output, "a,b,id,ID\nBO,true,2,1\n")

    def test_a_file_without_a_sound_record_shows_why(self):
        self.write("v.jsonl", '{"a":1},\n{"a":2},\n')
        self.answer("SELECT * FROM 'v.jsonl'", status=3)
        self.assertIn("v.jsonl:2: malformed", self.errors)

    def test_a_nested_field_as_the_time(self):
        self.write("q.json", json.dumps(self.QUAKES))
        output = self.answer("""CREATE STREAM q (id TEXT, properties JSONB,
            ms BIGINT AS properties.time) TIME BY ms IN MILLISECONDS
            FROM 'q.json' WITH (root = 'data.features'); SELECT id FROM q""")
        self.assertEqual(output, "_time,id\n2023-11-14 22:13:20+00,a\n2023-11-14 22:14:20+00,b\n")

    def test_debeziums_events_in_a_document_are_refused(self):
        event = {"before": None, "after": {"id": 1}, "op": "c"}
        for text in json.dumps([event]), json.dumps(event, indent=2):
            self.write("v", text)
            self.answer("CREATE TABLE t (id INT, n INT) FROM 'v'; TABLE t", status=1)
            self.assertIn("jq -c", self.errors)
            self.assertEqual(self.answer("SELECT op FROM 'v'", "--with=format=json"), "op\nc\n")

    def test_a_root_is_suggested(self):
        self.write("q.json", json.dumps(self.QUAKES))
        self.assertEqual(self.answer("SELECT count(*) FROM 'q.json'"), "count\n1\n")
        self.assertIn("--with root=data.features,", self.errors)

    def test_a_wrong_root_lists_the_keys(self):
        self.write("q.json", json.dumps(self.QUAKES))
        self.answer("SELECT * FROM 'q.json'", "--with=root=data.items", status=1)
        self.assertIn("the keys there are features, count", self.errors)

    def test_values_that_are_no_objects(self):
        for text, rows in ("[1, 2]", "1\n2\n"), ("[]", ""), ("{}", "\n"), ('"x"', "x\n"):
            self.write("v.json", text)
            self.assertEqual(self.answer("SELECT * FROM 'v.json'"), "value\n" + rows)

    def test_a_lone_jsonb_column_takes_each_record(self):
        self.write("v.json", '{"a": 1}')
        self.assertEqual(self.answer("CREATE TABLE t (j JSONB) FROM 'v.json'; SELECT j.a FROM t"),
                         "a\n1\n")

    def test_a_declared_column_that_is_no_key_is_named(self):
        self.write("v.jsonl", '{"Unit Price": 1}\n')
        self.answer("CREATE TABLE t (unit_price INT, cost INT) FROM 'v.jsonl'; TABLE t")
        self.assertIn('no record of "v.jsonl" has a key "cost"', self.errors)

    def test_a_bad_record_is_reported_at_its_line(self):
        self.write("v.json", '[\n {"v":\n  1},\n {"v": x},\n {"v": 3}\n]\n')
        self.assertEqual(self.answer("SELECT sum(v) FROM 'v.json'", status=3), "sum\n4\n")
        self.assertIn("v.json:4: malformed", self.errors)

    def test_an_array_that_is_cut_off_is_an_incident(self):
        for text in '[{"v": 1}, {"v": 2', '[{"v": 1},', '[{"v": 1}':
            self.write("v.json", text)
            self.assertEqual(self.answer("SELECT sum(v) FROM 'v.json'", status=3), "sum\n1\n")

    def test_an_array_larger_than_a_chunk(self):
        self.write("v.json", json.dumps([{"v": n, "s": "],{" * (n % 9)} for n in range(30_000)]))
        self.assertEqual(self.answer("SELECT count(s), sum(v) FROM 'v.json'", "--threads=2"),
                         "count,sum\n30000,449985000\n")


class Lines(FileTest):
    LOG = "2025-03-14 09:00:01,250 WARN disk at 91\n2025-03-14 09:00:02,000 INFO up, at last\n"

    def test_a_log_is_a_column_of_lines(self):
        self.write("a.log", self.LOG)
        self.assertEqual(self.answer("SELECT length(line) FROM 'a.log'"), "length\n39\n40\n")

    def test_no_log_loses_its_first_line_unremarked(self):
        for name, line in (("e", "2024/03/14 10:00:00 [error] 1#1: failed, client: ::1, host: a"),
                           ("a.log.1", "INFO:root:started")):
            self.write(name, f"{line}\n" * 2)
            self.assertEqual(self.answer(f"SELECT count(*) FROM '{name}'"), "count\n2\n")
        self.write("e", "[ 0.1] the kernel starts\n" * 2)
        self.answer("SELECT count(*) FROM 'e'")
        self.assertIn("--with format=lines", self.errors)

    def test_blank_lines_and_quotes_are_kept(self):
        self.write("a.txt", 'a,"b\n\nc\n')
        self.assertEqual(self.answer("SELECT * FROM 'a.txt'", "--with=format=lines"),
                         'line\n"a,""b"\n""\nc\n')

    def test_named_groups_are_typed_columns(self):
        self.write("a.log", self.LOG + "  at a trace\n")
        output = self.answer(r"""CREATE STREAM s TIME BY ts FROM 'a.log'
            WITH (regex = '^(?<ts>\S+ \S+) (?P<level>\w+) \D*(?<n>\d+)?$');
            SELECT level, n + 1 AS n FROM s""", status=3)
        self.assertEqual(output, "_time,level,n\n2025-03-14 09:00:01.25,WARN,92\n"
                                 "2025-03-14 09:00:02,INFO,\n")
        self.assertIn("a.log:3: malformed: the line does not match", self.errors)

    def test_bad_regexes(self):
        self.write("a.log", self.LOG)
        for regex, cause in ("(?<a>x", "parenthesis"), ("x", "(?<name>...) makes a column"):
            self.answer("SELECT * FROM 'a.log'", f"--with=regex={regex}", status=1)
            self.assertIn(cause, self.errors)

    def test_a_regex_that_would_take_for_ever_is_an_incident(self):
        self.write("a.log", "aa\n" + "a" * 60 + "!\n")
        output = self.answer("SELECT v FROM 'a.log'", "--with=regex=^(?<v>(a|aa)+)$", status=3)
        self.assertEqual(output, "v\naa\n")


class AccessLogs(FileTest):
    def test_common_combined_and_odd_requests(self):
        self.write("a.log", "\n".join([
            '::1 - ann [10/Oct/2000:13:55:36 -0700] "GET /a?b=1 HTTP/1.0" 200 -',
            r'192.0.2.1 - - [10/Oct/2000:20:55:37 +0000] "POST /x HTTP/2.0" 500 12 "r" "a \"b\""',
            r'192.0.2.2 - - [10/Oct/2000:20:55:38 +0000] "\x16\x03" 400 0 "-" "-" 0.004',
            "a line of another kind", ""]))
        output = self.answer("""SELECT ip, user_name, ts, method, path, status, bytes, user_agent,
            extra FROM 'a.log'""", status=3)
        self.assertEqual(output.splitlines()[1:], [
            "::1,ann,2000-10-10 20:55:36+00,GET,/a?b=1,200,0,,",
            '192.0.2.1,,2000-10-10 20:55:37+00,POST,/x,500,12,"a ""b""",',
            r"192.0.2.2,,2000-10-10 20:55:38+00,,\x16\x03,400,0,,0.004"])
        self.assertIn("a.log:4: malformed", self.errors)

    def test_what_stands_before_the_client(self):
        self.write("a.log", "".join(
            f'{start} - ann [10/Oct/2000:13:55:36 -0700] "GET / HTTP/1.0" 200 1\n'
            for start in ["web-1  | 192.0.2.1", "192.0.2.1, 10.0.0.1, ::1", "a.b:80 192.0.2.1"]))
        self.assertEqual(self.answer("SELECT DISTINCT ip, ident, user_name FROM 'a.log'"),
                         "ip,ident,user_name\n192.0.2.1,,ann\n")

    def test_declared_columns_go_by_name(self):
        script = "CREATE TABLE t ({}) FROM '%s'; SELECT max(status) FROM t" % (
            ROOT / "examples" / "access.log")
        self.assertRegex(self.answer(script.format("status SMALLINT, remote_addr TEXT")), r"5\d\d")
        self.answer(script.format("status SMALLINT, colour TEXT"), status=1)
        self.assertIn('have no column "colour"', self.errors)


class Compression(FileTest):
    HALVES = [b"v\n" + b"".join(b"%d\n" % n for n in range(50_000)), b"7\n" * 1000]
    ANSWER = "count,sum\n51000,1249982000\n"
    QUERY = "SELECT count(*), sum(v) FROM 'v'"

    def test_members_and_frames_one_after_another(self):
        for compress in gzip.compress, zstd_frame:
            self.save("v", b"".join(map(compress, self.HALVES)))
            self.assertEqual(self.answer(self.QUERY), self.ANSWER)

    def test_on_a_pipe(self):
        data = gzip.compress(b"v\n1\n2\n").decode(errors="surrogateescape")
        self.assertEqual(self.weir("SELECT v FROM stdin", stdin=data)[0], "v\n1\n2\n")

    def test_a_capture(self):
        path = ROOT / "examples" / "traffic.pcap"
        self.save("v", gzip.compress(path.read_bytes()))
        self.assertEqual(self.answer("SELECT * FROM 'v'"), self.answer(f"SELECT * FROM '{path}'"))

    def test_damage_is_an_error(self):
        whole = gzip.compress(self.HALVES[0])
        for data, cause in ((whole[:-100], "cut off"), (zstd_frame(self.HALVES[0])[:-9], "cut off"),
                            (whole[:-8] + bytes(4) + whole[-4:], "incorrect data check")):
            self.save("v", data)
            self.answer(self.QUERY, status=1)
            self.assertIn(cause, self.errors)

    def test_resuming_reads_only_what_was_appended(self):
        script = """CREATE STREAM s (v INTEGER) FROM 'v';
            CREATE MATERIALIZED VIEW m AS SELECT count(*), sum(v) FROM s"""
        for count in 1, 1, 2:
            self.save("v", b"".join(gzip.compress(half, mtime=0) for half in self.HALVES[:count]))
            self.answer(script, "--data=data")
        self.assertEqual(self.answer("SELECT * FROM m", "--data=data", "--emit=final"), self.ANSWER)


class Patterns(FileTest):
    STREAM = "CREATE STREAM s (t BIGINT, v BIGINT) TIME BY t FROM 'logs/*';"

    def write_two(self):
        self.write("logs/a.csv", "ts,v\n2024-01-01,1\n2024-01-04,4\n")
        self.save("logs/b.gz", gzip.compress(b"V;TS\n2;2024-01-02\n3;2024-01-03\n"))
        self.write("logs/empty.csv", "")

    def test_files_are_merged_by_time(self):
        self.write_two()
        self.assertEqual(self.answer("SELECT _file, * FROM 'logs/*'").splitlines(), [
            "_file,ts,v", "logs/a.csv,2024-01-01,1", "logs/b.gz,2024-01-02,2",
            "logs/b.gz,2024-01-03,3", "logs/a.csv,2024-01-04,4"])
        self.assertEqual(self.answer("SELECT last(v) FROM 'logs/*'"), "last\n4\n")

    def test_a_merge_makes_no_row_late(self):
        generator = random.Random(1)
        files = [sorted(generator.randrange(start, start + 3000) for _ in range(2500))
                 for start in (0, 0, 1000, 9000, 500)]
        for index, times in enumerate(files):
            self.write(f"logs/{index}", "t,v\n" + "".join(f"{time},{index}\n" for time in times))
        expected = sorted((time, index) for index, times in enumerate(files) for time in times)
        for options in [], ["--batch-rows=7", "--threads=2"]:
            output = self.answer(self.STREAM + "SELECT v, _file FROM s", *options)
            self.assert_same_items(output.splitlines()[1:], [
                f"{time},{index},logs/{index}" for time, index in expected])

    def test_without_a_time_files_go_by_their_numbers(self):
        for number in 10, 9, 100:
            self.write(f"part-{number}.csv", f"v\n{number}\n")
        self.assertEqual(self.answer("SELECT v FROM 'part-*.csv'"), "v\n9\n10\n100\n")

    def test_any_file_settles_a_type(self):
        self.write("logs/a", "day,v\n01/02/2024,1\n")
        self.write("logs/b", "day,v\n13/02/2024,0.5\n")
        self.assertEqual(self.answer("SELECT * FROM 'logs/*'"),
                         "day,v\n2024-02-01,1\n2024-02-13,0.5\n")

    def test_an_incident_names_its_file(self):
        self.write("logs/a", "t,v\n1,1\n5,5\n")
        self.write("logs/b", "t,v\n2,2\n3,x\n4,4\n1,1\n")
        self.answer(self.STREAM + "SELECT v FROM s", status=3)
        self.assertIn("logs/b:3: malformed", self.errors)
        self.assertIn("logs/b:5: late", self.errors)

    def test_no_match_is_an_error(self):
        self.answer("SELECT * FROM 'logs/*.csv'", status=1)
        self.assertIn('no file matches "logs/*.csv"', self.errors)

    def test_a_double_star_is_refused(self):
        self.write("logs/b.csv", "v\n1\n")
        self.answer("SELECT * FROM '**/*.csv'", status=1)
        self.assertIn("cannot have **", self.errors)

    def test_a_file_with_a_bracket_in_its_name(self):
        self.write("a[1].csv", "v\n1\n")
        self.assertEqual(self.answer("SELECT v FROM 'a[1].csv'"), "v\n1\n")

    def test_one_file_has_a_name_too(self):
        self.write("a.csv", "v\n1\n")
        for script in ("CREATE STREAM s (v INTEGER) FROM 'a.csv'; SELECT _file, * FROM s",
                       "CREATE TABLE s (_file TEXT, v INTEGER) FROM 'a.csv'; TABLE s",
                       "SELECT _file, * FROM 'a.csv'"):
            self.assertEqual(self.answer(script), "_file,v\na.csv,1\n")

    def test_resuming_takes_new_files_and_new_rows(self):
        script = self.STREAM + """CREATE MATERIALIZED VIEW m AS
            SELECT _file, sum(v) FROM s GROUP BY _file"""
        self.write("logs/b", "t,v\n1,1\n")
        self.write("logs/c", "t,v\n2,2\n")
        self.answer(script, "--data=data")
        self.write("logs/a", "t,v\n4,4\n")
        self.write("logs/b", "t,v\n1,1\n3,8\n")
        (self.folder / "logs" / "c").unlink()
        self.answer(script, "--data=data")
        self.assertEqual(self.answer("SELECT * FROM m ORDER BY 1", "--data=data", "--emit=final"),
                         "_file,sum\nlogs/a,4\nlogs/b,9\nlogs/c,2\n")

    def test_a_late_row_in_a_list_of_files_suggests_a_pattern(self):
        self.write("a", "t,v\n5,5\n")
        self.write("b", "t,v\n1,1\n")
        script = self.STREAM.replace("'logs/*'", "stdin") + "SELECT v FROM s"
        self.answer(script, "a", "b", status=3)
        self.assertIn("merged by time if a pattern names them", self.errors)
        self.assertEqual(self.answer(script, "[ab]"), "_time,v\n1,1\n5,5\n")
