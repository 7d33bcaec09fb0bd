/* A subscriber that is another node. It gets times, progress and positions with its rows. */
#ifndef WEIR_ENGINE_PLACEMENT_FEED_H
#define WEIR_ENGINE_PLACEMENT_FEED_H

#include "engine/placement/protocol.h"
#include "engine/queries/query.h"
#include "engine/statements/statement.h"

/* It lives in its plan's arena. */
typedef struct Feed {
    FeedPosition after;
    bool has_condition; /* as its query's last column, so that the rows left out are counted too */

    Query *query;
    FeedHeader header;
    bool counts_all;    /* its rows are those of one stream, and an ordinal is a row's position */
    Time first_instant; /* that it starts at to resume; else TIME_NEVER */
    bool is_attached;

    Time time; /* of its latest row */
    int64_t ordinal;
    Netter past; /* a relation's changes through the instant that it resumes at */
    bool has_told_start;
    bool has_open_changes; /* since the latest progress */
    Frontier told;
    int64_t told_ordinal;
    int64_t told_ns;
    char failure[256]; /* the first of those that it has yet to tell */
    size_t failure_count;
} Feed;

/* feed_start.c */

/* Gives the statement as it is to be bound. */
Feed *feed_create(const Execution *execution, const AstStatement **statement);

/* Chooses where its readers start. It comes just before they are attached. */
bool feed_place_readers(Feed *feed);

/* feed.c */

/* The result of its query, whose plan is finished. */
weir_result *feed_create_result(Feed *feed, Query *query, const weir_handler *handler);
void feed_release(Feed *feed);

/* These return false as `result_deliver` does. */
bool feed_begin(Feed *feed);
bool feed_deliver(Feed *feed, const Batch *rows);
bool feed_tell_progress(Feed *feed);
bool feed_end(Feed *feed);

/* Its consumer's answer has a NULL too, and so gets an incident of its own. */
void feed_note_failure(Feed *feed, const char *message);

/* Whether it may be shown an open instant: those rows must come in the same order another time. */
bool feed_takes_open_instants(const Feed *feed);
int64_t feed_next_wake_ns(const Feed *feed);

/* 0 if the query has yet to see some of their changes. */
int64_t feed_table_version(const Feed *feed);

#endif
