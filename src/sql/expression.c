/* Operators, by precedence climbing. */
#include "sql/grammar.h"

#include "sql/node.h"
#include "sql/parser.h"
#include "sql/unsupported.h"

/* PostgreSQL's, from the loosest to the tightest. */
typedef enum Precedence {
    PRECEDENCE_NONE,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_IS,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_MEMBERSHIP, /* BETWEEN, IN, LIKE */
    PRECEDENCE_OTHER,      /* || and any symbol that is not listed */
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_POWER,
    PRECEDENCE_ZONE,
    PRECEDENCE_SIGN,
    PRECEDENCE_CAST,
} Precedence;

typedef struct Infix Infix;

/* An operator that has just been taken, with what stood before it. */
typedef struct Operation {
    const Infix *infix;
    Token token;
    Place place;
    AstExpr *left;
} Operation;

struct Infix {
    const char *phrase;
    Precedence precedence;
    AstExpr *(*parse_rest)(Parser *parser, Operation operation);
    const char *function;
    bool is_negated;
};

/* Takes only operators that bind more tightly than `floor`. */
static AstExpr *parse_above(Parser *parser, Precedence floor);

static AstExpr *add_right_operand(Parser *parser, AstExpr *expr, Operation operation)
{
    if (expr == NULL) {
        return NULL;
    }
    return node_add(parser, expr, parse_above(parser, operation.infix->precedence));
}

static AstExpr *operator_call(Parser *parser, const char *function, Place place, AstExpr *first)
{
    AstExpr *call = function == NULL ? NULL : node_operator(parser, AST_CALL, place, first);
    if (call != NULL) {
        call->text = function;
    }
    return call;
}

static AstExpr *parse_binary(Parser *parser, Operation operation)
{
    const char *function = operation.infix->function;
    if (function == NULL) {
        function = token_text(operation.token, parser->arena, parser->error);
    }
    AstExpr *call = operator_call(parser, function, operation.place, operation.left);
    return add_right_operand(parser, call, operation);
}

static AstExpr *parse_logical(Parser *parser, Operation operation)
{
    AstExprKind kind = operation.infix->precedence == PRECEDENCE_OR ? AST_OR : AST_AND;
    AstExpr *expr = node_operator(parser, kind, operation.place, operation.left);
    do {
        expr = add_right_operand(parser, expr, operation);
    } while (expr != NULL && parser_accept(parser, operation.infix->phrase));
    return expr;
}

static AstExpr *parse_null_test(Parser *parser, Operation operation)
{
    return node_operator(parser, AST_IS_NULL, operation.place, operation.left);
}

static AstExpr *negated_if(Parser *parser, bool is_negated, AstExpr *expr)
{
    return is_negated && expr != NULL ? node_operator(parser, AST_NOT, expr->place, expr) : expr;
}

static AstExpr *parse_is(Parser *parser, Operation operation)
{
    bool has_not = parser_accept(parser, "NOT");
    if (parser_accept(parser, "NULL") || parser_accept(parser, "UNKNOWN")) {
        return negated_if(parser, has_not, parse_null_test(parser, operation));
    }
    AstExpr *distinct = node_operator(parser, AST_DISTINCT, operation.place, operation.left);
    if (parser_at(parser, "TRUE") || parser_at(parser, "FALSE")) {
        return negated_if(parser, !has_not, node_add(parser, distinct, parse_operand(parser)));
    }
    if (!parser_at(parser, "DISTINCT")) {
        parser_expected(parser, "NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
        parser_hint(parser, "compare values with = or <>");
        return NULL;
    }
    if (!parser_expect(parser, "DISTINCT FROM")) {
        return NULL;
    }
    return negated_if(parser, has_not, add_right_operand(parser, distinct, operation));
}

/* The two sides share their operands. The survey bounds what nesting that can cost a reader. */
static AstExpr *in_either_order(Parser *parser, AstExpr *between)
{
    AstExpr **operands = between->operands.items;
    AstExpr *reversed = node_operator(parser, AST_BETWEEN, between->place, operands[0]);
    reversed = node_add(parser, node_add(parser, reversed, operands[2]), operands[1]);
    return node_add(parser, node_operator(parser, AST_OR, between->place, between), reversed);
}

static AstExpr *parse_between(Parser *parser, Operation operation)
{
    bool is_symmetric = !parser_accept(parser, "ASYMMETRIC") && parser_accept(parser, "SYMMETRIC");
    AstExpr *between = node_operator(parser, AST_BETWEEN, operation.place, operation.left);
    if (add_right_operand(parser, between, operation) == NULL || !parser_expect(parser, "AND") ||
        add_right_operand(parser, between, operation) == NULL) {
        parser_hint(parser, "the form is: value BETWEEN low AND high");
        return NULL;
    }
    return is_symmetric ? in_either_order(parser, between) : between;
}

static AstExpr *parse_in(Parser *parser, Operation operation)
{
    AstExpr *in = node_operator(parser, AST_IN, operation.place, operation.left);
    if (in == NULL || !parser_expect(parser, "(") || !refuse_subquery(parser) ||
        !parse_expression_list(parser, &in->operands) || !parser_end_list(parser)) {
        parser_hint(parser, "the form is: value IN (1, 2, 3)");
        return NULL;
    }
    return in;
}

static AstExpr *parse_like(Parser *parser, Operation operation)
{
    AstExpr *call = parse_binary(parser, operation);
    if (call != NULL && parser_accept(parser, "ESCAPE")) {
        return add_right_operand(parser, call, operation);
    }
    return call;
}

static AstExpr *parse_zone(Parser *parser, Operation operation)
{
    AstExpr *call = node_leaf(parser, AST_CALL, operation.place, "timezone");
    return node_add(parser, add_right_operand(parser, call, operation), operation.left);
}

static AstExpr *parse_cast_suffix(Parser *parser, Operation operation)
{
    Type type;
    if (!parse_type(parser, &type)) {
        return NULL;
    }
    return node_cast(parser, operation.place, operation.left, type);
}

static const Infix infixes[] = {
    {"OR", PRECEDENCE_OR, parse_logical, NULL, false},
    {"AND", PRECEDENCE_AND, parse_logical, NULL, false},
    {"IS", PRECEDENCE_IS, parse_is, NULL, false},
    {"ISNULL", PRECEDENCE_IS, parse_null_test, NULL, false},
    {"NOTNULL", PRECEDENCE_IS, parse_null_test, NULL, true},
    {"=", PRECEDENCE_COMPARISON, parse_binary, "=", false},
    {"<>", PRECEDENCE_COMPARISON, parse_binary, "<>", false},
    {"!=", PRECEDENCE_COMPARISON, parse_binary, "<>", false},
    {"<", PRECEDENCE_COMPARISON, parse_binary, "<", false},
    {"<=", PRECEDENCE_COMPARISON, parse_binary, "<=", false},
    {">", PRECEDENCE_COMPARISON, parse_binary, ">", false},
    {">=", PRECEDENCE_COMPARISON, parse_binary, ">=", false},
    {"BETWEEN", PRECEDENCE_MEMBERSHIP, parse_between, NULL, false},
    {"NOT BETWEEN", PRECEDENCE_MEMBERSHIP, parse_between, NULL, true},
    {"IN", PRECEDENCE_MEMBERSHIP, parse_in, NULL, false},
    {"NOT IN", PRECEDENCE_MEMBERSHIP, parse_in, NULL, true},
    {"LIKE", PRECEDENCE_MEMBERSHIP, parse_like, "like", false},
    {"NOT LIKE", PRECEDENCE_MEMBERSHIP, parse_like, "like", true},
    {"ILIKE", PRECEDENCE_MEMBERSHIP, parse_like, "ilike", false},
    {"NOT ILIKE", PRECEDENCE_MEMBERSHIP, parse_like, "ilike", true},
    {"+", PRECEDENCE_SUM, parse_binary, "+", false},
    {"-", PRECEDENCE_SUM, parse_binary, "-", false},
    {"*", PRECEDENCE_PRODUCT, parse_binary, "*", false},
    {"/", PRECEDENCE_PRODUCT, parse_binary, "/", false},
    {"%", PRECEDENCE_PRODUCT, parse_binary, "%", false},
    {"^", PRECEDENCE_POWER, parse_binary, "^", false},
    {"AT TIME ZONE", PRECEDENCE_ZONE, parse_zone, NULL, false},
    {"::", PRECEDENCE_CAST, parse_cast_suffix, NULL, false},
};

static const Infix other_operator = {NULL, PRECEDENCE_OTHER, parse_binary, NULL, false};
static const Infix no_operator = {NULL, PRECEDENCE_NONE, NULL, NULL, false};

static const Infix *infix_at(const Parser *parser)
{
    for (size_t i = 0; i < sizeof infixes / sizeof infixes[0]; i++) {
        if (parser_at(parser, infixes[i].phrase)) {
            return &infixes[i];
        }
    }
    return parser->token.kind == TOKEN_OPERATOR ? &other_operator : &no_operator;
}

static AstExpr *parse_operation(Parser *parser, const Infix *infix, AstExpr *left)
{
    Operation operation = {infix, parser->token, parser_place(parser), left};
    if (infix->phrase == NULL) {
        parser_advance(parser);
    } else {
        parser_accept(parser, infix->phrase);
    }
    AstExpr *expr = negated_if(parser, infix->is_negated, infix->parse_rest(parser, operation));
    if (expr != NULL && infix->precedence == PRECEDENCE_COMPARISON &&
        infix_at(parser)->precedence == PRECEDENCE_COMPARISON) {
        parser_fail(parser, "comparisons cannot be chained", "write a < b AND b < c");
        return NULL;
    }
    return expr;
}

/* The sign joins the number, because -9223372036854775808 is a BIGINT and its negation is not. */
static AstExpr *negative_of(Parser *parser, Place place, AstExpr *operand)
{
    if (operand == NULL || operand->kind != AST_NUMBER) {
        return operator_call(parser, "-", place, operand);
    }
    const char *text = operand->text;
    operand->text = text[0] == '-' ? text + 1 : arena_format(parser->arena, "-%s", text);
    operand->place = place;
    return operand->text == NULL ? NULL : operand;
}

static AstExpr *parse_prefixed(Parser *parser)
{
    static const char *const other_prefixes[] = {"~", "@", "|/", "||/", NULL};
    Place place = parser_place(parser);
    if (parser_accept(parser, "NOT")) {
        return node_operator(parser, AST_NOT, place, parse_above(parser, PRECEDENCE_NOT));
    }
    if (parser_accept(parser, "-")) {
        return negative_of(parser, place, parse_above(parser, PRECEDENCE_SIGN));
    }
    if (parser_accept(parser, "+")) {
        return operator_call(parser, "+", place, parse_above(parser, PRECEDENCE_SIGN));
    }
    if (!parser_at_any(parser, other_prefixes)) {
        return parse_operand(parser);
    }
    AstName symbol;
    if (!parser_take(parser, &symbol)) {
        return NULL;
    }
    return operator_call(parser, symbol.text, place, parse_above(parser, PRECEDENCE_OTHER));
}

static bool check_operator(Parser *parser)
{
    if (parser_at(parser, "==")) {
        return parser_fail(parser, "SQL has no == operator", "compare with a single =");
    }
    if (parser_at(parser, "&&")) {
        return parser_fail(parser, "&& does not join conditions in SQL", "write AND");
    }
    return parser_at_window(parser) || refuse_unsupported(parser, AT_OPERATOR);
}

static AstExpr *parse_chain(Parser *parser, Precedence floor)
{
    AstExpr *expr = parse_prefixed(parser);
    for (size_t length = 1; expr != NULL && check_operator(parser); length++) {
        const Infix *infix = infix_at(parser);
        if (infix->precedence <= floor) {
            return expr;
        }
        if (length == SQL_MAX_DEPTH) {
            parser_too_deep(parser->error, parser_place(parser));
            return NULL;
        }
        expr = parse_operation(parser, infix, expr);
    }
    return NULL;
}

static AstExpr *parse_above(Parser *parser, Precedence floor)
{
    if (!parser_descend(parser)) {
        return NULL;
    }
    AstExpr *expr = parse_chain(parser, floor);
    parser->depth--;
    return expr;
}

AstExpr *parse_expression(Parser *parser)
{
    return parse_above(parser, PRECEDENCE_NONE);
}

AstExpr *parse_expression_before_in(Parser *parser)
{
    return parse_above(parser, PRECEDENCE_MEMBERSHIP);
}

bool parse_expression_list(Parser *parser, AstExprs *list)
{
    do {
        if (!node_append(parser, list, parse_expression(parser))) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return true;
}
