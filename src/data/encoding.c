#include "data/encoding.h"

void encode_integer(Buffer *buffer, int64_t integer)
{
    char *bytes = buffer_reserve(buffer, INTEGER_MAX_BYTES);
    if (bytes != NULL) {
        buffer->length += (size_t)(put_encoded_integer(bytes, integer) - bytes);
    }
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

const char *decode_bytes(Decoder *decoder, size_t length)
{
    decoder->failed |= length > (size_t)(decoder->end - decoder->next);
    if (decoder->failed) {
        return NULL;
    }
    decoder->next += length;
    return decoder->next - length;
}

static String decode_string(Decoder *decoder)
{
    size_t length = (size_t)decode_integer(decoder);
    decoder->failed |= length > STRING_MAX_BYTES;
    const char *bytes = decode_bytes(decoder, length);
    return bytes == NULL ? string_of("", 0) : string_of(bytes, length);
}

Datum decode_datum(Decoder *decoder, Type type)
{
    Datum datum = {.words = {0}};
    switch (type_storage(type)) {
    case STORAGE_INTEGER:
    case STORAGE_FLOAT:
        datum.integer = decode_integer(decoder);
        break;
    case STORAGE_DECIMAL:
        datum.decimal = decode_wide_integer(decoder);
        break;
    case STORAGE_STRING:
        datum.string = decode_string(decoder);
        break;
    case STORAGE_INTERVAL:
        datum.interval.months = (int32_t)decode_integer(decoder);
        datum.interval.days = (int32_t)decode_integer(decoder);
        datum.interval.microseconds = decode_integer(decoder);
        break;
    }
    return datum;
}

Value decode_value(Decoder *decoder, Type type)
{
    if (decode_integer(decoder) != 0) {
        return (Value){.is_null = true};
    }
    return (Value){.as = decode_datum(decoder, type)};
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
    uint64_t kind = (uint64_t)decode_integer(decoder);
    decoder->failed |= kind > TYPE_ARRAY;
    type.kind = decoder->failed ? TYPE_UNKNOWN : (TypeKind)kind;
    type.precision = (uint8_t)decode_integer(decoder);
    type.scale = (uint8_t)decode_integer(decoder);
    type.element = (uint8_t)decode_integer(decoder);
    type.length = (uint32_t)decode_integer(decoder);
    return type;
}
