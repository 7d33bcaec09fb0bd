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

static void take_tagged(MessageReader *reader, void *number, size_t size)
{
    const char *bytes = take_bytes(reader, 1 + size);
    if (bytes != NULL) {
        memcpy(number, bytes + 1, size);
    }
}

ValueTag message_next_tag(const MessageReader *reader)
{
    return reader->next < reader->end ? (ValueTag)*reader->next : TAG_NULL;
}

void message_skip_null(MessageReader *reader)
{
    take_bytes(reader, 1);
}

int64_t message_take_integer(MessageReader *reader)
{
    int64_t integer = 0;
    take_tagged(reader, &integer, sizeof integer);
    return integer;
}

double message_take_double(MessageReader *reader)
{
    double number = 0;
    take_tagged(reader, &number, sizeof number);
    return number;
}

weir_string message_take_string(MessageReader *reader)
{
    uint32_t length = 0;
    take_tagged(reader, &length, sizeof length);
    const char *bytes = take_bytes(reader, (size_t)length + 1);
    return bytes != NULL && bytes[length] == '\0' ? (weir_string){bytes, length}
                                                  : (weir_string){"", 0};
}
