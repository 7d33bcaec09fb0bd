/*
 * The cost model. Over one stretch of time, each node has a rate of changes, a size, and a cost in
 * which time and memory are added up at a fixed price. Its constants are rough: they only have to
 * tell sharing that pays from sharing that does not.
 */
#ifndef WEIR_PLAN_SHARING_COSTS_H
#define WEIR_PLAN_SHARING_COSTS_H

#include "plan/sharing/derivation.h"
#include "state/histogram.h"

/* The recent values of a field that some filter compares with constants. */
typedef struct FieldSample {
    struct FieldSample *next;
    size_t field;
    Histogram histogram;
} FieldSample;

typedef struct InputFacts {
    double changes; /* within the stretch */
    double rows;    /* of a table */
    FieldSample *samples;
    bool is_indexed; /* so a filter is given only the rows that it may pass */
} InputFacts;

typedef struct Facts {
    const InputFacts *inputs;
    double ticks; /* of the stretch; 0 if rates are not known */
} Facts;

typedef struct Estimate {
    double changes;
    double rows;
    double cost_ns; /* of its whole subtree */
} Estimate;

/* One for each node of the blueprint, or NULL. */
Estimate *estimate_nodes(const Blueprint *blueprint, Facts facts, Arena *arena);

/* How a part's output is taken from a trunk. */
typedef enum TapKind {
    TAP_CHANGES,
    TAP_WINDOW, /* the part is a window's input, and the trunk's log is its buffer too */
    TAP_INDEX,  /* the part is a side of a join, and the trunk keeps the index */
} TapKind;

typedef struct Bargain {
    Subplan wanted;
    Subplan offered;
    const Estimate *wanted_estimates;
    const Estimate *offered_estimates;
    const Derivation *derivation;
    TapKind kind;
    bool makes_trunk; /* the offered part runs inside its query so far */
} Bargain;

/* What sharing would save. It is negative where it would cost more. */
double bargain_gain_ns(const Bargain *bargain);

#endif
