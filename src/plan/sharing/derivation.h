/* Answering one part of a plan from the output of another that contains it, after Ghanem. */
#ifndef WEIR_PLAN_SHARING_DERIVATION_H
#define WEIR_PLAN_SHARING_DERIVATION_H

#include "plan/sharing/forms.h"

/* Columns are positions in the output that is offered. */
typedef struct Derivation {
    bool is_possible;
    Exprs conditions; /* that the offered rows have yet to meet */
    size_t *picks;    /* for each column that is wanted */
    bool regroups;    /* the picks are then keys to group by, and results to merge */
    bool coarsens;    /* last, to the period that is wanted */
} Derivation;

static inline bool derivation_only_picks(const Derivation *derivation)
{
    return derivation->conditions.count == 0 && !derivation->regroups && !derivation->coarsens;
}

/*
 * What it finds follows from the two plans alone. A checkpoint counts on that, so a later release
 * may find more, but nothing else.
 */
bool derive(Subplan wanted, Subplan offered, Arena *arena, Derivation *derivation);

/* Whether the offered part holds rows or columns that the wanted one would not hold by itself. */
bool subplan_has_surplus(Subplan offered, Subplan wanted);

#endif
