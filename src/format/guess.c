#include "format/guess.h"

#include <stdio.h>

#include "format/access_log.h"
#include "format/csv_header.h"
#include "format/csv_trial.h"
#include "format/json_syntax.h"
#include "format/records.h"

enum {
    LINES_TO_JUDGE = 8,
    GUID_FIRST_DASH = 9,
    DEEPEST_ROOT = 8,
    LONGEST_ROOT_BYTES = 256,
};

size_t lines_skip_space(Lines lines, size_t position)
{
    while (position < lines.length &&
           (byte_is_blank(lines.bytes[position]) || lines.bytes[position] == '\n')) {
        position++;
    }
    return position;
}

/* ---- The format ----------------------------------------------------------------------------- */

static bool starts_with_guid(const char *line)
{
    return line[0] == '{' && strspn(line + 1, "0123456789abcdefABCDEF") == GUID_FIRST_DASH - 1 &&
           line[GUID_FIRST_DASH] == '-';
}

/* It has words with a time of day among them, before anything that could be a separator. */
static bool is_log_line(Cell line)
{
    size_t space_count = 0;
    bool has_clock = false;
    uint32_t length = 0;
    for (; length < line.length; length++) {
        const char *next = line.bytes + length;
        bool ends_seconds = length > 5 && next[-3] == ':' && next[-6] == ':' && is_digit(next[-1]);
        bool starts_fraction = *next == ',' && ends_seconds && is_digit(next[1]) && next[4] == ' ';
        if (*next == '"' || (strchr(CSV_SEPARATORS, *next) != NULL && !starts_fraction)) {
            break;
        }
        has_clock |= ends_seconds;
        space_count += *next == ' ';
    }
    return has_clock && space_count > 2 &&
           !csv_looks_like_data((Cell){line.bytes, length, CELL_UNTYPED});
}

/* One column could be anything, so there the file's name counts. */
static bool is_named_log(const char *file, Cell first_line)
{
    const char *ending = strstr(file, ".log");
    return ending != NULL && (ending[4] == '\0' || ending[4] == '.') &&
           strcspn(first_line.bytes, CSV_SEPARATORS) >= first_line.length;
}

/*
 * A first line may be a title, or a scrap of a log that was cut, so most of the first lines decide.
 */
Format guess_format(const char *file, Lines lines, bool may_be_log)
{
    size_t position = lines_skip_space(lines, 0);
    if (lines.bytes[position] == '{' && !starts_with_guid(lines.bytes + position)) {
        return FORMAT_JSON_LINES;
    }
    Cell first_line = rest_of_line(lines, position);
    bool is_named = is_named_log(file, first_line);
    bool is_headed =
        strcspn(first_line.bytes, " :") >= first_line.length || strstr(file, ".csv") != NULL;
    size_t line_count = 0;
    size_t object_count = 0;
    size_t request_count = 0;
    size_t log_count = 0;
    for (; position < lines.length && line_count < LINES_TO_JUDGE; line_count++) {
        object_count += memcmp(lines.bytes + position, "{\"", 2) == 0;
        request_count += is_access_log_line(rest_of_line(lines, position));
        log_count += is_log_line(rest_of_line(lines, position));
        position = lines_skip_space(lines, lines_next(lines, position));
    }
    if (request_count * 2 >= line_count) {
        return FORMAT_ACCESS_LOG;
    }
    if (object_count * 2 >= line_count) {
        return FORMAT_JSON_LINES;
    }
    bool is_log = may_be_log && !is_headed && (is_named || log_count * 2 > line_count);
    return is_log ? FORMAT_LINES : FORMAT_CSV;
}

/* ---- The root ------------------------------------------------------------------------------- */

/* The keys of the objects that are open. Those inside an array do not count. */
typedef struct KeyPath {
    char text[LONGEST_ROOT_BYTES];
    size_t lengths[DEEPEST_ROOT + 1]; /* through the key of each depth */
    size_t depth;
    size_t array_depth;
} KeyPath;

static bool is_on_path(const KeyPath *path)
{
    return path->array_depth == 0 && path->depth >= 1 && path->depth <= DEEPEST_ROOT;
}

/* Returns its closing quote, or the byte before the line's end. */
static const char *pass_string(KeyPath *path, const char *start)
{
    const char *end = start;
    while (*end != '"' && *end != '\n') {
        end += 1 + (*end == '\\' && end[1] != '\n');
    }
    if (*end == '\n') {
        return end - 1;
    }
    if (is_on_path(path) && *json_skip_blanks(end + 1) == ':') {
        size_t used = path->lengths[path->depth - 1];
        snprintf(path->text + used, sizeof path->text - used, "%s%.*s", used > 0 ? "." : "",
                 (int)(end - start), start);
        path->lengths[path->depth] = strlen(path->text);
    }
    return end;
}

bool guess_root(const char *line, Excerpt *root)
{
    KeyPath path = {0};
    for (const char *next = line; *next != '\n'; next++) {
        if (*next == '"') {
            next = pass_string(&path, next + 1);
        } else if (*next == '[' && is_on_path(&path) && *json_skip_blanks(next + 1) == '{') {
            *root = excerpt_of(path.text, path.lengths[path.depth]);
            return true;
        } else {
            path.depth += (size_t)(*next == '{') - (*next == '}');
            path.array_depth += (size_t)(*next == '[') - (*next == ']');
        }
    }
    return false;
}
