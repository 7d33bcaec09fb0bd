/* The generator of the family `views`. Each views_*.c file makes one part. All text is a draft. */
#ifndef REFERENCE_VIEWS_H
#define REFERENCE_VIEWS_H

#include "draft.h"
#include "generate.h"

typedef struct Writer {
    Scenario *scenario;
    int query_budget; /* how many more queries may be nested by chance */
    size_t alias_count;
    size_t name_count;  /* of the columns that pipes have named */
    size_t model_count; /* of the forms that only the family `models` has */
    const Loop *loop;   /* whose query is being written, or NULL */
} Writer;

typedef struct Query {
    const char *text;
    Columns columns;
    bool is_stream; /* false also where the language does not say */
    bool is_grouped;
    bool is_correlated; /* or it depends on the pass of a loop */
    Node *node;         /* NULL until it has one */
} Query;

/* What is asked of a query. */
typedef struct Wish {
    Writer *writer;
    const Scope *outer;     /* the columns it may be correlated with; NULL for none */
    const Columns *columns; /* whose types the result must have; NULL for any */
} Wish;

/* How Weir settles an order that a query leaves open. */
typedef enum Ties {
    TIES_UNSTATED,
    TIES_BY_VALUES,
    TIES_BY_ARRIVAL,
} Ties;

/* Where an expression stands. A term without a name cannot be used in a subquery. */
typedef struct Site {
    Writer *writer;
    Scope own;
    const Scope *outer;
    bool is_plain; /* no subquery and no now() */
    bool is_grouped;
    Ties ties;
    const char *total_order; /* sort keys that tell apart any two rows which differ */
    const char *arrival;     /* the `_seq` that TIES_BY_ARRIVAL goes by */
    const char *time;        /* the time of a base stream that is the first source, or NULL */
    const Scope *factors;    /* two sides of a join, for aggregates of their products; or NULL */
} Site;

typedef enum SourceChoice {
    SOURCE_ANY,
    SOURCE_STREAM,       /* a base stream without a window; a table if there is none */
    SOURCE_TIME_WINDOWS, /* TUMBLE, HOP or SESSION, if an input allows it */
    SOURCE_CLOSING,      /* those, on the input's time */
    SOURCE_KEYED,        /* a table whose key is its first column, if there is one */
    SOURCE_RANKED,       /* a query whose first column is a rank */
    SOURCE_LATERAL,
} SourceChoice;

typedef enum Test {
    TEST_NONE,
    TEST_ANY,
    TEST_CLOCK,
    TEST_SUBQUERY,
    TEST_THRESHOLD, /* an inequality against a scalar aggregate */
} Test;

typedef enum Groups {
    GROUPS_NONE,
    GROUPS_TOTAL,
    GROUPS_BY_KEYS,
    GROUPS_BY_SETS,
} Groups;

typedef enum OverChoice {
    OVER_NONE,
    OVER_ANY,
    OVER_RANK, /* as the first column */
    OVER_IN_TIME_ORDER,
} OverChoice;

typedef enum Limit {
    LIMIT_NONE,
    LIMIT_ANY,
    LIMIT_ONE_ROW,
} Limit;

/* A FROM clause of the family `models`. */
typedef enum Model {
    MODEL_NONE,
    MODEL_TABLE, /* just that */
    MODEL_RETROACTIVE,
    MODEL_ACTUAL,
    MODEL_ANY_MODE,
    MODEL_INTERVALS,
    MODEL_ASOF,
    MODEL_LOOPED, /* it has each stream of the writer's loop */
} Model;

/* The clauses of one SELECT. */
typedef struct Form {
    Model model;
    SourceChoice source;
    size_t join_count;
    bool joins_by_band;
    bool joins_laterally;
    bool is_plain;
    Test where;
    Groups groups;
    Test having;
    OverChoice over;
    bool lists_subquery;
    bool is_distinct;
    Limit limit;
} Form;

/* ---- views_query.c ---- */

/* Its drafts are finished, with nothing cut. */
Scenario *make_views_scenario(void);

/* True with that chance, while the budget lasts. */
bool may_nest(Writer *writer, int percent);

Form with_chance_clauses(Form form);
Query make_view_query(Wish wish);
Query make_one_row_query(Wish wish, bool is_aggregate);
Node *node_of(Writer *writer, Query query);
Query query_of(Node *node);

/* It has its operand's columns. */
Node *add_operator(Scenario *scenario, NodeKind kind, const Node *operand);
Query to_stream(Writer *writer, NodeKind kind, const char *keyword, Query operand);

/* Each name is put into the pattern, wherever that has a question mark. */
const char *list_columns(const Columns *columns, const char *pattern);

/* ---- views_select.c ---- */

Query make_view_select(Wish wish, Form form);

/* ---- views_source.c ---- */

typedef struct Source {
    const char *alias;
    const char *with;
    const char *text;
    Scope columns;
    const char *total_order;
    const char *arrival;
    Ties ties;
    bool is_stream;
    const char *time;
    const char *key;          /* the column that is its primary key, or NULL */
    const char *window_start; /* NULL without TUMBLE, HOP or SESSION */
    const char *window_end;
    int window_length;
    const Input *input; /* NULL unless it has just that input's columns */
} Source;

typedef bool InputTest(const Input *input);

const char *make_alias(Writer *writer);

/* NULL if no input passes the test. */
Node *pick_input(const Scenario *scenario, InputTest *test);
bool is_plain_stream(const Input *input);
const char *time_column(const Input *input);

/* The node's table, which the query around it is then known to read. */
const char *sqlite_name(const Node *node);

/* The source leaves the query with `part`. A lateral one may refer to the site's own columns. */
Source make_source(const Site *site, SourceChoice choice, Part part);
Source make_tick(const Site *site, Part part);

/* `weir` is the node's text there. Without one, the node is an input or a query. */
Source make_node_source(const Site *site, Node *node, const char *weir, bool may_window, Part part);

/* With an alias and these columns, but no text yet. */
Source make_blank_source(const Site *site, const Columns *columns, Part part);

/* ---- views_from.c ---- */

typedef struct Joined {
    Source first;
    const char *with;
    const char *text;
    const char *where;
    bool is_stream;
    bool takes_no_filter; /* one more in WHERE could be read as part of a join condition */
} Joined;

/* Fills in the site's own columns and their order. */
Joined make_joins(Site *site, Form form);
Joined start_joins(Site *site, Source first);

/* Adds all of the source but its text. */
void absorb_source(Site *site, Joined *from, const Source *source);
const char *make_join_test(const Site *left, const Source *right);

/* ---- views_condition.c ---- */

/* The site's own columns and some outer ones, as a subquery sees them. */
const Scope *visible_scope(const Site *site);

const char *make_predicate(const Site *site, Test test);
const char *make_subquery_value(const Site *site, Type type);

/* ---- views_aggregate.c ---- */

/* `over` is an OVER clause, or empty. */
const char *make_aggregate_call(const Site *site, Type type, const char *over);

/* ---- views_group.c ---- */

/* Returns all from FROM to HAVING, and makes the site that of the groups. */
const char *make_groups(Site *site, const Joined *from, Form form, const Columns *types);

/* ---- views_over.c ---- */

const char *ascending(const char *value);
const char *make_direction(void);

/*
 * Equal rows can be numbered either way, so two calls that tell them apart have no single answer.
 * `*has_numbering` records the first.
 */
const char *make_over(const Site *site, Type type, OverChoice choice, bool *has_numbering);

/* ---- views_limit.c ---- */

typedef struct Select {
    bool is_distinct;
    const char *list;
    Columns columns;
    const char *tail;
} Select;

const char *limited_select(const Site *site, const Select *select, Limit limit);

#endif
