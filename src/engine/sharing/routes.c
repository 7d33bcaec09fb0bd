/* A query's filters in the predicate indexes, and what is known of the rows that come to them. */
#include "engine/sharing/trunk.h"

#include "plan/sharing/bounds.h"

#define STRETCH_ROWS 1e6
#define GUESSED_TABLE_ROWS 1e5 /* of one that is still empty */

enum {
    FEWEST_INDEXED_FILTERS = 4,
    FEWEST_OBSERVED_ROWS = 100, /* for a rate */
};

/* NULL unless the input has just one scan. */
static const Node *find_only_scan(const Blueprint *blueprint, size_t input)
{
    const Node *scan = NULL;
    for (size_t i = 0; i < blueprint->count; i++) {
        if (blueprint->nodes[i].input == input && scan != NULL) {
            return NULL;
        }
        scan = blueprint->nodes[i].input == input ? &blueprint->nodes[i] : scan;
    }
    return scan;
}

/* It has no tests unless the scan's rows go straight to a filter. */
static bool plan_route(Query *query, const Node *scan, Route *route)
{
    Arena *arena = &query->wiring.arena;
    const Node *nodes = query->graph.blueprint.nodes;
    *route = (Route){0};
    if (scan == NULL || scan->consumer == NO_NODE ||
        nodes[scan->consumer].class != &FILTER_OPERATOR) {
        return true;
    }
    const FilterSpec *filter = nodes[scan->consumer].spec;
    Digest seed = query->engine->hash_seed;
    Digest *columns = arena_allocate(&query->engine->scratch, scan->output.count * sizeof *columns);
    const size_t *fields = scan->spec;
    for (size_t i = 0; columns != NULL && i < scan->output.count; i++) {
        columns[i] = digest_add(seed, fields[i]);
    }
    KeyTests tests;
    if (columns == NULL || !find_key_tests(conjuncts_of(&filter->condition),
                                           &(Meanings){.seed = seed, columns}, arena, &tests)) {
        return false;
    }
    bool would_hide_failures =
        filter->condition->is_volatile ||
        (filter->condition->can_fail && query->environment.finds_every_failure);
    *route = (Route){fields, scan->output.count, tests.items,
                     .test_count = would_hide_failures ? 0 : tests.count};
    return true;
}

static bool add_route(const Query *query, Router *router, Route *route)
{
    Sharing sharing = query->engine->settings.sharing;
    if (route->test_count == 0 || sharing == SHARING_NEVER) {
        return true;
    }
    router->least_routes = sharing == SHARING_ALWAYS ? 1 : FEWEST_INDEXED_FILTERS;
    return router_add(router, route);
}

/* A table's sample starts with the rows that it has. */
typedef struct Sampling {
    FieldSample *sample;
    size_t column;
    size_t batches_left;
} Sampling;

static bool sample_stored_rows(void *context, const Batch *rows)
{
    Sampling *sampling = context;
    histogram_observe(&sampling->sample->histogram, rows, sampling->column);
    return --sampling->batches_left > 0;
}

static bool want_sample(Input *input, size_t field)
{
    FieldSample **link = &input->fanout.samples;
    while (*link != NULL && (*link)->field != field) {
        link = &(*link)->next;
    }
    if (*link != NULL) {
        return true;
    }
    *link = arena_allocate_zeroed(&input->arena, 1, sizeof **link);
    if (*link == NULL) {
        return false;
    }
    (*link)->field = field;
    if (input->table.rows.count == 0) {
        return true;
    }
    Sampling sampling = {*link, input->positions[field], STEP_BATCHES};
    return table_store_visit(&input->table, HISTOGRAM_SAMPLE_SIZE,
                             (BatchVisitor){sample_stored_rows, &sampling},
                             &input->engine->scratch) ||
           sampling.batches_left == 0;
}

/* `_seq` moves when a column is added, and a hidden column is not in the rows at all. */
static bool has_only_columns(const Reader *reader, const Route *route)
{
    bool has = true;
    for (size_t i = 0; has && i < route->field_count; i++) {
        size_t field = route->fields[i];
        has = field < reader->column_count && !reader->input->schema.columns[field].is_hidden;
    }
    return has;
}

static bool add_reader_route(Query *query, size_t index)
{
    Reader *reader = &query->readers[index];
    Route *route = &reader->route;
    if (!plan_route(query, find_only_scan(&query->graph.blueprint, index), route)) {
        return false;
    }
    if (!has_only_columns(reader, route)) {
        return true;
    }
    for (size_t i = 0; i < route->test_count; i++) {
        const Expr *operand = route->tests[i].operand;
        if (operand->kind == EXPR_COLUMN &&
            !want_sample(reader->input, route->fields[operand->column])) {
            return false;
        }
    }
    return query_restamps(query, reader->input) ||
           add_route(query, &reader->input->fanout.router, route);
}

bool query_add_routes(Query *query)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < query->input_count; i++) {
        is_done = add_reader_route(query, i);
    }
    for (size_t i = 0; is_done && i < query->wiring.tap_count; i++) {
        Tap *tap = query->wiring.taps[i];
        const Node *scan = find_only_scan(&query->graph.blueprint, query->input_count + i);
        is_done = tap->kind != TAP_CHANGES || (plan_route(query, scan, &tap->route) &&
                                               add_route(query, &tap->trunk->router, &tap->route));
    }
    return is_done;
}

void query_remove_routes(Query *query)
{
    for (size_t i = 0; i < query->input_count; i++) {
        route_remove(&query->readers[i].route);
    }
    for (Edit *edit = query->wiring.edits; edit != NULL; edit = edit->next) {
        route_remove(&edit->tap.route);
    }
}

void input_observe(Input *input, const Batch *changes)
{
    Fanout *fanout = &input->fanout;
    if (changes->count == 0) {
        return;
    }
    fanout->first_observed =
        fanout->observed_rows == 0 ? batch_time(changes, 0) : fanout->first_observed;
    fanout->last_observed = batch_last_time(changes);
    fanout->observed_rows += changes->count;
    for (FieldSample *sample = fanout->samples; sample != NULL; sample = sample->next) {
        histogram_observe(&sample->histogram, changes, input->positions[sample->field]);
    }
}

/* Changes in a tick of the query's clock; 0 if that is not known. */
static double rate_of(const Query *query, const Input *input)
{
    const Fanout *fanout = &input->fanout;
    double ticks = (double)fanout->last_observed - (double)fanout->first_observed;
    bool is_known = fanout->observed_rows >= FEWEST_OBSERVED_ROWS && ticks > 0 &&
                    !input->schema.is_table && !query_restamps(query, input);
    return is_known ? (double)fanout->observed_rows / ticks : 0;
}

static bool gather_facts(const Query *query, Facts *facts, Arena *arena)
{
    const Planner *planner = &query->plan->planner;
    InputFacts *inputs = arena_allocate_zeroed(arena, planner->input_count, sizeof *inputs);
    double highest_rate = 0;
    for (size_t i = 0; i < query->input_count; i++) {
        double rate = rate_of(query, query->readers[i].input);
        highest_rate = rate > highest_rate ? rate : highest_rate;
    }
    *facts = (Facts){inputs, highest_rate > 0 ? STRETCH_ROWS / highest_rate : 0};
    for (size_t i = 0; inputs != NULL && i < planner->input_count; i++) {
        const Reader *reader = query_find_reader(query, planner->inputs[i]);
        if (reader == NULL) {
            continue;
        }
        const Input *input = reader->input;
        double rate = rate_of(query, input);
        double rows =
            input->table.rows.count > 0 ? (double)input->table.rows.count : GUESSED_TABLE_ROWS;
        double changes = rate > 0 ? rate * facts->ticks : STRETCH_ROWS;
        inputs[i] = (InputFacts){input->schema.is_table ? rows : changes, rows,
                                 input->fanout.samples, router_is_active(&input->fanout.router)};
    }
    return inputs != NULL;
}

const Estimate *query_estimate(const Query *query)
{
    Arena *scratch = &query->engine->scratch;
    Facts facts;
    return gather_facts(query, &facts, scratch)
               ? estimate_nodes(&query->plan->blueprint, facts, scratch)
               : NULL;
}
