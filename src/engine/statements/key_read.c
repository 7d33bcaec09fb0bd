/*
 * A prepared read of one row by its key, answered with no plan:
 *
 *   SELECT columns FROM name WHERE column = constant [AND ...]
 *
 * Binding and planning take four fifths of such a statement's time in the engine. Whatever is not
 * plainly of this form, or would be an error, is left to them.
 */
#include "engine/queries/view.h"

#include <string.h>

#include "engine/prepared/inbox.h"
#include "engine/statements/transaction.h"

typedef struct KeyRead {
    const Execution *execution;
    const AstFrom *from;
    Input *input;
    const Value **pins; /* by field */
    Ids positions;      /* of the columns that are shown */
    const char **names;
    RowBuffer rows;
} KeyRead;

static bool is_plain_select(const AstQuery *query)
{
    const AstSelect *select = &query->select;
    const AstFrom *from = select->from;
    return query->kind == AST_SELECT && query->with_count == 0 && query->order_count == 0 &&
           query->limit == NULL && query->offset == NULL && !select->is_distinct &&
           select->distinct_on.count == 0 && select->group_by.count == 0 &&
           select->set_count == 0 && select->having == NULL && select->where != NULL &&
           from != NULL && from->kind == AST_FROM_NAME && from->window == NULL &&
           from->column_aliases.count == 0 && from->modes == NULL && from->sample == NULL;
}

static size_t find_field(const KeyRead *read, const AstExpr *expr)
{
    const InputSchema *schema = &read->input->schema;
    const char *table = read->from->alias.text != NULL ? read->from->alias.text : schema->name;
    if (expr->kind != AST_COLUMN || strcmp(expr->text, "now") == 0 ||
        (expr->qualifier != NULL && strcmp(expr->qualifier, table) != 0)) {
        return NO_COLUMN;
    }
    size_t field = input_find_column(schema, expr->text);
    return field != NO_COLUMN && !schema->columns[field].is_hidden ? field : NO_COLUMN;
}

/* Only integers and texts, which are equal just if they are identical. */
static bool read_constant(const KeyRead *read, const AstExpr *expr, Type type, Value *value)
{
    Parameters parameters = read->execution->parameters;
    Parameter given = {.is_bound = true, .type = type_of(TYPE_UNKNOWN)};
    if (expr->kind == AST_PARAMETER && expr->parameter <= parameters.count) {
        given = parameters.items[expr->parameter - 1];
    } else if (expr->kind == AST_STRING || (expr->kind == AST_NUMBER && type_is_integer(type))) {
        given.value = value_of_string(expr->text, strlen(expr->text));
    } else {
        return false;
    }
    *value = given.value;
    if (!given.is_bound || value->is_null || !(type_is_integer(type) || type.kind == TYPE_TEXT)) {
        return false;
    }
    if (given.type.kind != TYPE_UNKNOWN) {
        return type_is_integer(type) ? type_is_integer(given.type) : given.type.kind == TYPE_TEXT;
    }
    const String *text = &given.value.as.string;
    *value = (Value){0};
    return value_parse(type_of(type.kind), string_bytes(text), text->length, NULL, &value->as) ==
           PARSE_OK;
}

static bool pin_fields(KeyRead *read, const AstExpr *condition, Value *values)
{
    AstExprs operands = condition->operands;
    if (condition->kind == AST_AND) {
        bool are_pinned = true;
        for (size_t i = 0; are_pinned && i < operands.count; i++) {
            are_pinned = pin_fields(read, operands.items[i], values);
        }
        return are_pinned;
    }
    bool is_equality =
        condition->kind == AST_CALL && operands.count == 2 && strcmp(condition->text, "=") == 0;
    size_t field = is_equality ? find_field(read, operands.items[0]) : NO_COLUMN;
    if (field == NO_COLUMN || read->pins[field] != NULL) {
        return false;
    }
    read->pins[field] = &values[field];
    return read_constant(read, operands.items[1], read->input->schema.columns[field].type,
                         &values[field]);
}

static bool show_field(KeyRead *read, size_t field, const char *name)
{
    Arena *arena = read->execution->arena;
    size_t count = read->positions.count;
    return arena_append(arena, &read->names, &count, &name, sizeof name) &&
           arena_append(arena, &read->positions.items, &read->positions.count,
                        &read->input->positions[field], sizeof(size_t));
}

static bool show_item(KeyRead *read, const AstSelectItem *item)
{
    const InputSchema *schema = &read->input->schema;
    if (item->expr->kind == AST_STAR && item->expr->qualifier == NULL) {
        bool is_shown = true;
        for (size_t i = 0; is_shown && i < schema->column_count; i++) {
            is_shown = schema->columns[i].is_hidden || show_field(read, i, schema->columns[i].name);
        }
        return is_shown;
    }
    size_t field = find_field(read, item->expr);
    return field != NO_COLUMN &&
           show_field(read, field, item->alias.text != NULL ? item->alias.text : item->expr->text);
}

static bool recognise(KeyRead *read, const AstQuery *query)
{
    const weir *engine = read->execution->engine;
    Arena *arena = read->execution->arena;
    read->from = query->select.from;
    read->input = input_of(catalog_find_input(&engine->catalog, read->from->name.text, false));
    const Input *input = read->input;
    if (input == NULL || !input->schema.is_table || !input->is_open || input->schema.is_inferred ||
        input->has_stopped || view_is_halted(input)) {
        return false;
    }
    read->pins = arena_allocate_zeroed(arena, input->schema.column_count, sizeof(Value *));
    Value *values = arena_allocate(arena, input->schema.column_count * sizeof *values);
    bool is_plain =
        read->pins != NULL && values != NULL && pin_fields(read, query->select.where, values);
    for (size_t i = 0; is_plain && i < query->select.item_count; i++) {
        is_plain = show_item(read, &query->select.items[i]);
    }
    return is_plain && read->positions.count > 0 && table_access_path(input, read->pins) != NULL;
}

static bool matches(const KeyRead *read, const Batch *rows, size_t row)
{
    const Input *input = read->input;
    for (size_t field = 0; field < input->schema.column_count; field++) {
        const Vector *column =
            read->pins[field] == NULL ? NULL : &rows->columns[input->positions[field]];
        if (column != NULL &&
            (vector_is_null(column, row) ||
             !datum_is_identical(type_storage(column->type), vector_at(column, row),
                                 &read->pins[field]->as))) {
            return false;
        }
    }
    return true;
}

/* Several rows would need the plan's order, so a second one ends the attempt. */
static bool keep_match(void *context, const Batch *rows)
{
    KeyRead *read = context;
    Arena *scratch = &read->execution->engine->scratch;
    for (size_t row = 0; row < rows->count; row++) {
        Batch one;
        if (matches(read, rows, row) && (read->rows.count > 0 || batch_weight(rows, row) != 1 ||
                                         !batch_slice(&one, rows, row, 1, scratch) ||
                                         !batch_pick_columns(&one, &one, read->positions.items,
                                                             read->positions.count, scratch) ||
                                         !row_buffer_append(&read->rows, &one))) {
            return false;
        }
    }
    return true;
}

static bool answer(KeyRead *read, bool *is_answered)
{
    const Execution *execution = read->execution;
    Type *types = arena_allocate(execution->arena, read->positions.count * sizeof *types);
    if (types == NULL) {
        return false;
    }
    for (size_t i = 0; i < read->positions.count; i++) {
        types[i] = read->input->released_type.types[read->positions.items[i]];
    }
    ResultShape shape = {WEIR_RESULT_CONTENTS,
                         read->names,
                         {types, read->positions.count},
                         .named_count = read->positions.count};
    row_buffer_init(&read->rows, shape.type, &execution->engine->memory);
    *is_answered = table_read(read->input, read->pins, true, (BatchVisitor){keep_match, read});
    bool is_done = !*is_answered || result_answer_with_buffer(execution->engine, &shape,
                                                              execution->handler, &read->rows);
    row_buffer_release(&read->rows);
    return is_done;
}

bool try_key_read(const Execution *execution, bool *is_answered)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    KeyRead read = {.execution = execution};
    *is_answered = false;
    if (execution->prepared == NULL || execution->only_describes || statement->kind != AST_QUERY ||
        (engine->work != NULL && *engine->work != NULL) ||
        rule_set_has(engine->settings.disabled_rules, RULE_INDEX_LOOKUP) ||
        !is_plain_select(statement->query) || !recognise(&read, statement->query)) {
        return true;
    }
    Survey survey = {&(SurveyedInput){.input = &read.input->schema}, .input_count = 1};
    Inputs upstream;
    if (!list_upstream(engine, &survey, execution->arena, &upstream)) {
        return false;
    }
    return inputs_have_source(engine, upstream) ||
           (views_prepare_to_be_read(engine, upstream, statement->place) &&
            (read.input->has_stopped || answer(&read, is_answered)));
}
