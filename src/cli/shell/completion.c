#include "cli/shell/completion.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Each is followed by a space. */
static const char KEYWORDS[] =
    "ACTUAL ADD AFTER AGGREGATE ALL ALTER ANALYZE AND ARRAY AS ASC ASOF BACKUP BEGIN BETWEEN "
    "BIGINT BOOLEAN BY BYTEA CASCADE CASE CAST CHECKPOINT CLOSE COLUMN COMMIT CONFLICT COPY CREATE "
    "CROSS CURSOR DATE DAYS DEALLOCATE DECLARE DEFAULT DELETE DESC DESCRIBE DISCARD DISTINCT "
    "DOUBLE "
    "DROP DSTREAM ELSE EMIT END EVERY EXCEPT EXECUTE EXISTS EXPLAIN FALSE FETCH FILTER FOR FROM "
    "FULL FUNCTION GROUP HAVING HEARTBEAT HOP HOURS IF IN INDEX INNER INSERT INTEGER INTERSECT "
    "INTERVAL INTO IS ISTREAM JOIN JSONB KEY LATENESS LATERAL LEFT LIKE LIMIT MATERIALIZED MINUTES "
    "NOT NOW NULL NUMERIC OFFSET ON OR ORDER OUTER OVER PARTITION PRECISION PREPARE PRIMARY RANGE "
    "REAL REFRESH REPLACE RESET RESTART RETAIN RETURNING RETURNS RIGHT ROLLBACK ROWS RSTREAM RULE "
    "SECONDS SELECT SESSION SET SHOW SINK SLIDE SMALLINT STREAM SUBSCRIBE TABLE TEXT THEN TICK "
    "TIME "
    "TIMESTAMP TIMESTAMPTZ TO TRUE TRUNCATE TUMBLE UNBOUNDED UNION UPDATE USING VALUES VARCHAR "
    "VIEW "
    "WHEN WHERE WINDOW WITH ";

/* After these, only the name of a relation makes sense. */
static const char *const BEFORE_RELATIONS[] = {
    "FROM", "JOIN", "INTO", "UPDATE", "COPY", "HEARTBEAT", "DESCRIBE", "TRUNCATE", "\\d"};

static const char RELATIONS[] = "SELECT table_name, quote_ident(table_name) "
                                "FROM information_schema.tables WHERE table_schema = 'public'";
static const char COLUMNS[] = "SELECT DISTINCT column_name, quote_ident(column_name) "
                              "FROM information_schema.columns WHERE table_schema = 'public'";

typedef struct Search {
    const char *typed; /* without an opening quote */
    size_t length;
    Arena *arena;
    Completions found;
} Search;

static bool is_word_byte(char byte)
{
    return (unsigned char)byte >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') ||
           (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

static bool matches(const Search *search, const char *word, size_t length)
{
    return length >= search->length && strncasecmp(word, search->typed, search->length) == 0;
}

/* Returns the copy, or NULL. */
static char *add_word(Search *search, const char *word, size_t length)
{
    char *copy = arena_copy_text(search->arena, word, length);
    Completions *found = &search->found;
    bool is_added = copy != NULL && arena_append(search->arena, (void *)&found->words,
                                                 &found->count, (void *)&copy, sizeof copy);
    return is_added ? copy : NULL;
}

/* They take the case of the first letter that was typed. */
static void add_keywords(Search *search)
{
    bool is_lower = search->typed[0] >= 'a';
    for (const char *word = KEYWORDS; *word != '\0'; word += strcspn(word, " ") + 1) {
        size_t length = strcspn(word, " ");
        char *copy = matches(search, word, length) ? add_word(search, word, length) : NULL;
        for (size_t i = 0; copy != NULL && is_lower && i < length; i++) {
            copy[i] = (char)(copy[i] - 'A' + 'a');
        }
    }
}

static bool is_printable(const char *text, size_t length)
{
    bool is = true;
    for (size_t i = 0; i < length; i++) {
        is &= (unsigned char)text[i] >= ' ' && text[i] != '\x7f';
    }
    return is;
}

/* The query gives each name as it is, and as it is written. */
static void add_names(Search *search, weir_session *session, const char *sql)
{
    size_t offset = 0;
    weir_statement *statement;
    if (weir_session_prepare(session, sql, strlen(sql), &offset, &statement) != WEIR_OK) {
        return;
    }
    weir_rows *rows;
    weir_status status;
    while ((status = weir_step(statement, &rows)) == WEIR_ROWS || status == WEIR_WORK) {
        for (size_t row = 0; status == WEIR_ROWS && row < weir_rows_count(rows); row++) {
            size_t length;
            const char *name = weir_rows_bytes(rows, row, 0, &length);
            if (name != NULL && matches(search, name, length) && is_printable(name, length)) {
                name = weir_rows_bytes(rows, row, 1, &length);
                add_word(search, name, length);
            }
        }
    }
    weir_finalize(statement);
}

static bool wants_relation(const char *line, size_t length)
{
    while (length > 0 && line[length - 1] == ' ') {
        length--;
    }
    for (size_t i = 0; i < sizeof BEFORE_RELATIONS / sizeof *BEFORE_RELATIONS; i++) {
        size_t size = strlen(BEFORE_RELATIONS[i]);
        if (size <= length && strncasecmp(line + length - size, BEFORE_RELATIONS[i], size) == 0 &&
            (size == length || !is_word_byte(line[length - size - 1]))) {
            return true;
        }
    }
    return false;
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void put_in_order(Completions *found)
{
    qsort((void *)found->words, found->count, sizeof *found->words, compare_words);
    size_t kept = 1;
    for (size_t i = 1; i < found->count; i++) {
        if (strcmp(found->words[i], found->words[kept - 1]) != 0) {
            found->words[kept++] = found->words[i];
        }
    }
    found->count = kept;

    const char *first = found->words[0];
    const char *last = found->words[kept - 1];
    size_t length = 0;
    while (first[length] != '\0' && first[length] == last[length]) {
        length++;
    }
    while (length > 0 && (first[length] & 0xC0) == 0x80) {
        length--; /* to the start of a character */
    }
    found->common_length = length;
}

Completions completions_find(weir_session *session, const char *line, size_t length, Arena *arena)
{
    size_t start = length;
    while (start > 0 && is_word_byte(line[start - 1])) {
        start--;
    }
    Search search = {line + start, length - start, .arena = arena};
    bool is_quoted = start > 0 && line[start - 1] == '"';
    start -= is_quoted;
    bool is_qualified = start > 0 && line[start - 1] == '.';
    bool is_relation = wants_relation(line, start);

    search.found.typed_length = length - start;
    if (is_relation || (search.length > 0 && !is_qualified)) {
        add_names(&search, session, RELATIONS);
    }
    if (!is_relation && (search.length > 0 || is_qualified)) {
        add_names(&search, session, COLUMNS);
    }
    if (search.length > 0 && !is_quoted && !is_qualified &&
        (!is_relation || search.found.count == 0)) {
        add_keywords(&search);
    }
    if (search.found.count > 0) {
        put_in_order(&search.found);
    }
    return search.found;
}
