// The editor's text and its run. They outlast the page, so that a query keeps its windows while the
// user looks at another.
import { type Signal, effect, signal } from "@preact/signals";

import { noteChange } from "../live/catalog";
import type { Picture } from "../live/picture";
import { Run } from "../live/run";
import { goTo } from "../shell/route";
import { withoutLeadingBlanks } from "../sql";
import type { Axes, ChartKind } from "../ui/series";

export type Display = "table" | ChartKind;

export interface Launch {
  run: Run;
  /** The editor's whole text at the time, and where in it the run's SQL began. */
  text: string;
  offset: number;
  number: number;
  /** What is shown while the display is paused. */
  frozen: Signal<Picture | null>;
  axes: Record<ChartKind, Signal<Axes | null>>;
}

const KEY = "weir.draft";
const LONGEST_KEPT_DRAFT = 200000;
const MOST_ROWS = 5000;

export const draft = signal(sessionStorage.getItem(KEY) ?? "");
export const launch = signal<Launch | null>(null);
export const display = signal<Display>("table");

effect(() => {
  sessionStorage.setItem(KEY, draft.value.length <= LONGEST_KEPT_DRAFT ? draft.value : "");
});

/** Runs the editor's text, or a part of it, in the place of what was running. */
export function runDraft(options: { from?: number; to?: number; once?: boolean } = {}): void {
  const { from = 0, to, once } = options;
  const sql = draft.value.slice(from, to);
  if (withoutLeadingBlanks(sql) === "") {
    return;
  }
  launch.value?.run.stop();
  const run = new Run(sql, { rows: MOST_ROWS, once });
  launch.value = {
    run,
    text: draft.value,
    offset: from,
    number: (launch.value?.number ?? 0) + 1,
    frozen: signal(null),
    axes: { line: signal(null), bar: signal(null) },
  };
  void run.start();

  // Once its statements are through, they may have changed the catalog.
  const stopListening = effect(() => {
    if (run.phase.value !== "starting") {
      queueMicrotask(stopListening);
      if (run.statements.peek().some((done) => done.command !== "SELECT")) {
        void noteChange();
      }
    }
  });
}

/** Undo in the editor brings its earlier text back. */
export function openQuery(sql: string, shownAs: Display = "table"): void {
  draft.value = sql;
  display.value = shownAs;
  runDraft();
  goTo("query");
}
