/* What a feed is asked for, and where in its inputs it must start to give just that. */
#include "engine/placement/feed.h"

#include "base/hash.h"
#include "engine/queries/view.h"
#include "plan/history.h"

static bool read_position(Feed *feed, AstName text, Arena *arena, Error *error)
{
    Datum bytes;
    feed->after = (FeedPosition){.time = TIME_BEFORE_ALL};
    if (text.text[0] == '\0') {
        return true;
    }
    ParseResult result =
        value_parse(type_of(TYPE_BYTEA), text.text, strlen(text.text), arena, &bytes);
    bytes = result == PARSE_OK ? bytes : (Datum){0};
    Transfer transfer = transfer_from(string_bytes(&bytes.string), bytes.string.length, arena);
    transfer_feed_position(&transfer, &feed->after);
    if (!transfer_has_failed(&transfer) && feed->after.time <= TIME_LIMIT) {
        return true;
    }
    error_at(error, text.place, SQLSTATE_INVALID_PARAMETER,
             "this is not a position of this release");
    return error_hint(error, "AFTER is for other Weir nodes; upgrade the older of the two");
}

/* SELECT columns FROM name [WHERE condition] */
static bool only_picks(const AstQuery *query)
{
    const AstSelect *select = &query->select;
    bool does = query->kind == AST_SELECT && query->step.kind == AST_NO_STEP &&
                query->with_count == 0 && query->order_count == 0 && query->limit == NULL &&
                query->offset == NULL && !select->is_distinct && select->distinct_on.count == 0 &&
                select->group_by.count == 0 && select->set_count == 0 && select->having == NULL &&
                select->from != NULL && select->from->kind == AST_FROM_NAME &&
                select->from->window == NULL && select->from->sample == NULL;
    for (size_t i = 0; does && i < select->item_count; i++) {
        AstExprKind kind = select->items[i].expr->kind;
        does = kind == AST_COLUMN || kind == AST_STAR || kind == AST_NULL;
    }
    return does;
}

static const AstStatement *select_condition(const AstStatement *statement, Arena *arena)
{
    AstQuery query = *statement->query;
    AstSelect *select = &query.select;
    AstSelectItem *items = arena_allocate(arena, (select->item_count + 1) * sizeof *items);
    AstExpr **operand = arena_copy(arena, &select->where, sizeof(AstExpr *));
    AstExpr truth = {AST_CAST, select->where->place, .operands = {operand, 1},
                     .type = type_of(TYPE_BOOLEAN)};
    AstSelectItem last = {.expr = arena_copy(arena, &truth, sizeof truth)};
    if (items == NULL || operand == NULL || last.expr == NULL) {
        return NULL;
    }
    memcpy(items, select->items, select->item_count * sizeof *items);
    items[select->item_count++] = last;
    select->items = items;
    select->where = NULL;
    AstStatement changed = *statement;
    changed.query = arena_copy(arena, &query, sizeof query);
    return changed.query == NULL ? NULL : arena_copy(arena, &changed, sizeof changed);
}

Feed *feed_create(const Execution *execution, const AstStatement **statement)
{
    Error *error = &execution->engine->error;
    const AstStatement *written = execution->statement;
    if (!execution->is_for_client || execution->prepared == NULL) {
        error_at(error, written->after.place, SQLSTATE_NOT_SUPPORTED,
                 "AFTER is for another node that reads this server");
        error_hint(error, "on that node, write FROM 'weir://host:port/name'");
        return NULL;
    }
    Feed *feed = arena_allocate_zeroed(execution->arena, 1, sizeof *feed);
    if (feed == NULL || !read_position(feed, written->after, execution->arena, error)) {
        return NULL;
    }
    feed->first_instant = TIME_NEVER;
    feed->time = TIME_BEFORE_ALL;
    feed->told = frontier_closed_at(TIME_BEFORE_ALL);
    feed->has_condition = only_picks(written->query) && written->query->select.where != NULL;
    *statement = feed->has_condition ? select_condition(written, execution->arena) : written;
    return *statement != NULL ? feed : NULL;
}

/* ---- The header ----------------------------------------------------------------------------- */

static bool keeps_every_row(const Plan *plan)
{
    while (plan->kind == PLAN_PROJECT) {
        plan = plan->inputs[0];
    }
    return plan->kind == PLAN_SCAN;
}

/* Such an input is made for each subscription, so its positions say nothing to the next. */
static const Input *find_passing_input(const Query *query)
{
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        if (input->is_anonymous && input->source != NULL && !input->schema.is_table) {
            return input;
        }
    }
    return NULL;
}

/* A number since the epoch is the time of a row that has it unchanged. */
static void find_epoch_column(Feed *feed)
{
    const QueryPlan *plan = feed->query->plan;
    const InputSchema *schema = plan->planner.inputs[0];
    const Plan *scan = plan->root->kind == PLAN_PROJECT ? plan->root->inputs[0] : plan->root;
    size_t place =
        scan->kind == PLAN_SCAN ? ids_find(scan->fields, schema->time_column) : NO_COLUMN;
    if (place == NO_COLUMN || schema->time_unit_ns == 0 || schema->has_loose_time) {
        return;
    }
    for (size_t i = 0; i < feed->header.column_count; i++) {
        const Expr *expr = scan != plan->root ? plan->root->exprs.items[i] : NULL;
        if (expr == NULL
                ? i == place
                : expr->kind == EXPR_COLUMN && expr->column == scan->columns.items[place]) {
            feed->header.time_column = i;
            feed->header.time_unit_ns = schema->time_unit_ns;
        }
    }
}

static bool describe(Feed *feed)
{
    const Query *query = feed->query;
    const QueryPlan *plan = query->plan;
    Arena *arena = &feed->query->arena;
    FeedHeader *header = &feed->header;
    Inputs upstream;
    *header = (FeedHeader){
        .is_relation = !plan->bound.is_stream,
        .is_timed = query->clock != TIME_SYSTEM || plan->bound.is_stream,
        .is_resumable = true,
        .has_history = true,
        .clock = query->clock,
        .period_count = query->period_count,
        .period = query->period_count > 0 ? query->periods[0] : 0,
        .time_column = plan_find_time_column(plan),
        .column_count = query->result->column_count - FEED_PREFIX_COUNT,
        .start.origin_count = query->input_count,
    };
    header->columns = arena_allocate(arena, header->column_count * sizeof(Column));
    header->start.origins = arena_allocate_zeroed(arena, query->input_count, sizeof(uint64_t));
    if (header->columns == NULL || header->start.origins == NULL ||
        !list_upstream(query->engine, &plan->survey, &query->engine->scratch, &upstream)) {
        return false;
    }
    for (size_t i = 0; i < header->column_count; i++) {
        header->columns[i] = (Column){query->result->names[FEED_PREFIX_COUNT + i],
                                      .type = query->result->types[FEED_PREFIX_COUNT + i]};
    }
    for (size_t i = 0; i < upstream.count; i++) {
        header->is_timed |= !upstream.items[i]->schema.is_table;
    }
    feed->counts_all = plan->bound.is_stream && query->input_count == 1 &&
                       keeps_every_row(plan->root) && find_passing_input(query) == NULL;
    if (feed->counts_all && header->time_column == NO_COLUMN) {
        find_epoch_column(feed);
    }
    return true;
}

static int64_t incarnation_of(const Feed *feed)
{
    uint64_t hash = hash_word(1, feed->counts_all);
    for (size_t i = 0; i < feed->query->input_count; i++) {
        const Input *input = feed->query->readers[i].input;
        hash = input->schema.feeder != NULL
                   ? hash
                   : hash_word(hash_word(hash, input->id), (uint64_t)input->birth);
    }
    return (int64_t)(hash | 1);
}

/* ---- The start ------------------------------------------------------------------------------ */

static void note_gap(Feed *feed, const char *words, const Input *input)
{
    feed->header.gap = arena_format(&feed->query->arena, "\"%s\" %s", input->schema.name, words);
    feed->header.gap = feed->header.gap != NULL ? feed->header.gap : words;
}

/* The first position that the query needs, to give all from the time that it resumes at. */
static uint64_t find_resumption(Feed *feed, const Input *input, uint64_t origin, Past past)
{
    const RowQueue *backlog = &input->backlog;
    Time time = feed->after.time;
    bool is_bounded = past.ticks != TIME_NEVER && time != TIME_BEFORE_ALL;
    Time earliest = is_bounded ? time_add(time, -past.ticks - (past.ticks > 0)) : TIME_BEFORE_ALL;
    uint64_t first = row_queue_find(backlog, earliest);
    bool has_rows = first - backlog->head >= (uint64_t)past.rows;
    if (is_bounded && has_rows && input->newest_gone < earliest) {
        first -= (uint64_t)past.rows;
        feed->first_instant = past.ticks > 0 && first > origin ? earliest : feed->first_instant;
        return first > origin ? first : origin;
    }
    if (origin < backlog->head) {
        note_gap(feed, "no longer retains all the rows that are needed", input);
    }
    return origin;
}

static uint64_t find_start(Feed *feed, size_t index, Past past)
{
    const Input *input = feed->query->readers[index].input;
    uint64_t *origin = &feed->header.start.origins[index];
    *origin = feed->after.origins[index];
    uint64_t start = (uint64_t)feed->after.ordinal;
    if (!feed->counts_all) {
        start = find_resumption(feed, input, *origin, past);
    } else if (start < input->backlog.head) {
        note_gap(feed, "no longer retains all the rows that came in between", input);
    }
    if (start < input->backlog.head || start > input->backlog.end) {
        start = start < input->backlog.head ? input->backlog.head : input->backlog.end;
        *origin = start;
    }
    return start;
}

static void judge_retention(FeedHeader *header, Keeping kept, Past past)
{
    bool keeps_all = kept.rows == SIZE_MAX && kept.ticks == 0;
    bool has_time = past.ticks == 0 || kept.ticks > past.ticks;
    bool has_rows = past.rows == 0 || (kept.ticks == 0 && kept.rows >= (size_t)past.rows);
    bool is_too_short = past.ticks == TIME_NEVER || (kept.ticks > 0 && !has_time) ||
                        (kept.ticks == 0 && kept.rows > 0 && !has_rows);
    header->is_resumable &= keeps_all || !is_too_short;
    header->may_lose_window |= !keeps_all && !(has_time && has_rows);
}

static void place_reader(Feed *feed, size_t index, bool resumes)
{
    const QueryPlan *plan = feed->query->plan;
    Reader *reader = &feed->query->readers[index];
    Input *input = reader->input;
    if (input->schema.is_table) {
        if (resumes && feed->after.table_version != feed_table_version(feed) &&
            feed->after.time != TIME_BEFORE_ALL) {
            note_gap(feed, "has changed in between, and keeps only its present rows", input);
        }
        return;
    }
    Past past = plan_history_needed(plan->root, plan->bound.is_stream, index);
    judge_retention(&feed->header, input->history, past);
    feed->header.has_history &= input_keeps(input, past, NULL);
    if (resumes && input->schema.feeder != NULL) {
        note_gap(feed, "is a subquery on a clock of its own, which starts afresh", input);
    }
    reader->has_origin = true;
    reader->origin = resumes && input->schema.feeder == NULL    ? find_start(feed, index, past)
                     : feed->after.ordinal == ORDINAL_OF_LATEST ? input->backlog.end
                                                                : input_history_start(input);
    if (!resumes) {
        feed->header.start.origins[index] = reader->origin;
    }
    feed->ordinal = feed->counts_all ? (int64_t)reader->origin : 0;
}

bool feed_place_readers(Feed *feed)
{
    Query *query = feed->query;
    if (!describe(feed)) {
        return false;
    }
    FeedPosition *start = &feed->header.start;
    start->incarnation = incarnation_of(feed);
    bool resumes = feed->after.incarnation == start->incarnation &&
                   feed->after.origin_count == query->input_count;
    if (!resumes && feed->after.incarnation != 0 && find_passing_input(query) != NULL) {
        feed->header.gap = "it reads a file or a URI afresh for each subscription, which may have "
                           "lost rows; declare that as a stream there";
    } else if (!resumes && feed->after.incarnation != 0) {
        feed->header.gap = "it has been created anew, or its server has lost its state";
        feed->after.time = feed->header.is_relation ? feed->after.time : TIME_BEFORE_ALL;
    }
    for (size_t i = 0; i < query->input_count; i++) {
        Input *input = query->readers[i].input;
        if (!input_open(input)) {
            return false;
        }
        place_reader(feed, i, resumes);
    }
    for (size_t i = 0; i < query->input_count; i++) {
        Input *input = query->readers[i].input;
        input->feed_count += !input->schema.is_table;
    }
    feed->is_attached = true;
    start->time = feed->after.time;
    start->ordinal = feed->counts_all ? feed->ordinal : time_max(feed->after.ordinal, 0);
    start->table_version = feed->after.table_version;
    return true;
}
