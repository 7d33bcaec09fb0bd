/*
 * DESCRIBE 'file': the CREATE STREAM that reads it as inference would, ready to be edited and run.
 */
#include "engine/statements/explain.h"

#include <ctype.h>

#include "data/datetime.h"
#include "expr/functions/quoting.h"
#include "format/spelling.h"

enum {
    LONGEST_NAME_BYTES = 255,
};

static void append_in_capitals(Buffer *text, const char *words)
{
    for (; *words != '\0'; words++) {
        buffer_append_byte(text, (char)toupper((unsigned char)*words));
    }
}

/* `Sensor ID` is written sensor_id, which matches it and needs no quotes. */
static void append_column_name(Buffer *text, const char *name)
{
    char plain[LONGEST_NAME_BYTES + 1] = "";
    size_t length = 0;
    for (; length < LONGEST_NAME_BYTES && name[length] != '\0'; length++) {
        plain[length] = (char)(name[length] == ' ' ? '_' : tolower((unsigned char)name[length]));
    }
    bool is_plain = strspn(plain, "abcdefghijklmnopqrstuvwxyz0123456789_") == strlen(name);
    append_quoted_name(text, is_plain ? plain : name);
}

static void append_stream_name(Buffer *text, const char *path)
{
    const char *slash = strrchr(path, '/');
    char name[LONGEST_NAME_BYTES + 1] = "";
    size_t length = 0;
    for (const char *next = slash != NULL ? slash + 1 : path;
         *next != '\0' && *next != '.' && length < LONGEST_NAME_BYTES; next++) {
        if (isalpha((unsigned char)*next) || (length > 0 && isdigit((unsigned char)*next))) {
            name[length++] = (char)tolower((unsigned char)*next);
        } else if (length > 0 && name[length - 1] != '_') {
            name[length++] = '_';
        }
    }
    name[length > 0 && name[length - 1] == '_' ? length - 1 : length] = '\0';
    append_quoted_name(text, length == 0 || strcmp(name, "stdin") == 0 ? "s" : name);
}

static void append_lateness(Buffer *text, Int128 microseconds)
{
    if (microseconds > INT64_MAX / 1000) {
        buffer_append_text(text, " LATENESS UNBOUNDED");
    } else if (microseconds > 0) {
        buffer_format(text, " LATENESS %s",
                      duration_spelled((int64_t)microseconds, TIME_TIMESTAMP).text);
    }
}

static void append_time(Buffer *text, const Input *input)
{
    size_t column = input_find_likely_time(input);
    if (column == NO_COLUMN) {
        return;
    }
    const InferredField *field = &input->inferred[column];
    buffer_append_text(text, " TIME BY ");
    append_column_name(text, field->name);
    if (type_is_datetime(field->type)) {
        append_lateness(text, (Int128)field->disorder *
                                  (field->type.kind == TYPE_DATE ? MICROSECONDS_PER_DAY : 1));
    } else if (field->epoch_unit_ns > 0 && !input->schema.columns[column].is_hidden) {
        buffer_append_text(text, " IN ");
        append_in_capitals(text, epoch_unit_name(field->epoch_unit_ns));
        append_lateness(text, ((Int128)field->disorder * field->epoch_unit_ns + 999) / 1000);
    }
}

static void append_option(Buffer *text, size_t *count, const char *name, const char *value)
{
    buffer_format(text, "%s%s = ", (*count)++ == 0 ? " WITH (" : ", ", name);
    append_quoted_literal(text, value);
}

/* A notation is written only if all the columns that have one agree. */
static void append_options(Buffer *text, const Input *input)
{
    static const char *const orders[] = {NULL, "dmy", "mdy"};
    unsigned decimals = 0;
    unsigned date_orders = 0;
    bool has_common_nulls = false;
    for (size_t i = 0; i < input->schema.column_count; i++) {
        decimals |= input->inferred[i].notation.decimal;
        date_orders |= input->inferred[i].notation.date_order;
        has_common_nulls |= input->inferred[i].has_common_nulls;
    }
    size_t count = 0;
    const Settings *settings = &input->engine->settings;
    for (size_t i = 0; i < settings->source_option_count; i++) {
        const AstOption *option = &settings->source_options[i];
        append_option(text, &count, option->name.text, option->value.text);
    }
    if (decimals == DECIMAL_COMMA) {
        append_option(text, &count, "decimal", ",");
    }
    if (date_orders == ORDER_DAY_FIRST || date_orders == ORDER_MONTH_FIRST) {
        append_option(text, &count, "date_order", orders[date_orders]);
    }
    if (input->schema.column_count > 0 && input->inferred[0].has_unit) {
        append_option(text, &count, "units", "true");
    }
    if (has_common_nulls) {
        append_option(text, &count, "common_nulls", "true");
    }
    buffer_append_text(text, count > 0 ? ");" : ";");
}

static void write_statement(Buffer *text, const Input *input)
{
    const InputSchema *schema = &input->schema;
    buffer_append_text(text, schema->is_table ? "CREATE TABLE " : "CREATE STREAM ");
    append_stream_name(text, schema->name);
    size_t count = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        if (input_shows_column(schema, i)) {
            buffer_append_text(text, count++ == 0 ? " (\n  " : ",\n  ");
            append_column_name(text, schema->columns[i].name);
            buffer_append_byte(text, ' ');
            append_in_capitals(text, type_name(schema->columns[i].type).text);
        }
    }
    buffer_append_text(text, count > 0 ? "\n)" : "");
    if (input->description == NULL) {
        append_time(text, input); /* else the peer gives that, and the key */
    }
    buffer_append_text(text, "\nFROM ");
    append_quoted_literal(text, schema->name);
    append_options(text, input);
}

static bool describe_file(const Execution *execution, RowBuffer *rows)
{
    weir *engine = execution->engine;
    SurveyedInput named = {.name = execution->statement->query->select.from->name, .is_file = true};
    Input *input = input_of(catalog_find_input(&engine->catalog, named.name.text, true));
    if (input == NULL) {
        input = input_create_implicit(
            engine, &named, &(Survey){.reads_all_columns = true, .needs_time = true}, true);
        if (input == NULL) {
            return false;
        }

        /* What has been taken from a pipe is kept for the queries that follow. */
        input->is_anonymous = !input->reads_standard_input && !source_is_fleeting(input->source);
    }
    if (input->is_anonymous) {
        catalog_remove_input(&engine->catalog, &input->schema);
    }
    Buffer text;
    buffer_init(&text, &engine->memory);
    write_statement(&text, input);
    bool is_done = !text.failed;
    for (size_t start = 0; is_done && start < text.length;) {
        const char *line_feed = memchr(text.bytes + start, '\n', text.length - start);
        size_t end = line_feed != NULL ? (size_t)(line_feed - text.bytes) : text.length;
        Value line = value_of_string(text.bytes + start, end - start);
        is_done = row_buffer_append_row(rows, &line, 0, 1);
        start = end + 1;
    }
    buffer_release(&text);
    return is_done;
}

bool execute_describe_file(const Execution *execution)
{
    static const char *const name = "statement";
    static const Type type = {.kind = TYPE_TEXT};
    weir *engine = execution->engine;
    ResultShape shape = {WEIR_RESULT_PLAN, &name, {&type, 1}, .named_count = 1};
    RowBuffer lines;
    row_buffer_init(&lines, shape.type, &engine->memory);
    bool is_done = execution->only_describes || describe_file(execution, &lines);
    Batch rows = row_buffer_view(&lines, 0);
    is_done = is_done && result_answer(engine, &shape, execution->handler, &rows);
    row_buffer_release(&lines);
    return is_done;
}
