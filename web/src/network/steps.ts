// The pipe steps that a user can add after a box.
import type { Column } from "../api/frames";
import { freeName, isNumeric, quoteName, quoteText } from "../sql";

/** What a step follows. */
export interface Base {
  columns: Column[];
  isStream: boolean;
  /** Of a stream: its durations are bare numbers. */
  hasIntegerTime: boolean;
}

export const COMPARISONS = [
  "=",
  "<>",
  "<",
  "<=",
  ">",
  ">=",
  "LIKE",
  "IS NULL",
  "IS NOT NULL",
] as const;
export type Comparison = (typeof COMPARISONS)[number];

export const AGGREGATES = ["count", "sum", "avg", "min", "max", "median"] as const;
export type AggregateName = (typeof AGGREGATES)[number];

export type Unit = "SECONDS" | "MINUTES" | "HOURS" | "DAYS" | "ticks" | "rows";
export type Mode = "ACTUAL" | "RETROACTIVE";

const NUMBER = /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** What is typed is a value, and never SQL. */
function literal(text: string, isNumberWanted: boolean): string {
  return isNumberWanted && NUMBER.test(text.trim()) ? text.trim() : quoteText(text);
}

export function filterStep(column: Column, comparison: Comparison, value: string): string {
  const name = quoteName(column.name);
  if (comparison.startsWith("IS")) {
    return `|> WHERE ${name} ${comparison}`;
  }
  if (comparison === "LIKE") {
    return `|> WHERE ${name}${column.type === "text" ? "" : "::text"} LIKE ${quoteText(value)}`;
  }
  return `|> WHERE ${name} ${comparison} ${literal(value, isNumeric(column.type))}`;
}

/** A relation is first made the stream of its new rows. */
export function windowStep(base: Base, length: string, unit: Unit, per: string | null): string {
  const amount = literal(length, true);
  const partition = per === null ? "" : `PARTITION BY ${quoteName(per)} `;
  const window =
    unit === "rows"
      ? `${partition}ROWS ${amount}`
      : `RANGE ${amount}${unit === "ticks" ? "" : ` ${unit}`}`;
  return `${base.isStream ? "" : "|> ISTREAM\n"}|> WINDOW [${window}]`;
}

export function aggregateStep(name: AggregateName, of: string | null, by: string | null): string {
  const alias = freeName(of === null ? "n" : `${name}_${of}`, by === null ? [] : [by]);
  const call = `${name}(${of === null ? "*" : quoteName(of)})`;
  return `|> AGGREGATE ${call} AS ${quoteName(alias)}${by === null ? "" : ` GROUP BY ${quoteName(by)}`}`;
}

/** A view needs names that differ, so those of the other side may get its name before them. */
export function joinStep(
  base: Base,
  other: { name: string; columns: Column[] },
  keys: [own: string, other: string],
  mode: Mode | null,
): string {
  const names = base.columns.map((column) => column.name);
  const items = other.columns
    .filter(({ name }) => name !== keys[1] || name !== keys[0])
    .map(({ name }) => {
      const alias = freeName(names.includes(name) ? `${other.name}_${name}` : name, names);
      names.push(alias);
      return `b.${quoteName(name)}${alias === name ? "" : ` AS ${quoteName(alias)}`}`;
    });
  const item = `${quoteName(other.name)}${mode === null ? "" : `(${mode})`}`;
  return [
    "|> AS a",
    `|> JOIN ${item} AS b ON a.${quoteName(keys[0])} = b.${quoteName(keys[1])}`,
    `|> SELECT ${["a.*", ...items].join(", ")}`,
  ].join("\n");
}
