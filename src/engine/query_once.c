/* One-time queries: the same graph as a continuous one, run for a single instant. */
#include "engine/query.h"

typedef struct OneTimeQuery {
    weir *engine;
    Memory memory;
    Graph graph;
    RowBuffer *rows;
    const Input *input; /* that is being fed */
    size_t input_index;
} OneTimeQuery;

static bool run_plan(weir *engine, const QueryPlan *plan, RowBuffer *rows);

static bool collect(void *context, const Batch *batch)
{
    const OneTimeQuery *query = context;
    return row_buffer_append(query->rows, batch);
}

static bool may_continue(void *context)
{
    const OneTimeQuery *query = context;
    weir *engine = query->engine;
    if (memory_used_bytes(&query->memory) > engine->settings.memory_bytes) {
        error_set(&engine->error, SQLSTATE_OUT_OF_MEMORY,
                  "the query needs more than the memory limit");
        return error_hint(&engine->error, "raise the limit");
    }
    return !atomic_load(&engine->is_interrupted) || engine_check_interrupt(engine);
}

static bool feed_rows(void *context, const Batch *batch)
{
    OneTimeQuery *query = context;
    Batch spread;
    return input_spread(query->input, batch, &spread, &query->engine->scratch) &&
           graph_feed(&query->graph, query->input_index, &spread) &&
           graph_advance(&query->graph, (Step){.frontier = frontier_open_at(0)});
}

static bool feed_from_subquery(OneTimeQuery *query, QueryPlan *feeder)
{
    Arena *scratch = &query->engine->scratch;
    RowBuffer rows;
    bool is_done = run_plan(query->engine, feeder, &rows);
    Batch all = row_buffer_view(&rows, 0);
    size_t batch_rows = query->engine->settings.batch_rows;
    for (size_t start = 0; is_done && start < all.count; start += batch_rows) {
        Batch piece;
        size_t count = all.count - start < batch_rows ? all.count - start : batch_rows;
        is_done = batch_slice(&piece, &all, start, count, scratch) && feed_rows(query, &piece);
    }
    row_buffer_release(&rows);
    return is_done;
}

/* A stream keeps no rows, so it has none to give. */
static bool feed_input(OneTimeQuery *query)
{
    const Input *input = query->input;
    if (input->schema.feeder != NULL) {
        return feed_from_subquery(query, input->schema.feeder);
    }
    return input->table.rows.count == 0 ||
           table_store_visit(&input->table, query->engine->settings.batch_rows,
                             (BatchVisitor){feed_rows, query}, &query->engine->scratch);
}

static bool run(OneTimeQuery *query, const Planner *planner)
{
    if (!graph_start(&query->graph, 0)) {
        return false;
    }
    for (size_t i = 0; i < planner->input_count; i++) {
        query->input = input_of(planner->inputs[i]);
        query->input_index = i;
        if (!feed_input(query)) {
            return false;
        }
    }
    return graph_advance(&query->graph, (Step){frontier_closed_at(0), true});
}

static bool run_plan(weir *engine, const QueryPlan *plan, RowBuffer *rows)
{
    row_buffer_init(rows, plan->blueprint.nodes[plan->blueprint.count - 1].output, &engine->memory);
    Time *starts =
        arena_allocate_zeroed(plan->planner.arena, plan->planner.input_count, sizeof *starts);
    if (starts == NULL) {
        return false;
    }

    OneTimeQuery query = {.engine = engine, .rows = rows};
    memory_init_child(&query.memory, &engine->memory);
    Environment environment = {
        .memory = &query.memory,
        .scratch = &engine->scratch,
        .hasher = engine_hasher(engine),
        .batch_rows = engine->settings.batch_rows,
        .failures = failure_handler_that_stops(&engine->error),
        .error = &engine->error,
        .input_starts = starts,
        .output = {collect, &query},
        .may_continue = may_continue,
        .context = &query,
    };
    bool is_done =
        graph_init(&query.graph, plan->blueprint, &environment) && run(&query, &plan->planner);
    graph_release(&query.graph);
    return is_done;
}

bool query_run_once(weir *engine, QueryPlan *plan, RowBuffer *rows)
{
    *rows = (RowBuffer){0};
    return plan_finish(plan, DELIVER_ONCE) && run_plan(engine, plan, rows);
}
