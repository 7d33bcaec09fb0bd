// A result as /v1/watch sends it. docs/http.md says what each member means.

export interface Column {
  name: string;
  type: string;
}

/** A long value comes as its start and its length. */
export type Value = string | null | { start: string; bytes: number };
export type Row = Value[];

export interface Head {
  kind: "relation" | "stream" | "answer" | "text";
  columns: Column[];
  sql: string;
  integer_time?: true;
}

export interface Frame {
  rows: Row[];
  row_count?: number;
  change_count: number;
  time?: string;
  key?: number[];
  numbers?: number[];
  stride?: number;
}

export function textOf(value: Value | undefined): string | null {
  if (typeof value === "object" && value !== null) {
    return `${value.start}…`;
  }
  return value ?? null;
}
