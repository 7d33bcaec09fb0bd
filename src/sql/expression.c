/* Operators, by precedence climbing. */
#include "sql/grammar.h"

#include "sql/node.h"
#include "sql/parser.h"
#include "sql/qualified.h"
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
    PRECEDENCE_OVERLAPS,
    PRECEDENCE_SUBSCRIPT,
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

static bool at_quantifier(const Parser *parser)
{
    static const char *const quantifiers[] = {"ANY", "SOME", "ALL", NULL};
    return parser_at_any(parser, quantifiers);
}

/* Turns an operator's call, so far with its left operand, into a test of many values. */
static AstExpr *parse_quantified(Parser *parser, AstExpr *call, Operation operation)
{
    /* The caller negates the whole, and NOT LIKE ANY is NOT (LIKE ALL). */
    call->kind = AST_QUANTIFIED;
    call->is_all = parser_at(parser, "ALL") != operation.infix->is_negated;
    parser_advance(parser);
    if (!parse_query_or_list(parser, call)) {
        parser_hint(parser, "the forms are: a = ANY (SELECT ...) and a = ANY (array)");
        return NULL;
    }
    if (call->operands.count > 2) {
        error_at(parser->error, call->operands.items[2]->place, SQLSTATE_SYNTAX_ERROR,
                 "ANY and ALL take one array or one query, not a list");
        parser_hint(parser, "write ANY (ARRAY[1, 2, 3])");
        return NULL;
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
    if (call != NULL && at_quantifier(parser)) {
        return parse_quantified(parser, call, operation);
    }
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
    if (!parse_query_or_list(parser, in)) {
        parser_hint(parser, "the form is: value IN (1, 2, 3), or value IN (SELECT ...)");
        return NULL;
    }
    if (in->query != NULL) {
        in->kind = AST_QUANTIFIED;
        in->text = "=";
    }
    return in;
}

static AstExpr *add_escape(Parser *parser, AstExpr *call, Operation operation)
{
    if (call != NULL && call->kind == AST_CALL && parser_accept(parser, "ESCAPE")) {
        return add_right_operand(parser, call, operation);
    }
    return call;
}

static AstExpr *parse_like(Parser *parser, Operation operation)
{
    return add_escape(parser, parse_binary(parser, operation), operation);
}

static AstExpr *parse_similar(Parser *parser, Operation operation)
{
    AstExpr *pattern = node_leaf(parser, AST_CALL, operation.place, "similar_to_escape");
    pattern = add_escape(parser, add_right_operand(parser, pattern, operation), operation);
    return node_add(parser, operator_call(parser, "~", operation.place, operation.left), pattern);
}

static AstExpr *add_period(Parser *parser, AstExpr *call, const AstExpr *period)
{
    if (call == NULL || period == NULL) {
        return NULL;
    }
    if (period->kind != AST_ROW || period->operands.count != 2) {
        error_at(parser->error, period->place, SQLSTATE_SYNTAX_ERROR,
                 "each side of OVERLAPS is a pair of values");
        parser_hint(parser, "the form is: (start, end) OVERLAPS (start, end)");
        return NULL;
    }
    AstExpr **ends = period->operands.items;
    return node_add(parser, node_add(parser, call, ends[0]), ends[1]);
}

static AstExpr *parse_overlaps(Parser *parser, Operation operation)
{
    AstExpr *call = node_leaf(parser, AST_CALL, operation.place, "overlaps");
    if (add_period(parser, call, operation.left) == NULL) {
        return NULL;
    }
    return add_period(parser, call, parse_above(parser, PRECEDENCE_OVERLAPS));
}

static AstExpr *parse_subscript_suffix(Parser *parser, Operation operation)
{
    return parse_subscript(parser, operation.place, operation.left);
}

static AstExpr *parse_field_suffix(Parser *parser, Operation operation)
{
    AstName name;
    if (!parser_take_name(parser, "the name of a field", &name)) {
        return NULL;
    }
    AstExpr *call =
        node_add(parser, node_leaf(parser, AST_CALL, operation.place, "."), operation.left);
    if (call != NULL) {
        call->label = name.text;
    }
    return node_add(parser, call, node_leaf(parser, AST_STRING, name.place, name.text));
}

static AstExpr *parse_zone(Parser *parser, Operation operation)
{
    AstExpr *call = node_leaf(parser, AST_CALL, operation.place, "timezone");
    return node_add(parser, add_right_operand(parser, call, operation), operation.left);
}

static AstExpr *parse_cast_suffix(Parser *parser, Operation operation)
{
    Type type;
    if (!parse_cast_type(parser, &type)) {
        return NULL;
    }
    return node_cast(parser, operation.place, operation.left, type);
}

static const Infix *infix_at(const Parser *parser);

/* OPERATOR(pg_catalog.~) means what its symbol does, but binds as an unlisted one. */
static AstExpr *parse_spelled_operator(Parser *parser, Operation operation)
{
    if (parser_at_schema(parser, SCHEMA_CATALOG)) {
        parser_accept_schema(parser);
    }
    Infix infix = *infix_at(parser);
    if (parser->token.kind != TOKEN_OPERATOR || infix.parse_rest != parse_binary) {
        parser_expected(parser, "an operator");
        parser_hint(parser, "the form is: a OPERATOR(pg_catalog.+) b");
        return NULL;
    }
    infix.precedence = PRECEDENCE_OTHER;
    operation = (Operation){&infix, parser->token, operation.place, operation.left};
    parser_advance(parser);
    return parser_expect(parser, ")")
               ? negated_if(parser, infix.is_negated, parse_binary(parser, operation))
               : NULL;
}

static const Infix infixes[] = {
    {"OR", PRECEDENCE_OR, parse_logical, NULL, false},
    {"AND", PRECEDENCE_AND, parse_logical, NULL, false},
    {"IS", PRECEDENCE_IS, parse_is, NULL, false},
    {"ISNULL", PRECEDENCE_IS, parse_null_test, NULL, false},
    {"NOTNULL", PRECEDENCE_IS, parse_null_test, NULL, true},
    {"=", PRECEDENCE_COMPARISON, parse_binary, "=", false},
    {"==", PRECEDENCE_COMPARISON, parse_binary, "=", false},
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
    {"SIMILAR TO", PRECEDENCE_MEMBERSHIP, parse_similar, NULL, false},
    {"NOT SIMILAR TO", PRECEDENCE_MEMBERSHIP, parse_similar, NULL, true},
    {"~~", PRECEDENCE_OTHER, parse_binary, "like", false},
    {"!~~", PRECEDENCE_OTHER, parse_binary, "like", true},
    {"~~*", PRECEDENCE_OTHER, parse_binary, "ilike", false},
    {"!~~*", PRECEDENCE_OTHER, parse_binary, "ilike", true},
    {"OPERATOR (", PRECEDENCE_OTHER, parse_spelled_operator, NULL, false},
    {"+", PRECEDENCE_SUM, parse_binary, "+", false},
    {"-", PRECEDENCE_SUM, parse_binary, "-", false},
    {"*", PRECEDENCE_PRODUCT, parse_binary, "*", false},
    {"/", PRECEDENCE_PRODUCT, parse_binary, "/", false},
    {"%", PRECEDENCE_PRODUCT, parse_binary, "%", false},
    {"^", PRECEDENCE_POWER, parse_binary, "^", false},
    {"AT TIME ZONE", PRECEDENCE_ZONE, parse_zone, NULL, false},
    {"::", PRECEDENCE_CAST, parse_cast_suffix, NULL, false},
    {"OVERLAPS", PRECEDENCE_OVERLAPS, parse_overlaps, NULL, false},
    {"[", PRECEDENCE_SUBSCRIPT, parse_subscript_suffix, NULL, false},
    {".", PRECEDENCE_SUBSCRIPT, parse_field_suffix, NULL, false},
};

static const Infix other_operator = {NULL, PRECEDENCE_OTHER, parse_binary, NULL, false};
static const Infix no_operator = {NULL, PRECEDENCE_NONE, NULL, NULL, false};

static const Infix *infix_at(const Parser *parser)
{
    if (parser_at_window(parser) || parser_at(parser, "|>")) {
        return &no_operator;
    }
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
    if (expr != NULL && expr->kind == AST_CALL && infix->precedence == PRECEDENCE_COMPARISON &&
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
    /* TelegraphCQ's loops and dQUOB's rules are written with it. */
    if (parser_at(parser, "==") && !parser->is_in_loop && !parser->is_in_rule) {
        return parser_fail(parser, "SQL has no == operator", "compare with a single =");
    }
    skip_qualified_collation(parser);
    return skip_collation(parser) && refuse_all_fields(parser) &&
           refuse_unsupported(parser, AT_OPERATOR);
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

/* An expression with no query keeps its own text in that place, for the catalog to show. */
static AstExpr *parse_with_text(Parser *parser, Precedence floor)
{
    const char *start = parser->token.start;
    AstExpr *expr = parse_above(parser, floor);
    if (expr != NULL && expr->query == NULL) {
        expr->query_text = start;
        expr->query_length = (size_t)(token_end(parser->previous) - start);
    }
    return expr;
}

AstExpr *parse_expression(Parser *parser)
{
    return parse_with_text(parser, PRECEDENCE_NONE);
}

AstExpr *parse_expression_before_in(Parser *parser)
{
    return parse_with_text(parser, PRECEDENCE_MEMBERSHIP);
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
