#include "plan/lookup.h"
#include "plan/comparisons.h"

typedef struct Scans {
    size_t count;
    const Plan *filter; /* right above one of them, or NULL */
} Scans;

static void find_scans(const Plan *plan, size_t input, Scans *scans)
{
    scans->count += plan->kind == PLAN_SCAN && plan->input == input;
    if (plan->kind == PLAN_FILTER && plan->inputs[0]->kind == PLAN_SCAN &&
        plan->inputs[0]->input == input) {
        scans->filter = plan;
    }
    for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
        find_scans(plan->inputs[i], input, scans);
    }
}

static void pin(const Plan *scan, const Expr *column, const Expr *value, const Value **pins)
{
    if (column->kind == EXPR_COLUMN && value->kind == EXPR_CONSTANT &&
        types_are_alike(column->type, value->type) && value->type.kind != TYPE_INTERVAL) {
        pins[scan->fields.items[ids_find(scan->columns, column->column)]] = &value->constant;
    }
}

const Value **find_pinned_fields(const Planner *planner, const Plan *root, size_t input,
                                 Arena *arena)
{
    const Value **pins =
        arena_allocate_zeroed(arena, planner->inputs[input]->column_count, sizeof(Value *));
    Scans scans = {0};
    find_scans(root, input, &scans);
    if (pins == NULL || scans.count != 1 || scans.filter == NULL ||
        rule_set_has(planner->disabled_rules, RULE_INDEX_LOOKUP)) {
        return pins;
    }
    for (size_t i = 0; i < scans.filter->exprs.count; i++) {
        const Expr *conjunct = scans.filter->exprs.items[i];
        if (expr_is_call(conjunct, "=")) {
            pin(scans.filter->inputs[0], conjunct->operands[0], conjunct->operands[1], pins);
            pin(scans.filter->inputs[0], conjunct->operands[1], conjunct->operands[0], pins);
        }
    }
    return pins;
}
