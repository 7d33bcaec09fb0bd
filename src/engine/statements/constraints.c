/* What rows that the application writes must satisfy. A bad one is an error, not an incident. */
#include "engine/statements/statement.h"

#include <string.h>

#include "data/value_text.h"
#include "engine/statements/transaction.h"

bool check_null_is_allowed(const Input *input, size_t field, Place place)
{
    const InputSchema *schema = &input->schema;
    Error *error = &input->engine->error;
    bool is_time = field == schema->time_column;
    if (!is_time && !schema->columns[field].is_not_null) {
        return true;
    }
    error_at(error, place, SQLSTATE_NOT_NULL_VIOLATION, "column \"%s\" of \"%s\" cannot be NULL",
             schema->columns[field].name, schema->name);
    return error_hint(error, is_time ? "every row needs a time" : "give it a value");
}

bool complete_rows(const Input *input, Vector *fields, size_t count, bool are_revisions,
                   Place place, Arena *arena)
{
    weir *engine = input->engine;
    if (input->feeds_computed != NULL &&
        !input_compute_fields(input, fields, count, false, transaction_clock_ns(engine),
                              failure_handler_that_stops(&engine->error), arena)) {
        return false;
    }
    for (size_t field = 0; count > 0 && field < input->schema.column_count; field++) {
        const bool *nulls = fields[field].nulls;
        bool is_filled_in = are_revisions && input->schema.columns[field].is_hidden;
        if (!is_filled_in && nulls != NULL && memchr(nulls, true, count) != NULL &&
            !check_null_is_allowed(input, field, place)) {
            return false;
        }
    }
    return true;
}

bool report_duplicate(const Input *input, const Batch *rows, size_t row, Place place)
{
    weir *engine = input->engine;
    Buffer key;
    buffer_init(&key, &engine->memory);
    for (size_t i = 0; i < input->schema.key_count; i++) {
        const Vector *column = &rows->columns[input->schema.key[i]];
        buffer_append_text(&key, i > 0 ? ", " : "");
        value_format(&key, column->type, vector_at(column, row));
    }
    if (!key.failed) {
        error_at(&engine->error, place, SQLSTATE_UNIQUE_VIOLATION,
                 "\"%s\" already has a row with the key (%s)", input->schema.name,
                 excerpt_of(key.bytes, key.length).text);
        error_hint(&engine->error, "a primary key is unique; the statement has changed nothing");
    }
    buffer_release(&key);
    return false;
}
