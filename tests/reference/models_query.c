/* Whole queries of the family `models`, and rules. */
#include "models.h"
#include "random.h"

typedef struct Shape {
    Form form;
    int weight;
} Shape;

static const Shape SHAPES[] = {
    {{.model = MODEL_RETROACTIVE, .groups = GROUPS_BY_KEYS}, 10},
    {{.model = MODEL_RETROACTIVE, .groups = GROUPS_TOTAL}, 6},
    {{.model = MODEL_ACTUAL}, 25},
    {{.model = MODEL_ANY_MODE}, 30},
    {{.model = MODEL_INTERVALS}, 75},
    {{.model = MODEL_ASOF}, 14},
};

const Columns *make_joinable_columns(void)
{
    Columns *columns = allocate_scratch(sizeof(Columns));
    add_column(columns, TYPE_TEXT);
    add_column(columns, TYPE_INTEGER);
    if (chance(50)) {
        add_column(columns, chance(60) ? TYPE_INTEGER : TYPE_DOUBLE);
    }
    return columns;
}

static bool can_write(const Writer *writer, Model model)
{
    if (model == MODEL_INTERVALS) {
        return pick_input(writer->scenario, has_intervals) != NULL;
    }
    return model != MODEL_ASOF || writer->loop == NULL;
}

static Query make_model_select(Wish wish)
{
    Shape shape = ONE_OF(SHAPES);
    while (!chance(shape.weight) || !can_write(wish.writer, shape.form.model)) {
        shape = ONE_OF(SHAPES);
    }
    Form form = with_chance_clauses(shape.form);
    form.is_plain = chance(65);
    form.lists_subquery = !form.is_plain && may_nest(wish.writer, 15);
    return make_view_select(wish, form);
}

static Query make_ever(Wish wish)
{
    static const Test tests[] = {TEST_CLOCK, TEST_CLOCK, TEST_SUBQUERY};
    Query operand =
        chance(40) ? make_view_select(wish, (Form){.where = ONE_OF(tests)}) : make_view_query(wish);
    return to_stream(wish.writer, NODE_EVER, "EVER", operand);
}

Query make_model_query(Wish wish)
{
    wish.writer->model_count++;
    if (wish.writer->loop != NULL || chance(wish.outer != NULL ? 80 : 57)) {
        return make_model_select(wish);
    }
    wish.outer = NULL;
    if (chance(20)) {
        return make_ever(wish);
    }
    return chance(50) ? make_loop(wish) : make_pipe(wish);
}

/* ---- Rules ---- */

static Query with_one_row_for_each_key(Query query)
{
    query.text = text_of("SELECT c1, max(c2) AS c2 FROM (%s) rule_rows GROUP BY c1", query.text);
    return (Query){.text = query.text, .columns = query.columns};
}

static const char *target_definition(const char *name, const Columns *columns)
{
    const char *key_type = columns->items[0].type == TYPE_TEXT ? "TEXT" : "BIGINT";
    return text_of("CREATE STREAM %s (_time BIGINT, c1 %s, c2 BIGINT)", name, key_type);
}

static const Node *make_plain_rule(Writer *writer, Query query)
{
    Node *node = to_stream(writer, NODE_ISTREAM, "ISTREAM", query).node;
    node->preamble = text_of("%s;\nCREATE RULE watch IF %s THEN INSERT INTO fired",
                             target_definition("fired", &query.columns), node->operand->weir);
    node->weir = "fired";
    return node;
}

static const Node *make_alert(Writer *writer, Query query)
{
    Node *node = add_operator(writer->scenario, NODE_ALERT, node_of(writer, query));
    int delay = chance(30) ? 0 : random_between(1, 4);
    node->alert_delay = delay;
    node->is_stream = true;
    node->columns = (Columns){
        .items = {{"what", TYPE_TEXT}, query.columns.items[0], query.columns.items[1]},
        .count = 3,
    };
    node->preamble = text_of("%s;\n%s;\nCREATE RULE watch IF %s PER (c1)%s\n"
                             "THEN INSERT INTO fired ON CLEAR INSERT INTO cleared",
                             target_definition("fired", &query.columns),
                             target_definition("cleared", &query.columns), node->operand->weir,
                             delay > 0 ? text_of(" AFTER %d", delay) : "");
    node->weir = "SELECT 'fired' AS what, * FROM fired UNION ALL SELECT 'cleared', * FROM cleared";
    return node;
}

static const Node *make_rule(Writer *writer)
{
    Columns columns = {0};
    add_column(&columns, chance(70) ? TYPE_TEXT : TYPE_INTEGER);
    add_column(&columns, TYPE_INTEGER);
    Query query = make_view_query((Wish){.writer = writer, .columns = &columns});
    writer->model_count++;
    if (chance(20)) {
        return make_plain_rule(writer, query);
    }
    return make_alert(writer, chance(75) ? with_one_row_for_each_key(query) : query);
}

/* ---- Scenarios ---- */

static const Node *make_outermost(Writer *writer)
{
    if (chance(7)) {
        return make_rule(writer);
    }
    Wish wish = {.writer = writer};
    return node_of(writer, chance(60) ? make_model_query(wish) : make_view_query(wish));
}

Scenario *make_models_scenario(void)
{
    static const int budgets[] = {0, 1, 1, 1, 2, 2, 2, 3, 3, 4};
    for (;;) {
        start_draft();
        Scenario *scenario = make_history(FAMILY_MODELS);
        Writer writer = {.scenario = scenario, .query_budget = ONE_OF(budgets)};
        scenario->query = make_outermost(&writer);
        if (writer.model_count > 0) {
            finish_draft(scenario);
            scenario->has_until = scenario->has_until || needs_until(scenario);
            return scenario;
        }
    }
}
