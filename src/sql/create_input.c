/* CREATE STREAM and CREATE TABLE. */
#include "sql/grammar.h"

#include <string.h>

#include "sql/mistakes.h"
#include "sql/unsupported.h"

static bool refuse_definition(Parser *parser, const char *message, const char *hint)
{
    error_at(parser->error, parser_place(parser), SQLSTATE_INVALID_DEFINITION, "%s", message);
    return parser_hint(parser, hint);
}

static bool parse_primary_key_words(Parser *parser, const AstCreateInput *input)
{
    if (!input->is_table) {
        return refuse_definition(parser, "a stream cannot have a primary key",
                                 "in a TABLE, a record replaces the row with its key");
    }
    if (input->primary_key.count > 0) {
        return refuse_definition(parser, "a table can have only one primary key",
                                 "a key of several columns is written PRIMARY KEY (a, b)");
    }
    return parser_expect(parser, "PRIMARY KEY");
}

/* Nothing refers to a constraint by its name, so that is dropped. */
static bool skip_constraint_name(Parser *parser)
{
    AstName name;
    return !parser_accept(parser, "CONSTRAINT") ||
           parser_take_name(parser, "a name for the constraint", &name);
}

static AstExpr *parse_generated(Parser *parser)
{
    AstExpr *value =
        parser_expect(parser, "GENERATED ALWAYS AS (") ? parse_expression(parser) : NULL;
    if (value == NULL || !parser_expect(parser, ")")) {
        parser_hint(parser, "the form is: total INTEGER GENERATED ALWAYS AS (a + b) STORED");
        return NULL;
    }
    parser_accept(parser, "STORED");
    return value;
}

static bool parse_column_value(Parser *parser, AstColumn *column)
{
    if (column->default_value != NULL || column->computed != NULL) {
        return parser_fail(parser, "a column takes one DEFAULT or one computed value", "keep one");
    }
    if (parser_accept(parser, "DEFAULT")) {
        column->default_value = parse_expression(parser);
        return column->default_value != NULL;
    }
    column->computed =
        parser_accept(parser, "AS") ? parse_expression(parser) : parse_generated(parser);
    return column->computed != NULL;
}

static bool parse_constraint(Parser *parser, AstCreateInput *input, AstColumn *column,
                             bool *is_nullable)
{
    static const char *const values[] = {"DEFAULT", "AS", "GENERATED", NULL};
    if ((*is_nullable && parser_at(parser, "NOT NULL")) ||
        (column->is_not_null && parser_at(parser, "NULL"))) {
        return parser_fail(parser, "a column cannot be both NULL and NOT NULL", "keep one");
    }
    if (parser_accept(parser, "NOT NULL")) {
        column->is_not_null = true;
        return true;
    }
    if (parser_accept(parser, "NULL")) {
        *is_nullable = true;
        return true;
    }
    if (parser_at_any(parser, values)) {
        return parse_column_value(parser, column);
    }
    AstNames *key = &input->primary_key;
    return (parser_at(parser, "PRIMARY") || parser_expected(parser, "a constraint")) &&
           parse_primary_key_words(parser, input) &&
           arena_append(parser->arena, &key->items, &key->count, &column->name,
                        sizeof column->name);
}

static bool parse_constraints(Parser *parser, AstCreateInput *input, AstColumn *column)
{
    static const char *const beginnings[] = {
        "CONSTRAINT", "NOT NULL", "NULL", "DEFAULT", "AS", "GENERATED", "PRIMARY", NULL,
    };
    bool is_nullable = false;
    if (!skip_collation(parser)) {
        return false;
    }
    while (parser_at_any(parser, beginnings)) {
        if (!skip_constraint_name(parser) || !refuse_unsupported(parser, AT_COLUMN_CONSTRAINT) ||
            !parse_constraint(parser, input, column, &is_nullable) || !skip_collation(parser)) {
            return false;
        }
    }
    return refuse_unsupported(parser, AT_COLUMN_CONSTRAINT);
}

static bool parse_time_column(Parser *parser, const char *keywords, AstTime *time)
{
    if (time->column.text != NULL) {
        return refuse_definition(parser, "the time column is already declared",
                                 "keep one TIME BY or WATERMARK FOR");
    }
    return parser_expect(parser, keywords) &&
           parser_take_name(parser, "the time column", &time->column);
}

static bool parse_watermark(Parser *parser, AstTime *time)
{
    AstName repeated;
    if (!parse_time_column(parser, "WATERMARK FOR", time) || !parser_expect(parser, "AS") ||
        !parser_take_name(parser, "the time column", &repeated)) {
        return false;
    }
    if (strcmp(repeated.text, time->column.text) != 0) {
        return error_at(parser->error, repeated.place, SQLSTATE_INVALID_DEFINITION,
                        "a watermark must be its own column, less a duration");
    }
    return !parser_accept(parser, "-") || parse_duration(parser, &time->lateness);
}

bool parse_column_definition(Parser *parser, AstCreateInput *input)
{
    AstColumn column = {0};
    return parser_take_name(parser, "a column name", &column.name) &&
           (parser_at(parser, "AS") || parse_type(parser, &column.type)) &&
           parse_constraints(parser, input, &column) &&
           arena_append(parser->arena, &input->columns, &input->column_count, &column,
                        sizeof column);
}

static bool parse_element(Parser *parser, AstCreateInput *input)
{
    if (parser_at(parser, "WATERMARK FOR")) {
        return parse_watermark(parser, &input->time) ||
               parser_hint(parser, "the form is: WATERMARK FOR ts AS ts - INTERVAL '5 seconds'");
    }
    bool is_constraint = parser_at(parser, "CONSTRAINT");
    if (!skip_constraint_name(parser) || !refuse_unsupported(parser, AT_COLUMN_DEFINITION)) {
        return false;
    }
    if (is_constraint || parser_at(parser, "PRIMARY KEY")) {
        return parse_primary_key_words(parser, input) &&
               parser_take_column_names(parser, &input->primary_key);
    }
    if (parser_at(parser, "TIME BY")) {
        return parser_fail(parser, "TIME BY does not stand among the columns",
                           "put it after them: (ts TIMESTAMP, v INTEGER) TIME BY ts");
    }
    return parse_column_definition(parser, input);
}

static bool parse_elements(Parser *parser, AstCreateInput *input)
{
    do {
        if (!parse_element(parser, input)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

static bool parse_disorder(Parser *parser, AstTime *time)
{
    if (parser_accept(parser, "LATENESS")) {
        if (!parse_duration(parser, &time->lateness)) {
            return false;
        }
    } else if (parser_accept(parser, "SLACK")) {
        time->has_slack = true;
        if (!parser_take_integer(parser, "a number of rows", 0, LONGEST_LENGTH, &time->slack)) {
            return false;
        }
    }
    if (parser_at(parser, "LATENESS") || parser_at(parser, "SLACK")) {
        return refuse_definition(parser, "an input takes one LATENESS or one SLACK",
                                 "LATENESS waits for a length of time, and SLACK for some rows");
    }
    return true;
}

static bool parse_time(Parser *parser, AstTime *time)
{
    if (!parse_time_column(parser, "TIME BY", time)) {
        return false;
    }
    if (parser_accept(parser, "IN") && !parse_epoch_unit(parser, &time->unit_ns)) {
        return false;
    }
    if (!parse_disorder(parser, time)) {
        return false;
    }
    if (parser_accept(parser, "PER") && !parser_take_column_names(parser, &time->per)) {
        return false;
    }
    return !parser_accept(parser, "IDLE") || (parser_expect(parser, "TIMEOUT") &&
                                              parse_positive_duration(parser, &time->idle_timeout));
}

static bool parse_events(Parser *parser, AstCreateInput *input)
{
    AstEvents events = {.place = parser_place(parser)};
    if (input->is_table) {
        return refuse_definition(parser, "only a stream has interval events",
                                 "write CREATE STREAM; a table's rows last until they are changed");
    }
    if (input->events != NULL) {
        return refuse_definition(parser, "INTERVAL EVENTS is already declared", "keep one");
    }
    bool is_sound = parser_expect(parser, "INTERVAL EVENTS");
    while (is_sound) {
        if (events.per.count == 0 && parser_accept(parser, "PER")) {
            is_sound = parser_take_column_names(parser, &events.per);
        } else if (events.until.text == NULL && parser_accept(parser, "UNTIL")) {
            is_sound = parser_take_name(parser, "the column that ends an event", &events.until);
        } else {
            input->events = arena_copy(parser->arena, &events, sizeof events);
            return input->events != NULL;
        }
    }
    return parser_hint(parser, "the form is: INTERVAL EVENTS [PER (columns)] [UNTIL column]");
}

static bool parse_retained(Parser *parser, AstRetain *retain)
{
    if (!parser_at(parser, "number ROWS") && !parser_at(parser, "number ROW")) {
        return parse_duration(parser, &retain->range);
    }
    if (!parser_take_integer(parser, "a number of rows", 0, LONGEST_LENGTH, &retain->rows)) {
        return false;
    }
    parser_advance(parser);
    return true;
}

static bool parse_retain(Parser *parser, AstCreateInput *input)
{
    AstRetain retain = {.place = parser_place(parser)};
    if (input->is_table) {
        return refuse_definition(parser, "only a stream takes RETAIN",
                                 "leave it out: a table keeps its rows until they are deleted");
    }
    if (input->retain != NULL) {
        return refuse_definition(parser, "RETAIN is already declared",
                                 "keep one: RETAIN 1 HOUR, or RETAIN 1000 ROWS");
    }
    parser_advance(parser);
    if (!parse_retained(parser, &retain)) {
        return false;
    }
    input->retain = arena_copy(parser->arena, &retain, sizeof retain);
    return input->retain != NULL;
}

static bool parse_source(Parser *parser, AstCreateInput *input)
{
    if (!refuse_path_without_quotes(parser)) {
        return false;
    }
    if (!parser_at(parser, "string") && !parser_at(parser, "STDIN")) {
        parser_expected(parser, "a path in single quotes, or stdin");
        return parser_hint(parser, "write FROM 'readings.csv'");
    }
    return parser_take(parser, &input->source) &&
           parse_options(parser, &input->options, &input->option_count);
}

/* How full PostgreSQL packs a table's pages changes no answer, and its tools ask for it. */
static bool skip_fill_factor(Parser *parser)
{
    int64_t percent;
    return parser_expect(parser, "WITH ( FILLFACTOR =") &&
           parser_take_integer(parser, "a percentage", 10, 100, &percent) &&
           parser_expect(parser, ")");
}

/* They come in any order. */
static bool parse_clauses(Parser *parser, AstCreateInput *input)
{
    bool is_sound = true;
    while (is_sound) {
        if (parser_at(parser, "TIME")) {
            is_sound = parse_time(parser, &input->time);
        } else if (parser_at(parser, "INTERVAL")) {
            is_sound = parse_events(parser, input);
        } else if (parser_at(parser, "RETAIN")) {
            is_sound = parse_retain(parser, input);
        } else if (input->is_table && parser_at(parser, "WITH ( FILLFACTOR")) {
            is_sound = skip_fill_factor(parser);
        } else if (input->source.text == NULL && parser_accept(parser, "FROM")) {
            is_sound = parse_source(parser, input);
        } else {
            return refuse_unsupported(parser, AT_INPUT_CLAUSE);
        }
    }
    return false;
}

bool parse_create_input(Parser *parser, AstStatement *statement)
{
    AstCreateInput *input = &statement->input;
    statement->if_not_exists = parser_accept(parser, "IF NOT EXISTS");
    if (!parse_object_name(parser, "a name", &statement->name)) {
        return false;
    }
    if (parser_accept(parser, "(") && !parse_elements(parser, input)) {
        return parser_hint(parser,
                           "columns look like (ts TIMESTAMP NOT NULL, price NUMERIC(9, 2))");
    }
    return parse_clauses(parser, input);
}
