/* Choosing a test for each route, and laying the tests on one operand out along an axis. */
#include "dataflow/router.h"

#include <stdlib.h>

enum {
    STRETCHES_FOR_EACH_START = 8,
};

typedef struct Candidate {
    Route *route;
    const KeyTest *test;
} Candidate;

static int compare_words(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static KeyRange extent_of(const KeyTest *test)
{
    return test->range_count == 0
               ? (KeyRange){0}
               : (KeyRange){test->ranges[0].low, test->ranges[test->range_count - 1].high};
}

static int compare_candidates(const void *left, const void *right)
{
    const KeyTest *first = ((const Candidate *)left)->test;
    const KeyTest *second = ((const Candidate *)right)->test;
    int order = compare_words(first->identity, second->identity);
    order = order != 0 ? order : compare_words(extent_of(first).low, extent_of(second).low);
    return order != 0 ? order : compare_words(extent_of(first).high, extent_of(second).high);
}

/* A range with an open end is likely to let the most through, and a point the least. */
static size_t looseness(const KeyTest *test)
{
    KeyRange extent = extent_of(test);
    if (extent.low == INT64_MIN || extent.high == INT64_MAX) {
        return 16;
    }
    return test->range_count == 0 || test->ranges[0].low == test->ranges[0].high ? 1 : 4;
}

/* A test that many filters have tells them apart the least. Each route takes its rarest. */
static bool choose_tests(Router *router, Arena *scratch)
{
    Candidate *candidates = NULL;
    size_t count = 0;
    size_t *scores = arena_allocate(scratch, router->route_count * sizeof *scores);
    for (size_t i = 0; scores != NULL && i < router->route_count; i++) {
        Route *route = router->routes[i];
        scores[i] = SIZE_MAX;
        for (size_t j = 0; j < route->test_count; j++) {
            Candidate candidate = {route, &route->tests[j]};
            if (!arena_append(scratch, &candidates, &count, &candidate, sizeof candidate)) {
                return false;
            }
        }
    }
    if (candidates == NULL) {
        return false;
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_candidates(&candidates[start], &candidates[end]) == 0) {
            end++;
        }
        for (size_t i = start; i < end; i++) {
            Route *route = candidates[i].route;
            size_t score = (end - start) * looseness(candidates[i].test);
            route->chosen = score < scores[route->number] ? candidates[i].test : route->chosen;
            scores[route->number] = score < scores[route->number] ? score : scores[route->number];
        }
    }
    return true;
}

static int compare_routes(const void *left, const void *right)
{
    return compare_words((*(Route *const *)left)->chosen->identity,
                         (*(Route *const *)right)->chosen->identity);
}

static int compare_keys(const void *left, const void *right)
{
    return datum_compare(STORAGE_INTEGER, left, right);
}

static bool cut_segments(Axis *axis, Arena *arena)
{
    size_t most = 0;
    for (size_t i = 0; i < axis->route_count; i++) {
        most += 2 * axis->routes[i]->chosen->range_count;
    }
    int64_t *starts = arena_allocate(arena, most * sizeof *starts);
    if (starts == NULL) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < axis->route_count; i++) {
        const KeyTest *test = axis->routes[i]->chosen;
        for (size_t j = 0; j < test->range_count; j++) {
            starts[count++] = test->ranges[j].low;
            starts[count++] = time_add(test->ranges[j].high, 1);
        }
    }
    qsort(starts, count, sizeof *starts, compare_keys);
    axis->starts = starts;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || starts[i] != starts[axis->start_count - 1]) {
            starts[axis->start_count++] = starts[i];
        }
    }
    return true;
}

static bool make_guide(Axis *axis, Arena *arena)
{
    if (axis->start_count == 0) {
        return true;
    }
    uint64_t first = (uint64_t)axis->starts[0];
    uint64_t width = (uint64_t)axis->starts[axis->start_count - 1] - first;
    while (width >> axis->guide_shift >= STRETCHES_FOR_EACH_START * axis->start_count) {
        axis->guide_shift++;
    }
    axis->guide_count = (width >> axis->guide_shift) + 1;
    axis->guide = arena_allocate(arena, (axis->guide_count + 1) * sizeof *axis->guide);
    if (axis->guide == NULL) {
        return false;
    }
    uint32_t segment = 0;
    for (uint64_t stretch = 0; stretch < axis->guide_count; stretch++) {
        while (segment < axis->start_count &&
               (uint64_t)axis->starts[segment] - first <= stretch << axis->guide_shift) {
            segment++;
        }
        axis->guide[stretch] = segment;
    }
    axis->guide[axis->guide_count] = (uint32_t)axis->start_count;
    return true;
}

static bool place_on_axis(Route *route, const Axis *axis, Arena *arena)
{
    const KeyTest *test = route->chosen;
    route->spans = arena_allocate(arena, test->range_count * sizeof *route->spans);
    for (size_t i = 0; route->spans != NULL && i < test->range_count; i++) {
        route->spans[i] = (KeyRange){axis_segment(axis, test->ranges[i].low),
                                     axis_segment(axis, test->ranges[i].high)};
    }
    return route->spans != NULL;
}

bool router_make_axes(Router *router, Arena *scratch)
{
    Arena *arena = &router->index;
    size_t count = router->route_count;
    Route **routes = arena_copy(arena, router->routes, count * sizeof(Route *));
    Axis *axes = arena_allocate_zeroed(arena, count, sizeof *axes);
    if (routes == NULL || axes == NULL || !choose_tests(router, scratch)) {
        return false;
    }
    qsort(routes, count, sizeof(Route *), compare_routes);
    router->axes = axes;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_routes(&routes[start], &routes[end]) == 0) {
            end++;
        }
        Axis *axis = &axes[router->axis_count++];
        *axis = (Axis){.routes = routes + start, .route_count = end - start};
        if (!cut_segments(axis, arena) || !make_guide(axis, arena)) {
            return false;
        }
        for (size_t i = start; i < end; i++) {
            if (!place_on_axis(routes[i], axis, arena)) {
                return false;
            }
        }
    }
    return true;
}
