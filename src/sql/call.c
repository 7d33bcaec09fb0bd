/* Function calls, and the standard's spellings with keywords, which become calls too. */
#include "sql/grammar.h"

#include "sql/keywords.h"
#include "sql/node.h"
#include "sql/qualified.h"
#include "sql/unsupported.h"

/* `parse_arguments` reads what stands between the parentheses. */
typedef struct Form {
    const char *name;
    bool (*parse_arguments)(Parser *parser, AstExpr *call);
    const char *hint;
} Form;

static bool parse_argument(Parser *parser, AstExpr *call)
{
    return node_append(parser, &call->operands, parse_expression(parser));
}

static bool parse_more_arguments(Parser *parser, AstExpr *call)
{
    return !parser_accept(parser, ",") || parse_expression_list(parser, &call->operands);
}

static bool parse_plain_arguments(Parser *parser, AstExpr *call)
{
    call->has_star = parser_accept(parser, "*");
    if (call->has_star || parser_at(parser, ")")) {
        return true;
    }
    call->is_distinct = !parser_accept(parser, "ALL") && parser_accept(parser, "DISTINCT");
    return parse_expression_list(parser, &call->operands) &&
           refuse_unsupported(parser, AT_CALL_END) &&
           parse_order_by(parser, &call->order, &call->order_count);
}

static bool parse_cast_arguments(Parser *parser, AstExpr *call)
{
    call->kind = AST_CAST;
    call->text = NULL;
    return parse_argument(parser, call) && parser_expect(parser, "AS") &&
           parse_cast_type(parser, &call->type);
}

static bool parse_extract_arguments(Parser *parser, AstExpr *call)
{
    if (!parser_at(parser, "name") && !parser_at(parser, "string")) {
        return parser_expected(parser, "a field such as HOUR");
    }
    AstName field;
    return parser_take(parser, &field) &&
           node_append(parser, &call->operands,
                       node_leaf(parser, AST_STRING, field.place, field.text)) &&
           parser_expect(parser, "FROM") && parse_argument(parser, call);
}

static bool parse_position_arguments(Parser *parser, AstExpr *call)
{
    call->label = call->text;
    call->text = "strpos";
    AstExpr *part = parse_expression_before_in(parser);
    return part != NULL && parser_expect(parser, "IN") && parse_argument(parser, call) &&
           node_append(parser, &call->operands, part);
}

static bool parse_substring_arguments(Parser *parser, AstExpr *call)
{
    if (!parse_argument(parser, call)) {
        return false;
    }
    if (parser_accept(parser, "FROM")) {
        return parse_argument(parser, call) &&
               (!parser_accept(parser, "FOR") || parse_argument(parser, call));
    }
    if (parser_accept(parser, "SIMILAR")) {
        return parse_argument(parser, call) && parser_expect(parser, "ESCAPE") &&
               parse_argument(parser, call);
    }
    if (!parser_accept(parser, "FOR")) {
        return parse_more_arguments(parser, call);
    }
    AstExpr *count = parse_expression(parser);
    if (count == NULL) {
        return false;
    }
    AstExpr *start = parser_accept(parser, "FROM")
                         ? parse_expression(parser)
                         : node_leaf(parser, AST_NUMBER, call->place, "1");
    return node_append(parser, &call->operands, start) &&
           node_append(parser, &call->operands, count);
}

static bool parse_overlay_arguments(Parser *parser, AstExpr *call)
{
    if (!parse_argument(parser, call)) {
        return false;
    }
    if (!parser_accept(parser, "PLACING")) {
        return parse_more_arguments(parser, call);
    }
    return parse_argument(parser, call) && parser_expect(parser, "FROM") &&
           parse_argument(parser, call) &&
           (!parser_accept(parser, "FOR") || parse_argument(parser, call));
}

static const char *parse_trimmed_side(Parser *parser)
{
    if (parser_accept(parser, "LEADING")) {
        return "ltrim";
    }
    if (parser_accept(parser, "TRAILING")) {
        return "rtrim";
    }
    parser_accept(parser, "BOTH");
    return "btrim";
}

static bool parse_trim_arguments(Parser *parser, AstExpr *call)
{
    call->text = parse_trimmed_side(parser);
    if (parser_accept(parser, "FROM")) {
        return parse_expression_list(parser, &call->operands);
    }
    AstExpr *first = parse_expression(parser);
    if (first == NULL) {
        return false;
    }
    if (parser_accept(parser, "FROM")) {
        return parse_argument(parser, call) && node_append(parser, &call->operands, first);
    }
    return node_append(parser, &call->operands, first) && parse_more_arguments(parser, call);
}

/* Named arguments go to their positions, and zeros fill those before them. */
static bool parse_interval_arguments(Parser *parser, AstExpr *call)
{
    static const char *const names[] = {"YEARS =>", "MONTHS =>", "WEEKS =>", "DAYS =>",
                                        "HOURS =>", "MINS =>",   "SECS =>"};
    enum {
        COUNT = sizeof names / sizeof names[0]
    };
    AstExpr *named[COUNT] = {0};
    size_t end = 0;
    for (bool has_more = !parser_at(parser, ")"); has_more; has_more = parser_accept(parser, ",")) {
        if (end == 0 && !parser_at(parser, "name =>")) {
            if (!parse_argument(parser, call)) {
                return false;
            }
            continue;
        }
        size_t i = call->operands.count;
        while (i < COUNT && (named[i] != NULL || !parser_accept(parser, names[i]))) {
            i++;
        }
        if (i >= COUNT) {
            return parser_expected(parser, "the name of an argument that has no value yet");
        }
        named[i] = parse_expression(parser);
        if (named[i] == NULL) {
            return false;
        }
        end = i < end ? end : i + 1;
    }
    for (size_t i = call->operands.count; i < end; i++) {
        AstExpr *value =
            named[i] != NULL ? named[i] : node_leaf(parser, AST_NUMBER, call->place, "0");
        if (!node_append(parser, &call->operands, value)) {
            return false;
        }
    }
    return true;
}

static const Form *form_of(Token name)
{
    static const Form plain = {NULL, parse_plain_arguments, "the form is: function(a, b)"};
    static const Form forms[] = {
        {"CAST", parse_cast_arguments, "the form is: CAST(value AS type)"},
        {"EXTRACT", parse_extract_arguments, "the form is: EXTRACT(HOUR FROM value)"},
        {"MAKE_INTERVAL", parse_interval_arguments,
         "the form is: make_interval(days => 3), with years, months, weeks, days, hours, mins or "
         "secs"},
        {"OVERLAY", parse_overlay_arguments,
         "the form is: OVERLAY(text PLACING part FROM start [FOR count])"},
        {"POSITION", parse_position_arguments, "the form is: POSITION(part IN text)"},
        {"SUBSTRING", parse_substring_arguments,
         "the form is: SUBSTRING(text FROM start [FOR count])"},
        {"TRIM", parse_trim_arguments,
         "the form is: TRIM([LEADING | TRAILING | BOTH] [characters] FROM text)"},
    };
    for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++) {
        if (token_is(name, forms[i].name)) {
            return &forms[i];
        }
    }
    return &plain;
}

/*
 * The type in which a keyword such as CURRENT_DATE tells the time; TYPE_UNKNOWN for other tokens.
 */
static TypeKind clock_type_of(Token token)
{
    if (token_is(token, "CURRENT_TIMESTAMP")) {
        return TYPE_TIMESTAMPTZ;
    }
    if (token_is(token, "LOCALTIMESTAMP")) {
        return TYPE_TIMESTAMP;
    }
    return token_is(token, "CURRENT_DATE") ? TYPE_DATE : TYPE_UNKNOWN;
}

static AstExpr *parse_clock(Parser *parser)
{
    TypeKind kind = clock_type_of(parser->token);
    AstName keyword;
    if (!parser_take(parser, &keyword)) {
        return NULL;
    }
    if (parser_at(parser, "( number")) {
        report_unsupported(parser, "a precision for the current time", "use date_trunc");
        return NULL;
    }
    AstExpr *expr = node_leaf(parser, AST_CALL, keyword.place, "now");
    if (kind != TYPE_TIMESTAMPTZ) {
        expr = node_cast(parser, keyword.place, expr, type_of(kind));
    }
    if (expr != NULL) {
        expr->label = keyword.text;
    }
    return expr;
}

static bool parse_within_group(Parser *parser, AstExpr *call)
{
    if (!parser_at(parser, "WITHIN GROUP")) {
        return true;
    }
    if (call->is_distinct || call->order_count > 0) {
        return parser_fail(parser, "WITHIN GROUP cannot follow DISTINCT or another ORDER BY",
                           "keep one of them");
    }
    call->is_within_group = true;
    if (!parser_expect(parser, "WITHIN GROUP (") ||
        !(parser_at(parser, "ORDER") || parser_expected(parser, "ORDER BY")) ||
        !parse_order_by(parser, &call->order, &call->order_count) || !parser_end_list(parser)) {
        return parser_hint(parser, "the form is: percentile_cont(0.5) WITHIN GROUP (ORDER BY v)");
    }
    return true;
}

static bool parse_filter(Parser *parser, AstExpr *call)
{
    if (!parser_accept(parser, "FILTER (")) {
        return true;
    }
    call->filter = parser_expect(parser, "WHERE") ? parse_expression(parser) : NULL;
    if (call->filter == NULL || !parser_expect(parser, ")")) {
        return parser_hint(parser, "the form is: count(*) FILTER (WHERE condition)");
    }
    return true;
}

static bool parse_call_clauses(Parser *parser, AstExpr *call)
{
    if (!parse_within_group(parser, call) || !parse_filter(parser, call) ||
        !refuse_unsupported(parser, AT_CALL_END)) {
        return false;
    }
    if (!parser_accept(parser, "OVER")) {
        return true;
    }
    call->over = parse_over(parser);
    return call->over != NULL;
}

bool parser_at_call(const Parser *parser)
{
    static const char *const calls[] = {"CAST (", "LEFT (", "RIGHT (", NULL};
    return clock_type_of(parser->token) != TYPE_UNKNOWN || parser_at_any(parser, calls) ||
           parser_at_session_value(parser) ||
           (token_is(parser->next, "(") && token_is_name(parser->token));
}

AstExpr *parse_call(Parser *parser)
{
    if (clock_type_of(parser->token) != TYPE_UNKNOWN) {
        return parse_clock(parser);
    }
    if (parser_at_session_value(parser)) {
        return parse_session_value(parser);
    }
    AstQueryKind kind;
    if (parser_at_to_stream(parser, &kind)) {
        parser_fail(parser, "ISTREAM, DSTREAM and RSTREAM apply to a whole query, not to a value",
                    "write SELECT ISTREAM(a, b) FROM s, or ISTREAM(SELECT a, b FROM s)");
        return NULL;
    }
    const Form *form = form_of(parser->token);
    AstName name;
    if (!parser_take(parser, &name)) {
        return NULL;
    }
    AstExpr *call = node_leaf(parser, AST_CALL, name.place, name.text);
    if (call == NULL || !parser_expect(parser, "(") || !form->parse_arguments(parser, call) ||
        !parser_expect(parser, ")")) {
        parser_hint(parser, form->hint);
        return NULL;
    }
    return form->name != NULL || parse_call_clauses(parser, call) ? call : NULL;
}
