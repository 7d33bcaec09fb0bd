/* One SELECT: its list, filter and grouping, and whether it is a stream. */
#include "generate.h"
#include "random.h"

typedef struct SelectList {
    const char *weir;
    const char *sqlite;
    Columns columns;
} SelectList;

static void add_item(SelectList *list, Term item)
{
    const char *name = add_column(&list->columns, item.type);
    list->weir = joined(list->weir, ", ", text_of("%s AS %s", item.text, name));
    list->sqlite = list->weir;
}

/* Every column that the clauses after FROM can name, some of them without their alias. */
static Scope scope_of(const From *from)
{
    Scope scope = from->hidden;
    for (size_t index = 0; index < from->star.count; index++) {
        Term term = from->star.terms[index];
        if (count_named(&from->star, term.name) == 1 && chance(60)) {
            term.text = term.name;
        }
        add_term(&scope, term);
    }
    return scope;
}

static bool can_use_star(const Scope *star)
{
    for (size_t index = 0; index < star->count; index++) {
        if (count_named(star, star->terms[index].name) > 1) {
            return false;
        }
    }
    return star->count <= MAX_COLUMNS;
}

static SelectList make_star_list(const Scope *star)
{
    SelectList list = {.weir = "*", .sqlite = ""};
    for (size_t index = 0; index < star->count; index++) {
        Term term = star->terms[index];
        list.sqlite = joined(list.sqlite, ", ", term.text);
        list.columns.items[list.columns.count++] = (Column){term.name, term.type};
    }
    return list;
}

static SelectList make_plain_list(const Scope *scope, const Columns *wanted)
{
    SelectList list = {.weir = ""};
    size_t count = wanted != NULL ? wanted->count : 1 + random_index(4);
    for (size_t index = 0; index < count; index++) {
        Term item = {0};
        if (wanted != NULL) {
            item.type = wanted->items[index].type;
        } else {
            item.type = chance(5) ? TYPE_BOOLEAN : pick_term(scope).type;
        }
        item.text = make_expression(scope, item.type, 2);
        add_item(&list, item);
    }
    return list;
}

/* The aggregate joins `groups`, and now and then the item computes something from it. */
static Term make_aggregate_item(const Scope *rows, Scope *groups, Type type, Grouping grouping)
{
    Term item =
        grouping == GROUPING_EXTREMES ? make_extreme(rows, type) : make_aggregate(rows, type);
    add_term(groups, item);
    if ((type == TYPE_INTEGER || type == TYPE_DOUBLE) && chance(12)) {
        item.text = text_of("%s + %s", item.text, make_expression(groups, type, 1));
    }
    return item;
}

static Type pick_aggregate_type(const Scope *rows, Grouping grouping)
{
    if (grouping == GROUPING_ANY && chance(50)) {
        return chance(60) ? TYPE_INTEGER : TYPE_MEAN;
    }
    return pick_term(rows).type;
}

static SelectList make_grouped_list(const Scope *rows, Scope *groups, Grouping grouping)
{
    SelectList list = {.weir = ""};
    for (size_t index = 0; index < groups->count; index++) {
        if (chance(80)) {
            add_item(&list, groups->terms[index]);
        }
    }
    int fewest = list.columns.count > 0 && chance(15) ? 0 : 1;
    for (int left = random_between(fewest, 3); left > 0; left--) {
        Type type = pick_aggregate_type(rows, grouping);
        add_item(&list, make_aggregate_item(rows, groups, type, grouping));
    }
    return list;
}

static SelectList make_grouped_list_like(const Columns *wanted, const Scope *rows, Scope *groups,
                                         Grouping grouping)
{
    SelectList list = {.weir = ""};
    const Scope keys = *groups;
    for (size_t index = 0; index < wanted->count; index++) {
        Type type = wanted->items[index].type;
        Term item = {.text = pick_term_of_type(&keys, type), .type = type};
        if (item.text == NULL || chance(30)) {
            item = make_aggregate_item(rows, groups, type, grouping);
        }
        add_item(&list, item);
    }
    return list;
}

static const char *clause(const char *keywords, const char *body)
{
    return body[0] == '\0' ? "" : text_of(" %s %s", keywords, body);
}

/* Returns the GROUP BY and HAVING clauses. */
static const char *make_grouping(const Scope *rows, const Columns *wanted, SelectShape shape,
                                 SelectList *list)
{
    static const size_t key_counts[] = {0, 0, 1, 1, 1, 1, 2};
    size_t key_count = shape.is_distinct ? 1 + random_index(2) : ONE_OF(key_counts);

    Scope groups = {0};
    const char *keys = "";
    while (groups.count < key_count) {
        Term key = make_group_key(rows);
        add_term(&groups, key);
        keys = joined(keys, ", ", key.text);
    }
    *list = wanted != NULL ? make_grouped_list_like(wanted, rows, &groups, shape.grouping)
                           : make_grouped_list(rows, &groups, shape.grouping);

    const char *having = "";
    if (chance(25)) {
        add_term(&groups, make_aggregate(rows, TYPE_INTEGER));
        having = make_condition(&groups, 1);
    }
    return text_of("%s%s", clause("GROUP BY", keys), clause("HAVING", having));
}

static Node *add_select_node(Scenario *scenario, const From *from, SelectShape shape)
{
    Node *node = add_node(scenario, NODE_SQL);
    node->is_stream = shape.grouping == GROUPING_NONE;
    for (size_t index = 0; index < from->operand_count; index++) {
        add_operand(node, from->operands[index]);
        node->is_stream = node->is_stream && from->operands[index]->is_stream;
    }
    node->is_in_arrival_order = node->is_stream && !shape.is_distinct && shape.join_count == 0 &&
                                from->operands[0]->is_in_arrival_order;
    return node;
}

static void write_select(Node *node, const From *from, const SelectList *list, bool is_distinct,
                         const char *clauses)
{
    const char *keywords = is_distinct ? "SELECT DISTINCT " : "SELECT ";
    const char *with = from->with[0] == '\0' ? "" : text_of("WITH %s ", from->with);
    SelectText text = {
        .head = text_of("%s%s", with, keywords),
        .list = list->weir,
        .tail = text_of(" FROM %s%s", from->weir, clauses),
    };
    node->weir = text_of("%s%s%s", text.head, text.list, text.tail);
    if (!is_distinct) {
        node->select = text;
    }
    node->sqlite = text_of("%s%s FROM %s%s%s", keywords, list->sqlite, from->sqlite, clauses,
                           node->is_in_arrival_order ? " ORDER BY a.rowid" : "");
}

Node *make_select(Scenario *scenario, Request request, SelectShape shape)
{
    From from = make_from(scenario, request.depth, shape);
    Scope scope = scope_of(&from);
    const char *filter = shape.is_filtered ? make_condition(&scope, 2) : "";
    const char *clauses = clause("WHERE", joined(from.where, " AND ", filter));

    SelectList list;
    if (shape.grouping != GROUPING_NONE) {
        clauses = joined(clauses, "", make_grouping(&scope, request.columns, shape, &list));
    } else if (request.columns == NULL && can_use_star(&from.star) && chance(25)) {
        list = make_star_list(&from.star);
    } else {
        list = make_plain_list(&scope, request.columns);
    }

    Node *node = add_select_node(scenario, &from, shape);
    node->columns = list.columns;
    write_select(node, &from, &list, shape.is_distinct, clauses);
    return node;
}
