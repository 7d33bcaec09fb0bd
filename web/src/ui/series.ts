// From a result's rows to the numbers of a chart.
import { type Column, type Row, textOf } from "../api/frames";
import { epochSeconds } from "../format";
import { MOST_TRACKED_ROWS, type Picture } from "../live/picture";
import { isNumeric, isTemporal } from "../sql";

export type ChartKind = "line" | "bar";

/** For `x`: the time at which a relation had each value. */
export const AS_IT_CHANGES = -1;

/** For `y`: each numeric column that has no other part. */
export const ALL_NUMBERS = -1;

/** For `split`. */
export const NO_COLUMN = -1;

/** For `split`, or the `x` of bars: the columns of the relation's key. */
export const EACH_ROW = -2;

/** Positions among the result's columns, or the constants above. */
export interface Axes {
  x: number;
  y: number;
  split: number;
}

export interface Series {
  label: string;
  /** One for each x. Undefined where only other series have a point. */
  values: (number | null | undefined)[];
}

export interface ChartData {
  xs: number[];
  /** What each x stands for, if it is not a time or a number. */
  labels: string[] | null;
  isTime: boolean;
  series: Series[];
  /** What has been left out, in sentences. */
  omissions: string[];
}

type Scale = "time" | "number" | "label";

const MOST_SERIES = 8;
const MOST_BARS = 60;

function positionsOf(columns: Column[], test: (type: string) => boolean): number[] {
  return columns.flatMap((column, i) => (test(column.type) ? [i] : []));
}

function isLabel(type: string): boolean {
  return !isNumeric(type) && !isTemporal(type);
}

export function numericColumns(picture: Picture): number[] {
  const isStream = picture.head.kind === "stream";
  const isTime = (i: number): boolean =>
    picture.lines.length > 0 && picture.timeColumns.includes(i);
  return positionsOf(picture.head.columns, isNumeric).filter(
    (i) => !isStream || (i > 0 && !isTime(i)),
  );
}

/** A label with few values makes good series. So does such a whole number, ahead of a measure. */
function splitFor(picture: Picture, x: number): number {
  const { columns } = picture.head;
  const sample = picture.lines.slice(0, 500);
  const valueCount = (column: number): number =>
    new Set(sample.map((line) => textOf(line.values[column]))).size;
  const ids = numericColumns(picture)
    .slice(0, -1)
    .filter((i) => /int/.test(columns[i]?.type ?? "") && 2 * valueCount(i) <= sample.length);
  const candidates = [...positionsOf(columns, isLabel), ...ids];
  return candidates.find((i) => i !== x && valueCount(i) <= MOST_SERIES) ?? NO_COLUMN;
}

function usualX(picture: Picture, kind: ChartKind): number {
  const { head, key, lines } = picture;
  if (head.kind === "stream") {
    const label = positionsOf(head.columns, isLabel)[0] ?? Math.max(splitFor(picture, 0), 0);
    return kind === "bar" ? label : 0;
  }
  if (kind === "bar") {
    return EACH_ROW;
  }
  const times = positionsOf(head.columns, isTemporal);
  const scales = [...times, ...(lines.length > 2 ? positionsOf(head.columns, isNumeric) : [])];
  const hasMeasure = numericColumns(picture).some((column) => !key.includes(column));
  const keyScale = hasMeasure ? scales.find((column) => key.includes(column)) : undefined;
  if (head.kind === "relation") {
    return keyScale ?? (lines.length > MOST_TRACKED_ROWS ? times[0] : undefined) ?? AS_IT_CHANGES;
  }
  return keyScale ?? times[0] ?? 0;
}

function usualSplit(picture: Picture, kind: ChartKind, x: number): number {
  if (x === AS_IT_CHANGES) {
    return EACH_ROW;
  }
  const others = picture.key.filter((column) => column !== x);
  if (x !== EACH_ROW && picture.key.includes(x) && others.length === 1) {
    return others[0] ?? NO_COLUMN;
  }
  return kind === "line" && !picture.key.includes(x) ? splitFor(picture, x) : NO_COLUMN;
}

/** What a person would most likely want to see. The x may have been chosen already. */
export function usualAxes(picture: Picture, kind: ChartKind, x = usualX(picture, kind)): Axes {
  const split = usualSplit(picture, kind, x);
  const numbers = numericColumns(picture).filter((i) => i !== x && i !== split);
  const measures = numbers.filter((i) => !picture.key.includes(i));
  const isSplit = split === EACH_ROW ? picture.key.length > 0 : split !== NO_COLUMN;
  const y = !isSplit && measures.length > 1 ? ALL_NUMBERS : (measures[0] ?? numbers[0]);
  return { x, y: y ?? ALL_NUMBERS, split };
}

/** The rows to draw, with the text of each one's x. The result's columns start at `shift`. */
function sourceOf(
  picture: Picture,
  x: number,
): { rows: Row[]; xTexts: (string | null)[]; shift: number } {
  const followsTime = x === AS_IT_CHANGES;
  const usesHistory = followsTime || picture.head.kind === "stream";
  const rows = usesHistory ? picture.history : picture.lines.map((line) => line.values);
  const xTexts = rows.map((row) =>
    x === EACH_ROW ? labelOf(row, picture.key).join(" · ") : textOf(row[followsTime ? 0 : x]),
  );
  return { rows, xTexts, shift: followsTime ? 1 : 0 };
}

function labelOf(row: Row, columns: number[]): string[] {
  return columns.map((column) => textOf(row[column]) ?? "NULL");
}

function numberOf(text: string | null): number | null {
  const number = Number(text ?? NaN);
  return Number.isFinite(number) ? number : null;
}

/** Gives each row's x, or NaN if it has none. Labels are numbered as they come. */
function placeRows(
  texts: (string | null)[],
  scale: Scale,
): { places: number[]; labels: string[] | null } {
  if (scale !== "label") {
    const place = scale === "time" ? epochSeconds : Number;
    return { places: texts.map((text) => (text === null ? NaN : place(text))), labels: null };
  }
  const labels = [...new Set(texts.map((text) => text ?? "NULL"))];
  const numbers = new Map(labels.map((label, i) => [label, i]));
  return { places: texts.map((text) => numbers.get(text ?? "NULL") ?? NaN), labels };
}

function scaleOf(picture: Picture, kind: ChartKind, x: number): Scale {
  if (x === AS_IT_CHANGES) {
    return numberOf(textOf(picture.history[0]?.[0])) === null ? "time" : "number";
  }
  const type = picture.head.columns[x]?.type ?? "";
  if (kind === "bar" || isLabel(type)) {
    return "label";
  }
  return isTemporal(type) ? "time" : "number";
}

/** A stream keeps the bars that have had a row last, and a relation its first. */
function limitBars(data: ChartData, places: number[], keepsLatest: boolean): ChartData {
  if (data.xs.length <= MOST_BARS) {
    return data;
  }
  const preferred = new Set(keepsLatest ? [...places].reverse() : places);
  const kept = new Set([...preferred].slice(0, MOST_BARS));
  const cut = <Item>(items: Item[]): Item[] => items.filter((_, place) => kept.has(place));
  return {
    ...data,
    xs: data.xs.slice(0, MOST_BARS),
    labels: data.labels && cut(data.labels),
    series: data.series.map(({ label, values }) => ({ label, values: cut(values) })),
    omissions: [
      ...data.omissions,
      `The ${keepsLatest ? "latest" : "first"} ${MOST_BARS} of ${data.xs.length} bars.`,
    ],
  };
}

interface Point {
  series: string;
  slot: number;
  value: number | null;
}

/** Of too many series, a history keeps those that were there last. */
function gatherSeries(
  points: Point[],
  slotCount: number,
  options: { keepsLatest: boolean; filler: null | undefined },
): Pick<ChartData, "series" | "omissions"> {
  const all = points.map((point) => point.series);
  const preferred = [...new Set(options.keepsLatest ? [...all].reverse() : all)];
  const kept = new Set(preferred.slice(0, MOST_SERIES));
  const series = new Map<string, Series["values"]>();
  let hasClash = false;
  for (const { series: label, slot, value } of points.filter((point) => kept.has(point.series))) {
    const values = series.get(label) ?? Array<null | undefined>(slotCount).fill(options.filler);
    hasClash ||= typeof values[slot] === "number";
    values[slot] = value;
    series.set(label, values);
  }
  return {
    series: [...series].map(([label, values]) => ({ label, values })),
    omissions: [
      ...(preferred.length > kept.size ? [`${kept.size} of ${preferred.length} series.`] : []),
      ...(hasClash ? ["Where rows share an x, only the last is drawn."] : []),
    ],
  };
}

export function chartOf(picture: Picture, kind: ChartKind, axes: Axes): ChartData {
  const { key, head } = picture;
  const { rows, xTexts, shift } = sourceOf(picture, axes.x);
  const splits = axes.split === EACH_ROW ? key : axes.split === NO_COLUMN ? [] : [axes.split];
  const taken = [axes.x, ...splits, ...(axes.x === EACH_ROW ? key : [])];
  const ys =
    axes.y === ALL_NUMBERS ? numericColumns(picture).filter((i) => !taken.includes(i)) : [axes.y];
  const scale = scaleOf(picture, kind, axes.x);
  const { places, labels } = placeRows(xTexts, scale);
  const xs = [...new Set(places.filter(Number.isFinite))].sort((left, right) => left - right);
  const slots = new Map(xs.map((x, i) => [x, i]));

  const points = rows.flatMap((whole, i): Point[] => {
    const slot = slots.get(places[i] ?? NaN);
    const row = whole.slice(shift);
    const parts = labelOf(row, splits);
    const isNamed = parts.length === 0 || ys.length > 1;
    return slot === undefined || row.length === 0
      ? []
      : ys.map((y) => ({
          series: [...parts, ...(isNamed ? [head.columns[y]?.name] : [])].join(" · "),
          slot,
          value: numberOf(textOf(row[y])),
        }));
  });

  // A row that a frame lacks was not there, so its line has a gap.
  const followsTime = axes.x === AS_IT_CHANGES;
  const keepsLatest = rows === picture.history;
  const filler = followsTime ? null : undefined;
  const { series, omissions } = gatherSeries(points, xs.length, { keepsLatest, filler });
  if (keepsLatest && picture.isHistoryThinned) {
    omissions.push("Thinned: not every row has a point.");
  }
  if (followsTime && picture.lines.length > MOST_TRACKED_ROWS) {
    omissions.push(`It follows the first ${MOST_TRACKED_ROWS} rows.`);
  }
  if (followsTime && xs.length === 1) {
    omissions.push("The lines grow when the result changes.");
  }
  const data = { xs, labels, isTime: scale === "time", series, omissions };
  return kind === "bar" ? limitBars(data, places, keepsLatest) : data;
}

/** Each x twice: with the values that held until then, and with the new ones. */
export function asSteps(data: ChartData): ChartData {
  return {
    ...data,
    xs: data.xs.flatMap((x, i) => (i === 0 ? [x] : [x, x])),
    series: data.series.map(({ label, values }) => ({
      label,
      values: values.flatMap((value, i) => (i === 0 ? [value] : [values[i - 1], value])),
    })),
  };
}
