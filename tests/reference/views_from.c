/* Joins of every kind. */
#include <string.h>

#include "random.h"
#include "views.h"

typedef struct Joiner {
    Site *site;
    Joined from;
    bool allows_lateral; /* SQLite cannot have that beside a RIGHT or FULL join */
    bool allows_tick;    /* in a subquery, the first instant of TICK is open */
    bool uses_commas;    /* no JOIN follows a comma: the two systems rank them differently */
} Joiner;

static const char *pick_keyword(const Joiner *joiner, bool is_lateral)
{
    static const char *const keywords[] = {"JOIN",       "JOIN",      "LEFT JOIN", "LEFT JOIN",
                                           "RIGHT JOIN", "FULL JOIN", "FULL JOIN"};
    return keywords[random_index(joiner->allows_lateral || is_lateral ? 4 : LENGTH(keywords))];
}

static const char *make_band(const char *left, const char *right)
{
    int low = random_between(-3, 1);
    int high = low + random_between(0, 4);
    const char *from = text_of("%s %c %d", left, low < 0 ? '-' : '+', low < 0 ? -low : low);
    const char *to = text_of("%s %c %d", left, high < 0 ? '-' : '+', high < 0 ? -high : high);
    if (chance(50)) {
        return text_of("%s BETWEEN %s AND %s", right, from, to);
    }
    const char *lower = optional(text_of("%s %s %s", right, chance(50) ? ">" : ">=", from), "");
    const char *upper = optional(text_of("%s %s %s", to, chance(50) ? ">" : ">=", right), "");
    return listed(lower, " AND ", upper);
}

static const char *make_main_link(const Site *left, const Source *right)
{
    if (left->time != NULL && right->time != NULL && chance(70)) {
        return make_band(left->time, right->time);
    }
    const char *left_value = pick_term_of_type(&left->own, TYPE_INTEGER);
    const char *right_value = pick_term_of_type(&right->columns, TYPE_INTEGER);
    if (left_value != NULL && right_value != NULL && chance(15)) {
        return make_band(left_value, right_value);
    }
    return make_link(&left->own, &right->columns, chance(75));
}

const char *make_join_test(const Site *left, const Source *right)
{
    const char *condition = optional(make_main_link(left, right), "");
    if (chance(30)) {
        const char *link = make_link(&left->own, &right->columns, chance(50));
        condition = listed(condition, " AND ", optional(link, ""));
    }
    if (chance(30)) {
        Site both = *left;
        add_terms(&both.own, &right->columns);
        const char *more = optional(make_predicate(&both, TEST_ANY), "");
        condition = listed(condition, chance(75) ? " AND " : " OR ", more);
    }
    return text_of("(%s)", optional(condition, "TRUE"));
}

void absorb_source(Site *site, Joined *from, const Source *source)
{
    add_terms(&site->own, &source->columns);
    site->total_order = listed(site->total_order, ", ", source->total_order);
    if (site->ties != TIES_BY_VALUES || source->ties != TIES_BY_VALUES) {
        site->ties = TIES_UNSTATED;
    }
    from->with = listed(from->with, ", ", source->with);
    from->is_stream = from->is_stream && source->is_stream;
}

static void append(Joiner *joiner, Part part, const char *text)
{
    joiner->from.text = text_of("%s%s", joiner->from.text, unless_cut(part, text, ""));
}

static const char *make_keyword(Joiner *joiner, bool is_lateral)
{
    const char *keyword = pick_keyword(joiner, is_lateral);
    if (strcmp(keyword, "JOIN") == 0) {
        return keyword;
    }
    joiner->from.is_stream = false;
    return optional(keyword, "JOIN");
}

/* Two sources, joined in parentheses. */
static Source make_pair(Joiner *joiner, Part part)
{
    Site site = {.writer = joiner->site->writer, .is_plain = true};
    Source pair = make_source(&site, SOURCE_ANY, part);
    Source right = make_source(&site, SOURCE_ANY, part);
    site.own = pair.columns;
    const char *keyword = make_keyword(joiner, false);
    const char *condition = make_join_test(&site, &right);

    pair.text = text_of("(%s %s %s ON %s)", pair.text, keyword, right.text, condition);
    pair.with = listed(pair.with, ", ", right.with);
    pair.total_order = listed(pair.total_order, ", ", right.total_order);
    pair.ties = TIES_UNSTATED;
    pair.is_stream = pair.is_stream && right.is_stream;
    add_terms(&pair.columns, &right.columns);
    return pair;
}

static void join_by_name(Joiner *joiner, const Source *source, Part part)
{
    Term merged = source->columns.terms[random_index(2)];
    const char *keyword = make_keyword(joiner, false);
    append(joiner, part, text_of(" %s %s USING (%s)", keyword, source->text, merged.name));
    absorb_source(joiner->site, &joiner->from, source);
    add_term(&joiner->site->own, (Term){.text = merged.name, .type = merged.type});
    joiner->site->ties = TIES_UNSTATED;
}

static void join_by_condition(Joiner *joiner, const Source *source, Part part, bool is_lateral)
{
    bool is_free = chance(is_lateral ? 70 : 6);
    const char *condition = is_free ? "" : make_join_test(joiner->site, source);
    joiner->uses_commas = joiner->uses_commas || chance(12);
    if (joiner->uses_commas) {
        append(joiner, part, text_of(", %s", source->text));
        joiner->from.where = listed(joiner->from.where, " AND ", unless_cut(part, condition, ""));
    } else if (is_free && chance(30)) {
        append(joiner, part, text_of(" CROSS JOIN %s", source->text));
    } else {
        const char *keyword = make_keyword(joiner, is_lateral);
        append(joiner, part,
               text_of(" %s %s ON %s", keyword, source->text, is_free ? "TRUE" : condition));
    }
    absorb_source(joiner->site, &joiner->from, source);
}

/* Returns how many sources it took. */
static size_t add_join(Joiner *joiner, Form form, size_t position)
{
    Site *site = joiner->site;
    Part part = add_part();
    if (joiner->allows_lateral && (position == 0 || may_nest(site->writer, 50))) {
        Source source = make_source(site, SOURCE_LATERAL, part);
        join_by_condition(joiner, &source, part, true);
        return 1;
    }
    if (position + 2 <= form.join_count && !form.joins_by_band && chance(20)) {
        Source pair = make_pair(joiner, part);
        join_by_condition(joiner, &pair, part, false);
        return 2;
    }

    SourceChoice choice = form.joins_by_band ? SOURCE_STREAM : SOURCE_ANY;
    Source source =
        joiner->allows_tick && chance(9) ? make_tick(site, part) : make_source(site, choice, part);
    if (form.join_count == 1 && joiner->from.first.input != NULL && source.input != NULL &&
        !form.joins_by_band && chance(15)) {
        join_by_name(joiner, &source, part);
    } else {
        join_by_condition(joiner, &source, part, false);
    }
    return 1;
}

Joined start_joins(Site *site, Source first)
{
    site->own = first.columns;
    site->total_order = first.total_order;
    site->arrival = first.arrival;
    site->ties = first.ties;
    site->time = first.time;
    return (Joined){first, first.with, first.text, "", first.is_stream, false};
}

Joined make_joins(Site *site, Form form)
{
    bool is_outermost = site->writer->alias_count == 0;
    Source first = make_source(site, form.source, NEVER_CUT);
    Joiner joiner = {.site = site, .from = start_joins(site, first)};
    joiner.allows_lateral = form.joins_laterally || (form.join_count > 1 && chance(10));
    joiner.allows_tick = is_outermost && !is_on_system_time(site->writer->scenario);

    size_t position = 0;
    while (position < form.join_count) {
        position += add_join(&joiner, form, position);
    }
    return joiner.from;
}
