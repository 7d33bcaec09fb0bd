/*
 * The generator of the family `models`: that of `views`, with the forms of sections 4 to 7 of the
 * language among its queries and sources. Each models_*.c file makes one part.
 */
#ifndef REFERENCE_MODELS_H
#define REFERENCE_MODELS_H

#include "views.h"

/* ---- models_query.c ---- */

/* Its drafts are finished, with nothing cut. */
Scenario *make_models_scenario(void);

Query make_model_query(Wish wish);

/* A text, an integer and perhaps one more column, so that it can be joined to any input. */
const Columns *make_joinable_columns(void);

/* ---- models_source.c ---- */

/* A source that means the same in any kind of join. */
Source make_model_source(const Site *site, Part part);

/* Each of its rows has a `_time`. */
Source make_stream_source(const Site *site, bool may_window, Part part);

/* A stream for which the language gives the order of the rows within an instant. */
Source make_ordered_stream_source(const Site *site, bool may_continue, Part part);

/* The column that holds the time of such a source's rows. */
const char *make_time_reference(const Source *stream);

/* ---- models_table.c ---- */

/* A table with modes, or interval events, as one side of a join. */
typedef struct Side {
    Source source;
    Scope tested;      /* its columns as the join condition sees them */
    bool is_actual;    /* then SQLite has all versions, and the condition must choose */
    bool has_tenses;   /* `tested` is not what the rest of the query sees */
    bool names_stream; /* so it must stand after that */
} Side;

bool is_table(const Input *input);
bool has_intervals(const Input *input);

/* `as_of` is the time of the one stream that the condition will read, or else NULL. */
Side make_side(const Site *site, Model model, const char *as_of, Part part);

/* Neither is ACTUAL. */
Source make_moded_table(const Site *site, Part part);
Source make_valid_events(const Site *site, Part part);

/* When that stream's row came, for SQLite. Beside live tables it must be the base stream. */
const char *instant_of(const Scenario *scenario, const char *alias);

/* What SQLite's join condition gains, so that the side is read as of `instant`. */
const char *version_test(const Side *side, const char *instant);

/* ---- models_from.c ---- */

Joined make_model_joins(Site *site, Form form);

/* A comparison that reads both scopes. Each must have an integer. */
const char *make_sure_link(const Scope *left, const Scope *right);

/* ---- models_loop.c ---- */

Query make_loop(Wish wish);

/* SQLite's text for what a pass sees of the node; NULL unless a loop limits it. */
const char *looped_rows(const Writer *writer, const Node *node);

/* Within a loop, its variable and now(). */
void add_loop_terms(Site *site);

/* ---- models_pipe.c ---- */

Query make_pipe(Wish wish);

#endif
