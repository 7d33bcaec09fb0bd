/*
 * A stage that has inputs. They check, number and order their rows as in any engine, and what they
 * release goes through the stage's filters and projections to its receivers.
 */
#include "engine/hosted/task.h"

enum {
    ARRIVALS_IN_A_READ = 16,

    /* On the system clock, tables that are loaded first have an instant before all stamps. */
    INSTANT_OF_LOADS = 1,
};

static bool is_loaded_first(const Intake *intake)
{
    return intake->task->query->supplies[intake->number].is_loaded_first;
}

static bool feed_runners(void *context, const Batch *changes)
{
    const Intake *intake = context;
    HostedTask *task = intake->task;
    Arena *scratch = &task->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    Batch spread;
    bool is_done = input_spread(intake->input, changes, &spread, scratch);
    if (is_loaded_first(intake) || task->query->merges_instants) {
        spread.times =
            (Series){.all = is_loaded_first(intake) ? TIME_OF_LOADING : batch_last_time(changes)};
    }
    for (size_t i = 0; is_done && i < task->stage->fragment_count; i++) {
        is_done = graph_feed(&task->runners[i].graph, intake->number, &spread);
    }
    arena_rewind(scratch, mark);
    return is_done;
}

static bool take_changes(void *context, const Batch *changes)
{
    return is_loaded_first(context) || feed_runners(context, changes);
}

bool intakes_open(HostedTask *task)
{
    Ids inputs = task->stage->inputs;
    task->intakes = arena_allocate(&task->engine->job->arena, inputs.count * sizeof(Intake));
    bool is_done = task->intakes != NULL;
    for (size_t i = 0; is_done && i < inputs.count; i++) {
        Input *input = input_of(task->query->plan->planner.inputs[inputs.items[i]]);
        task->intakes[i] = (Intake){task, input, .number = inputs.items[i]};
        input->intake = (BatchVisitor){take_changes, &task->intakes[i]};
        if (task->stage->is_fed && input->schema.time_column < input->schema.column_count) {
            input->time.watermark.lateness = LATENESS_UNBOUNDED;
        }
        is_done = input_open(input);
    }
    return is_done;
}

static bool send_loaded_table(Intake *intake)
{
    HostedTask *task = intake->task;
    const Planner *planner = &task->query->plan->planner;
    const Input *input = intake->input;
    if (planner->clock == TIME_SYSTEM && (planner->needs_loads || input->table.rows.count > 0)) {
        task->input_starts[intake->number] = INSTANT_OF_LOADS;
    }
    intake->is_sent = true;
    return table_store_visit(&input->table, task->engine->settings.batch_rows,
                             (BatchVisitor){feed_runners, intake}, &task->engine->scratch);
}

static Standing standing_of(const Intake *intake)
{
    const Input *input = intake->input;
    if (is_loaded_first(intake)) {
        return (Standing){TIME_BEFORE_ALL, TIME_BEFORE_ALL, intake->is_sent};
    }
    Frontier frontier = input->schema.time_kind == TIME_SYSTEM
                            ? input->engine->sequencer.system_clock
                            : input->frontier;
    return (Standing){frontier.closed, time_max(frontier.released, input->last_instant),
                      input->has_ended};
}

bool intakes_settle(HostedTask *task)
{
    size_t count = task->stage->inputs.count;
    Standing *standings = arena_allocate(&task->engine->scratch, count * sizeof *standings);
    for (size_t i = 0; standings != NULL && i < count; i++) {
        Intake *intake = &task->intakes[i];
        Time *start = &task->input_starts[intake->number];
        if (!is_loaded_first(intake)) {
            *start = time_min(*start, intake->input->noted_first);
        } else if (intake->input->has_ended && !intake->is_sent && !send_loaded_table(intake)) {
            return false;
        }
        standings[i] = standing_of(intake);
    }
    if (standings == NULL) {
        return false;
    }
    task->standing = standing_of_all(standings, count);
    task->has_news = true;
    return !task->standing.has_ended || posts_flush(task);
}

bool intake_end(Intake *intake)
{
    Input *input = intake->input;
    return input->has_ended ||
           sequencer_submit(input->engine, (Event){.kind = EVENT_END, .input = input});
}

bool intakes_read(HostedTask *task)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < task->stage->inputs.count; i++) {
        is_done = task->intakes[i].input->source != NULL || intake_end(&task->intakes[i]);
    }
    for (int i = 0; is_done && i < ARRIVALS_IN_A_READ; i++) {
        Input *next = next_finite_input(task->engine, false);
        is_done = next == NULL || input_read_source(next);
    }
    return is_done && intakes_settle(task);
}

/* Unlike a heartbeat it is no instant of the input, so it cannot become the query's first. */
bool intake_advance(Intake *intake, Time time)
{
    Input *input = intake->input;
    if (input->has_ended || input->schema.time_column >= input->schema.column_count ||
        time < -TIME_LIMIT) {
        return true;
    }
    watermark_advance(&input->watermark, frontier_closed_at(time_min(time, TIME_LIMIT)));
    return input_catch_up(input) && intakes_settle(intake->task);
}

bool task_feed(Input *input, const Batch *rows)
{
    weir *engine = input->engine;
    HostedTask *task = engine->job->task;
    if (input->intake.visit == NULL || !task->stage->is_fed) {
        return error_set(&engine->error, SQLSTATE_WRONG_STATE,
                         "this engine is not the task that is fed \"%s\"", input->schema.name);
    }
    NewRows arrived = {input, rows->count, rows->columns, .weights = rows->weights};
    task->has_worked = true;
    if (rows->count == 0 ||
        (input_complete_rows(&arrived) &&
         sequencer_submit(engine, (Event){.kind = EVENT_COMMIT, .rows = &arrived}) &&
         intakes_settle(task))) {
        return true;
    }
    if (engine->health == ENGINE_WELL) {
        engine_fail(engine, ENGINE_BROKEN);
    }
    return engine_refuse_input(engine);
}
