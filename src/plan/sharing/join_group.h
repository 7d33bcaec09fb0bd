/*
 * Inner joins of three inputs or more, taken apart so that they can be put together in any order.
 *
 * A leaf is the port at which an input enters the joins as they were planned. A set of leaves has
 * a bit for each.
 */
#ifndef WEIR_PLAN_SHARING_JOIN_GROUP_H
#define WEIR_PLAN_SHARING_JOIN_GROUP_H

#include "plan/sharing/graft.h"

enum {
    MAX_JOIN_LEAVES = 8,
};

typedef uint8_t LeafSet;

/* The two sides of each join, from the bottom up. */
typedef struct JoinOrder {
    LeafSet sides[MAX_JOIN_LEAVES - 1][2];
    size_t count;
} JoinOrder;

/* Where a leaf's rows are kept. */
typedef struct LeafHome {
    const Node *join;
    size_t side;
    const size_t *picks; /* for each column of the leaf, its position there; NULL if the same */
} LeafHome;

typedef struct JoinLeaf {
    size_t node;
    Ids columns;    /* two that always have one value have one id */
    bool is_window; /* its rows can be had again in the order in which they will leave */
} JoinLeaf;

/* An expression on one leaf. */
typedef struct LeafValue {
    const Expr *expr;
    size_t leaf;
    size_t class; /* of a key: all in a class must be equal */
} LeafValue;

typedef struct Band {
    LeafValue operands[2];
    Inequality inequality;
} Band;

typedef struct JoinGroup {
    Subplan top;
    Planner *planner;
    JoinLeaf leaves[MAX_JOIN_LEAVES];
    size_t leaf_count;
    LeafValue *keys;
    size_t key_count;
    Band *bands;
    size_t band_count;
    Exprs conditions;
    Exprs outputs;

    /* As they were planned, or as `graft_for_order` has put them. */
    JoinOrder order;
    LeafHome homes[MAX_JOIN_LEAVES];
} JoinGroup;

/* Whether the node is a join that a group above it has. */
bool subplan_is_inside_join_group(Subplan subplan);

/* Whether it is the highest of two inner joins or more. */
bool subplan_tops_joins(Subplan subplan);

/* For such a top. It has no leaves if the joins have no other order that is sure to be right. */
bool join_group_init(JoinGroup *group, Subplan top, Arena *arena, Error *error);

LeafSet join_group_leaves_of(const JoinGroup *group, const Expr *expr);

/* The first key of a class within a set, or NULL. */
const LeafValue *join_group_find_key(const JoinGroup *group, size_t class, LeafSet set);

/* Whether the two sets have keys of one class. */
bool join_group_links(const JoinGroup *group, LeafSet left, LeafSet right);

/* join_graft.c */

/* Whether it joins each leaf once. */
bool join_order_is_whole(const JoinOrder *order, size_t leaf_count);

/* In the group's arena. */
bool graft_for_order(Graft *graft, JoinGroup *group, const JoinOrder *order);

/* join_search.c */

typedef struct JoinFacts {
    double changes[MAX_JOIN_LEAVES]; /* of late */
    double rows[MAX_JOIN_LEAVES];
    double shares[MAX_JOIN_LEAVES][MAX_JOIN_LEAVES]; /* of all pairs, that have equal keys */
} JoinFacts;

/* What the joins below the top would have given meanwhile, and would hold. */
typedef struct JoinCost {
    double changes;
    double rows;
} JoinCost;

JoinCost join_order_cost(const JoinGroup *group, const JoinFacts *facts, const JoinOrder *order);

/* Of the orders without a product, the one with the fewest changes. False if there is none. */
bool join_order_find_best(const JoinGroup *group, const JoinFacts *facts, JoinOrder *order);

#endif
