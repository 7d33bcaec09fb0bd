"""The Python package of the build under test, and what its tests share."""

import os
import sys
import unittest

from command import WEIR, CommandTest

if os.environ.get("WEIR_IS_SLOW"):
    raise unittest.SkipTest("the Python package is only built for release")

PACKAGE_FOLDER = WEIR.parent / "python"
sys.path.insert(0, str(PACKAGE_FOLDER))

import weir  # noqa: E402


class PackageTest(CommandTest):
    """A test with a connection that has the stream s (t, v), on integer time."""

    def setUp(self) -> None:
        super().setUp()
        self.db = self.connect()
        self.db.execute("CREATE STREAM s (t bigint, v integer) TIME BY t")

    def connect(self, **options: object) -> weir.Connection:
        quiet = {"on_incident": id, "on_notice": id, "directory": self.folder}
        return self.enterContext(weir.connect(**quiet | options))

    def rows(self, sql: str, *parameters: object) -> list:
        return self.db.execute(sql, parameters).fetchall()
