/* FROM clauses: sources, the ways to name them, and joins. */
#include <string.h>

#include "generate.h"
#include "random.h"

/* Past this, sources are only inputs and views, which keeps a query within MAX_NODES. */
enum {
    NESTING_NODE_LIMIT = 24
};

/* An input or a query, and how a FROM clause refers to it. */
typedef struct Origin {
    const Node *node;
    const char *text;
} Origin;

/* An origin with its window and alias. */
typedef struct Item {
    const char *weir;
    const char *sqlite;
    Scope columns;
} Item;

size_t count_named(const Scope *scope, const char *name)
{
    size_t count = 0;
    for (size_t index = 0; index < scope->count; index++) {
        count += strcmp(scope->terms[index].name, name) == 0;
    }
    return count;
}

static Origin pick_input_or_view(const Scenario *scenario, bool needs_stream)
{
    for (;;) {
        const Node *node = scenario->nodes[random_index(scenario->node_count)];
        bool has_name = node->kind == NODE_INPUT || node->is_view;
        if (has_name && (node->is_stream || !needs_stream)) {
            return (Origin){node, node->name};
        }
    }
}

static Origin refer_to_query(From *from, Node *query)
{
    if (chance(55)) {
        return (Origin){query, text_of("(%s)", query->weir)};
    }
    if (chance(55)) {
        query->is_view = true;
    } else {
        from->with = joined(from->with, ", ", text_of("%s AS (%s)", query->name, query->weir));
    }
    return (Origin){query, query->name};
}

static Origin make_origin(Scenario *scenario, From *from, int depth, bool needs_stream)
{
    if (depth <= 0 || scenario->node_count > NESTING_NODE_LIMIT || chance(50)) {
        return pick_input_or_view(scenario, needs_stream);
    }
    Request request = {.depth = depth - 1, .needs_stream = needs_stream || chance(40)};
    return refer_to_query(from, make_query(scenario, request));
}

static Term column_term(char alias, Column column)
{
    return (Term){text_of("%c.%s", alias, column.name), column.type, column.name};
}

static void add_hidden_columns(const Scenario *scenario, From *from, const Node *stream, char alias)
{
    Type time_type = scenario->has_timestamps ? TYPE_TIMESTAMP : TYPE_INTEGER;
    if (chance(20)) {
        add_term(&from->hidden, column_term(alias, (Column){"_time", time_type}));
    }
    if (stream->kind == NODE_INPUT && chance(15)) {
        add_term(&from->hidden, column_term(alias, (Column){"_seq", TYPE_INTEGER}));
    }
}

static Item make_item(Scenario *scenario, From *from, Origin origin, WindowChoice choice)
{
    char alias = (char)('a' + from->operand_count);
    const Node *operand = origin.node;
    const char *window = "";
    if (origin.node->is_stream) {
        operand = make_window(scenario, origin.node, choice, &window);
        add_hidden_columns(scenario, from, origin.node, alias);
    }
    from->operands[from->operand_count++] = operand;

    const char *naming = text_of("%s%c", chance(50) ? "AS " : "", alias);
    const char *suffix = chance(70) ? joined(window, " ", naming) : joined(naming, " ", window);
    Item item = {
        .weir = text_of("%s %s", origin.text, suffix),
        .sqlite = text_of("%s AS %c", operand->name, alias),
    };
    for (size_t index = 0; index < operand->columns.count; index++) {
        add_term(&item.columns, column_term(alias, operand->columns.items[index]));
    }
    return item;
}

const char *make_link(const Scope *left, const Scope *right, bool is_equality)
{
    for (int attempt = 0; attempt < 8; attempt++) {
        /* An input's leading columns have the fewest values, and so the most matches. */
        bool prefers_key = is_equality && right->count > 1 && chance(60);
        Term term = prefers_key ? right->terms[random_index(2)] : pick_term(right);
        const char *other = pick_term_of_type(left, term.type);
        if (other == NULL || term.type == TYPE_MEAN) {
            continue;
        }
        if (term.type == TYPE_INTEGER && chance(15)) {
            other = text_of("%s + 1", other);
        }
        return is_equality ? text_of("%s = %s", other, term.text)
                           : make_inequality(other, term.text);
    }
    return make_condition(right, 0);
}

static const char *make_join_condition(const Scope *left, const Scope *right)
{
    const char *condition = make_link(left, right, chance(80));
    if (chance(25)) {
        condition = joined(condition, " AND ", make_link(left, right, chance(30)));
    }
    if (chance(15)) {
        Scope both = *left;
        add_terms(&both, right);
        const char *connective = chance(70) ? "AND" : "OR";
        condition = text_of("(%s %s %s)", condition, connective, make_condition(&both, 1));
    }
    return condition;
}

/* The left side's columns that USING could name. `*are_all` says whether NATURAL would agree. */
static Scope shared_columns(const Scope *left, const Scope *right, bool *are_all)
{
    Scope shared = {0};
    *are_all = true;
    for (size_t index = 0; index < left->count; index++) {
        Term term = left->terms[index];
        if (count_named(right, term.name) == 0) {
            continue;
        }
        if (term.type != TYPE_MEAN && count_named(left, term.name) == 1) {
            add_term(&shared, term);
        } else {
            *are_all = false;
        }
    }
    return shared;
}

/* The merged columns lead, and the right side's copies of them leave `*`. */
static void merge_columns(From *from, const Scope *right, const Scope *merged)
{
    Scope star = *merged;
    for (size_t index = 0; index < from->star.count; index++) {
        if (count_named(merged, from->star.terms[index].name) == 0) {
            add_term(&star, from->star.terms[index]);
        }
    }
    for (size_t index = 0; index < right->count; index++) {
        bool is_merged = count_named(merged, right->terms[index].name) > 0;
        add_term(is_merged ? &from->hidden : &star, right->terms[index]);
    }
    from->star = star;
}

static bool join_by_names(From *from, const Item *item)
{
    bool are_all = false;
    Scope merged = shared_columns(&from->star, &item->columns, &are_all);
    if (merged.count == 0) {
        return false;
    }
    bool is_natural = are_all && chance(35);
    if (!is_natural && merged.count > 1) {
        merged.count = chance(75) ? 1 : 2;
    }

    const char *names = "";
    for (size_t index = 0; index < merged.count; index++) {
        names = joined(names, ", ", merged.terms[index].name);
    }
    /* In SQLite the hidden columns are plain ones, which NATURAL would match too. */
    from->sqlite = text_of("%s JOIN %s USING (%s)", from->sqlite, item->sqlite, names);
    from->weir = is_natural ? text_of("%s NATURAL JOIN %s", from->weir, item->weir)
                            : text_of("%s JOIN %s USING (%s)", from->weir, item->weir, names);
    merge_columns(from, &item->columns, &merged);
    return true;
}

static void append_item(From *from, const char *keyword, const Item *item, const char *condition)
{
    from->weir = text_of("%s%s%s%s", from->weir, keyword, item->weir, condition);
    from->sqlite = text_of("%s%s%s%s", from->sqlite, keyword, item->sqlite, condition);
    add_terms(&from->star, &item->columns);
}

static void join_by_comma(From *from, const Item *item)
{
    if (chance(85)) {
        const char *condition = make_join_condition(&from->star, &item->columns);
        from->where = joined(from->where, " AND ", condition);
    }
    append_item(from, ", ", item, "");
}

static void join_by_keyword(From *from, const Item *item)
{
    if (chance(35) && join_by_names(from, item)) {
        return;
    }
    if (chance(8)) {
        append_item(from, " CROSS JOIN ", item, "");
        return;
    }
    const char *condition = text_of(" ON %s", make_join_condition(&from->star, &item->columns));
    append_item(from, chance(85) ? " JOIN " : " INNER JOIN ", item, condition);
}

From make_from(Scenario *scenario, int depth, SelectShape shape)
{
    From from = {.with = "", .weir = "", .sqlite = "", .where = ""};
    WindowChoice other_windows = shape.only_streams ? WINDOW_UNBOUNDED : WINDOW_ANY;
    WindowChoice first_window = shape.only_streams ? WINDOW_UNBOUNDED : shape.window;

    Origin first = shape.first_source != NULL
                       ? refer_to_query(&from, shape.first_source)
                       : make_origin(scenario, &from, depth, first_window != WINDOW_ANY);
    Item item = make_item(scenario, &from, first, first_window);
    append_item(&from, "", &item, "");

    /* No JOIN follows a comma, because the two systems rank them differently. */
    bool uses_commas = false;
    for (size_t count = 0; count < shape.join_count; count++) {
        Origin origin =
            chance(20) ? first : make_origin(scenario, &from, depth, shape.only_streams);
        item = make_item(scenario, &from, origin, other_windows);
        uses_commas = uses_commas || chance(25);
        if (uses_commas) {
            join_by_comma(&from, &item);
        } else {
            join_by_keyword(&from, &item);
        }
    }
    return from;
}
