#include "state/large_values.h"

#include <pthread.h>

#include "base/hash.h"

enum {
    FIRST_BUCKET_COUNT = 16,
};

typedef struct Hold Hold;

typedef struct LargeValue {
    struct LargeValue *next; /* in its bucket */
    Hold *holds;             /* the first one's holder pays for it */
    size_t length;
    char bytes[];
} LargeValue;

struct Hold {
    LargeValue *value;
    Holder *holder;
    size_t count;
    Hold *next_of_value;
    Hold *next;  /* of its holder */
    Hold **link; /* what points to it there */
};

struct Holder {
    Memory *memory;
    Hold *holds;
    size_t bytes;
};

/* An engine has one while it has any large value. */
typedef struct Registry {
    size_t value_count;
    size_t bucket_count; /* a power of two */
    LargeValue *buckets[];
} Registry;

/* Lanes share values and the registry. Beside copying a large value, a lock costs nothing. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Memory *root_of(Memory *memory)
{
    while (memory->parent != NULL) {
        memory = memory->parent;
    }
    return memory;
}

static LargeValue **find_link(Registry *registry, const char *bytes)
{
    LargeValue **link =
        &registry->buckets[hash_word(0, (uintptr_t)bytes) & (registry->bucket_count - 1)];
    while (*link != NULL && (*link)->bytes != bytes) {
        link = &(*link)->next;
    }
    return link;
}

static void enter(Registry *registry, LargeValue *value)
{
    value->next = NULL;
    *find_link(registry, value->bytes) = value;
    registry->value_count++;
}

static bool make_room(Memory *root)
{
    Registry *old = root->large_values;
    if (old != NULL && old->value_count < old->bucket_count) {
        return true;
    }
    size_t count = old == NULL ? FIRST_BUCKET_COUNT : 2 * old->bucket_count;
    Registry *grown = memory_allocate_zeroed(root, 1, sizeof *grown + count * sizeof(LargeValue *));
    if (grown == NULL) {
        return false;
    }
    grown->bucket_count = count;
    for (size_t i = 0; old != NULL && i < old->bucket_count; i++) {
        for (LargeValue *next = old->buckets[i]; next != NULL;) {
            LargeValue *value = next;
            next = value->next;
            enter(grown, value);
        }
    }
    memory_free(old);
    root->large_values = grown;
    return true;
}

/* The value that the string is, or starts; or else a copy of it. */
static LargeValue *find_or_copy(Memory *memory, const String *string)
{
    Memory *root = root_of(memory);
    LargeValue *value =
        root->large_values == NULL ? NULL : *find_link(root->large_values, string->pointer);
    if (value != NULL) {
        return value;
    }
    value = memory_allocate(memory, sizeof *value + string->length);
    if (value == NULL || !make_room(root)) {
        memory_free(value);
        return NULL;
    }
    *value = (LargeValue){.length = string->length};
    memcpy(value->bytes, string->pointer, string->length);
    enter(root->large_values, value);
    return value;
}

static void forget(Memory *root, LargeValue *value)
{
    Registry *registry = root->large_values;
    *find_link(registry, value->bytes) = value->next;
    memory_free(value);
    if (--registry->value_count == 0) {
        memory_free(registry);
        root->large_values = NULL;
    }
}

static Hold **find_hold(LargeValue *value, const Holder *holder)
{
    Hold **link = &value->holds;
    while (*link != NULL && (*link)->holder != holder) {
        link = &(*link)->next_of_value;
    }
    return link;
}

static Hold *add_hold(Holder *holder, LargeValue *value)
{
    Hold *hold = memory_allocate(holder->memory, sizeof *hold);
    if (hold == NULL) {
        return NULL;
    }
    *hold = (Hold){value, holder, .next = holder->holds, .link = &holder->holds};
    if (hold->next != NULL) {
        hold->next->link = &hold->next;
    }
    holder->holds = hold;
    holder->bytes += value->length;
    return hold;
}

bool batch_has_large_value(const Batch *batch)
{
    bool has = false;
    for (size_t i = 0; i < batch->column_count; i++) {
        const Vector *column = &batch->columns[i];
        const String *strings = column->values;
        size_t count = type_storage(column->type) == STORAGE_STRING ? batch->count : 0;
        count = column->is_constant && count > 0 ? 1 : count;
        for (size_t row = 0; row < count; row++) {
            has |= string_is_large(&strings[row]);
        }
    }
    return has;
}

static bool keep(Holder **holder, Memory *memory, String *string)
{
    if (*holder == NULL) {
        *holder = memory_allocate_zeroed(memory, 1, sizeof **holder);
    }
    LargeValue *value = *holder == NULL ? NULL : find_or_copy(memory, string);
    if (value == NULL) {
        return false;
    }
    (*holder)->memory = memory;
    Hold **hold = find_hold(value, *holder);
    *hold = *hold != NULL ? *hold : add_hold(*holder, value);
    if (*hold == NULL) {
        if (value->holds == NULL) {
            forget(root_of(memory), value);
        }
        return false;
    }
    (*hold)->count++;
    string->pointer = value->bytes;
    return true;
}

bool holder_keep(Holder **holder, Memory *memory, String *string)
{
    pthread_mutex_lock(&lock);
    bool is_kept = keep(holder, memory, string);
    pthread_mutex_unlock(&lock);
    return is_kept;
}

static void drop_hold(Hold *hold)
{
    LargeValue *value = hold->value;
    Holder *holder = hold->holder;
    *find_hold(value, holder) = hold->next_of_value;
    *hold->link = hold->next;
    if (hold->next != NULL) {
        hold->next->link = hold->link;
    }
    holder->bytes -= value->length;
    memory_free(hold);
    if (value->holds == NULL) {
        forget(root_of(holder->memory), value);
    } else {
        memory_move(value, value->holds->holder->memory);
    }
}

void holder_let_go(Holder *holder, const String *string)
{
    LargeValue *value = (LargeValue *)(void *)(string->pointer - offsetof(LargeValue, bytes));
    pthread_mutex_lock(&lock);
    Hold *hold = *find_hold(value, holder);
    if (--hold->count == 0) {
        drop_hold(hold);
    }
    pthread_mutex_unlock(&lock);
}

void holder_release(Holder **holder)
{
    if (*holder == NULL) {
        return;
    }
    pthread_mutex_lock(&lock);
    for (Hold *next = (*holder)->holds; next != NULL;) {
        Hold *hold = next;
        next = hold->next;
        drop_hold(hold);
    }
    pthread_mutex_unlock(&lock);
    memory_free(*holder);
    *holder = NULL;
}

size_t holder_bytes(const Holder *holder)
{
    return holder == NULL ? 0 : holder->bytes;
}
