/* Functions that look for values among the elements of an array. */
#include "expr/functions/element_set.h"
#include "expr/functions/nested.h"

/* Whether all, or else any, of the elements of argument `sought` are in the other argument. */
static bool put_membership(Call *call, size_t row, size_t sought, bool needs_all)
{
    ArenaMark mark = arena_mark(call->arena);
    ElementSet set;
    if (!element_set_init(&set, array_at(call, 1 - sought, row), call->arena)) {
        return false;
    }
    bool answer = needs_all;
    ArrayCursor cursor = array_at(call, sought, row);
    while (answer == needs_all && !array_is_done(&cursor)) {
        Value element;
        if (!array_read(&cursor, call->arena, &element)) {
            return false;
        }
        answer = !element.is_null && element_set_has(&set, &element.as);
    }
    arena_rewind(call->arena, mark);
    return put_integer(call, row, answer);
}

static bool contains_row(Call *call, size_t row)
{
    return put_membership(call, row, 1, true);
}

static bool contains(Call *call)
{
    return each_row(call, contains_row);
}

static bool is_contained_row(Call *call, size_t row)
{
    return put_membership(call, row, 0, true);
}

static bool is_contained(Call *call)
{
    return each_row(call, is_contained_row);
}

static bool overlaps_row(Call *call, size_t row)
{
    return put_membership(call, row, 0, false);
}

static bool overlaps(Call *call)
{
    return each_row(call, overlaps_row);
}

/* Whether an element is not distinct from the second argument. */
static bool is_sought(const Call *call, size_t row, const Value *element)
{
    Value sought = value_at(call, 1, row);
    if (sought.is_null || element->is_null) {
        return sought.is_null == element->is_null;
    }
    return compare_elements(call->arguments[1].type, &element->as, &sought.as) == 0;
}

static bool position_row(Call *call, size_t row)
{
    ArrayCursor cursor = array_at(call, 0, row);
    bool has_start = call->argument_count == 3;
    if (has_start && is_null_at(call, 2, row) && !array_is_done(&cursor)) {
        return call_fail(call, row, SQLSTATE_NULL_NOT_ALLOWED, "initial position must not be null");
    }
    int64_t start = has_start ? integer_at(call, 2, row) : 1;
    for (int64_t position = 1; !array_is_done(&cursor); position++) {
        Value element;
        if (!array_read(&cursor, call->arena, &element)) {
            return false;
        }
        if (position >= start && is_sought(call, row, &element)) {
            return put_integer(call, row, position);
        }
    }
    return call_set_null(call, row);
}

static bool position(Call *call)
{
    return each_row(call, position_row);
}

static bool positions_row(Call *call, size_t row, Buffer *buffer)
{
    ArrayCursor cursor = array_at(call, 0, row);
    for (Value position = value_of_integer(1); !array_is_done(&cursor); position.as.integer++) {
        Value element;
        if (!array_read(&cursor, call->arena, &element)) {
            return false;
        }
        if (is_sought(call, row, &element)) {
            array_append(buffer, type_of(TYPE_INTEGER), &position);
        }
    }
    return is_null_at(call, 0, row) ? call_set_null(call, row) : put_buffer(call, row, buffer);
}

static bool positions(Call *call)
{
    return each_row_with_buffer(call, positions_row);
}

/* With no third argument to replace them by, the elements that are sought are left out. */
static bool replace_row(Call *call, size_t row, Buffer *buffer)
{
    ArrayCursor cursor = array_at(call, 0, row);
    while (!array_is_done(&cursor) && buffer->length <= STRING_MAX_BYTES) {
        Value element;
        if (!array_read(&cursor, call->arena, &element)) {
            return false;
        }
        if (!is_sought(call, row, &element)) {
            array_append(buffer, cursor.element, &element);
        } else if (call->argument_count == 3) {
            element = value_at(call, 2, row);
            array_append(buffer, cursor.element, &element);
        }
    }
    return is_null_at(call, 0, row) ? call_set_null(call, row) : put_buffer(call, row, buffer);
}

static bool replace(Call *call)
{
    return each_row_with_buffer(call, replace_row);
}

static bool refine_all(Resolution *resolution)
{
    return resolution_unify_elements(resolution, 0, resolution->count);
}

static bool refine_position(Resolution *resolution)
{
    return resolution_unify_elements(resolution, 0, 2);
}

static bool refine_positions(Resolution *resolution)
{
    bool is_refined = refine_all(resolution);
    resolution->function->result = type_array_of(type_of(TYPE_INTEGER));
    return is_refined;
}

const Signature ARRAY_SEARCH_SIGNATURES[] = {
    {"@>", {ARRAY, ARRAY}, TYPE_BOOLEAN, contains, NEVER_FAILS, refine_all},
    {"<@", {ARRAY, ARRAY}, TYPE_BOOLEAN, is_contained, NEVER_FAILS, refine_all},
    {"&&", {ARRAY, ARRAY}, TYPE_BOOLEAN, overlaps, NEVER_FAILS, refine_all},
    {"array_position", {ARRAY, ELEMENT}, TYPE_INTEGER, position, TAKES_NULLS, refine_position},
    {"array_position",
     {ARRAY, ELEMENT, INTEGERS},
     TYPE_INTEGER,
     position,
     CAN_FAIL | TAKES_NULLS,
     refine_position},
    {"array_positions",
     {ARRAY, ELEMENT},
     TYPE_ARRAY,
     positions,
     CAN_FAIL | TAKES_NULLS,
     refine_positions},
    {"array_remove", {ARRAY, ELEMENT}, TYPE_ARRAY, replace, TAKES_NULLS, refine_all},
    {"array_replace",
     {ARRAY, ELEMENT, ELEMENT},
     TYPE_ARRAY,
     replace,
     CAN_FAIL | TAKES_NULLS,
     refine_all},
    {0},
};
