"""Runs the commands in the documentation's console blocks, and compares what they print."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from command import ROOT, TIMEOUT_SECONDS, WEIR, CommandTest, decode
from connector_harness import Kafka, Mosquitto, Nats, Postgres, free_port
from flink_harness import JAR, Cluster, can_run_flink, flink_home

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
CONSOLE_BLOCK = re.compile(r"^```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EMBEDS = re.compile("pkg-config|import weir")
NEEDS_FLINK = re.compile("flink run")
PROMPT = "$ "


@dataclass
class Example:
    command: str
    output: str = ""


def is_complete(command: str) -> bool:
    """Bash complains of an open quote, and warns of an open here-document."""
    if command.endswith("\\\n"):
        return False
    check = subprocess.run(["bash", "-n"], input=command, capture_output=True, text=True)
    return check.returncode == 0 and check.stderr == ""


def parse_block(block: str) -> list[Example]:
    examples = []
    is_open = False
    for line in block.splitlines(keepends=True):
        if is_open:
            examples[-1].command += line
        elif line.startswith(PROMPT):
            examples.append(Example(line.removeprefix(PROMPT)))
        elif examples:
            examples[-1].output += line
            continue
        else:
            raise ValueError(f"a console block starts without a command: {line}")
        is_open = not is_complete(examples[-1].command)
    if is_open:
        raise ValueError(f"a command does not end: {examples[-1].command}")
    return examples


class Docs(CommandTest):
    def start_flink(self) -> dict[str, object]:
        home = flink_home(WEIR.parent)
        (self.folder / "cluster").mkdir()
        (self.folder / "build" / JAR.name).symlink_to(JAR)
        cluster = self.enterContext(Cluster(home, self.folder / "cluster", {}))
        path = os.pathsep.join([str(self.folder / "build"), str(home / "bin"), os.environ["PATH"]])
        return cluster.environment | {"PATH": path}

    def start_peer(self, topic: str) -> dict[str, object]:
        """What a connector's page takes for granted, and the variables that lead to it."""
        if topic == "postgres":
            return {"PGHOST": "127.0.0.1", "PGPORT": self.enterContext(Postgres()).port,
                    "PGUSER": "bench", "PGDATABASE": "postgres"}
        if topic == "kafka":
            kafka = self.enterContext(Kafka())
            kafka.create("orders")
            kafka.create("large")
            return {"BROKER": kafka.address}
        if topic == "mqtt":
            return {"MQTT_PORT": self.enterContext(Mosquitto()).port}
        if topic == "nats":
            nats = self.enterContext(Nats())
            nats.create("plant", "plant.>")
            return {"NATS_PORT": nats.port}
        if topic == "flink" and can_run_flink():
            return self.start_flink()
        return {"PORT": free_port()}

    def check_page(self, page: Path) -> None:
        """A page's commands share a folder, so one may use a file that an earlier one wrote."""
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        (self.folder / "include").symlink_to(ROOT / "include")
        (self.folder / "build").mkdir()
        (self.folder / "build" / "weir").symlink_to(WEIR)
        (self.folder / "build" / "python3").symlink_to(sys.executable)
        self.peer = {name: str(value) for name, value in self.start_peer(page.stem).items()}
        for block in CONSOLE_BLOCK.findall(page.read_text()):
            if EMBEDS.search(block) and os.environ.get("WEIR_IS_SLOW"):
                continue  # a plain program cannot load a library that has a sanitizer
            if NEEDS_FLINK.search(block) and not can_run_flink():
                continue
            for example in parse_block(block):
                with self.subTest(example.command):
                    self.check_example(example)

    def check_example(self, example: Example) -> None:
        path = f"{self.folder / 'build'}{os.pathsep}{os.environ['PATH']}"
        variables = {"PATH": path, "PKG_CONFIG_PATH": str(WEIR.parent),
                     "PYTHONPATH": str(WEIR.parent / "python")}
        done = subprocess.run(["bash", "-c", example.command], cwd=self.folder,
                              env=os.environ | variables | self.peer, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=TIMEOUT_SECONDS)
        self.assertEqual(decode(done.stdout), example.output, decode(done.stderr))

    def test_a_command_may_span_lines(self) -> None:
        commands = ["echo 'a\n$ b'\n", "echo \\\n  c\n", "cat <<END\n$ d\nEND\n"]
        block = "".join(f"{PROMPT}{command}output\n" for command in commands)
        self.assertEqual(parse_block(block), [Example(command, "output\n") for command in commands])


for page_path in PAGES:
    if CONSOLE_BLOCK.search(page_path.read_text()):
        Docs.add_test(page_path.stem, Docs.check_page, page_path)
