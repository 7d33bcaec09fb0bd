/*
 * A script that is run again at each start.
 *
 * What it creates is compared with what is there, by text. Its other statements that change
 * something each leave a mark, in the same record as their effect, and one that has its mark is not
 * run again.
 */
#include "engine/durable/script.h"

#include <string.h>

#include "base/hash.h"
#include "engine/statements/transaction.h"

/*
 * A write is for one particular table, and runs again for another of the same name. A DROP clears
 * the way for a CREATE, and runs again if that has changed.
 */
static uint64_t mark_of(const weir *engine, size_t index)
{
    const ScriptRun *run = engine->script_run;
    const ScriptLine *line = &run->lines[index];
    for (size_t i = index + 1; line->kind == AST_DROP && i < run->line_count; i++) {
        if (run->lines[i].creates && strcmp(run->lines[i].name, line->name) == 0) {
            return hash_word(line->key, run->lines[i].key);
        }
    }
    const Input *input = input_of(catalog_find_input(&engine->catalog, line->name, false));
    bool is_write = !line->creates && line->kind != AST_DROP && line->kind != AST_RESTART;
    return is_write && input != NULL ? hash_word(line->key, input->id) : line->key;
}

static bool is_there(const weir *engine, const ScriptLine *line)
{
    Reference reference = {line->name, line->kind == AST_CREATE_FUNCTION};
    return catalog_find_definition(&engine->catalog, reference) != NULL ||
           catalog_find_input(&engine->catalog, line->name, false) != NULL;
}

/* Whether a later statement has dropped or replaced what this one is about, in an earlier run. */
static bool is_superseded(const weir *engine, size_t index)
{
    const ScriptRun *run = engine->script_run;
    const ScriptLine *line = &run->lines[index];
    const Marks *marks = &engine->folder->marks;
    if (line->kind == AST_DROP || (line->creates && !marks_have(marks, line->key))) {
        return false;
    }
    for (size_t i = 0; i < run->ending_count; i++) {
        const ScriptLine *later = &run->lines[run->endings[i]];
        bool is_about_it = (line->name[0] != '\0' && strcmp(later->name, line->name) == 0) ||
                           (later->drops_more && !is_there(engine, line));
        if (run->endings[i] > index && (line->creates || later->kind == AST_DROP) && is_about_it &&
            marks_have(marks, mark_of(engine, run->endings[i]))) {
            return true;
        }
    }
    return false;
}

static bool settle_marks(weir *engine)
{
    ScriptRun *run = engine->script_run;
    bool is_done = true;
    for (size_t i = 0; is_done && i < run->uncommitted_count; i++) {
        is_done = marks_add(&engine->folder->marks, run->uncommitted[i], &engine->memory);
    }
    run->uncommitted = NULL;
    run->uncommitted_count = 0;
    return is_done;
}

static bool note_mark(weir *engine, uint64_t mark)
{
    ScriptRun *run = engine->script_run;
    return marks_add(&run->present, mark, &engine->memory) &&
           arena_append(&run->arena, &run->uncommitted, &run->uncommitted_count, &mark,
                        sizeof mark);
}

/* A statement's marks go with its own record, and a transaction's with that of its COMMIT. */
static bool run_with_marks(const Execution *execution)
{
    weir *engine = execution->engine;
    ScriptRun *run = engine->script_run;
    const AstStatement *statement = execution->statement;
    bool is_open = engine->session->transaction.is_open;
    bool commits = is_open ? statement->kind == AST_COMMIT : statement->kind != AST_BEGIN;
    for (size_t i = 0; commits && !statement_creates(statement) && i < run->uncommitted_count;
         i++) {
        journal_add_mark(engine, run->uncommitted[i]);
    }
    bool is_done =
        statement_creates(statement) ? script_define(execution) : statement_execute(execution);
    for (size_t i = 0; commits && statement_creates(statement) && i < run->uncommitted_count; i++) {
        journal_add_mark(engine, run->uncommitted[i]);
    }
    return commits ? journal_end_commit(engine, is_done) && settle_marks(engine) : is_done;
}

/* It would be of no use to keep an input that cannot go on, when the script is ready to drop it. */
static bool drops_stranded_input(const weir *engine, const ScriptLine *line)
{
    Input *input = input_of(catalog_find_input(&engine->catalog, line->name, false));
    return line->kind == AST_DROP && input != NULL &&
           input->id < engine->script_run->first_new_id && input_has_other_file(input);
}

/* A transaction that is rolled back edits nothing, and runs only once. */
static bool run_until_rollback(const Execution *execution, const ScriptLine *line)
{
    weir *engine = execution->engine;
    ScriptRun *run = engine->script_run;
    uint64_t mark = mark_for_script(run->lines[line->rollback].key, run->name);
    if (marks_have(&engine->folder->marks, mark)) {
        return marks_add(&run->present, mark, &engine->memory);
    }
    if (!statement_execute(execution)) {
        return false;
    }
    if (line->kind != AST_ROLLBACK) {
        return true;
    }
    journal_add_mark(engine, mark);
    return note_mark(engine, mark) && journal_end_commit(engine, true) && settle_marks(engine);
}

bool script_run_statement(const Execution *execution)
{
    weir *engine = execution->engine;
    ScriptRun *run = engine->script_run;
    size_t index = run->next_line++;
    const ScriptLine *line = &run->lines[index];
    if (line->rollback != 0 && run->has_definitions) {
        return run_until_rollback(execution, line);
    }
    if (line->kind == AST_QUERY || line->kind == AST_SUBSCRIBE) {
        return script_query(execution, line->key);
    }
    bool is_marked = run->has_definitions && (line->creates || line->runs_once);
    uint64_t mark = mark_for_script(mark_of(engine, index), run->name);
    bool has_mark = is_marked && marks_have(&engine->folder->marks, mark);
    if (has_mark && !marks_add(&run->present, mark, &engine->memory)) {
        return false;
    }
    if ((has_mark && line->runs_once && !drops_stranded_input(engine, line)) ||
        (is_marked && is_superseded(engine, index))) {
        run->skipped_count += line->runs_once;
        return true;
    }
    bool needs_mark = is_marked && !has_mark && (line->runs_once || line->has_ending);
    return (!needs_mark || note_mark(engine, mark)) && run_with_marks(execution);
}

static bool run_script(weir *engine, const Script *script, const weir_handler *handler)
{
    ScriptRun run = {.name = script->name, .first_new_id = engine->last_id + 1};
    arena_init(&run.arena, &engine->memory);
    engine->script_run = &run;
    bool is_done = script_list_lines(engine, script, &run) &&
                   script_execute(engine, script, (Parameters){0}, handler);
    if (is_done) {
        script_drop_old_queries(engine);
    }
    engine->script_run = NULL;
    engine->folder->only_visits =
        !run.has_definitions && !run.has_continuous_query && !engine->folder->ends_inputs;
    if (is_done && run.has_definitions &&
        marks_forget_others(&engine->folder->marks, &run.present, run.name)) {
        folder_require_checkpoint(engine);
    }
    memory_free(run.present.items);
    if (is_done && run.skipped_count > 0) {
        engine_notice(engine, "to run one again, put it in a script that has no CREATE",
                      "%zu statement%s of the script had been run before, and %s skipped",
                      run.skipped_count, run.skipped_count == 1 ? "" : "s",
                      run.skipped_count == 1 ? "is" : "are");
    }
    arena_release(&run.arena);
    return is_done;
}

weir_status weir_run_script(weir *engine, const char *sql, const weir_handler *handler)
{
    if (engine->folder == NULL) {
        return weir_execute(engine, sql, handler);
    }
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    Script script = engine_script(engine, sql);
    return engine_leave(engine, run_script(engine, &script, handler));
}
