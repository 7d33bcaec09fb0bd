/*
 * Single values.
 *
 * Values of one type are identical exactly when their bytes are, a long string's pointer aside.
 * Whatever makes a value keeps that true: floats go through `float_canonical`, strings through
 * `string_of`, and a NULL's bytes are zero. Only intervals can be equal in SQL without being
 * identical ('1 day' and '24 hours').
 */
#ifndef WEIR_DATA_VALUE_H
#define WEIR_DATA_VALUE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/arena.h"
#include "data/type.h"

/* Aligned as the 8-byte words of a packed row are. */
typedef __int128_t Int128 __attribute__((aligned(8)));

enum {
    STRING_INLINE_BYTES = 12,
    STRING_MAX_BYTES = 1 << 30,
};

#define MICROSECONDS_PER_SECOND INT64_C(1000000)
#define MICROSECONDS_PER_DAY (86400 * MICROSECONDS_PER_SECOND)

/*
 *   short:  | length | up to 12 bytes, then zeros |
 *   long:   | length | first 4 bytes |  pointer   |     the bytes belong to someone else
 */
typedef union String {
    struct {
        uint32_t length;
        char inlined[STRING_INLINE_BYTES];
    };
    struct {
        uint64_t length_and_prefix;
        const char *pointer;
    };
    uint64_t words[2];
} String;

typedef struct Interval {
    int64_t microseconds;
    int32_t days;
    int32_t months;
} Interval;

/* Any type's representation. A type of width 8 uses only the first word. */
typedef union Datum {
    uint64_t words[2];
    int64_t integer;
    double floating;
    Int128 decimal;
    String string;
    Interval interval;
} Datum;

typedef struct Value {
    Datum as;
    bool is_null;
} Value;

static inline double float_canonical(double number)
{
    /* Nearly every file includes this one, and <math.h> would double the time to parse it. */
    return __builtin_isnan(number) ? __builtin_nan("") : number + 0.0;
}

static inline bool string_is_inline(const String *string)
{
    return string->length <= STRING_INLINE_BYTES;
}

/* Up to eight bytes, and zeros after them. The loads overlap, which spares a call of memcpy. */
static inline uint64_t load_few_bytes(const char *bytes, size_t length)
{
    if (length >= 4) {
        uint32_t head;
        uint32_t tail;
        memcpy(&head, bytes, sizeof head);
        memcpy(&tail, bytes + length - 4, sizeof tail);
        return head | (uint64_t)tail << 8 * (length - 4);
    }
    if (length == 0) {
        return 0;
    }
    const unsigned char *few = (const unsigned char *)bytes;
    return few[0] | (uint64_t)few[length / 2] << 8 * (length / 2) |
           (uint64_t)few[length - 1] << 8 * (length - 1);
}

/* A long string borrows `bytes`. `length` is at most STRING_MAX_BYTES. */
static inline String string_of(const char *bytes, size_t length)
{
    if (length <= 4) {
        return (String){.words = {length | load_few_bytes(bytes, length) << 32, 0}};
    }
    uint64_t rest =
        length > STRING_INLINE_BYTES ? (uintptr_t)bytes : load_few_bytes(bytes + 4, length - 4);
    return (String){.words = {length | load_few_bytes(bytes, 4) << 32, rest}};
}

/* A short string's bytes lie inside `*string`, and live no longer than it. */
static inline const char *string_bytes(const String *string)
{
    return string_is_inline(string) ? string->inlined : string->pointer;
}

/* For more than STRING_INLINE_BYTES. Most keys are too short to be worth a call of memcmp. */
static inline bool long_bytes_equal(const char *left, const char *right, size_t length)
{
    if (length < 16) {
        return memcmp(left, right, 8) == 0 && memcmp(left + length - 8, right + length - 8, 8) == 0;
    }
    if (length > 48) {
        return memcmp(left, right, length) == 0;
    }
    size_t middle = length / 2 - 8;
    return memcmp(left, right, 16) == 0 && memcmp(left + middle, right + middle, 16) == 0 &&
           memcmp(left + length - 16, right + length - 16, 16) == 0;
}

static inline bool string_equals(const String *left, const String *right)
{
    if (left->words[0] != right->words[0]) {
        return false;
    }
    if (left->words[1] == right->words[1]) {
        return true;
    }
    return !string_is_inline(left) && long_bytes_equal(left->pointer, right->pointer, left->length);
}

/* By bytes, as PostgreSQL's "C" collation does. */
int string_compare(const String *left, const String *right);

/* Gives a long string its own copy of its bytes. */
bool string_keep(String *string, Arena *arena);

/* What SQL compares: microseconds, with 30 days to a month and 24 hours to a day. */
Int128 interval_span(Interval interval);

/* `left` and `right` point to values that are not NULL, in the representation `storage`. */
static inline bool datum_is_identical(Storage storage, const void *left, const void *right)
{
    if (storage == STORAGE_STRING) {
        return string_equals(left, right);
    }
    if (storage <= STORAGE_FLOAT) {
        return memcmp(left, right, 8) == 0;
    }
    return memcmp(left, right, 16) == 0;
}

/* SQL's order, made total: NaN is the greatest float, and only identical values give 0. */
int datum_compare_any(Storage storage, const void *left, const void *right);

/* The same. Most keys are integers, and a call would cost more than comparing them. */
static inline int datum_compare(Storage storage, const void *left, const void *right)
{
    if (storage != STORAGE_INTEGER) {
        return datum_compare_any(storage, left, right);
    }
    int64_t first = *(const int64_t *)left;
    int64_t second = *(const int64_t *)right;
    return (first > second) - (first < second);
}

static inline Value value_null(void)
{
    return (Value){.is_null = true};
}

static inline Value value_of_integer(int64_t integer)
{
    return (Value){.as.words = {(uint64_t)integer, 0}};
}

static inline Value value_of_float(double number)
{
    Value value = {0};
    value.as.floating = float_canonical(number);
    return value;
}

static inline Value value_of_string(const char *bytes, size_t length)
{
    return (Value){.as.string = string_of(bytes, length)};
}

#endif
