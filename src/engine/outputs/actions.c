/* Binding CALL, INSERT INTO and SEND TO. */
#include "engine/outputs/outlet.h"

#include "engine/durable/durable.h"
#include "engine/statements/transaction.h"
#include "plan/bind/routines.h"

/* One action, while it is bound. */
typedef struct Binding {
    const Execution *execution;
    const OutletRows *rows;
    Outlet *outlet;
    const AstAction *ast;
    RowBinder binder;
    bool opens;
} Binding;

static Error *error_of(const Binding *binding)
{
    return &binding->execution->engine->error;
}

static bool bind_send(Binding *binding, Action *action)
{
    const InputSchema *schema = binding->rows->schema;
    Arena *arena = binding->execution->arena;
    const char **names = arena_allocate(arena, schema->column_count * sizeof *names);
    Type *types = arena_allocate(arena, schema->column_count * sizeof *types);
    if (names == NULL || types == NULL) {
        return false;
    }
    for (size_t i = 0; i < schema->column_count; i++) {
        names[i] = schema->columns[i].name;
        types[i] = schema->columns[i].type;
    }
    bool are_changes = binding->rows->are_changes;
    ResultShape shape = {
        .kind = are_changes ? WEIR_RESULT_CHANGES : WEIR_RESULT_STREAM,
        .names = names,
        .type = {types, schema->column_count},
        .named_count = schema->column_count,
        .shows_time = are_changes || schema->time_kind != TIME_SYSTEM,
        .clock = schema->time_kind,
        .is_continuous = true,
        .is_live = binding->rows->is_live,
    };
    TargetRequest request = {&binding->ast->target, &shape, &binding->outlet->handler,
                             binding->outlet->actions[ON_FIRING].target};
    if (!binding->opens) {
        return target_check(binding->execution->engine, &request);
    }
    weir *engine = binding->execution->engine;
    action->target = target_open(engine, &request);
    action->is_to_stdout = target_is_stdout(request.ast);

    /* A remote one has unsent rows in the folder, which must not be lost with it. */
    bool is_remote = uri_scheme_length(request.ast->name.text) > 0;
    if (action->target == NULL && !is_remote && replay_needs_target(engine)) {
        action->outage = arena_copy(&binding->outlet->arena, &engine->error, sizeof(Error));
        action->keeps_contents = true;
        error_clear(&engine->error);
        return action->outage != NULL && journal_target(engine, NULL);
    }
    return action->target != NULL && journal_target(engine, action->target);
}

static Input *find_stream(const Binding *binding)
{
    AstName name = binding->ast->stream;
    Error *error = error_of(binding);
    Input *input = input_find(binding->execution->engine, name);
    if (input != NULL && input->schema.is_table) {
        error_at(error, name.place, SQLSTATE_WRONG_OBJECT_TYPE,
                 "a rule inserts into a stream, but \"%s\" is a table", name.text);
        error_hint(error, "a materialized view keeps a query's result as a table");
        return NULL;
    }
    for (size_t i = 0; input != NULL && i < binding->rows->upstream.count; i++) {
        if (binding->rows->upstream.items[i] == input) {
            error_at(error, name.place, SQLSTATE_INVALID_DEFINITION,
                     "this would be a cycle of rules: what the rule reads comes from \"%s\"",
                     name.text);
            error_hint(error, "insert into another stream, and read both with UNION ALL");
            return NULL;
        }
    }
    return input;
}

static bool list_named_fields(const Binding *binding, const Input *input, Ids *fields)
{
    Error *error = error_of(binding);
    AstNames names = binding->ast->columns;
    for (size_t i = 0; i < names.count; i++) {
        size_t field;
        if (!input_find_field(input, names.items[i], "INSERT", &field)) {
            return false;
        }
        bool is_computed = input->schema.columns[field].computed != NULL;
        if (is_computed || ids_find(*fields, field) != NO_COLUMN) {
            error_at(error, names.items[i].place,
                     is_computed ? SQLSTATE_GENERATED_ALWAYS : SQLSTATE_DUPLICATE_COLUMN,
                     is_computed ? "column \"%s\" is computed, and takes no value"
                                 : "column \"%s\" is listed twice",
                     names.items[i].text);
            return error_hint(error, "leave it out");
        }
        if (!arena_append(binding->execution->arena, &fields->items, &fields->count, &field,
                          sizeof field)) {
            return false;
        }
    }
    return true;
}

/* Without a list, the values go to the first columns; to `_time` only if there is one for each. */
static bool list_fields(const Binding *binding, const Input *input, Ids *fields)
{
    const InputSchema *schema = &input->schema;
    size_t width = binding->rows->schema->column_count;
    size_t writable = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        writable += schema->columns[i].computed == NULL;
    }
    *fields = (Ids){0};
    bool is_done = list_named_fields(binding, input, fields);
    for (size_t i = 0; binding->ast->columns.count == 0 && i < schema->column_count; i++) {
        const Column *column = &schema->columns[i];
        if (column->computed == NULL && (!column->is_hidden || width == writable) &&
            fields->count < width) {
            is_done = is_done && arena_append(binding->execution->arena, &fields->items,
                                              &fields->count, &i, sizeof i);
        }
    }
    if (!is_done || fields->count == width) {
        return is_done;
    }
    error_at(error_of(binding), binding->ast->stream.place, SQLSTATE_SYNTAX_ERROR,
             "the rule's query has %zu column%s for %zu of \"%s\"", width, width == 1 ? "" : "s",
             fields->count, schema->name);
    return error_hint(error_of(binding), "select a value for each column, in their order");
}

static bool is_same_kind_of_time(TimeKind left, TimeKind right)
{
    return left == right || (left >= TIME_TIMESTAMP && right >= TIME_TIMESTAMP);
}

/* The row's own time, for a time column that gets no other value. */
static const Expr *time_for_column(Binding *binding, const Input *input)
{
    ExprBuilder builder = planner_builder(&binding->binder.planner);
    TimeKind clock = binding->rows->schema->time_kind;
    const Column *column = &input->schema.columns[input->schema.time_column];
    if (input->schema.time_unit_ns == 0 &&
        (clock == TIME_INTEGER) == (input->schema.time_kind == TIME_INTEGER)) {
        return expr_time(builder, time_kind_type(clock), time_kind_ticks_per_unit(clock));
    }
    error_at(builder.error, binding->ast->stream.place, SQLSTATE_TYPE_MISMATCH,
             "the rule's time is not of the kind that \"%s\" of \"%s\" holds", column->name,
             input->schema.name);
    error_hint(builder.error, "select a value for that column, or declare the stream with a _time "
                              "column of the rule's own kind");
    return NULL;
}

static const Expr *value_of_field(Binding *binding, const Input *input, Ids fields, size_t field)
{
    Planner *planner = &binding->binder.planner;
    const Column *column = &input->schema.columns[field];
    size_t position = ids_find(fields, field);
    const Expr *value = NULL;
    if (position != NO_COLUMN) {
        value = planner_column(planner, position);
    } else if (field == input->schema.time_column && column->computed == NULL) {
        value = time_for_column(binding, input);
    } else if (column->default_value != NULL && planner->clock != TIME_INTEGER) {
        value = settle_clock(&binding->binder.binder, column->default_value, true);
    } else {
        value = column_default(planner_builder(planner), column,
                               binding->execution->engine->sequencer.now_ns);
    }
    value = expr_cast(planner_builder(planner), value, column->type, CAST_ASSIGNMENT);
    if (value == NULL && position != NO_COLUMN) {
        error_locate(planner->error, binding->ast->stream.place);
        error_detail(planner->error, "\"%s\" of the query goes into \"%s\" of the stream",
                     binding->rows->schema->columns[position].name, column->name);
    }
    return value;
}

/* Whether what was planned for the reader counts on each row's time being that of its column. */
static bool trusts_time_column(const Query *query)
{
    return plan_needs_instants(query->plan) ||
           (query->target != NULL && query->target->schema.time_column != NO_COLUMN);
}

/* Rows keep their time, whatever they have in the stream's time column. */
static bool loosen_time(const Binding *binding, Input *input, Ids fields)
{
    InputSchema *schema = &input->schema;
    bool is_logical = schema->time_column == schema->column_count;
    if (schema->time_column == NO_COLUMN || is_logical || schema->has_loose_time) {
        return true;
    }
    size_t position = ids_find(fields, schema->time_column);
    const Column *column = &schema->columns[schema->time_column];
    bool is_filled =
        position == NO_COLUMN && column->computed == NULL && column->type.kind != TYPE_DATE;
    if (column->is_hidden || is_filled ||
        (position != NO_COLUMN && position == binding->rows->schema->time_column)) {
        return true;
    }
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        if (reader->query->trunk == NULL && trusts_time_column(reader->query)) {
            error_at(error_of(binding), binding->ast->stream.place, SQLSTATE_HAS_DEPENDENTS,
                     "the rule's rows keep their own time, but %s counts on \"%s\" being the time",
                     query_name(reader->query).text, column->name);
            return error_hint(error_of(binding),
                              "create the rule first, or declare the stream with a _time column");
        }
    }
    schema->has_loose_time = binding->opens;
    return true;
}

static bool bind_insert(Binding *binding, Action *action)
{
    Input *input = find_stream(binding);
    Ids fields;
    if (input == NULL || !list_fields(binding, input, &fields)) {
        return false;
    }
    const InputSchema *schema = &input->schema;
    action->fields = arena_allocate(&binding->outlet->arena, schema->column_count * sizeof(Expr *));
    for (size_t i = 0; action->fields != NULL && i < schema->column_count; i++) {
        action->fields[i] = value_of_field(binding, input, fields, i);
        if (action->fields[i] == NULL) {
            return false;
        }
    }
    bool keeps_time = is_same_kind_of_time(binding->rows->schema->time_kind, schema->time_kind) &&
                      schema->time_column != schema->column_count;
    if (action->fields == NULL || (keeps_time && !loosen_time(binding, input, fields))) {
        return false;
    }
    if (binding->opens && input_prepare_to_write(input)) {
        action->inlet = inlet_open(input, keeps_time, binding->outlet->name,
                                   position_of_place(binding->execution->statement->place));
    }
    return !binding->opens || action->inlet != NULL;
}

static bool bind_one(Binding *binding, Action *action)
{
    weir *engine = binding->execution->engine;
    RowBinder *binder = &binding->binder;
    row_binder_init(binder, &(PlanRequest){.catalog = &engine->catalog}, &binding->outlet->arena,
                    &engine->error);
    binder->planner.clock = binding->rows->schema->time_kind;
    if (!row_binder_add(binder, binding->rows->schema, binding->outlet->name, false) ||
        !scope_add(
            &binder->binder, &binder->scope,
            (ScopeColumn){.name = "_time",
                          .expr = settle_clock(&binder->binder, bind_now(&binder->binder), true),
                          .is_hidden = true})) {
        return false;
    }
    switch (binding->ast->kind) {
    case AST_ACTION_CALL:
        action->call = bind_action(
            &binder->binder, &(ExprContext){&binder->scope, .clause = "CALL"}, binding->ast->call);
        return action->call != NULL;
    case AST_ACTION_INSERT:
        return bind_insert(binding, action);
    case AST_ACTION_SEND:
        return bind_send(binding, action);
    default:
        return true;
    }
}

/* As one text, to tell whether another rule has the same. */
static const char *spell_keys(AstNames per, Arena *arena)
{
    const char *text = "";
    for (size_t i = 0; text != NULL && i < per.count; i++) {
        text = arena_format(arena, "%s%zu:%s", text, strlen(per.items[i].text), per.items[i].text);
    }
    return text;
}

Outlet *outlet_create(const Execution *execution, const OutletRows *rows, bool opens)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    const AstRule *rule = &statement->rule;
    Outlet *outlet = memory_allocate_zeroed(&engine->memory, 1, sizeof *outlet);
    if (outlet == NULL) {
        return NULL;
    }
    outlet->engine = engine;
    outlet->kind = statement->kind == AST_CREATE_SINK ? AST_OBJECT_SINK : AST_OBJECT_RULE;
    outlet->handler = execution->handler != NULL ? *execution->handler : (weir_handler){0};
    outlet->is_alert = rule->is_alert;
    outlet->delay = rule->after;
    arena_init(&outlet->arena, &engine->memory);
    outlet->name =
        arena_copy_text(&outlet->arena, statement->name.text, strlen(statement->name.text));
    outlet->keys = spell_keys(rule->per, &outlet->arena);
    bool is_done = outlet->name != NULL && outlet->keys != NULL;
    for (Occasion occasion = ON_FIRING; is_done && occasion <= ON_CLEARING; occasion++) {
        Binding binding = {execution, rows, outlet,
                           occasion == ON_FIRING ? &rule->then : &rule->on_clear, .opens = opens};
        is_done = bind_one(&binding, &outlet->actions[occasion]) ||
                  error_locate(&engine->error, binding.ast->place);
    }
    if (!is_done) {
        outlet_close(outlet);
        outlet_free(outlet);
    }
    return is_done ? outlet : NULL;
}
