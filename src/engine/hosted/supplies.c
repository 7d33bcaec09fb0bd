/* How each input of a query comes, by the settings and by its source; and the stages for that. */
#include "engine/hosted/job.h"

#include <strings.h>

#include "engine/queries/query.h"

/* The next name of a list, without the spaces around it. It is empty at the end. */
static weir_string next_name(const char **list)
{
    const char *start = *list + strspn(*list, ", ");
    size_t length = strcspn(start, ",");
    *list = start + length;
    while (length > 0 && start[length - 1] == ' ') {
        length--;
    }
    return (weir_string){start, length};
}

static bool is_name(weir_string listed, const char *name)
{
    return strlen(name) == listed.length && strncasecmp(name, listed.bytes, listed.length) == 0;
}

static bool list_has(const char *list, const char *name)
{
    bool has = false;
    while (!has && list != NULL && *list != '\0') {
        has = is_name(next_name(&list), name);
    }
    return has;
}

bool settings_feed(const Settings *settings, const char *name)
{
    return list_has(settings->fed_inputs, name) || list_has(settings->partitioned_inputs, name);
}

static bool check_is_declared(weir *engine, weir_string listed)
{
    NameList names = {0};
    for (size_t i = 0; i < engine->catalog.input_count; i++) {
        if (is_name(listed, engine->catalog.inputs[i]->name)) {
            return true;
        }
        name_list_add(&names, engine->catalog.inputs[i]->name);
    }
    error_set(&engine->error, SQLSTATE_UNDEFINED_TABLE,
              "the host names \"%s\", but the script declares no such stream or table",
              excerpt_of(listed.bytes, listed.length).text);
    return error_hint(&engine->error, "it declares: %s", names.count > 0 ? names.text : "none");
}

bool check_listed_inputs(weir *engine)
{
    const Settings *settings = &engine->settings;
    const char *lists[] = {settings->fed_inputs, settings->partitioned_inputs,
                           settings->small_tables};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        while (lists[i] != NULL && *lists[i] != '\0') {
            weir_string listed = next_name(&lists[i]);
            if (listed.length > 0 && !check_is_declared(engine, listed)) {
                return false;
            }
        }
    }
    return true;
}

static bool find_file_size(weir *engine, const Input *input, uint64_t *size)
{
    Job *job = engine->job;
    *size = input->source != NULL ? input->source->file_bytes : 0;
    if (job == NULL) {
        return true;
    }
    Recipe *recipe = &job->recipe;
    if (!job->follows_recipe) {
        return arena_append(&job->arena, &recipe->file_sizes, &recipe->file_size_count, size,
                            sizeof *size);
    }
    *size = job->used_file_sizes < recipe->file_size_count
                ? recipe->file_sizes[job->used_file_sizes++]
                : 0;
    return true;
}

/* A job needs to be told which inputs are fed. EXPLAIN takes it of all that are not files. */
static bool find_supply(weir *engine, const Planner *planner, const Input *input, Supply *supply)
{
    const Settings *settings = &engine->settings;
    const InputSchema *schema = &input->schema;
    bool is_timeless_table = schema->is_table && schema->time_kind == TIME_SYSTEM;
    bool has_no_file = input->source == NULL ? !is_timeless_table : input->source->is_live;
    uint64_t size;
    if (!find_file_size(engine, input, &size)) {
        return false;
    }
    supply->is_fed = settings_feed(settings, schema->name) || (has_no_file && engine->job == NULL);
    supply->is_partitioned = list_has(settings->partitioned_inputs, schema->name);
    supply->is_small =
        schema->is_table && (list_has(settings->small_tables, schema->name) ||
                             (!supply->is_fed && size <= settings->small_table_bytes));
    supply->is_loaded_first =
        is_timeless_table && (planner->clock != TIME_SYSTEM || planner->needs_loads ||
                              supply->is_fed || input->source == NULL);
    if (input == engine->incidents.stream) {
        error_set(&engine->error, SQLSTATE_NOT_SUPPORTED, "a hosted query cannot read %s",
                  schema->name);
        return error_hint(&engine->error, "the host gets the incidents of each task");
    }
    if (has_no_file && !supply->is_fed && schema->feeder == NULL) {
        error_set(&engine->error, SQLSTATE_NOT_SUPPORTED,
                  "the rows of \"%s\" come neither from finite files nor from the host",
                  schema->name);
        return error_hint(&engine->error, "give it FROM 'file', or have the host feed it");
    }
    return true;
}

static bool check_times_can_be_shown(const JobQuery *query, Error *error)
{
    if (query->shape.clock != TIME_SYSTEM || !query->shape.shows_time) {
        return true;
    }
    error_set(
        error, SQLSTATE_NOT_SUPPORTED,
        "the changes of this query would be timed by the wall clock, which a host cannot repeat");
    return error_hint(error, "give its inputs a TIME BY, or emit only its final contents");
}

bool stage_query(weir *engine, JobQuery *query)
{
    QueryPlan *plan = query->plan;
    Planner *planner = &plan->planner;
    query->supplies = arena_allocate(planner->arena, planner->input_count * sizeof(Supply));
    bool is_done = query->supplies != NULL && settings_read_until(&engine->settings, planner->clock,
                                                                  &query->until, &engine->error);
    for (size_t i = 0; is_done && i < planner->input_count; i++) {
        is_done = find_supply(engine, planner, input_of(planner->inputs[i]), &query->supplies[i]);
    }
    StageRequest request = {query->supplies, .has_until = query->until != TIME_BEFORE_ALL};
    bool gives_contents = query->shape.kind == WEIR_RESULT_CONTENTS;
    if (gives_contents || engine->settings.orders_output) {
        request.single_output = gives_contents ? "it sums and sorts the final contents"
                                               : "the output is to be in order";
    }
    query->merges_instants = gives_contents && !plan_needs_instants(plan);
    return is_done && plan_stages(plan, &request, &query->staging) &&
           check_times_can_be_shown(query, &engine->error);
}

bool explain_stages(weir *engine, QueryPlan *plan, Buffer *text)
{
    for (size_t i = 0; i < plan->planner.input_count; i++) {
        if (input_is_view(input_of(plan->planner.inputs[i]))) {
            error_set(
                &engine->error, SQLSTATE_NOT_SUPPORTED,
                "\"%s\" runs here by itself, but in a host as a part of each query that reads it",
                plan->planner.inputs[i]->name);
            return error_hint(&engine->error, "make it a plain VIEW to see those stages");
        }
    }
    JobQuery query = {.plan = plan};
    if (!check_listed_inputs(engine) || !query_foresee_shape(engine, plan, &query.shape) ||
        !stage_query(engine, &query)) {
        return false;
    }
    staging_explain(plan, &query.staging, text);
    return true;
}
