// Errors, marked where they are: those of the last run, and those that the server finds as one types.
import { type Diagnostic, linter } from "@codemirror/lint";

import { type Problem, checkSql } from "../api/http";
import { launch } from "./state";

const LONGEST_CHECKED = 100000;

/** To look at such SQL, the server would read a file or connect to a half-typed address. */
const NAMES_SOURCE = /:\/\/|\b(from|join|describe)\s*'/i;

const TOKEN = /^(?:"[^"\n]*"|'[^'\n]*'|[\p{L}\p{N}_$.]+|\S)/u;

/** The server counts lines from 1, and columns from 1 in characters. Null if it gave no place. */
export function offsetOf(problem: Problem, sql: string): number | null {
  const { line, column = 1 } = problem;
  const lines = sql.split("\n");
  const text = line === undefined ? undefined : lines[line - 1];
  if (line === undefined || text === undefined) {
    return null;
  }
  const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  return (
    start +
    Array.from(text)
      .slice(0, column - 1)
      .join("").length
  );
}

/** Where in the editor's text the last run has failed, if that text is still the same. */
export function placeOfFailure(text: string): number | null {
  const { run, offset = 0, text: ranText } = launch.peek() ?? {};
  const problem = run?.problem.peek() ?? null;
  if (run === undefined || problem === null || run.hasResumed || ranText !== text) {
    return null;
  }
  const place = offsetOf(problem, run.sql);
  return place === null ? null : offset + place;
}

/** A mistake at the very end is marked on the last word. */
function diagnosticAt(text: string, place: number, problem: Problem): Diagnostic {
  const length = TOKEN.exec(text.slice(place, place + 200))?.[0].length ?? 0;
  const head = text.slice(0, place).trimEnd();
  return {
    from: length > 0 ? place : head.length - (/\S{0,40}$/.exec(head.slice(-40))?.[0].length ?? 0),
    to: length > 0 ? place + length : head.length,
    severity: "error",
    message: problem.hint === undefined ? problem.message : `${problem.message}\n${problem.hint}`,
  };
}

const VIEW_HEAD = /^\s*create\s+(or\s+replace\s+)?(materialized\s+)?view\s+(\w+|"[^"]+")\s+as\s/i;

/** The server binds no CREATE without running it. So a lone view's query is checked in its place. */
function checkedText(text: string): string {
  const isLone = !/;\s*\S|\bwith\s+reset\b/i.test(text);
  return isLone ? text.replace(VIEW_HEAD, (head) => head.replace(/[^\n]/gu, " ")) : text;
}

async function findMistakes(text: string): Promise<Diagnostic[]> {
  const failure = launch.peek()?.run.problem.peek() ?? null;
  const failedAt = placeOfFailure(text);
  if (failure !== null && failedAt !== null) {
    return [diagnosticAt(text, failedAt, failure)];
  }
  const isWorthChecking = text.length <= LONGEST_CHECKED && !NAMES_SOURCE.test(text);
  const problem = isWorthChecking && text.trim() !== "" ? await checkSql(checkedText(text)) : null;
  const place = problem === null ? null : offsetOf(problem, text);
  return problem === null || place === null ? [] : [diagnosticAt(text, place, problem)];
}

/** A transaction with this user event has the text looked at again. */
export const RECHECK = "weir.recheck";

export const markMistakes = linter((view) => findMistakes(view.state.doc.toString()), {
  delay: 700,
  needsRefresh: (update) => update.transactions.some((each) => each.isUserEvent(RECHECK)),
});
