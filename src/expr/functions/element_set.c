#include "expr/functions/element_set.h"

#include <stdlib.h>

#include "expr/functions/nested.h"

static int compare_in_set(const void *left, const void *right, void *type)
{
    return compare_elements(*(const Type *)type, left, right);
}

bool element_set_init(ElementSet *set, ArrayCursor cursor, Arena *arena)
{
    Datum *sorted = arena_allocate(arena, (size_t)array_count(cursor) * sizeof *sorted);
    *set = (ElementSet){.type = cursor.element, .sorted = sorted};
    if (sorted == NULL) {
        return false;
    }
    while (!array_is_done(&cursor)) {
        Value element;
        if (!array_read(&cursor, arena, &element)) {
            return false;
        }
        sorted[set->count] = element.as;
        set->count += !element.is_null;
        set->has_null |= element.is_null;
    }
    qsort_r(sorted, set->count, sizeof *sorted, compare_in_set, &set->type);
    return true;
}

bool element_set_has(const ElementSet *set, const Datum *wanted)
{
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = compare_elements(set->type, &set->sorted[middle], wanted);
        if (order == 0) {
            return true;
        }
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    return false;
}
