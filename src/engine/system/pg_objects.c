/*
 * PostgreSQL's catalogs of what a user has made, with the columns that its clients read.
 *
 * A stream is a table whose access method is "stream". The one role, number 10, owns everything.
 * The constraint of a primary key has the number after that of its index.
 */
#include "engine/system/tables.h"

const SystemRelation CATALOG_VIEWS[] = {
    {"pg_catalog.pg_class",
     .query = "SELECT oid, name AS relname, schema AS relnamespace, 0::oid AS reltype, "
              "0::oid AS reloftype, "
              "10::oid AS relowner, (CASE kind WHEN 'view' THEN 0 WHEN 'stream' THEN 3 "
              "WHEN 'index' THEN 405 ELSE 2 END)::oid AS relam, "
              "0::oid AS relfilenode, "
              "0::oid AS reltablespace, (stored_bytes / 8192)::integer AS relpages, "
              "stored_rows::real AS reltuples, 0 AS relallvisible, 0::oid AS reltoastrelid, "
              "has_index AS relhasindex, false AS relisshared, 'p'::text AS relpersistence, "
              "CASE kind WHEN 'view' THEN 'v' WHEN 'materialized view' THEN 'm' "
              "WHEN 'index' THEN 'i' ELSE 'r' END AS relkind, "
              "0::smallint AS relchecks, false AS relhasrules, false AS relhastriggers, "
              "false AS relhassubclass, false AS relrowsecurity, false AS relforcerowsecurity, "
              "true AS relispopulated, "
              "CASE WHEN kind = 'index' OR schema = 11 THEN 'n' ELSE 'd' END AS relreplident, "
              "false AS relispartition, NULL::text[] AS relacl, NULL::text[] AS reloptions, "
              "NULL::text AS relpartbound "
              "FROM pg_catalog.weir_relations"},
    {"pg_catalog.pg_attribute",
     .query = "SELECT relation AS attrelid, c.name AS attname, type AS atttypid, "
              "-1 AS attstattarget, t.length AS attlen, "
              "position AS attnum, (t.element <> 0)::integer AS attndims, modifier AS atttypmod, "
              "t.length BETWEEN 1 AND 8 AS attbyval, "
              "CASE WHEN t.length < 0 THEN 'x' "
              "ELSE 'p' END AS attstorage, ''::text AS attcompression, "
              "is_not_null AS attnotnull, expression IS NOT NULL AS atthasdef, "
              "false AS atthasmissing, ''::text AS attidentity, "
              "CASE WHEN is_computed THEN 's' ELSE '' END AS attgenerated, "
              "false AS attisdropped, true AS attislocal, "
              "0 AS attinhcount, (100 * t.is_text::integer)::oid AS attcollation, "
              "NULL::text[] AS attacl, NULL::text[] AS attoptions, NULL::text[] AS attfdwoptions "
              "FROM pg_catalog.weir_columns c JOIN pg_catalog.weir_types t ON t.oid = c.type "
              "ORDER BY attrelid, attnum"},
    {"pg_catalog.pg_attrdef",
     .query = "SELECT 0::oid AS oid, relation AS adrelid, position AS adnum, expression AS adbin "
              "FROM pg_catalog.weir_columns WHERE expression IS NOT NULL"},
    {"pg_catalog.pg_index",
     .query = "SELECT oid AS indexrelid, indexed AS indrelid, "
              "cardinality(key)::smallint AS indnatts, "
              "cardinality(key)::smallint AS indnkeyatts, is_primary_key AS indisunique, "
              "false AS indnullsnotdistinct, is_primary_key AS indisprimary, "
              "false AS indisexclusion, true AS indimmediate, false AS indisclustered, "
              "true AS indisvalid, true AS indisready, true AS indislive, "
              "false AS indisreplident, key::int2vector AS indkey, "
              "zeros::oidvector AS indcollation, zeros::oidvector AS indclass, "
              "zeros::int2vector AS indoption, NULL::text AS indexprs, NULL::text AS indpred "
              "FROM (SELECT *, string_to_array(rtrim(repeat('0 ', cardinality(key))), ' ') AS "
              "zeros FROM pg_catalog.weir_relations WHERE kind = 'index')"},
    {"pg_catalog.pg_constraint",
     .query = "SELECT (oid + 1)::oid AS oid, name AS conname, "
              "schema AS connamespace, 'p'::text AS contype, false AS condeferrable, "
              "false AS condeferred, true AS convalidated, indexed AS conrelid, "
              "0::oid AS contypid, oid AS conindid, 0::oid AS conparentid, "
              "0::oid AS confrelid, ' '::text AS confupdtype, ' '::text AS confdeltype, ' "
              "'::text AS confmatchtype, "
              "true AS conislocal, 0 AS coninhcount, true AS connoinherit, key AS conkey, "
              "NULL::smallint[] AS confkey, NULL::text AS conbin "
              "FROM pg_catalog.weir_relations WHERE is_primary_key"},
    {"pg_catalog.pg_type",
     .query = "SELECT oid, name AS typname, 11::oid AS typnamespace, 10::oid AS typowner, "
              "length AS typlen, length BETWEEN 1 AND 8 AS typbyval, "
              "(CASE WHEN category IN ('P', 'X') THEN 'p' ELSE 'b' END)::\"char\" AS typtype, "
              "category AS typcategory, false AS typispreferred, "
              "true AS typisdefined, ','::\"char\" AS typdelim, 0::oid AS typrelid, "
              "element AS typelem, "
              "array_type AS typarray, (CASE WHEN element <> 0 THEN 'array_in' "
              "ELSE '0' END)::regproc AS typinput, (CASE WHEN element <> 0 THEN 'array_recv' "
              "ELSE '0' END)::regproc AS typreceive, "
              "CASE WHEN length < 0 THEN 'x' ELSE 'p' END AS typstorage, false AS typnotnull, "
              "0::oid AS typbasetype, -1 AS typtypmod, "
              "0 AS typndims, (100 * is_text::integer)::oid AS typcollation, "
              "NULL::text AS typdefault, NULL::text[] AS typacl "
              "FROM pg_catalog.weir_types"},
    {"pg_catalog.pg_proc",
     .query = "SELECT oid, name AS proname, 2200::oid AS pronamespace, "
              "10::oid AS proowner, (CASE language WHEN 'c' THEN 13 "
              "ELSE 14 END)::oid AS prolang, "
              "0::oid AS provariadic, left(kind, 1) AS prokind, false AS prosecdef, "
              "false AS proleakproof, is_strict AS proisstrict, false AS proretset, "
              "CASE WHEN is_volatile THEN 'v' "
              "ELSE 'i' END AS provolatile, 's'::text AS proparallel, "
              "cardinality(parameter_types)::smallint AS pronargs, "
              "0::smallint AS pronargdefaults, result_type AS prorettype, "
              "parameter_types::oidvector AS proargtypes, NULL::oid[] AS proallargtypes, "
              "NULL::text[] AS proargmodes, parameter_names AS proargnames, "
              "coalesce(statement, name) AS prosrc, NULL::text AS probin, "
              "NULL::text[] AS proconfig, NULL::text[] AS proacl "
              "FROM pg_catalog.weir_functions"},
    {"pg_catalog.pg_tables",
     .query = "SELECT schema::regnamespace::text AS schemaname, name AS tablename, "
              "current_user AS tableowner, NULL::text AS tablespace, has_index AS hasindexes, "
              "false AS hasrules, false AS hastriggers, false AS rowsecurity "
              "FROM pg_catalog.weir_relations WHERE kind IN ('table', 'stream')"},
    {"pg_catalog.pg_views",
     .query = "SELECT schema::regnamespace::text AS schemaname, name AS viewname, "
              "current_user AS viewowner, query || ';' AS definition "
              "FROM pg_catalog.weir_relations WHERE kind = 'view'"},
    {"pg_catalog.pg_matviews",
     .query = "SELECT 'public'::text AS schemaname, name AS matviewname, "
              "current_user AS matviewowner, NULL::text AS tablespace, has_index AS hasindexes, "
              "true AS ispopulated, query || ';' AS definition "
              "FROM pg_catalog.weir_relations WHERE kind = 'materialized view'"},
    {"pg_catalog.pg_indexes",
     .query = "SELECT 'public'::text AS schemaname, t.name AS tablename, i.name AS indexname, "
              "NULL::text AS tablespace, pg_get_indexdef(i.oid) AS indexdef "
              "FROM pg_catalog.weir_relations i "
              "JOIN pg_catalog.weir_relations t ON t.oid = i.indexed"},
    {0},
};
