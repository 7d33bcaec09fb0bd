/* EXPLAIN: the tree of operators, what is known of each one's output, and the bound on its state.
 */
#include "plan/explain.h"

#include "plan/explainer.h"

static void write_span(const Explainer *explainer, const char *label, int64_t ticks)
{
    write_duration(explainer, label, ticks);
    if (explainer->planner->clock == TIME_INTEGER) {
        write_text(explainer, ticks == 1 ? " tick" : " ticks");
    }
}

/* What the state is made of, where that is fewer things than the rows that bound it. */
static const char *unit_of_state(const Plan *plan)
{
    if (plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_SLICE) {
        return plan_keeps_values(plan) ? "the groups and values" : "the groups";
    }
    if (plan->kind == PLAN_ASOF) {
        return "the versions";
    }
    const Plan *below = plan;
    while (below->kind == PLAN_NET || below->kind == PLAN_LIFETIME) {
        below = below->inputs[0];
    }
    return below->kind == PLAN_SLICE ? "the slices" : "the rows";
}

static bool is_ordered_by_group(const InputSchema *input)
{
    return input->time_kind != TIME_SYSTEM && input->order->group_type.count > 0;
}

static void write_state(const Explainer *explainer, const Plan *plan)
{
    Bound state = plan->properties.state;
    if (plan->kind == PLAN_RANK && state.growth == GROWTH_UNBOUNDED) {
        buffer_format(explainer->text, "unbounded, up to %llu rows for each key so far",
                      (unsigned long long)plan->rows * (plan->slide > 1 ? 2 : 1));
        return;
    }
    if (plan->kind == PLAN_OVER && plan->is_forward && state.growth == GROWTH_FIXED) {
        write_text(explainer, "the rows that its frames reach");
        return;
    }
    switch (state.growth) {
    case GROWTH_FIXED:
        if (plan->kind == PLAN_SCAN &&
            is_ordered_by_group(explainer->planner->inputs[plan->input])) {
            write_text(explainer, "the rows that are ahead of its slowest group");
        } else if (state.rows > 0) {
            buffer_format(explainer->text, "at most %lld row%s", (long long)state.rows,
                          state.rows == 1 ? "" : "s");
        } else {
            write_text(explainer, plan->kind == PLAN_NET ? "one instant" : "none");
        }
        break;
    case GROWTH_WINDOWED:
        write_text(explainer, unit_of_state(plan));
        write_span(explainer, " of the last ", state.ticks);
        break;
    case GROWTH_TIMED:
        buffer_format(explainer->text, "%s that now() has not passed", unit_of_state(plan));
        break;
    case GROWTH_TABLE:
        buffer_format(explainer->text, "%s of its tables", unit_of_state(plan));
        if (state.ticks > 0) {
            write_span(explainer, " and of the last ", state.ticks);
        }
        break;
    case GROWTH_UNBOUNDED:
        buffer_format(explainer->text, "unbounded, %s so far", unit_of_state(plan));
        break;
    }
}

/* Only where they arise: a filter or a projection passes them on. */
static void write_properties(const Explainer *explainer, const Plan *plan)
{
    const Properties *properties = &plan->properties;
    if (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_NET) {
        return;
    }
    if (properties->expiry != EXPIRY_ANY) {
        write_text(explainer,
                   properties->expiry == EXPIRY_NEVER ? "; append-only" : "; first in, first out");
    }
    if (properties->has_unique_key && properties->unique_key.count > 0) {
        write_columns(explainer, "; unique ", properties->unique_key);
    }
    if (properties->forward.count > 0) {
        write_columns(explainer, "; ascending ", properties->forward);
    }
    if (properties->partition.count > 0) {
        write_columns(explainer, "; partitioned by ", properties->partition);
    }
}

/* Such a projection only gives the columns new ids. */
static bool changes_nothing(const Planner *planner, const Plan *plan)
{
    if (plan->kind != PLAN_PROJECT || plan->columns.count != plan->inputs[0]->columns.count) {
        return false;
    }
    for (size_t i = 0; i < plan->columns.count; i++) {
        const Expr *expr = plan->exprs.items[i];
        size_t source = plan->inputs[0]->columns.items[i];
        if (expr->kind != EXPR_COLUMN || expr->column != source ||
            strcmp(planner->column_names[source], planner->column_names[plan->columns.items[i]]) !=
                0) {
            return false;
        }
    }
    return true;
}

/* The builder may have put a projection between the two. */
static PlanLine line_of_input(const PlanLine *line, size_t side)
{
    const Node *nodes = line->plan->blueprint.nodes;
    PlanLine input = {line->plan, line->node->inputs[side], nodes[line->position].producers[side],
                      line->depth, nodes[line->position].producers[side]};
    if (nodes[input.position].origin != input.node) {
        input.position = nodes[input.position].producers[0];
    }
    return input;
}

static PlanLine line_of_root(const QueryPlan *plan, int depth)
{
    return (PlanLine){plan, plan->root, plan->blueprint.count - 1, depth,
                      plan->blueprint.count - 1};
}

static bool visit_tree(PlanLine line, PlanVisitor visitor)
{
    const Planner *planner = &line.plan->planner;
    size_t top = line.top;
    while (changes_nothing(planner, line.node)) {
        line = line_of_input(&line, 0);
    }
    line.top = top;
    const Plan *node = line.node;
    const QueryPlan *feeder = node->kind == PLAN_SCAN ? planner->inputs[node->input]->feeder : NULL;
    bool is_done = visitor.visit(visitor.context, &line);
    line.depth++;
    is_done = is_done && (feeder == NULL || visit_tree(line_of_root(feeder, line.depth), visitor));
    for (size_t i = 0; is_done && i < plan_input_count(node->kind); i++) {
        bool is_unused = node->inputs[i]->kind == PLAN_VALUES && node->inputs[i]->row_count == 0;
        is_done = is_unused || visit_tree(line_of_input(&line, i), visitor);
    }
    return is_done;
}

bool plan_visit_lines(const QueryPlan *plan, PlanVisitor visitor)
{
    return visit_tree(line_of_root(plan, 0), visitor);
}

const char *plan_line_operator(const PlanLine *line)
{
    static const char *const names[] = {
        [PLAN_SCAN] = "Scan",
        [PLAN_VALUES] = "Values",
        [PLAN_PASSES] = "Passes",
        [PLAN_TICK] = "Tick",
        [PLAN_PROJECT] = "Project",
        [PLAN_REPEAT] = "Repeat",
        [PLAN_UNION] = "Union",
        [PLAN_JOIN] = "Join",
        [PLAN_ASOF] = "Asof",
        [PLAN_AGGREGATE] = "Aggregate",
        [PLAN_SLICE] = "Slice",
        [PLAN_RANK] = "Rank",
        [PLAN_RECALL] = "Recall",
        [PLAN_FILTER] = "Filter",
        [PLAN_EXPAND] = "Expand",
        [PLAN_TOP] = "Top",
        [PLAN_OVER] = "Over",
        [PLAN_TIMER] = "Timer",
        [PLAN_LIFETIME] = "Lifetime",
        [PLAN_NET] = "Net",
        [PLAN_ISTREAM] = "Istream",
        [PLAN_DSTREAM] = "Dstream",
        [PLAN_RSTREAM] = "Rstream",
        [PLAN_INITIAL] = "Initial",
        [PLAN_LOOP_WINDOW] = "Loop window",
        [PLAN_RESTART] = "Restart",
        [PLAN_ALERT] = "Alert",
        [PLAN_EXCHANGE] = "Exchange",
    };
    return line->node->uses_threshold ? "Threshold" : names[line->node->kind];
}

void plan_line_describe(const PlanLine *line, Buffer *text)
{
    write_operator(&(Explainer){&line->plan->planner, text}, line->node);
}

void plan_line_explain(const PlanLine *line, Buffer *text)
{
    Explainer explainer = {&line->plan->planner, text};
    buffer_format(text, "%*s", 2 * line->depth, "");
    write_operator(&explainer, line->node);
    write_text(&explainer, "  [state: ");
    write_state(&explainer, line->node);
    write_properties(&explainer, line->node);
    write_text(&explainer, "]");
}

void plan_explain_summary(const QueryPlan *plan, Buffer *text)
{
    static const char *const clocks[] = {
        [TIME_SYSTEM] = "system time",
        [TIME_INTEGER] = "integer event time",
        [TIME_TIMESTAMP] = "event time",
        [TIME_TIMESTAMPTZ] = "event time",
    };
    const Planner *planner = &plan->planner;
    buffer_format(text, "Result: a %s on %s\n", plan->bound.is_stream ? "stream" : "relation",
                  clocks[planner->clock]);
    NameList applied = {0};
    for (unsigned rule = 0; rule < RULE_COUNT; rule++) {
        if (rule_set_has(planner->applied_rules, (Rule)rule)) {
            name_list_add(&applied, rule_name((Rule)rule));
        }
    }
    buffer_format(text, "Rules: %s\n", applied.count > 0 ? applied.text : "none");
}

static bool write_line(void *context, const PlanLine *line)
{
    plan_line_explain(line, context);
    buffer_append_byte(context, '\n');
    return true;
}

void plan_explain(const QueryPlan *plan, Buffer *text)
{
    plan_visit_lines(plan, (PlanVisitor){write_line, text});
    plan_explain_summary(plan, text);
}
