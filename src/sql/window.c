/*
 * CQL's windows:
 *
 *   [NOW]
 *   [[PARTITION BY list] RANGE d [INCLUSIVE] [SLIDE d]]
 *   [[PARTITION BY list] ROWS n [SLIDE m] [RANGE d [INCLUSIVE]]]
 */
#include "sql/grammar.h"

static bool parse_row_count(Parser *parser, int64_t least, int64_t *count)
{
    if (!parser_take_integer(parser, "a number of rows", least, LONGEST_LENGTH, count)) {
        return false;
    }
    return !token_is_time_unit(parser->token) ||
           parser_fail(parser, "ROWS and its SLIDE count rows, not time",
                       "for a window of time, write [RANGE 1 HOUR SLIDE 1 MINUTE]");
}

static bool parse_rows(Parser *parser, AstWindow *window)
{
    if (parser_accept(parser, "UNBOUNDED")) {
        return true;
    }
    window->has_rows = true;
    return parse_row_count(parser, 0, &window->rows) &&
           (!parser_accept(parser, "SLIDE") || parse_row_count(parser, 1, &window->row_slide));
}

static bool parse_range(Parser *parser, AstWindow *window)
{
    if (!parse_duration(parser, &window->range)) {
        return false;
    }
    window->is_inclusive = parser_accept(parser, "INCLUSIVE");
    if (window->has_rows && parser_at(parser, "SLIDE")) {
        return parser_fail(parser, "a window with ROWS cannot slide by time",
                           "to slide by rows, write [ROWS 10 SLIDE 5 RANGE 1 HOUR]");
    }
    return !parser_accept(parser, "SLIDE") || parse_positive_duration(parser, &window->slide);
}

static bool parse_extent(Parser *parser, AstWindow *window)
{
    Place place = parser_place(parser);
    if (parser_accept(parser, "NOW")) {
        window->range = (AstDuration){.kind = AST_DURATION_TICKS, .place = place};
        return true;
    }
    if (!parser_at(parser, "ROWS") && !parser_at(parser, "RANGE")) {
        return parser_expected(parser, "RANGE, ROWS or NOW");
    }
    if (parser_accept(parser, "ROWS") && !parse_rows(parser, window)) {
        return false;
    }
    return !parser_accept(parser, "RANGE") || parse_range(parser, window);
}

bool parse_partition_by(Parser *parser, AstExprs *keys)
{
    return !parser_accept(parser, "PARTITION") ||
           (parser_expect(parser, "BY") && parse_expression_list(parser, keys));
}

/* Looks far enough to tell a window from a subscript such as a[rows]. */
bool parser_at_window(const Parser *parser)
{
    static const char *const beginnings[] = {
        "[ RANGE number",   "[ RANGE INTERVAL", "[ RANGE UNBOUNDED", "[ ROWS number",
        "[ ROWS UNBOUNDED", "[ NOW ]",          "[ PARTITION BY",    NULL,
    };
    return parser_at_any(parser, beginnings);
}

AstWindow *parse_window(Parser *parser)
{
    AstWindow *window = arena_allocate(parser->arena, sizeof *window);
    if (window == NULL) {
        return NULL;
    }
    *window = (AstWindow){.place = parser_place(parser), .row_slide = 1};
    if (!parser_expect(parser, "[") || !parse_partition_by(parser, &window->partition) ||
        !parse_extent(parser, window) || !parser_expect(parser, "]")) {
        parser_hint(parser, "windows look like [RANGE 1 HOUR], [RANGE 1 HOUR SLIDE 1 MINUTE], "
                            "[ROWS 10], [PARTITION BY k ROWS 1 RANGE 1 DAY] and [NOW]");
        return NULL;
    }
    return window;
}
