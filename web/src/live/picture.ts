// What a result shows at one moment. Each frame makes a new picture from the last.
import { type Column, type Frame, type Head, type Row, textOf } from "../api/frames";
import { isNumeric } from "../sql";

/** A row on display. */
export interface Line {
  id: string;
  values: Row;
  /** Its place in a stream, from 1. */
  number?: number;
  /** In a relation: the columns that differ from the last frame's. */
  changed?: boolean[];
}

export interface Picture {
  head: Head;
  /** A stream's newest row comes first. */
  lines: Line[];
  /** Of the whole relation or stream. Null if an answer has more than were sent. */
  rowCount: number | null;
  changeCount: number;
  /** The columns by which a relation's rows are told apart. */
  key: number[];
  /** One in so many of a stream's latest rows was sent. */
  stride: number;
  /** The columns of a stream that have been the same as its time in every row. */
  timeColumns: number[];
  /**
   * For charts, oldest first: a stream's rows, or a relation's rows after the time of each frame.
   * A frame without rows leaves just its time.
   */
  history: Row[];
  isHistoryThinned: boolean;
}

const MOST_TAIL_LINES = 5000;
const MOST_HISTORY_VALUES = 100000;

/** Of a relation, so many of the first rows have a history. */
export const MOST_TRACKED_ROWS = 8;

export function emptyPicture(head: Head): Picture {
  return {
    head,
    lines: [],
    rowCount: 0,
    changeCount: 0,
    key: [],
    stride: 1,
    timeColumns: head.kind === "stream" ? [...head.columns.keys()].slice(1) : [],
    history: [],
    isHistoryThinned: false,
  };
}

function idOf(row: Row, key: number[]): string {
  return JSON.stringify(key.map((column) => row[column]));
}

function isKey(rows: Row[], key: number[]): boolean {
  return new Set(rows.map((row) => idOf(row, key))).size === rows.length;
}

/** Where the server knows of no key: the labels, or the first column, or else the whole row. */
function guessKey(columns: Column[], rows: Row[]): number[] {
  const all = columns.map((_, i) => i);
  const labels = all.filter((i) => !isNumeric(columns[i]?.type ?? ""));
  const guesses = [labels.slice(0, 1), labels, all.slice(0, 1), all.slice(0, 2)];
  return guesses.find((key) => isKey(rows, key)) ?? all;
}

/** Rows with equal times stay together, so that every series of a chart keeps its share. */
function withoutEveryOtherTime(rows: Row[]): Row[] {
  let timeCount = 0;
  const kept = rows.filter((row, i) => {
    timeCount += Number(row[0] !== rows[i - 1]?.[0]);
    return timeCount % 2 === 1;
  });
  return kept.length <= rows.length * 0.75 ? kept : rows.filter((_, i) => i % 2 === 0);
}

/** When it is full, its older half is thinned. */
function extendHistory(picture: Picture, history: Row[]): Picture {
  const mostRows = Math.max(MOST_HISTORY_VALUES / (picture.head.columns.length + 1), 100);
  let isHistoryThinned = picture.isHistoryThinned;
  while (history.length > mostRows) {
    const middle = Math.floor(history.length / 2);
    history = withoutEveryOtherTime(history.slice(0, middle)).concat(history.slice(middle));
    isHistoryThinned = true;
  }
  return { ...picture, history, isHistoryThinned };
}

function advanceStream(last: Picture, frame: Frame): Picture {
  const { rows, numbers = [], stride = 1, row_count: rowCount = 0 } = frame;
  const { columns } = last.head;
  const added = rows.map((values, i): Line => {
    const number = numbers[i];
    return { id: String(number), values, number };
  });
  const picture = {
    ...last,
    lines: added.reverse().concat(last.lines).slice(0, MOST_TAIL_LINES),
    rowCount,
    changeCount: frame.change_count,
    stride,
    timeColumns: last.timeColumns.filter(
      (i) => columns[i]?.type === columns[0]?.type && rows.every((row) => row[i] === row[0]),
    ),
    isHistoryThinned: last.isHistoryThinned || stride > 1,
  };
  return extendHistory(picture, last.history.concat(rows));
}

function linesOf(rows: Row[], key: number[], last: Picture): Line[] {
  const earlier = new Map(last.lines.map((line) => [idOf(line.values, key), line.values]));
  const copies = new Map<string, number>();
  return rows.map((values) => {
    const id = idOf(values, key);
    const copy = copies.get(id) ?? 0;
    const before = earlier.get(id);
    copies.set(id, copy + 1);
    const changed =
      last.changeCount === 0
        ? undefined
        : values.map((value, i) => before === undefined || textOf(value) !== textOf(before[i]));
    return { id: `${id}${copy}`, values, changed };
  });
}

function advanceRelation(last: Picture, frame: Frame): Picture {
  const key = frame.key ?? guessKey(last.head.columns, frame.rows);
  const picture = {
    ...last,
    lines: linesOf(frame.rows, key, last),
    rowCount: frame.row_count ?? null,
    changeCount: frame.change_count,
    key,
  };
  const { time } = frame;
  if (time === undefined) {
    return picture;
  }
  const end = last.history.findLastIndex((row) => row[0] !== time) + 1;
  const tracked = frame.rows.slice(0, MOST_TRACKED_ROWS).map((row) => [time, ...row]);
  return extendHistory(
    picture,
    last.history.slice(0, end).concat(tracked.length > 0 ? tracked : [[time]]),
  );
}

export function advance(last: Picture, frame: Frame): Picture {
  return last.head.kind === "stream" ? advanceStream(last, frame) : advanceRelation(last, frame);
}
