/* Why a plan's state can grow without bound, in the words of its query. */
#include "plan/planner.h"

static const char WINDOW_CURE[] =
    "put a window such as [RANGE 1 HOUR] on each stream that it reads";
static const char LOOP_CURE[] = "move the left end of the loop's window forward, or end the loop";

static bool has_landmark_window(const Plan *plan)
{
    bool has = plan->kind == PLAN_LOOP_WINDOW && plan->properties.size.growth == GROWTH_UNBOUNDED;
    for (size_t i = 0; !has && i < plan_input_count(plan->kind); i++) {
        has = has_landmark_window(plan->inputs[i]);
    }
    return has;
}

static Unboundedness describe_aggregate(const Plan *plan, const char *cure)
{
    if (plan_keeps_values(plan)) {
        return (Unboundedness){"an aggregate that needs all of its values keeps each one", cure};
    }
    if (plan->gives_parts) {
        return (Unboundedness){
            "it keeps a total for each value of the columns that it joins on",
            "that is little if they have few values; or else join with t(ACTUAL)"};
    }
    if (plan->properties.expiry == EXPIRY_NEVER) {
        return (Unboundedness){"DISTINCT, UNION or EVER keeps each row that it has given",
                               "ISTREAM of a query on windows forgets the rows that have left"};
    }
    return (Unboundedness){"GROUP BY or DISTINCT keeps every key that it has seen", cure};
}

static Unboundedness describe(const Plan *plan)
{
    const char *cure = has_landmark_window(plan) ? LOOP_CURE : WINDOW_CURE;
    switch (plan->kind) {
    case PLAN_SCAN:
        return (Unboundedness){
            "LATENESS UNBOUNDED holds every row until the input ends",
            "give the input a LATENESS that is long enough, or send it heartbeats"};
    case PLAN_JOIN:
        return (Unboundedness){cure == LOOP_CURE
                                   ? "a join keeps every row of a window that only grows"
                                   : "a join keeps every row of an input that has no window",
                               cure};
    case PLAN_ASOF:
        return (Unboundedness){
            "an as-of join keeps every version, since old stream rows can still come to it",
            "join the table to the stream itself in a subquery, and put any SESSION, LIMIT, "
            "ROWS with SLIDE or other join around that"};
    case PLAN_AGGREGATE:
        return describe_aggregate(plan, cure);
    case PLAN_LOOP_WINDOW:
        return (Unboundedness){"a later pass of the loop may need any row of the stream",
                               LOOP_CURE};
    case PLAN_RESTART:
        return (Unboundedness){"ORIGINAL RESTART keeps the whole answer, to take it back", cure};
    case PLAN_RANK:
        return plan->holds_events
                   ? (Unboundedness){"interval events without UNTIL keep a row for every key",
                                     "give the stream an UNTIL column"}
                   : (Unboundedness){"PARTITION BY keeps something for every key that it has seen",
                                     "add a RANGE to the window, and give it no SLIDE"};
    case PLAN_TOP:
        return (Unboundedness){"LIMIT, DISTINCT ON or a rank keeps rows that it does not show yet, "
                               "or some for every key",
                               cure};
    case PLAN_OVER:
        return (Unboundedness){plan->is_forward
                                   ? "OVER keeps something for every key that it has seen"
                                   : "OVER or SESSION keeps every row",
                               cure};
    case PLAN_RSTREAM:
        return (Unboundedness){"RSTREAM keeps the whole of a relation that can grow for ever",
                               cure};
    default:
        return (Unboundedness){"it keeps something for every key that it has seen", cure};
    }
}

Unboundedness plan_find_unbounded_state(const Plan *plan)
{
    Unboundedness found = {0};
    const Plan *latest = plan->kind == PLAN_ASOF ? plan->inputs[1] : plan;
    if (latest != plan && latest->kind == PLAN_RANK && !latest->holds_events && latest->rows == 1 &&
        latest->properties.state.growth == GROWTH_UNBOUNDED) {
        return (Unboundedness){"an as-of join keeps the latest row of every key that it has seen",
                               "that is little if there are few keys"};
    }
    for (size_t i = 0; found.cause == NULL && i < plan_input_count(plan->kind); i++) {
        found = plan_find_unbounded_state(plan->inputs[i]);
    }
    if (plan->kind == PLAN_ALERT && found.cause != NULL) {
        /* All that lies under it was planned for PER: the rule's query has a plan of its own. */
        return (Unboundedness){"PER keeps the rows of each key for as long as the query has them",
                               WINDOW_CURE};
    }
    bool is_first = found.cause == NULL && plan->properties.state.growth == GROWTH_UNBOUNDED;
    return is_first ? describe(plan) : found;
}
