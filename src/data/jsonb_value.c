/* SQL values as JSONB. */
#include <math.h>

#include "data/array.h"
#include "data/jsonb.h"
#include "data/jsonb_number.h"
#include "data/value_text.h"

/* JSON has a T between the date and the time, and minutes in the offset. */
static void append_timestamp(Buffer *buffer, Type type, const Datum *datum)
{
    char text[VALUE_TEXT_MAX_BYTES];
    size_t length = value_format_fixed(text, type, datum);
    char *space = memchr(text, ' ', length);
    if (space != NULL) {
        *space = 'T';
    }
    const char *era = memchr(text, ' ', length);
    size_t before_era = era == NULL ? length : (size_t)(era - text);
    buffer_append(buffer, text, before_era);
    buffer_append_text(buffer, type.kind == TYPE_TIMESTAMPTZ ? ":00" : "");
    buffer_append(buffer, text + before_era, length - before_era);
}

static void append_as_characters(Buffer *buffer, JsonbTag tag, Type type, const Datum *datum)
{
    buffer_append_byte(buffer, (char)tag);
    if (type.kind == TYPE_TIMESTAMP || type.kind == TYPE_TIMESTAMPTZ) {
        append_timestamp(buffer, type, datum);
    } else {
        value_format(buffer, type, datum);
    }
    buffer_append_byte(buffer, '\0');
}

static bool append_array(Buffer *buffer, Type type, const String *array)
{
    Arena arena;
    arena_init(&arena, buffer->memory);
    size_t start = jsonb_open(buffer, JSONB_ARRAY);
    ArrayCursor cursor = array_cursor(type, array);
    while (!array_is_done(&cursor) && !buffer->failed) {
        Value element;
        if (array_read(&cursor, &arena, &element)) {
            jsonb_append_value(buffer, cursor.element, &element);
        } else {
            buffer->failed = true;
        }
        arena_clear(&arena);
    }
    arena_release(&arena);
    return jsonb_close(buffer, start);
}

bool jsonb_append_value(Buffer *buffer, Type type, const Value *value)
{
    const Datum *datum = &value->as;
    if (value->is_null) {
        buffer_append_byte(buffer, JSONB_NULL);
    } else if (type.kind == TYPE_ARRAY) {
        return append_array(buffer, type, &datum->string);
    } else if (type.kind == TYPE_JSONB) {
        buffer_append(buffer, string_bytes(&datum->string), datum->string.length);
    } else if (type.kind == TYPE_BOOLEAN) {
        buffer_append_byte(buffer, datum->integer != 0 ? JSONB_TRUE : JSONB_FALSE);
    } else if (type_is_numeric(type) &&
               (type_storage(type) != STORAGE_FLOAT || isfinite(datum->floating))) {
        char text[VALUE_TEXT_MAX_BYTES];
        const char *next = text;
        jsonb_number_parse(buffer, &next, text + value_format_fixed(text, type, datum));
    } else {
        append_as_characters(buffer, JSONB_STRING, type, datum);
    }
    return true;
}

void jsonb_append_value_as_key(Buffer *buffer, Type type, const Value *value)
{
    append_as_characters(buffer, JSONB_KEY, type, &value->as);
}
