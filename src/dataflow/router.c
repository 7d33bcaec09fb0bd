/* Routes come and go, and their readers take their rows. */
#include "dataflow/router.h"

enum {
    MOST_SORTED_ROWS = 1 << 22,
    KEPT_CAPACITY = 1 << 14, /* rows that there stays room for while nothing is sorted out */
};

void router_init(Router *router, Memory *memory)
{
    *router = (Router){.memory = memory};
    arena_init(&router->index, memory);
    arena_init(&router->matches, memory);
    row_buffer_init(&router->rows, (RowType){0}, memory);
}

static void forget_rows(Router *router)
{
    RowType type = router->rows.type;
    arena_release(&router->matches);
    row_buffer_release(&router->rows);
    row_buffer_init(&router->rows, type, router->memory);
}

static void forget_axes(Router *router)
{
    arena_release(&router->index);
    router->axes = NULL;
    router->axis_count = 0;
    forget_rows(router);
}

void router_release(Router *router)
{
    forget_axes(router);
    memory_free(router->routes);
    router_init(router, router->memory);
}

bool router_add(Router *router, Route *route)
{
    if (!memory_reserve(router->memory, &router->routes, &router->route_capacity,
                        router->route_count + 1, sizeof(Route *))) {
        return false;
    }
    route->router = router;
    route->number = router->route_count;
    router->routes[router->route_count++] = route;
    forget_axes(router);
    return true;
}

void route_remove(Route *route)
{
    Router *router = route->router;
    if (router == NULL) {
        return;
    }
    Route *last = router->routes[--router->route_count];
    router->routes[route->number] = last;
    last->number = route->number;
    route->router = NULL;
    forget_axes(router);
}

void router_trim(Router *router, const RowQueue *queue)
{
    if (router->rows.type.types != queue->type.types) {
        forget_rows(router);
        router->rows.type = queue->type;
    }
    if (router->rows.count == 0 || queue->head < router->start + router->rows.count) {
        return;
    }
    if (router->rows.capacity > KEPT_CAPACITY && router->rows.count < router->rows.capacity / 4) {
        forget_rows(router);
    }
    row_buffer_clear(&router->rows);
}

static bool sort_out_through(Router *router, Cursor cursor, Time through, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    row_buffer_clear(&router->rows);
    router->start = cursor.position;
    for (Strand strand = {.continues = true};
         strand.continues && router->rows.count < MOST_SORTED_ROWS;) {
        if (!row_queue_peek(cursor.queue, router->start + router->rows.count, through, SIZE_MAX,
                            &strand, scratch) ||
            !row_buffer_append(&router->rows, &strand.batch)) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    bool is_done = (router->axes != NULL || router_make_axes(router, scratch)) &&
                   router_sort_out(router, cursor.positions, scratch);
    arena_rewind(scratch, mark);
    return is_done;
}

static size_t first_match_from(const Route *route, size_t row)
{
    size_t low = 0;
    size_t high = row == 0 ? 0 : route->match_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (route->matches[middle] < row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool gather_matches(const Ration *ration, Cursor cursor, size_t count, Batch *batch,
                           Arena *arena)
{
    const Route *route = ration->route;
    const uint32_t *matches = route->matches + ration->first_match;
    size_t start = route->gathered_start + ration->first_match;
    bool is_gathered = route->gathered != NULL;
    Batch all = is_gathered ? *route->gathered : row_buffer_view(&route->router->rows, 0);
    Batch bare = {all.count, .times = all.times, .weights = all.weights};
    Vector *columns = arena_allocate_zeroed(arena, all.column_count, sizeof *columns);
    bool is_done =
        columns != NULL && (is_gathered ? batch_slice(batch, &bare, start, count, arena)
                                        : batch_gather(batch, &bare, matches, count, arena));
    for (size_t i = 0; is_done && i < route->field_count; i++) {
        size_t column = route_column(route, i, cursor.positions);
        if (is_gathered) {
            columns[column] = vector_slice(&all.columns[column], start);
        } else {
            is_done = vector_gather(&columns[column], &all.columns[column], matches, count, arena);
        }
    }
    batch->columns = columns;
    batch->column_count = all.column_count;
    return is_done;
}

static bool peek_matches(Ration *ration, Cursor cursor, Time through, size_t max_rows, Arena *arena)
{
    const Route *route = ration->route;
    const Router *router = route->router;
    ration->first_match = first_match_from(route, cursor.position - router->start);
    Batch rows = {router->rows.count, .times.each = router->rows.times};
    size_t due_rows = batch_count_through(&rows, through);
    size_t end = due_rows == rows.count ? route->match_count : first_match_from(route, due_rows);
    size_t count = end - ration->first_match;
    ration->strand.continues = count > max_rows;
    return count == 0 || gather_matches(ration, cursor, count < max_rows ? count : max_rows,
                                        &ration->strand.batch, arena);
}

static bool has_rows_through(const RowQueue *queue, uint64_t position, Time through)
{
    return position < queue->end && row_queue_time_at(queue, position) <= through;
}

bool route_peek(const Route *route, Cursor cursor, Time through, size_t max_rows, Ration *ration,
                Arena *arena)
{
    Router *router = route->router;
    *ration = (Ration){0};
    if (!has_rows_through(cursor.queue, cursor.position, through)) {
        return true;
    }
    if (router != NULL && router_is_active(router)) {
        router_trim(router, cursor.queue);
        bool is_new =
            router->rows.count == 0 || cursor.position >= router->start + router->rows.count;
        if (is_new && !sort_out_through(router, cursor, through, arena)) {
            forget_axes(router);
            return false;
        }
        if (route->is_served && cursor.position >= router->start &&
            !has_rows_through(cursor.queue, router->start + router->rows.count, through)) {
            ration->route = route;
            return peek_matches(ration, cursor, through, max_rows, arena);
        }
    }
    return row_queue_peek(cursor.queue, cursor.position, through, max_rows, &ration->strand, arena);
}

uint64_t ration_end(const Ration *ration, Cursor cursor, size_t count, Time time)
{
    const Route *route = ration->route;
    if (route == NULL) {
        return cursor.position + count;
    }
    const RowBuffer *rows = &route->router->rows;
    size_t next = ration->first_match + count;
    size_t end = next < route->match_count ? route->matches[next] : rows->count;
    if (end > 0 && rows->times[end - 1] > time) {
        end = times_count_through(rows->times, end, time);
    }
    uint64_t position = route->router->start + end;
    return position > cursor.position ? position : cursor.position;
}

bool route_skip(const Route *route, Cursor cursor, Time time, uint64_t *position, Arena *arena)
{
    const Router *router = route->router;
    if (cursor.position == cursor.queue->end) {
        return true;
    }
    bool is_sorted_out = router->rows.count > 0 && cursor.position >= router->start &&
                         router->start + router->rows.count == cursor.queue->end &&
                         router->rows.times[router->rows.count - 1] <= time;
    if (is_sorted_out) {
        bool has_none = route->is_served && route->match_count == 0;
        *position = has_none ? cursor.queue->end : cursor.position;
        return has_none;
    }
    Ration ration;
    ArenaMark mark = arena_mark(arena);
    bool has_none =
        route_peek(route, cursor, time, 1, &ration, arena) && ration.strand.batch.count == 0;
    *position = has_none ? ration_end(&ration, cursor, 0, time) : cursor.position;
    arena_rewind(arena, mark);
    return has_none;
}
