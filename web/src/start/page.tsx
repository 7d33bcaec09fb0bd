import type { JSX } from "preact";
import { useRef } from "preact/hooks";

import { overview } from "../live/server";
import { addressOf } from "../shell/route";
import { useAction } from "../ui/action";
import { ProblemBox } from "../ui/messages";
import { Demo, hasDemo, startDemo } from "./demo";
import { upload } from "./upload";

function FileCard(): JSX.Element {
  const chooser = useRef<HTMLInputElement>(null);
  return (
    <section class="card offer drop-zone">
      <h2>Drop in a file</h2>
      <p class="quiet">
        CSV, JSON, an access log or a packet capture, compressed or not. Weir finds its columns and
        its time, and you can query it at once.
      </p>
      <button
        class={hasDemo.value ? "" : "primary"}
        disabled={overview.value.isReadOnly}
        onClick={() => chooser.current?.click()}
      >
        Choose a file
      </button>
      <input
        ref={chooser}
        type="file"
        hidden
        onChange={({ currentTarget }) => {
          upload(currentTarget.files?.[0]);
          currentTarget.value = "";
        }}
      />
    </section>
  );
}

function DemoCard(): JSX.Element {
  const action = useAction();
  return (
    <section class="card offer">
      <h2>Start the demo</h2>
      <p class="quiet">
        Live power meters and a table of rates to edit. It adds a stream, two tables, a rule and
        four views to this server, as <code>weir serve --demo</code> does.
      </p>
      <ProblemBox problem={action.problem} />
      <button
        aria-busy={action.isBusy}
        disabled={overview.value.isReadOnly}
        onClick={() => action.perform(startDemo)}
      >
        Start the demo
      </button>
    </section>
  );
}

export function StartPage(): JSX.Element {
  return (
    <div class="start-page">
      {hasDemo.value ? (
        <Demo />
      ) : (
        <div class="welcome">
          <h1>Write a query, and watch it move</h1>
          <p class="lead">
            Weir keeps the answer to a SQL query current as rows arrive, change and expire. Give it
            some data, or go straight to <a href={addressOf("query")}>the editor</a>.
          </p>
        </div>
      )}
      <div class="offers">
        <FileCard />
        {!hasDemo.value && <DemoCard />}
      </div>
      <footer class="quiet">
        Times are in UTC. <a href="console/licenses.txt">Licences of the libraries in this page</a>
      </footer>
    </div>
  );
}
