#include "engine/copy/copy_output.h"

#include "engine/copy/options.h"
#include "format/copy/writer.h"

static bool keep_written(weir_result *result, const CopyStyle *style,
                         void (*write)(Buffer *buffer, const CopyStyle *style), weir_string *kept)
{
    buffer_clear(&result->text);
    write(&result->text, style);
    const char *text = buffer_text(&result->text);
    kept->length = result->text.length;
    kept->bytes = text == NULL ? NULL : arena_copy_text(&result->arena, text, kept->length);
    return kept->bytes != NULL;
}

static bool name_columns(CopyStyle *style, const char *const *names, size_t count, Arena *arena)
{
    style->columns = arena_allocate_zeroed(arena, count, sizeof *style->columns);
    style->column_count = count;
    for (size_t i = 0; style->columns != NULL && i < count; i++) {
        style->columns[i].name = names[i];
    }
    return style->columns != NULL;
}

bool copy_output_adopt(const CopyOutput *output, weir_result *result)
{
    Arena *arena = &result->arena;
    CopyStyle *style = arena_copy(arena, &output->style, sizeof *style);
    if (style == NULL || !name_columns(style, result->names, result->column_count, arena) ||
        !copy_options_force(output->ast, style, &result->engine->error)) {
        return false;
    }
    style->null_text = arena_copy_text(arena, style->null_text, strlen(style->null_text));
    if (style->null_text == NULL ||
        !keep_written(result, style, copy_write_header, &result->copy_header) ||
        !keep_written(result, style, copy_write_trailer, &result->copy_trailer)) {
        return false;
    }
    result->copy_style = style;
    result->csv_header = result->copy_header.bytes;
    result->is_sent = true;
    result->style.has_format = true;
    result->style.format = style->format == COPY_JSON_LINES ? WEIR_JSON_LINES : WEIR_CSV;
    return true;
}

/* From here on the result is the statement's handler's own. */
static bool open_for_client(void *context, weir_result *result)
{
    CopyOutput *output = context;
    if (!copy_output_adopt(output, result)) {
        output->has_failed = true;
        result->has_failed = true;
        return false;
    }
    result->handler = output->handler;
    return output->handler.open == NULL || output->handler.open(output->handler.context, result);
}

static bool select_column(AstSelect *select, const char *name, Place place, Arena *arena)
{
    AstExpr column = {AST_COLUMN, place, .text = arena_copy_text(arena, name, strlen(name))};
    AstSelectItem item = {.expr = arena_copy(arena, &column, sizeof column)};
    return column.text != NULL && item.expr != NULL &&
           arena_append(arena, &select->items, &select->item_count, &item, sizeof item);
}

/* Of a stream or a table it selects the columns that COPY FROM would fill, which `*` need not be.
 */
static const AstStatement *query_to_run(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    Arena *arena = execution->arena;
    const InputSchema *schema =
        statement->name.text == NULL || statement->columns.count > 0
            ? NULL
            : catalog_find_input(&execution->engine->catalog, statement->name.text, false);
    if (schema == NULL || schema->is_derived || schema->is_inferred) {
        return statement->inner;
    }
    AstQuery query = *statement->inner->query;
    query.select.items = NULL;
    query.select.item_count = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        if (schema->columns[i].computed == NULL &&
            !select_column(&query.select, schema->columns[i].name, statement->name.place, arena)) {
            return NULL;
        }
    }
    AstStatement inner = *statement->inner;
    inner.query = arena_copy(arena, &query, sizeof query);
    return inner.query == NULL ? NULL : arena_copy(arena, &inner, sizeof inner);
}

static bool check_forced_columns(const CopyOutput *output, const Execution *query,
                                 const BoundQuery *bound)
{
    CopyStyle style = output->style;
    return name_columns(&style, bound->names, bound->visible_count, query->arena) &&
           copy_options_force(output->ast, &style, &query->engine->error);
}

static bool refuse_binary_in_script(const AstCopy *copy, Error *error)
{
    error_at(error, copy->path.place, SQLSTATE_NOT_SUPPORTED,
             "a script cannot write the binary format to STDOUT");
    return error_hint(error, "write it TO 'file', or run the statement from a client");
}

static bool refuse_endless_file(const AstCopy *copy, Error *error)
{
    error_at(error, copy->path.place, SQLSTATE_NOT_SUPPORTED,
             "this query goes on, so its COPY to a file would outlive the statement");
    return error_hint(error, "use CREATE SINK name TO 'file' AS query, or COPY ... TO STDOUT");
}

bool copy_output_run(const Execution *execution)
{
    Error *error = &execution->engine->error;
    const AstCopy *copy = &execution->statement->copy;
    bool is_to_file = copy->path.text != NULL;
    bool is_prepared = execution->prepared != NULL;
    CopyOutput *output = arena_allocate_zeroed(execution->arena, 1, sizeof *output);
    if (output == NULL || !copy_options_read(copy, &output->style, error)) {
        return false;
    }
    if (!is_to_file && !is_prepared && output->style.format == COPY_BINARY) {
        return refuse_binary_in_script(copy, error);
    }
    output->ast = copy;
    output->handler = execution->handler != NULL ? *execution->handler : (weir_handler){0};

    Execution query = *execution;
    query.statement = query_to_run(execution);
    query.handler = &(weir_handler){output, .open = open_for_client};
    QueryPlan *plan = query.statement == NULL ? NULL : execution_bind(&query, NULL, (Ids){0});
    if (plan == NULL || !check_forced_columns(output, &query, &plan->bound)) {
        return false;
    }
    if (!is_to_file) {
        return execute_plan(&query, plan) && !output->has_failed;
    }
    return is_prepared && plan->binder.now == NULL ? refuse_endless_file(copy, error)
                                                   : copy_output_write_file(output, &query, plan);
}
