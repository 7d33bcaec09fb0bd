/* The rows and columns that the plans on an input read: those that pass the filter on some scan. */
#include "engine/placement/placement.h"

#include "base/loose_name.h"
#include "engine/queries/query.h"
#include "plan/sql_text.h"

enum {
    LONGEST_CONDITION_BYTES = 1 << 18,
    MOST_ALTERNATIVES = 256,
};

typedef struct Gathering {
    const Input *input;
    Arena *arena;
    const char **names; /* the peer's for each column, or NULL if a condition may not read it */
    bool *wants_column;
    const char **alternatives;
    size_t alternative_count;
    bool wants_all_rows;
    const Plan *scan; /* that is being looked at */
} Gathering;

static const InferredField *find_at_peer(const Input *input, const Column *column)
{
    const InferredField *found = NULL;
    for (size_t i = 0;
         column->computed == NULL && !column->is_hidden && i < input->description_count; i++) {
        const InferredField *field = &input->description[i];
        if (strcmp(field->name, column->name) == 0 ||
            (found == NULL && loose_names_match(field->name, column->name))) {
            found = field;
        }
    }
    return found;
}

static const char *name_at_peer(const Input *input, const Column *column)
{
    const InferredField *field = find_at_peer(input, column);
    return field != NULL && type_equals(field->type, column->type) ? field->name : NULL;
}

/* A declared table can be read at any time, and RETAIN is for queries that are yet to come. */
static bool is_kept_whole(const Input *input)
{
    return (input->schema.is_table && !input->schema.is_file) || input->history.rows > 0;
}

static bool gathering_init(Gathering *gathering, const Input *input, Arena *arena)
{
    const InputSchema *schema = &input->schema;
    *gathering =
        (Gathering){input, arena, arena_allocate(arena, schema->column_count * sizeof(char *)),
                    .wants_column = arena_allocate(arena, schema->column_count)};
    if (gathering->names == NULL || gathering->wants_column == NULL) {
        return false;
    }
    for (size_t i = 0; i < schema->column_count; i++) {
        gathering->names[i] = name_at_peer(input, &schema->columns[i]);
        gathering->wants_column[i] = is_kept_whole(input) || input_needs_field(input, i);
    }

    /* Every row moves a watermark that is this node's own. */
    gathering->wants_all_rows =
        is_kept_whole(input) || (schema->time_kind != TIME_SYSTEM && !input->has_peer_time);
    return true;
}

static void want_all(Gathering *gathering)
{
    gathering->wants_all_rows = true;
    memset(gathering->wants_column, true, gathering->input->schema.column_count);
}

static bool is_at_peer(void *context, size_t id)
{
    const Gathering *gathering = context;
    size_t place = ids_find(gathering->scan->columns, id);
    size_t field = place == NO_COLUMN ? NO_COLUMN : gathering->scan->fields.items[place];
    return field < gathering->input->schema.column_count && gathering->names[field] != NULL;
}

static const Expr *read_by_field(void *context, const Expr *expr)
{
    const Gathering *gathering = context;
    if (expr->kind != EXPR_COLUMN) {
        return expr;
    }
    size_t field = gathering->scan->fields.items[ids_find(gathering->scan->columns, expr->column)];
    return expr_column((ExprBuilder){gathering->arena, &gathering->input->engine->error}, field,
                       expr->type);
}

static bool write_conjuncts(Gathering *gathering, Exprs conjuncts, Buffer *text)
{
    ExprBuilder builder = {gathering->arena, &gathering->input->engine->error};
    for (size_t i = 0; i < conjuncts.count; i++) {
        if (!expr_all_columns(conjuncts.items[i], is_at_peer, gathering)) {
            continue;
        }
        const Expr *condition =
            expr_substitute(builder, conjuncts.items[i], (Substitution){read_by_field, gathering});
        if (condition == NULL) {
            return false;
        }
        size_t before = text->length;
        buffer_append_text(text, before > 0 ? " AND " : "");
        size_t start = text->length;
        condition_write(text, condition, &gathering->input->schema, gathering->names,
                        gathering->arena);
        text->length = text->length == start ? before : text->length;
    }
    return buffer_text(text) != NULL;
}

static bool add_alternative(Gathering *gathering, const char *text)
{
    for (size_t i = 0; i < gathering->alternative_count; i++) {
        if (strcmp(gathering->alternatives[i], text) == 0) {
            return true;
        }
    }
    gathering->wants_all_rows |=
        text[0] == '\0' || gathering->alternative_count == MOST_ALTERNATIVES;
    const char *copy = arena_copy_text(gathering->arena, text, strlen(text));
    return copy != NULL && arena_append(gathering->arena, &gathering->alternatives,
                                        &gathering->alternative_count, &copy, sizeof copy);
}

/* `_seq` counts the rows that come here. */
static bool gather_scan(Gathering *gathering, const Plan *scan, Exprs conjuncts)
{
    for (size_t i = 0; i < scan->fields.count; i++) {
        size_t field = scan->fields.items[i];
        if (field < gathering->input->schema.column_count) {
            gathering->wants_column[field] = true;
        } else {
            gathering->wants_all_rows = true;
        }
    }
    if (gathering->wants_all_rows) {
        return true;
    }
    Buffer text;
    buffer_init(&text, gathering->arena->memory);
    gathering->scan = scan;
    bool is_done =
        write_conjuncts(gathering, conjuncts, &text) && add_alternative(gathering, text.bytes);
    buffer_release(&text);
    return is_done;
}

static bool gather_node(Gathering *gathering, const Plan *node, size_t input, Exprs conjuncts)
{
    if (node->kind == PLAN_SCAN) {
        return node->input != input || gather_scan(gathering, node, conjuncts);
    }
    for (size_t side = 0; side < plan_input_count(node->kind); side++) {
        if (!gather_node(gathering, node->inputs[side], input,
                         node->kind == PLAN_FILTER ? node->exprs : (Exprs){0})) {
            return false;
        }
    }
    return true;
}

/* A feed may come back to rows that have passed, and want other things of them. */
static bool gather_plan(Gathering *gathering, const QueryPlan *plan, size_t input)
{
    if (plan->feed != NULL || plan->planner.watch_count > 0 ||
        rule_set_has(plan->planner.disabled_rules, RULE_PLACEMENT)) {
        want_all(gathering);
        return true;
    }
    return gather_node(gathering, plan->root, input, (Exprs){0});
}

static const char *join_alternatives(const Gathering *gathering)
{
    Buffer text;
    buffer_init(&text, gathering->arena->memory);
    for (size_t i = 0; i < gathering->alternative_count; i++) {
        buffer_format(&text, "%s%s", i > 0 ? " OR " : "", gathering->alternatives[i]);
    }
    buffer_append_text(&text, gathering->alternative_count == 0 ? "false" : "");
    const char *joined = buffer_text(&text) == NULL || text.length > LONGEST_CONDITION_BYTES
                             ? NULL
                             : arena_copy_text(gathering->arena, text.bytes, text.length);
    buffer_release(&text);
    return joined;
}

/* A source's fields are the columns that are not computed. */
static Demand conclude(Gathering *gathering)
{
    const InputSchema *schema = &gathering->input->schema;
    Demand demand = {gathering->names,
                     .condition = gathering->wants_all_rows ? NULL : join_alternatives(gathering)};
    for (size_t i = 0; i < schema->column_count; i++) {
        const InferredField *field = find_at_peer(gathering->input, &schema->columns[i]);
        if (schema->columns[i].computed == NULL) {
            gathering->names[demand.count++] =
                field != NULL && gathering->wants_column[i] ? field->name : NULL;
        }
    }
    return demand;
}

/* A trunk reads for its members, which are readers too. */
bool input_send_demand(Input *input)
{
    Source *source = input->source;
    if (!input->has_unsent_demand || source->class->narrow == NULL) {
        return true;
    }
    Gathering gathering;
    bool is_done = gathering_init(&gathering, input, &input->engine->scratch);
    for (const Reader *reader = input->readers; is_done && reader != NULL; reader = reader->next) {
        const Query *query = reader->query;
        is_done = query->trunk != NULL ||
                  gather_plan(&gathering, query->plan, (size_t)(reader - query->readers));
    }
    input->has_unsent_demand = false;
    Demand demand = is_done ? conclude(&gathering) : (Demand){0};
    return is_done && source->class->narrow(source, &demand, &input->engine->error);
}

static bool explain_input(const QueryPlan *plan, size_t index, Buffer *text)
{
    Input *input = input_of(plan->planner.inputs[index]);
    Arena *scratch = &input->engine->scratch;
    Gathering gathering;
    if (!gathering_init(&gathering, input, scratch) || !gather_plan(&gathering, plan, index)) {
        return false;
    }
    Demand demand = conclude(&gathering);
    input->source->class->explain(input->source, &demand, text);
    buffer_append_byte(text, '\n');
    return true;
}

bool placement_explain(const QueryPlan *plan, Buffer *text)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < plan->planner.input_count; i++) {
        const Input *input = input_of(plan->planner.inputs[i]);
        if (input->schema.feeder != NULL) {
            is_done = placement_explain(input->schema.feeder, text);
        } else if (input->source != NULL && input->source->class->explain != NULL) {
            is_done = explain_input(plan, i, text);
        }
    }
    return is_done;
}
