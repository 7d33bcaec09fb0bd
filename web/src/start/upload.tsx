// A file becomes a stream or a table: dropped on any page, or chosen on the first.
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { type Noticed, type Problem, UNREACHABLE, post, problemOf } from "../api/http";
import { bytes, counted } from "../format";
import { noteChange, ownRelations, takenNames } from "../live/catalog";
import { openQuery } from "../query/state";
import { freeName, quoteName } from "../sql";
import { submitting } from "../ui/action";
import { Checkbox, Dialog, TextField } from "../ui/controls";
import { Loading, Notices, ProblemBox } from "../ui/messages";
import { suggestionsFor } from "./suggestions";

interface Request {
  file: File;
  name: string;
  asTable: boolean;
  time: string;
  /** As in "date_order=dmy delimiter=;". */
  options: string;
}

interface Loaded extends Noticed {
  kind: "stream" | "table";
  row_count: number;
  time?: string;
}

/** The upload that has a dialog: it is being sent, or waits for the user. */
const pending = signal<{ request: Request; sending?: AbortController; problem?: Problem } | null>(
  null,
);

const report = signal<{ request: Request; loaded: Loaded } | null>(null);

function nameFor(file: File): string {
  const [stem = ""] = file.name.toLowerCase().replace(/^\.+/, "").split(".");
  const plain = stem
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\p{L}\p{N}]+/gu, "_");
  const name = plain.replace(/^_|_$/g, "").slice(0, 50);
  return freeName(
    /^\p{L}/u.test(name) ? name : `file_${name}`.replace(/_$/, ""),
    takenNames.peek(),
  );
}

/** A value may be in single quotes, and a hint's own spelling, with --with, is taken too. */
function parametersOf({ file, asTable, time, options }: Request): string {
  const given = [...options.matchAll(/(?!--with\s)([^\s=,]+)(?:\s*=\s*(?:'([^']*)'|(\S*)))?/g)];
  const pairs = [
    ["file", file.name],
    ...(asTable ? [["as", "table"]] : []),
    ...(time.trim() === "" ? [] : [["time", time.trim()]]),
    ...given.map(([, name = "", quoted, plain]) => [name, quoted ?? plain ?? ""]),
  ];
  return pairs.map((pair) => pair.map(encodeURIComponent).join("=")).join("&");
}

/** A server hangs up on a body that is too long, and the browser may then hide its answer. */
function explain(problem: Problem): Problem {
  return problem === UNREACHABLE
    ? {
        ...problem,
        message: "the file could not be read, or the server hung up before it had all of it",
        hint: "drop a file, not a folder; it can have 64 MB, or what --max-message allows",
      }
    : problem;
}

async function send(request: Request): Promise<void> {
  const sending = new AbortController();
  pending.value = { request, sending };
  try {
    const path = `v1/upload/${encodeURIComponent(request.name)}?${parametersOf(request)}`;
    const response = await post(path, request.file, { signal: sending.signal });
    const loaded = (await response.json()) as Loaded;
    await noteChange();
    pending.value = null;
    report.value = { request, loaded };
    openQuery(`SELECT * FROM ${quoteName(request.name)}`);
  } catch (error) {
    pending.value = sending.signal.aborted ? null : { request, problem: explain(problemOf(error)) };
  }
}

export function upload(file: File | undefined): void {
  if (file !== undefined && pending.peek()?.sending === undefined) {
    void send({ file, name: nameFor(file), asTable: false, time: "", options: "" });
  }
}

function OptionsForm(props: {
  request: Request;
  problem?: Problem;
  onCancel: () => void;
}): JSX.Element {
  const [request, setRequest] = useState(props.request);
  const change = (part: Partial<Request>): void => setRequest({ ...request, ...part });
  return (
    <form class="form" onSubmit={submitting(() => void send(request))}>
      <ProblemBox problem={props.problem ?? null} />
      <div class="fields">
        <TextField
          label="Name"
          value={request.name}
          onChange={(name) => change({ name })}
          isRequired
        />
        <TextField
          label="Time column"
          value={request.time}
          placeholder="found by itself"
          onChange={(time) => change({ time })}
        />
      </div>
      <TextField
        label="Options"
        value={request.options}
        placeholder="date_order=dmy delimiter=; header=false"
        onChange={(options) => change({ options })}
      />
      <Checkbox
        label="Load it as a table, even if it has a time"
        value={request.asTable}
        onChange={(asTable) => change({ asTable })}
      />
      <div class="buttons">
        <button type="button" onClick={props.onCancel}>
          Cancel
        </button>
        <button class="primary">Load</button>
      </div>
    </form>
  );
}

function UploadDialog(): JSX.Element | null {
  if (pending.value === null) {
    return null;
  }
  const { request, sending, problem } = pending.value;
  function cancel(): void {
    sending?.abort();
    pending.value = null;
  }
  return (
    <Dialog key={sending === undefined} title={`Load ${request.file.name}`} onClose={cancel}>
      {sending === undefined ? (
        <OptionsForm request={request} problem={problem} onCancel={cancel} />
      ) : (
        <>
          <Loading what={`Reading ${bytes(request.file.size)}…`} />
          <div class="buttons">
            <button onClick={cancel}>Cancel</button>
          </div>
        </>
      )}
    </Dialog>
  );
}

/** Takes files for the whole window, before the editor could paste one in. */
export function DropTarget(): JSX.Element {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    function listen(
      type: "dragover" | "dragleave" | "drop",
      handle: (event: DragEvent) => void,
    ): void {
      const listener = (event: DragEvent): void => {
        if (event.dataTransfer?.types.includes("Files")) {
          event.preventDefault();
          event.stopPropagation();
          handle(event);
        }
      };
      window.addEventListener(type, listener, { capture: true, signal: listening.signal });
    }
    listen("dragover", () => setOver(true));
    listen("dragleave", (event) => setOver(event.relatedTarget !== null));
    listen("drop", (event) => {
      setOver(false);
      upload(event.dataTransfer?.files[0]);
    });
    return () => listening.abort();
  }, []);
  return (
    <>
      {isOver && <div class="drop-veil">Drop one file to query it</div>}
      <UploadDialog />
    </>
  );
}

/** What the last upload made, and some queries to try on it. */
export function UploadReport(): JSX.Element | null {
  const relation = ownRelations.value.find((each) => each.name === report.value?.request.name);
  if (report.value === null || relation === undefined) {
    return null;
  }
  const { request, loaded } = report.value;
  return (
    <section class="upload-report" aria-label="The uploaded file">
      <div class="heading">
        <p role="status">
          {request.file.name} is now the {loaded.kind} <b>{relation.name}</b>, with{" "}
          {counted(loaded.row_count, "row")}
          {loaded.time !== undefined && ` in order of ${loaded.time}`}.{" "}
          <button
            class="link"
            onClick={() =>
              (pending.value = { request: { ...request, name: nameFor(request.file) } })
            }
          >
            Load it differently
          </button>
        </p>
        <button class="icon" aria-label="Dismiss" onClick={() => (report.value = null)}>
          ✕
        </button>
      </div>
      <Notices notices={loaded.notices} total={loaded.notice_count} />
      <div class="suggestions">
        {suggestionsFor(relation, loaded.time, loaded.row_count).map(({ title, sql, shownAs }) => (
          <button key={title} onClick={() => openQuery(sql, shownAs)}>
            {title}
          </button>
        ))}
      </div>
    </section>
  );
}
