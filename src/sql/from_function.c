/*
 * Functions in FROM:
 *
 *   TICK(size)
 *   TUMBLE(input, time, size [, zone])
 *   HOP(input, time, slide, size [, zone])
 *   SESSION(input [PARTITION BY list], time, gap)
 *   name(arguments) [WITH ORDINALITY]
 */
#include "sql/grammar.h"

#include "sql/node.h"

/* `parse_arguments` reads what stands between the parentheses. */
typedef struct Form {
    const char *opening;
    AstFromKind kind;
    bool (*parse_arguments)(Parser *parser, AstFrom *from);
    const char *hint;
} Form;

static bool parse_input(Parser *parser, AstFrom *from)
{
    from->left = parse_windowed_input(parser);
    return from->left != NULL;
}

static bool parse_time(Parser *parser, AstFrom *from)
{
    from->time = parser_expect(parser, ",") ? parse_expression(parser) : NULL;
    return from->time != NULL;
}

static bool parse_length(Parser *parser, AstDuration *length)
{
    return parser_expect(parser, ",") && parse_positive_duration(parser, length);
}

static bool parse_zone(Parser *parser, AstFrom *from)
{
    if (!parser_accept(parser, ",")) {
        return true;
    }
    from->zone = parse_expression(parser);
    return from->zone != NULL;
}

static bool parse_tick(Parser *parser, AstFrom *from)
{
    return parse_positive_duration(parser, &from->size);
}

static bool parse_tumble(Parser *parser, AstFrom *from)
{
    if (!parse_input(parser, from) || !parse_time(parser, from) ||
        !parse_length(parser, &from->size)) {
        return false;
    }
    from->slide = from->size;
    return parse_zone(parser, from);
}

static bool parse_hop(Parser *parser, AstFrom *from)
{
    return parse_input(parser, from) && parse_time(parser, from) &&
           parse_length(parser, &from->slide) && parse_length(parser, &from->size) &&
           parse_zone(parser, from);
}

static bool add_partition_key(Parser *parser, AstFrom *from, AstExpr *key)
{
    if (key == NULL || key->kind != AST_ROW) {
        return node_append(parser, &from->partition, key);
    }
    for (size_t i = 0; i < key->operands.count; i++) {
        if (!node_append(parser, &from->partition, key->operands.items[i])) {
            return false;
        }
    }
    return true;
}

/* Commas part the keys and the arguments alike, so the time is whatever comes before the gap. */
static bool parse_keys_and_time(Parser *parser, AstFrom *from)
{
    static const char *const gaps[] = {", number", ", - number", ", string", ", INTERVAL string",
                                       NULL};
    from->time = parse_expression(parser);
    do {
        if (!add_partition_key(parser, from, from->time) || !parse_time(parser, from)) {
            return false;
        }
    } while (!parser_at_any(parser, gaps));
    return true;
}

static bool parse_session(Parser *parser, AstFrom *from)
{
    if (!parse_input(parser, from)) {
        return false;
    }
    bool has_time = parser_accept(parser, "PARTITION BY") ? parse_keys_and_time(parser, from)
                                                          : parse_time(parser, from);
    return has_time && parse_length(parser, &from->size);
}

static const Form forms[] = {
    {"TICK (", AST_FROM_TICK, parse_tick, "the form is: TICK(1 SECOND)"},
    {"TUMBLE (", AST_FROM_HOP, parse_tumble, "the form is: TUMBLE(s, ts, size [, 'zone'])"},
    {"HOP (", AST_FROM_HOP, parse_hop, "the form is: HOP(s, ts, slide, size [, 'zone'])"},
    {"SESSION (", AST_FROM_SESSION, parse_session,
     "the form is: SESSION(s [PARTITION BY k], ts, gap)"},
};

static bool parse_plain_call(Parser *parser, AstFrom *from)
{
    from->call = parse_call(parser);
    from->has_ordinality = from->call != NULL && parser_accept(parser, "WITH ORDINALITY");
    return from->call != NULL;
}

AstFrom *parse_from_function(Parser *parser)
{
    AstFrom *from = node_from(parser, AST_FROM_FUNCTION, parser_place(parser));
    if (from == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++) {
        if (parser_accept(parser, forms[i].opening)) {
            from->kind = forms[i].kind;
            if (!forms[i].parse_arguments(parser, from) || !parser_expect(parser, ")")) {
                parser_hint(parser, forms[i].hint);
                return NULL;
            }
            return from;
        }
    }
    return parse_plain_call(parser, from) ? from : NULL;
}
