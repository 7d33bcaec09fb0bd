import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type Answer, runSql } from "../api/http";
import { noteChange, ownRelations, takenNames } from "../live/catalog";
import { addressOf } from "../shell/route";
import { freeName, quoteName } from "../sql";
import { submitting, useAction } from "../ui/action";
import { Code } from "../ui/code";
import { Checkbox, Dialog, TextField } from "../ui/controls";
import { Notices, ProblemBox } from "../ui/messages";

interface SaveViewProps {
  query: string;
  /** The name to suggest. */
  stem: string;
  onClose: () => void;
}

function Saved(props: {
  name: string;
  isRunning: boolean;
  answer: Answer;
  onClose: () => void;
}): JSX.Element {
  return (
    <div class="form">
      <p role="status">
        The view <b>{props.name}</b> {props.isRunning ? "is running" : "is saved"}.
      </p>
      <Notices notices={props.answer.notices} total={props.answer.notice_count} />
      <div class="buttons">
        {props.isRunning && (
          <a class="button" href={addressOf("network", props.name)} onClick={props.onClose}>
            Show it in the network
          </a>
        )}
        <button class="primary" ref={(button) => button?.focus()} onClick={props.onClose}>
          Close
        </button>
      </div>
    </div>
  );
}

export function SaveView({ query, stem, onClose }: SaveViewProps): JSX.Element {
  const [typed, setTyped] = useState(() => freeName(stem, takenNames.peek()));
  const [isRunning, setRunning] = useState(true);
  const [answer, setAnswer] = useState<Answer | null>(null);
  const action = useAction();

  const name = typed.trim();
  const kind = isRunning ? "materialized view" : "view";
  const replaces = ownRelations.value.some((each) => each.name === name && each.kind === kind);
  const verb = `CREATE ${replaces ? "OR REPLACE " : ""}${kind.toUpperCase()}`;
  const sql = `${verb} ${quoteName(name)} AS\n${query}`;

  async function save(): Promise<void> {
    setAnswer(await runSql(sql));
    await noteChange();
  }

  return (
    <Dialog title="Save as a view" onClose={onClose}>
      {answer !== null ? (
        <Saved name={name} isRunning={isRunning} answer={answer} onClose={onClose} />
      ) : (
        <form class="form" onSubmit={submitting(() => action.perform(save))}>
          <TextField label="Name" value={typed} onChange={setTyped} isRequired />
          <Checkbox
            label="Keep it running on the server (materialized)"
            value={isRunning}
            onChange={setRunning}
          />
          <Code sql={sql} label="The statement" />
          <ProblemBox problem={action.problem} />
          <div class="buttons">
            <button type="button" onClick={onClose}>
              Cancel
            </button>
            <button class="primary" aria-busy={action.isBusy}>
              {replaces ? "Replace the view" : "Save"}
            </button>
          </div>
        </form>
      )}
    </Dialog>
  );
}
