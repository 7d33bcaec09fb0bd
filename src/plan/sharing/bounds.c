#include "plan/sharing/bounds.h"

#include <stdlib.h>

#include "plan/comparisons.h"

static bool can_bound(const Expr *operand, const Expr *constant)
{
    return constant->kind == EXPR_CONSTANT && !constant->constant.is_null && !operand->can_fail &&
           !operand->reads_time && !operand->reads_clock && type_has_order_keys(operand->type) &&
           types_are_alike(operand->type, constant->type);
}

bool expr_as_bounds(const Expr *condition, Bounds *bounds)
{
    const Expr *const *operands = condition->operands;
    *bounds = (Bounds){0};
    if (condition->kind == EXPR_IN) {
        *bounds = (Bounds){.operand = operands[0], operands + 1, condition->operand_count - 1};
        while (bounds->point_count > 1 && operands[bounds->point_count]->constant.is_null) {
            bounds->point_count--;
        }
        return can_bound(operands[0], operands[1]);
    }
    bool is_equality = expr_is_call(condition, "=");
    if (!is_equality && !expr_as_inequality(condition, &bounds->inequality)) {
        return false;
    }
    size_t side = operands[0]->kind == EXPR_CONSTANT;
    bounds->operand = operands[side];
    bounds->points = &operands[1 - side];
    bounds->point_count = is_equality;
    bounds->limit = operands[1 - side];
    bounds->inequality.is_less ^= side == 1;
    return can_bound(bounds->operand, bounds->limit);
}

static int compare_constants(const Expr *left, const Expr *right)
{
    return datum_compare(type_storage(left->type), &left->constant.as, &right->constant.as);
}

static bool is_within_limit(const Expr *value, const Bounds *bounds)
{
    int order = compare_constants(value, bounds->limit);
    return order == 0 ? bounds->inequality.allows_equal : (order < 0) == bounds->inequality.is_less;
}

static bool has_all_points(const Bounds *wide, const Bounds *narrow)
{
    size_t next = 0;
    for (size_t i = 0; i < narrow->point_count; i++) {
        while (next < wide->point_count &&
               compare_constants(wide->points[next], narrow->points[i]) < 0) {
            next++;
        }
        if (next == wide->point_count ||
            compare_constants(wide->points[next], narrow->points[i]) != 0) {
            return false;
        }
    }
    return true;
}

bool bounds_imply(const Bounds *narrow, const Bounds *wide)
{
    if (narrow->point_count > 0 && wide->point_count > 0) {
        return has_all_points(wide, narrow);
    }
    if (narrow->point_count > 0) {
        return is_within_limit(narrow->points[0], wide) &&
               is_within_limit(narrow->points[narrow->point_count - 1], wide);
    }
    if (wide->point_count > 0 || narrow->inequality.is_less != wide->inequality.is_less) {
        return false;
    }
    return is_within_limit(narrow->limit, wide) ||
           (!narrow->inequality.allows_equal && compare_constants(narrow->limit, wide->limit) == 0);
}

Exprs conjuncts_of(const Expr *const *condition)
{
    const Expr *whole = *condition;
    return whole->kind == EXPR_AND ? (Exprs){(const Expr **)whole->operands, whole->operand_count}
                                   : (Exprs){(const Expr **)condition, 1};
}

static int64_t key_of(const Expr *constant, bool hashes_strings)
{
    return order_key(constant->type, &constant->constant.as, hashes_strings);
}

static int compare_ranges(const void *left, const void *right)
{
    return datum_compare(STORAGE_INTEGER, &((const KeyRange *)left)->low,
                         &((const KeyRange *)right)->low);
}

/* Puts ranges that may overlap in order, and returns how many are left. */
static size_t merge_ranges(KeyRange *ranges, size_t count)
{
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    size_t merged = 1;
    for (size_t i = 1; i < count; i++) {
        KeyRange *last = &ranges[merged - 1];
        if (ranges[i].low <= last->high) {
            last->high = time_max(last->high, ranges[i].high);
        } else {
            ranges[merged++] = ranges[i];
        }
    }
    return merged;
}

/* Only an integer has its key to itself, so only there can an open end be left out. */
static KeyRange range_of_limit(const Bounds *bounds)
{
    int64_t key = key_of(bounds->limit, false);
    bool is_open =
        !bounds->inequality.allows_equal && type_storage(bounds->limit->type) == STORAGE_INTEGER;
    return bounds->inequality.is_less ? (KeyRange){INT64_MIN, time_add(key, -(int)is_open)}
                                      : (KeyRange){time_add(key, is_open), INT64_MAX};
}

static bool make_test(const Bounds *bounds, const Meanings *meanings, Arena *arena, KeyTest *test)
{
    KeyRange *ranges = arena_allocate(arena, (bounds->point_count + 1) * sizeof *ranges);
    if (ranges == NULL) {
        return false;
    }
    bool hashes = bounds->point_count > 0 && type_storage(bounds->operand->type) == STORAGE_STRING;
    *test = (KeyTest){bounds->operand, digest_add(digest_expr(meanings, bounds->operand), hashes),
                      hashes, ranges, 1};
    if (bounds->point_count == 0) {
        ranges[0] = range_of_limit(bounds);
        return true;
    }
    for (size_t i = 0; i < bounds->point_count; i++) {
        int64_t key = key_of(bounds->points[i], hashes);
        ranges[i] = (KeyRange){key, key};
    }
    test->range_count = merge_ranges(ranges, bounds->point_count);
    return true;
}

/* Cuts a test that was made here down to what another on its operand lets through. */
static void narrow_test(KeyTest *test, const KeyTest *other)
{
    KeyRange *ranges = (KeyRange *)test->ranges;
    size_t count = 0;
    for (size_t i = 0; i < test->range_count; i++) {
        KeyRange range = {time_max(ranges[i].low, other->ranges[0].low),
                          time_min(ranges[i].high, other->ranges[other->range_count - 1].high)};
        ranges[count] = range;
        count += range.low <= range.high;
    }
    test->range_count = count;
}

static KeyTest *find_test(const KeyTests *tests, uint64_t identity)
{
    for (size_t i = 0; i < tests->count; i++) {
        if (tests->items[i].identity == identity) {
            return &tests->items[i];
        }
    }
    return NULL;
}

/* By the first operand that its first branch bounds, if all do. Else the test has no ranges. */
static bool make_test_of_any(const Expr *any, const Meanings *meanings, Arena *arena, KeyTest *test)
{
    KeyRange *ranges = NULL;
    size_t count = 0;
    *test = (KeyTest){0};
    for (size_t i = 0; i < any->operand_count; i++) {
        KeyTests own;
        if (!find_key_tests(conjuncts_of(&any->operands[i]), meanings, arena, &own)) {
            return false;
        }
        *test = i == 0 && own.count > 0 ? own.items[0] : *test;
        const KeyTest *branch = find_test(&own, test->identity);
        if (branch == NULL) {
            test->range_count = 0;
            return true;
        }
        for (size_t j = 0; j < branch->range_count; j++) {
            if (!arena_append(arena, &ranges, &count, &branch->ranges[j], sizeof *ranges)) {
                return false;
            }
        }
    }
    test->ranges = ranges;
    test->range_count = count == 0 ? 0 : merge_ranges(ranges, count);
    return true;
}

bool find_key_tests(Exprs conjuncts, const Meanings *meanings, Arena *arena, KeyTests *tests)
{
    *tests = (KeyTests){0};
    for (size_t i = 0; i < conjuncts.count; i++) {
        const Expr *conjunct = conjuncts.items[i];
        Bounds bounds;
        KeyTest test = {0};
        bool is_made =
            conjunct->kind == EXPR_OR
                ? make_test_of_any(conjunct, meanings, arena, &test)
                : !expr_as_bounds(conjunct, &bounds) || make_test(&bounds, meanings, arena, &test);
        if (!is_made) {
            return false;
        }
        if (test.range_count == 0) {
            continue;
        }
        KeyTest *same = find_test(tests, test.identity);
        if (same != NULL) {
            narrow_test(same, &test);
        } else if (!arena_append(arena, &tests->items, &tests->count, &test, sizeof test)) {
            return false;
        }
    }
    return true;
}
