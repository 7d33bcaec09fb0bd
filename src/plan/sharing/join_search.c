/*
 * The best order for a group of joins, by dynamic programming over the sets of its leaves, as in
 * System R. An order costs the changes that pass between its joins: those of a leaf, each times
 * the rows that it finds in the rest of the set.
 */
#include "plan/sharing/join_group.h"

#define CONDITION_SHARE (1.0 / 3)

enum {
    SET_COUNT = 1 << MAX_JOIN_LEAVES,
};

/* Links that close a cycle are seldom independent, so only a tree of the tightest ones counts. */
static double share_of_keys(const JoinGroup *group, const JoinFacts *facts, unsigned set)
{
    double share = 1;
    for (unsigned reached = set & -set; reached != set;) {
        double least = 2;
        size_t next = 0;
        for (size_t pair = 0; pair < group->leaf_count * group->leaf_count; pair++) {
            size_t from = pair / group->leaf_count;
            size_t to = pair % group->leaf_count;
            if ((reached >> from & (set & ~reached) >> to & 1U) != 0 &&
                facts->shares[from][to] < least) {
                least = facts->shares[from][to];
                next = to;
            }
        }
        share *= least;
        reached |= 1U << next;
    }
    return share;
}

static JoinCost cost_of_set(const JoinGroup *group, const JoinFacts *facts, unsigned set)
{
    JoinCost cost = {.rows = share_of_keys(group, facts, set)};
    for (size_t i = 0; i < group->band_count; i++) {
        const LeafValue *operands = group->bands[i].operands;
        cost.rows *= (set >> operands[0].leaf & set >> operands[1].leaf & 1U) ? CONDITION_SHARE : 1;
    }
    double turnover = 0;
    for (size_t leaf = 0; leaf < group->leaf_count; leaf++) {
        if ((set >> leaf & 1U) != 0) {
            double rows = facts->rows[leaf] > 1 ? facts->rows[leaf] : 1;
            cost.rows *= rows;
            turnover += facts->changes[leaf] / rows;
        }
    }
    cost.changes = cost.rows * turnover;
    return cost;
}

JoinCost join_order_cost(const JoinGroup *group, const JoinFacts *facts, const JoinOrder *order)
{
    JoinCost total = {0};
    for (size_t i = 0; i + 1 < order->count; i++) {
        JoinCost cost = cost_of_set(group, facts, order->sides[i][0] | order->sides[i][1]);
        total = (JoinCost){total.changes + cost.changes, total.rows + cost.rows};
    }
    return total;
}

typedef struct Search {
    double costs[SET_COUNT];
    LeafSet lefts[SET_COUNT]; /* 0 if the set has no order; itself for a single leaf */
} Search;

static void write_order(const Search *search, LeafSet set, JoinOrder *order)
{
    LeafSet left = search->lefts[set];
    if (left == set) {
        return;
    }
    write_order(search, left, order);
    write_order(search, set ^ left, order);
    order->sides[order->count][0] = left;
    order->sides[order->count++][1] = set ^ left;
}

static void divide_set(Search *search, const JoinGroup *group, unsigned set)
{
    for (unsigned left = (set - 1) & set; left != 0; left = (left - 1) & set) {
        unsigned right = set ^ left;
        double cost = search->costs[left] + search->costs[right];
        bool is_possible = (left & set & -set) != 0 && search->lefts[left] != 0 &&
                           search->lefts[right] != 0 &&
                           join_group_links(group, (LeafSet)left, (LeafSet)right);
        if (is_possible && (search->lefts[set] == 0 || cost < search->costs[set])) {
            search->lefts[set] = (LeafSet)left;
            search->costs[set] = cost;
        }
    }
}

bool join_order_find_best(const JoinGroup *group, const JoinFacts *facts, JoinOrder *order)
{
    Search search = {0};
    unsigned all = (1U << group->leaf_count) - 1;
    for (unsigned set = 1; set <= all; set++) {
        if ((set & (set - 1)) == 0) {
            search.lefts[set] = (LeafSet)set;
            continue;
        }
        divide_set(&search, group, set);
        search.costs[set] += cost_of_set(group, facts, set).changes;
    }
    *order = (JoinOrder){0};
    if (search.lefts[all] != 0) {
        write_order(&search, (LeafSet)all, order);
    }
    return order->count > 0;
}
