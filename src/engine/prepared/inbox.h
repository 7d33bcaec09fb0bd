/*
 * The rows of a result, from when they are made until a step or a FETCH takes them.
 *
 * New rows go to `waiting`. Once `current` has all been taken the two change places, so rows that
 * were handed out never move.
 */
#ifndef WEIR_ENGINE_PREPARED_INBOX_H
#define WEIR_ENGINE_PREPARED_INBOX_H

#include "engine/queries/result.h"

/* It must not move. */
typedef struct Inbox {
    weir *engine;
    weir_result *result; /* NULL until there is one */
    Memory memory;       /* of the rows; counted with their query's while that runs */
    RowBuffer waiting;
    RowBuffer current;
    size_t position; /* in `current` */
    uint64_t taken_count;
    size_t most_bytes; /* past these its query is cut off */
    bool has_lost_rows;
    Error *stop; /* why its query ended before its input did, if that is known */
} Inbox;

void inbox_init(Inbox *inbox, weir *engine);

/* Ends its query, and frees all that it holds. It can then take another result. */
void inbox_clear(Inbox *inbox);

weir_handler inbox_handler(Inbox *inbox);

/* As `result_answer`. If the handler is an Inbox's, that may take the rows over and leave none. */
bool result_answer_with_buffer(weir *engine, const ResultShape *shape, const weir_handler *handler,
                               RowBuffer *rows);

/* If the result goes to an Inbox, gives it the reason why its query is being stopped. */
void inbox_note_stop(const weir_result *result, const char *cause, const char *cure);

/* Whether somebody steps or fetches its rows. It may be NULL. */
bool result_has_inbox(const weir_result *result);

/* Up to `most` rows, valid until the next take. None if none wait. */
Batch inbox_take(Inbox *inbox, size_t most);

/* Fails if rows were lost or its query was stopped, once all from before then have been taken. */
bool inbox_check(const Inbox *inbox);

bool inbox_has_rows(const Inbox *inbox);

/* Whether more rows may come. */
bool inbox_is_open(const Inbox *inbox);

/* The bytes that are held for the rows of a continuous query, while any of them wait. */
size_t inbox_backlog(const Inbox *inbox);

#endif
