/* One SELECT: its list and filter, and whether it is a stream. */
#include "models.h"
#include "random.h"

static const char *bound_rank(const Site *site)
{
    static const char *const bounds[] = {"<= 1", "<= 2", "<= 2", "<= 3",           "= 1",
                                         "= 1",  "< 3",  "= 2",  "BETWEEN 2 AND 3"};
    return text_of("%s %s", site->own.terms[0].text, ONE_OF(bounds));
}

/* NULL unless the first source's key can be set against an outer column. */
static const char *make_lookup(const Site *site, const Joined *from)
{
    if (from->first.key == NULL || site->outer == NULL) {
        return NULL;
    }
    const char *value = pick_term_of_type(site->outer, TYPE_TEXT);
    return value == NULL ? NULL : text_of("%s = %s", from->first.key, value);
}

static void add_filter(Joined *from, const char *condition)
{
    from->where = listed(from->where, " AND ", condition);
}

static void add_filters(const Site *site, Joined *from, Form *form)
{
    const char *lookup = form->source == SOURCE_KEYED ? make_lookup(site, from) : NULL;
    if (lookup != NULL) {
        add_filter(from, lookup);
        form->limit = LIMIT_NONE;
    } else if (site->outer != NULL && chance(80)) {
        add_filter(from, optional(make_link(site->outer, &site->own, chance(65)), ""));
        if (chance(20)) {
            add_filter(from, optional(make_link(site->outer, &site->own, chance(30)), ""));
        }
    }
    if (form->source == SOURCE_RANKED) {
        add_filter(from, optional(bound_rank(site), ""));
    }
    if (form->where != TEST_NONE) {
        add_filter(from, optional(make_predicate(site, form->where), ""));
    }
    if (form->source == SOURCE_CLOSING && from->first.window_end != NULL) {
        add_filter(from, by_dialect("", text_of("%s = now()", from->first.window_end)));
    }
}

static Type pick_computed_type(const Site *site)
{
    static const Type types[] = {TYPE_INTEGER, TYPE_INTEGER, TYPE_INTEGER, TYPE_MEAN, TYPE_BOOLEAN};
    return chance(55) ? ONE_OF(types) : pick_term(&site->own).type;
}

static Columns pick_aggregate_types(const Site *site)
{
    Columns types = {0};
    for (int left = random_between(1, 3); left > 0; left--) {
        add_column(&types, pick_computed_type(site));
    }
    return types;
}

static const char *make_value(const Site *site, Type type)
{
    if (site->outer != NULL && chance(12)) {
        return make_expression(visible_scope(site), type, 1);
    }
    const char *leaf = make_expression(&site->own, type, 0);
    return chance(35) ? optional(make_expression(&site->own, type, 2), leaf) : leaf;
}

static void add_item(Select *select, Type type, const char *value, Part part)
{
    size_t index = select->columns.count++;
    const char *name = text_of("c%zu", index + 1);
    select->columns.items[index] = (Column){name, type};
    select->columns.parts[index] = part;
    const char *item = text_of("%s AS %s", value, name);
    select->list = listed(select->list, ", ", unless_cut(part, item, ""));
}

/* NULL if the item at this position is left to be an ordinary one. */
static const char *make_computed_value(const Site *site, Form form, size_t position, Type type,
                                       bool *has_numbering)
{
    const char *value = NULL;
    if (form.over != OVER_NONE && (position == 0 || chance(25))) {
        OverChoice choice = form.over == OVER_RANK && position > 0 ? OVER_NONE : form.over;
        value = choice == OVER_NONE ? NULL : make_over(site, type, choice, has_numbering);
    } else if ((form.lists_subquery && position == 0) ||
               (!site->is_plain && may_nest(site->writer, 3))) {
        value = make_subquery_value(site, type);
    }
    return value == NULL ? NULL : optional(value, make_expression(&site->own, type, 0));
}

static Term make_item(const Site *site, Form form, size_t position, const Type *wanted,
                      bool *has_numbering)
{
    Type type = form.over == OVER_RANK ? TYPE_INTEGER : pick_computed_type(site);
    type = wanted != NULL ? *wanted : type;
    const char *value = make_computed_value(site, form, position, type, has_numbering);
    if (value != NULL) {
        return (Term){.text = value, .type = type};
    }
    if (wanted == NULL && form.groups != GROUPS_NONE && chance(85)) {
        return site->own.terms[position % site->own.count];
    }
    type = wanted != NULL ? *wanted : pick_term(&site->own).type;
    return (Term){.text = make_value(site, type), .type = type};
}

static size_t pick_width(const Site *site, Form form)
{
    if (form.groups != GROUPS_NONE) {
        return site->own.count < MAX_COLUMNS ? site->own.count : MAX_COLUMNS;
    }
    return (size_t)random_between(2, 4);
}

static void make_list(const Site *site, Form form, const Columns *wanted, Select *select)
{
    bool has_numbering = false;
    size_t width = wanted != NULL ? wanted->count : pick_width(site, form);
    for (size_t index = 0; index < width; index++) {
        /* Without GROUP BY, only an aggregate in the text makes the rows one group. */
        if (index == 0 && form.groups == GROUPS_TOTAL) {
            add_item(select, site->own.terms[0].type, site->own.terms[0].text, NEVER_CUT);
            continue;
        }
        const Type *type = wanted != NULL ? &wanted->items[index].type : NULL;
        Term item = make_item(site, form, index, type, &has_numbering);
        add_item(select, item.type, item.text, wanted != NULL ? NEVER_CUT : add_part());
    }
}

static bool can_only_grow(const Site *site, const Joined *from, Form form)
{
    bool looks_back = form.over == OVER_NONE || form.over == OVER_IN_TIME_ORDER;
    return from->is_stream && form.is_plain && form.groups == GROUPS_NONE && looks_back &&
           form.limit == LIMIT_NONE && site->outer == NULL;
}

/* SQLite's text selects the windows that end at the present instant. */
static Node *add_closing_node(Writer *writer, Query query, const Joined *from)
{
    Node *node = node_of(writer, query);
    node->kind = NODE_CLOSING;
    node->is_stream = true;
    node->window.range = from->first.window_length;
    node->weir = text_of("%s EMIT ON WINDOW CLOSE", query.text);
    return node;
}

Query make_view_select(Wish wish, Form form)
{
    Site site = {.writer = wish.writer, .outer = wish.outer, .is_plain = form.is_plain};
    Joined from =
        form.model == MODEL_NONE ? make_joins(&site, form) : make_model_joins(&site, form);

    /* An aggregate of just the loop's variable and outer columns would be the outer query's. */
    if (site.outer == NULL || form.groups == GROUPS_NONE) {
        add_loop_terms(&site);
    }
    if (form.over == OVER_IN_TIME_ORDER && site.time == NULL) {
        form.over = OVER_ANY;
    }
    if (!from.takes_no_filter) {
        add_filters(&site, &from, &form);
    }

    Select select = {.is_distinct = form.is_distinct, .list = ""};
    if (form.groups == GROUPS_NONE) {
        select.tail = text_of(" FROM %s%s", from.text, headed(" WHERE ", from.where));
    } else {
        Columns types = wish.columns != NULL ? *wish.columns : pick_aggregate_types(&site);
        select.tail = make_groups(&site, &from, form, &types);
        add_loop_terms(&site);
    }
    make_list(&site, form, wish.columns, &select);
    if (form.groups != GROUPS_NONE) {
        site.ties = TIES_BY_VALUES;
    } else if (site.ties == TIES_BY_ARRIVAL && (form.is_distinct || form.over != OVER_NONE)) {
        site.ties = TIES_UNSTATED;
    }

    const char *with = by_dialect(headed("WITH ", from.with), "");
    Query query = {
        .text = listed(with, " ", limited_select(&site, &select, form.limit)),
        .columns = select.columns,
        .is_stream = can_only_grow(&site, &from, form),
        .is_grouped = form.groups != GROUPS_NONE,
        .is_correlated = wish.outer != NULL || wish.writer->loop != NULL,
    };
    if (form.source == SOURCE_CLOSING && from.first.window_end != NULL) {
        query.node = add_closing_node(wish.writer, query, &from);
    }
    return query;
}
