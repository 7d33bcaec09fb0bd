/* PostgreSQL's functions on its catalogs and on the session. See also plan/bind/bind_system_call.c.
 */
#include "engine/system/tables.h"

static const SystemFunction FUNCTIONS[] = {
    /* The session */
    {"version", "", "text", "'PostgreSQL ' || current_setting('server_version')"},
    {"current_database", "", "name", "database FROM pg_catalog.weir_session"},
    {"current_user", "", "name", "role FROM pg_catalog.weir_session"},
    {"session_user", "", "name", "role FROM pg_catalog.weir_session"},
    {"pg_backend_pid", "", "integer", "process_id FROM pg_catalog.weir_session"},
    {"current_schema", "", "name", "'public'"},
    {"current_schemas", "boolean", "name[]",
     "CASE WHEN $1 THEN ARRAY['pg_catalog', 'public'] ELSE ARRAY['public'] END"},
    {"current_setting", "text", "text", "current_setting($1, false)"},
    {"current_setting", "text, boolean", "text",
     "coalesce(max(setting), CASE WHEN NOT $2 THEN "
     "raise('42704', 'unrecognized configuration parameter \"' || $1 || '\"') END) "
     "FROM pg_catalog.weir_variables WHERE lower(name) = lower($1)"},
    {"pg_is_in_recovery", "", "boolean", "false"},
    {"getdatabaseencoding", "", "name", "'UTF8'"},
    {"pg_client_encoding", "", "name", "'UTF8'"},
    {"pg_encoding_to_char", "integer", "name", "CASE $1 WHEN 6 THEN 'UTF8' ELSE '' END"},
    {"pg_char_to_encoding", "name", "integer", "CASE upper($1) WHEN 'UTF8' THEN 6 ELSE -1 END"},

    /* Definitions */
    {"format_type", "oid, integer", "text",
     "CASE WHEN $2 IS NULL OR $2 < 0 THEN $1::regtype::text ELSE "
     "regexp_replace($1::regtype::text, '^(timestamp|numeric|character varying|character)', "
     "'\\1(' || CASE WHEN $1::regtype::text LIKE 'numeric%' THEN (($2 - 4) >> 16) || ',' "
     "|| (($2 - 4) & 65535) WHEN $1::regtype::text LIKE 'character%' THEN ($2 - 4)::text "
     "ELSE $2::text END || ')') END"},
    {"parse_ident", "text", "text[]",
     "array_agg(coalesce(replace(part[1], '\"\"', '\"'), lower(part[2])) ORDER BY position) "
     "FROM regexp_matches($1, '\"((?:[^\"]|\"\")+)\"|([^\".\\s]+)', 'g') "
     "WITH ORDINALITY AS parts (part, position)"},
    {"oidvectortypes", "oidvector", "text", "array_to_string($1::regtype[], ', ')"},
    {"pg_get_userbyid", "oid", "name",
     "CASE $1 WHEN 10 THEN role ELSE 'unknown (OID=' || $1 || ')' END "
     "FROM pg_catalog.weir_session"},
    {"pg_get_expr", "text, oid", "text", "$1"},
    {"pg_get_expr", "text, oid, boolean", "text", "$1"},
    {"pg_get_viewdef", "regclass", "text",
     "' ' || query || ';' FROM pg_catalog.weir_relations WHERE oid = $1"},
    {"pg_get_viewdef", "regclass, text", "text", "pg_get_viewdef($1)"},
    {"pg_get_indexdef", "regclass", "text",
     "'CREATE ' || CASE WHEN is_primary_key THEN 'UNIQUE ' ELSE '' END || 'INDEX ' "
     "|| quote_ident(name) || ' ON public.' || indexed::regclass || ' USING hash (' "
     "|| (SELECT string_agg(quote_ident(name), ', ' ORDER BY position) "
     "FROM pg_catalog.weir_columns WHERE relation = r.oid) || ')' "
     "FROM pg_catalog.weir_relations r WHERE oid = $1 AND kind = 'index'"},
    {"pg_get_indexdef", "regclass, integer, boolean", "text",
     "CASE $2 WHEN 0 THEN pg_get_indexdef($1) ELSE (SELECT quote_ident(name) "
     "FROM pg_catalog.weir_columns WHERE relation = $1 AND position = $2) END"},
    {"pg_get_constraintdef", "oid", "text",
     "'PRIMARY KEY (' || (SELECT string_agg(quote_ident(name), ', ' ORDER BY position) "
     "FROM pg_catalog.weir_columns WHERE relation = r.oid) || ')' "
     "FROM pg_catalog.weir_relations r WHERE oid + 1 = $1 AND is_primary_key"},
    {"pg_get_constraintdef", "oid, boolean", "text", "pg_get_constraintdef($1)"},
    {"pg_get_function_arguments", "regproc", "text",
     "parameters FROM pg_catalog.weir_functions WHERE oid = $1"},
    {"pg_get_function_identity_arguments", "regproc", "text", "pg_get_function_arguments($1)"},
    {"pg_get_function_result", "regproc", "text",
     "result_type::regtype::text FROM pg_catalog.weir_functions WHERE oid = $1"},
    {"pg_get_functiondef", "regproc", "text",
     "statement FROM pg_catalog.weir_functions WHERE oid = $1"},

    /* Sizes, which are those in memory */
    {"pg_relation_size", "regclass", "bigint",
     "stored_bytes FROM pg_catalog.weir_relations WHERE oid = $1"},
    {"pg_table_size", "regclass", "bigint", "pg_relation_size($1)"},
    {"pg_total_relation_size", "regclass", "bigint", "pg_relation_size($1)"},
    {"pg_database_size", "text", "bigint", "sum(stored_bytes) FROM pg_catalog.weir_relations"},
    {"pg_size_pretty", "numeric", "text",
     "CASE WHEN abs($1) < 10240 THEN $1 || ' bytes' "
     "WHEN abs($1) < 10239.5 * 1024 THEN round($1 / 1024) || ' kB' "
     "WHEN abs($1) < 10239.5 * 1048576 THEN round($1 / 1048576) || ' MB' "
     "WHEN abs($1) < 10239.5 * 1073741824 THEN round($1 / 1073741824) || ' GB' "
     "WHEN abs($1) < 10239.5 * 1099511627776 THEN round($1 / 1099511627776) || ' TB' "
     "ELSE round($1 / 1125899906842624) || ' PB' END"},

    /* Only information_schema is not searched for a name without a schema. */
    {"pg_table_is_visible", "oid", "boolean",
     "schema <> 'information_schema'::regnamespace FROM pg_catalog.weir_relations WHERE oid = $1"},
    {"pg_collation_is_visible", "oid", "boolean", "true"},
    {"pg_function_is_visible", "oid", "boolean", "true"},
    {"pg_operator_is_visible", "oid", "boolean", "true"},
    {"pg_statistics_obj_is_visible", "oid", "boolean", "true"},
    {"pg_type_is_visible", "oid", "boolean", "true"},

    /* A user may do everything, or else only read. */
    {"weir_allows", "text", "boolean",
     "NOT is_read_only OR $1 ~* '(^|,) *(select|connect|usage|execute|member) *(,|$)' "
     "FROM pg_catalog.weir_session"},
    {"has_any_column_privilege", "regclass, text", "boolean",
     "weir_allows($2) WHERE $1 IS NOT NULL"},
    {"has_any_column_privilege", "text, regclass, text", "boolean",
     "weir_allows($3) WHERE $2 IS NOT NULL"},
    {"has_column_privilege", "regclass, text, text", "boolean",
     "weir_allows($3) WHERE $1 IS NOT NULL"},
    {"has_column_privilege", "text, regclass, text, text", "boolean",
     "weir_allows($4) WHERE $2 IS NOT NULL"},
    {"has_database_privilege", "text, text", "boolean", "weir_allows($2) WHERE $1 IS NOT NULL"},
    {"has_database_privilege", "text, text, text", "boolean",
     "weir_allows($3) WHERE $2 IS NOT NULL"},
    {"has_function_privilege", "text, text", "boolean", "weir_allows($2) WHERE $1 IS NOT NULL"},
    {"has_function_privilege", "text, text, text", "boolean",
     "weir_allows($3) WHERE $2 IS NOT NULL"},
    {"has_schema_privilege", "regnamespace, text", "boolean",
     "weir_allows($2) WHERE $1 IS NOT NULL"},
    {"has_schema_privilege", "text, regnamespace, text", "boolean",
     "weir_allows($3) WHERE $2 IS NOT NULL"},
    {"has_table_privilege", "regclass, text", "boolean", "weir_allows($2) WHERE $1 IS NOT NULL"},
    {"has_table_privilege", "text, regclass, text", "boolean",
     "weir_allows($3) WHERE $2 IS NOT NULL"},
    {"pg_has_role", "text, text", "boolean", "weir_allows($2) WHERE $1 IS NOT NULL"},
    {"pg_has_role", "text, text, text", "boolean", "weir_allows($3) WHERE $2 IS NOT NULL"},

    /* What Weir does not have */
    {"col_description", "regclass, integer", "text", "NULL"},
    {"obj_description", "oid", "text", "NULL"},
    {"obj_description", "oid, name", "text", "NULL"},
    {"shobj_description", "oid, name", "text", "NULL"},
    {"pg_get_function_sqlbody", "oid", "text", "NULL"},
    {"pg_get_partkeydef", "oid", "text", "NULL"},
    {"pg_get_ruledef", "oid", "text", "NULL"},
    {"pg_get_ruledef", "oid, boolean", "text", "NULL"},
    {"pg_get_serial_sequence", "text, text", "text", "NULL"},
    {"pg_get_statisticsobjdef_columns", "oid", "text", "NULL"},
    {"pg_get_triggerdef", "oid", "text", "NULL"},
    {"pg_get_triggerdef", "oid, boolean", "text", "NULL"},
    {"pg_relation_is_publishable", "regclass", "boolean", "false"},
    {"pg_tablespace_location", "oid", "text", "''"},
};

static size_t count_parameters(const SystemFunction *function)
{
    size_t count = function->parameters[0] != '\0';
    for (const char *next = function->parameters; *next != '\0'; next++) {
        count += *next == ',';
    }
    return count;
}

const SystemFunction *system_function_find(const char *name, size_t parameter_count)
{
    for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
        if (strcmp(FUNCTIONS[i].name, name) == 0 &&
            count_parameters(&FUNCTIONS[i]) == parameter_count) {
            return &FUNCTIONS[i];
        }
    }
    return NULL;
}
