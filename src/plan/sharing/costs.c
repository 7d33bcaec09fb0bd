#include "plan/sharing/costs.h"

#include <math.h>

#include "plan/sharing/bounds.h"

/* What holding a byte through the stretch is worth, in time. */
#define BYTE_NS 10.0

/* For each change. */
#define COLUMN_NS 1.0
#define CALL_NS 1.0
#define STRING_CALL_NS 20.0
#define KEYED_NS 30.0

/* For the stretch: a tap is one more queue to look at in every step. */
#define TAP_NS 100000.0

/* Where nothing is known: the classic selectivities, and the windows and periods in a stretch. */
#define EQUALITY_SHARE 0.1
#define CONDITION_SHARE (1.0 / 3)
#define GUESSED_WINDOWS 10.0
#define GUESSED_PERIODS 100.0

enum {
    ENTRY_BYTES = 64, /* that an index or a table of groups spends on a row, beside its values */
};

static double row_bytes(RowType type)
{
    size_t bytes = 2 * sizeof(int64_t);
    for (size_t i = 0; i < type.count; i++) {
        bytes += type_width(type.types[i]);
    }
    return (double)bytes;
}

static double copy_ns(RowType type)
{
    return COLUMN_NS * (double)(type.count + 1);
}

static double expr_ns(const Expr *expr)
{
    double cost_ns = expr->operand_count == 0 ? 0 : CALL_NS;
    for (size_t i = 0; i < expr->operand_count; i++) {
        const Expr *operand = expr->operands[i];
        bool reads_string = i == 0 && type_storage(operand->type) == STORAGE_STRING;
        cost_ns += expr_ns(operand) + (reads_string ? STRING_CALL_NS : 0);
    }
    return cost_ns;
}

static double guessed_share(const Expr *conjunct)
{
    return expr_is_call(conjunct, "=") ? EQUALITY_SHARE : CONDITION_SHARE;
}

/* NULL unless the operand is a field that has been sampled in a way that suits its bounds. */
static Histogram *histogram_for(const Node *scan, Facts facts, const Bounds *bounds)
{
    const Expr *operand = bounds->operand;
    if (scan->input == NO_INPUT || operand->kind != EXPR_COLUMN ||
        (bounds->point_count == 0 && type_storage(operand->type) == STORAGE_STRING)) {
        return NULL;
    }
    FieldSample *sample = facts.inputs[scan->input].samples;
    while (sample != NULL && sample->field != ((const size_t *)scan->spec)[operand->column]) {
        sample = sample->next;
    }
    return sample == NULL || histogram_is_empty(&sample->histogram) ? NULL : &sample->histogram;
}

typedef struct Estimator {
    const Node *nodes;
    Facts facts;
    Estimate *estimates;
    Arena *arena;
} Estimator;

/* Bounds on one field are taken together. Different fields count as independent. */
static bool estimate_share(const Estimator *estimator, const Node *filter, double *share)
{
    const Node *input = &estimator->nodes[filter->producers[0]];
    Exprs conjuncts = conjuncts_of(&((const FilterSpec *)filter->spec)->condition);
    Planner lists = {.arena = estimator->arena};
    Digest *columns = arena_allocate(estimator->arena, filter->output.count * sizeof *columns);
    Exprs sampled = {0};
    *share = 1;
    for (size_t i = 0; columns != NULL && i < filter->output.count; i++) {
        columns[i] = i;
    }
    for (size_t i = 0; i < conjuncts.count; i++) {
        Bounds bounds;
        if (!expr_as_bounds(conjuncts.items[i], &bounds) ||
            histogram_for(input, estimator->facts, &bounds) == NULL) {
            *share *= guessed_share(conjuncts.items[i]);
        } else if (!exprs_append(&lists, &sampled, conjuncts.items[i])) {
            return false;
        }
    }
    KeyTests tests;
    if (columns == NULL ||
        !find_key_tests(sampled, &(Meanings){.columns = columns}, estimator->arena, &tests)) {
        return false;
    }
    for (size_t i = 0; i < tests.count; i++) {
        const KeyTest *test = &tests.items[i];
        Histogram *histogram = histogram_for(input, estimator->facts,
                                             &(Bounds){.operand = test->operand, .point_count = 1});
        double own = 0;
        for (size_t j = 0; histogram != NULL && j < test->range_count; j++) {
            own += histogram_share(histogram, test->ranges[j]);
        }
        *share *= fmin(own, 1);
    }
    return true;
}

static bool estimate_filter(const Estimator *estimator, const Node *node, Estimate *own)
{
    const FilterSpec *spec = node->spec;
    size_t input = estimator->nodes[node->producers[0]].input;
    double share;
    if (!estimate_share(estimator, node, &share)) {
        return false;
    }
    bool is_indexed = input != NO_INPUT && estimator->facts.inputs[input].is_indexed;
    own->cost_ns += own->changes * (is_indexed ? share : 1) * (expr_ns(spec->condition) + CALL_NS);
    own->changes *= share;
    own->rows *= share;
    own->cost_ns += own->changes * copy_ns(node->output);
    return true;
}

/* How many such lengths the stretch has. */
static double count_lengths(Facts facts, int64_t ticks, double guess)
{
    return facts.ticks > 0 ? fmax(facts.ticks / (double)ticks, 1) : guess;
}

static double count_groups(const Plan *plan, double rows)
{
    return plan->keys[0].count == 0 ? 1 : fmin(rows, 10 * sqrt(rows));
}

static void hold_rows(Estimate *own, double changes, double rows, RowType type)
{
    own->cost_ns += changes * KEYED_NS + rows * (row_bytes(type) + ENTRY_BYTES) * BYTE_NS;
}

static void estimate_window(Facts facts, const Node *node, Estimate *own)
{
    const Plan *plan = node->origin;
    bool is_counted = plan->kind == PLAN_RANK && plan->keys[0].count == 0;
    own->rows = plan->ticks > 0 ? own->changes / count_lengths(facts, plan->ticks, GUESSED_WINDOWS)
                                : own->changes / GUESSED_WINDOWS;
    own->rows = is_counted ? fmin((double)plan->rows, own->changes) : own->rows;
    own->changes = 2 * own->changes - own->rows;
    own->cost_ns +=
        own->changes * 2 * copy_ns(node->output) + own->rows * row_bytes(node->output) * BYTE_NS;
}

static void estimate_join(const Node *node, const Estimate *left, const Estimate *right,
                          Estimate *own)
{
    const Plan *plan = node->origin;
    const Estimate *larger = left->changes >= right->changes ? left : right;
    const Estimate *kept = plan->join_kind >= JOIN_SEMI || plan->kind == PLAN_ASOF ? left : larger;
    own->changes = kept->changes;
    own->rows = kept->rows;
    hold_rows(own, left->changes, plan->kind == PLAN_ASOF ? 0 : left->rows, node->ports[0]);
    hold_rows(own, right->changes, right->rows, node->ports[1]);
}

static void estimate_by_kind(const Estimator *estimator, const Node *node, Estimate *own)
{
    const Plan *plan = node->origin;
    const Estimate input = *own;
    double periods = count_lengths(estimator->facts, time_max(plan->period, 1), GUESSED_PERIODS);
    switch (plan->kind) {
    case PLAN_PROJECT:
        for (size_t i = 0; i < node->output.count; i++) {
            own->cost_ns += input.changes * expr_ns(((const Expr *const *)node->spec)[i]);
        }
        break;
    case PLAN_LIFETIME:
    case PLAN_RANK:
        estimate_window(estimator->facts, node, own);
        break;
    case PLAN_AGGREGATE:
        own->rows = count_groups(plan, input.rows);
        own->changes = plan->properties.expiry == EXPIRY_NEVER ? own->rows : 2 * input.changes;
        hold_rows(own, input.changes, plan_keeps_values(plan) ? input.rows : own->rows,
                  node->output);
        break;
    case PLAN_SLICE:
        own->changes = fmin(periods * count_groups(plan, input.changes / periods), input.changes);
        own->rows = own->changes;
        hold_rows(own, input.changes, own->changes / periods, node->output);
        break;
    case PLAN_NET:
        own->changes =
            plan->period > 0 ? fmin(input.changes, 2 * periods * input.rows) : own->changes;
        hold_rows(own, input.changes, 0, node->output);
        break;
    case PLAN_JOIN:
    case PLAN_ASOF:
        estimate_join(node, &input, &estimator->estimates[node->producers[1]], own);
        break;
    case PLAN_UNION:
        own->changes += estimator->estimates[node->producers[1]].changes;
        own->rows += estimator->estimates[node->producers[1]].rows;
        break;
    case PLAN_ISTREAM:
    case PLAN_DSTREAM:
        own->changes /= 2;
        own->rows = own->changes;
        break;
    default:
        hold_rows(own, input.changes, node->class->save != NULL ? input.rows : 0, node->output);
    }
}

static bool estimate_node(const Estimator *estimator, size_t index)
{
    const Node *node = &estimator->nodes[index];
    const Plan *plan = node->origin;
    Estimate *own = &estimator->estimates[index];
    if (node->input != NO_INPUT) {
        const InputFacts *input = &estimator->facts.inputs[node->input];
        *own =
            (Estimate){input->changes,
                       plan->properties.expiry == EXPIRY_NEVER ? input->changes : input->rows, 0};
        return true;
    }
    if (node->producers[0] == NO_NODE) {
        *own = (Estimate){plan->properties.estimated_rows, plan->properties.estimated_rows, 0};
        return true;
    }
    *own = estimator->estimates[node->producers[0]];
    if (node->producers[1] != NO_NODE) {
        own->cost_ns += estimator->estimates[node->producers[1]].cost_ns;
    }
    if (plan->kind == PLAN_FILTER) {
        return estimate_filter(estimator, node, own);
    }
    estimate_by_kind(estimator, node, own);
    return true;
}

Estimate *estimate_nodes(const Blueprint *blueprint, Facts facts, Arena *arena)
{
    Estimate *estimates = arena_allocate(arena, blueprint->count * sizeof *estimates);
    Estimator estimator = {blueprint->nodes, facts, estimates, arena};
    for (size_t i = 0; estimates != NULL && i < blueprint->count; i++) {
        if (!estimate_node(&estimator, i)) {
            return NULL;
        }
    }
    return estimates;
}

/* The memory that the consumer would hold the part's rows in. */
static double saved_by_consumer(const Bargain *bargain)
{
    const Node *node = subplan_node(bargain->wanted);
    if (bargain->kind == TAP_WINDOW) {
        return bargain->wanted_estimates[node->consumer].rows * row_bytes(node->output) * BYTE_NS;
    }
    double rows = bargain->wanted_estimates[bargain->wanted.node].rows;
    return bargain->kind == TAP_INDEX ? rows * (row_bytes(node->output) + ENTRY_BYTES) * BYTE_NS
                                      : 0;
}

/* What is above a slice has more to merge if it is given finer ones. */
double bargain_gain_ns(const Bargain *bargain)
{
    const Estimate *wanted = &bargain->wanted_estimates[bargain->wanted.node];
    const Estimate *offered = &bargain->offered_estimates[bargain->offered.node];
    const Derivation *derivation = bargain->derivation;
    RowType type = subplan_node(bargain->offered)->output;
    double each_ns = (derivation->regroups + derivation->coarsens) * KEYED_NS;
    double share = 1;
    for (size_t i = 0; i < derivation->conditions.count; i++) {
        each_ns += expr_ns(derivation->conditions.items[i]) + CALL_NS;
        share *= guessed_share(derivation->conditions.items[i]);
    }
    each_ns += bargain->makes_trunk ? copy_ns(type) : 0;
    bool is_wider = derivation->conditions.count > 0;
    each_ns += bargain->kind == TAP_WINDOW && is_wider ? 4 * copy_ns(type) : 0;
    bool is_slice = subplan_origin(bargain->wanted)->kind == PLAN_SLICE;
    double surplus = is_slice ? fmax(offered->changes * share - wanted->changes, 0) : 0;
    return wanted->cost_ns + saved_by_consumer(bargain) - offered->changes * each_ns -
           surplus * KEYED_NS - TAP_NS;
}
