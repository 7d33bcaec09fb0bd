/* Calls of aggregates. Those that SQLite lacks are defined in aggregates.c. */
#include "random.h"
#include "views.h"

/* `ending` is the FILTER and OVER clauses. Each maker gives NULL if it has nothing to work on. */
typedef struct Call {
    const Site *site;
    Type type;
    const char *ending;
    bool is_over;
} Call;

static const char *make_product(const Scope sides[2], Type type)
{
    static const char *const symbols[] = {"*", "*", "*", "*", "+", "-"};
    size_t first = random_index(2);
    const char *left = make_expression(&sides[first], type, 1);
    const char *right = make_expression(&sides[1 - first], chance(50) ? type : TYPE_INTEGER, 1);
    const char *product = text_of("%s %s %s", left, ONE_OF(symbols), right);
    if (chance(20)) {
        const char *third = make_expression(&sides[first], TYPE_INTEGER, 0);
        product = optional(text_of("%s %s %s", product, ONE_OF(symbols), third), product);
    }
    return optional(product, left);
}

/* An aggregate of nothing but outer columns would belong to the outer query. */
static const char *make_argument(const Site *site, Type type)
{
    if (site->factors != NULL && (type == TYPE_INTEGER || type == TYPE_DOUBLE) && chance(75)) {
        return make_product(site->factors, type);
    }
    const char *own = pick_term_of_type(&site->own, type);
    if (own != NULL && site->outer != NULL && type == TYPE_INTEGER && chance(15)) {
        return optional(text_of("%s + %s", own, make_expression(site->outer, type, 0)), own);
    }
    const char *leaf = make_expression(&site->own, type, 0);
    return chance(25) ? optional(make_expression(&site->own, type, 1), leaf) : leaf;
}

static const char *make_number(const Site *site)
{
    bool has_doubles = pick_term_of_type(&site->own, TYPE_DOUBLE) != NULL;
    return make_argument(site, has_doubles && chance(40) ? TYPE_DOUBLE : TYPE_INTEGER);
}

static const char *call_of(Call call, const char *name, const char *argument)
{
    const char *quantifier = !call.is_over && chance(12) ? optional("DISTINCT ", "") : "";
    return text_of("%s(%s%s)%s", name, quantifier, argument, call.ending);
}

static const char *make_count(Call call)
{
    if (chance(65)) {
        return text_of("count(*)%s", call.ending);
    }
    return call_of(call, "count", pick_term(&call.site->own).text);
}

static const char *make_sum(Call call)
{
    return call_of(call, "sum", make_argument(call.site, call.type));
}

static const char *make_min_or_max(Call call)
{
    const char *name = chance(50) ? "min" : "max";
    return call_of(call, name, make_argument(call.site, call.type));
}

static const char *make_logic(Call call)
{
    static const char *const names[] = {"bool_and", "bool_or", "bool_or", "every"};
    const char *name = ONE_OF(names);
    return call_of(call, name, make_condition(&call.site->own, 0));
}

static const char *make_bits(Call call)
{
    static const char *const names[] = {"bit_and", "bit_or", "bit_xor"};
    const char *name = ONE_OF(names);
    return call_of(call, name, text_of("CAST(%s AS BIGINT)", make_argument(call.site, call.type)));
}

/* Its last digits are open, so it is cut to hundredths, at a point that no small fraction meets. */
static const char *make_statistic(Call call)
{
    static const char *const singles[] = {"var_pop",    "var_samp",    "variance",
                                          "stddev_pop", "stddev_samp", "stddev"};
    static const char *const pairs[] = {"covar_pop",  "covar_samp",     "corr",
                                        "regr_slope", "regr_intercept", "regr_r2"};
    const char *arguments = make_number(call.site);
    const char *name = ONE_OF(singles);
    if (chance(40)) {
        arguments = text_of("%s, %s", arguments, make_number(call.site));
        name = ONE_OF(pairs);
    }
    return text_of("CAST(floor(%s(%s)%s * 100 + 0.1237) AS BIGINT)", name, arguments, call.ending);
}

static const char *make_ordered_set(Call call)
{
    static const char *const fractions[] = {"0", "0.25", "0.5", "0.5", "0.75", "1"};
    const char *value = pick_term_of_type(&call.site->own, call.type);
    if (value == NULL || call.is_over) {
        return NULL;
    }
    const char *name =
        call.type == TYPE_DOUBLE && chance(70) ? "percentile_cont" : "percentile_disc";
    const char *fraction = ONE_OF(fractions);
    if (chance(30)) {
        name = "mode";
        fraction = "";
    }
    bool is_descending = chance(25);
    const char *weir = text_of("%s(%s) WITHIN GROUP (ORDER BY %s%s)", name, fraction, value,
                               is_descending ? " DESC" : "");
    const char *sqlite =
        text_of("%s(%s, %s)", name, value, joined(is_descending ? "1" : "0", ", ", fraction));
    return text_of("%s%s", by_dialect(weir, sqlite), call.ending);
}

static const char *make_string_agg(Call call)
{
    const Site *site = call.site;
    const char *value = pick_term_of_type(&site->own, TYPE_TEXT);
    if (value == NULL || call.is_over) {
        return NULL;
    }
    bool has_key = chance(60);
    bool is_descending = has_key && chance(40);
    const char *key = has_key ? pick_term(&site->own).text : "0";
    const char *order = has_key ? text_of("%s%s", key, is_descending ? " DESC" : "") : "";
    const char *tie = value;
    if (site->ties == TIES_UNSTATED || chance(60)) {
        order = joined(order, ", ", value);
    } else if (site->ties == TIES_BY_ARRIVAL) {
        tie = site->arrival;
    }
    const char *weir = text_of("string_agg(%s, '/'%s)", value, headed(" ORDER BY ", order));
    const char *sqlite = text_of("string_agg(%s, %d, %s, %s, '/')", value, is_descending, key, tie);
    return text_of("%s%s", by_dialect(weir, sqlite), call.ending);
}

static const char *make_average(Call call)
{
    const char *number = make_number(call.site);
    if (call.is_over || chance(85)) {
        return call_of(call, "avg", number);
    }
    const char *median =
        by_dialect(text_of("median(%s)", number), text_of("percentile_cont(%s, 0, 0.5)", number));
    return text_of("%s%s", median, call.ending);
}

typedef struct Maker {
    const char *(*make)(Call call);
    Type type;
    int weight;
} Maker;

static const Maker MAKERS[] = {
    {make_count, TYPE_INTEGER, 30},      {make_sum, TYPE_INTEGER, 25},
    {make_min_or_max, TYPE_INTEGER, 25}, {make_bits, TYPE_INTEGER, 7},
    {make_statistic, TYPE_INTEGER, 8},   {make_ordered_set, TYPE_INTEGER, 7},
    {make_sum, TYPE_DOUBLE, 30},         {make_min_or_max, TYPE_DOUBLE, 30},
    {make_ordered_set, TYPE_DOUBLE, 25}, {make_min_or_max, TYPE_TEXT, 40},
    {make_string_agg, TYPE_TEXT, 35},    {make_ordered_set, TYPE_TEXT, 10},
    {make_logic, TYPE_BOOLEAN, 100},     {make_average, TYPE_MEAN, 100},
};

/* The planner may move these below a join. */
static bool is_decomposable(Maker maker)
{
    return maker.make == make_count || maker.make == make_sum || maker.make == make_min_or_max ||
           maker.make == make_average || maker.make == make_logic;
}

const char *make_aggregate_call(const Site *site, Type type, const char *over)
{
    Call call = {site, type, over, over[0] != '\0'};
    if (!site->is_grouped && chance(15)) {
        const char *filter = text_of(" FILTER (WHERE %s)", make_condition(&site->own, 1));
        call.ending = text_of("%s%s", optional(filter, ""), over);
    }
    for (;;) {
        Maker maker = ONE_OF(MAKERS);
        if (site->factors != NULL && !is_decomposable(maker) && chance(85)) {
            continue;
        }
        const char *text = maker.type == type && chance(maker.weight) ? maker.make(call) : NULL;
        if (text != NULL) {
            return text;
        }
    }
}
