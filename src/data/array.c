#include "data/array.h"

#include "data/ordered_bytes.h"

static const Direction ASCENDING = {.is_descending = false, .nulls_first = false};

void array_append(Buffer *buffer, Type element, const Value *value)
{
    ordered_bytes_append(buffer, element, value, ASCENDING);
}

bool array_read(ArrayCursor *cursor, Arena *arena, Value *value)
{
    return ordered_bytes_read(&cursor->next, cursor->element, ASCENDING, arena, value);
}

int64_t array_skip(ArrayCursor *cursor, int64_t count)
{
    int64_t passed = 0;
    for (; passed < count && !array_is_done(cursor); passed++) {
        cursor->next = ordered_bytes_skip(cursor->next, cursor->element, ASCENDING);
    }
    return passed;
}

int64_t array_count(ArrayCursor cursor)
{
    return array_skip(&cursor, INT64_MAX);
}
