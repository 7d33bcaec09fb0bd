/*
 * What runs is the plan with some of its parts replaced by grafts. A graft reads a shared output,
 * or joins the inputs of the part that it replaces in another order.
 */
#ifndef WEIR_PLAN_SHARING_GRAFT_H
#define WEIR_PLAN_SHARING_GRAFT_H

#include "plan/sharing/costs.h"

typedef struct Graft {
    size_t node; /* the top of what it replaces */
    Blueprint blueprint;

    /* Its scans stand for these nodes of the plan. Without them it has one, which reads `input`. */
    const size_t *leaves;
    size_t input;
    Derivation derivation; /* from that input */

    const void *consumer_spec; /* NULL, or what the node above it needs in place of its own */
} Graft;

/* A planner for a graft, with columns of its own. */
typedef struct GraftPlanner {
    Planner planner;
    InputSchema schema;
} GraftPlanner;

/* Its scans may read any of so many inputs. NULL without memory. */
Planner *graft_planner_create(TimeKind clock, size_t input_count, Arena *arena, Error *error);

/* A scan of some fields that has the properties which what is above it can count on. */
const Plan *graft_scan(Planner *planner, size_t input, Ids fields, Ids columns,
                       const Properties *like);

/* The n of a plain `[ROWS n]`, or else 0. */
int64_t node_window_rows(const Node *node);

/* Whether the node above the part could take it from a trunk in a way that saves it memory. */
TapKind subplan_tap_kind(Subplan subplan);

/* Whether a derivation keeps the keys of an index as they are. */
bool derivation_suits_index(const Derivation *derivation, Subplan wanted, Subplan offered);

typedef struct TapDesign {
    Subplan wanted;
    Subplan offered;
    TapKind kind;
    const SharedIndex *index;
} TapDesign;

/* Fails with an error if the wanted part cannot be derived. */
bool graft_for_tap(Graft *graft, TapDesign design, Arena *arena, Error *error);

/* arrangement.c */

typedef struct Arrangement {
    Subplan whole;
    const void *root_spec; /* NULL, or in place of that of its top */
    const Graft *const *grafts;
    size_t graft_count;
    const size_t *inputs; /* for each of the plan's, the one that its scans are to read */
} Arrangement;

bool arrangement_build(const Arrangement *arrangement, Arena *arena, Blueprint *blueprint);

/* The topmost node that does the work of that one of the plan, or NO_NODE. */
size_t blueprint_find_position(const Blueprint *blueprint, size_t position);

/* The node that is that one, or a copy of it; or NO_NODE. */
size_t blueprint_find_copy(const Blueprint *blueprint, const Node *node);

#endif
