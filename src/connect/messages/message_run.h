/*
 * Messages of one format that are decoded together.
 *
 * Their sound rows and their faults are handed over apart. A message's faults come before its rows,
 * and its rows come together, so a position is always between two messages.
 */
#ifndef WEIR_CONNECT_MESSAGES_MESSAGE_RUN_H
#define WEIR_CONNECT_MESSAGES_MESSAGE_RUN_H

#include "connect/messages/bookmark.h"
#include "connect/messages/message_format.h"
#include "format/records.h"

typedef struct RunFault {
    size_t message;
    const Fault *fault;
} RunFault;

typedef struct MessageRun {
    const Field *fields; /* all that the source was started with */
    size_t field_count;
    const SourceColumn *known;
    Arena arena;
    Buffer lines;
    Format kind;

    Message *messages;
    size_t *ends; /* of each one's lines */
    size_t message_count;
    Vector *columns;       /* of the sound rows */
    uint32_t *row_owners;  /* the message of each */
    const bool *continues; /* as in an Arrival */
    size_t row_count;
    RunFault *faults;
    size_t fault_count;

    size_t next_row;
    size_t next_fault;
    size_t first_row;    /* of the latest arrival */
    size_t passed_count; /* of the messages that have been given whole */
} MessageRun;

void message_run_init(MessageRun *run, Memory *memory);
void message_run_release(MessageRun *run);

/* Gives the format those of the fields that come from a payload, in `arena`. */
bool message_run_start(MessageRun *run, MessageFormat *format, FieldList fields, Arena *arena);

/* Takes up to so many messages from the front of the intake, and makes lines of them. */
bool message_run_gather(MessageRun *run, const MessageFormat *format, Intake *intake, size_t most);
bool message_run_decode(MessageRun *run, MessageFormat *format, Error *error);

static inline Lines message_run_lines(const MessageRun *run)
{
    return (Lines){run->lines.bytes, run->lines.length};
}

/* The first message that has a row or a fault left, or else their count. */
size_t message_run_progress(const MessageRun *run);

/* message_columns.c */

/* What is known of each sound row's message, as the field's type. */
bool message_run_make_column(const MessageRun *run, const Field *field, Arena *arena,
                             Vector *column);

#endif
