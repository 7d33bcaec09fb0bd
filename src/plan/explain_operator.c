/* EXPLAIN: what each operator does. */
#include "plan/comparisons.h"
#include "plan/explainer.h"
#include <string.h>

static void write_expr(const Explainer *explainer, const Expr *expr)
{
    expr_format(explainer->text, expr, explainer->planner->column_names);
}

static void write_exprs(const Explainer *explainer, Exprs exprs, const char *separator)
{
    for (size_t i = 0; i < exprs.count; i++) {
        bool is_choice = exprs.count > 1 && exprs.items[i]->kind == EXPR_OR;
        write_text(explainer, i > 0 ? separator : "");
        write_text(explainer, is_choice ? "(" : "");
        write_expr(explainer, exprs.items[i]);
        write_text(explainer, is_choice ? ")" : "");
    }
}

void write_columns(const Explainer *explainer, const char *label, Ids ids)
{
    write_text(explainer, label);
    write_text(explainer, "(");
    for (size_t i = 0; i < ids.count; i++) {
        write_text(explainer, i > 0 ? ", " : "");
        write_text(explainer, explainer->planner->column_names[ids.items[i]]);
    }
    write_text(explainer, ")");
}

void write_duration(const Explainer *explainer, const char *label, int64_t ticks)
{
    write_text(explainer, label);
    write_text(explainer, duration_spelled(ticks, explainer->planner->clock).text);
}

static void write_project(const Explainer *explainer, const Plan *plan)
{
    const char *const *names = explainer->planner->column_names;
    write_text(explainer, "Project");
    for (size_t i = 0; i < plan->exprs.count; i++) {
        const Expr *expr = plan->exprs.items[i];
        const char *name = names[plan->columns.items[i]];
        write_text(explainer, i > 0 ? ", " : " ");
        write_expr(explainer, expr);
        bool is_plain = expr->kind == EXPR_TIME
                            ? strcmp(name, "_time") == 0
                            : expr->kind == EXPR_COLUMN && strcmp(names[expr->column], name) == 0;
        if (!is_plain && strcmp(name, "?column?") != 0) {
            buffer_format(explainer->text, " AS %s", name);
        }
    }
}

static void write_grouping(const Explainer *explainer, const Plan *plan)
{
    for (size_t i = 0; i < plan->aggregate_count; i++) {
        const Aggregate *aggregate = &plan->aggregates[i];
        buffer_format(explainer->text, "%s%s(%s%s", i > 0 ? ", " : " ", aggregate_label(aggregate),
                      aggregate->is_distinct ? "DISTINCT " : "",
                      aggregate->merges_parts ? "partial " : "");
        if (aggregate->argument == NULL) {
            write_text(explainer, "*");
        } else {
            write_expr(explainer, aggregate->argument);
        }
        write_text(explainer, ")");
    }
    write_text(explainer, plan->keys[0].count > 0 ? " by " : "");
    write_exprs(explainer, plan->keys[0], ", ");
}

static void write_join_key(const Explainer *explainer, const Expr *key)
{
    if (key->kind == EXPR_COLUMN && explainer->planner->column_tables[key->column] != NULL) {
        buffer_format(explainer->text, "%s.", explainer->planner->column_tables[key->column]);
    }
    write_expr(explainer, key);
}

static void write_join_pair(const Explainer *explainer, const Exprs sides[2], size_t index,
                            const char *symbol)
{
    write_join_key(explainer, sides[0].items[index]);
    buffer_format(explainer->text, " %s ", symbol);
    write_join_key(explainer, sides[1].items[index]);
}

static void write_join(const Explainer *explainer, const Plan *plan)
{
    static const char *const kinds[] = {"Join",      "Left join", "Full join",
                                        "Semi join", "Anti join", "Mark join"};
    size_t key_count = plan->keys[0].count;
    size_t indexed = key_count + plan->operands[0].count;
    write_text(explainer, kinds[plan->join_kind]);
    write_text(explainer, plan->uses_threshold ? " by threshold" : "");
    write_text(explainer, indexed > 0 ? " on " : " every pair");
    for (size_t i = 0; i < indexed; i++) {
        write_text(explainer, i > 0 ? " AND " : "");
        if (i < key_count) {
            write_join_pair(explainer, plan->keys, i,
                            i < plan->strict_key_count ? "=" : "IS NOT DISTINCT FROM");
        } else {
            write_join_pair(explainer, plan->operands, i - key_count,
                            inequality_symbol(plan->inequalities[i - key_count]));
        }
    }
    write_text(explainer, plan->exprs.count > 0 ? " where " : "");
    write_exprs(explainer, plan->exprs, " AND ");
}

static void write_asof(const Explainer *explainer, const Plan *plan)
{
    write_text(explainer, plan->join_kind == JOIN_LEFT ? "As-of left join" : "As-of join");
    for (size_t i = 0; i < plan->keys[0].count; i++) {
        write_text(explainer, i > 0 ? " AND " : " on ");
        write_join_pair(explainer, plan->keys, i,
                        i < plan->strict_key_count ? "=" : "IS NOT DISTINCT FROM");
    }
    write_text(explainer, plan->exprs.count > 0 ? " where " : "");
    write_exprs(explainer, plan->exprs, " AND ");
}

static void write_keys(const Explainer *explainer, const char *label, const Plan *plan)
{
    write_text(explainer, label);
    write_text(explainer, plan->keys[0].count > 0 ? " by " : "");
    write_exprs(explainer, plan->keys[0], ", ");
}

static void write_sorting(const Explainer *explainer, const Plan *plan)
{
    write_keys(explainer, "", plan);
    for (size_t i = 0; i < plan->peer_count; i++) {
        SortKey key = plan->order.keys[i];
        buffer_format(explainer->text, "%s%s%s", i > 0 ? ", " : " in order of ",
                      explainer->planner->column_names[key.column],
                      key.is_descending ? " DESC" : "");
    }
}

static void write_top(const Explainer *explainer, const Plan *plan)
{
    write_text(explainer, "Top");
    if (plan->end < INT64_MAX) {
        buffer_format(explainer->text, " %lld%s", (long long)(plan->end - plan->start),
                      plan->has_ties ? " with ties" : "");
    }
    if (plan->added.count > 0) {
        write_text(explainer, ", numbered");
    }
    if (plan->start > 0) {
        buffer_format(explainer->text, " after %lld", (long long)plan->start);
    }
    write_sorting(explainer, plan);
}

static void write_expand(const Explainer *explainer, const Plan *plan)
{
    write_text(explainer, "Expand");
    for (size_t i = 0; i < plan->expansion_count; i++) {
        const ExpandCall *call = &plan->expansions[i];
        buffer_format(explainer->text, "%s%s(", i > 0 ? ", " : " ", call->function.name);
        write_exprs(explainer, (Exprs){(const Expr **)call->arguments, call->argument_count}, ", ");
        write_text(explainer, ")");
    }
}

static void write_timer(const Explainer *explainer, const Plan *plan)
{
    static const char *const modes[] = {"Timer keeps until ", "Timer admits once ", "Timer marks ",
                                        "Timer closes at "};
    write_text(explainer, modes[plan->timer_mode]);
    write_expr(explainer, plan->exprs.items[0]);
}

static void write_rank(const Explainer *explainer, const Plan *plan)
{
    buffer_format(explainer->text, "Rank last %lld", (long long)plan->rows);
    if (plan->slide > 1) {
        buffer_format(explainer->text, " every %lld", (long long)plan->slide);
    }
    write_keys(explainer, "", plan);
    if (plan->ticks > 0) {
        write_duration(explainer, " within ", plan->ticks);
    }
}

static void write_net(const Explainer *explainer, const Plan *plan)
{
    if (plan->period > 0) {
        write_duration(explainer, plan->only_delays ? "Delay to every " : "Coarsen to every ",
                       plan->period);
    } else {
        write_text(explainer, plan->waits_for_close ? "Net at the close" : "Net");
    }
}

/* Of a URI it leaves out what may hold a password, and the query that is run there. */
static void write_scan(const Explainer *explainer, const char *name)
{
    const char *mark = strstr(name, "://");
    if (mark == NULL) {
        buffer_format(explainer->text, "Scan %s", name);
        return;
    }
    const char *rest = mark + strlen("://");
    const char *at = memrchr(rest, '@', strcspn(rest, "/?"));
    const char *host = at != NULL ? at + 1 : rest;
    const char *query = strstr(host, " ");
    buffer_format(explainer->text, "Scan %.*s%.*s", (int)(rest - name), name,
                  (int)strcspn(host, query != NULL ? "?#" : "?"), host);
}

void write_operator(const Explainer *explainer, const Plan *plan)
{
    switch (plan->kind) {
    case PLAN_SCAN:
        write_scan(explainer, explainer->planner->inputs[plan->input]->name);
        write_columns(explainer, " ", plan->columns);
        break;
    case PLAN_VALUES:
        buffer_format(explainer->text, "Values, %zu row%s", plan->row_count,
                      plan->row_count == 1 ? "" : "s");
        break;
    case PLAN_TICK:
        write_duration(explainer, "Tick every ", plan->period);
        break;
    case PLAN_EXPAND:
        write_expand(explainer, plan);
        break;
    case PLAN_TOP:
        write_top(explainer, plan);
        break;
    case PLAN_OVER:
        write_columns(explainer, "Over ", plan->added);
        write_sorting(explainer, plan);
        break;
    case PLAN_TIMER:
        write_timer(explainer, plan);
        break;
    case PLAN_FILTER:
        write_text(explainer, "Filter ");
        write_exprs(explainer, plan->exprs, " AND ");
        break;
    case PLAN_PROJECT:
        write_project(explainer, plan);
        break;
    case PLAN_REPEAT:
        write_text(explainer, "Repeat");
        break;
    case PLAN_UNION:
        write_text(explainer, plan->is_ordered ? "Union in order" : "Union");
        break;
    case PLAN_JOIN:
        write_join(explainer, plan);
        break;
    case PLAN_AGGREGATE:
        write_text(explainer, plan->closing.grain > 0 ? "Aggregate at the close" : "Aggregate");
        write_grouping(explainer, plan);
        break;
    case PLAN_SLICE:
        write_text(explainer, "Slice");
        write_grouping(explainer, plan);
        break;
    case PLAN_LIFETIME:
        write_duration(explainer, "Lifetime ", plan->ticks);
        break;
    case PLAN_RANK:
        write_rank(explainer, plan);
        break;
    case PLAN_NET:
        write_net(explainer, plan);
        break;
    case PLAN_ISTREAM:
        write_text(explainer, "Istream");
        break;
    case PLAN_DSTREAM:
        write_text(explainer, "Dstream");
        break;
    case PLAN_RSTREAM:
        write_text(explainer, "Rstream");
        break;
    case PLAN_ASOF:
        write_asof(explainer, plan);
        break;
    case PLAN_RECALL:
        write_keys(explainer, plan->recalls_first ? "Recall the first" : "Recall the last", plan);
        break;
    case PLAN_INITIAL:
        write_text(explainer, "Initial rows");
        break;
    case PLAN_PASSES:
        write_text(explainer, "Passes");
        break;
    case PLAN_LOOP_WINDOW:
        write_text(explainer, plan->loop->courses[plan->window].moves_forward
                                  ? "Loop window, moving forward"
                                  : "Loop window");
        break;
    case PLAN_RESTART:
        write_text(explainer, "Restart");
        break;
    case PLAN_ALERT:
        write_keys(explainer, "Alert", plan);
        break;
    case PLAN_EXCHANGE:
        write_keys(explainer, plan->addressing == ADDRESS_ALL ? "Broadcast" : "Send", plan);
        break;
    }
}
