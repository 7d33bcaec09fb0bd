/* Expressions that cannot fail, and on which PostgreSQL and SQLite agree. */
#include <assert.h>

#include "generate.h"
#include "random.h"

void add_term(Scope *scope, Term term)
{
    assert(scope->count < MAX_TERMS);
    scope->terms[scope->count++] = term;
}

void add_terms(Scope *scope, const Scope *more)
{
    for (size_t index = 0; index < more->count; index++) {
        add_term(scope, more->terms[index]);
    }
}

Term pick_term(const Scope *scope)
{
    return scope->terms[random_index(scope->count)];
}

const char *pick_term_of_type(const Scope *scope, Type type)
{
    const char *candidates[MAX_TERMS];
    size_t count = 0;
    for (size_t index = 0; index < scope->count; index++) {
        if (scope->terms[index].type == type) {
            candidates[count++] = scope->terms[index].text;
        }
    }
    return count == 0 ? NULL : candidates[random_index(count)];
}

const char *make_constant(Type type)
{
    switch (type) {
    case TYPE_INTEGER:
        return text_of("%d", random_between(-1, 4));
    case TYPE_DOUBLE:
        return text_of("CAST(%.2f AS DOUBLE PRECISION)", random_between(-2, 8) / 4.0);
    case TYPE_MEAN:
        return text_of("%.1f", random_between(0, 6) / 2.0);
    case TYPE_TEXT:
        return text_of("'%s'", make_text());
    case TYPE_BOOLEAN:
        return chance(70) ? "TRUE" : "FALSE";
    default:
        /* The two systems have no other timestamp literal in common. */
        return "CAST(NULL AS TIMESTAMP)";
    }
}

static const char *make_leaf(const Scope *scope, Type type)
{
    const char *term = pick_term_of_type(scope, type);
    return term != NULL ? term : make_constant(type);
}

/* Something to set against a value of this type. */
static const char *make_counterpart(const Scope *scope, Type type)
{
    if (type == TYPE_TIMESTAMP || (type != TYPE_MEAN && chance(30))) {
        return make_leaf(scope, type);
    }
    return make_constant(type);
}

static const char *make_integer_arithmetic(const Scope *scope, int depth)
{
    const char *left = make_expression(scope, TYPE_INTEGER, depth - 1);
    switch (random_index(8)) {
    case 0:
        return text_of("(%s - %s)", left, make_counterpart(scope, TYPE_INTEGER));
    case 1:
        return text_of("(%s * %d)", left, random_between(-2, 3));
    case 2:
        /* A sum of bigints is a decimal, whose quotient would keep its fraction. */
        return text_of("(CAST(%s AS BIGINT) / %d)", left, random_between(2, 3));
    case 3:
        return text_of("(%s %% %d)", left, random_between(2, 3));
    case 4:
        return text_of("abs(%s)", left);
    case 5:
        return text_of("(%s + length(%s))", left, make_leaf(scope, TYPE_TEXT));
    default:
        return text_of("(%s + %s)", left, make_counterpart(scope, TYPE_INTEGER));
    }
}

static const char *make_double_arithmetic(const Scope *scope, int depth)
{
    const char *left = make_expression(scope, TYPE_DOUBLE, depth - 1);
    switch (random_index(4)) {
    case 0:
        return text_of("(- %s)", left);
    case 1:
        return text_of("(%s / 2)", left);
    case 2:
        return text_of("(%s - %s)", left, make_leaf(scope, TYPE_INTEGER));
    default:
        return text_of("(%s + %s)", left, make_counterpart(scope, TYPE_DOUBLE));
    }
}

static const char *make_text_function(const Scope *scope, int depth)
{
    const char *left = make_expression(scope, TYPE_TEXT, depth - 1);
    if (chance(50)) {
        return text_of("substr(%s, 1, %d)", left, chance(50) ? 1 : 13);
    }
    return text_of("(%s || %s)", left, make_counterpart(scope, TYPE_TEXT));
}

static const char *make_case(const Scope *scope, Type type, int depth)
{
    const char *branches = "";
    for (int left = random_between(1, 2); left > 0; left--) {
        const char *condition = make_condition(scope, depth - 1);
        const char *result = make_expression(scope, type, depth - 1);
        branches = text_of("%s WHEN %s THEN %s", branches, condition, result);
    }
    if (chance(70)) {
        branches = text_of("%s ELSE %s", branches, make_counterpart(scope, type));
    }
    return text_of("CASE%s END", branches);
}

static const char *make_null_function(const Scope *scope, Type type)
{
    const char *function = chance(70) ? "coalesce" : "nullif";
    const char *value = make_leaf(scope, type);
    return text_of("%s(%s, %s)", function, value, make_counterpart(scope, type));
}

const char *make_expression(const Scope *scope, Type type, int depth)
{
    if (type == TYPE_BOOLEAN) {
        return make_condition(scope, 0);
    }
    if (depth <= 0 || type == TYPE_MEAN || type == TYPE_TIMESTAMP || chance(60)) {
        return make_leaf(scope, type);
    }
    if (chance(20)) {
        return make_case(scope, type, depth);
    }
    if (chance(20)) {
        return make_null_function(scope, type);
    }
    if (type == TYPE_TEXT) {
        return make_text_function(scope, depth);
    }
    if (type == TYPE_DOUBLE) {
        return make_double_arithmetic(scope, depth);
    }
    return make_integer_arithmetic(scope, depth);
}

const char *make_inequality(const char *left, const char *right)
{
    static const char *const operators[] = {"<", "<=", "<=", ">", ">=", ">=", "<>"};
    return text_of("%s %s %s", left, ONE_OF(operators), right);
}

static const char *make_in(const Scope *scope, Term subject)
{
    const char *list = "";
    for (int left = random_between(1, 3); left > 0; left--) {
        list = joined(list, ", ", make_counterpart(scope, subject.type));
    }
    if (chance(10)) {
        list = joined(list, ", ", "NULL");
    }
    return text_of("%s %s (%s)", subject.text, chance(35) ? "NOT IN" : "IN", list);
}

static const char *make_between(const Scope *scope, Term subject)
{
    const char *keyword = chance(35) ? "NOT BETWEEN" : "BETWEEN";
    const char *low = subject.type == TYPE_TEXT ? "'a'" : "1";
    const char *high = make_counterpart(scope, subject.type);
    return text_of("%s %s %s AND %s", subject.text, keyword, low, high);
}

static const char *make_like(Term subject)
{
    static const char *const patterns[] = {"a%", "%e%", "_", "%long%o", "b%", "%", "A%", "_%_"};
    const char *keyword = chance(35) ? "NOT LIKE" : "LIKE";
    return text_of("%s %s '%s'", subject.text, keyword, ONE_OF(patterns));
}

static const char *make_test(const Scope *scope, Term subject)
{
    static const char *const equalities[] = {"=", "=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"};

    if (chance(10)) {
        return text_of("%s IS %s", subject.text, chance(75) ? "NOT NULL" : "NULL");
    }
    if (subject.type == TYPE_TEXT && chance(35)) {
        return make_like(subject);
    }
    if (subject.type != TYPE_BOOLEAN && subject.type != TYPE_TIMESTAMP && chance(15)) {
        return make_between(scope, subject);
    }
    if (chance(18)) {
        return make_in(scope, subject);
    }
    const char *counterpart = make_counterpart(scope, subject.type);
    if (chance(25)) {
        return text_of("%s %s %s", subject.text, ONE_OF(equalities), counterpart);
    }
    return make_inequality(subject.text, counterpart);
}

const char *make_condition(const Scope *scope, int depth)
{
    if (depth > 0 && chance(30)) {
        const char *left = make_condition(scope, depth - 1);
        const char *right = make_condition(scope, depth - 1);
        return text_of("(%s %s %s)", left, chance(50) ? "AND" : "OR", right);
    }
    if (depth > 0 && chance(8)) {
        return text_of("(NOT %s)", make_condition(scope, depth - 1));
    }
    Term subject = pick_term(scope);
    if (subject.type == TYPE_BOOLEAN && chance(50)) {
        return subject.text;
    }
    if (depth > 0 && chance(50)) {
        subject.text = make_expression(scope, subject.type, depth);
    }
    return text_of("(%s)", make_test(scope, subject));
}

Term make_group_key(const Scope *scope)
{
    Term key = pick_term(scope);
    if (key.type != TYPE_TEXT && chance(40)) {
        key = pick_term(scope);
    }
    if (key.type == TYPE_INTEGER && chance(20)) {
        return (Term){.text = text_of("(%s %% 2)", key.text), .type = TYPE_INTEGER};
    }
    if (chance(5)) {
        return (Term){.text = text_of("(%s IS NULL)", key.text), .type = TYPE_BOOLEAN};
    }
    return key;
}

static Term make_call(const Scope *scope, const char *function, Type argument, Type result)
{
    const char *quantifier = chance(18) ? "DISTINCT " : "";
    const char *value = make_expression(scope, argument, 1);
    return (Term){.text = text_of("%s(%s%s)", function, quantifier, value), .type = result};
}

Term make_extreme(const Scope *scope, Type type)
{
    if (type == TYPE_BOOLEAN) {
        const char *text = text_of("(count(*) > %d)", random_between(0, 3));
        return (Term){.text = text, .type = TYPE_BOOLEAN};
    }
    return make_call(scope, chance(50) ? "min" : "max", type, type);
}

Term make_aggregate(const Scope *scope, Type type)
{
    if (type == TYPE_MEAN) {
        bool has_doubles = pick_term_of_type(scope, TYPE_DOUBLE) != NULL;
        return make_call(scope, "avg", has_doubles && chance(50) ? TYPE_DOUBLE : TYPE_INTEGER,
                         type);
    }
    if (type == TYPE_INTEGER && chance(25)) {
        return (Term){.text = "count(*)", .type = TYPE_INTEGER};
    }
    if (type == TYPE_INTEGER && chance(25)) {
        return make_call(scope, "count", pick_term(scope).type, type);
    }
    if ((type == TYPE_INTEGER || type == TYPE_DOUBLE) && chance(65)) {
        return make_call(scope, "sum", type, type);
    }
    return make_extreme(scope, type);
}
