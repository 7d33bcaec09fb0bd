/*
 * OVER, its frames, and the WINDOW clause:
 *
 *   ([name] [PARTITION BY list] [ORDER BY list] [unit start | unit BETWEEN start AND end])
 *
 * The clause follows most uses of its names, so each use waits in the parser until it is resolved.
 */
#include "sql/grammar.h"

#include <string.h>

#include "sql/node.h"
#include "sql/unsupported.h"

enum {
    MOST_NAMED_WINDOWS = 1000, /* bounds the search for a name */
};

#define OVER_FORM                                                                                  \
    "the form is: OVER (PARTITION BY k ORDER BY ts ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)"

/* What stands after OVER, or after a name in a WINDOW clause. */
struct WrittenWindow {
    AstOver over;
    AstName name; /* in a WINDOW clause */
    AstName base; /* the window that it builds on */
    bool is_bare; /* OVER name, without parentheses */
    bool has_frame;
    WrittenWindow *next;
};

static bool refuse(Parser *parser, Place place, const char *message, const char *hint)
{
    error_at(parser->error, place, SQLSTATE_WINDOWING_ERROR, "%s", message);
    return parser_hint(parser, hint);
}

static AstExpr *parse_offset(Parser *parser)
{
    return parser_at_bare_interval(parser) ? parse_bare_interval(parser) : parse_expression(parser);
}

static bool parse_edge(Parser *parser, bool is_start, AstFrameEdge *edge)
{
    if (parser_at(parser, is_start ? "UNBOUNDED FOLLOWING" : "UNBOUNDED PRECEDING")) {
        return refuse(parser, parser_place(parser),
                      is_start ? "a frame cannot start at UNBOUNDED FOLLOWING"
                               : "a frame cannot end at UNBOUNDED PRECEDING",
                      "the whole partition is BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING");
    }
    if (parser_accept(parser, is_start ? "UNBOUNDED PRECEDING" : "UNBOUNDED FOLLOWING")) {
        edge->kind = AST_UNBOUNDED;
        return true;
    }
    if (parser_accept(parser, "CURRENT ROW")) {
        edge->kind = AST_CURRENT_ROW;
        return true;
    }
    edge->offset = parse_offset(parser);
    if (edge->offset == NULL) {
        return false;
    }
    edge->kind = parser_at(parser, "PRECEDING") ? AST_PRECEDING : AST_FOLLOWING;
    return parser_accept(parser, "PRECEDING") || parser_accept(parser, "FOLLOWING") ||
           parser_expected(parser, "PRECEDING or FOLLOWING");
}

static bool parse_edges(Parser *parser, AstOver *over)
{
    Place place = parser_place(parser);
    bool has_end = parser_accept(parser, "BETWEEN");
    if (!parse_edge(parser, true, &over->start) ||
        (has_end && !(parser_expect(parser, "AND") && parse_edge(parser, false, &over->end)))) {
        return false;
    }
    if (over->end.kind != AST_UNBOUNDED && over->end.kind < over->start.kind) {
        return refuse(parser, place, "this frame ends before it starts",
                      "name both edges, the earlier first: BETWEEN CURRENT ROW AND 1 FOLLOWING");
    }
    if (!parser_accept(parser, "EXCLUDE NO OTHERS") && parser_at(parser, "EXCLUDE")) {
        return report_unsupported(parser, "EXCLUDE in a frame",
                                  "end the frame at 1 PRECEDING, or start it at 1 FOLLOWING");
    }
    return true;
}

static bool parse_frame(Parser *parser, WrittenWindow *window)
{
    if (parser_accept(parser, "ROWS")) {
        window->over.unit = AST_FRAME_ROWS;
    } else if (parser_accept(parser, "GROUPS")) {
        window->over.unit = AST_FRAME_GROUPS;
    } else if (!parser_accept(parser, "RANGE")) {
        return true;
    }
    window->has_frame = true;
    return parse_edges(parser, &window->over);
}

static bool parse_specification(Parser *parser, WrittenWindow *window)
{
    static const char *const keywords[] = {"PARTITION", "ROWS", "RANGE", "GROUPS", NULL};
    AstOver *over = &window->over;
    if (!parser_expect(parser, "(")) {
        return false;
    }
    if (parser_at(parser, "name") && !parser_at_any(parser, keywords) &&
        !parser_take(parser, &window->base)) {
        return false;
    }
    return parse_partition_by(parser, &over->partition) &&
           parse_order_by(parser, &over->order, &over->order_count) &&
           parse_frame(parser, window) && parser_expect(parser, ")");
}

static WrittenWindow *new_window(Parser *parser)
{
    WrittenWindow *window = arena_allocate(parser->arena, sizeof *window);
    if (window != NULL) {
        *window = (WrittenWindow){0};
        window->over = (AstOver){
            .place = parser_place(parser),
            .unit = AST_FRAME_RANGE,
            .start = {.kind = AST_UNBOUNDED},
            .end = {.kind = AST_CURRENT_ROW},
        };
    }
    return window;
}

static bool check_frame(Parser *parser, const AstOver *over)
{
    bool has_offset = over->start.offset != NULL || over->end.offset != NULL;
    if (over->unit == AST_FRAME_RANGE && has_offset && over->order_count != 1) {
        return refuse(parser, over->place, "RANGE with an offset needs exactly one ORDER BY key",
                      "order by the value that the offset measures, or count ROWS");
    }
    if (over->unit == AST_FRAME_GROUPS && over->order_count == 0) {
        return refuse(parser, over->place, "GROUPS needs an ORDER BY",
                      "a group is the rows that tie in the window's ORDER BY");
    }
    return true;
}

static const WrittenWindow *find_window(const WrittenWindow *definitions, const char *name)
{
    const WrittenWindow *window = definitions;
    while (window != NULL && strcmp(window->name.text, name) != 0) {
        window = window->next;
    }
    return window;
}

static bool inherit(Parser *parser, WrittenWindow *window, const WrittenWindow *base)
{
    AstOver *over = &window->over;
    Place place = over->place;
    if (window->is_bare) {
        *over = base->over;
        over->place = place;
        return true;
    }
    if (over->partition.count > 0) {
        return refuse(parser, place, "a window that builds on another cannot have PARTITION BY",
                      "put PARTITION BY in the named window");
    }
    if (over->order_count > 0 && base->over.order_count > 0) {
        return refuse(parser, place, "the named window already has an ORDER BY", "keep one");
    }
    if (base->has_frame) {
        return refuse(parser, place, "a window with a frame cannot be built on",
                      "write OVER name, without parentheses, or move the frame here");
    }
    over->partition = base->over.partition;
    if (over->order_count == 0) {
        over->order = base->over.order;
        over->order_count = base->over.order_count;
    }
    return true;
}

static bool resolve(Parser *parser, WrittenWindow *window, const WrittenWindow *definitions)
{
    if (window->base.text == NULL) {
        return check_frame(parser, &window->over);
    }
    const WrittenWindow *base = find_window(definitions, window->base.text);
    if (base == NULL) {
        error_at(parser->error, window->base.place, SQLSTATE_UNDEFINED_OBJECT,
                 "there is no window called \"%s\"", window->base.text);
        return parser_hint(parser, "define it after HAVING: WINDOW w AS (PARTITION BY k)");
    }
    return inherit(parser, window, base) && check_frame(parser, &window->over);
}

AstOver *parse_over(Parser *parser)
{
    WrittenWindow *window = new_window(parser);
    if (window == NULL) {
        return NULL;
    }
    window->is_bare = parser_at(parser, "name");
    if (window->is_bare ? !parser_take(parser, &window->base)
                        : !parse_specification(parser, window)) {
        parser_hint(parser, OVER_FORM);
        return NULL;
    }
    window->next = parser->unresolved_windows;
    parser->unresolved_windows = window;
    return &window->over;
}

static bool parse_definition(Parser *parser, WrittenWindow **definitions)
{
    const WrittenWindow *earlier_uses = parser->unresolved_windows;
    WrittenWindow *window = new_window(parser);
    if (window == NULL || !parser_take_name(parser, "a name for the window", &window->name)) {
        return false;
    }
    if (find_window(*definitions, window->name.text) != NULL) {
        return refuse(parser, window->name.place, "this window is already defined",
                      "give each window a name of its own");
    }
    if (!parser_expect(parser, "AS") || !parse_specification(parser, window)) {
        return false;
    }
    if (parser->unresolved_windows != earlier_uses) {
        return refuse(parser, parser->unresolved_windows->over.place,
                      "a window's definition cannot call a window function",
                      "compute the inner one in a subquery");
    }
    window->next = *definitions;
    *definitions = window;
    return resolve(parser, window, window->next);
}

bool parse_window_clause(Parser *parser, WrittenWindow **definitions)
{
    if (!parser_accept(parser, "WINDOW")) {
        return true;
    }
    size_t count = 0;
    do {
        if (++count > MOST_NAMED_WINDOWS) {
            error_at(parser->error, parser_place(parser), SQLSTATE_TOO_COMPLEX,
                     "a WINDOW clause names at most %d windows", MOST_NAMED_WINDOWS);
            return parser_hint(parser, "write the others in place, after OVER");
        }
        if (!parse_definition(parser, definitions)) {
            return parser_hint(parser, "the form is: WINDOW w AS (PARTITION BY k ORDER BY ts)");
        }
    } while (parser_accept(parser, ","));
    return true;
}

bool resolve_windows(Parser *parser, const WrittenWindow *mark, const WrittenWindow *definitions)
{
    while (parser->unresolved_windows != mark) {
        WrittenWindow *window = parser->unresolved_windows;
        if (!resolve(parser, window, definitions)) {
            return false;
        }
        parser->unresolved_windows = window->next;
    }
    return true;
}
