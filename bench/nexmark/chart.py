"""The chart of each query's ratio to Flink, as SVG. Its colours suit a light or a dark page."""

import math
import statistics
from dataclasses import dataclass

from .results import LEAST_FILES_TARGET, MEAN_FILES_TARGET, MEAN_MEMORY_TARGET
from .suite import QUERIES

WIDTH, HEIGHT = 880, 400
LEFT, RIGHT, TOP, BOTTOM = 56, 736, 72, 352
TICKS = [first * 10.0 ** power for power in range(-3, 6) for first in (1, 2, 5)]
INK = "#7d8590"
FILES_COLOUR = "#2f81f7"
MEMORY_COLOUR = "#db6d28"
MEAN = "mean"


@dataclass(frozen=True)
class Axes:
    columns: list[str]
    ticks: list[float]

    def x(self, column: str) -> float:
        """The mean stands a little apart."""
        place = self.columns.index(column) + (1.0 if column == MEAN else 0.5)
        return LEFT + place * (RIGHT - LEFT) / (len(self.columns) + 1)

    def y(self, ratio: float) -> float:
        share = math.log(ratio / self.ticks[0]) / math.log(self.ticks[-1] / self.ticks[0])
        return BOTTOM - share * (BOTTOM - TOP)


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{words}</text>'


def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{INK}" {style}/>'


def files_mark(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5" fill="{FILES_COLOUR}"/>'


def memory_mark(x: float, y: float) -> str:
    return f'<path d="M{x:.1f} {y - 6:.1f}l6 6l-6 6l-6-6z" fill="{MEMORY_COLOUR}"/>'


def with_mean(ratios: dict[str, float]) -> dict[str, float]:
    return {**ratios, MEAN: statistics.geometric_mean(ratios.values())} if ratios else {}


def axes_for(files: dict[str, float], memory: dict[str, float]) -> Axes:
    """They reach from parity with Flink, or below, to past every ratio and target."""
    ratios = [1, MEAN_FILES_TARGET, *files.values(), *memory.values()]
    low = max(tick for tick in TICKS if tick <= min(ratios))
    high = min(tick for tick in TICKS if tick > max(ratios))
    return Axes([name for name in [*QUERIES, MEAN] if name in files or name in memory],
                [tick for tick in TICKS if low <= tick <= high])


def grid(axes: Axes) -> list[str]:
    shapes = []
    for tick in axes.ticks:
        y = axes.y(tick)
        shapes += [line(LEFT, y, RIGHT, y, f'opacity="{1 if tick == 1 else 0.2}"'),
                   text(LEFT - 8, y + 4, f"{tick:g}×", "end")]
    for column in axes.columns:
        x = axes.x(column)
        shapes += [line(x, TOP, x, BOTTOM, 'opacity="0.12"'),
                   text(x, BOTTOM + 20, column, "middle")]
    return [*shapes, text(RIGHT + 8, axes.y(1) + 4, "Flink")]


def target_lines(axes: Axes) -> list[str]:
    labels: dict[int, list[str]] = {}
    for target, label in [(MEAN_FILES_TARGET, "target: mean, files"),
                          (LEAST_FILES_TARGET, "target: each, files"),
                          (MEAN_MEMORY_TARGET, "target: mean, memory")]:
        labels.setdefault(target, []).append(label)
    shapes = []
    for target, names in labels.items():
        y = axes.y(target)
        shapes.append(line(LEFT, y, RIGHT, y, 'stroke-dasharray="6 4" stroke-width="1.5"'))
        shapes += [text(RIGHT + 8, y + 4 + 14 * row, name) for row, name in enumerate(names)]
    return shapes


def svg_of(files: dict[str, float], memory: dict[str, float]) -> str:
    """Each has the ratio by query. One of them may be empty."""
    files, memory = with_mean(files), with_mean(memory)
    axes = axes_for(files, memory)
    title = "Nexmark: Weir's events per CPU second, as a multiple of Flink's"
    shapes = [f"<title>{title}</title>",
              text(LEFT, 24, title, style='font-size="16" font-weight="bold"'),
              text(LEFT, HEIGHT - 8, "The axis is logarithmic, and the means are geometric."
                                     " Flink cannot run q6."),
              *grid(axes), *target_lines(axes)]
    series = [("from files", files, files_mark, -4), ("from memory", memory, memory_mark, 4)]
    for place, (label, ratios, mark, shift) in enumerate(each for each in series if each[1]):
        x = LEFT + 6 + 200 * place
        shapes += [mark(x, 48), text(x + 12, 52, f"{label}, mean {ratios[MEAN]:.1f}×")]
        shapes += [mark(axes.x(name) + shift, axes.y(ratio)) for name, ratio in ratios.items()]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
        f' viewBox="0 0 {WIDTH} {HEIGHT}" role="img" font-family="Helvetica, Arial, sans-serif"'
        f' font-size="12" fill="{INK}">', *shapes, "</svg>\n"])
