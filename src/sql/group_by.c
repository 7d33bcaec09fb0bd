/* GROUP BY, with ROLLUP, CUBE and GROUPING SETS multiplied out into one list of sets. */
#include "sql/grammar.h"

#include "sql/node.h"
#include "sql/unsupported.h"

enum {
    MOST_SETS = 4096,        /* as in PostgreSQL */
    MOST_KEYS_IN_SETS = 1664 /* as many as a row of PostgreSQL's has columns */
};

typedef struct Sets {
    AstGroupingSet *items;
    size_t count;
} Sets;

static bool check_size(Parser *parser, const AstExprs *keys, size_t set_count)
{
    if (set_count > MOST_SETS) {
        error_at(parser->error, parser_place(parser), SQLSTATE_TOO_COMPLEX,
                 "GROUP BY makes more than %d grouping sets", MOST_SETS);
        return parser_hint(parser, "each item of a CUBE doubles them; list those that are needed "
                                   "in GROUPING SETS");
    }
    if (keys->count > MOST_KEYS_IN_SETS) {
        error_at(parser->error, parser_place(parser), SQLSTATE_TOO_COMPLEX,
                 "grouping sets name at most %d expressions", MOST_KEYS_IN_SETS);
        return parser_hint(parser,
                           "name what all sets share once: GROUP BY a, GROUPING SETS (...)");
    }
    return true;
}

static bool add_position(Parser *parser, AstGroupingSet *set, size_t position)
{
    return arena_append(parser->arena, &set->items, &set->count, &position, sizeof position);
}

static bool add_positions(Parser *parser, AstGroupingSet *set, AstGroupingSet more)
{
    for (size_t i = 0; i < more.count; i++) {
        if (!add_position(parser, set, more.items[i])) {
            return false;
        }
    }
    return true;
}

static bool add_set(Parser *parser, Sets *sets, AstGroupingSet set)
{
    return arena_append(parser->arena, &sets->items, &sets->count, &set, sizeof set);
}

/* (a, b) stands for a and b. */
static bool add_key(Parser *parser, AstExprs *keys, AstGroupingSet *set, AstExpr *key)
{
    if (key == NULL) {
        return false;
    }
    if (key->kind != AST_ROW || key->operands.count < 2) {
        return add_position(parser, set, keys->count) && node_append(parser, keys, key);
    }
    for (size_t i = 0; i < key->operands.count; i++) {
        if (!add_key(parser, keys, set, key->operands.items[i])) {
            return false;
        }
    }
    return true;
}

/* The list of a ROLLUP or a CUBE, each item as a set. */
static bool parse_units(Parser *parser, AstExprs *keys, Sets *units)
{
    do {
        AstGroupingSet unit = {0};
        if (!add_key(parser, keys, &unit, parse_expression(parser)) ||
            !add_set(parser, units, unit)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

static bool parse_rollup(Parser *parser, AstExprs *keys, Sets *sets)
{
    Sets units = {0};
    if (!parse_units(parser, keys, &units) ||
        !check_size(parser, keys, sets->count + units.count + 1)) {
        return false;
    }
    AstGroupingSet prefix = {0};
    for (size_t i = 0; i < units.count; i++) {
        if (!add_positions(parser, &prefix, units.items[i])) {
            return false;
        }
    }
    for (size_t i = units.count; i > 0; i--) {
        if (!add_set(parser, sets, prefix)) {
            return false;
        }
        prefix.count -= units.items[i - 1].count;
    }
    return add_set(parser, sets, prefix);
}

static bool parse_cube(Parser *parser, AstExprs *keys, Sets *sets)
{
    Sets units = {0};
    if (!parse_units(parser, keys, &units)) {
        return false;
    }
    size_t subset_count = 1;
    for (size_t i = 0; i < units.count && subset_count <= MOST_SETS; i++) {
        subset_count *= 2;
    }
    if (!check_size(parser, keys, sets->count + subset_count)) {
        return false;
    }
    for (size_t left_out = 0; left_out < subset_count; left_out++) {
        AstGroupingSet set = {0};
        for (size_t i = 0; i < units.count; i++) {
            size_t bit = subset_count >> (i + 1);
            if ((left_out & bit) == 0 && !add_positions(parser, &set, units.items[i])) {
                return false;
            }
        }
        if (!add_set(parser, sets, set)) {
            return false;
        }
    }
    return true;
}

static bool parse_element(Parser *parser, AstExprs *keys, Sets *sets);

static bool parse_listed_sets(Parser *parser, AstExprs *keys, Sets *sets)
{
    if (!parser_expect(parser, "(") || !parser_descend(parser)) {
        return false;
    }
    do {
        if (!parse_element(parser, keys, sets) || !check_size(parser, keys, sets->count)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    parser->depth--;
    return parser_end_list(parser);
}

/* Adds the element's sets to `sets`. */
static bool parse_element(Parser *parser, AstExprs *keys, Sets *sets)
{
    if (parser_accept(parser, "ROLLUP (")) {
        return parse_rollup(parser, keys, sets);
    }
    if (parser_accept(parser, "CUBE (")) {
        return parse_cube(parser, keys, sets);
    }
    if (parser_accept(parser, "GROUPING SETS")) {
        return parse_listed_sets(parser, keys, sets);
    }
    AstGroupingSet set = {0};
    return (parser_accept(parser, "( )") ||
            add_key(parser, keys, &set, parse_expression(parser))) &&
           add_set(parser, sets, set);
}

/* Replaces `sets` by the union of each of them with each of `factor`. */
static bool multiply(Parser *parser, const AstExprs *keys, Sets *sets, Sets factor)
{
    if (!check_size(parser, keys, sets->count * factor.count)) {
        return false;
    }
    Sets product = {0};
    for (size_t i = 0; i < sets->count * factor.count; i++) {
        AstGroupingSet set = {0};
        if (!add_positions(parser, &set, sets->items[i / factor.count]) ||
            !add_positions(parser, &set, factor.items[i % factor.count]) ||
            !add_set(parser, &product, set)) {
            return false;
        }
    }
    *sets = product;
    return true;
}

static bool visit_keys(Parser *parser, const AstExprs *keys, size_t first, KeyVisitor visitor)
{
    for (size_t i = first; visitor.visit != NULL && i < keys->count; i++) {
        if (!visitor.visit(parser, keys->items[i], visitor.context)) {
            return false;
        }
    }
    return true;
}

/* Elements of one set are gathered in `shared`, so that a long list multiplies only once. */
static bool parse_elements(Parser *parser, AstSelect *select, KeyVisitor visitor)
{
    static const char *const set_syntax[] = {"ROLLUP (", "CUBE (", "GROUPING SETS", "( )", NULL};
    AstExprs *keys = &select->group_by;
    AstGroupingSet empty = {0};
    AstGroupingSet shared = {0};
    Sets varying = {&empty, 1};
    bool has_sets = false;
    do {
        has_sets = has_sets || parser_at_any(parser, set_syntax);
        Sets element = {0};
        size_t first = keys->count;
        if (!parse_element(parser, keys, &element) || !visit_keys(parser, keys, first, visitor)) {
            return false;
        }
        if (element.count == 1 ? !add_positions(parser, &shared, element.items[0])
                               : !multiply(parser, keys, &varying, element)) {
            return false;
        }
    } while (parser_accept(parser, ","));

    if (!has_sets) {
        return true;
    }
    Sets sets = {&shared, 1};
    if (!multiply(parser, keys, &sets, varying)) {
        return false;
    }
    select->sets = sets.items;
    select->set_count = sets.count;
    return true;
}

bool parse_group_keys(Parser *parser, AstSelect *select, KeyVisitor visitor)
{
    return parser_expect(parser, "BY") && refuse_unsupported(parser, AT_GROUP_BY) &&
           parse_elements(parser, select, visitor);
}

bool parse_group_by(Parser *parser, AstSelect *select)
{
    return !parser_accept(parser, "GROUP") || parse_group_keys(parser, select, (KeyVisitor){0});
}
