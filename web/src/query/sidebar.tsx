// The catalog, beside the editor.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { count } from "../format";
import { type Relation, ownRelations } from "../live/catalog";
import { addressOf } from "../shell/route";
import { quoteName } from "../sql";
import { TextField } from "../ui/controls";
import { insertAtCursor } from "./editor";
import { openQuery } from "./state";

const MOST_LISTED = 200;
const FEW = 12;

const GROUPS: [title: string, kinds: Relation["kind"][]][] = [
  ["Streams", ["stream"]],
  ["Tables", ["table"]],
  ["Views", ["materialized view", "view"]],
];

function Entry({ relation }: { relation: Relation }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { name, columns } = relation;
  return (
    <li>
      <div class="entry">
        <button
          class="twisty"
          aria-expanded={isOpen}
          aria-label={`Columns of ${name}`}
          onClick={() => setOpen(!isOpen)}
        />
        <button
          class="name"
          title={`Watch ${name}`}
          onClick={() => openQuery(`SELECT * FROM ${quoteName(name)}`)}
        >
          {name}
        </button>
      </div>
      {isOpen && (
        <ul class="columns">
          {columns.map((column) => (
            <li key={column.name}>
              <button class="name" onClick={() => insertAtCursor(quoteName(column.name))}>
                {column.name}
              </button>
              <small>
                {column.type.replace(/ with(out)? time zone/, (_, out) => (out ? "" : "tz"))}
              </small>
            </li>
          ))}
        </ul>
      )}
    </li>
  );
}

export function Sidebar(): JSX.Element {
  const [filter, setFilter] = useState("");
  const all = ownRelations.value;
  const matching = all.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  const listed = matching.slice(0, MOST_LISTED);
  return (
    <aside class="sidebar" aria-label="Catalog">
      {(all.length > FEW || filter !== "") && (
        <TextField label="Find" value={filter} onChange={setFilter} />
      )}
      {GROUPS.map(([title, kinds]) => {
        const members = listed.filter((relation) => kinds.includes(relation.kind));
        return (
          members.length > 0 && (
            <section key={title}>
              <h2>{title}</h2>
              <ul>
                {members.map((relation) => (
                  <Entry key={relation.name} relation={relation} />
                ))}
              </ul>
            </section>
          )
        );
      })}
      {matching.length > listed.length && (
        <p class="quiet">And {count(matching.length - listed.length)} more.</p>
      )}
      {all.length === 0 && (
        <p class="quiet">
          There are no streams or tables yet. Create one here, drop a file on this page, or{" "}
          <a href={addressOf("start")}>start the demo</a>.
        </p>
      )}
    </aside>
  );
}
