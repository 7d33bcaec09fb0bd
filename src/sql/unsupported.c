#include "sql/unsupported.h"

/* Without a `name`, a feature is called by its phrase. A table ends in an empty entry. */
typedef struct Feature {
    const char *phrase;
    const char *name;
} Feature;

static const Feature statements[] = {
    {"ABORT", NULL},
    {"ALTER", NULL},
    {"ANALYZE", NULL},
    {"BEGIN", NULL},
    {"CALL", NULL},
    {"CLOSE", NULL},
    {"COMMENT", NULL},
    {"COMMIT", NULL},
    {"COPY", NULL},
    {"DEALLOCATE", NULL},
    {"DECLARE", NULL},
    {"DELETE", NULL},
    {"DESCRIBE", NULL},
    {"DROP", NULL},
    {"END", NULL},
    {"EXECUTE", NULL},
    {"FETCH", NULL},
    {"GRANT", NULL},
    {"MERGE", NULL},
    {"PREPARE", NULL},
    {"RESET", NULL},
    {"REVOKE", NULL},
    {"ROLLBACK", NULL},
    {"SAVEPOINT", NULL},
    {"SET", NULL},
    {"SHOW", NULL},
    {"START TRANSACTION", NULL},
    {"TRUNCATE", NULL},
    {"UPDATE", NULL},
    {"VACUUM", NULL},
    {0},
};

static const Feature created_kinds[] = {
    {"AGGREGATE", "CREATE AGGREGATE"},
    {"FUNCTION", "CREATE FUNCTION"},
    {"INDEX", "CREATE INDEX"},
    {"MATERIALIZED", "CREATE MATERIALIZED VIEW"},
    {"RECURSIVE", "CREATE RECURSIVE VIEW"},
    {"RULE", "CREATE RULE"},
    {"SCHEMA", "CREATE SCHEMA"},
    {"SEQUENCE", "CREATE SEQUENCE"},
    {"SINK", "CREATE SINK"},
    {"TEMP", "CREATE TEMPORARY"},
    {"TEMPORARY", "CREATE TEMPORARY"},
    {"TRIGGER", "CREATE TRIGGER"},
    {"TYPE", "CREATE TYPE"},
    {"UNIQUE", "CREATE INDEX"},
    {0},
};

static const Feature explained[] = {
    {"ANALYZE", "EXPLAIN ANALYZE"},
    {"ANALYSE", "EXPLAIN ANALYZE"},
    {"VERBOSE", "EXPLAIN VERBOSE"},
    {"CREATE", "EXPLAIN CREATE"},
    {"( ANALYZE", "EXPLAIN with options"},
    {"( COSTS", "EXPLAIN with options"},
    {"( FORMAT", "EXPLAIN with options"},
    {"( VERBOSE", "EXPLAIN with options"},
    {0},
};

static const Feature column_definitions[] = {
    {"name AS", "a computed column"},
    {"CHECK", NULL},
    {"CONSTRAINT", NULL},
    {"FOREIGN KEY", NULL},
    {"LIKE", "LIKE among columns"},
    {"UNIQUE", NULL},
    {0},
};

static const Feature column_constraints[] = {
    {"AS", "a computed column"},
    {"GENERATED", "a computed column"},
    {"CHECK", NULL},
    {"COLLATE", NULL},
    {"CONSTRAINT", NULL},
    {"DEFAULT", NULL},
    {"REFERENCES", NULL},
    {"UNIQUE", NULL},
    {0},
};

static const Feature input_clauses[] = {
    {"AS", "creating a stream or a table from a query"},
    {"INTERVAL EVENTS", NULL},
    {"RETAIN", NULL},
    {0},
};

static const Feature queries[] = {
    {"EVER (", "EVER"},
    {"FROM", "pipe syntax (a query that starts with FROM)"},
    {"DEFAULT VALUES", NULL},
    {"DELETE FROM", "DELETE"},
    {"INSERT INTO", "INSERT inside another statement"},
    {"UPDATE name", "UPDATE"},
    {0},
};

static const Feature clauses[] = {
    {"LEFT", "LEFT JOIN"},
    {"RIGHT", "RIGHT JOIN"},
    {"FULL", "FULL JOIN"},
    {"ASOF JOIN", NULL},
    {"ASOF LEFT", "ASOF JOIN"},
    {"CONTINUE name", "CONTINUE"},
    {"CONTINUE string", "CONTINUE"},
    {"CONTINUE (", "CONTINUE"},
    {"TABLESAMPLE", NULL},
    {"FOR SYSTEM_TIME", NULL},
    {"FOR", NULL},
    {"INTO", "SELECT INTO"},
    {"WINDOW", "a WINDOW clause"},
    {"LIMIT", NULL},
    {"OFFSET", NULL},
    {"FETCH", NULL},
    {"EMIT ON WINDOW", "EMIT ON WINDOW CLOSE"},
    {"REFRESH EVERY", NULL},
    {"WITH RESET", NULL},
    {"ON CONFLICT (", "ON CONFLICT"},
    {"ON CONFLICT DO", "ON CONFLICT"},
    {"ON CONFLICT ON CONSTRAINT", "ON CONFLICT"},
    {"RETURNING", NULL},
    {"|>", "pipe syntax"},
    {0},
};

static const Feature from_items[] = {
    {"LATERAL", NULL},  {"ONLY", NULL},           {"EVER (", "EVER"},
    {"HOP (", "HOP"},   {"SESSION (", "SESSION"}, {"STREAM (", "STREAM(...)"},
    {"TICK (", "TICK"}, {"TUMBLE (", "TUMBLE"},   {0},
};

static const Feature table_modes[] = {
    {"( ACTUAL )", "the table mode ACTUAL"},
    {"( ORIGINAL )", "the table mode ORIGINAL"},
    {"( ORIGINAL RESTART", "the table mode ORIGINAL RESTART"},
    {"( RETROACTIVE )", "the table mode RETROACTIVE"},
    {"( ( name", "a table mode for each column"},
    {0},
};

static const Feature grouping_items[] = {
    {"ALL", "GROUP BY ALL"},
    {"DISTINCT", "GROUP BY DISTINCT"},
    {"CUBE (", "CUBE"},
    {"ROLLUP (", "ROLLUP"},
    {"GROUPING SETS", NULL},
    {"( )", "an empty grouping set"},
    {0},
};

static const Feature operands[] = {
    {"ALL (", "comparing with ALL"},
    {"ANY (", "comparing with ANY"},
    {"SOME (", "comparing with SOME"},
    {"ARRAY", NULL},
    {"CURRENT_CATALOG", NULL},
    {"CURRENT_ROLE", NULL},
    {"CURRENT_SCHEMA", NULL},
    {"CURRENT_TIME", NULL},
    {"CURRENT_USER", NULL},
    {"DEFAULT", NULL},
    {"EVER (", "EVER"},
    {"EXISTS (", "EXISTS"},
    {"GROUPING (", "GROUPING"},
    {"LOCALTIME", NULL},
    {"OVERLAY (", "OVERLAY"},
    {"ROW (", "a row constructor"},
    {"SESSION_USER", NULL},
    {"VARIADIC", NULL},
    {0},
};

static const Feature operators[] = {
    {"->", "the JSONB operator ->"},
    {"->>", "the JSONB operator ->>"},
    {"#>", "the JSONB operator #>"},
    {"#>>", "the JSONB operator #>>"},
    {"@>", "the JSONB operator @>"},
    {"<@", "the JSONB operator <@"},
    {"?", "the JSONB operator ?"},
    {"?|", "the JSONB operator ?|"},
    {"?&", "the JSONB operator ?&"},
    {"~", "matching a regular expression"},
    {"~*", "matching a regular expression"},
    {"!~", "matching a regular expression"},
    {"!~*", "matching a regular expression"},
    {"=>", "a named argument"},
    {"|>", "pipe syntax"},
    {"[", "an array subscript"},
    {". name", "a field of a nested value, or a name with a schema"},
    {"COLLATE", NULL},
    {"OVERLAPS", NULL},
    {"SIMILAR", "SIMILAR TO"},
    {"NOT SIMILAR", "SIMILAR TO"},
    {0},
};

static const Feature call_ends[] = {
    {"FILTER (", "FILTER"},
    {"OVER", NULL},
    {"WITHIN GROUP", NULL},
    {0},
};

static const Feature types[] = {
    {"BIGSERIAL", "the type BIGSERIAL"},
    {"BIT", "the type BIT"},
    {"CIDR", "the type CIDR"},
    {"INET", "the type INET"},
    {"JSON", "the type JSON"},
    {"JSONB", "the type JSONB"},
    {"MONEY", "the type MONEY"},
    {"SERIAL", "the type SERIAL"},
    {"SMALLSERIAL", "the type SMALLSERIAL"},
    {"TIME", "the type TIME"},
    {"TIMETZ", "the type TIMETZ"},
    {"UUID", "the type UUID"},
    {"XML", "the type XML"},
    {0},
};

static const Feature type_ends[] = {
    {"[ ]", "an array type"},
    {"[ number ]", "an array type"},
    {"ARRAY", "an array type"},
    {0},
};

static const Feature *const features_at[] = {
    [AT_STATEMENT] = statements,
    [AT_CREATED_KIND] = created_kinds,
    [AT_EXPLAINED] = explained,
    [AT_COLUMN_DEFINITION] = column_definitions,
    [AT_COLUMN_CONSTRAINT] = column_constraints,
    [AT_INPUT_CLAUSE] = input_clauses,
    [AT_QUERY] = queries,
    [AT_CLAUSE] = clauses,
    [AT_FROM_ITEM] = from_items,
    [AT_TABLE_MODE] = table_modes,
    [AT_GROUPING_ITEM] = grouping_items,
    [AT_OPERAND] = operands,
    [AT_OPERATOR] = operators,
    [AT_CALL_END] = call_ends,
    [AT_TYPE] = types,
    [AT_TYPE_END] = type_ends,
};

bool refuse_unsupported(Parser *parser, Position position)
{
    for (const Feature *feature = features_at[position]; feature->phrase != NULL; feature++) {
        if (parser_at(parser, feature->phrase)) {
            const char *name = feature->name != NULL ? feature->name : feature->phrase;
            return report_unsupported(parser, name, NULL);
        }
    }
    return true;
}

bool report_unsupported(Parser *parser, const char *feature, const char *hint)
{
    error_at(parser->error, parser_place(parser), SQLSTATE_NOT_SUPPORTED, "%s is not supported yet",
             feature);
    return parser_hint(parser, hint != NULL ? hint : "docs/language.md lists what is supported");
}
