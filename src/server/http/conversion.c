#include "server/http/conversion.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/loose_name.h"

/* The name that DESCRIBE gives a file whose own has no letter. */
#define DESCRIBED "s"

enum {
    MEMORY_PER_BYTE = 4, /* of the rows as text, for sorting them */
};

static const char *const EPOCH_UNITS[] = {" IN SECONDS", " IN MILLISECONDS", " IN MICROSECONDS",
                                          " IN NANOSECONDS"};

/* "" if memory ran out. */
static const char *with_file_name(Conversion *conversion, const char *text)
{
    const char *path = strstr(text, conversion->path);
    const char *named =
        path == NULL ? arena_format(&conversion->arena, "%s", text)
                     : arena_format(&conversion->arena, "%.*s%s%s", (int)(path - text), text,
                                    conversion->file_name,
                                    with_file_name(conversion, path + strlen(conversion->path)));
    return named != NULL ? named : "";
}

static void add_remark(Conversion *conversion, bool is_incident, const char *message,
                       const char *hint)
{
    if (conversion->remark_count++ < MOST_REMARKS) {
        conversion->remarks[conversion->remark_count - 1] = (ConversionRemark){
            is_incident, with_file_name(conversion, message), with_file_name(conversion, hint)};
    }
}

static bool refuse_size(Conversion *conversion)
{
    error_set(&conversion->error, SQLSTATE_LIMIT_EXCEEDED,
              "the rows of \"%s\" take more than %zu bytes", conversion->file_name,
              conversion->most_bytes);
    return error_hint(&conversion->error, "load it in parts, or raise the server's --max-message");
}

static void hear_notice(void *context, const char *message, const char *hint)
{
    add_remark(context, false, message, hint);
}

static void hear_incident(void *context, const weir_incident *incident)
{
    if (strcmp(incident->kind, "stopped") == 0) {
        refuse_size(context);
        return;
    }
    char message[1024];
    snprintf(message, sizeof message, "%s: %s", incident->position, incident->message);
    add_remark(context, true, message, incident->hint);
}

bool conversion_open(Conversion *conversion, const Memory *like)
{
    memory_init_root(&conversion->memory, like->allocator);
    arena_init(&conversion->arena, &conversion->memory);
    buffer_init(&conversion->columns, &conversion->memory);
    buffer_init(&conversion->selected, &conversion->memory);
    buffer_init(&conversion->rows, &conversion->memory);
    conversion->time_position = SIZE_MAX;
    conversion->engine = weir_open(NULL);
    return conversion->engine != NULL;
}

void conversion_release(Conversion *conversion)
{
    weir_close(conversion->engine);
    buffer_release(&conversion->rows);
    buffer_release(&conversion->selected);
    buffer_release(&conversion->columns);
    arena_release(&conversion->arena);
}

void conversion_cancel(void *conversion)
{
    weir_interrupt(((Conversion *)conversion)->engine);
}

/* A reason of its own, from a handler, goes before the engine's. */
static bool check(Conversion *conversion, weir_status status)
{
    if (status == WEIR_ERROR && !error_is_set(&conversion->error)) {
        const weir_error *cause = weir_last_error(conversion->engine);
        error_set(&conversion->error, cause->sqlstate, "%s",
                  with_file_name(conversion, cause->message));
        error_hint(&conversion->error, "%s", with_file_name(conversion, cause->hint));
    }
    return !error_is_set(&conversion->error);
}

/* `sql` may be NULL, if memory ran out. */
static bool execute(Conversion *conversion, const char *sql,
                    bool (*take)(void *, weir_result *, weir_rows *), void *context)
{
    weir_handler handler = {context, .rows = take};
    return sql != NULL && check(conversion, weir_execute(conversion->engine, sql, &handler));
}

static bool take_lines(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        size_t length;
        const char *line = weir_rows_bytes(rows, row, 0, &length);
        buffer_append(context, line, length);
        buffer_append_byte(context, '\n');
    }
    return true;
}

/*
 * For each column: its name here, that in quotes, its type, and the file's name for it in quotes.
 * A name that would mean something to COPY or to a query loses its underscore.
 */
static const char COLUMNS_SQL[] =
    "WITH listed AS (SELECT * FROM pg_attribute"
    "                WHERE attrelid = '" DESCRIBED "'::regclass AND attnum > 0)"
    "SELECT name, quote_ident(name), format_type(atttypid, atttypmod), quote_ident(attname)"
    " FROM (SELECT *, CASE WHEN attname NOT IN ('_op', '_diff', '_time', '_seq') THEN attname"
    "                      WHEN substr(attname, 2) IN (SELECT attname FROM listed)"
    "                      THEN 'file' || attname ELSE substr(attname, 2) END AS name"
    "       FROM listed)"
    " ORDER BY attnum";

typedef struct Listing {
    Conversion *conversion;
    const char *time_line; /* of the statement that DESCRIBE has made, from its TIME BY; or "" */
    size_t count;
} Listing;

static const char *copy_value(Conversion *conversion, weir_rows *rows, size_t row, size_t column)
{
    size_t length;
    const char *bytes = weir_rows_bytes(rows, row, column, &length);
    return arena_copy_text(&conversion->arena, bytes, length);
}

/* What follows the name, if the line says TIME BY it. */
static const char *after_time_column(const Listing *listing, const char *quoted)
{
    const char *named =
        listing->time_line + (listing->time_line[0] != '\0' ? strlen("TIME BY ") : 0);
    size_t length = strlen(quoted);
    return strncmp(named, quoted, length) == 0 && strchr(" \n", named[length]) != NULL
               ? named + length
               : NULL;
}

static void take_time_column(Listing *listing, const char *name, const char *quoted,
                             const char *in_file)
{
    Conversion *conversion = listing->conversion;
    const char *rest = after_time_column(listing, in_file);
    bool is_time =
        conversion->time != NULL ? loose_names_match(conversion->time, name) : rest != NULL;
    if (!is_time || conversion->wants_table) {
        return;
    }
    const char *unit = "";
    for (size_t i = 0; rest != NULL && i < sizeof EPOCH_UNITS / sizeof *EPOCH_UNITS; i++) {
        unit = strncmp(rest, EPOCH_UNITS[i], strlen(EPOCH_UNITS[i])) == 0 ? EPOCH_UNITS[i] : unit;
    }
    conversion->time_position = listing->count;
    conversion->time_column = name;
    conversion->time_clause = arena_format(&conversion->arena, "TIME BY %s%s", quoted, unit);
    conversion->columns.failed |= conversion->time_clause == NULL;
}

static bool take_columns(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    Listing *listing = context;
    Conversion *conversion = listing->conversion;
    for (size_t row = 0; row < weir_rows_count(rows); row++, listing->count++) {
        const char *name = copy_value(conversion, rows, row, 0);
        const char *quoted = copy_value(conversion, rows, row, 1);
        const char *type = copy_value(conversion, rows, row, 2);
        const char *in_file = copy_value(conversion, rows, row, 3);
        if (name == NULL || quoted == NULL || type == NULL || in_file == NULL) {
            conversion->columns.failed = true;
            return false;
        }
        const char *separator = listing->count > 0 ? ", " : "";
        buffer_format(&conversion->columns, "%s%s %s", separator, quoted, type);
        buffer_format(&conversion->selected, "%s%s", separator, in_file);
        take_time_column(listing, name, quoted, in_file);
        if (strcmp(quoted, in_file) != 0) {
            char message[96];
            snprintf(message, sizeof message, "the column %s is called %s here", in_file, name);
            add_remark(conversion, false, message, "each record is a row, also in a changelog");
        }
    }
    return true;
}

static bool check_columns(Conversion *conversion, size_t count)
{
    Error *error = &conversion->error;
    if (count == 0) {
        error_set(error, SQLSTATE_DATA_EXCEPTION, "\"%s\" is empty", conversion->file_name);
        return error_hint(error, "a file needs a header or a record to tell its columns by");
    }
    if (conversion->time != NULL && !conversion->wants_table && conversion->time_column == NULL) {
        error_set(error, SQLSTATE_UNDEFINED_COLUMN, "\"%s\" has no column \"%s\" to be its time",
                  conversion->file_name,
                  excerpt_of(conversion->time, strlen(conversion->time)).text);
        return error_hint(error, "it has %s", buffer_text(&conversion->columns));
    }
    return true;
}

/* The statement that DESCRIBE makes is run, so that the catalog tells its columns. */
static bool find_columns(Conversion *conversion)
{
    Buffer statement;
    buffer_init(&statement, &conversion->memory);
    const char *sql = arena_format(&conversion->arena, "DESCRIBE '%s'", conversion->path);
    bool is_done =
        execute(conversion, sql, take_lines, &statement) && buffer_text(&statement) != NULL;
    const char *time_by = is_done ? strstr(statement.bytes, "\n) TIME BY ") : NULL;
    Listing listing = {conversion, time_by != NULL ? time_by + strlen("\n) ") : "", 0};
    if (is_done && strstr(statement.bytes, DESCRIBED " (\n") != NULL) {
        is_done = execute(conversion, statement.bytes, NULL, NULL) &&
                  execute(conversion, COLUMNS_SQL, take_columns, &listing);
    }
    buffer_release(&statement);
    return is_done && buffer_text(&conversion->columns) != NULL &&
           buffer_text(&conversion->selected) != NULL && check_columns(conversion, listing.count);
}

/* Alone on its line, the value \. would end the data, unless it is in quotes. */
static void append_quoted_values(Buffer *csv, weir_rows *rows)
{
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        if (!weir_rows_is_null(rows, row, 0)) {
            const char *text = weir_rows_text(rows, row, 0, NULL);
            csv->failed |= text == NULL;
            buffer_append_byte(csv, '"');
            for (; text != NULL && *text != '\0'; text++) {
                buffer_append(csv, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
            }
            buffer_append_byte(csv, '"');
        }
        buffer_append_byte(csv, '\n');
    }
}

static void append_rows(Buffer *csv, weir_rows *rows)
{
    size_t length = 0;
    const char *lines = weir_rows_format(rows, WEIR_CSV, &length);
    csv->failed |= lines == NULL;
    buffer_append(csv, lines, length);
}

static bool take_rows(void *context, weir_result *result, weir_rows *rows)
{
    Conversion *conversion = context;
    size_t count = weir_rows_count(rows);
    conversion->row_count += count;
    conversion->lacks_time |= conversion->time_position != SIZE_MAX &&
                              weir_rows_is_null(rows, count - 1, conversion->time_position);
    if (weir_result_column_count(result) == 1) {
        append_quoted_values(&conversion->rows, rows);
    } else {
        append_rows(&conversion->rows, rows);
    }
    return !conversion->rows.failed &&
           (conversion->rows.length <= conversion->most_bytes || refuse_size(conversion));
}

/* NULLs sort last, so the last row of each piece tells whether any lacks its time. */
static bool read_rows(Conversion *conversion)
{
    Arena *arena = &conversion->arena;
    const char *selected = conversion->selected.bytes;
    const char *sql = conversion->time_position == SIZE_MAX
                          ? arena_format(arena, "SELECT %s FROM '%s'", selected, conversion->path)
                          : arena_format(arena, "SELECT %s FROM '%s' ORDER BY %zu, _seq", selected,
                                         conversion->path, conversion->time_position + 1);
    weir_listen(conversion->engine, &(weir_listener){conversion, hear_incident, hear_notice, NULL});
    weir_status status = execute(conversion, sql, take_rows, conversion) ? WEIR_OK : WEIR_ERROR;
    while (status == WEIR_OK && !error_is_set(&conversion->error)) {
        status = weir_poll(conversion->engine, 0);
    }
    return check(conversion, status) && check(conversion, weir_finish(conversion->engine)) &&
           !conversion->rows.failed;
}

/* A stream would lose such rows. */
static bool settle_time(Conversion *conversion)
{
    if (!conversion->lacks_time) {
        return true;
    }
    char cause[256];
    snprintf(cause, sizeof cause, "some rows have no \"%.100s\", so that cannot be the time",
             conversion->time_column);
    if (conversion->time != NULL) {
        error_set(&conversion->error, SQLSTATE_DATA_EXCEPTION, "%s", cause);
        return error_hint(&conversion->error, "name another column, or load the file as a table");
    }
    add_remark(conversion, false, cause, "the file is loaded as a table, which keeps them");
    conversion->time_column = NULL;
    return true;
}

static bool configure(Conversion *conversion)
{
    char memory[32];
    snprintf(memory, sizeof memory, "%zu", MEMORY_PER_BYTE * conversion->most_bytes);
    weir *engine = conversion->engine;
    bool is_done = check(conversion, weir_set(engine, "emit", "final")) &&
                   check(conversion, weir_set(engine, "memory", memory));
    for (const char *const *option = conversion->options; is_done && *option != NULL; option++) {
        is_done = check(conversion, weir_set(engine, "with", *option));
    }
    return is_done;
}

/* A file in memory needs no folder, and is gone even after a crash. */
static int hold_file(Conversion *conversion)
{
    int descriptor = memfd_create("upload", MFD_CLOEXEC);
    weir_string left = conversion->file;
    ssize_t written = 0;
    while (descriptor >= 0 && left.length > 0 &&
           (written = write(descriptor, left.bytes, left.length)) > 0) {
        left = (weir_string){left.bytes + written, left.length - (size_t)written};
    }
    if (descriptor < 0 || left.length > 0) {
        error_set(&conversion->error, SQLSTATE_IO_ERROR, "cannot hold the file: %s",
                  strerror(errno));
    }
    snprintf(conversion->path, sizeof conversion->path, "/proc/self/fd/%d", descriptor);
    return descriptor;
}

void conversion_run(void *context)
{
    Conversion *conversion = context;
    int descriptor = hold_file(conversion);
    conversion->has_failed = error_is_set(&conversion->error) || !configure(conversion) ||
                             !find_columns(conversion) || !read_rows(conversion) ||
                             !settle_time(conversion);
    if (descriptor >= 0) {
        close(descriptor);
    }
}
