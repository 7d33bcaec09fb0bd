/* The marks that scripts' statements have left. */
#include "engine/durable/script.h"

#include <string.h>

#include "base/hash.h"

/* The lowest bits say which script has left a mark, and do not tell marks apart. */
#define SCRIPT_BITS UINT64_C(0xFFF)

uint64_t mark_for_script(uint64_t hash, const char *script_name)
{
    const char *slash = strrchr(script_name, '/');
    const char *name = slash != NULL ? slash + 1 : script_name;
    return (hash & ~SCRIPT_BITS) | (hash_bytes(0, name, strlen(name)) & SCRIPT_BITS);
}

bool marks_are_equal(uint64_t left, uint64_t right)
{
    return (left ^ right) <= SCRIPT_BITS;
}

static size_t place_of_mark(const Marks *marks, uint64_t mark)
{
    size_t low = 0;
    for (size_t high = marks->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (marks->items[middle] < (mark & ~SCRIPT_BITS)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool marks_have(const Marks *marks, uint64_t mark)
{
    size_t place = place_of_mark(marks, mark);
    return place < marks->count && marks_are_equal(marks->items[place], mark);
}

bool marks_add(Marks *marks, uint64_t mark, Memory *memory)
{
    size_t place = place_of_mark(marks, mark);
    if (marks_have(marks, mark)) {
        return true;
    }
    if (!memory_reserve(memory, &marks->items, &marks->capacity, marks->count + 1, sizeof mark)) {
        return false;
    }
    memmove(marks->items + place + 1, marks->items + place, (marks->count++ - place) * sizeof mark);
    marks->items[place] = mark;
    return true;
}

bool marks_forget_others(Marks *marks, const Marks *kept, const char *script_name)
{
    size_t old_count = marks->count;
    marks->count = 0;
    for (size_t i = 0; i < old_count; i++) {
        uint64_t mark = marks->items[i];
        if (mark != mark_for_script(mark, script_name) || marks_have(kept, mark)) {
            marks->items[marks->count++] = mark;
        }
    }
    return marks->count < old_count;
}
