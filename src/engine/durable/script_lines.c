/* What a script's statements are about, and how each is known again in a later run. */
#include "engine/durable/script.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "sql/parser.h"

enum {
    SAMPLED_BYTES = 1 << 16,
};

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

/* What a COPY is about to read. A pipe, or a file that is not there yet, is never the same twice.
 */
static uint64_t hash_of_file(weir *engine, AstName name)
{
    Error ignored;
    error_clear(&ignored);
    const char *path = name.text == NULL ? NULL
                                         : settings_find_path(&engine->settings, PATH_OF_FILE, name,
                                                              &engine->scratch, &ignored);
    char *start = arena_allocate(&engine->scratch, SAMPLED_BYTES);
    struct stat status;
    bool is_file =
        path != NULL && start != NULL && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int descriptor = is_file ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        return hash_random_seed();
    }
    ssize_t length = pread(descriptor, start, SAMPLED_BYTES, 0);
    close(descriptor);
    return hash_bytes((uint64_t)status.st_size, start, length < 0 ? 0 : (size_t)length);
}

static bool empties_table(const AstStatement *statement)
{
    return statement->kind == AST_TRUNCATE ||
           (statement->kind == AST_DELETE && statement->query->select.where == NULL);
}

/* Equal statements are told apart by how many have come before. */
static bool add_line(weir *engine, ScriptRun *run, const AstStatement *statement, Marks *seen)
{
    const char *name = statement->name.text;
    if (statement->kind == AST_DROP || statement->kind == AST_TRUNCATE) {
        name = statement->objects.items[0].text;
    }
    ScriptLine line = {statement->kind, .key = statement_key(statement),
                       .creates = statement_creates(statement), .runs_once = runs_once(statement),
                       .empties = empties_table(statement)};
    line.prepares_write = statement->kind == AST_PREPARE && runs_once(statement->inner);
    for (size_t i = 0; statement->kind == AST_EXECUTE && i < run->line_count; i++) {
        if (run->lines[i].kind == AST_PREPARE && strcmp(run->lines[i].name, name) == 0) {
            line.runs_once = run->lines[i].prepares_write;
        }
    }
    line.drops_more =
        statement->kind == AST_DROP && (statement->cascades || statement->objects.count > 1);
    if (statement->kind == AST_COPY && line.runs_once) {
        line.key = hash_word(line.key, hash_of_file(engine, statement->copy.path));
    }
    while (marks_have(seen, line.key)) {
        line.key = hash_word(line.key, 1);
    }
    line.name = name == NULL ? "" : arena_copy_text(&run->arena, name, strlen(name));
    run->has_definitions |= line.creates;
    return line.name != NULL && marks_add(seen, line.key, &engine->memory) &&
           arena_append(&run->arena, &run->lines, &run->line_count, &line, sizeof line);
}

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
            (statement == NULL || add_line(engine, run, statement, &seen));
    } while (is_done && statement != NULL);
    memory_free(seen.items);
    return is_done;
}

/* Notes the statements that drop or replace what an earlier one has created. */
static bool list_endings(ScriptRun *run)
{
    for (size_t i = 0; i < run->line_count; i++) {
        ScriptLine *line = &run->lines[i];
        bool is_ending = false;
        for (size_t j = 0; (line->creates || line->kind == AST_DROP) && j < i; j++) {
            ScriptLine *earlier = &run->lines[j];
            bool is_same =
                earlier->creates && (line->drops_more || strcmp(earlier->name, line->name) == 0);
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

static bool is_write_to(const ScriptLine *line, const char *name)
{
    bool defines = line->kind == AST_DROP || line->kind == AST_ADD_COLUMNS;
    return line->runs_once && !defines && strcmp(line->name, name) == 0;
}

/* Emptying a table and filling it again go together: if one of those has changed, all have. */
static void tie_reloads(ScriptRun *run)
{
    for (size_t i = 0; i < run->line_count; i++) {
        const ScriptLine *first = &run->lines[i];
        uint64_t tie = 0;
        for (size_t j = i; first->empties && j < run->line_count; j++) {
            const ScriptLine *line = &run->lines[j];
            tie = is_write_to(line, first->name) ? hash_word(tie, line->key) : tie;
        }
        for (size_t j = i; first->empties && j < run->line_count; j++) {
            ScriptLine *line = &run->lines[j];
            line->key = is_write_to(line, first->name) ? hash_word(line->key, tie) : line->key;
        }
    }
}

static void note_rollbacks(ScriptRun *run)
{
    size_t begin = SIZE_MAX;
    for (size_t i = 0; i < run->line_count; i++) {
        AstStatementKind kind = run->lines[i].kind;
        begin = kind == AST_BEGIN && begin == SIZE_MAX ? i : begin;
        for (size_t j = begin; kind == AST_ROLLBACK && j <= i; j++) {
            run->lines[j].rollback = i;
        }
        begin = kind == AST_ROLLBACK || kind == AST_COMMIT ? SIZE_MAX : begin;
    }
}

bool script_list_lines(weir *engine, const Script *script, ScriptRun *run)
{
    if (!list_lines(engine, script, run)) {
        return false;
    }
    tie_reloads(run);
    note_rollbacks(run);
    return list_endings(run);
}
