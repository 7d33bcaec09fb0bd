/*
 * A target at a URI. A carrier only connects and sends; the rest is the same for all.
 *
 *   rows ─► packer ─► mailbag ─► carrier, on the link's thread
 *
 * A parcel is sealed only once its cause is durable, and a replay makes the same letters with the
 * same numbers. So a peer may get a letter again, but never another one under that number.
 */
#ifndef WEIR_CONNECT_COURIER_COURIER_H
#define WEIR_CONNECT_COURIER_COURIER_H

#include "connect/courier/packer.h"
#include "connect/targets/target_class.h"

/* What a message carries beside its row, where it can. */
#define ID_HEADER "weir-id"
#define SEQUENCE_HEADER "weir-sequence"
#define KEY_HEADER "weir-key" /* where it has no key of its own */

typedef struct Courier Courier;

typedef struct Carrier {
    size_t size; /* of a struct that starts with a Courier; the rest is zeroed at first */
    PackingTraits traits;
    size_t most_letters; /* in one call; 0 for whole parcels */
    bool (*configure)(Courier *courier, Error *error);

    /* These are as in a LinkClass. */
    bool (*connect)(void *courier, Error *error);
    void (*disconnect)(void *courier);
    bool (*leave)(void *courier, Error *error);

    /* Confirms what the peer has taken. Those that it does not confirm come again. */
    bool (*send)(Courier *courier, const Letter *letters, size_t count, Error *error);

    /* Comes now and then while there is nothing to send. May be NULL. */
    bool (*idle)(Courier *courier, Error *error);
} Carrier;

struct Courier {
    Target target;
    const Carrier *carrier;
    LinkClass link_class;
    Link link;
    Mailbag mailbag;
    Packer packer;
    uint64_t id; /* tells its letters from those of any other */
    size_t most_bytes;
    uint64_t recovered; /* the last letter that an earlier run may have sent */
    Courier
        *post; /* that sends its letters: itself, or one with which they must keep their order */

    /* The engine's. */
    Error *error; /* of the write that is under way */
    bool has_failed;
    bool is_overrun;
    uint64_t last_kept; /* before the letters that the write drops */
    bool has_withheld_rows;
    bool has_drained;
    uint64_t logged; /* the latest receipt */
    int64_t logged_ms;
    int64_t heard_ms;
};

extern const TargetClass COURIER_CLASS;

/*
 * "0123456789abcdef-42-01234567", by which a receiver can tell a repeat. It ends in a hash of the
 * letter, since a backup that is restored gives its numbers again.
 */
typedef struct LetterId {
    char text[48];
} LetterId;

LetterId courier_name_letter(const Courier *courier, const Letter *letter);
LetterId courier_number_letter(const Letter *letter);

void courier_confirm(Courier *courier, uint64_t sequence);

/* The peer will never take it. It is an incident, and must still be confirmed. */
void courier_refuse(Courier *courier, const Letter *letter, const char *cause);

/* sending.c, which has those too. This is the `serve` of its link. */

bool courier_serve(void *courier, Error *error);

#endif
