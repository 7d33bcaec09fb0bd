/* The public calls of a task, and what its graphs call back. */
#include "engine/hosted/task.h"

#include <stdio.h>

#include "engine/queries/query.h"

static bool report_failure(void *context, const Error *failure, Time time)
{
    HostedTask *task = context;
    const JobQuery *query = task->query;
    FailureText text =
        failure_text(failure, time, time == TIME_OF_LOADING ? TIME_SYSTEM : query->shape.clock);
    engine_report_incident(task->engine,
                           (weir_incident){"expression", query->name, query->position.text,
                                           text.message, .hint = text.hint});

    /* An intake runs inside an event, which must be carried out whole. */
    return task_has_inputs(task) || task->engine->health == ENGINE_WELL;
}

static bool check_memory(const HostedTask *task)
{
    weir *engine = task->engine;
    size_t limit = engine->settings.memory_bytes;
    if (limit == SIZE_MAX || memory_used_bytes(&engine->state_memory) <= limit) {
        return true;
    }
    error_set(&engine->error, SQLSTATE_OUT_OF_MEMORY,
              "a task of \"%s\" has passed the memory limit of %zu bytes", task->query->name,
              limit);
    return error_hint(&engine->error, "raise the limit, run more tasks, or bound the state with a "
                                      "window; an input that runs ahead of another takes room too");
}

static bool may_continue(void *context)
{
    const HostedTask *task = context;
    return check_memory(task) &&
           (!atomic_load(&task->engine->is_interrupted) || engine_check_interrupt(task->engine));
}

static bool deliver(void *context, const Batch *batch)
{
    const Runner *runner = context;
    return result_deliver(runner->task->query->result, batch);
}

static bool open_runner(HostedTask *task, const Fragment *fragment, Runner *runner)
{
    weir *engine = task->engine;
    *runner = (Runner){.task = task, .fragment = fragment};
    runner->environment = (Environment){
        .memory = &task->memory,
        .scratch = &engine->scratch,
        .hasher = engine_hasher(engine),
        .batch_rows = engine->settings.batch_rows,
        .failures = {report_failure, task},
        .error = &engine->error,
        .adaptation = engine->settings.adaptation,
        .finds_every_failure = engine->settings.is_strict,
        .input_starts = task->input_starts,
        .epoch = 1, /* the tables on system time are loaded in it, and there is no other */
        .last_stamped_epoch = 0,
        .output = {fragment->exchange != NULL ? post_rows : deliver, runner},
        .may_continue = may_continue,
        .context = task,
    };
    return graph_init(&runner->graph, fragment->blueprint, &runner->environment);
}

static bool open_result(HostedTask *task, const weir_handler *handler)
{
    const JobQuery *query = task->query;
    weir_result *result = query->result;
    result->handler = handler != NULL ? *handler : (weir_handler){0};
    if (result->kind == WEIR_RESULT_CONTENTS) {
        const Environment *environment = &task->runners[0].environment;
        netter_init(&task->contents, query->shape.type, query->plan->order, environment->hasher,
                    environment->batch_rows, &task->memory);
        result->contents = &task->contents;
    }
    return result_open(result);
}

static bool check_task(weir *engine, const weir_task *host)
{
    const weir_job *job = &engine->job->shown;
    for (size_t i = 0; i < job->stage_count; i++) {
        size_t most = job->stages[i].is_single ? 1 : KEY_GROUP_COUNT;
        if (host->task_counts[i] < 1 || host->task_counts[i] > most) {
            return error_set(&engine->error, SQLSTATE_INVALID_PARAMETER,
                             "stage %s cannot have %zu tasks: it has from 1 to %zu",
                             job->stages[i].name, host->task_counts[i], most);
        }
    }
    return (host->stage < job->stage_count && host->number < host->task_counts[host->stage] &&
            host->send != NULL) ||
           error_set(&engine->error, SQLSTATE_INVALID_PARAMETER,
                     "the job has no such task, or the task has no function to send with");
}

static bool open_task(Job *job, const weir_task *host)
{
    HostedTask *task = arena_allocate_zeroed(&job->arena, 1, sizeof *task);
    if (task == NULL) {
        return false;
    }
    *task = (HostedTask){.engine = job->engine,
                         .host = *host,
                         .fingerprint = job->recipe.fingerprints[host->stage],
                         .standing = STANDING_AT_FIRST,
                         .closed = TIME_BEFORE_ALL};
    memory_init_child(&task->memory, &job->engine->state_memory);
    JobQuery *query = job_find_query(job, &task->host.stage);
    const JobStage *stage = &query->staging.stages[task->host.stage];
    size_t input_count = query->plan->planner.input_count;
    task->query = query;
    task->stage = stage;
    task->longest_step = plan_longest_step(query->plan->root);
    task->host.task_counts = arena_copy(&job->arena, host->task_counts + query->first_stage,
                                        query->staging.count * sizeof(size_t));
    task->input_starts = arena_allocate(&job->arena, input_count * sizeof(Time));
    task->runners = arena_allocate_zeroed(&job->arena, stage->fragment_count, sizeof(Runner));
    if (task->host.task_counts == NULL || task->input_starts == NULL || task->runners == NULL) {
        return false;
    }
    job->task = task;
    series_copy(task->input_starts, (Series){.all = TIME_NEVER}, input_count);
    bool is_done = true;
    for (size_t i = 0; is_done && i < stage->fragment_count; i++) {
        is_done = open_runner(task, &stage->fragments[i], &task->runners[i]);
    }
    return is_done && posts_open(task) &&
           (task_has_inputs(task) ? intakes_open(task) : mailboxes_open(task)) &&
           (!task_gives_result(task) || open_result(task, host->handler));
}

void task_free(HostedTask *task)
{
    if (task == NULL) {
        return;
    }
    for (size_t i = 0; i < task->stage->fragment_count; i++) {
        graph_release(&task->runners[i].graph);
    }
    posts_release(task);
    mailboxes_release(task);
    netter_release(&task->contents);
}

/* ---- Calls ---- */

/* A step that has failed is half done, so no answer that followed could be exact. */
static weir_status leave(weir *engine, bool is_done)
{
    const HostedTask *task = engine->job != NULL ? engine->job->task : NULL;
    if (!is_done && task != NULL && task->query->result->is_refused) {
        error_set(&engine->error, SQLSTATE_CANCELED, "the host has not taken the result's rows");
    }
    if (!is_done && engine->health == ENGINE_WELL) {
        engine_fail(engine, ENGINE_BROKEN);
    }
    return engine_leave(engine, is_done || engine_refuse_input(engine));
}

weir_status task_leave(HostedTask *task, bool is_done)
{
    task->has_worked = true;
    return leave(task->engine, is_done && check_memory(task));
}

HostedTask *task_enter(weir *engine)
{
    if (!engine_enter(engine)) {
        return NULL;
    }
    if (engine->health != ENGINE_WELL) {
        engine_refuse_input(engine);
    } else if (engine->job == NULL || engine->job->task == NULL) {
        error_set(&engine->error, SQLSTATE_WRONG_STATE, "this engine is not a hosted task");
    } else {
        return engine->job->task;
    }
    engine_leave(engine, false);
    return NULL;
}

static HostedTask *enter_as(weir *engine, weir_stage_kind kind)
{
    HostedTask *task = task_enter(engine);
    size_t stage = task != NULL ? task->query->first_stage + task->host.stage : 0;
    if (task == NULL || engine->job->shown.stages[stage].kind == kind) {
        return task;
    }
    error_set(&engine->error, SQLSTATE_WRONG_STATE, "this call is not for the tasks of stage %s",
              engine->job->shown.stages[stage].name);
    engine_leave(engine, false);
    return NULL;
}

static weir_status leave_unless_ended(HostedTask *task, bool is_done)
{
    weir_status status = task_leave(task, is_done);
    return status == WEIR_OK && task->standing.has_ended ? WEIR_DONE : status;
}

weir_status weir_start_task(weir *engine, weir_string recipe, const weir_task *task,
                            const weir_job **job)
{
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    bool is_done = job_follow_recipe(engine, recipe, task->stage) && check_task(engine, task) &&
                   open_task(engine->job, task);
    if (job != NULL) {
        *job = is_done ? &engine->job->shown : NULL;
    }
    return leave(engine, is_done);
}

weir_status weir_task_read(weir *engine)
{
    HostedTask *task = enter_as(engine, WEIR_STAGE_READS);
    return task == NULL ? WEIR_ERROR : leave_unless_ended(task, intakes_read(task));
}

weir_status weir_task_advance(weir *engine, int64_t time)
{
    HostedTask *task = enter_as(engine, WEIR_STAGE_IS_FED);
    return task == NULL ? WEIR_ERROR : task_leave(task, intake_advance(task->intakes, time));
}

weir_status weir_task_end(weir *engine)
{
    HostedTask *task = enter_as(engine, WEIR_STAGE_IS_FED);
    return task == NULL ? WEIR_ERROR
                        : task_leave(task, intake_end(task->intakes) && intakes_settle(task));
}

weir_status weir_task_receive(weir *engine, weir_string packet)
{
    HostedTask *task = enter_as(engine, WEIR_STAGE_RECEIVES);
    return task == NULL ? WEIR_ERROR
                        : leave_unless_ended(task, mailboxes_receive(task, packet) &&
                                                       task_follow_clock(task));
}

weir_status weir_task_flush(weir *engine)
{
    HostedTask *task = task_enter(engine);
    return task == NULL ? WEIR_ERROR : task_leave(task, posts_flush(task));
}

int64_t weir_task_watermark(const weir *engine)
{
    const HostedTask *task = engine->job != NULL ? engine->job->task : NULL;
    return task == NULL || task->query->shape.clock == TIME_SYSTEM ? TIME_BEFORE_ALL
                                                                   : task->standing.closed;
}
