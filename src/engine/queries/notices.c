/* What the author of a new query is warned of. A finite file bounds whatever is made from it. */
#include "engine/queries/view.h"

static bool is_endless(const Input *input)
{
    return input->source == NULL ? !input_has_own_clock(input) && !input->schema.is_derived
                                 : input->source->is_live;
}

static void notice_unbounded_state(const Query *query)
{
    Unboundedness found = plan_find_unbounded_state(query->plan->root);
    bool keeps_result =
        query_is_view(query) && (query->target->schema.is_table || !query->target->is_rule);
    if (found.cause == NULL && keeps_result &&
        query->plan->root->properties.size.growth == GROWTH_UNBOUNDED) {
        found.cause = "it keeps every row that its query has given";
        found.cure =
            query->target->is_rule
                ? "write the query as ISTREAM(...), or put a window on the streams that it reads"
                : "a plain VIEW keeps nothing; or put a window, or a condition on now(), on the "
                  "streams that it reads";
    }
    if (found.cause != NULL) {
        engine_notice(query->engine, found.cure, "the state of %s can grow without bound: %s",
                      query_name(query).text, found.cause);
    }
}

/* The first input under the node that is a stream; or else a table that can change. */
static const Input *find_input(const Query *query, const Plan *plan, bool wants_table)
{
    if (plan->kind == PLAN_SCAN) {
        const Input *input = query->readers[plan->input].input;
        bool is_fixed = input->schema.time_kind == TIME_SYSTEM && input->source != NULL &&
                        !input->source->is_live;
        bool has_mode = ids_find(query->plan->planner.inputs_with_mode, plan->input) != NO_COLUMN;
        return input->schema.is_table == wants_table &&
                       !(wants_table && (is_fixed || has_mode || input->schema.is_derived))
                   ? input
                   : NULL;
    }
    const Input *found = NULL;
    for (size_t i = 0; found == NULL && i < plan_input_count(plan->kind); i++) {
        found = find_input(query, plan->inputs[i], wants_table);
    }
    return found;
}

static bool notice_join_with_table(const Query *query, const Plan *plan)
{
    for (size_t side = 0; plan->kind == PLAN_JOIN && side < 2; side++) {
        const Input *stream = find_input(query, plan->inputs[side], false);
        const Input *table = find_input(query, plan->inputs[1 - side], true);
        if (stream != NULL && table != NULL) {
            engine_notice(query->engine,
                          "write t(ACTUAL) for a change to count only from then on, or "
                          "t(RETROACTIVE) to say that this is meant",
                          "%s joins stream \"%s\" to table \"%s\" with no mode, so a change to the "
                          "table applies to past rows too",
                          query_name(query).text, stream->schema.name, table->schema.name);
            return true;
        }
    }
    for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
        if (notice_join_with_table(query, plan->inputs[i])) {
            return true;
        }
    }
    return false;
}

/* A table changes seldom, and on event time nothing passes its latest change. */
static void notice_slow_table(const Query *query)
{
    size_t event_inputs = 0;
    const Input *slow = NULL;
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        bool has_event_time = input->schema.time_kind != TIME_SYSTEM;
        event_inputs += has_event_time;
        if (has_event_time && input->schema.is_table && is_endless(input) &&
            input->time.idle_timeout_ns == 0) {
            slow = input;
        }
    }
    if (slow != NULL && event_inputs > 1) {
        engine_notice(query->engine,
                      "send it heartbeats, give it an IDLE TIMEOUT, or declare it without TIME BY",
                      "table \"%s\" holds %s back whenever it does not change", slow->schema.name,
                      query_name(query).text);
    }
}

bool query_give_notices(const Query *query)
{
    Inputs upstream;
    if (!list_upstream(query->engine, &query->plan->survey, &query->engine->scratch, &upstream)) {
        return false;
    }
    bool reads_without_end = query->plan->survey.has_tick && upstream.count == 0;
    for (size_t i = 0; i < upstream.count; i++) {
        const Input *input = upstream.items[i];
        reads_without_end |= input == query->engine->incidents.stream
                                 ? !engine_has_open_source(query->engine)
                                 : is_endless(input);
    }
    if (reads_without_end) {
        notice_unbounded_state(query);
    }
    notice_join_with_table(query, query->plan->root);
    notice_slow_table(query);
    return true;
}
