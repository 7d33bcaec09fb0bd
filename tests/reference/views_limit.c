/*
 * ORDER BY with LIMIT, OFFSET, WITH TIES and DISTINCT ON. For SQLite the select list gains the sort
 * keys, and queries around it choose the rows.
 */
#include "random.h"
#include "views.h"

typedef struct Sorter {
    const Site *site;
    const Select *select;
    const char *hidden; /* what SQLite's select list gains */
    size_t hidden_count;
} Sorter;

static const char *hide(Sorter *sorter, const char *value, Part part)
{
    const char *name = text_of("sort%zu", sorter->hidden_count++);
    const char *item = unless_cut(part, text_of(", %s AS %s", value, name), "");
    sorter->hidden = text_of("%s%s", sorter->hidden, item);
    return name;
}

static const char *make_sort_value(Sorter *sorter, Part part)
{
    const Columns *columns = &sorter->select->columns;
    if (sorter->select->is_distinct || chance(50)) {
        size_t index = random_index(columns->count);
        return unless_cut(columns->parts[index], columns->items[index].name, NULL);
    }
    const char *value = pick_term(&sorter->site->own).text;
    return by_dialect(value, hide(sorter, value, part));
}

static const char *make_sort_key(Sorter *sorter, Part part)
{
    const char *value = make_sort_value(sorter, part);
    return unless_cut(part, text_of("%s%s", value, make_direction()), "");
}

/* The keys that settle what is still open. Weir's text may leave that to its rule. */
static const char *make_ties(Sorter *sorter)
{
    const char *by_values = list_columns(&sorter->select->columns, ascending("?"));
    if (sorter->site->ties == TIES_UNSTATED || chance(60)) {
        return by_values;
    }
    if (sorter->site->ties == TIES_BY_ARRIVAL) {
        return by_dialect("", hide(sorter, sorter->site->arrival, NEVER_CUT));
    }
    return by_dialect("", by_values);
}

static const char *select_text(const Select *select, const char *quantifier, const char *more)
{
    return text_of("SELECT %s%s%s%s", quantifier, select->list, more, select->tail);
}

static const char *make_limit_clause(Limit limit)
{
    static const int counts[] = {0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5};
    int count = limit == LIMIT_ONE_ROW ? 1 : ONE_OF(counts);
    const char *offset = "";
    if (chance(30)) {
        offset = optional(text_of(" OFFSET %d", random_between(1, 3)), "");
        if (limit != LIMIT_ONE_ROW && chance(20)) {
            return text_of("%s%s", by_dialect("", " LIMIT -1"), offset);
        }
    }
    return text_of(" LIMIT %d%s", count, offset);
}

static const char *make_limit(Sorter *sorter, const char *quantifier, Limit limit)
{
    const char *order = "";
    for (int left = chance(10) ? 0 : 1 + chance(25); left > 0; left--) {
        order = listed(order, ", ", make_sort_key(sorter, add_part()));
    }
    order = listed(order, ", ", make_ties(sorter));
    const char *ending = text_of("%s%s", headed(" ORDER BY ", order), make_limit_clause(limit));

    const Select *select = sorter->select;
    const char *sqlite = text_of("SELECT %s FROM (%s)", list_columns(&select->columns, "?"),
                                 select_text(select, quantifier, sorter->hidden));
    return text_of("%s%s", by_dialect(select_text(select, quantifier, ""), sqlite), ending);
}

static const char *best_rows(const Sorter *sorter, const char *quantifier, const char *place,
                             int count)
{
    return text_of("SELECT %s FROM (SELECT *, %s AS place FROM (%s)) WHERE place <= %d",
                   list_columns(&sorter->select->columns, "?"), place,
                   select_text(sorter->select, quantifier, sorter->hidden), count);
}

static const char *make_with_ties(Sorter *sorter, const char *quantifier)
{
    const char *order = make_sort_key(sorter, NEVER_CUT);
    int count = random_between(1, 3);
    const char *weir = text_of("%s ORDER BY %s FETCH FIRST %d ROWS WITH TIES",
                               select_text(sorter->select, quantifier, ""), order, count);
    const char *place = text_of("rank() OVER (ORDER BY %s)", order);
    return by_dialect(weir, best_rows(sorter, quantifier, place, count));
}

static const char *make_distinct_on(Sorter *sorter)
{
    const char *key = make_sort_value(sorter, NEVER_CUT);
    const char *order = text_of("%s%s", key, make_direction());
    if (chance(80)) {
        order = listed(order, ", ", make_sort_key(sorter, add_part()));
    }
    order = listed(order, ", ", make_ties(sorter));
    const char *quantifier = text_of("DISTINCT ON (%s) ", key);
    const char *weir =
        text_of("%s ORDER BY %s", select_text(sorter->select, quantifier, ""), order);
    const char *place = text_of("row_number() OVER (PARTITION BY %s ORDER BY %s)", key, order);
    return by_dialect(weir, best_rows(sorter, "", place, 1));
}

const char *limited_select(const Site *site, const Select *select, Limit limit)
{
    const char *quantifier = select->is_distinct ? optional("DISTINCT ", "") : "";
    const char *unlimited = select_text(select, quantifier, "");
    Sorter sorter = {site, select, "", 0};
    if (limit == LIMIT_NONE) {
        return unlimited;
    }
    if (limit == LIMIT_ONE_ROW) {
        return make_limit(&sorter, quantifier, limit);
    }
    if (!select->is_distinct && chance(28)) {
        return optional(make_distinct_on(&sorter), unlimited);
    }
    if (chance(22)) {
        return optional(make_with_ties(&sorter, quantifier), unlimited);
    }
    return optional(make_limit(&sorter, quantifier, limit), unlimited);
}
