/*
 * What a link's thread has received, on its way to the engine.
 *
 *   thread ─put─► staged ─commit─► waiting ─refill─► taken ─next─► engine
 *
 * The engine sees all of a commit or none. The thread stops reading from its peer while much is
 * waiting, and that is the back-pressure.
 */
#ifndef WEIR_CONNECT_REMOTE_INTAKE_H
#define WEIR_CONNECT_REMOTE_INTAKE_H

#include "connect/remote/link.h"

enum {
    ITEM_NUMBER_COUNT = 4,
    ITEM_TEXT_COUNT = 3,
};

/* What its kind means is the connector's business. A text without bytes is NULL. */
typedef struct Item {
    int64_t kind;
    int64_t numbers[ITEM_NUMBER_COUNT];
    weir_string texts[ITEM_TEXT_COUNT];
} Item;

typedef struct Intake {
    Link *link;
    Buffer staged;
    Buffer waiting; /* under the link's mutex, as is the next */
    bool is_caught_up;
    Buffer taken;
    size_t offset;      /* in `taken`, of the next item */
    bool was_caught_up; /* at the latest refill */
} Intake;

void intake_init(Intake *intake, Link *link);
void intake_release(Intake *intake);

/* Appends an item to any buffer. Each of its texts is followed by a NUL there. */
void item_write(Buffer *items, const Item *item);

/* Gives the offset of the next. */
size_t item_read(const Buffer *items, size_t offset, Item *item);

static inline weir_string text_of(const char *text)
{
    return (weir_string){text, text != NULL ? strlen(text) : 0};
}

/* ---- For the link's thread ---- */

static inline void intake_put(Intake *intake, const Item *item)
{
    item_write(&intake->staged, item);
}

/* Fails if memory has run out, and then drops what was staged. */
bool intake_commit(Intake *intake);

/* Whether so much is staged that it is time to commit. */
bool intake_has_batch(const Intake *intake);
bool intake_has_room(Intake *intake);

/* Whether the peer has nothing beyond what is committed. */
void intake_note_caught_up(Intake *intake, bool is_caught_up);

/* ---- For the engine ---- */

/* Adds what is waiting to the items that it has yet to read. The texts of earlier ones move. */
bool intake_refill(Intake *intake);

/* False if it has read all that it has taken. */
bool intake_peek(const Intake *intake, Item *item);
bool intake_next(Intake *intake, Item *item);

/* Passes on to the observer that the link has gone down or come back. */
void intake_pass_notice(Intake *intake, SourceObserver observer);

#endif
