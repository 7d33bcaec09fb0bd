/* What the accumulators share whose state is a RankTree of their arguments. */
#ifndef WEIR_EXPR_AGGREGATES_SORTED_H
#define WEIR_EXPR_AGGREGATES_SORTED_H

#include "expr/aggregates/accumulators.h"
#include "state/rank_tree.h"

bool sorted_add(const Accumulation *pass, void *state, size_t row, int64_t weight);

Accumulator sorted_accumulator(bool (*accumulate)(const Accumulation *accumulation));

#endif
