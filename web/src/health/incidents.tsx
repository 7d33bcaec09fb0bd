// The latest incidents, each with its record and its cure.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { clock, count } from "../format";
import { keepAsking, overview } from "../live/server";
import { quoteText } from "../sql";
import { type Option, Select, named } from "../ui/controls";
import { Badge, Empty, Hint, Loading } from "../ui/messages";

interface Incident {
  number: number;
  time: string;
  kind: string;
  object: string | null;
  position: string | null;
  message: string;
  record: string | null;
  hint: string | null;
}

interface Tally {
  object: string | null;
  kind: string;
}

const MOST_LISTED = 50;

/** The rows of a query, kept current. Null until its first answer. */
function useAnswer<Row>(sql: string): Row[] | null {
  const [answer, setAnswer] = useState<{ sql: string; rows: Row[] } | null>(null);
  useEffect(
    () => keepAsking({ sql, answer: (rows) => setAnswer({ sql, rows: rows as Row[] }) }),
    [sql],
  );
  return answer?.sql === sql ? answer.rows : null;
}

function incidentsSql(object: string | null, kind: string | null): string {
  const conditions = [
    object === null ? "true" : `object = ${quoteText(object)}`,
    kind === null ? "true" : `kind = ${quoteText(kind)}`,
  ];
  return `SELECT _seq AS number, _time AS time, *, _hint AS hint FROM weir_incidents
    WHERE ${conditions.join(" AND ")} ORDER BY _seq DESC LIMIT ${MOST_LISTED}`;
}

function Entry({ incident }: { incident: Incident }): JSX.Element {
  const { kind, object, position, time, message, record, hint } = incident;
  return (
    <li>
      <div class="heading">
        <Badge tone={kind === "stopped" ? "bad" : "warn"}>{kind}</Badge>
        <b>{object}</b>
        {position !== null && <span class="quiet">{position}</span>}
        <span class="quiet when" title={time}>
          {clock(time)}
        </span>
      </div>
      <p>{message}</p>
      {record !== null && (
        <pre class="code" tabIndex={0} role="group" aria-label="The record">
          {record}
        </pre>
      )}
      <Hint text={hint} />
    </li>
  );
}

function choicesOf(all: string, values: (string | null)[]): Option<string | null>[] {
  return [[null, all], ...named([...new Set(values.filter((value) => value !== null))].sort())];
}

export function Incidents(props: {
  object: string | null;
  onChooseObject: (object: string | null) => void;
}): JSX.Element {
  const { object, onChooseObject } = props;
  const [kind, setKind] = useState<string | null>(null);
  const [frozen, setFrozen] = useState<Incident[] | null>(null);
  const tallies = useAnswer<Tally>("SELECT DISTINCT object, kind FROM weir_incidents") ?? [];
  const latest = useAnswer<Incident>(incidentsSql(object, kind));
  const total = overview.value.incidentCount;
  const incidents = frozen ?? latest;
  useEffect(() => setFrozen(null), [object, kind]);

  if (total === 0) {
    return (
      <Empty title="No incidents">
        A late or malformed row, a failed expression or a stopped query would be listed here.
      </Empty>
    );
  }
  return (
    <>
      <div class="toolbar">
        <Select
          label="Of"
          value={object}
          options={choicesOf("everything", [object, ...tallies.map((tally) => tally.object)])}
          onChange={onChooseObject}
        />
        <Select
          label="Kind"
          value={kind}
          options={choicesOf("any", [kind, ...tallies.map((tally) => tally.kind)])}
          onChange={setKind}
        />
        <div class="toolbar-end">
          <button onClick={() => setFrozen(frozen === null ? latest : null)}>
            {frozen === null ? "Pause" : "Resume"}
          </button>
        </div>
      </div>
      {incidents === null && <Loading what="Loading the incidents…" />}
      {incidents?.length === 0 && <Empty title="None of the latest 1,000 is such" />}
      <ul class="incidents" aria-label="Incidents">
        {incidents?.map((incident) => (
          <Entry key={incident.number} incident={incident} />
        ))}
      </ul>
      {incidents?.length === MOST_LISTED && (
        <p class="thinning">
          The latest {MOST_LISTED} are listed, of {count(total)} in all. The stream weir_incidents
          keeps 1,000.
        </p>
      )}
    </>
  );
}
