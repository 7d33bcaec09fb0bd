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
#include "sql/parser.h"

static size_t place_of_mark(const Marks *marks, uint64_t mark)
{
    size_t low = 0;
    for (size_t high = marks->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (marks->items[middle] < mark) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool marks_have(const Marks *marks, uint64_t mark)
{
    size_t place = place_of_mark(marks, mark);
    return place < marks->count && marks->items[place] == mark;
}

bool marks_add(Marks *marks, uint64_t mark, Memory *memory)
{
    size_t place = place_of_mark(marks, mark);
    if (marks_have(marks, mark)) {
        return true;
    }
    if (!memory_reserve(memory, &marks->items, &marks->capacity, marks->count + 1, sizeof mark)) {
        return false;
    }
    memmove(marks->items + place + 1, marks->items + place, (marks->count++ - place) * sizeof mark);
    marks->items[place] = mark;
    return true;
}

static bool runs_once(const AstStatement *statement)
{
    switch (statement->kind) {
    case AST_INSERT:
    case AST_UPDATE:
    case AST_DELETE:
    case AST_TRUNCATE:
    case AST_HEARTBEAT:
    case AST_DROP:
    case AST_RESTART:
    case AST_ADD_COLUMNS:
        return true;
    default:
        return statement->kind == AST_COPY && statement->copy.is_from;
    }
}

/* Equal statements are told apart by how many have come before. */
static bool add_line(ScriptRun *run, const AstStatement *statement, Marks *seen, Memory *memory)
{
    const char *name = statement->name.text;
    if (statement->kind == AST_DROP || statement->kind == AST_TRUNCATE) {
        name = statement->objects.items[0].text;
    }
    ScriptLine line = {statement->kind, .key = statement_key(statement),
                       .creates = statement_creates(statement)};
    while (marks_have(seen, line.key)) {
        line.key = hash_word(line.key, 1);
    }
    line.name = name == NULL ? "" : arena_copy_text(&run->arena, name, strlen(name));
    run->has_definitions |= line.creates;
    return line.name != NULL && marks_add(seen, line.key, memory) &&
           arena_append(&run->arena, &run->lines, &run->line_count, &line, sizeof line);
}

/* A script that does not parse changes nothing. */
static bool list_lines(weir *engine, const Script *script, ScriptRun *run)
{
    Marks seen = {0};
    bool is_done = true;
    AstStatement *statement;
    size_t offset = 0;
    do {
        arena_clear(&engine->scratch);
        is_done =
            sql_parse_statement(script, &offset, &engine->scratch, &statement, &engine->error) &&
            (statement == NULL || add_line(run, statement, &seen, &engine->memory));
    } while (is_done && statement != NULL);
    memory_free(seen.items);
    return is_done;
}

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
        if (run->endings[i] > index && (line->creates || later->kind == AST_DROP) &&
            line->name[0] != '\0' && strcmp(later->name, line->name) == 0 &&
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
    return arena_append(&run->arena, &run->uncommitted, &run->uncommitted_count, &mark,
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
    if (statement->kind == AST_ROLLBACK) {
        run->uncommitted = NULL;
        run->uncommitted_count = 0;
    }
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

bool script_run_statement(const Execution *execution)
{
    weir *engine = execution->engine;
    ScriptRun *run = engine->script_run;
    const AstStatement *statement = execution->statement;
    size_t index = run->next_line++;
    if (statement->kind == AST_QUERY || statement->kind == AST_SUBSCRIBE) {
        return script_query(execution, run->lines[index].key);
    }
    bool is_marked = run->has_definitions && (statement_creates(statement) || runs_once(statement));
    uint64_t mark = mark_of(engine, index);
    bool has_mark = is_marked && marks_have(&engine->folder->marks, mark);
    if ((has_mark && runs_once(statement)) || (is_marked && is_superseded(engine, index))) {
        run->skipped_count += runs_once(statement);
        return true;
    }
    bool needs_mark =
        is_marked && !has_mark && (runs_once(statement) || run->lines[index].has_ending);
    return (!needs_mark || note_mark(engine, mark)) && run_with_marks(execution);
}

/* Notes the statements that drop or replace what an earlier one has created. */
static bool list_endings(ScriptRun *run)
{
    for (size_t i = 0; i < run->line_count; i++) {
        ScriptLine *line = &run->lines[i];
        bool is_ending = false;
        for (size_t j = 0; (line->creates || line->kind == AST_DROP) && j < i; j++) {
            ScriptLine *earlier = &run->lines[j];
            bool is_same = earlier->creates && strcmp(earlier->name, line->name) == 0;
            earlier->has_ending |= is_same;
            is_ending |= is_same;
        }
        line->has_ending |= is_ending;
        if (is_ending &&
            !arena_append(&run->arena, &run->endings, &run->ending_count, &i, sizeof i)) {
            return false;
        }
    }
    return true;
}

static bool run_script(weir *engine, const Script *script, const weir_handler *handler)
{
    ScriptRun run = {.first_new_id = engine->last_id + 1};
    arena_init(&run.arena, &engine->memory);
    engine->script_run = &run;
    bool is_done = list_lines(engine, script, &run) && list_endings(&run) &&
                   script_execute(engine, script, (Parameters){0}, handler) &&
                   script_drop_old_queries(engine);
    engine->script_run = NULL;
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
