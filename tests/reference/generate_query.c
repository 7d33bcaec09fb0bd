/* Whole queries. Besides the general forms, SHAPES lists those that the planner rewrites. */
#include "generate.h"
#include "random.h"

typedef struct SetOperation {
    const char *keyword;
    bool is_union;
} SetOperation;

typedef struct Shape {
    Node *(*make)(Scenario *scenario, Request request);
    int weight;
    bool gives_stream; /* whenever it is asked for one */
} Shape;

static size_t pick_join_count(void)
{
    static const size_t counts[] = {1, 1, 1, 1, 1, 2, 2, 3};
    return ONE_OF(counts);
}

static SelectShape pick_select_shape(Request request)
{
    SelectShape shape = {.only_streams = request.needs_stream};
    shape.join_count = chance(35) ? pick_join_count() : 0;
    shape.is_filtered = chance(40);
    shape.is_distinct = chance(15);
    if (!request.needs_stream && chance(35)) {
        shape.grouping = GROUPING_ANY;
    }
    return shape;
}

static Node *make_any_select(Scenario *scenario, Request request)
{
    return make_select(scenario, request, pick_select_shape(request));
}

static Request nested(Request request)
{
    request.depth--;
    return request;
}

/* An operand of a set operation or a to-stream operator. */
static Node *make_operand(Scenario *scenario, Request request)
{
    if (request.depth <= 0 || scenario->node_count > MAX_NODES / 4) {
        return make_any_select(scenario, request);
    }
    return make_query(scenario, nested(request));
}

static const char *column_list(const Columns *columns)
{
    const char *names = "";
    for (size_t index = 0; index < columns->count; index++) {
        names = joined(names, ", ", columns->items[index].name);
    }
    return names;
}

/* SQLite lacks EXCEPT ALL and INTERSECT ALL. Numbering the copies of a row makes a bag a set. */
static const char *set_operation_for_sqlite(const Node *left, const Node *right,
                                            SetOperation operation, bool is_all)
{
    const char *names = column_list(&left->columns);
    const char *list = names;
    if (is_all && !operation.is_union) {
        list = text_of("%s, row_number() OVER (PARTITION BY %s)", names, names);
    }
    return text_of("SELECT %s FROM (SELECT %s FROM %s %s%s SELECT %s FROM %s)", names, list,
                   left->name, operation.keyword, is_all && operation.is_union ? " ALL" : "", list,
                   right->name);
}

static Node *combine(Scenario *scenario, Request request, SetOperation operation)
{
    static const Type types[] = {TYPE_TEXT, TYPE_TEXT, TYPE_INTEGER, TYPE_INTEGER, TYPE_DOUBLE};
    Columns columns = {0};
    if (request.columns == NULL) {
        for (int left = random_between(1, 2); left > 0; left--) {
            add_column(&columns, ONE_OF(types));
        }
        request.columns = &columns;
    }
    const Node *left = make_operand(scenario, request);
    const Node *right = make_operand(scenario, request);
    bool is_all = chance(50);

    Node *node = add_node(scenario, NODE_SQL);
    add_operand(node, left);
    add_operand(node, right);
    node->columns = left->columns;
    node->is_stream = operation.is_union && left->is_stream && right->is_stream;
    node->sqlite = set_operation_for_sqlite(left, right, operation, is_all);
    node->weir =
        text_of("(%s) %s%s (%s)", left->weir, operation.keyword, is_all ? " ALL" : "", right->weir);
    return node;
}

static Node *make_union(Scenario *scenario, Request request)
{
    return combine(scenario, request, (SetOperation){"UNION", true});
}

static Node *make_except(Scenario *scenario, Request request)
{
    return combine(scenario, request, (SetOperation){"EXCEPT", false});
}

static Node *make_intersect(Scenario *scenario, Request request)
{
    return combine(scenario, request, (SetOperation){"INTERSECT", false});
}

static Node *to_stream(Scenario *scenario, NodeKind kind, const Node *operand)
{
    static const char *const keywords[] = {
        [NODE_ISTREAM] = "ISTREAM", [NODE_DSTREAM] = "DSTREAM", [NODE_RSTREAM] = "RSTREAM"};

    Node *node = add_node(scenario, kind);
    add_operand(node, operand);
    node->operand = operand;
    node->columns = operand->columns;
    node->is_stream = true;

    SelectText select = operand->select;
    if (select.list != NULL && chance(50)) {
        node->weir = text_of("%s%s(%s)%s", select.head, keywords[kind], select.list, select.tail);
    } else {
        node->weir = text_of("%s(%s)", keywords[kind], operand->weir);
    }
    return node;
}

static NodeKind pick_to_stream(void)
{
    static const NodeKind kinds[] = {NODE_ISTREAM, NODE_ISTREAM, NODE_DSTREAM, NODE_RSTREAM};
    return ONE_OF(kinds);
}

static Node *make_any_to_stream(Scenario *scenario, Request request)
{
    request.needs_stream = false;
    const Node *operand = make_operand(scenario, request);
    return to_stream(scenario, pick_to_stream(), operand);
}

static Node *make_growing_select(Scenario *scenario, Request request)
{
    request.needs_stream = true;
    return make_any_select(scenario, request);
}

static Node *make_istream_of_streams(Scenario *scenario, Request request)
{
    return to_stream(scenario, NODE_ISTREAM, make_growing_select(scenario, request));
}

static Node *make_rstream_of_now(Scenario *scenario, Request request)
{
    SelectShape shape = {.window = WINDOW_NOW, .is_filtered = chance(50)};
    shape.join_count = chance(35) ? 1 : 0;
    return to_stream(scenario, NODE_RSTREAM, make_select(scenario, request, shape));
}

static Node *make_aggregate_of_slide(Scenario *scenario, Request request)
{
    SelectShape shape = {.window = WINDOW_SLIDE, .grouping = GROUPING_ANY};
    shape.is_filtered = chance(30);
    Node *select = make_select(scenario, request, shape);
    if (request.needs_stream || chance(40)) {
        return to_stream(scenario, chance(60) ? NODE_RSTREAM : pick_to_stream(), select);
    }
    return select;
}

static Node *make_extremes_of_window(Scenario *scenario, Request request)
{
    static const WindowChoice windows[] = {WINDOW_RANGE, WINDOW_RANGE,     WINDOW_ROWS,
                                           WINDOW_ROWS,  WINDOW_PARTITION, WINDOW_UNBOUNDED};
    SelectShape shape = {.window = ONE_OF(windows), .grouping = GROUPING_EXTREMES};
    shape.is_filtered = chance(30);
    return make_select(scenario, request, shape);
}

static Node *make_distinct_of_groups(Scenario *scenario, Request request)
{
    SelectShape shape = {.grouping = GROUPING_ANY, .is_distinct = true};
    return make_select(scenario, request, shape);
}

static Node *make_join(Scenario *scenario, Request request)
{
    SelectShape shape = {.join_count = pick_join_count()};
    shape.is_filtered = chance(50);
    return make_select(scenario, request, shape);
}

static Node *make_groups(Scenario *scenario, Request request)
{
    return make_select(scenario, request, (SelectShape){.grouping = GROUPING_ANY});
}

static Node *make_filter_to_push_down(Scenario *scenario, Request request)
{
    static Node *(*const makers[])(Scenario *, Request) = {make_join, make_union, make_groups,
                                                           make_except, make_any_to_stream};
    Request inner = {.depth = request.depth - 1};
    SelectShape shape = {.first_source = ONE_OF(makers)(scenario, inner), .is_filtered = true};
    return make_select(scenario, request, shape);
}

/* Which rows a row window keeps depends on their order within an instant. */
static Node *make_rows_of_derived_stream(Scenario *scenario, Request request)
{
    Request inner = {.depth = request.depth - 1, .needs_stream = true};
    SelectShape shape = {.first_source = make_operand(scenario, inner)};
    if (chance(40)) {
        shape.first_source = to_stream(scenario, NODE_ISTREAM, shape.first_source);
    }
    shape.window = chance(60) ? WINDOW_ROWS : WINDOW_PARTITION;
    return make_select(scenario, request, shape);
}

static const Shape SHAPES[] = {
    {make_any_select, 20, true},
    {make_growing_select, 6, true},
    {make_join, 10, false},
    {make_union, 5, true},
    {make_except, 4, false},
    {make_intersect, 4, false},
    {make_any_to_stream, 14, true},
    {make_istream_of_streams, 4, true},
    {make_rstream_of_now, 5, true},
    {make_aggregate_of_slide, 8, true},
    {make_extremes_of_window, 6, false},
    {make_distinct_of_groups, 3, false},
    {make_filter_to_push_down, 7, false},
    {make_rows_of_derived_stream, 4, false},
};

Node *make_query(Scenario *scenario, Request request)
{
    for (;;) {
        Shape shape = ONE_OF(SHAPES);
        if ((shape.gives_stream || !request.needs_stream) && chance(shape.weight)) {
            return shape.make(scenario, request);
        }
    }
}
