/*
 * How a source's messages are written.
 *
 * Unless an option says, a message that starts as a JSON object does is JSON, and any other is a
 * row of CSV. So one bad message never decides how the others are read.
 */
#ifndef WEIR_CONNECT_MESSAGES_MESSAGE_FORMAT_H
#define WEIR_CONNECT_MESSAGES_MESSAGE_FORMAT_H

#include "connect/file_terms.h"
#include "connect/messages/message.h"
#include "format/binding.h"
#include "format/fault.h"

typedef struct MessageFormat {
    FileTerms *terms;
    const char *name; /* of the source, for errors */
    bool may_have_header;
    bool has_key;     /* it feeds a table with one, so a tombstone deletes */
    FieldList fields; /* that come from the payload */
    Arena arena;      /* of the bindings */
    Binding *json;
    Binding *events;
    Binding *sheet;

    /* What has been found out, which a position holds. */
    Format settled;
    bool has_columns; /* so the next two stand */
    char separator;
    Buffer header; /* a line with the names of CSV's columns, perhaps made up */
} MessageFormat;

/* Takes the endpoint's options that are about formats. Release it also after a failure. */
bool message_format_init(MessageFormat *format, const SourceConfig *config, Endpoint *endpoint,
                         Error *error);
void message_format_release(MessageFormat *format);
void message_format_transfer(MessageFormat *format, Transfer *transfer);

/* CSV stands for any format of lines with columns. */
Format message_format_of(const MessageFormat *format, const Message *message);

/* For lines of messages of one format. A sound row among them settles more. */
const Binding *message_format_bind(MessageFormat *format, Format kind, Lines lines, Error *error);
void message_format_confirm(MessageFormat *format, const Binding *binding);

/* From such lines, of which none may be sound: then there are no fields. */
bool message_format_infer(MessageFormat *format, Format kind, Lines lines, Arena *arena,
                          InferredField **fields, size_t *count, Error *error);

/* message_lines.c */

/* Appends whole lines, perhaps none. Gives a flaw instead if they could spoil those that follow. */
const Flaw *message_write_lines(const MessageFormat *format, Format kind, const Message *message,
                                Buffer *lines);

/* Tells a change event from other JSON, which is in `line`. */
bool message_is_event(Lines line, Arena *arena, bool *is_event);

#endif
