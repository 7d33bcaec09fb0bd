#include "data/jsonb.h"

#include <endian.h>
#include <stdlib.h>

#include "data/jsonb_number.h"

enum {
    LONG_COUNT = 255,
    LONG_COUNT_BYTES = 4,
    OPENING_BYTES = 2, /* of a container, until it is closed */
};

/* A key and its value. */
typedef struct Member {
    const char *key;
    size_t key_length;
    size_t length;
} Member;

static inline const char *next_token(const char *token)
{
    switch (jsonb_tag(token)) {
    case JSONB_STRING:
    case JSONB_KEY:
        return token + strlen(token) + 1;
    case JSONB_NEGATIVE:
    case JSONB_POSITIVE:
        return jsonb_number_end(token);
    case JSONB_ARRAY:
    case JSONB_OBJECT:
        return token + OPENING_BYTES + ((uint8_t)token[1] == LONG_COUNT ? LONG_COUNT_BYTES : 0);
    default:
        return token + 1;
    }
}

const char *jsonb_next_token(const char *token)
{
    return next_token(token);
}

/* Raises `*deepest` to the value's depth. */
static inline const char *skip_and_measure(const char *token, int *deepest)
{
    int depth = 0;
    do {
        depth += jsonb_is_container(token) - jsonb_is_end(token);
        *deepest = depth > *deepest ? depth : *deepest;
        token = next_token(token);
    } while (depth > 0);
    return token;
}

const char *jsonb_skip(const char *value)
{
    int deepest = 0;
    return skip_and_measure(value, &deepest);
}

size_t jsonb_count(const char *container)
{
    if ((uint8_t)container[1] != LONG_COUNT) {
        return (uint8_t)container[1];
    }
    uint32_t count;
    memcpy(&count, container + OPENING_BYTES, sizeof count);
    return be32toh(count);
}

static int compare_keys(const char *left, size_t left_length, const char *right,
                        size_t right_length)
{
    if (left_length != right_length) {
        return left_length < right_length ? -1 : 1;
    }
    return memcmp(left, right, left_length);
}

const char *jsonb_member(const char *value, const char *key, size_t length)
{
    if (jsonb_tag(value) != JSONB_OBJECT) {
        return NULL;
    }
    for (const char *token = next_token(value); !jsonb_is_end(token);) {
        const char *found = jsonb_characters(token);
        size_t found_length = strlen(found);
        int order = compare_keys(found, found_length, key, length);
        if (order >= 0) {
            return order == 0 ? found + found_length + 1 : NULL;
        }
        token = jsonb_skip(found + found_length + 1);
    }
    return NULL;
}

const char *jsonb_element(const char *value, int64_t index)
{
    if (jsonb_tag(value) != JSONB_ARRAY) {
        return NULL;
    }
    int64_t count = (int64_t)jsonb_count(value);
    if (index >= count || index < -count) {
        return NULL;
    }
    const char *element = next_token(value);
    for (int64_t left = index < 0 ? count + index : index; left > 0; left--) {
        element = jsonb_skip(element);
    }
    return element;
}

const char *jsonb_type_name(const char *value)
{
    switch (jsonb_tag(value)) {
    case JSONB_NULL:
        return "null";
    case JSONB_STRING:
        return "string";
    case JSONB_FALSE:
    case JSONB_TRUE:
        return "boolean";
    case JSONB_ARRAY:
        return "array";
    case JSONB_OBJECT:
        return "object";
    default:
        return "number";
    }
}

static void append_characters(Buffer *buffer, JsonbTag tag, const char *text, size_t length)
{
    char *token = buffer_reserve(buffer, length + 2);
    if (token != NULL) {
        token[0] = (char)tag;
        memcpy(token + 1, text, length);
        token[length + 1] = '\0';
        buffer->length += length + 2;
    }
}

void jsonb_append_key(Buffer *buffer, const char *text, size_t length)
{
    append_characters(buffer, JSONB_KEY, text, length);
}

void jsonb_append_string(Buffer *buffer, const char *text, size_t length)
{
    append_characters(buffer, JSONB_STRING, text, length);
}

void jsonb_append(Buffer *buffer, const char *value)
{
    buffer_append(buffer, value, (size_t)(jsonb_skip(value) - value));
}

size_t jsonb_open(Buffer *buffer, JsonbTag container)
{
    size_t start = buffer->length;
    buffer_append(buffer, (char[OPENING_BYTES]){(char)container, 0}, OPENING_BYTES);
    return start;
}

static int compare_members_by_key(const Member *left, const Member *right)
{
    return compare_keys(left->key, left->key_length, right->key, right->key_length);
}

static int compare_members(const void *left, const void *right)
{
    const Member *first = left;
    const Member *second = right;
    int order = compare_members_by_key(first, second);
    return order != 0 ? order : (first->key > second->key) - (first->key < second->key);
}

static Member member_at(const char *key, int *deepest)
{
    const char *value = next_token(key);
    return (Member){key, (size_t)(value - key), (size_t)(skip_and_measure(value, deepest) - key)};
}

/* Sorts the members from `first` on, in the room after them. Returns how many are distinct. */
static size_t sort_members(Buffer *buffer, size_t first, size_t count)
{
    size_t length = buffer->length - first;
    char *copy = buffer_reserve(buffer, length + (count + 1) * sizeof(Member));
    if (copy == NULL) {
        return 0;
    }
    memcpy(copy, buffer->bytes + first, length);
    Member *members = (void *)(copy + length + (0 - (uintptr_t)(copy + length)) % _Alignof(Member));
    int deepest = 0;
    for (size_t i = 0; i < count; i++) {
        members[i] = member_at(copy, &deepest);
        copy += members[i].length;
    }
    qsort(members, count, sizeof *members, compare_members);

    size_t distinct = 0;
    buffer->length = first;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || compare_members_by_key(&members[i], &members[i + 1]) != 0) {
            memcpy(buffer->bytes + buffer->length, members[i].key, members[i].length);
            buffer->length += members[i].length;
            distinct++;
        }
    }
    return distinct;
}

static size_t settle_members(Buffer *buffer, size_t first, int *deepest)
{
    size_t count = 0;
    bool is_sorted = true;
    Member previous = {0};
    for (size_t offset = first; offset < buffer->length; count++) {
        Member member = member_at(buffer->bytes + offset, deepest);
        is_sorted = is_sorted && (count == 0 || compare_members_by_key(&previous, &member) < 0);
        offset += member.length;
        previous = member;
    }
    return is_sorted ? count : sort_members(buffer, first, count);
}

static size_t count_elements(const Buffer *buffer, size_t first, int *deepest)
{
    size_t count = 0;
    for (const char *next = buffer->bytes + first; next < buffer->bytes + buffer->length; count++) {
        next = skip_and_measure(next, deepest);
    }
    return count;
}

static void write_count(Buffer *buffer, size_t first, size_t count)
{
    if (count < LONG_COUNT) {
        buffer->bytes[first - 1] = (char)count;
    } else if (buffer_reserve(buffer, LONG_COUNT_BYTES) != NULL) {
        char *items = buffer->bytes + first;
        uint32_t written = htobe32((uint32_t)count);
        memmove(items + LONG_COUNT_BYTES, items, buffer->length - first);
        memcpy(items, &written, LONG_COUNT_BYTES);
        items[-1] = (char)LONG_COUNT;
        buffer->length += LONG_COUNT_BYTES;
    }
}

bool jsonb_close(Buffer *buffer, size_t start)
{
    if (buffer->failed) {
        return true;
    }
    bool is_object = jsonb_tag(buffer->bytes + start) == JSONB_OBJECT;
    size_t first = start + OPENING_BYTES;
    int deepest = 0;
    size_t count = is_object ? settle_members(buffer, first, &deepest)
                             : count_elements(buffer, first, &deepest);
    write_count(buffer, first, count);
    buffer_append_byte(buffer, is_object ? JSONB_OBJECT_END : JSONB_ARRAY_END);
    return deepest < JSONB_MAX_DEPTH;
}
