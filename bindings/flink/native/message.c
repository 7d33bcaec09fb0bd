#include "message.h"

#include <string.h>

static void add_tagged(Buffer *message, ValueTag tag, const void *bytes, size_t length)
{
    char *room = buffer_reserve(message, 1 + length);
    if (room != NULL) {
        room[0] = (char)tag;
        memcpy(room + 1, bytes, length);
        message->length += 1 + length;
    }
}

void message_begin(Buffer *message, MessageKind kind)
{
    buffer_clear(message);
    buffer_append_byte(message, (char)kind);
}

void message_add_null(Buffer *message)
{
    buffer_append_byte(message, TAG_NULL);
}

void message_add_integer(Buffer *message, int64_t integer)
{
    add_tagged(message, TAG_INTEGER, &integer, sizeof integer);
}

void message_add_double(Buffer *message, double number)
{
    add_tagged(message, TAG_DOUBLE, &number, sizeof number);
}

/* A longer string makes a message that no Java array can hold, which is refused as a whole. */
void message_add_string(Buffer *message, ValueTag tag, weir_string string)
{
    uint32_t length = (uint32_t)string.length;
    add_tagged(message, tag, &length, sizeof length);
    buffer_append(message, string.bytes, string.length);
    buffer_append_byte(message, '\0');
}

void message_add_text(Buffer *message, const char *text)
{
    if (text == NULL) {
        message_add_null(message);
    } else {
        message_add_string(message, TAG_TEXT, (weir_string){text, strlen(text)});
    }
}

static const char *take_bytes(MessageReader *reader, size_t length)
{
    const char *bytes = reader->next;
    bool has_them = length <= (size_t)(reader->end - bytes);
    reader->next = has_them ? bytes + length : reader->end;
    return has_them ? bytes : NULL;
}

static bool take_number(MessageReader *reader, void *number, size_t size)
{
    const char *bytes = take_bytes(reader, size);
    if (bytes != NULL) {
        memcpy(number, bytes, size);
    }
    return bytes != NULL;
}

MessageValue message_take(MessageReader *reader)
{
    static const MessageValue null = {TAG_NULL, .string = {"", 0}};
    MessageValue value = null;
    const char *tag = take_bytes(reader, 1);
    value.tag = tag != NULL ? (ValueTag)*tag : TAG_NULL;
    uint32_t length;
    switch (value.tag) {
    case TAG_INTEGER:
        return take_number(reader, &value.integer, sizeof value.integer) ? value : null;
    case TAG_DOUBLE:
        return take_number(reader, &value.number, sizeof value.number) ? value : null;
    case TAG_TEXT:
    case TAG_BYTES:
        if (!take_number(reader, &length, sizeof length)) {
            return null;
        }
        value.string = (weir_string){take_bytes(reader, (size_t)length + 1), length};
        return value.string.bytes != NULL && value.string.bytes[length] == '\0' ? value : null;
    default:
        return null;
    }
}
