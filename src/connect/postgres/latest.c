#include "connect/postgres/latest.h"

#include <stdlib.h>

static weir_string value_at(const char *line, size_t place)
{
    for (size_t i = 0; i < place; i++) {
        line += strcspn(line, "\t");
        line += *line != '\0';
    }
    return (weir_string){line, strcspn(line, "\t")};
}

static int compare_keys(const Letter *left, const Letter *right, const Ids *key)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < key->count; i++) {
        weir_string own = value_at(left->value.bytes, key->items[i]);
        weir_string other = value_at(right->value.bytes, key->items[i]);
        order = (own.length > other.length) - (own.length < other.length);
        order = order != 0 ? order : memcmp(own.bytes, other.bytes, own.length);
    }
    return order;
}

static int by_sequence(const void *left, const void *right)
{
    uint64_t own = ((const Letter *)left)->sequence;
    uint64_t other = ((const Letter *)right)->sequence;
    return (own > other) - (own < other);
}

static int by_key(const void *left, const void *right, void *key)
{
    int order = compare_keys(left, right, key);
    return order != 0 ? order : by_sequence(left, right);
}

const Letter *letters_latest_by_key(const Letter *letters, size_t *count, Ids key, Arena *arena)
{
    Letter *sorted = arena_copy(arena, letters, *count * sizeof *letters);
    if (sorted == NULL) {
        return NULL;
    }
    qsort_r(sorted, *count, sizeof *sorted, by_key, &key);
    size_t kept_count = 0;
    for (size_t i = 0; i < *count; i++) {
        if (i + 1 == *count || compare_keys(&sorted[i], &sorted[i + 1], &key) != 0) {
            sorted[kept_count++] = sorted[i];
        }
    }
    qsort(sorted, kept_count, sizeof *sorted, by_sequence);
    *count = kept_count;
    return sorted;
}
