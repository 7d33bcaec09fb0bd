import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { overview } from "../live/server";
import { queryOf } from "../sql";
import { UploadReport } from "../start/upload";
import { Empty } from "../ui/messages";
import { Editor, runEditor } from "./editor";
import { Output } from "./output";
import { SaveView } from "./save-view";
import { Sidebar } from "./sidebar";
import { draft, launch } from "./state";

const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

function Controls(): JSX.Element {
  const [saved, setSaved] = useState<string | null>(null);
  const run = launch.value?.run;
  const head = useComputed(() => launch.value?.run.picture.value?.head).value;
  const isReadOnly = useComputed(() => overview.value.isReadOnly).value;
  const query = head === undefined ? "" : queryOf(head.sql);
  const isEdited = useComputed(() => launch.value?.text.trim() !== draft.value.trim()).value;
  const isQuery = /^(\(|(select|from|with|table|values|[idr]stream|ever)\b)/i.test(query);
  return (
    <div class="toolbar">
      <button class="primary" aria-keyshortcuts="Control+Enter" onClick={() => runEditor()}>
        Run <kbd aria-hidden>{MODIFIER} ↵</kbd>
      </button>
      <button
        title="Answer once, from what is stored"
        aria-keyshortcuts="Control+Shift+Enter"
        onClick={() => runEditor(true)}
      >
        Run once
      </button>
      <button aria-disabled={run?.isActive !== true} onClick={() => run?.stop()}>
        Stop
      </button>
      <div class="toolbar-end">
        <button
          disabled={!isQuery || isEdited || isReadOnly}
          title={isQuery && !isEdited ? undefined : "Run the query first"}
          onClick={() => setSaved(query)}
        >
          Save as a view
        </button>
      </div>
      {saved !== null && <SaveView query={saved} stem="my_view" onClose={() => setSaved(null)} />}
    </div>
  );
}

export function QueryPage(): JSX.Element {
  const current = launch.value;
  return (
    <div class="query-page">
      <h1 class="unseen">Query</h1>
      <div class="workbench">
        <UploadReport />
        <section class="composer" aria-label="Editor">
          <Editor />
          <Controls />
        </section>
        {current === null ? (
          <section class="output" aria-label="Output">
            <Empty title="Write a query and run it">
              Its result stays current as rows arrive, change and expire. A name in the catalog
              shows that stream, table or view.
            </Empty>
          </section>
        ) : (
          <Output key={current.number} launch={current} />
        )}
      </div>
      <Sidebar />
    </div>
  );
}
