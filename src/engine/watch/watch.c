#include "engine/watch/watch.h"

#include "engine/prepared/prepared.h"
#include "engine/queries/query.h"
#include "engine/sessions/session.h"
#include "engine/watch/contents.h"
#include "engine/watch/tail.h"

enum {
    LONGEST_TRIAL_MS = 250, /* for the snapshot of a query that could be answered once instead */
    LONGEST_STEP_MS = 1000, /* of one that does not say SUBSCRIBE */
};

struct QueryWatch {
    weir_statement *statement;
    weir_watching options;

    /* The rest starts zeroed for each run. */
    struct {
        Arena arena;
        bool is_on_trial;
        bool answers_once;
        bool has_query;
        Contents contents;
        Tail tail;
        int64_t *numbers; /* of its rows in a frame */
        const bool *is_key;
        bool has_had_frame;
        uint64_t shown_changes;
        TimeText time;
    } run;
};

weir_status weir_watch(weir_statement *statement, const weir_watching *watching)
{
    weir *engine = statement->engine;
    if (!session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    if (!statement->is_for_client || statement->state != RUN_NONE || statement->watch != NULL) {
        return engine_leave(engine, error_set(&engine->error, SQLSTATE_WRONG_STATE,
                                              "only a session's statement can be watched, once, "
                                              "and before its first step"));
    }
    if (watching->most_rows == 0 || watching->most_rows > INT32_MAX) {
        return engine_leave(engine, error_set(&engine->error, SQLSTATE_INVALID_PARAMETER,
                                              "a frame has room for 1 to %d rows", INT32_MAX));
    }
    QueryWatch *watch = memory_allocate_zeroed(&engine->memory, 1, sizeof *watch);
    if (watch != NULL) {
        watch->statement = statement;
        watch->options = *watching;
        arena_init(&watch->run.arena, &engine->memory);
        statement->watch = watch;
    }
    return engine_leave(engine, watch != NULL);
}

void watch_clear(QueryWatch *watch)
{
    if (watch != NULL) {
        contents_release(&watch->run.contents);
        tail_release(&watch->run.tail);
        arena_release(&watch->run.arena);
        memset(&watch->run, 0, sizeof watch->run);
        arena_init(&watch->run.arena, &watch->statement->engine->memory);
    }
}

void watch_free(QueryWatch *watch)
{
    watch_clear(watch);
    memory_free(watch);
}

/* ---- Running ------------------------------------------------------------------------------- */

/* A query refers to its tree, so the copy is in the arena that it takes over. */
static bool keep_current(QueryWatch *watch, Execution execution)
{
    weir *engine = execution.engine;
    AstStatement *subscription =
        arena_copy(execution.arena, execution.statement, sizeof *subscription);
    if (subscription == NULL) {
        return false;
    }
    subscription->kind = AST_SUBSCRIBE;
    execution.statement = subscription;
    engine->watch = watch;
    bool is_done = statement_execute(&execution);
    engine->watch = NULL;
    return is_done;
}

/* One row more than fits tells that there are more, and nobody has to hold them all. */
static bool answer_once(QueryWatch *watch, Execution execution)
{
    Arena *arena = execution.arena;
    AstQuery *whole = execution.statement->query;
    AstExpr count = {AST_NUMBER, whole->place,
                     .text = arena_format(arena, "%zu", watch->options.most_rows + 1)};
    AstQuery limited = {AST_NESTED, whole->place, .left = whole,
                        .limit = arena_copy(arena, &count, sizeof count)};
    AstStatement *statement = arena_copy(arena, execution.statement, sizeof *statement);
    if (count.text == NULL || limited.limit == NULL || statement == NULL) {
        return false;
    }
    watch->run.answers_once = true;
    statement->query = arena_copy(arena, &limited, sizeof limited);
    execution.statement = statement;
    return statement->query != NULL && statement_execute(&execution);
}

static bool try_to_keep_current(QueryWatch *watch, const Execution *execution)
{
    weir *engine = execution->engine;
    watch->run.is_on_trial = true;
    bool is_done = keep_current(watch, *execution);
    watch->run.is_on_trial = false;
    if (is_done && !watch->run.answers_once) {
        return true;
    }
    if (is_done) {
        engine_notice(engine, "put SUBSCRIBE before it, or follow a materialized view of less",
                      "the query is answered once, since its snapshot would keep all else waiting");
    } else if (strcmp(engine->error.code, SQLSTATE_NOT_SUPPORTED) == 0) {
        engine_notice(engine, engine->error.hint, "the query is answered once: %s",
                      engine->error.message);
        error_clear(&engine->error);
    } else {
        return false;
    }
    watch_clear(watch);
    inbox_clear(&watch->statement->inbox);
    return answer_once(watch, *execution);
}

bool watch_execute(QueryWatch *watch, const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    if (statement->kind != AST_QUERY && statement->kind != AST_SUBSCRIBE) {
        return statement_execute(execution);
    }
    Survey survey;
    if (!survey_inputs(&engine->catalog, statement, execution->arena, &survey, &engine->error)) {
        return error_locate(&engine->error, statement->place);
    }
    if (!execution_wants_one_answer(execution) || survey.has_tick) {
        return keep_current(watch, *execution);
    }
    bool can_change = survey.input_count > 0 && survey.once_only.text == NULL;
    return can_change && !watch->options.answers_once && !watch->run.answers_once
               ? try_to_keep_current(watch, execution)
               : answer_once(watch, *execution);
}

size_t watch_step_limit_ms(const QueryWatch *watch, size_t limit_ms)
{
    size_t own_ms = watch->run.is_on_trial ? LONGEST_TRIAL_MS : LONGEST_STEP_MS;
    bool is_insistent = watch->statement->tree->kind == AST_SUBSCRIBE;
    return is_insistent || (limit_ms > 0 && limit_ms < own_ms) ? limit_ms : own_ms;
}

bool watch_gives_up_trial(QueryWatch *watch)
{
    watch->run.answers_once = watch->run.is_on_trial;
    return watch->run.is_on_trial;
}

/* ---- Collecting ---------------------------------------------------------------------------- */

static size_t rows_that_fit(const QueryWatch *watch, const weir_result *result)
{
    size_t fitting = watch->options.most_values / (result->column_count + !result->column_count);
    return fitting < watch->options.most_rows ? fitting + !fitting : watch->options.most_rows;
}

/* A key that is not wholly visible tells a reader nothing. */
static bool find_key(QueryWatch *watch, const QueryPlan *plan)
{
    const Properties *properties = &plan->root->properties;
    size_t count = plan->bound.visible_count;
    bool *is_key = arena_allocate_zeroed(&watch->run.arena, count, sizeof *is_key);
    bool is_visible = is_key != NULL && properties->has_unique_key;
    for (size_t i = 0; is_visible && i < properties->unique_key.count; i++) {
        size_t position = ids_find(plan->root->columns, properties->unique_key.items[i]);
        is_visible = position < count;
        if (is_visible) {
            is_key[position] = true;
        }
    }
    watch->run.is_key = is_visible ? is_key : NULL;
    return is_key != NULL;
}

/* What it needs of the plan is copied, since the last frame is taken when the query has gone. */
bool watch_attach(QueryWatch *watch, Query *query, RowType type)
{
    Arena *arena = &watch->run.arena;
    Memory *memory = &watch->statement->inbox.memory;
    SortOrder order = query->plan->order;
    type.types = arena_copy(arena, type.types, type.count * sizeof *type.types);
    order.keys = arena_copy(arena, order.keys, order.count * sizeof *order.keys);
    if (type.types == NULL || order.keys == NULL) {
        return false;
    }
    query->result->watch = watch;
    watch->run.has_query = true;
    if (query->result->kind == WEIR_RESULT_STREAM) {
        tail_init(&watch->run.tail, type, rows_that_fit(watch, query->result), memory);
        watch->run.numbers = arena_allocate(arena, watch->run.tail.most_rows * sizeof(int64_t));
        return watch->run.numbers != NULL;
    }
    return find_key(watch, query->plan) &&
           contents_init(&watch->run.contents, type, order, query->environment.hasher, memory);
}

bool watch_accept(QueryWatch *watch, const Batch *changes)
{
    Arena *scratch = &watch->statement->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    bool is_done = watch->statement->inbox.result->kind == WEIR_RESULT_STREAM
                       ? tail_add(&watch->run.tail, changes, scratch)
                       : contents_apply(&watch->run.contents, changes, scratch);
    arena_rewind(scratch, mark);
    return is_done;
}

/* ---- Frames -------------------------------------------------------------------------------- */

bool weir_has_frame(const weir_statement *statement)
{
    const QueryWatch *watch = statement->watch;
    const weir_result *result = statement->inbox.result;
    return watch != NULL && result != NULL && (watch->run.has_query || !result->is_open) &&
           (!watch->run.has_had_frame || result->row_count != watch->run.shown_changes);
}

static bool pass_to_inbox(void *context, const Batch *rows)
{
    return result_present(context, rows);
}

static bool frame_contents(QueryWatch *watch, weir_result *result, weir_frame *frame)
{
    Contents *contents = &watch->run.contents;
    Time time = contents->changed_at;
    if (time >= -TIME_LIMIT && time <= TIME_LIMIT) {
        watch->run.time =
            time_spelled(time / time_kind_ticks_per_unit(result->clock), result->clock);
        frame->time = watch->run.time.text;
    }
    frame->row_count = contents->row_count;
    frame->is_key = watch->run.is_key;
    Batch first;
    return contents_read_first(contents, rows_that_fit(watch, result), &first,
                               &result->engine->scratch) &&
           result_present(result, &first);
}

static bool frame_tail(QueryWatch *watch, weir_result *result, weir_frame *frame)
{
    Tail *tail = &watch->run.tail;
    frame->row_count = tail->row_count;
    frame->numbers = watch->run.numbers;
    frame->stride = tail->stride;
    return tail_drain(tail, (BatchVisitor){pass_to_inbox, result}, watch->run.numbers);
}

static bool take_frame(QueryWatch *watch, weir_frame *frame)
{
    weir_statement *statement = watch->statement;
    weir_result *result = statement->inbox.result;
    size_t most_rows = SIZE_MAX;
    *frame = (weir_frame){&statement->rows, watch->run.has_query, result->clock == TIME_INTEGER,
                          .change_count = result->row_count};
    if (!watch->run.has_query) {
        bool is_cut_short = watch->run.answers_once && result->row_count > watch->options.most_rows;
        frame->row_count = is_cut_short ? -1 : (int64_t)result->row_count;
        most_rows = rows_that_fit(watch, result);
    } else if (result->kind == WEIR_RESULT_STREAM ? !frame_tail(watch, result, frame)
                                                  : !frame_contents(watch, result, frame)) {
        return false;
    }
    Batch rows = inbox_take(&statement->inbox, most_rows);
    statement->rows = (weir_rows){result, rows.count, rows.columns};
    watch->run.has_had_frame = true;
    watch->run.shown_changes = result->row_count;
    return true;
}

weir_status weir_take_frame(weir_statement *statement, weir_frame *frame)
{
    weir *engine = statement->engine;
    if (!session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    if (statement->watch == NULL || statement->inbox.result == NULL) {
        return engine_leave(engine, error_set(&engine->error, SQLSTATE_WRONG_STATE,
                                              "only a watched statement that has a result has "
                                              "frames"));
    }
    return engine_leave(engine, take_frame(statement->watch, frame));
}
