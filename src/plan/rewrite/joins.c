/*
 * Joins of any number of inputs.
 *
 * The binder leaves filters over products. Here the tree is taken apart into its inputs and
 * conjuncts, and is built again from the left: each conjunct is applied as soon as its columns are
 * there, an equality between the two sides becomes a key, and the next input is the first that has
 * a key with what is joined so far.
 */
#include "plan/rewrite/rewrite.h"

typedef struct JoinGraph {
    Planner *planner;
    const Plan **inputs; /* NULL once joined */
    size_t input_count;
    Exprs conjuncts; /* NULL once applied */
} JoinGraph;

static bool take_apart(JoinGraph *graph, const Plan *plan)
{
    Planner *planner = graph->planner;
    if (plan->kind == PLAN_FILTER && plan->inputs[0]->kind == PLAN_JOIN) {
        return take_apart(graph, plan->inputs[0]) &&
               exprs_append_all(planner, &graph->conjuncts, plan->exprs);
    }
    if (plan->kind == PLAN_JOIN) {
        return take_apart(graph, plan->inputs[0]) && take_apart(graph, plan->inputs[1]);
    }
    return arena_append(planner->arena, &graph->inputs, &graph->input_count, &plan, sizeof(Plan *));
}

/* Takes the conjuncts that read only these columns. */
static bool take_conjuncts(JoinGraph *graph, Ids columns, bool are_the_last, Exprs *taken)
{
    *taken = (Exprs){0};
    for (size_t i = 0; i < graph->conjuncts.count; i++) {
        const Expr *conjunct = graph->conjuncts.items[i];
        if (conjunct == NULL || !expr_reads_only(conjunct, columns) ||
            !(are_the_last || rule_applies(graph->planner, RULE_FILTER_PUSH_DOWN))) {
            continue;
        }
        graph->conjuncts.items[i] = NULL;
        if (!exprs_append(graph->planner, taken, conjunct)) {
            return false;
        }
    }
    return true;
}

/* Which operand of an equality reads the left side while the other reads the right, or -1. */
static int left_operand(const Expr *conjunct, const Plan *left, const Plan *right)
{
    if (conjunct == NULL || conjunct->kind != EXPR_CALL ||
        strcmp(conjunct->function.name, "=") != 0) {
        return -1;
    }
    for (int first = 0; first < 2; first++) {
        const Expr *one = conjunct->operands[first];
        const Expr *other = conjunct->operands[1 - first];
        if (!expr_reads_only(one, (Ids){0}) && expr_reads_only(one, left->columns) &&
            !expr_reads_only(other, (Ids){0}) && expr_reads_only(other, right->columns)) {
            return first;
        }
    }
    return -1;
}

static size_t choose_next_input(JoinGraph *graph, const Plan *joined)
{
    size_t first = 0;
    while (graph->inputs[first] == NULL) {
        first++;
    }
    for (size_t i = first; i < graph->input_count; i++) {
        for (size_t j = 0; graph->inputs[i] != NULL && j < graph->conjuncts.count; j++) {
            if (left_operand(graph->conjuncts.items[j], joined, graph->inputs[i]) >= 0) {
                return i == first || rule_applies(graph->planner, RULE_JOIN_ORDER) ? i : first;
            }
        }
    }
    return first;
}

static bool cast_both(ExprBuilder builder, const Expr *const operands[2], Type type,
                      const Expr *keys[2])
{
    for (size_t side = 0; side < 2; side++) {
        keys[side] = expr_cast(builder, operands[side], type, CAST_EXPLICIT);
    }
    return keys[0] != NULL && keys[1] != NULL;
}

/*
 * Keys are compared by their bytes, so both sides must have one representation. Where no decimal
 * holds both, the key is a double, and is not exact: the conjunct must then still be applied.
 */
static bool add_key(Planner *planner, Plan *join, const Expr *left, const Expr *right,
                    bool *is_exact)
{
    ExprBuilder builder = planner_builder(planner);
    const Expr *const operands[] = {left, right};
    const Expr *keys[] = {left, right};
    bool are_alike =
        (left->type.kind == right->type.kind && left->type.scale == right->type.scale) ||
        (type_is_integer(left->type) && type_is_integer(right->type));
    Type type;
    if (!are_alike && (!expr_common_type(builder, operands, 2, "JOIN", &type) ||
                       !cast_both(builder, operands, type, keys))) {
        return false;
    }
    *is_exact = are_alike || type.kind != TYPE_DECIMAL ||
                ((keys[0] == left || !keys[0]->function.can_fail) &&
                 (keys[1] == right || !keys[1]->function.can_fail));
    return (*is_exact || cast_both(builder, operands, type_of(TYPE_DOUBLE), keys)) &&
           exprs_append(planner, &join->keys[0], expr_as_key(builder, keys[0])) &&
           exprs_append(planner, &join->keys[1], expr_as_key(builder, keys[1]));
}

static const Plan *join_next(JoinGraph *graph, const Plan *left, bool is_last)
{
    Planner *planner = graph->planner;
    size_t next = choose_next_input(graph, left);
    const Plan *right = graph->inputs[next];
    graph->inputs[next] = NULL;

    Plan join = {.kind = PLAN_JOIN, .inputs = {left, right}};
    for (size_t i = 0; i < graph->conjuncts.count; i++) {
        const Expr *conjunct = graph->conjuncts.items[i];
        int first = left_operand(conjunct, left, right);
        if (first < 0 || !rule_applies(planner, RULE_JOIN_KEYS)) {
            continue;
        }
        bool is_exact;
        if (!add_key(planner, &join, conjunct->operands[first], conjunct->operands[1 - first],
                     &is_exact)) {
            return NULL;
        }
        graph->conjuncts.items[i] = is_exact ? NULL : conjunct;
    }
    Exprs rest;
    if (!ids_append_all(planner, &join.columns, left->columns) ||
        !ids_append_all(planner, &join.columns, right->columns) ||
        !take_conjuncts(graph, join.columns, is_last, &rest)) {
        return NULL;
    }
    return plan_filter(planner, plan_make(planner, join), rest);
}

const Plan *push_filters_into_join(Planner *planner, const Plan *join, Exprs conjuncts)
{
    JoinGraph graph = {.planner = planner};
    if (!take_apart(&graph, join) || !exprs_append_all(planner, &graph.conjuncts, conjuncts)) {
        return NULL;
    }
    for (size_t i = 0; i < graph.input_count; i++) {
        Exprs own;
        if (!take_conjuncts(&graph, graph.inputs[i]->columns, false, &own)) {
            return NULL;
        }
        graph.inputs[i] = push_filters(planner, graph.inputs[i], own);
        if (graph.inputs[i] == NULL) {
            return NULL;
        }
    }
    const Plan *joined = graph.inputs[0];
    graph.inputs[0] = NULL;
    for (size_t count = 2; joined != NULL && count <= graph.input_count; count++) {
        joined = join_next(&graph, joined, count == graph.input_count);
    }
    return joined;
}
