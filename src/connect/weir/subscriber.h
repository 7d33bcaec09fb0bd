/*
 * The connection to a provider. engine/placement/protocol.h has what it reads.
 *
 * To ask for other rows, it subscribes anew from the engine's position, and closes the old
 * subscription only then. A provider keeps recent rows for as long as it has one.
 */
#ifndef WEIR_CONNECT_WEIR_SUBSCRIBER_H
#define WEIR_CONNECT_WEIR_SUBSCRIBER_H

#include "connect/postgres/connection.h"
#include "connect/transactions/reader.h"
#include "engine/placement/protocol.h"

#define PLACE_OF_TIME (-1)
#define PLACE_OF_NOTHING (-2)

typedef struct WeirPosition {
    FeedPosition feed;
    bool has_begun; /* some query has wanted the rows from here on */
    bool is_relation;
    bool is_timed;
    TimeKind clock;
} WeirPosition;

void transfer_weir_position(Transfer *transfer, WeirPosition *position);

/* What is asked for, and from where. */
typedef struct Order {
    Arena arena;
    int64_t id; /* of the recipient of its items; 0 if it is only to learn the columns */
    const char *sql;
    int *places; /* of each needed field among the query's columns */
    size_t field_count;
    size_t column_count;
    WeirPosition position;
} Order;

void order_free(Order *order);

typedef struct Subscriber {
    Link link;
    Intake intake;
    PgLogin login;
    bool may_be_declined; /* an error in the first order's SQL is no failure */
    Order *next_order;    /* under the link's mutex */

    /* The thread's, but the engine may read the header while that waits to be let go. */
    Order *order;
    PgConnection connection;
    Arena arena; /* of the subscription */
    FeedHeader header;
    bool is_declined;
    SentValue *values;
    Buffer cells;
    Time instant;        /* of the latest row */
    size_t whole_length; /* of the staged items that may be handed on */
    bool has_had_progress;
    bool has_lost_rows; /* for want of memory */
    bool has_ended;
} Subscriber;

extern const LinkClass SUBSCRIBER_LINK;

#endif
