#include "server/pg/message.h"

#include <endian.h>
#include <string.h>

#define NULL_LENGTH UINT32_MAX

Fields fields_of(const char *bytes, size_t length)
{
    return (Fields){bytes, bytes + length, false};
}

weir_string fields_bytes(Fields *fields, size_t length)
{
    if (fields->failed || length > (size_t)(fields->end - fields->next)) {
        fields->failed = true;
        return (weir_string){"", 0};
    }
    weir_string bytes = {fields->next, length};
    fields->next += length;
    return bytes;
}

weir_string fields_rest(Fields *fields)
{
    return fields_bytes(fields, (size_t)(fields->end - fields->next));
}

char fields_byte(Fields *fields)
{
    return fields_bytes(fields, 1).bytes[0];
}

uint16_t fields_uint16(Fields *fields)
{
    uint16_t number = 0;
    weir_string bytes = fields_bytes(fields, sizeof number);
    if (!fields->failed) {
        memcpy(&number, bytes.bytes, sizeof number);
    }
    return be16toh(number);
}

uint32_t fields_uint32(Fields *fields)
{
    uint32_t number = 0;
    weir_string bytes = fields_bytes(fields, sizeof number);
    if (!fields->failed) {
        memcpy(&number, bytes.bytes, sizeof number);
    }
    return be32toh(number);
}

const char *fields_text(Fields *fields)
{
    size_t length = strnlen(fields->next, (size_t)(fields->end - fields->next));
    return fields_bytes(fields, length + 1).bytes;
}

weir_string fields_value(Fields *fields)
{
    uint32_t length = fields_uint32(fields);
    return length == NULL_LENGTH ? (weir_string){NULL, 0} : fields_bytes(fields, length);
}

bool fields_are_done(const Fields *fields)
{
    return !fields->failed && fields->next == fields->end;
}

static void store_uint32(char *place, uint32_t number)
{
    number = htobe32(number);
    memcpy(place, &number, sizeof number);
}

size_t message_begin(Buffer *output, char type)
{
    size_t start = output->length;
    char *header = buffer_reserve(output, MESSAGE_HEADER_BYTES);
    if (header != NULL) {
        header[0] = type;
        output->length += MESSAGE_HEADER_BYTES;
    }
    return start;
}

void message_end(Buffer *output, size_t start)
{
    if (!output->failed) {
        store_uint32(output->bytes + start + 1, (uint32_t)(output->length - start - 1));
    }
}

void message_put(Buffer *output, char type, const void *bytes, size_t length)
{
    size_t start = message_begin(output, type);
    if (length > 0) {
        buffer_append(output, bytes, length);
    }
    message_end(output, start);
}

void message_add_uint16(Buffer *output, uint16_t number)
{
    number = htobe16(number);
    buffer_append(output, &number, sizeof number);
}

void message_add_uint32(Buffer *output, uint32_t number)
{
    number = htobe32(number);
    buffer_append(output, &number, sizeof number);
}

void message_add_text(Buffer *output, const char *text)
{
    buffer_append(output, text, strlen(text) + 1);
}

void message_add_value(Buffer *output, const char *bytes, size_t length)
{
    if (bytes == NULL) {
        message_add_uint32(output, NULL_LENGTH);
        return;
    }
    char *place = buffer_reserve(output, MESSAGE_LENGTH_BYTES + length);
    if (place != NULL) {
        store_uint32(place, (uint32_t)length);
        memcpy(place + MESSAGE_LENGTH_BYTES, bytes, length);
        output->length += MESSAGE_LENGTH_BYTES + length;
    }
}
