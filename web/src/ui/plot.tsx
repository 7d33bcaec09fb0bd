// A line or bar chart, drawn by uPlot.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";

import { short } from "../format";
import { theme } from "../shell/theme";
import { type ChartData, type ChartKind, asSteps } from "./series";
import { useSize } from "./size";

interface PlotProps {
  label: string;
  kind: ChartKind;
  data: ChartData;
  /** Its lines hold each value until the next, as a relation does. */
  isStepped?: boolean;
  /** Of the y axis, so that two charts can be compared. */
  range?: [number, number];
}

/** What the options of a plot read while it lives. */
type Latest = () => PlotProps;

const BAR_GROUP_WIDTH = 0.76;
const MOST_MARKED_POINTS = 40;
const LONGEST_LABEL = 22;

// eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- uPlot's enum is only a type
const IN_UNITS_OF_X: uPlot.Series.BarsPathBuilderFacetUnit = 1;

function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** The bars of all series stand side by side, around their x. */
function barPaths(position: number, count: number): uPlot.Series.PathBuilder | undefined {
  const width = BAR_GROUP_WIDTH / count;
  const offset = position * width - BAR_GROUP_WIDTH / 2;
  return uPlot.paths.bars?.({
    radius: 0.06,
    disp: {
      x0: { unit: IN_UNITS_OF_X, values: (plot) => Array.from(plot.data[0], (x) => x + offset) },
      size: { unit: IN_UNITS_OF_X, values: () => [width * 0.94] },
    },
  });
}

/** A value that has only just come has no line yet. */
function lastPoint(plot: uPlot): number[] {
  return plot.data[0].length > 0 ? [plot.data[0].length - 1] : [];
}

function fewPoints(plot: uPlot): number[] | null {
  const { length } = plot.data[0];
  return length <= MOST_MARKED_POINTS ? [...Array(length).keys()] : null;
}

function seriesOptions({ kind, data, isStepped }: PlotProps): uPlot.Series[] {
  return data.series.map(({ label }, i) => {
    const stroke = colour(`series-${i}`);
    const value = (_: uPlot, y: number | null): string => (y === null ? "" : String(y));
    if (kind === "bar") {
      const paths = barPaths(i, data.series.length);
      return { label, value, stroke, fill: stroke, width: 0, paths, points: { show: false } };
    }

    const points = {
      size: 6,
      fill: stroke,
      show: false,
      filter: isStepped ? lastPoint : fewPoints,
    };
    return { label, value, stroke, width: 2, points };
  });
}

function longestOf(texts: string[] | null): number {
  return Math.max(2, ...(texts ?? []).map((text) => text.length));
}

/** Labels often differ only at their ends. */
function shortened(label: string | undefined): string {
  return label !== undefined && label.length > LONGEST_LABEL
    ? `${label.slice(0, LONGEST_LABEL / 2)}…${label.slice(-LONGEST_LABEL / 2)}`
    : (label ?? "");
}

/** Times are in UTC and on the 24-hour clock, as in the table. */
const TIME_TICKS: uPlot.Axis.TimeValuesConfig = [
  [365 * 86400, "{YYYY}", null, null, null, null, null, null, 1],
  [28 * 86400, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [86400, "{D} {MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [60, "{HH}:{mm}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}", null, null, null, 1],
  [1, "{HH}:{mm}:{ss}", null, null, null, null, null, null, 1],
  [0.001, ":{ss}.{fff}", "\n{HH}:{mm}", null, null, null, "\n{HH}:{mm}", null, 1],
];

function axisOptions(latest: Latest): uPlot.Axis[] {
  const { labels, isTime } = latest().data;
  const style = {
    stroke: colour("quiet"),
    font: "12px system-ui, sans-serif",
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
  };
  const x: uPlot.Axis = { ...style, grid: { show: false }, space: 90, size: 44 };
  if (labels !== null) {
    x.incrs = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000, 50000];
    const label = (tick: number): string => shortened(latest().data.labels?.[tick]);
    const widthOfLabels = (): number =>
      12 + 7 * longestOf(latest().data.xs.slice(0, 100).map(label));
    const isCrowded = (plot: uPlot): boolean =>
      widthOfLabels() * latest().data.xs.length > plot.width - 90;
    x.space = (plot) => (isCrowded(plot) ? 20 : widthOfLabels());
    x.rotate = (plot) => (isCrowded(plot) ? 45 : 0);
    x.size = (plot) => (isCrowded(plot) ? 20 + 0.7 * widthOfLabels() : 32);
    x.values = (_, ticks) => ticks.map(label);
  } else if (isTime) {
    x.values = TIME_TICKS;
  }
  return [
    x,
    {
      ...style,
      size: (_, texts: string[] | null) => 22 + 7 * longestOf(texts),
      values: (_, ticks) => yLabels(ticks),
    },
  ];
}

/** Short forms, where they lose no digit. */
function yLabels(ticks: number[]): string[] {
  const exact = ticks.map((tick) => Number(tick.toPrecision(14)));
  const isShort = (tick: number): boolean =>
    tick === Number(tick.toPrecision(3)) &&
    (tick === 0 || (Math.abs(tick) > 1e-4 && Math.abs(tick) < 1e15));
  return exact.map(exact.every(isShort) ? short : String);
}

function xRange({ data }: PlotProps, least: number, most: number): uPlot.Range.MinMax {
  if (data.labels !== null) {
    return [-0.5, data.xs.length - 0.5];
  }
  const only = data.xs.length === 1 ? data.xs[0] : undefined;
  return only === undefined ? [least, most] : [only - 1, only + 1];
}

function yRange({ kind, range }: PlotProps, least: number, most: number): uPlot.Range.MinMax {
  if (range !== undefined) {
    return range;
  }
  return kind === "bar"
    ? uPlot.rangeNum(Math.min(least, 0), Math.max(most, 0), 0.1, true)
    : uPlot.rangeNum(least, most, 0.1, true);
}

function describeX({ data }: PlotProps, x: number | null): string {
  if (x === null) {
    return "";
  }
  if (data.isTime) {
    return new Date(x * 1000)
      .toISOString()
      .replace("T", " ")
      .replace(/(\.000)?Z/, "");
  }
  return data.labels?.[x] ?? String(x);
}

function optionsFor(latest: Latest, legend: HTMLElement): uPlot.Options {
  const props = latest();
  return {
    width: 1,
    height: 1,
    padding: [12, 36, 0, props.data.labels === null ? 0 : 24],
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    cursor: { drag: { x: false, y: false }, y: false, points: { show: props.kind === "line" } },
    legend: { mount: (_, table) => legend.replaceChildren(table) },
    scales: {
      x: { time: props.data.isTime, range: (_, least, most) => xRange(latest(), least, most) },
      y: { range: (_, least, most) => yRange(latest(), least, most) },
    },
    axes: axisOptions(latest),
    series: [{ label: " ", value: (_, x) => describeX(latest(), x) }, ...seriesOptions(props)],
  };
}

export function Plot(props: PlotProps): JSX.Element {
  const { kind, data, isStepped } = props;
  const canvas = useRef<HTMLDivElement>(null);
  const legend = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const size = useSize(canvas);

  // New values only redraw it. Any of these makes it anew.
  const labels = data.series.map((series) => series.label);
  const shape = JSON.stringify([kind, isStepped, data.isTime, !data.labels, labels, theme.value]);

  useLayoutEffect(() => {
    if (canvas.current === null || legend.current === null) {
      return;
    }
    const made = new uPlot(
      optionsFor(() => latest.current, legend.current),
      [[]],
      canvas.current,
    );
    plot.current = made;
    return () => made.destroy();
  }, [shape]);

  useLayoutEffect(() => {
    plot.current?.setSize(size);
  }, [shape, size]);

  useLayoutEffect(() => {
    const { xs, series } = isStepped ? asSteps(data) : data;
    plot.current?.setData([xs, ...series.map(({ values }) => values)]);
  }, [shape, data]);

  return (
    <div class="plot">
      <div class="plot-canvas" ref={canvas} role="img" aria-label={props.label} />
      <div class="plot-legend" ref={legend} />
    </div>
  );
}
