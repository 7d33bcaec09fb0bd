#include "data/encoding.h"

enum {
    INTEGER_MAX_BYTES = 10,
};

void encode_integer(Buffer *buffer, int64_t integer)
{
    char *bytes = buffer_reserve(buffer, INTEGER_MAX_BYTES);
    if (bytes == NULL) {
        return;
    }
    uint64_t rest = ((uint64_t)integer << 1) ^ (integer < 0 ? UINT64_MAX : 0);
    size_t length = 0;
    while (rest >= 0x80) {
        bytes[length++] = (char)(rest | 0x80);
        rest >>= 7;
    }
    bytes[length++] = (char)rest;
    buffer->length += length;
}

int64_t decode_integer(Decoder *decoder)
{
    uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && decoder_has_more(decoder); shift += 7) {
        uint64_t byte = (unsigned char)*decoder->next++;
        zigzag |= (byte & 0x7F) << shift;
        if (byte < 0x80) {
            return (int64_t)((zigzag >> 1) ^ (0 - (zigzag & 1)));
        }
    }
    decoder->failed = true;
    return 0;
}

void encode_wide_integer(Buffer *buffer, Int128 integer)
{
    encode_integer(buffer, (int64_t)integer);
    encode_integer(buffer, (int64_t)(integer >> 64));
}

Int128 decode_wide_integer(Decoder *decoder)
{
    uint64_t low = (uint64_t)decode_integer(decoder);
    uint64_t high = (uint64_t)decode_integer(decoder);
    return (Int128)((__uint128_t)high << 64 | low);
}

void encode_value(Buffer *buffer, Type type, const Value *value)
{
    encode_integer(buffer, value->is_null);
    if (value->is_null) {
        return;
    }
    switch (type_storage(type)) {
    case STORAGE_INTEGER:
    case STORAGE_FLOAT:
        encode_integer(buffer, value->as.integer);
        break;
    case STORAGE_DECIMAL:
        encode_wide_integer(buffer, value->as.decimal);
        break;
    case STORAGE_STRING:
        encode_integer(buffer, value->as.string.length);
        buffer_append(buffer, string_bytes(&value->as.string), value->as.string.length);
        break;
    case STORAGE_INTERVAL:
        encode_integer(buffer, value->as.interval.months);
        encode_integer(buffer, value->as.interval.days);
        encode_integer(buffer, value->as.interval.microseconds);
        break;
    }
}

static String decode_string(Decoder *decoder)
{
    int64_t length = decode_integer(decoder);
    if (length < 0 || length > STRING_MAX_BYTES || length > decoder->end - decoder->next) {
        decoder->failed = true;
        length = 0;
    }
    String string = string_of(decoder->next, (size_t)length);
    decoder->next += length;
    return string;
}

Value decode_value(Decoder *decoder, Type type)
{
    Value value = {.is_null = decode_integer(decoder) != 0};
    if (value.is_null) {
        return value;
    }
    switch (type_storage(type)) {
    case STORAGE_INTEGER:
    case STORAGE_FLOAT:
        value.as.integer = decode_integer(decoder);
        break;
    case STORAGE_DECIMAL:
        value.as.decimal = decode_wide_integer(decoder);
        break;
    case STORAGE_STRING:
        value.as.string = decode_string(decoder);
        break;
    case STORAGE_INTERVAL:
        value.as.interval.months = (int32_t)decode_integer(decoder);
        value.as.interval.days = (int32_t)decode_integer(decoder);
        value.as.interval.microseconds = decode_integer(decoder);
        break;
    }
    return value;
}

void encode_type(Buffer *buffer, Type type)
{
    encode_integer(buffer, type.kind);
    encode_integer(buffer, type.precision);
    encode_integer(buffer, type.scale);
    encode_integer(buffer, type.element);
    encode_integer(buffer, type.length);
}

Type decode_type(Decoder *decoder)
{
    Type type;
    type.kind = (TypeKind)decode_integer(decoder);
    type.precision = (uint8_t)decode_integer(decoder);
    type.scale = (uint8_t)decode_integer(decoder);
    type.element = (uint8_t)decode_integer(decoder);
    type.length = (uint32_t)decode_integer(decoder);
    return type;
}
