/* Sorting rows out among the routes, an axis at a time: a counting sort by route. */
#include "dataflow/router.h"

enum {
    PIECE_ROWS = 1024,
    SERVED_SHARE = 4,       /* a route that more than one row in so many matches reads them all */
    MOST_MATCHES = 1 << 22, /* on one axis */
};

typedef struct Sorting {
    Router *router;
    const Axis *axis;
    Arena *scratch;
    uint32_t *segments;    /* for each row. A NULL's is one past the last, and is in no range */
    size_t segment_count;  /* with that one */
    uint32_t *rows_before; /* for each segment, and one more */
    uint32_t *matches;     /* of one route after another */
    size_t match_count;

    /* The routes that each segment's rows go to. Only segments that have rows are listed. */
    uint32_t *used_before; /* for each segment, and one more */
    uint32_t *list_starts;
    uint32_t *lists;
} Sorting;

static void place_values(const Axis *axis, const Vector *values, size_t count, uint32_t *segments)
{
    bool hashes_strings = axis->routes[0]->chosen->hashes_strings;
    const int64_t *integers = type_storage(values->type) == STORAGE_INTEGER ? values->values : NULL;
    for (size_t row = 0; row < count; row++) {
        int64_t key = integers != NULL
                          ? integers[row]
                          : order_key(values->type, vector_at(values, row), hashes_strings);
        segments[row] =
            vector_is_null(values, row) ? (uint32_t)axis->start_count + 1 : axis_segment(axis, key);
    }
}

static bool place_rows(Sorting *sorting, const size_t *positions)
{
    Arena *scratch = sorting->scratch;
    const Route *route = sorting->axis->routes[0];
    Batch rows = row_buffer_view(&sorting->router->rows, 0);
    size_t *columns = arena_allocate(scratch, route->field_count * sizeof *columns);
    for (size_t i = 0; columns != NULL && i < route->field_count; i++) {
        columns[i] = route_column(route, i, positions);
    }
    if (columns == NULL ||
        !batch_pick_columns(&rows, &rows, columns, route->field_count, scratch)) {
        return false;
    }
    ArenaMark mark = arena_mark(scratch);
    for (size_t start = 0; start < rows.count; start += PIECE_ROWS) {
        size_t count = rows.count - start < PIECE_ROWS ? rows.count - start : PIECE_ROWS;
        Batch piece;
        Vector values;
        Evaluation evaluation = {&piece, scratch, .failures = failure_handler_that_ignores()};
        if (!batch_slice(&piece, &rows, start, count, scratch) ||
            !expr_evaluate(&evaluation, route->chosen->operand, &values)) {
            return false;
        }
        place_values(sorting->axis, &values, count, sorting->segments + start);
        arena_rewind(scratch, mark);
    }
    return true;
}

static void count_rows(Sorting *sorting)
{
    uint32_t *rows_before = sorting->rows_before;
    for (size_t row = 0; row < sorting->router->rows.count; row++) {
        rows_before[sorting->segments[row] + 1]++;
    }
    for (size_t i = 1; i <= sorting->segment_count; i++) {
        sorting->used_before[i] = sorting->used_before[i - 1] + (rows_before[i] > 0);
        rows_before[i] += rows_before[i - 1];
    }
}

/* Makes room for the matches of the routes that are worth serving. */
static bool choose_served(Sorting *sorting)
{
    Router *router = sorting->router;
    size_t total = 0;
    for (size_t i = 0; i < sorting->axis->route_count; i++) {
        Route *route = sorting->axis->routes[i];
        size_t count = 0;
        for (size_t j = 0; j < route->chosen->range_count; j++) {
            KeyRange span = route->spans[j];
            count += sorting->rows_before[span.high + 1] - sorting->rows_before[span.low];
        }
        bool is_few = count <= router->rows.count / SERVED_SHARE || router->least_routes <= 1;
        route->is_served = is_few && total + count <= MOST_MATCHES;
        route->match_count = route->is_served ? count : 0;
        route->gathered = NULL;
        route->gathered_start = total;
        total += route->match_count;
    }
    sorting->matches = arena_allocate(&router->matches, total * sizeof *sorting->matches);
    sorting->match_count = total;
    for (size_t i = 0; sorting->matches != NULL && i < sorting->axis->route_count; i++) {
        Route *route = sorting->axis->routes[i];
        route->matches = sorting->matches + route->gathered_start;
    }
    return sorting->matches != NULL;
}

/* Without lists it counts their lengths. With them it fills each from its end. */
static void list_routes(Sorting *sorting)
{
    for (size_t i = 0; i < sorting->axis->route_count; i++) {
        const Route *route = sorting->axis->routes[i];
        for (size_t j = 0; route->match_count > 0 && j < route->chosen->range_count; j++) {
            uint32_t end = sorting->used_before[route->spans[j].high + 1];
            for (uint32_t used = sorting->used_before[route->spans[j].low]; used < end; used++) {
                if (sorting->lists == NULL) {
                    sorting->list_starts[used]++;
                } else {
                    sorting->lists[--sorting->list_starts[used]] = (uint32_t)i;
                }
            }
        }
    }
}

static bool deal_rows(Sorting *sorting)
{
    const Axis *axis = sorting->axis;
    Arena *scratch = sorting->scratch;
    size_t used_count = sorting->used_before[sorting->segment_count];
    uint32_t *starts = arena_allocate_zeroed(scratch, used_count + 1, sizeof *starts);
    uint32_t **ends = arena_allocate(scratch, axis->route_count * sizeof *ends);
    if (starts == NULL || ends == NULL) {
        return false;
    }
    sorting->list_starts = starts;
    list_routes(sorting);
    for (size_t i = 1; i <= used_count; i++) {
        starts[i] += starts[i - 1];
    }
    sorting->lists = arena_allocate(scratch, starts[used_count] * sizeof *sorting->lists);
    if (sorting->lists == NULL) {
        return false;
    }
    list_routes(sorting);
    for (size_t i = 0; i < axis->route_count; i++) {
        ends[i] = axis->routes[i]->matches;
    }
    for (uint32_t row = 0; row < sorting->router->rows.count; row++) {
        uint32_t used = sorting->used_before[sorting->segments[row]];
        for (uint32_t i = starts[used], end = starts[used + 1]; i < end; i++) {
            *ends[sorting->lists[i]]++ = row;
        }
    }
    return true;
}

/*
 * A column at a time stays in the cache, where a route at a time would not: that takes a third of
 * the time. Rows that many routes match are left where they are.
 */
static bool gather_for_all(const Sorting *sorting, const size_t *positions)
{
    Router *router = sorting->router;
    Arena *arena = &router->matches;
    size_t count = sorting->match_count;
    if (router->rows.count <= PIECE_ROWS || count == 0 || count > 2 * router->rows.count) {
        return true;
    }
    Batch all = row_buffer_view(&router->rows, 0);
    Batch bare = {all.count, .times = all.times, .weights = all.weights};
    Batch *gathered = arena_allocate(arena, sizeof *gathered);
    Vector *columns = arena_allocate_zeroed(arena, all.column_count, sizeof *columns);
    if (gathered == NULL || columns == NULL ||
        !batch_gather(gathered, &bare, sorting->matches, count, arena)) {
        return false;
    }
    gathered->columns = columns;
    gathered->column_count = all.column_count;
    for (size_t i = 0; i < sorting->axis->route_count; i++) {
        Route *route = sorting->axis->routes[i];
        route->gathered = gathered;
        for (size_t j = 0; route->match_count > 0 && j < route->field_count; j++) {
            size_t column = route_column(route, j, positions);
            if (columns[column].values == NULL &&
                !vector_gather(&columns[column], &all.columns[column], sorting->matches, count,
                               arena)) {
                return false;
            }
        }
    }
    return true;
}

static bool sort_along(Router *router, const Axis *axis, const size_t *positions, Arena *scratch)
{
    size_t segment_count = axis->start_count + 2;
    Sorting sorting = {
        router,
        axis,
        scratch,
        .segments = arena_allocate(scratch, router->rows.count * sizeof(uint32_t)),
        .segment_count = segment_count,
        .rows_before = arena_allocate_zeroed(scratch, segment_count + 1, sizeof(uint32_t)),
        .used_before = arena_allocate_zeroed(scratch, segment_count + 1, sizeof(uint32_t)),
    };
    if (sorting.segments == NULL || sorting.rows_before == NULL || sorting.used_before == NULL ||
        !place_rows(&sorting, positions)) {
        return false;
    }
    count_rows(&sorting);
    return choose_served(&sorting) && deal_rows(&sorting) && gather_for_all(&sorting, positions);
}

/* A filter that is alone on its axis tests its rows faster by itself. */
bool router_sort_out(Router *router, const size_t *positions, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    arena_clear(&router->matches);
    for (size_t i = 0; i < router->axis_count; i++) {
        const Axis *axis = &router->axes[i];
        if (axis->route_count == 1 && router->least_routes > 1) {
            axis->routes[0]->is_served = false;
        } else if (!sort_along(router, axis, positions, scratch)) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    return true;
}
