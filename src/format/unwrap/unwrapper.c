#include "format/unwrap/unwrapper.h"

#include <string.h>

void unwrapper_release(Unwrapper *unwrapper)
{
    for (size_t i = 0; i < unwrapper->count; i++) {
        stage_close(unwrapper->stages[i]);
    }
    for (size_t i = 0; i <= unwrapper->count; i++) {
        buffer_release(&unwrapper->basins[i].bytes);
    }
    *unwrapper = (Unwrapper){0};
}

static size_t waiting_bytes(const Basin *basin)
{
    return basin->bytes.length - basin->start;
}

bool unwrapper_add(Unwrapper *unwrapper, Wrapping wrapping, const char *file, Buffer *head,
                   bool has_ended, Error *error)
{
    Memory *memory = head->memory;
    Basin *outlet = &unwrapper->basins[unwrapper->count];
    if (waiting_bytes(outlet) > 0) {
        buffer_append(head, outlet->bytes.bytes + outlet->start, waiting_bytes(outlet));
    }
    ByteStage *stage = head->failed ? NULL : stage_open(wrapping, file, memory, error);
    if (stage == NULL) {
        return false;
    }
    buffer_release(&outlet->bytes);
    *outlet = (Basin){.bytes = *head, .has_ended = has_ended || outlet->has_ended};
    buffer_init(head, memory);
    unwrapper->stages[unwrapper->count++] = stage;
    unwrapper->innermost = wrapping.kind;
    buffer_init(&unwrapper->basins[unwrapper->count].bytes, memory);
    return true;
}

/* Makes room in a basin that is about to be filled. Little is left in it then. */
static Basin *drained(Basin *basin)
{
    if (basin->start > 0) {
        basin->bytes.length = waiting_bytes(basin);
        memmove(basin->bytes.bytes, basin->bytes.bytes + basin->start, basin->bytes.length);
        basin->start = 0;
    }
    return basin;
}

Basin *unwrapper_intake(Unwrapper *unwrapper)
{
    return drained(&unwrapper->basins[0]);
}

static bool run_stage(Unwrapper *unwrapper, size_t index, bool *has_moved, Error *error)
{
    Basin *from = &unwrapper->basins[index];
    Basin *to = drained(&unwrapper->basins[index + 1]);
    const char *start = from->bytes.bytes != NULL ? from->bytes.bytes + from->start : "";
    Inflow input = {start, start + waiting_bytes(from), from->has_ended};
    size_t old_length = to->bytes.length;
    ByteStage *stage = unwrapper->stages[index];
    if (!stage->run(stage, &input, &to->bytes, error)) {
        return false;
    }
    from->start += (size_t)(input.next - start);
    bool is_idle = input.next == start && to->bytes.length == old_length;
    to->has_ended = is_idle && from->has_ended;
    *has_moved = !is_idle || to->has_ended;
    return true;
}

/* A stage runs only when those after it can do nothing, so no basin grows. */
bool unwrapper_take(Unwrapper *unwrapper, char *target, size_t size, size_t *count, Error *error)
{
    Basin *outlet = &unwrapper->basins[unwrapper->count];
    size_t level = unwrapper->count;
    while (level > 0 && waiting_bytes(outlet) == 0 && !outlet->has_ended) {
        bool has_moved;
        if (!run_stage(unwrapper, level - 1, &has_moved, error)) {
            return false;
        }
        level = has_moved ? unwrapper->count : level - 1;
    }
    *count = waiting_bytes(outlet) < size ? waiting_bytes(outlet) : size;
    if (*count > 0) {
        memcpy(target, outlet->bytes.bytes + outlet->start, *count);
        outlet->start += *count;
    }
    return true;
}

bool unwrapper_has_ended(const Unwrapper *unwrapper)
{
    const Basin *outlet = &unwrapper->basins[unwrapper->count];
    return outlet->has_ended && waiting_bytes(outlet) == 0;
}
