"""The embedding example, and what the libraries export."""

import subprocess

from command import WEIR, CommandTest

BUILD = WEIR.parent


class Library(CommandTest):
    def test_the_example_prints_each_new_mean(self):
        done = subprocess.run([BUILD / "examples" / "embed"], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(done.stdout, "1,hall,20\n2,hall,21.5\n4,hall,23\n5,loft,17\n")

    def test_only_the_public_functions_are_exported(self):
        for library, options in (("libweir.a", []), ("libweir.so", ["--dynamic"])):
            listing = subprocess.run(["nm", "--defined-only", "--extern-only", *options,
                                      BUILD / library], capture_output=True, text=True, check=True)
            functions = [line.split()[-1] for line in listing.stdout.splitlines() if " T " in line]
            self.assertIn("weir_open", functions)
            self.assertEqual([name for name in functions if not name.startswith("weir_")], [])
