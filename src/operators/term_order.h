/*
 * The order in which a filter tests its terms, kept to suit its rows.
 *
 * Now and then every term is tried on a sample of rows, and timed. The best order is then found
 * greedily, each next term by its cost for each row that it drops of those that are left: the
 * A-Greedy of Babu, Motwani, Munagala, Nishizawa and Widom. Sampling takes about a hundredth of the
 * time, unless the order that is in use is found to cost more than it should.
 */
#ifndef WEIR_OPERATORS_TERM_ORDER_H
#define WEIR_OPERATORS_TERM_ORDER_H

#include "operators/operators.h"

enum {
    TERM_SAMPLE_ROWS = 256,
    REMEMBERED_ORDERS = 8,
};

typedef struct Sequence {
    uint8_t terms[MAX_FILTER_TERMS];
} Sequence;

typedef struct RowBits {
    uint64_t words[TERM_SAMPLE_ROWS / 64];
} RowBits;

typedef struct TermFacts {
    double cost_ns;  /* for each row; 0 until it has been measured */
    double share;    /* of the latest sample, that it passes */
    bool is_guarded; /* it has failed on a row that an earlier term drops */

    /* Of the sample that is being taken. */
    RowBits passes;
    int64_t time_ns;
} TermFacts;

typedef struct OrderChange {
    uint64_t row;
    Sequence sequence;
} OrderChange;

typedef struct TermOrder {
    const FilterSpec *spec;
    Sequence sequence;
    TermFacts facts[MAX_FILTER_TERMS];
    uint64_t random;

    size_t sampled_rows;
    double sample_cost_ns;
    double expected_ns; /* for each row, by the latest sample */
    double spent_ns;    /* since that, going by the rows that each term has had */
    double recent_ns;   /* for each row */
    bool is_in_doubt;   /* that sample has found a better order, and the next must agree */

    OrderChange changes[REMEMBERED_ORDERS]; /* the latest, in a ring */
    size_t change_count;
} TermOrder;

void term_order_init(TermOrder *order, const FilterSpec *spec);
bool term_order_is_as_written(const TermOrder *order);

bool term_order_wants_sample(const TermOrder *order);

/* After rows have been added to the sample. `row` counts those that the filter has had. */
void term_order_take_sample(TermOrder *order, size_t count, uint64_t row);

/* After a batch. `counts` has the rows that came to each place in the sequence. */
void term_order_note_batch(TermOrder *order, const size_t *counts);

/* The term stays behind those that were written before it, from now on. */
void term_order_guard(TermOrder *order, size_t term, uint64_t row);

void term_order_shuffle(TermOrder *order, uint64_t row);
void term_order_explain(const TermOrder *order, int indent, Buffer *text);

#endif
