/* Calls with OVER. */
#include "random.h"
#include "views.h"

typedef enum Bound {
    BOUND_FIRST,
    BOUND_PRECEDING,
    BOUND_CURRENT,
    BOUND_FOLLOWING,
    BOUND_LAST,
} Bound;

typedef enum Ordering {
    ORDERING_WITH_PEERS,
    ORDERING_BY_NUMBER, /* one key, as a RANGE with offsets needs */
    ORDERING_SETTLED,   /* by the text, or by Weir's rule for ties */
    ORDERING_TOTAL,     /* by the text */
} Ordering;

typedef struct Over {
    const Site *site;
    bool looks_back; /* in the order of a stream's time */
} Over;

const char *ascending(const char *value)
{
    return text_of("%s%s", value, by_dialect("", " NULLS LAST"));
}

const char *make_direction(void)
{
    static const char *const explicit_ones[] = {" NULLS FIRST", " DESC NULLS LAST"};
    if (chance(20)) {
        return optional(ONE_OF(explicit_ones), ascending(""));
    }
    return chance(55) ? ascending("") : by_dialect(" DESC", " DESC NULLS FIRST");
}

static const char *make_sort_keys(Over over, Ordering ordering)
{
    const Scope *own = &over.site->own;
    if (over.looks_back) {
        return over.site->time;
    }
    if (ordering == ORDERING_BY_NUMBER) {
        const char *number = chance(25) ? pick_term_of_type(own, TYPE_DOUBLE) : NULL;
        number = number != NULL ? number : pick_term_of_type(own, TYPE_INTEGER);
        return text_of("%s%s", number, make_direction());
    }
    const char *keys = "";
    for (int left = chance(75) ? 1 : 2; left > 0; left--) {
        const char *value = pick_term(own).text;
        const char *key = text_of("%s%s", value, make_direction());
        keys = keys[0] == '\0' ? key : listed(keys, ", ", optional(key, ""));
    }
    return keys;
}

static const char *make_order(Over over, Ordering ordering)
{
    const Site *site = over.site;
    const char *keys = make_sort_keys(over, ordering);
    if (ordering < ORDERING_SETTLED) {
        return keys;
    }
    bool uses_rule = over.looks_back || (site->ties != TIES_UNSTATED && chance(35));
    bool is_implied = ordering == ORDERING_SETTLED && uses_rule;
    return listed(keys, ", ", is_implied ? by_dialect("", site->total_order) : site->total_order);
}

static const char *make_clause(Over over, const char *order, const char *frame)
{
    const char *keys = "";
    for (int left = random_between(0, 3) / 2 + chance(25); left > 0; left--) {
        keys = listed(keys, ", ", optional(make_group_key(&over.site->own).text, ""));
    }
    const char *text = listed(headed("PARTITION BY ", keys), " ", headed("ORDER BY ", order));
    return text_of(" OVER (%s)", listed(text, " ", frame));
}

static const char *ordered_clause(Over over, Ordering ordering, const char *frame)
{
    return make_clause(over, make_order(over, ordering), frame);
}

static const char *make_bound(Bound bound, int offset)
{
    switch (bound) {
    case BOUND_FIRST:
        return "UNBOUNDED PRECEDING";
    case BOUND_PRECEDING:
        return text_of("%d PRECEDING", offset);
    case BOUND_CURRENT:
        return "CURRENT ROW";
    case BOUND_FOLLOWING:
        return text_of("%d FOLLOWING", offset);
    default:
        return "UNBOUNDED FOLLOWING";
    }
}

static const char *make_frame(Over over, const char *unit, bool has_offsets)
{
    Bound latest = over.looks_back ? BOUND_CURRENT : BOUND_LAST;
    for (;;) {
        Bound start = (Bound)random_between(BOUND_FIRST, BOUND_FOLLOWING);
        Bound end = (Bound)random_between(BOUND_PRECEDING, (int)latest);
        int start_offset = random_between(0, 3);
        int end_offset = random_between(0, 3);
        bool uses_offsets = start % 2 == 1 || end % 2 == 1;
        bool is_backwards = start == end && (start == BOUND_PRECEDING ? start_offset < end_offset
                                                                      : start_offset > end_offset);
        if (start > end || is_backwards || (uses_offsets && !has_offsets)) {
            continue;
        }
        if (end == BOUND_CURRENT && chance(30)) {
            return text_of("%s %s", unit, make_bound(start, start_offset));
        }
        return text_of("%s BETWEEN %s AND %s", unit, make_bound(start, start_offset),
                       make_bound(end, end_offset));
    }
}

static const char *make_peer_clause(Over over)
{
    if (!over.looks_back && chance(15)) {
        return make_clause(over, "", "");
    }
    if (chance(25)) {
        return ordered_clause(over, ORDERING_WITH_PEERS, "");
    }
    bool has_number = pick_term_of_type(&over.site->own, TYPE_INTEGER) != NULL;
    if (has_number && chance(50)) {
        return ordered_clause(over, ORDERING_BY_NUMBER, make_frame(over, "RANGE", true));
    }
    bool counts_groups = chance(70);
    const char *frame = make_frame(over, counts_groups ? "GROUPS" : "RANGE", counts_groups);
    return ordered_clause(over, ORDERING_WITH_PEERS, frame);
}

static const char *make_row_clause(Over over)
{
    return ordered_clause(over, ORDERING_SETTLED, make_frame(over, "ROWS", true));
}

static const char *make_offset_call(Over over, Type type, const char *value)
{
    const char *name = over.looks_back || chance(50) ? "lag" : "lead";
    const char *arguments = value;
    if (chance(50)) {
        arguments = text_of("%s, %d", value, random_between(0, 3));
        if (type != TYPE_MEAN && chance(40)) {
            arguments = text_of("%s, %s", arguments, make_expression(&over.site->own, type, 0));
        }
    }
    return text_of("%s(%s)%s", name, optional(arguments, value),
                   ordered_clause(over, ORDERING_SETTLED, ""));
}

static const char *make_value_call(Over over, const char *value)
{
    const char *call = text_of("%s(%s)", chance(50) ? "first_value" : "last_value", value);
    if (chance(30)) {
        call = text_of("nth_value(%s, %d)", value, random_between(1, 3));
    }
    if (over.looks_back || chance(65)) {
        return text_of("%s%s", call, make_row_clause(over));
    }
    const char *frame = chance(50) ? make_frame(over, "GROUPS", true) : "";
    return text_of("%s%s", call, ordered_clause(over, ORDERING_TOTAL, frame));
}

static const char *make_numbering_call(Over over, Type type, bool is_rank)
{
    if (is_rank || (type == TYPE_INTEGER && chance(25))) {
        bool has_tiles = !is_rank && !over.looks_back && chance(35);
        const char *call = has_tiles ? text_of("ntile(%d)", random_between(1, 4)) : "row_number()";
        return text_of("%s%s", call, ordered_clause(over, ORDERING_SETTLED, ""));
    }
    const char *value = pick_term_of_type(&over.site->own, type);
    if (value != NULL && chance(60)) {
        return chance(55) ? make_offset_call(over, type, value) : make_value_call(over, value);
    }
    return make_aggregate_call(over.site, type, make_row_clause(over));
}

static const char *make_peer_call(Over over, Type type, bool is_rank)
{
    const char *call = NULL;
    if (is_rank || (type == TYPE_INTEGER && chance(30))) {
        call = chance(50) ? "rank()" : "dense_rank()";
    } else if (type == TYPE_MEAN && !over.looks_back && chance(50)) {
        call = chance(50) ? "percent_rank()" : "cume_dist()";
    } else {
        return make_aggregate_call(over.site, type, make_peer_clause(over));
    }
    return text_of("%s%s", call, ordered_clause(over, ORDERING_WITH_PEERS, ""));
}

const char *make_over(const Site *site, Type type, OverChoice choice, bool *has_numbering)
{
    Over over = {site, choice == OVER_IN_TIME_ORDER};
    if (*has_numbering || chance(45)) {
        return make_peer_call(over, type, choice == OVER_RANK);
    }
    /* No two rows of a base stream are equal. */
    *has_numbering = !over.looks_back && site->ties != TIES_BY_ARRIVAL;
    return make_numbering_call(over, type, choice == OVER_RANK);
}
