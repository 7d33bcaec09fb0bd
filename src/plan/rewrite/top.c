/* Filters over an over: on its partitions, and on the rank of a row. */
#include "plan/comparisons.h"
#include "plan/rewrite/rewrite.h"

enum {
    /* A top renumbers its rows at each change, and an over once an instant. */
    MOST_NUMBERED_ROWS = 32,
};

static bool is_row_number(const OverCall *call)
{
    const Frame *frame = &call->frame;
    return call->kind == OVER_COUNT && frame->start.is_unbounded && !frame->end.is_unbounded &&
           frame->end.unit == FRAME_ROWS && frame->end.offset == 0;
}

/* A row's result depends only on the rows before it, and not on their values. */
static bool is_ranking(const OverCall *call)
{
    return is_row_number(call) || call->kind == OVER_RANK || call->kind == OVER_DENSE_RANK;
}

typedef struct RankLimit {
    const OverCall *call;
    int64_t most;
    bool says_no_more; /* the conjunct holds for every row up to that */
} RankLimit;

static bool find_limit(const Plan *over, const Expr *conjunct, RankLimit *limit)
{
    Inequality inequality;
    bool is_equality = expr_is_call(conjunct, "=");
    if (!is_equality && !expr_as_inequality(conjunct, &inequality)) {
        return false;
    }
    size_t side = conjunct->operands[0]->kind == EXPR_CONSTANT;
    const Expr *rank = conjunct->operands[side];
    const Expr *bound = conjunct->operands[1 - side];
    size_t position = rank->kind == EXPR_COLUMN ? ids_find(over->added, rank->column) : NO_COLUMN;
    if (position == NO_COLUMN || bound->kind != EXPR_CONSTANT || !type_is_integer(bound->type) ||
        (!is_equality && inequality.is_less != (side == 0))) {
        return false;
    }
    limit->call = &over->calls[position];
    limit->most = time_max(
        time_add(bound->constant.as.integer, is_equality || inequality.allows_equal ? 0 : -1), 0);
    limit->says_no_more = !is_equality || limit->most <= 1;
    return limit->call->kind != OVER_DENSE_RANK;
}

/* Top-N: a bound on row_number or rank puts a top below the over, which then ranks only n rows. */
static const Plan *limit_ranks(Planner *planner, const Plan *over, const Plan *input,
                               Exprs *conjuncts)
{
    for (size_t i = 0; i < over->added.count; i++) {
        if (over->is_forward || !is_ranking(&over->calls[i])) {
            return input;
        }
    }
    Exprs all = *conjuncts;
    *conjuncts = (Exprs){0};
    bool is_limited = false;
    for (size_t i = 0; i < all.count; i++) {
        RankLimit limit;
        bool limits = !is_limited && find_limit(over, all.items[i], &limit) &&
                      rule_applies(planner, RULE_TOP_N);
        if (limits) {
            input = plan_make(planner, (Plan){.kind = PLAN_TOP,
                                              .inputs = {input},
                                              .keys = {over->keys[0]},
                                              .order = over->order,
                                              .peer_count = over->peer_count,
                                              .end = limit.most,
                                              .has_ties = limit.call->kind == OVER_RANK});
            is_limited = true;
        }
        if (!(limits && limit.says_no_more) && !exprs_append(planner, conjuncts, all.items[i])) {
            return NULL;
        }
    }
    return input;
}

const Plan *push_filters_into_over(Planner *planner, const Plan *over, Exprs conjuncts)
{
    Exprs below = {0};
    Exprs above = conjuncts;
    bool must_only_grow = over->is_forward && exprs_read_clock(conjuncts);
    if (!must_only_grow &&
        !split_conjuncts(planner, conjuncts, over->properties.partition, &below, &above)) {
        return NULL;
    }
    const Plan *input =
        limit_ranks(planner, over, push_filters(planner, over->inputs[0], below), &above);
    return plan_filter(planner, plan_over(planner, over, input, NULL), above);
}

static bool orders_are_equal(SortOrder left, SortOrder right)
{
    bool are = left.count == right.count;
    for (size_t i = 0; are && i < left.count; i++) {
        are = left.keys[i].column == right.keys[i].column &&
              left.keys[i].is_descending == right.keys[i].is_descending &&
              left.keys[i].nulls_first == right.keys[i].nulls_first;
    }
    return are;
}

/* A short top knows each row's number, so no over has to keep those rows again. */
const Plan *number_top(Planner *planner, const Plan *plan)
{
    const Plan *top = plan->inputs[0];
    if (plan->kind != PLAN_OVER || plan->added.count != 1 || !is_row_number(&plan->calls[0]) ||
        plan->waits_for_close || top->kind != PLAN_TOP || top->added.count > 0 || top->start > 0 ||
        top->has_ties || top->end > MOST_NUMBERED_ROWS ||
        !exprs_are_equal(plan->keys[0], top->keys[0]) ||
        !orders_are_equal(plan->order, top->order) || !rule_applies(planner, RULE_NUMBERED_TOP)) {
        return plan;
    }
    Plan numbered = *top;
    numbered.added = plan->added;
    return plan_make(planner, numbered);
}
