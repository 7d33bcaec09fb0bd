/*
 * What Java and the engine say to each other. Message.java has the same kinds and tags.
 *
 *   message := kind, value...
 *   value   := NULL | INTEGER, 8 bytes | DOUBLE, 8 bytes | TEXT or BYTES, 4 of length, bytes, 0
 *
 * A kind and a tag take one byte. Numbers have their lowest byte first.
 */
#ifndef WEIR_FLINK_MESSAGE_H
#define WEIR_FLINK_MESSAGE_H

#include <weir.h>

#include "base/buffer.h"

typedef enum MessageKind {
    /* From Java. */
    MESSAGE_SET,   /* name, value */
    MESSAGE_PLAN,  /* SQL */
    MESSAGE_START, /* recipe, stage, number, the result's form, then each stage's count of tasks */
    MESSAGE_LOAD,  /* no values: loads the sections that have come */
    MESSAGE_READ,
    MESSAGE_FEED, /* any number of: 1 or -1, and a row; or 0, and a watermark */
    MESSAGE_END,
    MESSAGE_FLUSH,
    MESSAGE_SAVE,

    /* Both ways. */
    MESSAGE_PACKET,  /* key group, stage, bytes */
    MESSAGE_SECTION, /* key group or -1, bytes */

    /* From the engine. The last of each call is one of the first two. */
    MESSAGE_FINISHED, /* whether the task has ended, its watermark, the result's count of rows */
    MESSAGE_FAILED,   /* SQLSTATE, report */
    MESSAGE_JOB,      /* recipe, explanation, and each stage */
    MESSAGE_NOTICE,   /* message, hint */
    MESSAGE_INCIDENT, /* kind, object, position, message, hint, record or NULL */
    MESSAGE_ROWS,     /* the values of any number of rows */
    MESSAGE_LINES,    /* text */
} MessageKind;

typedef enum ValueTag {
    TAG_NULL,
    TAG_INTEGER,
    TAG_DOUBLE,
    TAG_TEXT,
    TAG_BYTES,
} ValueTag;

/* Empties the buffer first. */
void message_begin(Buffer *message, MessageKind kind);
void message_add_null(Buffer *message);
void message_add_integer(Buffer *message, int64_t integer);
void message_add_double(Buffer *message, double number);
void message_add_string(Buffer *message, ValueTag tag, weir_string string);

/* NULL adds a NULL. */
void message_add_text(Buffer *message, const char *text);

typedef struct MessageReader {
    const char *next;
    const char *end;
} MessageReader;

/* Past the end, or where a value is cut off, these give NULL, zero or the empty string. */
ValueTag message_next_tag(const MessageReader *reader);
void message_skip_null(MessageReader *reader);
int64_t message_take_integer(MessageReader *reader);
double message_take_double(MessageReader *reader);
weir_string message_take_string(MessageReader *reader); /* a NUL follows it */

#endif
