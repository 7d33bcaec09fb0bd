/* The queries of the family `sharing`, in a form that is easy to vary a little. */
#ifndef REFERENCE_SKETCH_H
#define REFERENCE_SKETCH_H

#include "generate.h"
#include "random.h"

enum {
    MAX_FILTERS = 5,
    MAX_KEYS = 3,
    MAX_MEASURES = 4,
    SIMPLER_WAYS = MAX_FILTERS + 7
};

/* A column of one of the query's sides. */
typedef struct Reference {
    size_t side;
    size_t column;
} Reference;

typedef enum Comparison {
    COMPARE_EQUAL,
    COMPARE_LESS,
    COMPARE_AT_MOST,
    COMPARE_GREATER,
    COMPARE_AT_LEAST,
    COMPARE_UNEQUAL,
    COMPARE_BETWEEN,
    COMPARE_IN,
    COMPARE_OTHERWISE, /* the first constant is a whole condition, with a ? for the column */
} Comparison;

typedef struct Filter {
    Reference subject;
    Comparison comparison;
    const char *constants[3];
} Filter;

typedef struct Measure {
    const char *call; /* with a ? for the argument */
    Reference argument;
    Type type;
} Measure;

/* Only the last side may be joined in any way but the first. */
typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_SEMI,
    JOIN_ANTI,
} JoinKind;

typedef struct Side {
    size_t input;
    Window window; /* counts only on a stream */
    Reference partner;
    size_t key;           /* the column that must equal the partner */
    const char *residual; /* an operator between the two sides' third columns, or NULL */
} Side;

typedef struct Sketch {
    const Scenario *inputs; /* their leading columns are alike, if there are several */
    bool follows_wall_clock;
    Side sides[MAX_JOINED];
    size_t side_count;
    JoinKind last_join;
    Filter filters[MAX_FILTERS];
    size_t filter_count;
    Reference keys[MAX_KEYS]; /* or the select list, if there are no measures */
    size_t key_count;
    Measure measures[MAX_MEASURES];
    size_t measure_count;
    bool is_distinct;
    const char *having;        /* a test of count(*), or NULL */
    const char *set_operation; /* with itself, less its last filter and on another window */
    Window other_window;
    size_t limit;
    bool is_descending;
    int64_t refresh;
    NodeKind to_stream; /* NODE_INPUT for none */
    unsigned style;     /* picks aliases, and the order of what has none */
} Sketch;

/* ---- sketch.c ---- */

/* NULL if the first input has no column that can be computed with. */
const Sketch *make_sketch(const Scenario *inputs, bool follows_wall_clock);

Sketch *copy_of_sketch(const Sketch *original);
const Input *input_of(const Sketch *sketch, size_t side);
int64_t pick_period(void);
Window pick_window(const Sketch *sketch);
Window pick_fitting_window(const Sketch *sketch);
Measure pick_measure(const Sketch *sketch);
void pick_constants(const Sketch *sketch, Filter *filter);
void pick_keys(Sketch *sketch, size_t count);
void pick_measures(Sketch *sketch);
void pick_side_input(Sketch *sketch, size_t side);
void add_filter(Sketch *sketch);
void add_side(Sketch *sketch);
void restyle(Sketch *sketch);

/* ---- sketch_variation.c ---- */

/* Puts a clause or an operator above the rest. */
void change_top(Sketch *sketch);

/* It overlaps with the original in one of the ways that sharing exploits. */
const Sketch *vary_sketch(const Sketch *original);

/* Likewise, but mostly above its state, as a replacement that keeps that would. */
const Sketch *revise_sketch(const Sketch *original);

/* The same sketch if there is nothing to cut in that way. */
const Sketch *simpler_sketch(const Sketch *original, size_t way);

/* ---- sketch_text.c ---- */

const Scenario *query_of_sketch(const Sketch *sketch);

/* Whether readers of one could read the other. */
bool have_same_form(const Scenario *left, const Scenario *right);

/* ---- sketch_borrowed.c ---- */

/* A query from the generator of another family, which can be made again with a slip. */
typedef struct Loan {
    Family family;
    const Scenario *inputs;
    RandomMark start;
    uint64_t draw_count;
    const Scenario *query;
} Loan;

Loan borrow_query(const Scenario *inputs);

/* The query with one of its generator's choices changed, or now and then the very same. */
const Scenario *vary_loan(const Loan *loan);

#endif
