// From a result's rows to the numbers of a chart.
import { type Column, type Row, textOf } from "../api/watch";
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

/** For `split`: the columns of the relation's key. */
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
  return positionsOf(picture.head.columns, isNumeric).filter((i) => !isStream || i > 0);
}

/** A label makes good series only if it has few values, and each more than once. */
function splitFor(picture: Picture, x: number): number {
  const sample = picture.lines.slice(0, 500);
  const fits = (column: number): boolean => {
    const values = new Set(sample.map((line) => textOf(line.values[column])));
    return column !== x && values.size <= MOST_SERIES;
  };
  return positionsOf(picture.head.columns, isLabel).find(fits) ?? NO_COLUMN;
}

function usualX(picture: Picture, kind: ChartKind): number {
  const { head, key } = picture;
  const labels = positionsOf(head.columns, isLabel);
  const times = positionsOf(head.columns, isTemporal);
  if (kind === "bar") {
    return (head.kind === "stream" ? labels[0] : (key[0] ?? labels[0])) ?? 0;
  }
  if (head.kind === "stream") {
    return 0;
  }
  const keyTime = times.find((column) => key.includes(column));
  if (head.kind === "relation" && keyTime === undefined) {
    const isLong = picture.lines.length > MOST_TRACKED_ROWS;
    return (isLong ? times[0] : undefined) ?? AS_IT_CHANGES;
  }
  return keyTime ?? times[0] ?? 0;
}

/** What a person would most likely want to see. The x may have been chosen already. */
export function usualAxes(picture: Picture, kind: ChartKind, x = usualX(picture, kind)): Axes {
  const isByRow = x === AS_IT_CHANGES && picture.key.length > 0 && picture.rowCount !== 1;
  const isLine = kind === "line" && x !== AS_IT_CHANGES;
  const split = isByRow ? EACH_ROW : isLine ? splitFor(picture, x) : NO_COLUMN;
  const numbers = numericColumns(picture).filter((i) => i !== x);
  const measures = numbers.filter((i) => !picture.key.includes(i));
  const y = split === NO_COLUMN && measures.length > 1 ? ALL_NUMBERS : (measures[0] ?? numbers[0]);
  return { x, y: y ?? ALL_NUMBERS, split };
}

/** The rows to draw, the position of x in them, and how far the result's columns are moved. */
function sourceOf(picture: Picture, x: number): { rows: Row[]; xAt: number; shift: number } {
  if (x === AS_IT_CHANGES) {
    return { rows: picture.history, xAt: 0, shift: 1 };
  }
  const isStream = picture.head.kind === "stream";
  const rows = isStream ? picture.history : picture.lines.map((line) => line.values);
  return { rows, xAt: x, shift: 0 };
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

/** A stream keeps its latest bars, and a relation its first. */
function limitBars(data: ChartData, keepsLatest: boolean): ChartData {
  if (data.xs.length <= MOST_BARS) {
    return data;
  }
  const cut = <Item>(items: Item[]): Item[] =>
    keepsLatest ? items.slice(-MOST_BARS) : items.slice(0, MOST_BARS);
  return {
    ...data,
    xs: data.xs.slice(0, MOST_BARS),
    labels: data.labels && cut(data.labels),
    series: data.series.map(({ label, values }) => ({ label, values: cut(values) })),
    omissions: [
      ...data.omissions,
      `The ${keepsLatest ? "last" : "first"} ${MOST_BARS} of ${data.xs.length} bars.`,
    ],
  };
}

export function chartOf(picture: Picture, kind: ChartKind, axes: Axes): ChartData {
  const { columns } = picture.head;
  const { rows, xAt, shift } = sourceOf(picture, axes.x);
  const splits =
    axes.split === EACH_ROW ? picture.key : axes.split === NO_COLUMN ? [] : [axes.split];
  const ys =
    axes.y === ALL_NUMBERS
      ? numericColumns(picture).filter((i) => i !== axes.x && !splits.includes(i))
      : [axes.y];
  const scale = scaleOf(picture, kind, axes.x);
  const { places, labels } = placeRows(
    rows.map((row) => textOf(row[xAt])),
    scale,
  );
  const xs = [...new Set(places.filter(Number.isFinite))].sort((left, right) => left - right);
  const slots = new Map(xs.map((x, i) => [x, i]));

  const series = new Map<string, Series>();
  const omissions = new Set<string>();
  function put(label: string, slot: number, value: number | null): void {
    if (!series.has(label) && series.size < MOST_SERIES) {
      series.set(label, { label, values: xs.map(() => undefined) });
    }
    const values = series.get(label)?.values;
    if (values === undefined) {
      omissions.add(`The first ${MOST_SERIES} series.`);
      return;
    }
    if (values[slot] !== undefined) {
      omissions.add("Where rows share an x, the last is drawn.");
    }
    values[slot] = value;
  }
  rows.forEach((row, i) => {
    const slot = slots.get(places[i] ?? NaN);
    const parts = splits.map((column) => textOf(row[column + shift]) ?? "NULL");
    for (const y of slot === undefined ? [] : ys) {
      const name = parts.length === 0 || ys.length > 1 ? [columns[y]?.name] : [];
      put([...parts, ...name].join(" · "), slot ?? 0, numberOf(textOf(row[y + shift])));
    }
  });

  const usesHistory = rows === picture.history;
  if (usesHistory && picture.isHistoryThinned) {
    omissions.add("Thinned: not every row has a point.");
  }
  const data = {
    xs,
    labels,
    isTime: scale === "time",
    series: [...series.values()],
    omissions: [...omissions],
  };
  return kind === "bar" ? limitBars(data, usesHistory) : data;
}
