/* Arrow's texts and bytes, by offsets or as views. A long one is borrowed. */
#include "format/arrow/arrow.h"

#include "base/vectorised.h"
#include "data/value_text.h"
#include "format/bytes.h"

enum {
    FIRST_VIEWED_BUFFER = 2,
};

typedef struct View {
    int32_t length;
    char prefix[4]; /* a short string goes on in place of the rest */
    int32_t buffer;
    int32_t offset;
} View;

/* A negative length marks one that is not there. */
typedef struct Bytes {
    const char *start;
    int64_t length;
} Bytes;

static int64_t offset_at(const ArrowReading *reading, size_t row)
{
    const char *at = reading->array->buffers[1];
    at += (reading->first + row) * reading->format.width;
    if (reading->format.width == sizeof(int64_t)) {
        return (int64_t)load_word(at);
    }
    int32_t offset;
    memcpy(&offset, at, sizeof offset);
    return offset;
}

static Bytes find_by_offsets(const ArrowReading *reading, size_t row)
{
    int64_t start = offset_at(reading, row);
    int64_t end = offset_at(reading, row + 1);
    bool has_bytes = start == end || reading->array->buffers[2] != NULL;
    if (start < 0 || end < start || end > offset_at(reading, reading->count) || !has_bytes) {
        return (Bytes){.length = -1};
    }
    return (Bytes){start == end ? "" : (const char *)reading->array->buffers[2] + start,
                   end - start};
}

/* The array's last buffer has the lengths of those that the views point into. */
static Bytes find_by_view(const ArrowReading *reading, size_t row)
{
    const struct ArrowArray *array = reading->array;
    const char *at = (const char *)array->buffers[1] + (reading->first + row) * sizeof(View);
    View view;
    memcpy(&view, at, sizeof view);
    if (view.length <= STRING_INLINE_BYTES) {
        return (Bytes){at + offsetof(View, prefix), view.length};
    }
    const int64_t *lengths = array->buffers[array->n_buffers - 1];
    if (view.buffer < 0 || view.buffer >= array->n_buffers - 1 - FIRST_VIEWED_BUFFER ||
        lengths == NULL || array->buffers[FIRST_VIEWED_BUFFER + view.buffer] == NULL ||
        view.offset < 0 || (int64_t)view.offset + view.length > lengths[view.buffer]) {
        return (Bytes){.length = -1};
    }
    const char *buffer = array->buffers[FIRST_VIEWED_BUFFER + view.buffer];
    return (Bytes){buffer + view.offset, view.length};
}

static bool read_string(const ArrowReading *reading, size_t row, String *string)
{
    Bytes bytes = reading->format.layout == ARROW_VIEWS ? find_by_view(reading, row)
                                                        : find_by_offsets(reading, row);
    if (bytes.length < 0) {
        return arrow_refuse_row(reading, row, SQLSTATE_BAD_FILE_FORMAT,
                                "lies outside the array's bytes");
    }
    if (bytes.length > STRING_MAX_BYTES) {
        return arrow_refuse_row(reading, row, SQLSTATE_LIMIT_EXCEEDED, "is longer than 1 GiB");
    }
    *string = string_of(bytes.start, (size_t)bytes.length);
    return reading->format.type.kind != TYPE_TEXT ||
           text_is_valid_utf8(bytes.start, (size_t)bytes.length) ||
           arrow_refuse_row(reading, row, SQLSTATE_INVALID_ENCODING, "is not UTF-8, or has a NUL");
}

VECTORISED static bool offsets_rise(const int32_t *offsets, size_t count)
{
    int32_t falls = offsets[0] < 0;
    for (size_t row = 0; row < count; row++) {
        falls |= offsets[row + 1] < offsets[row];
    }
    return falls == 0;
}

VECTORISED static bool is_plain_ascii(const char *bytes, size_t length)
{
    int8_t least = INT8_MAX;
    for (size_t i = 0; i < length; i++) {
        least = (int8_t)bytes[i] < least ? (int8_t)bytes[i] : least;
    }
    return least > 0;
}

/*
 * The usual column is checked as a whole, which is ten times as fast. Returns how many rows that
 * has settled: not the last few, since a string is read a word at a time.
 */
VECTORISED static size_t read_plain_strings(const ArrowReading *reading, String *restrict strings)
{
    if (reading->format.width != sizeof(int32_t) || reading->vector->nulls != NULL ||
        (uintptr_t)reading->array->buffers[1] % sizeof(int32_t) != 0) {
        return 0;
    }
    const int32_t *offsets = (const int32_t *)reading->array->buffers[1] + reading->first;
    const char *bytes = reading->array->buffers[2];
    size_t count = reading->count;
    if (bytes == NULL || !offsets_rise(offsets, count)) {
        return 0;
    }
    int32_t end = offsets[count];
    size_t length = (size_t)(end - offsets[0]);
    if (length == 0 || length > STRING_MAX_BYTES ||
        (reading->format.type.kind == TYPE_TEXT && !is_plain_ascii(bytes + offsets[0], length))) {
        return 0;
    }
    while (count > 0 && end - offsets[count - 1] < STRING_INLINE_BYTES) {
        count--;
    }
    for (size_t row = 0; row < count; row++) {
        strings[row] =
            string_of_padded(bytes + offsets[row], (uint32_t)(offsets[row + 1] - offsets[row]));
    }
    return count;
}

bool arrow_read_strings(const ArrowReading *reading)
{
    String *strings = arena_allocate(reading->arena, reading->count * sizeof *strings);
    reading->vector->values = strings;
    if (strings == NULL) {
        return false;
    }
    for (size_t row = read_plain_strings(reading, strings); row < reading->count; row++) {
        strings[row] = (String){0};
        if (!vector_is_null(reading->vector, row) && !read_string(reading, row, &strings[row])) {
            return false;
        }
    }
    return true;
}
