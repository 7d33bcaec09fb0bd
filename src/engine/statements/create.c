/* CREATE, and what replacing a view or a function means for those that use it. */
#include "engine/queries/view.h"

#include <string.h>

#include "engine/durable/durable.h"
#include "engine/outputs/outlet.h"
#include "engine/routines/routines.h"
#include "engine/statements/transaction.h"
#include "engine/system/system.h"

AstObjectKind created_kind(const AstStatement *statement)
{
    switch (statement->kind) {
    case AST_CREATE_VIEW:
        return AST_OBJECT_VIEW;
    case AST_CREATE_MATERIALIZED_VIEW:
        return AST_OBJECT_MATERIALIZED_VIEW;
    case AST_CREATE_INDEX:
        return AST_OBJECT_INDEX;
    case AST_CREATE_SINK:
        return AST_OBJECT_SINK;
    case AST_CREATE_RULE:
        return AST_OBJECT_RULE;
    case AST_CREATE_FUNCTION:
        return statement->function.is_aggregate ? AST_OBJECT_AGGREGATE : AST_OBJECT_FUNCTION;
    default:
        return statement->input.is_table ? AST_OBJECT_TABLE : AST_OBJECT_STREAM;
    }
}

static bool is_taken(const weir *engine, Reference reference)
{
    return catalog_find_definition(&engine->catalog, reference) != NULL ||
           (!reference.is_function &&
            (catalog_find_input(&engine->catalog, reference.name, false) != NULL ||
             strcmp(reference.name, INCIDENTS_NAME) == 0 ||
             system_relation_find(reference.name) != NULL));
}

/* Sets `*is_needless` if IF NOT EXISTS has found the name taken. */
static bool check_name_is_free(const Execution *execution, Reference reference, bool *is_needless)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    const Definition *definition = catalog_find_definition(&engine->catalog, reference);
    bool is_replaceable = definition != NULL && definition->kind == created_kind(statement) &&
                          definition->kind > AST_OBJECT_TABLE &&
                          definition->kind != AST_OBJECT_INDEX &&
                          (definition->kind != AST_OBJECT_SINK || engine->script_run != NULL ||
                           folder_is_recovering(engine));
    *is_needless = is_taken(engine, reference) && statement->if_not_exists;
    if (*is_needless) {
        engine_notice(engine, "", "\"%s\" already exists, and is left as it is", reference.name);
        return true;
    }
    if (!is_taken(engine, reference)) {
        return transaction_note_created(engine, reference);
    }
    if (is_replaceable && statement->or_replace) {
        return transaction_refuse(engine, "CREATE OR REPLACE");
    }
    error_at(&engine->error, statement->name.place, SQLSTATE_DUPLICATE_TABLE,
             "\"%s\" already exists", reference.name);
    if (is_replaceable) {
        return error_hint(&engine->error,
                          reference.is_function
                              ? "CREATE OR REPLACE changes a function; two cannot share a name"
                              : "CREATE OR REPLACE changes a view or a rule");
    }
    bool would_replace = statement->or_replace && definition != NULL;
    if (would_replace && definition->kind != created_kind(statement)) {
        error_detail(&engine->error, "it is of another kind (%s), so this cannot replace it",
                     object_kind_name(definition->kind));
    } else if (would_replace && definition->kind == AST_OBJECT_SINK) {
        return error_hint(&engine->error, "a sink cannot be replaced, so DROP it first; only a "
                                          "rule can hand its target over to a new query");
    }
    return error_hint(&engine->error, "choose another name, or DROP it first");
}

bool check_view_columns(const AstStatement *statement, const BoundQuery *bound, Error *error)
{
    AstNames aliases = statement->columns;
    if (aliases.count > bound->visible_count) {
        error_at(error, aliases.items[bound->visible_count].place, SQLSTATE_SYNTAX_ERROR,
                 "%zu column names are given for %zu columns", aliases.count, bound->visible_count);
        return error_hint(error, "leave out the names that are left over");
    }
    for (size_t i = 0; i < bound->visible_count; i++) {
        const char *name = i < aliases.count ? aliases.items[i].text : bound->names[i];
        for (size_t j = 0; j < i; j++) {
            if (strcmp(name, j < aliases.count ? aliases.items[j].text : bound->names[j]) == 0) {
                error_at(error, statement->name.place, SQLSTATE_DUPLICATE_COLUMN,
                         "the %s has two columns named \"%s\"",
                         object_kind_name(created_kind(statement)), name);
                return error_hint(error, "give them different names with AS");
            }
        }
    }
    return true;
}

/* The plan of a view or a function, which is only checked. */
static const QueryPlan *check_definition(const Execution *execution)
{
    const QueryPlan *plan = execution_bind(execution, NULL, (Ids){0});
    bool is_view = execution->statement->kind == AST_CREATE_VIEW;
    return plan != NULL && (!is_view || check_view_columns(execution->statement, &plan->bound,
                                                           &execution->engine->error))
               ? plan
               : NULL;
}

/* What binding a definition again is for. */
typedef enum Purpose {
    TO_CHECK,
    TO_REPLACE, /* a materialized view or a rule gets the new query */
    TO_RESTART, /* likewise, whatever history is gone */
} Purpose;

/* What a view reads has been replaced, so its own columns may be others now. */
static bool renew_view_columns(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    const QueryPlan *plan = check_definition(execution);
    Definition *view = catalog_find_definition(&execution->engine->catalog,
                                               (Reference){statement->name.text, false});
    return plan != NULL && system_note_view_columns(view, statement->columns, &plan->bound);
}

static bool bind_again(const Execution *execution, AstObjectKind kind, Purpose purpose)
{
    switch (kind) {
    case AST_OBJECT_MATERIALIZED_VIEW:
        return view_define(execution, purpose != TO_CHECK);
    case AST_OBJECT_RULE:
        return rule_define(execution, purpose != TO_CHECK);
    case AST_OBJECT_VIEW:
        return purpose == TO_CHECK ? check_definition(execution) != NULL
                                   : renew_view_columns(execution);
    default:
        return purpose != TO_CHECK || kind == AST_OBJECT_SINK ||
               check_definition(execution) != NULL;
    }
}

/* From a copy of its text, since the statement outlasts the definition that it replaces. */
static const AstStatement *parse_copy(const Definition *definition, Arena *arena, Error *error)
{
    Script script = definition->script;
    Definition *copy = arena_copy(arena, definition, sizeof *definition);
    script.bytes = arena_copy_text(arena, script.bytes, script.length);
    script.name = arena_copy_text(arena, script.name, strlen(script.name));
    if (copy == NULL || script.bytes == NULL || script.name == NULL) {
        return NULL;
    }
    copy->script = script;
    return definition_parse(copy, arena, error);
}

static bool redefine(weir *engine, Reference reference, Purpose purpose, bool resets)
{
    const Definition *definition = catalog_find_definition(&engine->catalog, reference);
    if (definition->kind <= AST_OBJECT_TABLE) {
        error_set(&engine->error, SQLSTATE_HAS_DEPENDENTS,
                  "the columns of \"%s\" are computed with this function, so it cannot change",
                  reference.name);
        return error_hint(&engine->error, "give the new function another name");
    }
    Arena arena;
    arena_init(&arena, &engine->memory);
    const AstStatement *parsed = parse_copy(definition, &arena, &engine->error);
    AstStatement statement = parsed != NULL ? *parsed : (AstStatement){0};
    statement.resets |= resets;
    bool is_done = parsed != NULL && bind_again(&(Execution){engine, &statement, .arena = &arena},
                                                definition->kind, purpose);
    arena_release(&arena);
    return is_done || error_detail(&engine->error, "this is in \"%s\", which %s", reference.name,
                                   purpose == TO_RESTART ? "is being restarted"
                                                         : "uses what is being replaced");
}

/* The definitions that have it put in their place: those that name it, and so on through plain
 * ones. */
static bool list_users(const Execution *execution, Reference reference, References *users)
{
    const Catalog *catalog = &execution->engine->catalog;
    for (size_t i = 0; i < catalog->definition_count; i++) {
        const Definition *definition = catalog->definitions[i];
        Reference user = definition_reference(definition);
        if (!references_have(definition->references, reference) || references_have(*users, user)) {
            continue;
        }
        user.name = arena_copy_text(execution->arena, user.name, strlen(user.name));
        if (user.name == NULL ||
            !arena_append(execution->arena, &users->items, &users->count, &user, sizeof user) ||
            ((definition->kind == AST_OBJECT_VIEW || user.is_function) &&
             !list_users(execution, user, users))) {
            return false;
        }
    }
    return true;
}

static bool redefine_all(const Execution *execution, References users, Purpose purpose)
{
    for (size_t i = 0; i < users.count; i++) {
        if (!redefine(execution->engine, users.items[i], purpose, execution->statement->resets)) {
            return false;
        }
    }
    return true;
}

/* A view that no longer binds keeps its old columns, and fails where it is used. */
bool renew_views_over(const Execution *execution, Reference input)
{
    weir *engine = execution->engine;
    References users = {0};
    bool is_done = list_users(execution, input, &users);
    for (size_t i = 0; is_done && i < users.count; i++) {
        const Definition *user = catalog_find_definition(&engine->catalog, users.items[i]);
        if (user->kind == AST_OBJECT_VIEW && !redefine(engine, users.items[i], TO_REPLACE, false)) {
            error_clear(&engine->error);
        }
    }
    return is_done;
}

/*
 * Another node comes back by itself, and then gets the new definition. A display must not show the
 * old one as current.
 */
static void notice_subscribers(weir *engine, Reference reference)
{
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        bool is_concerned = !query->has_ended && query->target == NULL &&
                            references_have(query->plan->survey.all_references, reference);
        if (is_concerned && query->plan->feed != NULL) {
            query_abandon(query);
        } else if (is_concerned && query_is_watched(query)) {
            end_subscriber(query, reference.name, "replaced");
        } else if (is_concerned) {
            engine_notice(
                engine, "a query follows a replacement if it reads it through a materialized view",
                "%s goes on with the old definition of \"%s\"", query_name(query).text,
                reference.name);
        }
    }
}

static Definition *define(const Execution *execution, const char *name)
{
    const AstStatement *statement = execution->statement;
    if (statement->kind == AST_CREATE_FUNCTION && statement->query == NULL) {
        return routine_define(execution, execution->registered);
    }
    const QueryPlan *plan = check_definition(execution);
    Definition *definition =
        plan == NULL ? NULL
                     : definition_create(&execution->engine->catalog, created_kind(statement), name,
                                         statement, plan->survey.references);
    if (definition != NULL && definition->kind == AST_OBJECT_VIEW &&
        !system_note_view_columns(definition, statement->columns, &plan->bound)) {
        definition_free(definition);
        return NULL;
    }
    return definition;
}

static bool create_definition(const Execution *execution, Reference reference)
{
    weir *engine = execution->engine;
    Definition *definition = define(execution, reference.name);
    Definition *replaced;
    References users = {0};
    if (!catalog_put_definition(&engine->catalog, definition, &replaced)) {
        return false;
    }
    if (replaced == NULL) {
        return true;
    }
    if (!list_users(execution, reference, &users) || !redefine_all(execution, users, TO_CHECK)) {
        catalog_restore_definition(&engine->catalog, definition, replaced);
        return false;
    }
    definition_free(replaced);
    notice_subscribers(engine, reference);
    if (execution->registered != NULL && users.count > 0) {
        folder_require_checkpoint(engine);
    }
    engine->sequencer.holds_instant = true;
    bool is_done = redefine_all(execution, users, TO_REPLACE);
    engine->sequencer.holds_instant = false;
    return (users.count == 0 || sequencer_submit(engine, (Event){.kind = EVENT_CLOSE})) && is_done;
}

/* A running view whose text has not changed keeps its state. */
static bool is_unchanged(const Execution *execution, Reference reference)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    const Definition *definition = catalog_find_definition(&engine->catalog, reference);
    const Input *view = input_of(catalog_find_input(&engine->catalog, reference.name, false));
    if (definition == NULL || statement->resets || view->has_stopped || view_is_halted(view)) {
        return false;
    }
    size_t length = statement->end - statement->name.place.offset;
    return definition->script.length - definition->name_offset == length &&
           memcmp(definition->script.bytes + definition->name_offset,
                  statement->place.script->bytes + statement->name.place.offset, length) == 0;
}

bool index_build(const Execution *execution, const char *name)
{
    const AstStatement *statement = execution->statement;
    Input *input = input_of(
        catalog_find_input(&execution->engine->catalog, statement->objects.items[0].text, false));
    Ids fields = {0};
    for (size_t i = 0; input != NULL && i < statement->columns.count; i++) {
        size_t field;
        if (!input_find_field(input, statement->columns.items[i], "the index", &field) ||
            (!input->schema.columns[field].is_hidden &&
             !arena_append(execution->arena, &fields.items, &fields.count, &field, sizeof field))) {
            return false;
        }
    }
    return input != NULL && input_prepare_to_write(input) && input_add_index(input, name, fields);
}

static bool create_index(const Execution *execution, const char *name)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    AstName table = statement->objects.items[0];
    Input *input = input_of(catalog_find_input(&engine->catalog, table.text, false));
    if (input == NULL && !is_taken(engine, (Reference){table.text, false})) {
        return report_unknown_name(&engine->catalog, table, &engine->error);
    }
    if (input == NULL || !input->schema.is_table || input->has_stopped) {
        error_at(&engine->error, table.place, SQLSTATE_WRONG_OBJECT_TYPE,
                 "\"%s\" has no rows of its own to index", table.text);
        return error_hint(&engine->error, "an index is for one-time queries on a table or a "
                                          "materialized view; continuous queries make their own");
    }
    if (!index_build(execution, name)) {
        return false;
    }
    Reference indexed = {table.text, false};
    Definition *replaced;
    if (!catalog_put_definition(&engine->catalog,
                                definition_create(&engine->catalog, AST_OBJECT_INDEX, name,
                                                  statement, (References){&indexed, 1}),
                                &replaced)) {
        input_drop_index(input, name);
        return false;
    }
    return true;
}

/* As PostgreSQL names an index: after its table and its first column. */
static const char *name_index(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    const char *stem = arena_format(execution->arena, "%s_%s_idx", statement->objects.items[0].text,
                                    statement->columns.items[0].text);
    const char *name = stem;
    for (size_t number = 1; name != NULL && is_taken(execution->engine, (Reference){name, false});
         number++) {
        name = arena_format(execution->arena, "%s%zu", stem, number);
    }
    return name;
}

static bool check_function_name(const AstStatement *statement, Error *error)
{
    const char *name = statement->name.text;
    if (statement->kind != AST_CREATE_FUNCTION || !is_special_function_name(name)) {
        return true;
    }
    error_at(error, statement->name.place, SQLSTATE_DUPLICATE_TABLE,
             "%s is built in, and cannot be defined again", name);
    return error_hint(error, "choose another name");
}

bool execute_create(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    Reference reference = {statement->name.text != NULL ? statement->name.text
                                                        : name_index(execution),
                           statement->kind == AST_CREATE_FUNCTION};
    bool is_needless = false;
    if (reference.name == NULL || !transaction_claim(execution->engine) ||
        !check_function_name(statement, &execution->engine->error) ||
        !check_name_is_free(execution, reference, &is_needless) || is_needless) {
        return is_needless;
    }
    /* A definition outlives the values of any parameters. */
    Execution definition = *execution;
    definition.parameters = (Parameters){0};
    definition.is_last = false;
    switch (statement->kind) {
    case AST_CREATE_INPUT:
        return input_create_declared(execution->engine, statement);
    case AST_CREATE_INDEX:
        return create_index(execution, reference.name);
    case AST_CREATE_MATERIALIZED_VIEW:
        return is_unchanged(execution, reference) || view_define(&definition, true);
    case AST_CREATE_RULE:
        return is_unchanged(execution, reference) || rule_define(&definition, true);
    case AST_CREATE_SINK:
        return sink_define(&definition);
    default:
        return create_definition(&definition, reference);
    }
}

bool execute_restart(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    Reference reference = {statement->name.text, false};
    const Definition *definition = catalog_find_definition(&engine->catalog, reference);
    if (statement->object_kind == AST_OBJECT_SINK) {
        error_at(&engine->error, statement->name.place, SQLSTATE_NOT_SUPPORTED,
                 "a sink cannot be restarted, since it does not keep what it has written");
        return error_hint(&engine->error, "let it read a materialized view, and restart that");
    }
    if (definition == NULL || definition->kind != statement->object_kind) {
        error_at(&engine->error, statement->name.place, SQLSTATE_UNDEFINED_TABLE,
                 "there is no %s named \"%s\"", object_kind_name(statement->object_kind),
                 reference.name);
        return error_hint(&engine->error, "RESTART is for a materialized view or a rule");
    }
    return transaction_refuse(engine, "RESTART") && transaction_claim(engine) &&
           redefine(engine, reference, TO_RESTART, true);
}
