"""Just enough of a terminal to tell what a person would see. Any other sequence is an error."""

import re

TOKEN = re.compile(r"\x1b\[(\d*)([AJK])|\x1b[D78]|[^\x1b]", re.DOTALL)
UNFINISHED_SEQUENCE = re.compile(r"\x1b(\[\d*)?\Z")


class Emulator:
    def __init__(self, height, width):
        self.height = height
        self.width = width
        self.scrolled_off = []
        self.lines = [""] * height
        self.row = 0
        self.column = 0
        self.saved_place = (0, 0)
        self.unfinished = ""

    def text(self):
        """The screen, after all that has scrolled off it."""
        return "\n".join(line.rstrip() for line in self.scrolled_off + self.lines).strip("\n")

    def feed(self, text):
        text = self.unfinished + text
        position = 0
        while position < len(text) and not UNFINISHED_SEQUENCE.match(text, position):
            token = TOKEN.match(text, position)
            if token is None:
                raise AssertionError(f"unexpected sequence {text[position:position + 10]!r}")
            self.obey(token)
            position = token.end()
        self.unfinished = text[position:]

    def obey(self, token):
        if token[2] == "A":
            self.row = max(self.row - int(token[1]), 0)
        elif token[2] is not None:
            self.erase(whole_screen=token[2] == "J")
        elif token[0] in ("\n", "\x1bD"):
            self.step_down()
        elif token[0] == "\r":
            self.column = 0
        elif token[0] == "\x1b7":
            self.saved_place = (self.row, self.column)
        elif token[0] == "\x1b8":
            self.row, self.column = self.saved_place
        else:
            self.put(token[0])

    def erase(self, whole_screen):
        self.lines[self.row] = self.lines[self.row][:self.column]
        if whole_screen:
            self.lines[self.row + 1:] = [""] * (self.height - self.row - 1)

    def step_down(self):
        if self.row + 1 < self.height:
            self.row += 1
        else:
            self.scrolled_off.append(self.lines.pop(0))
            self.lines.append("")

    def put(self, character):
        if not character.isprintable():
            raise AssertionError(f"unexpected control character {character!r}")
        if self.column == self.width:
            self.column = 0
            self.step_down()
        line = self.lines[self.row].ljust(self.column)
        self.lines[self.row] = line[:self.column] + character + line[self.column + 1:]
        self.column += 1
