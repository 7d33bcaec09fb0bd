/*
 * The messages that a target's peer has yet to confirm, numbered from 1.
 *
 *   engine ─add─► open ─seal─► parcel, parcel, ... ─take─► thread ─confirm─► freed
 *
 * A parcel holds whole instants, and never changes once it is sealed. Its numbers have no gap.
 */
#ifndef WEIR_CONNECT_COURIER_MAILBAG_H
#define WEIR_CONNECT_COURIER_MAILBAG_H

#include "base/words.h"
#include "connect/remote/intake.h"

typedef struct Letter {
    uint64_t sequence;
    weir_string value; /* without bytes for a deletion; each text is followed by a NUL */
    weir_string key;   /* may have none too */
    weir_string topic; /* likewise, unless it depends on the row */
} Letter;

typedef struct Letters {
    Letter *items;
    size_t count;
    size_t capacity;
} Letters;

typedef struct Parcel Parcel;

typedef struct Mailbag {
    Link *link;
    Buffer open; /* the engine's, as are the next three */
    uint64_t open_count;
    uint64_t last;
    bool drops; /* new letters, which still use up their numbers, as they will in a replay */

    /* Under the link's mutex. */
    Parcel *first_parcel;
    Parcel *last_parcel;
    size_t sealed_bytes;
    uint64_t sealed_count;
    uint64_t confirmed;
    int64_t progress_ms; /* of the latest confirmation, or since when something is waiting */
    Buffer refusals;
    size_t refusals_offset;
} Mailbag;

/* How things stand, at one moment. */
typedef struct Backlog {
    size_t bytes;
    uint64_t count;
    uint64_t confirmed;
    int64_t stalled_ms;
    bool has_refusals;
} Backlog;

void mailbag_init(Mailbag *mailbag, Link *link);
void mailbag_release(Mailbag *mailbag);

/* ---- For the engine ---- */

/* A failure shows when it is sealed. */
void mailbag_add(Mailbag *mailbag, Letter letter);
bool mailbag_seal(Mailbag *mailbag);
Backlog mailbag_backlog(Mailbag *mailbag);

/* These two are for one that has nothing open. */
void mailbag_save(Mailbag *mailbag, Buffer *state);
bool mailbag_load(Mailbag *mailbag, WordReader *state);

/* The texts of the item, a cause, a cure and the message, are in `arena`. */
bool mailbag_take_refusal(Mailbag *mailbag, Item *refusal, Arena *arena);

/* ---- For either ---- */

/* The letters through `sequence` must not be looked at again. */
void mailbag_confirm(Mailbag *mailbag, uint64_t sequence);
uint64_t mailbag_confirmed(Mailbag *mailbag);

/* ---- For the link's thread ---- */

/* The first unconfirmed ones: `most` of them, or with 0 whole parcels. */
bool mailbag_take(Mailbag *mailbag, size_t most, Letters *letters);

/* For an incident. `letter` may be NULL, and must still be confirmed. */
void mailbag_refuse(Mailbag *mailbag, const Letter *letter, Error *cause);

#endif
