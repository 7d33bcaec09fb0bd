#include "format/access_log.h"

#include <ctype.h>
#include <stdlib.h>

#include "data/scanner.h"
#include "data/value_text.h"
#include "format/csv_header.h"

typedef enum LogColumn {
    LOG_IP,
    LOG_IDENT,
    LOG_USER,
    LOG_TIME,
    LOG_METHOD,
    LOG_PATH,
    LOG_PROTOCOL,
    LOG_STATUS,
    LOG_BYTES,
    LOG_REFERER,
    LOG_AGENT,
    LOG_EXTRA,
    LOG_COLUMN_COUNT,
} LogColumn;

enum {
    TIME_BYTES = sizeof "10/Oct/2024:13:55:36 -0700" - 1,
    ISO_TIME_BYTES = sizeof "2024-10-10 13:55:36-0700" - 1,
    MOST_NAMES = 6,
};

/* Each column's name, and then those that the servers and their users have for it. */
static const char *const NAMES[LOG_COLUMN_COUNT][MOST_NAMES] = {
    {"ip", "remote_addr", "host", "remote_host", "client", "client_ip"},
    {"ident"},
    {"user_name", "user", "remote_user"},
    {"ts", "time", "timestamp", "time_local"},
    {"method", "request_method"},
    {"path", "url", "uri", "request_uri"},
    {"protocol", "server_protocol"},
    {"status"},
    {"bytes", "size", "body_bytes_sent", "bytes_sent"},
    {"referer", "referrer", "http_referer"},
    {"user_agent", "agent", "http_user_agent"},
    {"extra"},
};

static const TypeKind KINDS[LOG_COLUMN_COUNT] = {
    TYPE_TEXT, TYPE_TEXT,   TYPE_TEXT,   TYPE_TIMESTAMPTZ, TYPE_TEXT, TYPE_TEXT,
    TYPE_TEXT, TYPE_BIGINT, TYPE_BIGINT, TYPE_TEXT,        TYPE_TEXT, TYPE_TEXT,
};

static const Flaw NOT_A_REQUEST = {
    "the line is not in the common or the combined log format",
    "read any other log WITH (format = 'lines', regex = '...')",
};

bool access_log_name_columns(Layout *layout, Arena *arena)
{
    Cell names[LOG_COLUMN_COUNT];
    for (size_t i = 0; i < LOG_COLUMN_COUNT; i++) {
        names[i] = (Cell){NAMES[i][0], (uint32_t)strlen(NAMES[i][0]), CELL_UNTYPED};
    }
    layout->has_header = true;
    layout->column_count = LOG_COLUMN_COUNT;
    layout->kinds = KINDS;
    bool is_done = csv_name_columns(layout, names, arena);
    for (size_t i = 0; i < LOG_COLUMN_COUNT; i++) {
        for (size_t j = 1; is_done && j < MOST_NAMES && NAMES[i][j] != NULL; j++) {
            is_done = name_table_add(&layout->columns, (Name){NAMES[i][j], strlen(NAMES[i][j]), i},
                                     arena);
        }
    }
    return is_done;
}

/* ---- The grammar ---------------------------------------------------------------------------- */

/* A dash stands for nothing. */
static Cell cell_between(const char *start, const char *end)
{
    bool is_missing = end == start || (end == start + 1 && *start == '-');
    return is_missing ? cell_null() : (Cell){start, (uint32_t)(end - start), CELL_UNTYPED};
}

/* Also passes the space after it. */
static Cell read_word(Scanner *scanner)
{
    const char *start = scanner->next;
    const char *space = memchr(start, ' ', scanner_remaining(scanner));
    scanner->next = space != NULL ? space + 1 : scanner->end;
    return cell_between(start, space != NULL ? space : scanner->end);
}

/* Leaves the scanner alone if no quoted text comes next. */
static bool read_quoted(Scanner *scanner, Cell *cell)
{
    if (scanner_peek(scanner) != '"') {
        return false;
    }
    const char *start = scanner->next + 1;
    for (const char *quote = start;; quote++) {
        quote = memchr(quote, '"', (size_t)(scanner->end - quote));
        if (quote == NULL) {
            return false;
        }
        size_t backslash_count = 0;
        while (*(quote - 1 - backslash_count) == '\\') {
            backslash_count++;
        }
        if (backslash_count % 2 == 0) {
            *cell = cell_between(start, quote);
            scanner->next = quote + 1;
            scanner_accept(scanner, ' ');
            return true;
        }
    }
}

/*
 * Docker Compose puts `name | ` first, and Apache's vhost_combined `host:port`. Behind a proxy, the
 * client leads a list of addresses. A user's name may have spaces.
 */
static void read_client(Scanner client, Cell *cells)
{
    Scanner rest = client;
    read_word(&rest);
    scanner_skip_spaces(&rest);
    client = scanner_accept_text(&rest, "| ") ? rest : client;
    Cell address = read_word(&client);
    cells[LOG_IP] = address;
    while (address.length > 0 && address.bytes[address.length - 1] == ',') {
        cells[LOG_IP].length -= address.bytes == cells[LOG_IP].bytes;
        address = read_word(&client);
    }
    cells[LOG_IDENT] = read_word(&client);
    if (cells[LOG_IDENT].length > 0 && memchr(cells[LOG_IP].bytes, ':', cells[LOG_IP].length) &&
        scanner_accept_text(&client, "- ")) {
        cells[LOG_IP] = cells[LOG_IDENT];
        cells[LOG_IDENT] = cell_null();
    }
    cells[LOG_USER] = cell_between(client.next, client.end);
}

/* What a scanner or a TLS client sends in place of a request is all taken as the path. */
static void read_request(Cell request, Cell *cells)
{
    Scanner scanner = {request.bytes, request.bytes + request.length};
    cells[LOG_METHOD] = read_word(&scanner);
    cells[LOG_PROTOCOL] = cell_null();
    if (scanner_is_done(&scanner) ||
        strspn(request.bytes, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_") != cells[LOG_METHOD].length) {
        cells[LOG_METHOD] = cell_null();
        cells[LOG_PATH] = request;
        return;
    }
    const char *space = memrchr(scanner.next, ' ', scanner_remaining(&scanner));
    if (space != NULL && strncmp(space, " HTTP/", sizeof " HTTP/" - 1) == 0) {
        cells[LOG_PROTOCOL] = cell_between(space + 1, scanner.end);
        scanner.end = space;
    }
    cells[LOG_PATH] = cell_between(scanner.next, scanner.end);
}

static bool is_number_or_missing(Cell cell)
{
    return skip_digits(cell.bytes) == cell.bytes + cell.length;
}

static bool read_line(Cell line, Cell *cells)
{
    const char *bracket = memmem(line.bytes, line.length, " [", 2);
    Scanner scanner = {bracket != NULL ? bracket + 2 : NULL, line.bytes + line.length};
    if (bracket == NULL || scanner_remaining(&scanner) < TIME_BYTES) {
        return false;
    }
    read_client((Scanner){line.bytes, bracket}, cells);
    const char *time = scanner.next;
    cells[LOG_TIME] = (Cell){time, TIME_BYTES, CELL_UNTYPED};
    scanner.next += TIME_BYTES;
    Cell request;
    if (time[2] != '/' || time[6] != '/' || time[11] != ':' ||
        !scanner_accept_text(&scanner, "] ") || !read_quoted(&scanner, &request)) {
        return false;
    }
    read_request(request, cells);
    cells[LOG_STATUS] = read_word(&scanner);
    bool has_size = !scanner_is_done(&scanner);
    cells[LOG_BYTES] = read_word(&scanner);
    cells[LOG_REFERER] = cell_null();
    cells[LOG_AGENT] = cell_null();
    if (read_quoted(&scanner, &cells[LOG_REFERER])) {
        read_quoted(&scanner, &cells[LOG_AGENT]);
    }
    cells[LOG_EXTRA] = cell_between(scanner.next, scanner.end);
    bool is_cut =
        cells[LOG_AGENT].length == 0 && scanner_peek(&scanner) == '"' && scanner.end[-1] != '"';
    return has_size && !is_cut && is_number_or_missing(cells[LOG_STATUS]) &&
           is_number_or_missing(cells[LOG_BYTES]);
}

bool is_access_log_line(Cell line)
{
    Cell cells[LOG_COLUMN_COUNT];
    return read_line(line, cells);
}

/* ---- Values --------------------------------------------------------------------------------- */

/* In ISO's form it takes the fast paths. False if it has no month. */
static bool rewrite_time(Cell *cell, char *iso)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    const char *time = cell->bytes;
    size_t month = 0;
    while (month < 12 && memcmp(months + 3 * month, time + 3, 3) != 0) {
        month++;
    }
    memset(iso, 0, ISO_TIME_BYTES + CELL_PADDING_BYTES);
    char *next = mempcpy(iso, time + 7, 4);
    *next = '-';
    next = digits_write_pair(next + 1, month + 1);
    *next = '-';
    next = mempcpy(next + 1, time, 2);
    *next = ' ';
    next = mempcpy(next + 1, time + 12, sizeof "13:55:36" - 1);
    memcpy(next, time + 21, sizeof "-0700" - 1);
    *cell = (Cell){iso, ISO_TIME_BYTES, CELL_UNTYPED};
    return month < 12;
}

/* Apache writes \" and \\, and both write \xHH. They stay if they do not stand for text. */
static bool unescape(Cell *cell, Arena *arena)
{
    if (memchr(cell->bytes, '\\', cell->length) == NULL) {
        return true;
    }
    char *copy = arena_allocate_zeroed(arena, cell->length + CELL_PADDING_BYTES, 1);
    if (copy == NULL) {
        return false;
    }
    uint32_t length = 0;
    bool is_text = true;
    for (const char *next = cell->bytes; next < cell->bytes + cell->length; next++) {
        char byte = *next;
        if (byte == '\\' && (next[1] == '"' || next[1] == '\\')) {
            byte = *++next;
        } else if (byte == '\\' && next[1] == 'x' && isxdigit((unsigned char)next[2]) &&
                   isxdigit((unsigned char)next[3])) {
            byte = (char)strtol((char[]){next[2], next[3], '\0'}, NULL, 16);
            is_text &= (unsigned char)byte >= ' ';
            next += 3;
        }
        copy[length++] = byte;
    }
    if (is_text && text_is_valid_utf8(copy, length)) {
        *cell = (Cell){copy, length, CELL_UNTYPED};
    }
    return true;
}

bool access_log_split(Cell line, Arena *arena, Cell *cells, const Flaw **flaw)
{
    static const char zero[CELL_PADDING_BYTES + 1] = "0";
    char *iso = arena_allocate(arena, ISO_TIME_BYTES + CELL_PADDING_BYTES);
    if (iso == NULL) {
        return false;
    }
    if (!read_line(line, cells) || !rewrite_time(&cells[LOG_TIME], iso)) {
        *flaw = &NOT_A_REQUEST;
        return true;
    }
    if (cells[LOG_BYTES].length == 0) {
        cells[LOG_BYTES] = (Cell){zero, 1, CELL_UNTYPED};
    }
    return memchr(line.bytes, '\\', line.length) == NULL ||
           (unescape(&cells[LOG_PATH], arena) && unescape(&cells[LOG_REFERER], arena) &&
            unescape(&cells[LOG_AGENT], arena));
}
