#include "plan/sharing/join_group.h"
#include "plan/sharing/bounds.h"

enum {
    LARGEST_INLINED_SIZE = 256,
};

typedef struct Analysis {
    JoinGroup *group;
    bool is_sound;
} Analysis;

/* A join that drops dead rows no longer has all that another order would need. */
static bool is_plain_join(const Node *node)
{
    const JoinSpec *spec = node->spec;
    return node->class == &JOIN_OPERATOR && spec->kind == JOIN_INNER &&
           spec->strict_key_count == spec->key_count &&
           !retention_is_limited(spec->sides[0].retention) &&
           !retention_is_limited(spec->sides[1].retention);
}

/* In another order it would see other rows. */
static bool is_safe_step(const Node *node)
{
    return node_is_row_step(node) && !plan_can_fail(node->origin, 0);
}

static bool leads_to_join(Subplan subplan)
{
    while (is_safe_step(subplan_node(subplan))) {
        subplan = subplan_input(subplan, 0);
    }
    return is_plain_join(subplan_node(subplan));
}

bool subplan_is_inside_join_group(Subplan subplan)
{
    if (!leads_to_join(subplan)) {
        return false;
    }
    do {
        subplan.node = subplan_node(subplan)->consumer;
    } while (subplan.node != NO_NODE && is_safe_step(subplan_node(subplan)));
    return subplan.node != NO_NODE && is_plain_join(subplan_node(subplan));
}

bool subplan_tops_joins(Subplan subplan)
{
    return is_plain_join(subplan_node(subplan)) && !subplan_is_inside_join_group(subplan) &&
           (leads_to_join(subplan_input(subplan, 0)) || leads_to_join(subplan_input(subplan, 1)));
}

LeafSet join_group_leaves_of(const JoinGroup *group, const Expr *expr)
{
    unsigned set = 0;
    for (size_t i = 0; i < group->leaf_count; i++) {
        set |= (unsigned)expr_reads_any(expr, group->leaves[i].columns) << i;
    }
    return (LeafSet)set;
}

const LeafValue *join_group_find_key(const JoinGroup *group, size_t class, LeafSet set)
{
    for (size_t i = 0; i < group->key_count; i++) {
        if (group->keys[i].class == class && (set >> group->keys[i].leaf & 1U) != 0) {
            return &group->keys[i];
        }
    }
    return NULL;
}

bool join_group_links(const JoinGroup *group, LeafSet left, LeafSet right)
{
    for (size_t i = 0; i < group->key_count; i++) {
        const LeafValue *key = &group->keys[i];
        if ((left >> key->leaf & 1U) != 0 &&
            join_group_find_key(group, key->class, right) != NULL) {
            return true;
        }
    }
    return false;
}

static bool is_window(Subplan subplan)
{
    while (node_is_row_step(subplan_node(subplan))) {
        subplan = subplan_input(subplan, 0);
    }
    const OperatorClass *class = subplan_node(subplan)->class;
    return (class == &LIFETIME_OPERATOR || class == &RANK_OPERATOR) &&
           !subplan_form(subplan)->is_sliced;
}

static bool add_leaf(Analysis *analysis, Subplan port, Exprs *values)
{
    JoinGroup *group = analysis->group;
    const Node *node = subplan_node(port);
    const Expr *const *exprs = node->spec;
    JoinLeaf leaf = {.node = port.node, .is_window = is_window(port)};
    for (size_t i = 0; i < node->output.count; i++) {
        size_t same = exprs_find((Exprs){(const Expr **)exprs, i}, exprs[i]);
        if (!(same < leaf.columns.count
                  ? ids_append(group->planner, &leaf.columns, leaf.columns.items[same])
                  : planner_add_column(group->planner, "leaf", exprs[i]->type, &leaf.columns))) {
            return false;
        }
    }
    analysis->is_sound &= group->leaf_count < MAX_JOIN_LEAVES;
    if (analysis->is_sound) {
        const Node *join = subplan_node((Subplan){port.plan, node->consumer});
        group->homes[group->leaf_count] = (LeafHome){.join = join, node->consumer_port};
        group->leaves[group->leaf_count++] = leaf;
    }
    return planner_columns(group->planner, leaf.columns, values);
}

static const Expr *to_value(void *context, const Expr *expr)
{
    return expr->kind == EXPR_COLUMN ? ((const Exprs *)context)->items[expr->column] : expr;
}

static bool append_inlined(Analysis *analysis, Exprs *list, const Expr *expr, Exprs values)
{
    Planner *planner = analysis->group->planner;
    const Expr *inlined =
        expr_substitute(planner_builder(planner), expr, (Substitution){to_value, &values});
    analysis->is_sound &= inlined == NULL || inlined->size <= LARGEST_INLINED_SIZE;
    return exprs_append(planner, list, inlined);
}

static LeafValue value_on_leaf(Analysis *analysis, const Expr *expr)
{
    LeafSet set = join_group_leaves_of(analysis->group, expr);
    analysis->is_sound &= __builtin_popcount(set) == 1;
    return (LeafValue){.expr = expr, set == 0 ? 0 : (size_t)__builtin_ctz(set)};
}

static bool find_class(Analysis *analysis, const Expr *expr, size_t *class)
{
    JoinGroup *group = analysis->group;
    for (size_t i = 0; i < group->key_count; i++) {
        if (expr_equals(group->keys[i].expr, expr)) {
            *class = group->keys[i].class;
            return true;
        }
    }
    LeafValue key = value_on_leaf(analysis, expr);
    key.class = group->key_count;
    *class = key.class;
    return arena_append(group->planner->arena, &group->keys, &group->key_count, &key, sizeof key);
}

static bool add_links(Analysis *analysis, const JoinSpec *spec, const Exprs ports[2])
{
    JoinGroup *group = analysis->group;
    for (size_t i = 0; i < spec->key_count; i++) {
        size_t classes[2];
        if (!find_class(analysis, ports[0].items[i], &classes[0]) ||
            !find_class(analysis, ports[1].items[i], &classes[1])) {
            return false;
        }
        for (size_t j = 0; j < group->key_count; j++) {
            LeafValue *key = &group->keys[j];
            key->class = key->class == classes[1] ? classes[0] : key->class;
        }
    }
    for (size_t i = 0; i < spec->inequality_count; i++) {
        Band band = {{value_on_leaf(analysis, ports[0].items[spec->key_count + i]),
                      value_on_leaf(analysis, ports[1].items[spec->key_count + i])},
                     spec->inequalities[i]};
        if (!arena_append(group->planner->arena, &group->bands, &group->band_count, &band,
                          sizeof band)) {
            return false;
        }
    }
    return true;
}

/* `values` gets the node's columns, as expressions on the leaves. */
static bool take_apart(Analysis *analysis, Subplan subplan, Exprs *values);

static bool take_join_apart(Analysis *analysis, Subplan join, Exprs *values)
{
    JoinGroup *group = analysis->group;
    const JoinSpec *spec = subplan_node(join)->spec;
    Exprs ports[2] = {0};
    LeafSet sides[2];
    for (size_t side = 0; side < 2; side++) {
        Subplan port = subplan_input(join, side);
        size_t first = group->leaf_count;
        if (!(leads_to_join(port) ? take_apart : add_leaf)(analysis, port, &ports[side])) {
            return false;
        }
        if (!analysis->is_sound) {
            return true;
        }
        sides[side] = (LeafSet)((1U << group->leaf_count) - (1U << first));
        Exprs given = {ports[side].items + spec->key_count + spec->inequality_count,
                       spec->sides[side].output_count};
        if (!exprs_append_all(group->planner, values, given)) {
            return false;
        }
    }
    memcpy(group->order.sides[group->order.count++], sides, sizeof sides);
    return add_links(analysis, spec, ports);
}

static bool take_apart(Analysis *analysis, Subplan subplan, Exprs *values)
{
    const Node *node = subplan_node(subplan);
    Exprs input = {0};
    if (node->class == &JOIN_OPERATOR) {
        return take_join_apart(analysis, subplan, values);
    }
    bool is_done = take_apart(analysis, subplan_input(subplan, 0), &input);
    if (node->class == &FILTER_OPERATOR) {
        Exprs conjuncts = conjuncts_of(&((const FilterSpec *)node->spec)->condition);
        for (size_t i = 0; is_done && analysis->is_sound && i < conjuncts.count; i++) {
            is_done =
                append_inlined(analysis, &analysis->group->conditions, conjuncts.items[i], input);
        }
        *values = input;
        return is_done;
    }
    for (size_t i = 0; is_done && analysis->is_sound && i < node->output.count; i++) {
        is_done = append_inlined(analysis, values, ((const Expr *const *)node->spec)[i], input);
    }
    return is_done;
}

bool join_group_init(JoinGroup *group, Subplan top, Arena *arena, Error *error)
{
    *group = (JoinGroup){
        .top = top,
        .planner = graft_planner_create(top.plan->planner.clock, MAX_JOIN_LEAVES, arena, error)};
    Analysis analysis = {group, true};
    bool is_done = group->planner != NULL && take_apart(&analysis, top, &group->outputs);
    group->leaf_count = analysis.is_sound ? group->leaf_count : 0;
    return is_done;
}
