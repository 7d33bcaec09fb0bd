/* The SQL standard's views. Unlike PostgreSQL's, they list materialized views too. */
#include "engine/system/tables.h"

const SystemRelation INFORMATION_VIEWS[] = {
    {"information_schema.schemata",
     .query = "SELECT database AS catalog_name, nspname AS schema_name, role AS schema_owner "
              "FROM pg_catalog.pg_namespace, pg_catalog.weir_session"},
    {"information_schema.tables",
     .query = "SELECT database AS table_catalog, schema::regnamespace::text AS table_schema, "
              "name AS table_name, "
              "CASE WHEN kind IN ('table', 'stream') THEN 'BASE TABLE' "
              "ELSE upper(kind) END AS table_type, "
              "CASE WHEN kind IN ('table', 'stream') AND schema = 2200 THEN 'YES' "
              "ELSE 'NO' END AS is_insertable_into, 'NO'::text AS is_typed "
              "FROM pg_catalog.weir_relations, pg_catalog.weir_session WHERE kind <> 'index'"},
    {"information_schema.views",
     .query = "SELECT database AS table_catalog, schema::regnamespace::text AS table_schema, "
              "name AS table_name, "
              "query || ';' AS view_definition, 'NONE'::text AS check_option, 'NO'::text AS "
              "is_updatable, 'NO'::text AS is_insertable_into "
              "FROM pg_catalog.weir_relations, pg_catalog.weir_session WHERE kind = 'view'"},
    {"information_schema.columns",
     .query = "SELECT database AS table_catalog, r.schema::regnamespace::text AS table_schema, "
              "r.name AS table_name, c.name AS column_name, "
              "position::integer AS ordinal_position, "
              "CASE WHEN NOT is_computed THEN expression END AS column_default, "
              "CASE WHEN is_not_null THEN 'NO' ELSE 'YES' END AS is_nullable, "
              "CASE WHEN element <> 0 THEN 'ARRAY' ELSE type::regtype::text END AS data_type, "
              "CASE WHEN t.name = 'varchar' THEN modifier - 4 END AS character_maximum_length, "
              "CASE t.name WHEN 'numeric' THEN (nullif(modifier, -1) - 4) >> 16 "
              "WHEN 'float4' THEN 24 WHEN 'float8' THEN 53 WHEN 'int2' THEN 16 "
              "WHEN 'int4' THEN 32 WHEN 'int8' THEN 64 END AS numeric_precision, "
              "CASE WHEN t.name = 'numeric' THEN 10 "
              "WHEN t.name ~ '^(int|float)[248]' THEN 2 END AS numeric_precision_radix, "
              "CASE WHEN t.name = 'numeric' THEN (nullif(modifier, -1) - 4) & 65535 "
              "WHEN t.name ~ '^int[248]' THEN 0 END AS numeric_scale, "
              "CASE WHEN t.name = 'date' THEN 0 WHEN category IN ('D', 'T') THEN "
              "coalesce(nullif(modifier, -1), 6) END AS datetime_precision, "
              "NULL::text AS collation_name, NULL::text AS domain_name, "
              "database AS udt_catalog, 'pg_catalog'::text AS udt_schema, "
              "t.name AS udt_name, 'NO'::text AS is_identity, NULL::text AS identity_generation, "
              "CASE WHEN is_computed THEN 'ALWAYS' ELSE 'NEVER' END AS is_generated, "
              "CASE WHEN is_computed THEN expression END AS generation_expression, "
              "CASE WHEN r.kind = 'table' AND r.schema = 2200 THEN 'YES' "
              "ELSE 'NO' END AS is_updatable "
              "FROM pg_catalog.weir_relations r "
              "JOIN pg_catalog.weir_columns c ON c.relation = r.oid "
              "JOIN pg_catalog.weir_types t ON t.oid = c.type, pg_catalog.weir_session "
              "WHERE r.kind <> 'index' "
              "ORDER BY table_schema, table_name, ordinal_position"},
    {"information_schema.table_constraints",
     .query = "SELECT database AS constraint_catalog, 'public'::text AS constraint_schema, "
              "k.name AS constraint_name, "
              "database AS table_catalog, 'public'::text AS table_schema, "
              "t.name AS table_name, 'PRIMARY KEY'::text AS constraint_type, 'NO'::text AS "
              "is_deferrable, 'NO'::text AS initially_deferred, 'YES'::text AS enforced "
              "FROM pg_catalog.weir_relations k "
              "JOIN pg_catalog.weir_relations t ON t.oid = k.indexed, pg_catalog.weir_session "
              "WHERE k.is_primary_key"},
    {"information_schema.key_column_usage",
     .query = "SELECT database AS constraint_catalog, 'public'::text AS constraint_schema, "
              "k.name AS constraint_name, "
              "database AS table_catalog, 'public'::text AS table_schema, t.name AS table_name, "
              "c.name AS column_name, position::integer AS ordinal_position, "
              "NULL::integer AS position_in_unique_constraint "
              "FROM pg_catalog.weir_relations k "
              "JOIN pg_catalog.weir_relations t ON t.oid = k.indexed "
              "JOIN pg_catalog.weir_columns c ON c.relation = k.oid, pg_catalog.weir_session "
              "WHERE k.is_primary_key"},
    {"information_schema.constraint_column_usage",
     .query = "SELECT table_catalog, table_schema, table_name, column_name, constraint_catalog, "
              "constraint_schema, constraint_name "
              "FROM information_schema.key_column_usage"},
    {"information_schema.referential_constraints",
     .columns = "constraint_catalog text, constraint_schema text, constraint_name text, "
                "unique_constraint_catalog text, unique_constraint_schema text, "
                "unique_constraint_name text, match_option text, update_rule text, "
                "delete_rule text"},
    {"information_schema.routines",
     .query = "SELECT database AS specific_catalog, 'public'::text AS specific_schema, "
              "name || '_' || oid AS specific_name, "
              "database AS routine_catalog, 'public'::text AS routine_schema, "
              "name AS routine_name, nullif(upper(kind), 'AGGREGATE') AS routine_type, "
              "result_type::regtype::text AS data_type, statement AS routine_definition, "
              "upper(language) AS external_language "
              "FROM pg_catalog.weir_functions, pg_catalog.weir_session"},
    {0},
};
