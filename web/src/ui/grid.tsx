// Rows as a table. Only those in view are in the document, so its cost does not grow with them.
import type { JSX, RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { type Column, type Value, textOf } from "../api/frames";
import { bytes, count } from "../format";
import type { Line } from "../live/picture";
import { isNumeric } from "../sql";
import { Dialog } from "./controls";
import { useSize } from "./size";

export const MOST_SHOWN_COLUMNS = 100;

const ROW_HEIGHT_PX = 30; // as in result.css
const SPARE_ROWS = 6;
const WIDEST_COLUMN_CH = 48;
const PADDING_CH = 4;

interface Opened {
  column: string;
  value: Value;
}

/** A column only ever grows, so the table does not twitch as its values change. */
function useWidths(columns: Column[], lines: Line[]): number[] {
  const widths = useMemo(
    () => columns.map((column) => Math.max(column.name.length, column.type.length * 0.8)),
    [columns],
  );
  widths.forEach((width, i) => {
    const lengths = lines.map((line) => (textOf(line.values[i]) ?? "NULL").length);
    widths[i] = Math.min(Math.max(width, ...lengths), WIDEST_COLUMN_CH);
  });
  return widths.map((width) => width + PADDING_CH);
}

function Cell(props: {
  column: Column;
  value: Value;
  hasChanged: boolean;
  onOpen: (opened: Opened) => void;
}): JSX.Element {
  const { column, value } = props;
  const text = textOf(value);
  const isCut = text !== null && (text.length > WIDEST_COLUMN_CH || text.includes("\n"));
  const classes = [
    isNumeric(column.type) && "number",
    text === null && "null",
    props.hasChanged && "changed",
  ];
  return (
    <td class={classes.filter(Boolean).join(" ")}>
      {isCut ? (
        <button class="cut" onClick={() => props.onOpen({ column: column.name, value })}>
          {text.slice(0, 2 * WIDEST_COLUMN_CH)}
        </button>
      ) : (
        (text ?? "NULL")
      )}
    </td>
  );
}

function WholeValue({ opened, onClose }: { opened: Opened; onClose: () => void }): JSX.Element {
  const { column, value } = opened;
  return (
    <Dialog title={column} onClose={onClose}>
      <pre class="code" tabIndex={0}>
        {textOf(value)}
      </pre>
      {typeof value === "object" && value !== null && (
        <p class="quiet">This is the start of a value of {bytes(value.bytes)}.</p>
      )}
      <div class="buttons">
        <button onClick={onClose}>Close</button>
      </div>
    </Dialog>
  );
}

interface GridProps {
  label: string;
  columns: Column[];
  lines: Line[];
  /** The columns before this one are not shown. */
  start: number;
}

/** Where it is scrolled to. A tail that is not at its top stays on its rows as new ones come in. */
function useScrollTop(scroller: RefObject<HTMLElement>, lines: Line[]): number {
  const newest = useRef<Line | undefined>();
  const added = newest.current?.number === undefined ? 0 : lines.indexOf(newest.current);
  const shift = (scroller.current?.scrollTop ?? 0) > 0 ? Math.max(added, 0) * ROW_HEIGHT_PX : 0;
  useLayoutEffect(() => {
    newest.current = lines[0];
    scroller.current?.scrollBy(0, shift);
  }, [lines]);
  return (scroller.current?.scrollTop ?? 0) + shift;
}

export function Grid(props: GridProps): JSX.Element {
  const { lines, start } = props;
  const columns = useMemo(
    () => props.columns.slice(start, start + MOST_SHOWN_COLUMNS),
    [props.columns, start],
  );
  const scroller = useRef<HTMLDivElement>(null);
  const [, noteScroll] = useState(0);
  const scrollTop = useScrollTop(scroller, lines);
  const [opened, setOpened] = useState<Opened | null>(null);
  const { height } = useSize(scroller);

  const room = Math.ceil(height / ROW_HEIGHT_PX) + 2 * SPARE_ROWS;
  const wanted = Math.floor(scrollTop / ROW_HEIGHT_PX) - SPARE_ROWS;
  const first = Math.max(Math.min(wanted, lines.length - room), 0);
  const shown = lines
    .slice(first, first + room)
    .map((line) => ({ ...line, values: line.values.slice(start) }));
  const widths = useWidths(columns, shown);
  const highestNumber = lines[0]?.number;
  const numberWidth = highestNumber === undefined ? 0 : count(highestNumber).length + PADDING_CH;
  const totalWidth = widths.reduce((sum, width) => sum + width, numberWidth);

  /** At once, since a smooth scroll would lose the race against a fast stream. */
  function showNewest(event: Event): void {
    event.preventDefault();
    scroller.current?.scrollTo({ top: 0 });
    scroller.current?.focus();
  }

  return (
    <div
      class="grid"
      onKeyDown={(event) => event.key === "Home" && opened === null && showNewest(event)}
      ref={scroller}
      role="region"
      aria-label={props.label}
      tabIndex={0}
      onScroll={(event) => noteScroll(event.currentTarget.scrollTop)}
    >
      <table aria-rowcount={lines.length + 1} style={{ minWidth: `${totalWidth}ch` }}>
        <colgroup>
          {numberWidth > 0 && <col style={{ width: `${numberWidth}ch` }} />}
          {widths.map((width, i) => (
            <col key={i} style={{ width: `${width}ch` }} />
          ))}
          <col />
        </colgroup>
        <thead>
          <tr>
            {numberWidth > 0 && <th class="number place">#</th>}
            {columns.map((column, i) => (
              <th key={i} class={isNumeric(column.type) ? "number" : ""} title={column.name}>
                {column.name}
                <small>{column.type}</small>
              </th>
            ))}
            <td aria-hidden />
          </tr>
        </thead>
        <tbody>
          <tr class="spacer" aria-hidden style={{ height: first * ROW_HEIGHT_PX }} />
          {shown.map((line, position) => (
            <tr key={line.id} aria-rowindex={first + position + 2}>
              {line.number !== undefined && <td class="number place">{count(line.number)}</td>}
              {columns.map((column, i) => (
                <Cell
                  // A new element for each value, so that its flash starts again.
                  key={`${i} ${textOf(line.values[i]) ?? ""}`}
                  column={column}
                  value={line.values[i] ?? null}
                  hasChanged={line.changed?.[start + i] ?? false}
                  onOpen={setOpened}
                />
              ))}
              <td aria-hidden />
            </tr>
          ))}
          <tr
            class="spacer"
            aria-hidden
            style={{ height: (lines.length - first - shown.length) * ROW_HEIGHT_PX }}
          />
        </tbody>
      </table>
      {highestNumber !== undefined && scrollTop > ROW_HEIGHT_PX && (
        <button class="newest" onClick={showNewest}>
          ↑ Newest rows
        </button>
      )}
      {opened && <WholeValue opened={opened} onClose={() => setOpened(null)} />}
    </div>
  );
}
