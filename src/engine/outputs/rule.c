/*
 * CREATE [OR REPLACE] RULE.
 *
 *   inputs -> the rule's query -> its result -> the query that acts -> the actions
 *
 * The result is a materialized view, so a new query sends on just the difference. The query that
 * acts stays as long as it still fits, and with it the alerts that are waiting or have fired.
 */
#include "engine/outputs/outlet.h"

#include "plan/bind/models.h"

static bool is_listed(AstNames names, const char *name)
{
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i].text, name) == 0) {
            return true;
        }
    }
    return false;
}

static bool reads_input(const Survey *survey, const char *name)
{
    for (size_t i = 0; i < survey->input_count; i++) {
        if (strcmp(survey->inputs[i].name.text, name) == 0) {
            return true;
        }
    }
    return references_have(survey->all_references, (Reference){name, false});
}

/* ON names nothing that is not read, and every stream that the query itself names. */
static bool check_inputs(const AstStatement *statement, const Survey *survey, Error *error)
{
    AstNames on = statement->rule.inputs;
    for (size_t i = 0; i < on.count; i++) {
        if (!reads_input(survey, on.items[i].text)) {
            error_at(error, on.items[i].place, SQLSTATE_INVALID_DEFINITION,
                     "the rule is ON \"%s\", but its query does not read that", on.items[i].text);
            return error_hint(error, "list the query's own inputs, or leave ON out");
        }
    }
    for (size_t i = 0; on.count > 0 && i < survey->input_count; i++) {
        const SurveyedInput *read = &survey->inputs[i];
        if (!read->input->is_table && !is_listed(on, read->name.text) &&
            references_have(survey->references, (Reference){read->name.text, false})) {
            error_at(error, read->name.place, SQLSTATE_INVALID_DEFINITION,
                     "the rule would act on \"%s\" too, which its ON does not list",
                     read->name.text);
            return error_hint(error, "add it to ON, or leave ON out");
        }
    }
    return true;
}

/* A stream that the rule inserts into cannot be dropped from under it. */
static bool add_streams(const Execution *execution, References *references)
{
    const AstRule *rule = &execution->statement->rule;
    const char *names[] = {rule->then.stream.text, rule->on_clear.stream.text};
    for (size_t i = 0; i < 2; i++) {
        Reference stream = {names[i], false};
        if (names[i] != NULL && !arena_append(execution->arena, &references->items,
                                              &references->count, &stream, sizeof stream)) {
            return false;
        }
    }
    return true;
}

QueryPlan *rule_plan_acting(weir *engine, const AstStatement *statement, InputSchema *result,
                            RuleSet disabled_rules, Arena *arena)
{
    QueryPlan *plan = arena_allocate(arena, sizeof *plan);
    Survey survey = {
        .inputs = arena_copy(arena, &(SurveyedInput){.input = result}, sizeof(SurveyedInput)),
        .input_count = 1};
    PlanRequest request = {&engine->catalog, .survey = &survey, .disabled_rules = disabled_rules};
    return plan != NULL && survey.inputs != NULL &&
                   plan_begin(plan, &request, arena, &engine->error) &&
                   bind_rule_rows(&plan->binder, result, statement, &plan->bound) &&
                   plan_finish(plan, DELIVER_CHANGES)
               ? plan
               : NULL;
}

static QueryPlan *plan_acting(const Execution *execution, InputSchema *result, Arena *arena)
{
    weir *engine = execution->engine;
    return rule_plan_acting(engine, execution->statement, result, engine->settings.disabled_rules,
                            arena);
}

static bool start_acting(const Execution *execution, Outlet *outlet)
{
    weir *engine = execution->engine;
    Input *result = input_of(catalog_find_input(&engine->catalog, outlet->name, false));
    Arena arena;
    arena_init(&arena, &engine->memory);
    QueryPlan *plan = plan_acting(execution, &result->schema, &arena);
    if (plan == NULL) {
        outlet_close(outlet);
        outlet_free(outlet);
    }
    bool is_done = plan != NULL && query_create_for_outlet(engine, plan, &arena,
                                                           execution->statement->place, outlet);
    arena_release(&arena);
    result->history = (Keeping){0};
    return is_done;
}

static bool has_same_alert(const Outlet *old, const Outlet *new)
{
    return old->is_alert == new->is_alert &&strcmp(old->keys, new->keys) == 0 &&
           old->delay.kind == new->delay.kind && old->delay.amount == new->delay.amount;
}

/* A relation's open instant ends here if what comes next would not show its rows. */
static bool hand_over(const Execution *execution, const ViewChange *change, bool is_kept)
{
    weir *engine = execution->engine;
    Input *old = change->old;
    if (old == NULL || !view_hand_over(old, change)) {
        return old == NULL;
    }
    bool closes =
        old->schema.is_table && old->producer != NULL && (!is_kept || execution->statement->resets);
    return (!closes || query_bequeath(old->producer, &change->inheritance)) &&
           sequencer_submit(engine, (Event){.kind = EVENT_PUBLISH});
}

static bool can_keep(const Query *acting, const ViewChange *change, const Outlet *outlet)
{
    return acting != NULL && !acting->has_ended && !acting->is_halted && change->is_reused &&
           has_same_alert(acting->outlet, outlet);
}

/* What the old rule has seen is acted on by the old actions. */
static bool install(const Execution *execution, ViewChange *change, Outlet *outlet)
{
    Query *acting = find_outlet_query(execution->engine, outlet->name);
    bool is_done = hand_over(execution, change, can_keep(acting, change, outlet));
    if (is_done && can_keep(acting, change, outlet)) {
        outlet_close(acting->outlet);
        outlet_free(acting->outlet);
        outlet_attach(outlet, acting);
        return view_apply(execution, change);
    }
    if (is_done && acting != NULL) {
        is_done =
            sequencer_submit(execution->engine, (Event){.kind = EVENT_HAND_OVER, .query = acting});
        query_end(acting);
    }
    if (!is_done || !view_apply(execution, change)) {
        outlet_close(outlet);
        outlet_free(outlet);
        return false;
    }
    return start_acting(execution, outlet);
}

bool rule_define(const Execution *execution, bool acts)
{
    weir *engine = execution->engine;
    const Query *acting = find_outlet_query(engine, execution->statement->name.text);
    Execution own = *execution;
    weir_handler handler = acting != NULL ? acting->outlet->handler : (weir_handler){0};
    own.handler = own.handler != NULL ? own.handler : &handler;
    ViewChange change;
    OutletRows rows = {.schema = &change.schema};
    if (!view_prepare(&own, &change) ||
        !check_inputs(own.statement, &change.plan->survey, &engine->error) ||
        !add_streams(&own, &change.plan->survey.references) ||
        plan_acting(&own, &change.schema, own.arena) == NULL ||
        !plan_is_live(engine, change.plan, &rows.is_live) ||
        !list_upstream(engine, &change.plan->survey, own.arena, &rows.upstream)) {
        return false;
    }
    Outlet *outlet = outlet_create(&own, &rows, acts);
    if (outlet == NULL || !acts) {
        bool is_sound = outlet != NULL;
        outlet_free(outlet);
        return is_sound;
    }
    return install(&own, &change, outlet);
}
