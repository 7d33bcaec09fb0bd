import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { overview } from "../live/server";
import { SaveView } from "../query/save-view";
import { openQuery } from "../query/state";
import { Code } from "../ui/code";
import { Switch, named } from "../ui/controls";
import { AggregateForm, FilterForm, JoinForm, WindowForm } from "./step-forms";
import type { Base } from "./steps";

const FORMS = { Filter: FilterForm, Window: WindowForm, Aggregate: AggregateForm, Join: JoinForm };
type StepKind = keyof typeof FORMS;

const SUFFIXES: Record<StepKind, string> = {
  Filter: "filtered",
  Window: "recent",
  Aggregate: "totals",
  Join: "joined",
};

/** `query` gives the box's rows, and `name` is what a view of them would be called after. */
export function NextStep(props: { query: string; name: string; base: Base }): JSX.Element {
  const [kind, setKind] = useState<StepKind>("Filter");
  const [saved, setSaved] = useState<string | null>(null);
  const Form = FORMS[kind];

  function offer(step: string): JSX.Element {
    const sql = `${props.query}\n${step}`;
    return (
      <>
        <Code sql={sql} label="The new query" />
        <div class="buttons">
          <button onClick={() => openQuery(sql)}>Open in the editor</button>
          <button
            class="primary"
            disabled={overview.value.isReadOnly}
            onClick={() => setSaved(sql)}
          >
            Add as a box
          </button>
        </div>
      </>
    );
  }

  return (
    <section class="form">
      <h3>Next step</h3>
      <Switch<StepKind>
        label="Kind of step"
        value={kind}
        options={named(Object.keys(FORMS) as StepKind[])}
        onChange={setKind}
      />
      <Form base={props.base}>{offer}</Form>
      {saved !== null && (
        <SaveView
          query={saved}
          stem={`${props.name}_${SUFFIXES[kind]}`}
          onClose={() => setSaved(null)}
        />
      )}
    </section>
  );
}
