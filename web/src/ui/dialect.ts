// Weir's SQL, as far as colouring and completing it needs.
import { SQLDialect } from "@codemirror/lang-sql";

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

export const KEYWORDS = words(`
  select from where group by having order limit offset as distinct on using join left right full
  inner outer cross lateral asof union intersect except all with values table and or not in is
  between like ilike exists case when then else end cast asc desc nulls over partition filter
  create replace materialized view stream sink rule index function drop alter add column cascade
  restart reset insert into update set delete truncate returning conflict copy begin commit rollback
  primary key default explain analyze describe show subscribe heartbeat at checkpoint if to send call
  after clear istream dstream rstream ever range rows slide unbounded inclusive now refresh every emit
  window close for retain lateness slack per idle timeout events until actual retroactive original
  continue aggregate extend rename demux mux tablesample bernoulli repeatable time
  millisecond milliseconds second seconds minute minutes hour hours day days`);

export const TYPES = words(`
  boolean smallint integer int bigint numeric decimal real float double precision text varchar bytea
  date timestamp timestamptz interval jsonb`);

export const FUNCTIONS = words(`
  count sum avg min max first last median stddev variance approx_percentile approx_count_distinct
  string_agg array_agg jsonb_agg bool_and bool_or row_number rank dense_rank lag lead tumble hop session
  tick coalesce nullif greatest least abs round floor ceil sqrt power ln lower upper length substring
  trim concat split_part regexp_match regexp_replace date_trunc date_bin extract to_char to_timestamp
  generate_series unnest`);

export const WEIR_SQL = SQLDialect.define({
  keywords: KEYWORDS.join(" "),
  types: TYPES.join(" "),
  doubleDollarQuotedStrings: true,
  operatorChars: "+-*/<>=~!@#%^&|?",
  specialVar: "",
});
