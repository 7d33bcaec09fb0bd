#include "engine/prepared/inbox.h"

#include "engine/queries/query.h"

enum {
    KEPT_BYTES = 256 * 1024, /* of buffers that are empty; a burst's are given back */
};

void inbox_init(Inbox *inbox, weir *engine)
{
    *inbox = (Inbox){.engine = engine, .most_bytes = SIZE_MAX};
    memory_init_child(&inbox->memory, &engine->memory);
}

bool inbox_is_open(const Inbox *inbox)
{
    return inbox->result != NULL && inbox->result->is_open;
}

void inbox_clear(Inbox *inbox)
{
    for (Query *query = inbox->engine->queries; query != NULL && inbox_is_open(inbox);
         query = query->next) {
        if (query->result == inbox->result) {
            query_end(query);
        }
    }
    row_buffer_release(&inbox->waiting);
    row_buffer_release(&inbox->current);
    result_release(inbox->result);
    memory_free(inbox->stop);
    inbox_init(inbox, inbox->engine);
}

static bool has_same_columns(const weir_result *left, const weir_result *right)
{
    bool is_same = left->column_count == right->column_count;
    for (size_t i = 0; is_same && i < left->column_count; i++) {
        is_same = type_equals(left->types[i], right->types[i]) &&
                  strcmp(left->names[i], right->names[i]) == 0;
    }
    return is_same;
}

/* A FETCH that has waited answers again, and the application may be holding its first result. */
static bool hold_result(void *context, weir_result *result)
{
    Inbox *inbox = context;
    if (inbox->result != NULL) {
        if (has_same_columns(inbox->result, result)) {
            return true;
        }
        inbox_clear(inbox);
    }
    inbox->result = result;
    result->holders++;
    result->waiting_memory = &inbox->memory;
    RowType type = {result->types, result->column_count};
    row_buffer_init(&inbox->waiting, type, &inbox->memory);
    row_buffer_init(&inbox->current, type, &inbox->memory);
    return true;
}

/* NULL if it has a reason already, or if memory has run out. */
static Error *start_stop(Inbox *inbox)
{
    if (inbox->stop != NULL) {
        return NULL;
    }
    inbox->stop = memory_allocate_zeroed(&inbox->engine->memory, 1, sizeof *inbox->stop);
    inbox->has_lost_rows |= inbox->stop == NULL;
    return inbox->stop;
}

static bool cut_off(Inbox *inbox)
{
    Error *stop = start_stop(inbox);
    if (stop != NULL) {
        error_set(stop, SQLSTATE_LIMIT_EXCEEDED,
                  "the query was cut off, since more than %zu bytes of its rows were waiting",
                  inbox->most_bytes);
        error_hint(stop, "fetch its rows sooner; start it again for a fresh snapshot");
    }
    row_buffer_release(&inbox->waiting);
    return false;
}

static bool hold_rows(void *context, weir_result *result, weir_rows *rows)
{
    Inbox *inbox = context;
    if (inbox_backlog(inbox) > inbox->most_bytes) {
        return cut_off(inbox);
    }
    Batch batch = {rows->count, rows->columns, result->column_count, {0}, {.all = 1}};
    inbox->has_lost_rows = !row_buffer_append(&inbox->waiting, &batch);
    return !inbox->has_lost_rows;
}

weir_handler inbox_handler(Inbox *inbox)
{
    return (weir_handler){inbox, hold_result, hold_rows, NULL};
}

static Inbox *inbox_of(const weir_handler *handler)
{
    return handler != NULL && handler->open == hold_result ? handler->context : NULL;
}

/* The buffer may have columns to sort by after those of the result. */
static bool take_over(Inbox *inbox, RowBuffer *rows)
{
    RowType type = rows->type;
    type.types = arena_copy(&inbox->result->arena, type.types, type.count * sizeof(Type));
    if (type.types == NULL) {
        return false;
    }
    inbox->result->row_count = rows->count;
    inbox->waiting = *rows;
    inbox->waiting.type = type;
    row_buffer_init(rows, rows->type, rows->strings.memory);
    return true;
}

bool result_answer_with_buffer(weir *engine, const ResultShape *shape, const weir_handler *handler,
                               RowBuffer *rows)
{
    Inbox *inbox = inbox_of(handler);
    Batch batch = row_buffer_view(rows, 0);
    bool has_repeats = false;
    for (size_t row = 0; batch.weights.each != NULL && row < batch.count; row++) {
        has_repeats |= batch.weights.each[row] != 1;
    }
    if (inbox == NULL || has_repeats || batch.count == 0) {
        return result_answer(engine, shape, handler, &batch);
    }
    return result_answer(engine, shape, handler, &(Batch){0}) && take_over(inbox, rows);
}

void inbox_note_stop(const weir_result *result, const char *cause, const char *cure)
{
    Inbox *inbox = result == NULL ? NULL : inbox_of(&result->handler);
    Error *stop = inbox == NULL || !result->is_open ? NULL : start_stop(inbox);
    if (stop != NULL) {
        error_set(stop, SQLSTATE_WRONG_STATE, "the query has stopped: %s", cause);
        error_hint(stop, "%s", cure != NULL ? cure : "");
    }
}

bool result_has_inbox(const weir_result *result)
{
    return result != NULL && inbox_of(&result->handler) != NULL;
}

bool inbox_has_rows(const Inbox *inbox)
{
    return inbox->position < inbox->current.count || inbox->waiting.count > 0;
}

static void change_places(Inbox *inbox)
{
    RowBuffer emptied = inbox->current;
    inbox->current = inbox->waiting;
    inbox->waiting = emptied;
    inbox->position = 0;
    if (memory_used_bytes(&inbox->memory) > KEPT_BYTES || !inbox_is_open(inbox)) {
        row_buffer_release(&inbox->waiting);
    } else {
        row_buffer_clear(&inbox->waiting);
    }
}

Batch inbox_take(Inbox *inbox, size_t most)
{
    if (inbox->position == inbox->current.count) {
        change_places(inbox);
    }
    Batch rows = row_buffer_view(&inbox->current, inbox->position);
    size_t count = rows.count < most ? rows.count : most;
    inbox->position += count;
    inbox->taken_count += count;
    return (Batch){count, rows.columns, rows.column_count, .weights.all = 1};
}

bool inbox_check(const Inbox *inbox)
{
    if (inbox->stop == NULL || inbox_has_rows(inbox)) {
        return !inbox->has_lost_rows;
    }
    inbox->engine->error = *inbox->stop;
    return false;
}

size_t inbox_backlog(const Inbox *inbox)
{
    bool counts = inbox_has_rows(inbox) && inbox->result->is_continuous;
    return counts ? memory_used_bytes(&inbox->memory) : 0;
}
