/* What becomes of the objects and the queries that an earlier run of a script has made. */
#include "engine/durable/script.h"

#include <string.h>

#include "engine/outputs/outlet.h"
#include "sql/parser.h"

/* Runs a statement that the script does not have, at the place of the one that calls for it. */
static bool run_text(const Execution *execution, Buffer *text)
{
    weir *engine = execution->engine;
    Script script = *execution->statement->place.script;
    script.bytes = buffer_text(text);
    script.length = text->length;
    size_t offset = 0;
    AstStatement *statement;
    bool is_done =
        script.bytes != NULL &&
        sql_parse_statement(&script, &offset, execution->arena, &statement, &engine->error) &&
        execute_definition(&(Execution){engine, statement, .arena = execution->arena});
    buffer_release(text);
    engine->error.line = 0;
    return is_done;
}

static Buffer start_text(const Execution *execution, const char *verb, AstObjectKind kind)
{
    Buffer text;
    buffer_init(&text, &execution->engine->memory);
    buffer_format(&text, "%s %s \"", verb, object_kind_name(kind));
    for (const char *next = execution->statement->name.text; *next != '\0'; next++) {
        buffer_append(&text, *next == '"' ? "\"\"" : next, *next == '"' ? 2 : 1);
    }
    buffer_append_text(&text, "\" ");
    return text;
}

/* A new statement has the arena for its own, and so needs a tree of its own too. */
static bool run_again(const Execution *execution, bool or_replace, bool resets)
{
    weir *engine = execution->engine;
    Arena arena;
    arena_init(&arena, &engine->memory);
    size_t offset = execution->statement->place.offset;
    AstStatement *statement;
    bool is_done = sql_parse_statement(execution->statement->place.script, &offset, &arena,
                                       &statement, &engine->error);
    if (is_done) {
        Execution again = *execution;
        statement->or_replace = or_replace;
        statement->resets |= resets;
        again.statement = statement;
        again.arena = &arena;
        is_done = statement_execute(&again);
    }
    arena_release(&arena);
    return is_done;
}

static bool drop_and_create(const Execution *execution, AstObjectKind kind)
{
    Buffer text = start_text(execution, "DROP", kind);
    buffer_append_text(&text, "CASCADE");
    engine_notice(execution->engine, "", "%s \"%s\" has changed, and starts afresh",
                  object_kind_name(kind), execution->statement->name.text);
    return run_text(execution, &text) && run_again(execution, false, false);
}

/* Its rows are never given up for an edit. Only columns at the end can be added. */
static bool edit_input(const Execution *execution, const Input *input, uint64_t old_key)
{
    const AstStatement *statement = execution->statement;
    const AstCreateInput *declared = &statement->input;
    size_t old_count = input->schema.column_count;
    bool has_more = declared->column_count > old_count && old_count > 0;
    if (!has_more ||
        statement_key_without(statement, end_of_column(statement, old_count - 1),
                              end_of_column(statement, declared->column_count - 1)) != old_key) {
        Error *error = &execution->engine->error;
        const char *kind = input->schema.is_table ? "TABLE" : "STREAM";
        error_at(error, statement->name.place, SQLSTATE_DUPLICATE_TABLE,
                 "the data folder has \"%s\" with another definition", statement->name.text);
        error_detail(error, "it is: %s",
                     input->declaration->script.bytes + input->declaration->offset);
        return error_hint(error,
                          "an edit can only add columns at the end; to give up its state, write "
                          "DROP %s %s CASCADE before this",
                          kind, statement->name.text);
    }
    Buffer text = start_text(execution, "ALTER", created_kind(statement));
    for (size_t i = old_count; i < declared->column_count; i++) {
        size_t start = declared->columns[i].name.place.offset;
        buffer_append_text(&text, i > old_count ? ", ADD COLUMN " : "ADD COLUMN ");
        buffer_append(&text, statement->place.script->bytes + start,
                      end_of_column(statement, i) - start);
    }
    return run_text(execution, &text);
}

bool script_creates(const ScriptRun *run, const char *name, size_t first_line)
{
    for (size_t i = first_line; i < run->line_count; i++) {
        if (run->lines[i].creates && strcmp(run->lines[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether the rest of the script creates again all that would go with it. */
static bool can_be_dropped(const weir *engine, Reference reference)
{
    for (size_t i = 0; i < engine->catalog.definition_count; i++) {
        const Definition *user = engine->catalog.definitions[i];
        if (references_have(user->references, reference) &&
            (user->kind <= AST_OBJECT_TABLE ||
             !script_creates(engine->script_run, user->name, engine->script_run->next_line) ||
             !can_be_dropped(engine, definition_reference(user)))) {
            return false;
        }
    }
    return true;
}

static bool has_failed_with(weir *engine, const char *code)
{
    bool has = engine->health == ENGINE_WELL && strcmp(engine->error.code, code) == 0;
    if (has) {
        error_clear(&engine->error);
    }
    return has;
}

/* It keeps as much as it can: the view's history, or else its readers, or else nothing. */
static bool replace(const Execution *execution, AstObjectKind kind)
{
    weir *engine = execution->engine;
    const char *name = execution->statement->name.text;
    Reference reference = {name, execution->statement->kind == AST_CREATE_FUNCTION};
    if (run_again(execution, true, false)) {
        return true;
    }
    if (has_failed_with(engine, SQLSTATE_WRONG_STATE) && run_again(execution, true, true)) {
        engine_notice(engine, "RETAIN on a stream keeps rows for this",
                      "%s \"%s\" has changed, and what needs rows that are gone starts afresh",
                      object_kind_name(kind), name);
        return true;
    }
    return can_be_dropped(engine, reference) &&
           has_failed_with(engine, SQLSTATE_INVALID_DEFINITION) && drop_and_create(execution, kind);
}

bool script_has_edited(const ScriptRun *run, const Query *query)
{
    bool uses = false;
    for (size_t i = 0; query != NULL && i < run->edited.count; i++) {
        uses |= references_have(query->plan->survey.all_references, run->edited.items[i]);
    }
    return uses;
}

static bool note_edited(ScriptRun *run, const Definition *definition)
{
    Reference reference = definition_reference(definition);
    if (definition->kind != AST_OBJECT_VIEW && !reference.is_function) {
        return true;
    }
    reference.name = arena_copy_text(&run->arena, reference.name, strlen(reference.name));
    return reference.name != NULL && arena_append(&run->arena, &run->edited.items,
                                                  &run->edited.count, &reference, sizeof reference);
}

/* Columns that were added later, and that the statement does not have, are left out. */
static bool key_of(const Execution *execution, const Definition *definition, uint64_t *key)
{
    const AstStatement *stored =
        definition_parse(definition, execution->arena, &execution->engine->error);
    if (stored == NULL) {
        return false;
    }
    size_t count = execution->statement->input.column_count;
    bool has_more =
        stored->kind == AST_CREATE_INPUT && count > 0 && stored->input.column_count > count;
    *key = has_more ? statement_key_without(stored, end_of_column(stored, count - 1),
                                            end_of_column(stored, stored->input.column_count - 1))
                    : statement_key(stored);
    return true;
}

static bool is_view(AstObjectKind kind)
{
    return kind == AST_OBJECT_VIEW || kind == AST_OBJECT_MATERIALIZED_VIEW;
}

/* Of an earlier run. An index without a name is known by its text alone. */
static bool find_existing(const Execution *execution, const Definition **found)
{
    const Catalog *catalog = &execution->engine->catalog;
    const AstStatement *statement = execution->statement;
    const char *name = statement->name.text;
    *found = NULL;
    for (size_t i = 0; name == NULL && i < catalog->definition_count; i++) {
        const Definition *index = catalog->definitions[i];
        uint64_t key = 0;
        if (index->kind == AST_OBJECT_INDEX && !key_of(execution, index, &key)) {
            return false;
        }
        *found = key == statement_key(statement) ? index : *found;
    }
    if (name != NULL) {
        const Input *input = input_of(catalog_find_input(catalog, name, false));
        Reference reference = {name, statement->kind == AST_CREATE_FUNCTION};
        *found = input != NULL && statement->kind == AST_CREATE_INPUT
                     ? input->declaration
                     : catalog_find_definition(catalog, reference);
    }
    bool is_alike = *found != NULL && (*found)->script.bytes != NULL &&
                    ((*found)->kind == created_kind(statement) ||
                     (is_view((*found)->kind) && is_view(created_kind(statement))));
    *found = is_alike ? *found : NULL;
    return true;
}

/* A script that creates one name twice is as wrong as it would be without a folder. */
static bool is_created_earlier(const ScriptRun *run)
{
    const ScriptLine *line = &run->lines[run->next_line - 1];
    bool is = false;
    for (size_t i = 0; line->has_ending && i + 1 < run->next_line; i++) {
        const ScriptLine *earlier = &run->lines[i];
        if (strcmp(earlier->name, line->name) == 0 && earlier->rollback == 0 &&
            (earlier->creates || earlier->kind == AST_DROP)) {
            is = earlier->creates &&
                 (earlier->kind == AST_CREATE_FUNCTION) == (line->kind == AST_CREATE_FUNCTION);
        }
    }
    return is;
}

void script_notice_missed_rows(weir *engine, uint64_t last_id)
{
    bool has_old_input =
        engine->inputs != NULL && engine->inputs->id < engine->script_run->first_new_id;
    for (const Query *query = has_old_input ? engine->queries : NULL; query != NULL;
         query = query->next) {
        const Survey *survey = &query->plan->survey;
        for (size_t i = 0; query->id > last_id && !query->has_ended && i < survey->input_count;
             i++) {
            const Input *input = input_of(survey->inputs[i].input);
            if (input->id < engine->script_run->first_new_id && input->source != NULL &&
                !input->schema.is_table && !input_keeps(input, (Past){.ticks = TIME_NEVER}, NULL)) {
                engine_notice(engine, "with a new data folder it would see them all",
                              "%s is new, and does not see the rows of \"%s\" that earlier runs "
                              "have read",
                              query_name(query).text, input->schema.name);
            }
        }
    }
}

static bool create(const Execution *execution)
{
    uint64_t last_id = execution->engine->last_id;
    if (!statement_execute(execution)) {
        return false;
    }
    script_notice_missed_rows(execution->engine, last_id);
    return true;
}

static bool edit(const Execution *execution, const Definition *existing)
{
    AstObjectKind kind = existing->kind;
    if (kind == AST_OBJECT_INDEX) {
        return drop_and_create(execution, kind);
    }
    if (kind != created_kind(execution->statement)) {
        bool may_go = !execution->statement->or_replace &&
                      can_be_dropped(execution->engine, definition_reference(existing));
        return may_go ? execution_bind(execution, NULL, (Ids){0}) != NULL &&
                            drop_and_create(execution, kind)
                      : statement_execute(execution);
    }
    if (kind == AST_OBJECT_SINK) {
        if (!run_again(execution, true, false)) {
            return false;
        }
        engine_notice(execution->engine, "", "sink \"%s\" has changed, and its query starts afresh",
                      execution->statement->name.text);
        return true;
    }
    return note_edited(execution->engine->script_run, existing) &&
           (execution->statement->or_replace ? statement_execute(execution)
                                             : replace(execution, kind));
}

bool script_define(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    const Definition *existing;
    uint64_t old_key;
    if (!find_existing(execution, &existing) ||
        (existing != NULL && !key_of(execution, existing, &old_key))) {
        return false;
    }
    if (existing == NULL || (is_created_earlier(engine->script_run) && !statement->or_replace)) {
        return create(execution);
    }
    Input *input = input_of(catalog_find_input(&engine->catalog, existing->name, false));
    const Query *sink =
        existing->kind == AST_OBJECT_SINK ? find_outlet_query(engine, existing->name) : NULL;
    uint64_t key = statement_key(statement);
    bool is_input = statement->kind == AST_CREATE_INPUT;
    if ((key == old_key && !script_has_edited(engine->script_run, sink)) ||
        statement->if_not_exists) {
        if (existing->stop_reason != NULL) {
            engine_notice(engine,
                          "ALTER ... RESTART starts a view or a rule afresh; a sink is dropped and "
                          "created again",
                          "%s \"%s\" had stopped: %s", object_kind_name(existing->kind),
                          existing->name, existing->stop_reason);
        }
        return !is_input || key != old_key ||
               input_turn_to_standard_input(input, &statement->input);
    }
    return (is_input ? edit_input(execution, input, old_key) : edit(execution, existing)) ||
           error_locate(&engine->error, statement->name.place);
}
