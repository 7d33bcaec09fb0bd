/* DROP, and who depends on what. */
#include "engine/statements/statement.h"

#include <stdio.h>
#include <string.h>

#include "engine/durable/durable.h"
#include "engine/outputs/outlet.h"
#include "engine/prepared/inbox.h"
#include "engine/queries/query.h"
#include "engine/statements/transaction.h"

static Input *input_named(const weir *engine, Reference reference)
{
    return reference.is_function
               ? NULL
               : input_of(catalog_find_input(&engine->catalog, reference.name, false));
}

static bool subscribes_to(const Query *query, Reference reference)
{
    return !query->has_ended && query->target == NULL && query->outlet == NULL &&
           references_have(query->plan->survey.all_references, reference);
}

/* A display that is open somewhere is no reason to keep anything. */
static bool depends_on(const Query *query, Reference reference)
{
    return subscribes_to(query, reference) && !query_is_watched(query);
}

static Query *find_subscriber(const weir *engine, Reference reference,
                              bool (*fits)(const Query *, Reference))
{
    Query *query = engine->queries;
    while (query != NULL && !fits(query, reference)) {
        query = query->next;
    }
    return query;
}

static const Definition *find_user(const weir *engine, Reference reference, bool counts_indexes)
{
    for (size_t i = 0; i < engine->catalog.definition_count; i++) {
        const Definition *definition = engine->catalog.definitions[i];
        if (references_have(definition->references, reference) &&
            (counts_indexes || definition->kind != AST_OBJECT_INDEX)) {
            return definition;
        }
    }
    return NULL;
}

bool find_dependant(const weir *engine, Reference reference, bool counts_indexes,
                    DependantName *name)
{
    const Definition *user = find_user(engine, reference, counts_indexes);
    const Query *subscriber = find_subscriber(engine, reference, depends_on);
    if (user != NULL) {
        snprintf(name->text, sizeof name->text, "%s \"%.200s\"", object_kind_name(user->kind),
                 user->name);
    } else if (subscriber != NULL) {
        snprintf(name->text, sizeof name->text, "%s", query_name(subscriber).text);
    }
    return user != NULL || subscriber != NULL;
}

void end_subscriber(Query *subscriber, const char *name, const char *fate)
{
    char cause[160];
    snprintf(cause, sizeof cause, "\"%.100s\" was %s", name, fate);
    inbox_note_stop(subscriber->result, cause, NULL);
    query_end(subscriber);
}

void end_subscribers(weir *engine, Reference reference, const char *fate)
{
    Query *subscriber;
    while ((subscriber = find_subscriber(engine, reference, subscribes_to)) != NULL) {
        if (depends_on(subscriber, reference)) {
            engine_notice(engine, "", "%s ends, since \"%s\" is %s", query_name(subscriber).text,
                          reference.name, fate);
        }
        end_subscriber(subscriber, reference.name, fate);
    }
}

void drop_with_dependants(weir *engine, Reference reference)
{
    for (const Definition *user; (user = find_user(engine, reference, true)) != NULL;) {
        if (user->kind != AST_OBJECT_INDEX) {
            engine_notice(engine, "", "%s \"%s\" is dropped too", object_kind_name(user->kind),
                          user->name);
        }
        drop_with_dependants(engine, definition_reference(user));
    }
    end_subscribers(engine, reference, "dropped");
    Input *input = input_named(engine, reference);
    Definition *definition = catalog_find_definition(&engine->catalog, reference);
    Query *acting = reference.is_function ? NULL : find_outlet_query(engine, reference.name);
    if (acting != NULL) {
        query_end(acting);
    }
    if (input != NULL) {
        input_retire(input);
    }
    if (definition != NULL && definition->kind == AST_OBJECT_INDEX) {
        input_drop_index(input_named(engine, definition->references.items[0]), definition->name);
    }
    if (definition != NULL && definition->routine != NULL) {
        folder_require_checkpoint(engine); /* or a replay would need its library */
    }
    if (definition != NULL) {
        catalog_drop_definition(&engine->catalog, definition);
    }
}

static bool find_kind(const weir *engine, Reference reference, AstObjectKind *kind)
{
    const Definition *definition = catalog_find_definition(&engine->catalog, reference);
    const Input *input = input_named(engine, reference);
    if (definition != NULL) {
        *kind = definition->kind;
    } else if (input != NULL) {
        *kind = input->schema.is_table ? AST_OBJECT_TABLE : AST_OBJECT_STREAM;
    }
    return definition != NULL || input != NULL;
}

static bool check_object(const Execution *execution, AstName name, Reference reference)
{
    weir *engine = execution->engine;
    Error *error = &engine->error;
    const AstStatement *statement = execution->statement;
    const char *wanted = object_kind_name(statement->object_kind);
    AstObjectKind kind;
    if (!reference.is_function && strcmp(name.text, INCIDENTS_NAME) == 0) {
        return error_at(error, name.place, SQLSTATE_WRONG_OBJECT_TYPE,
                        "\"%s\" is built in, and cannot be dropped", name.text);
    }
    if (!reference.is_function && system_relation_find(name.text) != NULL) {
        return refuse_change_to_system(name, error);
    }
    if (!find_kind(engine, reference, &kind)) {
        if (statement->if_exists) {
            engine_notice(engine, "", "there is no %s named \"%s\" to drop", wanted, name.text);
            return true;
        }
        error_at(error, name.place,
                 reference.is_function ? SQLSTATE_UNDEFINED_FUNCTION : SQLSTATE_UNDEFINED_TABLE,
                 "there is no %s named \"%s\"", wanted, name.text);
        return error_hint(error, "IF EXISTS passes over a name that is nothing");
    }
    if (kind != statement->object_kind) {
        error_at(error, name.place, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is no %s", name.text,
                 wanted);
        return error_hint(error, "drop it as the %s that it is", object_kind_name(kind));
    }
    return true;
}

static bool is_dropped_too(const AstStatement *statement, const Definition *definition)
{
    for (size_t i = 0; definition->kind == statement->object_kind && i < statement->objects.count;
         i++) {
        if (strcmp(statement->objects.items[i].text, definition->name) == 0) {
            return true;
        }
    }
    return definition->kind == AST_OBJECT_INDEX;
}

static bool check_is_unused(const Execution *execution, AstName name, Reference reference)
{
    weir *engine = execution->engine;
    bool is_used = false;
    for (const Query *query = engine->queries; query != NULL; query = query->next) {
        is_used |= depends_on(query, reference) && !query->is_dormant;
    }
    for (size_t i = 0; i < engine->catalog.definition_count; i++) {
        const Definition *definition = engine->catalog.definitions[i];
        is_used |= references_have(definition->references, reference) &&
                   !is_dropped_too(execution->statement, definition);
    }
    DependantName dependant;
    if (!is_used || execution->statement->cascades ||
        !find_dependant(engine, reference, false, &dependant)) {
        return true;
    }
    error_at(&engine->error, name.place, SQLSTATE_HAS_DEPENDENTS,
             "\"%s\" cannot be dropped, since %s depends on it", name.text, dependant.text);
    return error_hint(&engine->error, "add CASCADE to drop what depends on it too");
}

/* To drop what is not there needs no undoing, so it may stand in any transaction. */
static bool check_can_go(weir *engine, Reference reference)
{
    AstObjectKind kind;
    const Input *input = input_named(engine, reference);
    return !find_kind(engine, reference, &kind) ||
           (transaction_refuse(engine, "DROP") && transaction_claim(engine) &&
            (input == NULL || transaction_check_unwritten(input)));
}

bool execute_drop(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    AstNames names = statement->objects;
    bool is_function = statement->object_kind == AST_OBJECT_FUNCTION ||
                       statement->object_kind == AST_OBJECT_AGGREGATE;
    bool is_allowed = true;
    for (size_t i = 0; is_allowed && i < names.count; i++) {
        Reference reference = {names.items[i].text, is_function};
        is_allowed = check_object(execution, names.items[i], reference) &&
                     check_is_unused(execution, names.items[i], reference) &&
                     check_can_go(execution->engine, reference);
    }
    /* A sink or a rule first acts on what it has, and then holds its streams back no more. */
    weir *engine = execution->engine;
    bool has_outlets = false;
    for (const Query *query = engine->queries; query != NULL; query = query->next) {
        has_outlets |= query->outlet != NULL;
    }
    is_allowed = is_allowed && (!has_outlets || sequencer_publish(engine));
    for (size_t i = 0; is_allowed && i < names.count; i++) {
        drop_with_dependants(engine, (Reference){names.items[i].text, is_function});
    }
    return is_allowed && (!has_outlets || sequencer_submit(engine, (Event){.kind = EVENT_PUBLISH}));
}
