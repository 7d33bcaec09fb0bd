/* Variance, correlation and regression: each is a scalar function of its arguments' moments. */
#include "expr/aggregates/moments.h"
#include "expr/aggregates/packing.h"
#include "plan/aggregates/lowering.h"

static const Expr *statistic_of(Lowering *lowering, const Expr *argument, Type input)
{
    Aggregate moments = {lowering->form->kind, argument, .is_distinct = lowering->call.is_distinct};
    return expr_statistic(lowering->builder, lowering->form->name,
                          lowering_accumulate(lowering, moments), input);
}

static const Expr *lower_spread(Lowering *lowering)
{
    const Expr *value = lowering->call.arguments.items[0];
    if (!type_is_integer(value->type) && value->type.kind != TYPE_DECIMAL) {
        value = lowering_as_double(lowering, value, "numbers");
    }
    return value == NULL ? NULL : statistic_of(lowering, value, value->type);
}

/* Gives y and x, and packs them. A row counts only if it has both. */
static const Expr *pair_of(Lowering *lowering, const Expr **pair)
{
    for (size_t i = 0; i < 2; i++) {
        pair[i] = lowering_as_double(lowering, lowering->call.arguments.items[i], "numbers");
        if (!lowering_skip_nulls(lowering, pair[i])) {
            return NULL;
        }
    }
    return expr_pack(lowering->builder, pair, 2, NULL, 0);
}

static const Expr *lower_joint(Lowering *lowering)
{
    const Expr *pair[2];
    return statistic_of(lowering, pair_of(lowering, pair), type_of(TYPE_DOUBLE));
}

static const Expr *lower_pair_count(Lowering *lowering)
{
    const Expr *pair[2];
    const Expr *pack = pair_of(lowering, pair);
    if (pack == NULL) {
        return NULL;
    }
    bool is_distinct = lowering->call.is_distinct;
    return lowering_accumulate(lowering, (Aggregate){AGGREGATE_COUNT, is_distinct ? pack : pair[1],
                                                     .is_distinct = is_distinct});
}

const AggregateForm STATISTICAL_AGGREGATES[] = {
    {"var_pop", lower_spread, AGGREGATE_MOMENTS, 1, "(column)", WITHIN_GROUP_NEVER},
    {"var_samp", lower_spread, AGGREGATE_MOMENTS, 1, "(column)", WITHIN_GROUP_NEVER},
    {"variance", lower_spread, AGGREGATE_MOMENTS, 1, "(column)", WITHIN_GROUP_NEVER},
    {"stddev_pop", lower_spread, AGGREGATE_MOMENTS, 1, "(column)", WITHIN_GROUP_NEVER},
    {"stddev_samp", lower_spread, AGGREGATE_MOMENTS, 1, "(column)", WITHIN_GROUP_NEVER},
    {"stddev", lower_spread, AGGREGATE_MOMENTS, 1, "(column)", WITHIN_GROUP_NEVER},
    {"covar_pop", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"covar_samp", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"corr", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"regr_avgx", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"regr_avgy", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"regr_sxx", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"regr_syy", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"regr_sxy", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"regr_slope", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"regr_intercept", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"regr_r2", lower_joint, AGGREGATE_JOINT_MOMENTS, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {"regr_count", lower_pair_count, AGGREGATE_COUNT, 2, "(y, x)", WITHIN_GROUP_NEVER},
    {0},
};
