/* DESCRIBE: the columns of anything that a query can read by name. */
#include "engine/statements/explain.h"

enum {
    SHOWN_COUNT = 3,
};

typedef struct Description {
    RowBuffer rows;
    Buffer notes;
} Description;

static void add_note(Buffer *notes, bool applies, const char *words, const char *rest)
{
    if (applies) {
        buffer_format(notes, "%s%s%s", notes->length > 0 ? ", " : "", words, rest);
    }
}

static void write_notes(const InputSchema *input, size_t field, Buffer *notes)
{
    const Column *column = &input->columns[field];
    bool is_in_key = ids_find((Ids){input->key, input->key_count}, field) != NO_COLUMN;
    add_note(notes, field == input->time_column, "event time", "");
    add_note(notes, is_in_key, "primary key", "");
    add_note(notes, column->is_not_null && !is_in_key, "not null", "");
    add_note(notes, column->expression_text != NULL,
             column->computed != NULL ? "computed as " : "default ", column->expression_text);
}

/* Takes the notes that have been written. */
static bool add_row(Description *description, const char *name, Type type)
{
    Buffer *notes = &description->notes;
    TypeName shown = type_name(type.kind == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : type);
    Value row[SHOWN_COUNT] = {
        value_of_string(name, strlen(name)),
        value_of_string(shown.text, strlen(shown.text)),
        notes->length == 0 ? value_null() : value_of_string(notes->bytes, notes->length),
    };
    bool is_done = !notes->failed && row_buffer_append_row(&description->rows, row, 0, 1);
    buffer_clear(notes);
    return is_done;
}

static bool describe_input(const InputSchema *input, Description *description)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < input->column_count; i++) {
        if (input_shows_column(input, i)) {
            write_notes(input, i, &description->notes);
            is_done = add_row(description, input->columns[i].name, input->columns[i].type);
        }
    }
    return is_done;
}

/* It is bound as a view's query is, which runs nothing. */
static bool describe_query(const Execution *execution, Description *description)
{
    AstStatement view = *execution->statement;
    view.kind = AST_CREATE_VIEW;
    view.name.text = "";
    Execution inner = *execution;
    inner.statement = &view;
    const QueryPlan *plan = execution_bind(&inner, NULL, (Ids){0});
    bool is_done = plan != NULL;
    for (size_t i = 0; is_done && i < plan->bound.visible_count; i++) {
        is_done = add_row(description, plan->bound.names[i], plan->bound.outputs.items[i]->type);
    }
    return is_done;
}

static bool describe(const Execution *execution, Description *description)
{
    const AstFrom *from = execution->statement->query->select.from;
    const InputSchema *input =
        catalog_find_input(&execution->engine->catalog, from->name.text, false);
    return input != NULL ? describe_input(input, description)
                         : describe_query(execution, description);
}

bool execute_describe(const Execution *execution)
{
    static const char *const names[SHOWN_COUNT] = {"name", "type", "notes"};
    static const Type types[SHOWN_COUNT] = {
        {.kind = TYPE_TEXT}, {.kind = TYPE_TEXT}, {.kind = TYPE_TEXT}};
    weir *engine = execution->engine;
    if (execution->statement->query->select.from->kind == AST_FROM_FILE) {
        return execute_describe_file(execution);
    }
    ResultShape shape = {
        WEIR_RESULT_CONTENTS, names, {types, SHOWN_COUNT}, .named_count = SHOWN_COUNT};
    Description description;
    row_buffer_init(&description.rows, shape.type, &engine->memory);
    buffer_init(&description.notes, &engine->memory);
    bool is_done = execution->only_describes || describe(execution, &description);
    Batch rows = row_buffer_view(&description.rows, 0);
    is_done = is_done && result_answer(engine, &shape, execution->handler, &rows);
    row_buffer_release(&description.rows);
    buffer_release(&description.notes);
    return is_done;
}
