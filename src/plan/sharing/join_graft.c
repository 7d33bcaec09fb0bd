/* The joins of a group, in a given order. */
#include "plan/sharing/join_group.h"

static bool has_leaf(LeafSet set, size_t leaf)
{
    return (set >> leaf & 1U) != 0;
}

static bool is_single(LeafSet set)
{
    return __builtin_popcount(set) == 1;
}

static size_t only_leaf(LeafSet set)
{
    return (size_t)__builtin_ctz(set);
}

static bool lies_within(LeafSet part, LeafSet whole)
{
    return (part & ~whole) == 0;
}

bool join_order_is_whole(const JoinOrder *order, size_t leaf_count)
{
    LeafSet parts[MAX_JOIN_LEAVES] = {0};
    for (size_t i = 0; i < leaf_count; i++) {
        parts[i] = (LeafSet)(1U << i);
    }
    bool is_whole = order->count + 1 == leaf_count;
    for (size_t i = 0; is_whole && i < order->count; i++) {
        const LeafSet *sides = order->sides[i];
        is_whole = sides[0] != 0 && sides[1] != 0 && sides[0] != sides[1] &&
                   parts[only_leaf(sides[0])] == sides[0] && parts[only_leaf(sides[1])] == sides[1];
        if (is_whole) {
            parts[only_leaf(sides[0])] = 0;
            parts[only_leaf(sides[1])] = 0;
            parts[only_leaf(sides[0] | sides[1])] = sides[0] | sides[1];
        }
    }
    return is_whole;
}

static bool require_value(Planner *planner, const LeafValue *value, size_t leaf, Exprs *conditions)
{
    ExprBuilder builder = planner_builder(planner);
    return value->leaf != leaf ||
           exprs_append(planner, conditions, expr_not(builder, expr_is_null(builder, value->expr)));
}

/*
 * A join keeps no row with a NULL key, so the next order may never have had it. No order lets one
 * in, then, lest it be removed from where it never was.
 */
static const Plan *plan_leaf(const JoinGroup *group, size_t index)
{
    Planner *planner = group->planner;
    const JoinLeaf *leaf = &group->leaves[index];
    Properties like = subplan_origin((Subplan){group->top.plan, leaf->node})->properties;
    like.expiry = like.expiry == EXPIRY_OLDEST_FIRST && !leaf->is_window ? EXPIRY_ANY : like.expiry;
    Ids fields = {0};
    Exprs conditions = {0};
    bool is_done = true;
    while (is_done && fields.count < leaf->columns.count) {
        is_done = ids_append(planner, &fields, fields.count);
    }
    for (size_t i = 0; is_done && i < group->key_count; i++) {
        is_done = require_value(planner, &group->keys[i], index, &conditions);
    }
    for (size_t i = 0; is_done && i < 2 * group->band_count; i++) {
        is_done = require_value(planner, &group->bands[i / 2].operands[i % 2], index, &conditions);
    }
    const Plan *scan = is_done ? graft_scan(planner, index, fields, leaf->columns, &like) : NULL;
    return scan == NULL ? NULL : plan_filter(planner, scan, conditions);
}

static bool add_pair(Planner *planner, Exprs lists[2], const Expr *left, const Expr *right)
{
    return exprs_append(planner, &lists[0], left) && exprs_append(planner, &lists[1], right);
}

/* Within a side that is joined already, all the keys of a class are equal if two leaves have one.
 */
static bool stands_for_its_class(const JoinGroup *group, const LeafValue *key, LeafSet side)
{
    LeafSet others = side & (LeafSet) ~(1U << key->leaf);
    return has_leaf(side, key->leaf) && (join_group_find_key(group, key->class, side) == key ||
                                         join_group_find_key(group, key->class, others) == NULL);
}

static bool add_keys(const JoinGroup *group, const LeafSet sides[2], Plan *join)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < group->key_count; i++) {
        const LeafValue *key = &group->keys[i];
        const LeafValue *left = join_group_find_key(group, key->class, sides[0]);
        const LeafValue *right = join_group_find_key(group, key->class, sides[1]);
        if (left == NULL || right == NULL) {
            continue;
        }
        if (stands_for_its_class(group, key, sides[0])) {
            is_done = add_pair(group->planner, join->keys, key->expr, right->expr);
        } else if (key != right && stands_for_its_class(group, key, sides[1])) {
            is_done = add_pair(group->planner, join->keys, left->expr, key->expr);
        }
    }
    join->strict_key_count = join->keys[0].count;
    return is_done;
}

static bool add_bands(const JoinGroup *group, const LeafSet sides[2], Plan *join)
{
    for (size_t i = 0; i < group->band_count; i++) {
        const Band *band = &group->bands[i];
        size_t left = has_leaf(sides[0], band->operands[1].leaf);
        if (!has_leaf(sides[0], band->operands[left].leaf) ||
            !has_leaf(sides[1], band->operands[1 - left].leaf)) {
            continue;
        }
        Inequality inequality = {band->inequality.is_less == (left == 0),
                                 band->inequality.allows_equal};
        size_t count = join->operands[0].count;
        if (!arena_append(group->planner->arena, &join->inequalities, &count, &inequality,
                          sizeof inequality) ||
            !add_pair(group->planner, join->operands, band->operands[left].expr,
                      band->operands[1 - left].expr)) {
            return false;
        }
    }
    return true;
}

/* A leaf's first join keeps all its columns, so that the next order can be filled from there. */
static bool add_leaf_columns(const JoinGroup *group, const Plan *join, size_t side, size_t leaf,
                             Ids *needed)
{
    Ids keys = {0};
    Ids columns = group->leaves[leaf].columns;
    bool is_done = ids_of_plain_columns(group->planner, join->keys[side], &keys);
    for (size_t i = 0; is_done && i < columns.count; i++) {
        is_done = ids_find(keys, columns.items[i]) != NO_COLUMN ||
                  ids_add(group->planner, needed, columns.items[i]);
    }
    return is_done;
}

/* What is read above the join of a set of leaves. */
static bool list_needed(const JoinGroup *group, LeafSet joined, Ids *needed)
{
    Planner *planner = group->planner;
    bool is_done = true;
    for (size_t i = 0; is_done && i < group->outputs.count; i++) {
        is_done = ids_add_read(planner, needed, group->outputs.items[i]);
    }
    for (size_t i = 0; is_done && i < group->key_count; i++) {
        const LeafValue *key = &group->keys[i];
        is_done = join_group_find_key(group, key->class, (LeafSet)~joined) == NULL ||
                  !stands_for_its_class(group, key, joined) ||
                  ids_add_read(planner, needed, key->expr);
    }
    for (size_t i = 0; is_done && i < 2 * group->band_count; i++) {
        const LeafValue *operands = group->bands[i / 2].operands;
        is_done = has_leaf(joined, operands[1 - i % 2].leaf) ||
                  ids_add_read(planner, needed, operands[i % 2].expr);
    }
    return is_done;
}

static bool is_met_within(const JoinGroup *group, const Expr *condition, LeafSet side)
{
    return !is_single(side) && lies_within(join_group_leaves_of(group, condition), side);
}

static const Plan *plan_pair(const JoinGroup *group, const LeafSet sides[2], Plan join)
{
    Planner *planner = group->planner;
    LeafSet joined = sides[0] | sides[1];
    Ids needed = {0};
    Exprs conditions = {0};
    bool is_done = add_keys(group, sides, &join) && add_bands(group, sides, &join) &&
                   list_needed(group, joined, &needed);
    for (size_t i = 0; is_done && i < group->conditions.count; i++) {
        const Expr *condition = group->conditions.items[i];
        if (!is_met_within(group, condition, sides[0]) &&
            !is_met_within(group, condition, sides[1])) {
            is_done = ids_add_read(planner, &needed, condition) &&
                      (!is_met_within(group, condition, joined) ||
                       exprs_append(planner, &conditions, condition));
        }
    }
    for (size_t side = 0; is_done && side < 2; side++) {
        Ids given = join.inputs[side]->columns;
        is_done = !is_single(sides[side]) ||
                  add_leaf_columns(group, &join, side, only_leaf(sides[side]), &needed);
        for (size_t i = 0; is_done && i < given.count; i++) {
            is_done = ids_find(needed, given.items[i]) == NO_COLUMN ||
                      ids_add(planner, &join.columns, given.items[i]);
        }
    }
    const Plan *pairs = is_done ? plan_make(planner, join) : NULL;
    return pairs == NULL ? NULL : plan_filter(planner, pairs, conditions);
}

/* Above a leaf's scan come its filter, if it has one, then its port, and then its join. */
static bool find_home(JoinGroup *group, const Blueprint *blueprint, const Node *scan)
{
    const Node *port = scan;
    while (blueprint->nodes[port->consumer].class != &JOIN_OPERATOR) {
        port = &blueprint->nodes[port->consumer];
    }
    Ids columns = group->leaves[scan->input].columns;
    size_t *picks = arena_allocate(group->planner->arena, columns.count * sizeof *picks);
    for (size_t i = 0; picks != NULL && i < columns.count; i++) {
        Expr column = {.kind = EXPR_COLUMN,
                       .size = 1,
                       .column = columns.items[i],
                       .type = group->planner->column_types[columns.items[i]]};
        picks[i] = exprs_find(((const Plan *)port->origin)->exprs, &column);
    }
    group->homes[scan->input] =
        (LeafHome){&blueprint->nodes[port->consumer], port->consumer_port, picks};
    return picks != NULL;
}

bool graft_for_order(Graft *graft, JoinGroup *group, const JoinOrder *order)
{
    Planner *planner = group->planner;
    const Plan *parts[MAX_JOIN_LEAVES] = {NULL}; /* each under its first leaf */
    size_t *leaves = arena_allocate(planner->arena, group->leaf_count * sizeof *leaves);
    bool is_done = leaves != NULL;
    for (size_t i = 0; is_done && i < group->leaf_count; i++) {
        leaves[i] = group->leaves[i].node;
        parts[i] = plan_leaf(group, i);
        is_done = parts[i] != NULL;
    }
    for (size_t i = 0; is_done && i < order->count; i++) {
        const LeafSet *sides = order->sides[i];
        Plan join = {.kind = PLAN_JOIN,
                     .inputs = {parts[only_leaf(sides[0])], parts[only_leaf(sides[1])]}};
        size_t first = only_leaf(sides[0] | sides[1]);
        parts[first] =
            join.inputs[0] == NULL || join.inputs[1] == NULL ? NULL : plan_pair(group, sides, join);
        is_done = parts[first] != NULL;
    }
    const Plan *top = is_done ? plan_project(planner, parts[0], group->outputs, NULL) : NULL;
    *graft = (Graft){.node = group->top.node, .leaves = leaves};
    group->order = *order;
    is_done = top != NULL && plan_build(planner, top, &graft->blueprint);
    for (size_t i = 0; is_done && i < graft->blueprint.count; i++) {
        const Node *node = &graft->blueprint.nodes[i];
        is_done = node->input == NO_INPUT || find_home(group, &graft->blueprint, node);
    }
    return is_done;
}
