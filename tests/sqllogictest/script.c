#include "script.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_INCLUDE_DEPTH = 16,
};

static const char ENGINE_NAME[] = "postgresql";
static const char RESULT_MARK[] = "----";

typedef struct Reader {
    Script *script;
    Dialect dialect;
    int depth;
    const char *file;
    Texts lines;
    size_t line;      /* how many have been taken, and so the number of the latest */
    bool is_left_out; /* a condition rules out the next record */
} Reader;

static void read_file(Script *script, const char *path, Dialect dialect, int depth);

static _Noreturn void refuse_line(const Reader *reader)
{
    give_up("%s:%zu: cannot understand \"%s\"", reader->file, reader->line,
            reader->lines.items[reader->line - 1]);
}

/* Past the end of the file, all lines are blank. */
static const char *next_line(const Reader *reader)
{
    return reader->line < reader->lines.count ? reader->lines.items[reader->line] : "";
}

static bool has_word(const Texts *words, size_t index, const char *word)
{
    return index < words->count && strcmp(words->items[index], word) == 0;
}

static char *take_sql(Reader *reader)
{
    size_t first = reader->line;
    while (*next_line(reader) != '\0' && strcmp(next_line(reader), RESULT_MARK) != 0) {
        reader->line++;
    }
    return texts_join(&reader->lines, first, reader->line - first, "\n");
}

static Texts take_result(Reader *reader)
{
    Texts result = {0};
    reader->line += strcmp(next_line(reader), RESULT_MARK) == 0;
    for (; *next_line(reader) != '\0'; reader->line++) {
        texts_add(&result, format_text("%s", next_line(reader)));
    }
    return result;
}

/* RisingWave needs these to make a read wait for the writes before it. Weir's reads always do. */
static bool only_flushes(const Record *record)
{
    return record->dialect == DIALECT_RISINGWAVE &&
           (strncasecmp(record->sql, "flush", strlen("flush")) == 0 ||
            strncasecmp(record->sql, "set ", strlen("set ")) == 0);
}

static void release_record(Record *record)
{
    free(record->sql);
    free(record->types);
    texts_release(&record->expected);
}

static void take_record(Reader *reader, Record record)
{
    record.dialect = reader->dialect;
    record.file = reader->file;
    record.line = reader->line;
    record.sql = take_sql(reader);
    record.expected = take_result(reader);
    record.last_line = reader->line;

    Script *script = reader->script;
    if (reader->is_left_out || only_flushes(&record)) {
        release_record(&record);
    } else {
        script->records = grow_array(script->records, script->count, sizeof record);
        script->records[script->count++] = record;
    }
    reader->is_left_out = false;
}

/* A label says that queries agree with each other, which their own results say already. */
static void take_query(Reader *reader, const Texts *words)
{
    Record record = {.kind = RECORD_QUERY, .types = format_text("%s", words->items[1])};
    if (has_word(words, 2, "rowsort")) {
        record.sorting = SORTING_ROWS;
    } else if (has_word(words, 2, "valuesort")) {
        record.sorting = SORTING_VALUES;
    }
    take_record(reader, record);
}

static void include_file(const Reader *reader, const char *name)
{
    if (reader->depth == MAX_INCLUDE_DEPTH) {
        give_up("%s:%zu: files are included more than %d deep", reader->file, reader->line,
                MAX_INCLUDE_DEPTH);
    }
    int folder_length = (int)(strrchr(reader->file, '/') - reader->file);
    char *path = format_text("%.*s/%s", folder_length, reader->file, name);
    read_file(reader->script, path, reader->dialect, reader->depth + 1);
    free(path);
}

static void take_directive(Reader *reader, const Texts *words)
{
    bool has_argument = words->count > 1;
    if (has_word(words, 0, "statement") && has_word(words, 1, "ok")) {
        take_record(reader, (Record){.kind = RECORD_STATEMENT});
    } else if (has_word(words, 0, "statement") && has_word(words, 1, "error")) {
        take_record(reader, (Record){.kind = RECORD_FAILING_STATEMENT});
    } else if (has_word(words, 0, "query") && has_argument) {
        take_query(reader, words);
    } else if (has_word(words, 0, "skipif")) {
        reader->is_left_out |= has_word(words, 1, ENGINE_NAME);
    } else if (has_word(words, 0, "onlyif")) {
        reader->is_left_out |= !has_word(words, 1, ENGINE_NAME);
    } else if (has_word(words, 0, "include") && has_argument) {
        if (!reader->is_left_out) {
            include_file(reader, words->items[1]);
        }
        reader->is_left_out = false;
    } else if (!has_word(words, 0, "hash-threshold")) {
        refuse_line(reader);
    }
}

static void read_file(Script *script, const char *path, Dialect dialect, int depth)
{
    char *file = realpath(path, NULL);
    if (file == NULL) {
        give_up("cannot read %s: %s", path, strerror(errno));
    }
    texts_add(&script->files, file);
    Reader reader = {script, dialect, depth, file, .lines = lines_of_file(file)};
    while (reader.line < reader.lines.count) {
        Texts words = words_of(reader.lines.items[reader.line++]);
        if (words.count > 0 && words.items[0][0] != '#') {
            take_directive(&reader, &words);
        }
        texts_release(&words);
    }
    texts_release(&reader.lines);
}

Script script_read(const char *path)
{
    Script script = {0};
    bool is_by_rows = strstr(basename(path), ".slt") != NULL;
    read_file(&script, path, is_by_rows ? DIALECT_RISINGWAVE : DIALECT_SQLITE, 0);
    return script;
}

void script_release(Script *script)
{
    for (size_t index = 0; index < script->count; index++) {
        release_record(&script->records[index]);
    }
    free(script->records);
    texts_release(&script->files);
}

bool path_ends_with(const char *path, const char *name)
{
    if (strlen(name) > strlen(path)) {
        return false;
    }
    const char *end = path + strlen(path) - strlen(name);
    return strcmp(end, name) == 0 && (end == path || end[-1] == '/');
}
