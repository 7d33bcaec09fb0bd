/* Conditions and values with subqueries, and conditions on now(). */
#include "random.h"
#include "views.h"

enum {
    OUTER_TERM_COUNT = 4
};

typedef struct Comparison {
    const char *symbol;
    const char *opposite;
} Comparison;

static const Comparison COMPARISONS[] = {
    {"<", ">="}, {"<=", ">"}, {">", "<="}, {">=", "<"}, {"=", "<>"}, {"<>", "="},
};

const Scope *visible_scope(const Site *site)
{
    Scope *scope = allocate_scratch(sizeof(Scope));
    for (size_t index = 0; index < site->own.count; index++) {
        if (site->own.terms[index].name != NULL) {
            add_term(scope, site->own.terms[index]);
        }
    }
    for (size_t count = 0; site->outer != NULL && count < OUTER_TERM_COUNT; count++) {
        add_term(scope, pick_term(site->outer));
    }
    return scope->count > 0 ? scope : NULL;
}

static Wish wish_for(const Site *site, const Type *types, size_t count, int correlation_percent)
{
    Columns *columns = allocate_scratch(sizeof(Columns));
    for (size_t index = 0; index < count; index++) {
        add_column(columns, types[index]);
    }
    const Scope *outer = chance(correlation_percent) ? visible_scope(site) : NULL;
    return (Wish){site->writer, outer, columns};
}

/* A value that can be compared with a subquery's. */
static Term pick_subject(const Site *site)
{
    Term term = pick_term(&site->own);
    if (term.type == TYPE_MEAN || term.type == TYPE_BOOLEAN) {
        return (Term){.text = make_expression(&site->own, TYPE_INTEGER, 0), .type = TYPE_INTEGER};
    }
    return term;
}

static const char *make_scalar(const Site *site, Type type, bool is_aggregate, int percent)
{
    Wish wish = wish_for(site, &type, 1, percent);
    return text_of("(%s)", make_one_row_query(wish, is_aggregate).text);
}

static const char *make_threshold(const Site *site)
{
    Term subject = pick_subject(site);
    Type type = subject.type != TYPE_TEXT && chance(35) ? TYPE_MEAN : subject.type;
    const char *scalar = make_scalar(site, type, true, 30);
    return chance(75) ? make_inequality(subject.text, scalar)
                      : make_inequality(scalar, subject.text);
}

static const char *make_scalar_test(const Site *site)
{
    Term subject = pick_subject(site);
    const char *scalar = make_scalar(site, subject.type, chance(60), 80);
    if (chance(15)) {
        return text_of("%s IS %s", scalar, chance(50) ? "NULL" : "NOT NULL");
    }
    if (subject.type == TYPE_INTEGER && chance(40)) {
        subject.text = text_of("%d", random_between(0, 2));
    }
    return text_of("%s %s %s", scalar, ONE_OF(COMPARISONS).symbol, subject.text);
}

static const char *make_exists(const Site *site)
{
    const Type type = TYPE_INTEGER;
    Query query = make_view_query(wish_for(site, &type, 1, 90));
    return text_of("%s (%s)", chance(50) ? "EXISTS" : "NOT EXISTS", query.text);
}

static const char *make_membership(const Site *site)
{
    Term first = pick_subject(site);
    Term second = pick_subject(site);
    bool is_pair = chance(12);
    const Type types[] = {first.type, second.type};
    Query query = make_view_query(wish_for(site, types, is_pair ? 2 : 1, 45));
    const char *subject = is_pair ? text_of("(%s, %s)", first.text, second.text) : first.text;
    return text_of("%s %s (%s)", subject, chance(50) ? "IN" : "NOT IN", query.text);
}

/* A comparison holds for all rows unless its opposite holds for any. */
static const char *make_quantified(const Site *site)
{
    Term subject = pick_subject(site);
    Query query = make_view_query(wish_for(site, &subject.type, 1, 55));
    Comparison comparison = ONE_OF(COMPARISONS);
    bool is_all = chance(50);
    const char *weir = text_of("%s %s %s (%s)", subject.text, comparison.symbol,
                               is_all ? "ALL" : "ANY", query.text);
    const char *sqlite =
        text_of("%sholds_for_any(%s, '%s', (SELECT collected(c1) FROM (%s)))", is_all ? "NOT " : "",
                subject.text, is_all ? comparison.opposite : comparison.symbol, query.text);
    return by_dialect(weir, sqlite);
}

static const char *make_subquery_test(const Site *site)
{
    static const char *(*const makers[])(const Site *) = {
        make_exists,     make_exists,     make_membership,  make_membership,
        make_quantified, make_quantified, make_scalar_test,
    };
    return text_of("(%s)", ONE_OF(makers)(site));
}

const char *make_subquery_value(const Site *site, Type type)
{
    if (type == TYPE_BOOLEAN) {
        return make_subquery_test(site);
    }
    if (type != TYPE_MEAN && chance(15)) {
        const char *test = make_subquery_test(site);
        const char *value = make_expression(&site->own, type, 0);
        return text_of("CASE WHEN %s THEN %s END", test, value);
    }
    return make_scalar(site, type, type == TYPE_MEAN || chance(65), 80);
}

static const char *make_moment(void)
{
    int offset = random_between(-5, 2);
    if (offset == 0 || chance(20)) {
        return "now()";
    }
    return text_of("now() %c %d", offset < 0 ? '-' : '+', offset < 0 ? -offset : offset);
}

static const char *make_clock_test(const Site *site)
{
    const char *value = make_expression(&site->own, TYPE_INTEGER, 0);
    if (site->time != NULL && chance(60)) {
        value = site->time;
    }
    if (chance(15)) {
        value = text_of("%s + %d", value, random_between(1, 4));
    }
    if (chance(25)) {
        const char *keyword = chance(80) ? "BETWEEN" : "NOT BETWEEN";
        int width = random_between(0, 5);
        return text_of("(%s %s now() - %d AND %s)", value, keyword, width, make_moment());
    }
    const char *symbol = chance(35) ? ">" : ONE_OF(COMPARISONS).symbol;
    const char *moment = make_moment();
    return chance(70) ? text_of("(%s %s %s)", value, symbol, moment)
                      : text_of("(%s %s %s)", moment, symbol, value);
}

static const char *make_test(const Site *site, Test test)
{
    if (test == TEST_THRESHOLD) {
        return text_of("(%s)", make_threshold(site));
    }
    if (test == TEST_SUBQUERY || (!site->is_plain && may_nest(site->writer, 35))) {
        return make_subquery_test(site);
    }
    bool has_clock = !site->is_plain && !is_on_system_time(site->writer->scenario);
    if (has_clock && (test == TEST_CLOCK || chance(20))) {
        return make_clock_test(site);
    }
    if (site->outer != NULL && chance(40)) {
        return text_of("(%s)", make_link(site->outer, &site->own, chance(40)));
    }
    return make_condition(&site->own, 1);
}

const char *make_predicate(const Site *site, Test test)
{
    const char *left = make_test(site, test);
    if (chance(25)) {
        const char *right = make_test(site, test == TEST_CLOCK && chance(50) ? test : TEST_ANY);
        const char *both = text_of("(%s %s %s)", left, chance(40) ? "AND" : "OR", right);
        left = optional(optional(both, left), right);
    }
    if (chance(12)) {
        const char *negation =
            chance(70) ? text_of("(NOT %s)", left) : text_of("(%s IS NOT TRUE)", left);
        return optional(negation, left);
    }
    return left;
}
