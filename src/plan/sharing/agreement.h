/* When two copies of a part of a plan, which began to run at different points, give the same. */
#ifndef WEIR_PLAN_SHARING_AGREEMENT_H
#define WEIR_PLAN_SHARING_AGREEMENT_H

#include "plan/sharing/forms.h"

enum {
    AGREES_ALWAYS = -1, /* they have had one history */
};

typedef struct Beginnings {
    const bool *are_alike; /* for each input: both have had the same from it. NULL: from none */
    bool have_one_first_instant;
} Beginnings;

/*
 * The ticks, from when the later one began, after which both make the same changes; or TIME_NEVER.
 * With `as_a_whole`, they must also hold the same. A slice does not count itself, since an open one
 * can be ended at any time.
 */
int64_t ticks_to_agree(Subplan subplan, Beginnings beginnings, bool as_a_whole);

/* Whether a copy that begins later ever comes to make the same changes. */
bool subplan_can_be_caught_up(Subplan subplan);

#endif
