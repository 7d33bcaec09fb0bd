#include "expr/functions/compiled.h"

#include "base/hash.h"

enum {
    CACHE_MAX_ENTRIES = 512,
};

typedef struct Entry {
    Text source; /* these two borrow from the call's arguments */
    Text options;
    const void *compiled; /* NULL in a free slot */
} Entry;

/* An open-addressed table that is at most half full, and starts afresh when it gets there. */
typedef struct Cache {
    Arena arena;
    Entry *slots;
    size_t slot_count;
    size_t entry_count;
} Cache;

static bool has_options(Recipe recipe, size_t argument_count)
{
    return recipe.options != 0 && recipe.options < argument_count;
}

static bool read_constant(const Argument *argument, Text *text)
{
    if (argument->constant == NULL || argument->constant->is_null) {
        return false;
    }
    *text = text_of(&argument->constant->as.string);
    return true;
}

bool prepare_compiled(const Preparation *preparation, Recipe recipe)
{
    Text source;
    Text options = {"", 0};
    if (!read_constant(&preparation->arguments[recipe.source], &source) ||
        (has_options(recipe, preparation->count) &&
         !read_constant(&preparation->arguments[recipe.options], &options))) {
        return true;
    }
    preparation->function->prepared =
        recipe.compile(source, options, preparation->arena, preparation->error);
    return preparation->function->prepared != NULL;
}

static bool is_same(Text left, Text right)
{
    return left.length == right.length && memcmp(left.bytes, right.bytes, left.length) == 0;
}

static Entry *find_slot(Cache *cache, Text source, Text options)
{
    if (cache->slots == NULL || cache->entry_count == cache->slot_count / 2) {
        arena_clear(&cache->arena);
        cache->entry_count = 0;
        cache->slots = arena_allocate_zeroed(&cache->arena, cache->slot_count, sizeof(Entry));
        if (cache->slots == NULL) {
            return NULL;
        }
    }
    size_t index = hash_bytes(0, source.bytes, source.length) % cache->slot_count;
    for (;; index = (index + 1) % cache->slot_count) {
        Entry *slot = &cache->slots[index];
        if (slot->compiled == NULL ||
            (is_same(slot->source, source) && is_same(slot->options, options))) {
            return slot;
        }
    }
}

/* Returns whether the kernel should go on. `compiled` is NULL if the row has failed. */
static bool compile_row(Call *call, size_t row, Recipe recipe, Cache *cache, const void **compiled)
{
    Text source = text_at(call, recipe.source, row);
    Text options = has_options(recipe, call->argument_count) ? text_at(call, recipe.options, row)
                                                             : (Text){"", 0};
    Entry *slot = find_slot(cache, source, options);
    if (slot == NULL) {
        return false;
    }
    *compiled = slot->compiled;
    if (*compiled != NULL) {
        return true;
    }
    Error error;
    error_clear(&error);
    ArenaMark mark = arena_mark(&cache->arena);
    *compiled = recipe.compile(source, options, &cache->arena, &error);
    if (*compiled == NULL) {
        arena_rewind(&cache->arena, mark);
        return fail_with(call, row, &error);
    }
    *slot = (Entry){source, options, *compiled};
    cache->entry_count++;
    return true;
}

bool each_row_compiled(Call *call, Recipe recipe, CompiledRowFunction *function, void *context)
{
    Cache cache = {.slot_count =
                       2 * (call->count < CACHE_MAX_ENTRIES ? call->count : CACHE_MAX_ENTRIES)};
    arena_init(&cache.arena, call->arena->memory);
    Workbench bench = {.compiled = call->prepared, .context = context};
    buffer_init(&bench.text, call->arena->memory);

    bool goes_on = true;
    for (size_t row = 0; goes_on && row < call->count; row++) {
        if (vector_is_null(call->result, row)) {
            continue;
        }
        bench.text.length = 0;
        goes_on =
            (call->prepared != NULL || compile_row(call, row, recipe, &cache, &bench.compiled)) &&
            (bench.compiled == NULL || function(call, row, &bench));
    }
    buffer_release(&bench.text);
    arena_release(&cache.arena);
    return goes_on;
}
