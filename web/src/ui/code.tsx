import { classHighlighter, highlightCode } from "@lezer/highlight";
import type { ComponentChild, JSX } from "preact";
import { useMemo } from "preact/hooks";

import { WEIR_SQL } from "./dialect";

const LONGEST_SHOWN = 20000;

function coloured(sql: string): ComponentChild[] {
  const text = sql.length > LONGEST_SHOWN ? `${sql.slice(0, LONGEST_SHOWN)}…` : sql;
  const pieces: ComponentChild[] = [];
  highlightCode(
    text,
    WEIR_SQL.language.parser.parse(text),
    classHighlighter,
    (piece, classes) => pieces.push(classes === "" ? piece : <span class={classes}>{piece}</span>),
    () => pieces.push("\n"),
  );
  return pieces;
}

/** SQL to read. */
export function Code({ sql, label }: { sql: string; label: string }): JSX.Element {
  const pieces = useMemo(() => coloured(sql), [sql]);
  return (
    <pre class="code" tabIndex={0} role="region" aria-label={label}>
      {pieces}
    </pre>
  );
}
