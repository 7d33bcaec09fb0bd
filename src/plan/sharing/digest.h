/*
 * Digests: 64 bits that are equal where two parts of any plans mean the same. They are seeded for
 * each engine, and never stored.
 */
#ifndef WEIR_PLAN_SHARING_DIGEST_H
#define WEIR_PLAN_SHARING_DIGEST_H

#include "base/hash.h"
#include "plan/plan.h"

typedef uint64_t Digest;

/* The order of the two matters. Where it must not, digests are added up. */
static inline Digest digest_add(Digest digest, uint64_t word)
{
    return hash_word(hash_word(digest, 0x5851F42D4C957F2DU), word);
}

/* What the columns of an expression stand for. Without `ids` it reads them by position. */
typedef struct Meanings {
    Digest seed;
    const Digest *columns;
    const Ids *ids;
    Digest time; /* of the rows */
} Meanings;

/* It ignores the order of the sides of a comparison, and of the operands of AND and OR. */
Digest digest_expr(const Meanings *meanings, const Expr *expr);
Digest digest_aggregate(const Meanings *meanings, const Aggregate *aggregate);

/* Of all that a node with `ids` for its input's columns does, but for its keys if a port has them.
 */
Digest digest_plan(const Meanings *meanings, const Planner *planner, const Plan *plan);

#endif
