"""--follow: files that grow, and are rotated or truncated, with Weir running, stalled or dead."""

import os
import shutil
import signal
import threading
import time

from cli_harness import DEADLINE_SECONDS, CommandLineTest, Reader

STREAM = "CREATE STREAM s (n BIGINT, pad TEXT) FROM 'app.log';"
QUERY = STREAM + "SELECT n FROM s"
ROTATIONS = 100


class Log:
    """Numbered lines, written as a server does and rotated as logrotate does."""

    def __init__(self, path, header=""):
        self.path = path
        self.header = header.encode()
        self.count = 0
        self.generation = 0
        self.reopen()

    def reopen(self):
        self.descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.write(self.descriptor, self.header)

    def close(self):
        os.close(self.descriptor)

    def write(self, count):
        """In two parts, so that a reader meets half a line."""
        form = "{},{}\n" if self.header else '{{"n":{},"pad":"{}"}}\n'
        text = "".join(form.format(n, "x" * (1 + n % 40))
                       for n in range(self.count, self.count + count)).encode()
        self.count += count
        os.write(self.descriptor, text[:-3])
        os.write(self.descriptor, text[-3:])

    def next_name(self):
        self.generation += 1
        return f"{self.path}.{self.generation}"

    def rename(self, name=None):
        os.rename(self.path, name or self.next_name())
        self.close()
        self.reopen()

    def shift(self):
        for number in range(self.generation, 0, -1):
            os.rename(f"{self.path}.{number}", f"{self.path}.{number + 1}")
        self.generation += 1
        self.rename(f"{self.path}.1")

    def copy_and_truncate(self):
        shutil.copy(self.path, self.next_name())
        os.truncate(self.path, 0)
        os.write(self.descriptor, self.header)


class FollowTest(CommandLineTest):
    header = ""

    def setUp(self):
        super().setUp()
        self.log = Log(self.folder / "app.log", self.header)
        self.addCleanup(self.log.close)

    def follow(self, sql=QUERY, *arguments):
        self.process, self.output = self.start_live(sql, "--follow", *arguments)

    def append(self, name, text):
        with open(self.folder / name, "a") as file:
            file.write(text)

    def catch_up(self):
        self.output.wait_until(lambda text: text.endswith(f"\n{self.log.count - 1}\n"))

    def stop(self, status=0):
        self.process.send_signal(signal.SIGINT)
        lines = self.output.read_to_end().splitlines()
        self.errors = self.process.stderr.read().decode()
        self.assertEqual(self.process.wait(DEADLINE_SECONDS), status, self.errors)
        return lines

    def assert_all_once(self, lines):
        numbers = [int(line) for line in lines]
        strays = [(place, n) for place, n in enumerate(numbers) if place != n]
        self.assertEqual((len(numbers), strays[:3]), (self.log.count, []))

    def begin(self, *arguments):
        self.log.write(3)
        self.follow(QUERY, *arguments)
        self.catch_up()

    def wait_for_sink(self):
        deadline = time.monotonic() + DEADLINE_SECONDS
        path = self.folder / "out.csv"
        while not (path.exists() and path.read_text().endswith(f"\n{self.log.count - 1}\n")):
            self.assertIsNone(self.process.poll())
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class Rotations(FollowTest):
    def rotate_under_load(self, rotate):
        for rotation in range(ROTATIONS):
            for _ in range(4 if rotation % 7 > 1 else 0):
                self.log.write(1 + rotation * 37 % 200)
                time.sleep(rotation % 3 * 0.0005)
            time.sleep(rotation % 2 * 0.002)
            rotate()
        self.log.write(1)

    def check_rotations(self, rotate):
        self.begin()
        writer = threading.Thread(target=self.rotate_under_load, args=[rotate])
        writer.start()
        self.addCleanup(writer.join)
        while writer.is_alive():
            self.output.read_available(0.01)
        self.catch_up()
        self.assert_all_once(self.stop()[1:])

    def test_a_hundred_renames(self):
        self.check_rotations(self.log.rename)

    def test_a_hundred_shifts(self):
        self.check_rotations(self.log.shift)

    def test_a_hundred_truncations(self):
        self.check_rotations(self.log.copy_and_truncate)

    def test_rotations_while_it_is_stalled(self):
        self.begin()
        for rotate in self.log.shift, self.log.rename, self.log.copy_and_truncate:
            self.process.send_signal(signal.SIGSTOP)
            for _ in range(30):
                self.log.write(5)
                rotate()
            self.log.write(1)
            self.process.send_signal(signal.SIGCONT)
            self.catch_up()
        self.assert_all_once(self.stop()[1:])

    def test_idle_files_between_runs_and_stalls(self):
        script = STREAM + "CREATE SINK k TO 'out.csv' AS SELECT n FROM s"
        for rotate in self.log.shift, self.log.copy_and_truncate:
            for is_stalled in False, True, False:
                self.log.write(1)
                self.follow(script, "--data=data")
                self.wait_for_sink()
                rotate()
                time.sleep(0.05)  # it may or may not have seen the idle file
                self.process.send_signal(signal.SIGSTOP if is_stalled else signal.SIGCONT)
                for count in 2, 0, 1, 0:
                    self.log.write(count)
                    rotate()
                self.process.send_signal(signal.SIGCONT)
                self.wait_for_sink()
                self.stop()
                self.assert_all_once(self.read("out.csv").splitlines()[1:])
                self.log.write(1)
                rotate()

    def test_rotations_and_kills(self):
        script = STREAM + "CREATE SINK k TO 'out.csv' AS SELECT n FROM s"
        self.log.write(1)
        for rotate in self.log.shift, self.log.shift, self.log.copy_and_truncate, self.log.rename:
            self.follow(script, "--data=data")
            self.wait_for_sink()
            for _ in range(10):
                self.log.write(300)
                rotate()
            self.process.kill()
            self.process.wait()
            self.log.write(7)
            rotate()
        self.log.write(1)
        self.follow(script, "--data=data")
        self.wait_for_sink()
        self.stop()
        self.assert_all_once(self.read("out.csv").splitlines()[1:])


class RotationsWithHeaders(Rotations):
    """A file that has only its header starts as every other does."""

    header = "n,pad\n"


class OtherChanges(FollowTest):
    def test_a_writer_that_goes_on_in_the_old_file(self):
        self.begin()
        os.rename(self.log.path, self.log.next_name())
        self.log.path.touch()
        for _ in range(2):
            self.log.write(2)
            self.catch_up()
        self.log.close()
        self.log.reopen()
        self.log.write(2)
        self.catch_up()
        self.assert_all_once(self.stop()[1:])

    def test_truncation_without_a_copy(self):
        self.begin()
        os.truncate(self.log.path, 0)
        self.log.write(10)
        self.catch_up()
        self.assert_all_once(self.stop()[1:])
        self.assertIn('"app.log" was truncated', self.errors)

    def test_a_file_that_vanishes_unread_is_an_incident(self):
        self.begin()
        self.process.send_signal(signal.SIGSTOP)
        self.log.rename()
        self.log.write(4)
        self.log.rename()
        os.unlink(f"{self.log.path}.2")
        self.log.write(1)
        self.process.send_signal(signal.SIGCONT)
        self.catch_up()
        self.assertEqual(self.stop(status=3), ["n", "0", "1", "2", "7"])
        self.assertIn("gone before it could be read", self.errors)

    def test_a_file_that_was_seen_empty_is_read_though_it_is_deleted(self):
        self.log.write(1)
        self.follow(STREAM.replace("'app.log'", "'app.log*'") + "SELECT n FROM s")
        self.catch_up()
        self.log.rename()
        self.write("app.log-other", '{"n":1}\n')
        self.log.count += 1
        self.catch_up()  # by now it has looked at the empty file too
        self.process.send_signal(signal.SIGSTOP)
        self.log.write(3)
        self.log.path.unlink()
        self.process.send_signal(signal.SIGCONT)
        self.catch_up()
        self.assert_all_once(self.stop()[1:])

    def test_a_longer_copy_that_takes_its_place_is_read_on(self):
        self.begin()
        for _ in range(3):
            shutil.copy(self.log.path, self.folder / "new")
            self.append("new", f'{{"n":{self.log.count}}}\n')
            self.log.count += 1
            os.rename(self.folder / "new", self.log.path)
            self.catch_up()
        self.assert_all_once(self.stop()[1:])

    def test_a_match_that_looks_rotated_is_named(self):
        self.write("app.log.1", '{"n":-1}\n')
        self.log.write(1)
        self.follow("SELECT n FROM 'app.log*'")
        self.catch_up()
        self.assert_all_once(self.stop()[1:])
        self.assertIn('"app.log.1" is taken for what "app.log" was rotated to', self.errors)

    def test_another_writers_file_is_not_read_after_a_restart(self):
        script = STREAM + "CREATE SINK k TO 'out.csv' AS SELECT n FROM s"
        for _ in range(2):
            self.append("app.2.log", '{"n":-1}\n')
            self.log.write(2)
            self.follow(script, "--data=data")
            self.wait_for_sink()
            self.stop()
        self.assert_all_once(self.read("out.csv").splitlines()[1:])

    def test_a_pattern_that_starts_between_two_files(self):
        os.rename(self.log.path, self.log.next_name())
        self.append("app.log.1", '{"n":-1}\n')
        self.follow(QUERY.replace("app.log", "app.log*"))
        Reader(self.process.stderr.fileno()).wait_for_part("is taken for what")
        self.write("app.log", '{"n":0}\n')
        self.output.wait_for("n\n0\n")

    def test_a_link_out_of_the_allowed_folder_is_not_followed(self):
        self.write("allowed/a.csv", "v\n1\n")
        self.follow("SELECT v FROM 'a.csv'", "--set=allow_files=allowed")
        self.output.wait_for("v\n1\n")
        (self.folder / "link").symlink_to("../s.csv")
        os.rename(self.folder / "link", self.folder / "allowed/a.csv")
        self.assertEqual(self.output.read_to_end(), "v\n1\n")
        self.assert_ends(self.process, status=1)

    def test_what_was_rotated_before_the_start_is_not_read(self):
        self.write("app.log.1", '{"n":-1}\n')
        self.begin()
        self.assert_all_once(self.stop()[1:])

    def test_half_a_line_waits(self):
        self.write("v.csv", "a,b\n1,2\n3,4")
        self.follow("SELECT b FROM 'v.csv'")
        self.output.wait_for("b\n2\n")
        self.append("v.csv", "5\n")
        self.output.wait_for("b\n2\n45\n")

    def test_a_new_file_has_a_header_or_keeps_the_last(self):
        self.write("v.csv", "a,b\n1,2\n")
        self.follow("SELECT b FROM 'v.csv'")
        self.output.wait_for("b\n2\n")
        for number, text in enumerate(["b,a\n3,0\n", "4,0\n"]):
            os.rename(self.folder / "v.csv", self.folder / f"v.csv.{number}")
            self.write("v.csv", text)
        self.output.wait_for("b\n2\n3\n4\n")

    def test_a_file_that_is_not_there_yet(self):
        self.follow("SELECT v FROM 'later.csv'")
        Reader(self.process.stderr.fileno()).wait_for_part("is not there yet")
        self.write("later.csv", "v\n1\n")
        self.output.wait_for("v\n1\n")

    def test_a_pattern_finds_new_files_and_not_rotated_ones(self):
        self.write("logs/a.log", "v\n1\n")
        self.follow("SELECT _file, v FROM 'logs/*'")
        self.output.wait_for_part("logs/a.log,1\n")
        os.rename(self.folder / "logs/a.log", self.folder / "logs/a.log.1")
        self.write("logs/b.log", "v\n2\n")
        self.output.wait_for_part("logs/b.log,2\n")
        self.write("logs/a.log", "v\n3\n")
        self.output.wait_for_part("logs/a.log,3\n")
        self.assertEqual(self.stop(), ["_file,v", "logs/a.log,1", "logs/b.log,2", "logs/a.log,3"])

    def test_a_table_is_loaded_before_a_stream_is_joined_to_it(self):
        self.write("names.csv", "n,name\n0,nil\n1,one\n")
        self.log.write(2)
        self.follow(STREAM + """CREATE TABLE t (n BIGINT PRIMARY KEY, name TEXT) FROM 'names.csv';
            SELECT name FROM s JOIN t(ACTUAL) USING (n)""")
        self.output.wait_for("name\nnil\none\n")

    def test_a_window_on_event_time(self):
        self.write("v.csv", "ts,v\n2024-01-01 00:00:01,1\n")
        self.follow("SELECT ISTREAM(sum(v)) FROM 'v.csv' [RANGE 1 MINUTE]")
        self.append("v.csv", "2024-01-01 00:00:02,2\n2024-01-01 00:00:03,0\n")
        self.output.wait_for("_time,sum\n2024-01-01 00:00:01,1\n2024-01-01 00:00:02,3\n")

    def test_a_file_that_was_read_once_can_then_be_followed(self):
        script = STREAM + "CREATE SINK k TO 'out.csv' AS SELECT n FROM s"
        self.log.write(3)
        self.script(script, "--data=data")
        self.log.write(3)
        self.follow(script, "--data=data")
        self.wait_for_sink()
        self.stop()
        self.assert_all_once(self.read("out.csv").splitlines()[1:])
        self.assertIn("it was followed", self.script(script, "--data=data", status=1).stderr)
