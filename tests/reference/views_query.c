/* Whole queries. Besides the general forms, SHAPES lists those that the planner treats apart. */
#include <string.h>

#include "models.h"
#include "random.h"

typedef struct Shape {
    Form form;
    int weight;
} Shape;

static const Shape SHAPES[] = {
    {{.join_count = 1}, 14},
    {{.join_count = 2}, 7},
    {{.join_count = 3}, 3},
    {{.join_count = 4}, 2},
    {{.join_count = 1, .joins_laterally = true}, 8},
    {{.source = SOURCE_STREAM, .join_count = 1, .joins_by_band = true, .is_plain = true}, 4},
    {{.source = SOURCE_STREAM, .join_count = 2, .joins_by_band = true}, 2},
    {{.where = TEST_SUBQUERY}, 16},
    {{.where = TEST_THRESHOLD}, 6},
    {{.where = TEST_CLOCK}, 7},
    {{.lists_subquery = true}, 10},
    {{.groups = GROUPS_BY_KEYS}, 6},
    {{.groups = GROUPS_BY_KEYS, .having = TEST_SUBQUERY}, 3},
    {{.groups = GROUPS_BY_KEYS, .having = TEST_THRESHOLD}, 2},
    {{.groups = GROUPS_BY_SETS}, 5},
    {{.over = OVER_ANY}, 14},
    {{.source = SOURCE_STREAM, .over = OVER_IN_TIME_ORDER, .is_plain = true}, 5},
    {{.source = SOURCE_RANKED}, 6},
    {{.limit = LIMIT_ANY}, 9},
    {{.source = SOURCE_TIME_WINDOWS, .groups = GROUPS_BY_KEYS}, 5},
    {{.source = SOURCE_TIME_WINDOWS}, 2},
};

bool may_nest(Writer *writer, int percent)
{
    if (writer->query_budget <= 0 || !chance(percent)) {
        return false;
    }
    writer->query_budget--;
    return true;
}

const char *list_columns(const Columns *columns, const char *pattern)
{
    const char *list = "";
    for (size_t index = 0; index < columns->count; index++) {
        const char *item = pattern;
        for (const char *mark = strchr(item, '?'); mark != NULL; mark = strchr(item, '?')) {
            item =
                text_of("%.*s%s%s", (int)(mark - item), item, columns->items[index].name, mark + 1);
        }
        list = listed(list, ", ", unless_cut(columns->parts[index], item, ""));
    }
    return list;
}

Node *node_of(Writer *writer, Query query)
{
    if (query.node != NULL) {
        return query.node;
    }
    Node *node = add_node(writer->scenario, NODE_SQL);
    node->weir = query.text;
    node->sqlite = query.text;
    node->columns = query.columns;
    node->is_stream = query.is_stream;
    return node;
}

/* ---- Selects ---- */

Form with_chance_clauses(Form form)
{
    static const Groups groups[] = {GROUPS_TOTAL, GROUPS_BY_KEYS, GROUPS_BY_KEYS, GROUPS_BY_SETS};
    if (form.where == TEST_NONE && chance(30)) {
        form.where = TEST_ANY;
    }
    if (form.over == OVER_IN_TIME_ORDER) {
        return form;
    }
    if (form.join_count == 0 && chance(15)) {
        form.join_count = 1;
    }
    if (form.groups == GROUPS_NONE && chance(15)) {
        form.groups = ONE_OF(groups);
    }
    if (form.having == TEST_NONE && chance(20)) {
        form.having = TEST_ANY;
    }
    if (form.over == OVER_NONE && chance(6)) {
        form.over = OVER_ANY;
    }
    if (form.limit == LIMIT_NONE && chance(10)) {
        form.limit = LIMIT_ANY;
    }
    form.is_distinct = chance(8);
    return form;
}

static bool nests(Form form)
{
    return form.joins_laterally || form.lists_subquery || form.source == SOURCE_RANKED ||
           form.where >= TEST_SUBQUERY || form.having >= TEST_SUBQUERY;
}

static Form pick_form(Writer *writer)
{
    if (writer->alias_count > 0 && chance(35)) {
        return (Form){.is_plain = chance(40)};
    }
    for (;;) {
        Shape shape = ONE_OF(SHAPES);
        bool is_too_wide = shape.form.join_count > 1 && writer->alias_count > 2;
        if (chance(shape.weight) && !is_too_wide && (!nests(shape.form) || may_nest(writer, 100))) {
            return shape.form;
        }
    }
}

Query make_one_row_query(Wish wish, bool is_aggregate)
{
    if (!is_aggregate && wish.outer != NULL && chance(30)) {
        return make_view_select(wish, (Form){.source = SOURCE_KEYED, .limit = LIMIT_ONE_ROW});
    }
    Form form = {.join_count = chance(15) ? 1 : 0};
    form.where = chance(30) ? TEST_ANY : TEST_NONE;
    if (may_nest(wish.writer, 25)) {
        form.where = TEST_SUBQUERY;
    }
    form.having = chance(12) ? TEST_ANY : TEST_NONE;
    if (is_aggregate) {
        form.groups = GROUPS_TOTAL;
    } else {
        form.groups = chance(20) ? GROUPS_BY_KEYS : GROUPS_NONE;
        form.limit = LIMIT_ONE_ROW;
    }
    return make_view_select(wish, form);
}

/* ---- Set operations ---- */

/* SQLite lacks EXCEPT ALL and INTERSECT ALL. Numbering the copies of a row makes a bag a set. */
static const char *set_operation_for_sqlite(Query left, const char *keyword, bool is_all,
                                            Query right)
{
    const char *names = list_columns(&left.columns, "?");
    if (is_all && strcmp(keyword, "UNION") != 0) {
        const char *list = text_of("*, row_number() OVER (PARTITION BY %s)", names);
        return text_of("SELECT %s FROM (SELECT %s FROM (%s) %s SELECT %s FROM (%s))", names, list,
                       left.text, keyword, list, right.text);
    }
    return text_of("SELECT * FROM (%s) %s%s SELECT * FROM (%s)", left.text, keyword,
                   is_all ? " ALL" : "", right.text);
}

static Query make_set_operation(Wish wish)
{
    static const Type types[] = {TYPE_TEXT, TYPE_TEXT, TYPE_INTEGER, TYPE_INTEGER, TYPE_DOUBLE};
    static const char *const keywords[] = {"UNION", "UNION", "EXCEPT", "INTERSECT"};
    Columns columns = {0};
    if (wish.columns == NULL) {
        for (int left = random_between(1, 2); left > 0; left--) {
            add_column(&columns, ONE_OF(types));
        }
        wish.columns = &columns;
    }
    Query left = make_view_query(wish);
    if (chance(30)) {
        wish.outer = NULL;
    }
    Query right = make_view_query(wish);
    const char *keyword = ONE_OF(keywords);
    bool is_all = chance(50);

    const char *weir =
        text_of("(%s) %s%s (%s)", left.text, keyword, is_all ? " ALL" : "", right.text);
    const char *text = by_dialect(weir, set_operation_for_sqlite(left, keyword, is_all, right));
    return (Query){
        .text = optional(optional(text, left.text), right.text),
        .columns = left.columns,
        .is_stream = strcmp(keyword, "UNION") == 0 && left.is_stream && right.is_stream,
        .is_correlated = left.is_correlated || right.is_correlated,
    };
}

/* ---- Operators that depend on time ---- */

Query query_of(Node *node)
{
    const char *sqlite =
        text_of("SELECT %s FROM %s", list_columns(&node->columns, "?"), node->name);
    return (Query){
        .text = text_of("%s%s", reading(node), by_dialect(node->weir, sqlite)),
        .columns = node->columns,
        .is_stream = node->is_stream,
        .node = node,
    };
}

Node *add_operator(Scenario *scenario, NodeKind kind, const Node *operand)
{
    Node *node = add_node(scenario, kind);
    node->operand = operand;
    node->columns = operand->columns;
    return node;
}

Query to_stream(Writer *writer, NodeKind kind, const char *keyword, Query operand)
{
    Node *node = add_operator(writer->scenario, kind, node_of(writer, operand));
    node->is_stream = true;
    node->weir = text_of("%s(%s)", keyword, node->operand->weir);
    return query_of(node);
}

static Query make_refresh(Wish wish)
{
    Query operand = make_view_query(wish);
    Node *node = add_operator(wish.writer->scenario, NODE_REFRESH, node_of(wish.writer, operand));
    int period = random_between(1, 5);
    node->window.period = period;
    const char *text = node->operand->weir;
    text = operand.node != NULL ? text_of("(%s)", text) : text;
    node->weir = text_of("%s REFRESH EVERY %d", text, period);

    Query query = query_of(node);
    if (chance(15)) {
        return to_stream(wish.writer, NODE_RSTREAM, "RSTREAM", query);
    }
    query.text = optional(query.text, operand.text);
    return query;
}

static Query make_closing(Wish wish)
{
    Form form = {.source = SOURCE_CLOSING, .is_plain = true};
    form.where = chance(30) ? TEST_ANY : TEST_NONE;
    form.groups = chance(85) ? GROUPS_BY_KEYS : GROUPS_NONE;
    form.having = chance(20) ? TEST_ANY : TEST_NONE;
    Query query = make_view_select(wish, form);
    return query.node != NULL ? query_of(query.node) : query;
}

static Query make_timed_query(Wish wish)
{
    wish.outer = NULL;
    if (chance(35)) {
        return make_closing(wish);
    }
    if (chance(60)) {
        return make_refresh(wish);
    }
    Query operand = make_view_query(wish);
    return chance(60) ? to_stream(wish.writer, NODE_ISTREAM, "ISTREAM", operand)
                      : to_stream(wish.writer, NODE_DSTREAM, "DSTREAM", operand);
}

Query make_view_query(Wish wish)
{
    if (wish.writer->scenario->family == FAMILY_MODELS && may_nest(wish.writer, 40)) {
        return make_model_query(wish);
    }
    bool may_be_timed = !is_on_system_time(wish.writer->scenario) && wish.writer->loop == NULL;
    if (may_be_timed && may_nest(wish.writer, wish.outer == NULL ? 16 : 3)) {
        return make_timed_query(wish);
    }
    if (may_nest(wish.writer, wish.outer == NULL ? 7 : 15)) {
        return make_set_operation(wish);
    }
    return make_view_select(wish, with_chance_clauses(pick_form(wish.writer)));
}

/* ---- Scenarios ---- */

/* Views are made in the order of their nodes: before, amid or after the data. */
static void schedule_views(Scenario *scenario)
{
    size_t last = scenario->transaction_count - 1;
    size_t position = 0;
    if (chance(55)) {
        position = chance(20) ? last : random_index(last);
    }
    for (size_t id = scenario->node_count; id > scenario->input_count; id--) {
        scenario->nodes[id - 1]->made_after = position;
        if (chance(50)) {
            position = random_index(position + 1);
        }
    }
}

Scenario *make_views_scenario(void)
{
    static const int budgets[] = {1, 1, 1, 2, 2, 2, 3, 3, 4, 5};
    start_draft();
    Scenario *scenario = chance(30) ? make_transactions() : make_history(FAMILY_VIEWS);
    Writer writer = {.scenario = scenario, .query_budget = ONE_OF(budgets)};
    scenario->query = node_of(&writer, make_view_query((Wish){.writer = &writer}));
    if (is_on_system_time(scenario)) {
        schedule_views(scenario);
    }
    finish_draft(scenario);
    scenario->has_until =
        !is_on_system_time(scenario) && (scenario->has_until || needs_until(scenario));
    return scenario;
}
