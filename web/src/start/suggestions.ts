// First queries for a file that has just been loaded.
import type { Relation } from "../live/catalog";
import type { Display } from "../query/state";
import { isNumeric, quoteName } from "../sql";

export interface Suggestion {
  title: string;
  sql: string;
  shownAs: Display;
}

/** A whole number is as often a code as an amount. Its name may tell. */
const AMOUNT = /length|size|bytes|value|amount|price|count|total|duration|temp/;

/** `time` is the column of a stream's time. Windows count rows, which suits any spacing of them. */
export function suggestionsFor(
  relation: Relation,
  time: string | undefined,
  rowCount: number,
): Suggestion[] {
  const from = quoteName(relation.name);
  const others = relation.columns.filter((column) => column.name !== time);
  const numbers = others.filter((column) => isNumeric(column.type));
  const fraction = numbers.find((column) => !/int/.test(column.type));
  const measure = (fraction ?? numbers.find(({ name }) => AMOUNT.test(name)) ?? numbers.at(-1))
    ?.name;
  const label = others.find((column) => column.type === "text")?.name;
  const suggestions: Suggestion[] = [];
  if (time !== undefined && measure !== undefined) {
    const rows = Math.max(2, Number((rowCount / 20).toPrecision(1)) | 0);
    suggestions.push({
      title: `Moving average of ${measure}`,
      sql: `SELECT ISTREAM(avg(${quoteName(measure)}))\nFROM ${from} [ROWS ${rows}]`,
      shownAs: "line",
    });
  }
  if (label !== undefined) {
    const name = quoteName(label);
    suggestions.push({
      title: `Rows for each ${label}`,
      sql: `SELECT ${name}, count(*)\nFROM ${from}\nGROUP BY ${name}\nORDER BY 2 DESC`,
      shownAs: "bar",
    });
  }
  if (measure !== undefined) {
    suggestions.push({
      title: `The highest ${measure}`,
      sql: `SELECT *\nFROM ${from}\nORDER BY ${quoteName(measure)} DESC NULLS LAST\nLIMIT 10`,
      shownAs: "table",
    });
  }
  return suggestions;
}
