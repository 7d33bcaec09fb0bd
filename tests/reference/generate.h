/* Random scenarios. Each generate_*.c file makes one part. */
#ifndef REFERENCE_GENERATE_H
#define REFERENCE_GENERATE_H

#include "scenario.h"

enum {
    MAX_JOINED = 4,
    MAX_TERMS = 64
};

/* ---- generate_inputs.c ---- */

void add_inputs(Scenario *scenario);

void add_input_node(Scenario *scenario, Input *input);

/* On system time, for transactions. */
void add_tables(Scenario *scenario);

/* ---- generate_history.c ---- */

/* A scenario with inputs and events, but no query yet. The first input is a stream, but for
 * `views`. */
Scenario *make_history(Family family);

/* A scenario with only its inputs: tables on system time. */
Scenario *make_tables(void);

/* Without inputs. It settles the texts and the share of NULLs in the rows to come. */
Scenario *start_scenario(Family family);

const Row *make_row(const Input *input, int64_t time);

/* One of the few texts that this history's rows hold. */
const char *make_text(void);

/* ---- generate_transactions.c ---- */

/* A scenario with tables and the drafts of transactions, but no query yet. */
Scenario *make_transactions(void);

/* ---- generate_expression.c: the text means the same to Weir and to SQLite ---- */

typedef struct Term {
    const char *text;
    Type type;
    const char *name; /* NULL unless it is a column */
} Term;

/* What an expression may be built from: columns, or the keys and aggregates of a grouping. */
typedef struct Scope {
    Term terms[MAX_TERMS];
    size_t count;
} Scope;

void add_term(Scope *scope, Term term);
void add_terms(Scope *scope, const Scope *more);
Term pick_term(const Scope *scope);

/* NULL if the scope has no term of that type. */
const char *pick_term_of_type(const Scope *scope, Type type);

const char *make_constant(Type type);
const char *make_expression(const Scope *scope, Type type, int depth);
const char *make_condition(const Scope *scope, int depth);
const char *make_inequality(const char *left, const char *right);
Term make_group_key(const Scope *scope);
Term make_aggregate(const Scope *scope, Type type);
Term make_extreme(const Scope *scope, Type type);

/* ---- generate_window.c ---- */

typedef enum WindowChoice {
    WINDOW_ANY, /* which includes none */
    WINDOW_UNBOUNDED,
    WINDOW_NOW,
    WINDOW_RANGE,
    WINDOW_SLIDE,
    WINDOW_ROWS,
    WINDOW_PARTITION,
} WindowChoice;

/* Returns the stream itself if the window is unbounded. `*text` is empty if none is written. */
const Node *make_window(Scenario *scenario, const Node *stream, WindowChoice choice,
                        const char **text);

/* ---- generate_query.c ---- */

typedef struct Request {
    int depth; /* how many queries may nest inside this one */
    bool needs_stream;
    const Columns *columns; /* whose types the result must have; NULL for any */
} Request;

Node *make_query(Scenario *scenario, Request request);

/* ---- generate_select.c ---- */

typedef enum Grouping {
    GROUPING_NONE,
    GROUPING_ANY,
    GROUPING_EXTREMES,
} Grouping;

typedef struct SelectShape {
    Node *first_source; /* NULL for any */
    size_t join_count;
    WindowChoice window; /* of the first source, which is a stream unless this is WINDOW_ANY */
    bool only_streams;   /* every source is a stream without a window */
    bool is_filtered;
    Grouping grouping;
    bool is_distinct;
} SelectShape;

Node *make_select(Scenario *scenario, Request request, SelectShape shape);

/* ---- generate_from.c ---- */

typedef struct From {
    const char *with;
    const char *weir;
    const char *sqlite;
    const char *where; /* the conditions of comma joins */
    Scope star;        /* what `*` stands for, in its order */
    Scope hidden;      /* the other columns that can be named */
    const Node *operands[MAX_JOINED];
    size_t operand_count;
} From;

/* The first source has the alias `a`. */
From make_from(Scenario *scenario, int depth, SelectShape shape);
size_t count_named(const Scope *scope, const char *name);

/* A comparison of a column on each side, or a test of the right side if no two types match. */
const char *make_link(const Scope *left, const Scope *right, bool is_equality);

#endif
