/* A job as its host sees it, and the recipe from which each task plans it again. */
#include "engine/hosted/task.h"

#include <stdio.h>

#include "base/hash.h"
#include "engine/durable/durable.h"

_Static_assert(WEIR_KEY_GROUPS == KEY_GROUP_COUNT, "weir.h says how many there are");

void job_free(Job *job)
{
    if (job == NULL) {
        return;
    }
    task_free(job->task);
    for (size_t i = 0; i < job->query_count; i++) {
        result_release(job->queries[i].result);
    }
    arena_release(&job->arena);
    memory_free(job);
}

JobQuery *job_find_query(const Job *job, size_t *stage)
{
    JobQuery *query = job->queries;
    while (*stage >= query->first_stage + query->staging.count) {
        query++;
    }
    *stage -= query->first_stage;
    return query;
}

/* ---- The recipe ---- */

bool job_recall_inference(Input *input, InferredField **fields, size_t *count)
{
    Job *job = input->engine->job;
    return job == NULL || !job->follows_recipe ||
           job->used_inferences == job->recipe.inference_count ||
           input_take_inference(input, job->recipe.inferences[job->used_inferences++], fields,
                                count);
}

/* They are copied, since the input goes on to change them. */
bool job_note_inference(Input *input, const InferredField *fields, size_t count)
{
    Job *job = input->engine->job;
    Buffer *position = &input->source_position;
    if (job == NULL) {
        return true;
    }
    if (!input->source->class->tell(input->source, 0, position, &input->engine->error)) {
        return false;
    }
    Inference inference = {
        arena_copy(&job->arena, fields, count * sizeof *fields),
        count,
        {arena_copy(&job->arena, position->bytes, position->length), position->length}};
    for (size_t i = 0; inference.fields != NULL && i < count; i++) {
        inference.fields[i].name =
            arena_copy_text(&job->arena, fields[i].name, strlen(fields[i].name));
        if (inference.fields[i].name == NULL) {
            return false;
        }
    }
    return inference.fields != NULL && inference.position.bytes != NULL &&
           arena_append(&job->arena, &job->recipe.inferences, &job->recipe.inference_count,
                        &inference, sizeof inference);
}

static void transfer_numbers(Transfer *transfer, uint64_t **numbers, size_t *count)
{
    transfer_array(transfer, numbers, count, sizeof **numbers);
    for (size_t i = 0; i < *count; i++) {
        transfer_unsigned(transfer, &(*numbers)[i]);
    }
}

static void transfer_recipe(Transfer *transfer, Recipe *recipe)
{
    transfer_text(transfer, &recipe->sql);
    transfer_integer(transfer, &recipe->now_ns);
    transfer_array(transfer, &recipe->inferences, &recipe->inference_count, sizeof(Inference));
    for (size_t i = 0; i < recipe->inference_count; i++) {
        transfer_inference(transfer, &recipe->inferences[i]);
    }
    transfer_numbers(transfer, &recipe->file_sizes, &recipe->file_size_count);
    transfer_numbers(transfer, &recipe->fingerprints, &recipe->stage_count);
    transfer_numbers(transfer, &recipe->reading_stages, &recipe->reading_stage_count);
}

static bool keep_text(Job *job, const Buffer *text, weir_string *kept)
{
    *kept =
        (weir_string){text->failed ? NULL : arena_copy_text(&job->arena, text->bytes, text->length),
                      text->length};
    return kept->bytes != NULL;
}

static bool write_recipe(Job *job)
{
    Buffer bytes;
    buffer_init(&bytes, &job->engine->memory);
    Transfer transfer = transfer_to(&bytes);
    transfer_recipe(&transfer, &job->recipe);
    seal(&bytes);
    bool is_done = keep_text(job, &bytes, &job->shown.recipe);
    buffer_release(&bytes);
    return is_done;
}

/* ---- What the host is shown ---- */

static bool show_fed_input(Job *job, const Input *input, weir_stage *shown)
{
    const InputSchema *schema = &input->schema;
    shown->input = schema->name;
    for (size_t i = 0; i < schema->column_count; i++) {
        const Column *declared = &schema->columns[i];
        weir_fed_column column = {declared->name, (weir_type)declared->type.kind,
                                  schema->is_table || input_uses_field(input, i)};
        if (declared->computed == NULL &&
            !arena_append(&job->arena, &shown->columns, &shown->column_count, &column,
                          sizeof column)) {
            return false;
        }
    }
    return true;
}

static weir_stage_kind kind_of(const JobStage *stage)
{
    if (stage->inputs.count == 0) {
        return WEIR_STAGE_RECEIVES;
    }
    return stage->is_fed ? WEIR_STAGE_IS_FED : WEIR_STAGE_READS;
}

static bool show_stage(Job *job, const JobQuery *query, size_t number)
{
    const JobStage *stage = &query->staging.stages[number];
    size_t name_bytes = strlen(query->name) + 24;
    char *name = arena_allocate(&job->arena, name_bytes);
    size_t *receivers = arena_allocate(&job->arena, stage->receivers.count * sizeof *receivers);
    if (name == NULL || receivers == NULL) {
        return false;
    }
    snprintf(name, name_bytes, "%s.%zu", query->name, number + 1);
    for (size_t i = 0; i < stage->receivers.count; i++) {
        receivers[i] = query->first_stage + stage->receivers.items[i];
    }
    weir_stage shown = {kind_of(stage),
                        name,
                        stage->single_reason != NULL,
                        receivers,
                        stage->receivers.count,
                        .has_integer_time = query->shape.clock == TIME_INTEGER};
    if (number + 1 == query->staging.count) {
        shown.result = query->result;
        shown.result_name = query->name;
        shown.shows_time = query->shape.shows_time;
    }
    size_t input = stage->is_fed ? stage->inputs.items[0] : 0;
    shown.must_end = stage->is_fed && query->supplies[input].is_loaded_first;
    return (!stage->is_fed ||
            show_fed_input(job, input_of(query->plan->planner.inputs[input]), &shown)) &&
           arena_append(&job->arena, &job->shown.stages, &job->shown.stage_count, &shown,
                        sizeof shown);
}

static bool show_query(Job *job, JobQuery *query, Buffer *explanation)
{
    const Blueprint *blueprint = &query->plan->blueprint;
    query->shape.type = blueprint->nodes[blueprint->count - 1].output;
    query->result = result_create(job->engine, &query->shape, NULL);
    query->first_stage = job->shown.stage_count;
    bool is_done = query->result != NULL;
    for (size_t i = 0; is_done && i < query->staging.count; i++) {
        is_done = show_stage(job, query, i);
    }
    if (job->query_count > 1) {
        buffer_format(explanation, "%s%s:\n", query == job->queries ? "" : "\n", query->name);
    }
    staging_explain(query->plan, &query->staging, explanation);
    return is_done;
}

static bool show_job(Job *job)
{
    Buffer text;
    buffer_init(&text, &job->engine->memory);
    bool is_done = true;
    for (size_t i = 0; is_done && i < job->query_count; i++) {
        is_done = show_query(job, &job->queries[i], &text);
    }
    weir_string explanation = {0};
    is_done = is_done && keep_text(job, &text, &explanation);
    job->shown.explanation = explanation.bytes;
    buffer_release(&text);
    return is_done;
}

/* ---- Planning ---- */

static uint64_t fingerprint_of(const Job *job, size_t stage)
{
    const JobQuery *query = job_find_query(job, &stage);
    uint64_t hash = hash_word(hash_word(query->key, stage), query->shape.kind);
    return hash_word(hash, stage_fingerprint(&query->staging.stages[stage]));
}

static bool note_stages(Job *job)
{
    Recipe *recipe = &job->recipe;
    bool is_done = true;
    for (uint64_t i = 0; is_done && i < job->shown.stage_count; i++) {
        uint64_t fingerprint = fingerprint_of(job, i);
        is_done = arena_append(&job->arena, &recipe->fingerprints, &recipe->stage_count,
                               &fingerprint, sizeof fingerprint) &&
                  (job->shown.stages[i].kind != WEIR_STAGE_READS ||
                   arena_append(&job->arena, &recipe->reading_stages, &recipe->reading_stage_count,
                                &i, sizeof i));
    }
    return is_done;
}

static bool check_stages(const Job *job)
{
    bool are_same = job->shown.stage_count == job->recipe.stage_count;
    for (size_t i = 0; are_same && i < job->shown.stage_count; i++) {
        are_same = fingerprint_of(job, i) == job->recipe.fingerprints[i];
    }
    if (are_same) {
        return true;
    }
    error_set(&job->engine->error, SQLSTATE_WRONG_STATE,
              "this task has come to another plan than its job");
    return error_hint(&job->engine->error,
                      "give every engine the same settings, and one release of Weir");
}

static Job *create_job(weir *engine)
{
    if (engine->job != NULL || engine->folder != NULL || engine->inputs != NULL ||
        engine->queries != NULL || engine->has_clients) {
        error_set(&engine->error, SQLSTATE_WRONG_STATE, "a hosted job needs a fresh engine");
        return NULL;
    }
    if (engine->settings.follows) {
        error_set(&engine->error, SQLSTATE_NOT_SUPPORTED, "in a host, Weir does not follow files");
        error_hint(&engine->error, "have one of the host's connectors feed the input");
        return NULL;
    }
    engine->job = memory_allocate_zeroed(&engine->memory, 1, sizeof(Job));
    if (engine->job != NULL) {
        engine->job->engine = engine;
        arena_init(&engine->job->arena, &engine->memory);
    }
    return engine->job;
}

static bool plan_job(Job *job)
{
    weir *engine = job->engine;
    engine->settings.threads = 1;
    engine->settings.disabled_rules |= 1U << RULE_PLACEMENT;
    engine->sequencer.now_ns = job->recipe.now_ns;
    engine->sequencer.is_pinned = true;
    bool is_done = job_plan_script(job) && show_job(job);
    job->is_planned = true;
    return is_done;
}

bool job_follow_recipe(weir *engine, weir_string recipe, size_t stage)
{
    Job *job = create_job(engine);
    recipe.bytes = job == NULL ? NULL : arena_copy_text(&job->arena, recipe.bytes, recipe.length);
    if (recipe.bytes == NULL) {
        return false;
    }
    job->shown.recipe = recipe;
    if (!unseal(&recipe, "the job's recipe", &engine->error)) {
        return false;
    }
    Transfer transfer = transfer_from(recipe.bytes, recipe.length, &job->arena);
    transfer_recipe(&transfer, &job->recipe);
    job->follows_recipe = true;
    for (size_t i = 0; i < job->recipe.reading_stage_count; i++) {
        job->opens_files |= job->recipe.reading_stages[i] == stage;
    }
    return transfer_check(&transfer, &engine->error) && plan_job(job) && check_stages(job);
}

static bool plan_first(weir *engine, const char *sql)
{
    Job *job = create_job(engine);
    if (job == NULL) {
        return false;
    }
    job->opens_files = true;
    job->recipe.now_ns = sequencer_read_clock(&engine->sequencer);
    job->recipe.sql = arena_copy_text(&job->arena, sql, strlen(sql));
    return job->recipe.sql != NULL && plan_job(job) && note_stages(job) && write_recipe(job);
}

weir_status weir_plan_job(weir *engine, const char *sql, const weir_job **job)
{
    *job = NULL;
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    bool is_done = plan_first(engine, sql);
    *job = is_done ? &engine->job->shown : NULL;
    return engine_leave(engine, is_done);
}
