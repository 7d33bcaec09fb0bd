#include "data/ordered_bytes.h"

#include <endian.h>

enum {
    MARK_NULL_FIRST = 0,
    MARK_VALUE = 1,
    MARK_NULL_LAST = 2,

    STRING_END = 0,
    STRING_ESCAPE = 1, /* followed by the byte plus one */

    MOST_WORDS = 3,
};

#define SIGN_BIT (UINT64_C(1) << 63)
#define HALF_SIGN_BIT (UINT32_C(1) << 31)

static size_t word_count(Storage storage)
{
    if (storage == STORAGE_INTERVAL) {
        return 3;
    }
    return storage == STORAGE_DECIMAL ? 2 : 1;
}

static void split_wide(Int128 number, uint64_t *words)
{
    words[0] = (uint64_t)(number >> 64) ^ SIGN_BIT;
    words[1] = (uint64_t)number;
}

static Int128 join_wide(const uint64_t *words)
{
    return (Int128)((__uint128_t)(words[0] ^ SIGN_BIT) << 64 | words[1]);
}

/* Unsigned words, most significant first, in the order of `datum_compare`. */
static void words_of_datum(Storage storage, const Datum *datum, uint64_t *words)
{
    uint64_t first = datum->words[0];
    if (storage == STORAGE_DECIMAL) {
        split_wide(datum->decimal, words);
    } else if (storage == STORAGE_INTERVAL) {
        split_wide(interval_span(datum->interval), words);
        words[2] = (uint64_t)((uint32_t)datum->interval.months ^ HALF_SIGN_BIT) << 32 |
                   ((uint32_t)datum->interval.days ^ HALF_SIGN_BIT);
    } else if (storage == STORAGE_FLOAT && (first & SIGN_BIT) != 0) {
        words[0] = ~first;
    } else {
        words[0] = first ^ SIGN_BIT;
    }
}

static void datum_of_words(Storage storage, const uint64_t *words, Datum *datum)
{
    if (storage == STORAGE_DECIMAL) {
        datum->decimal = join_wide(words);
    } else if (storage == STORAGE_INTERVAL) {
        Interval interval = {
            .months = (int32_t)((uint32_t)(words[2] >> 32) ^ HALF_SIGN_BIT),
            .days = (int32_t)((uint32_t)words[2] ^ HALF_SIGN_BIT),
        };
        interval.microseconds = (int64_t)(join_wide(words) - interval_span(interval));
        datum->interval = interval;
    } else if (storage == STORAGE_FLOAT && (words[0] & SIGN_BIT) == 0) {
        datum->words[0] = ~words[0];
    } else {
        datum->words[0] = words[0] ^ SIGN_BIT;
    }
}

static void append_string(Buffer *buffer, const String *string)
{
    const char *bytes = string_bytes(string);
    size_t start = 0;
    for (size_t i = 0; i < string->length; i++) {
        if ((uint8_t)bytes[i] <= STRING_ESCAPE) {
            buffer_append(buffer, bytes + start, i - start);
            buffer_append_byte(buffer, STRING_ESCAPE);
            buffer_append_byte(buffer, (char)(bytes[i] + 1));
            start = i + 1;
        }
    }
    buffer_append(buffer, bytes + start, string->length - start);
    buffer_append_byte(buffer, STRING_END);
}

static void append_words(Buffer *buffer, Storage storage, const Datum *datum)
{
    uint64_t words[MOST_WORDS] = {0};
    words_of_datum(storage, datum, words);
    for (size_t i = 0; i < MOST_WORDS; i++) {
        words[i] = htobe64(words[i]);
    }
    buffer_append(buffer, words, word_count(storage) * sizeof *words);
}

void ordered_bytes_append(Buffer *buffer, Type type, const Value *value, Direction direction)
{
    if (value->is_null) {
        buffer_append_byte(buffer, direction.nulls_first ? MARK_NULL_FIRST : MARK_NULL_LAST);
        return;
    }
    buffer_append_byte(buffer, MARK_VALUE);
    size_t start = buffer->length;
    if (type_storage(type) == STORAGE_STRING) {
        append_string(buffer, &value->as.string);
    } else {
        append_words(buffer, type_storage(type), &value->as);
    }
    for (size_t i = start; direction.is_descending && i < buffer->length; i++) {
        buffer->bytes[i] = (char)~buffer->bytes[i];
    }
}

const char *ordered_bytes_skip(const char *bytes, Type type, Direction direction)
{
    if (*bytes++ != MARK_VALUE) {
        return bytes;
    }
    if (type_storage(type) != STORAGE_STRING) {
        return bytes + word_count(type_storage(type)) * sizeof(uint64_t);
    }
    return (const char *)rawmemchr(bytes, direction.is_descending ? 0xFF : STRING_END) + 1;
}

static bool read_string(const char *bytes, size_t length, bool is_inverted, Arena *arena,
                        String *string)
{
    if (!is_inverted && memchr(bytes, STRING_ESCAPE, length) == NULL) {
        *string = string_of(bytes, length);
        return true;
    }
    char small[STRING_INLINE_BYTES];
    char *plain = length <= sizeof small ? small : arena_allocate(arena, length);
    if (plain == NULL) {
        return false;
    }
    uint8_t mask = is_inverted ? 0xFF : 0;
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        int byte = (uint8_t)bytes[i] ^ mask;
        if (byte == STRING_ESCAPE) {
            byte = ((uint8_t)bytes[++i] ^ mask) - 1;
        }
        plain[count++] = (char)byte;
    }
    *string = string_of(plain, count);
    return true;
}

bool ordered_bytes_read(const char **next, Type type, Direction direction, Arena *arena,
                        Value *value)
{
    const char *start = *next;
    *next = ordered_bytes_skip(start, type, direction);
    *value = (Value){.is_null = *start != MARK_VALUE};
    if (value->is_null) {
        return true;
    }
    size_t length = (size_t)(*next - start) - 1;
    if (type_storage(type) == STORAGE_STRING) {
        return read_string(start + 1, length - 1, direction.is_descending, arena,
                           &value->as.string);
    }
    uint64_t words[MOST_WORDS] = {0};
    memcpy(words, start + 1, length);
    for (size_t i = 0; i < MOST_WORDS; i++) {
        words[i] = be64toh(direction.is_descending ? ~words[i] : words[i]);
    }
    datum_of_words(type_storage(type), words, &value->as);
    return true;
}
