#include "format/line_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "format/csv_header.h"

enum {
    MOST_BACKTRACKS = 1000000,
    MOST_HEAP_KB = 65536,
    NAME_ENTRY_PREFIX_BYTES = 2, /* the group's number, high byte first */
};

struct LinePattern {
    pcre2_code *code;
    size_t column_count;
    Cell *names;      /* NULL if the groups have none */
    uint32_t *groups; /* of each column */
};

static const Flaw NO_MATCH = {
    "the line does not match the regex",
    "change the regex, or end it with | so that any other line matches too, with NULLs",
};

static const Flaw NOT_UTF8 = {"the line is not valid UTF-8", ENCODING_CURE};

static const Flaw TOO_COSTLY = {
    "the regex takes too many steps on this line",
    "start it with ^, and write what a part may hold, as in [^ ]*, instead of .*",
};

static void *allocate_counted(size_t size, void *memory)
{
    return memory_allocate(memory, size);
}

static void free_counted(void *block, void *memory)
{
    (void)memory;
    memory_free(block);
}

/* ---- The pattern ---------------------------------------------------------------------------- */

static const char *name_of_group(const pcre2_code *code, uint32_t group)
{
    uint32_t count;
    uint32_t entry_bytes;
    PCRE2_SPTR entry;
    pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &entry_bytes);
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, (void *)&entry);
    for (uint32_t i = 0; i < count; i++, entry += entry_bytes) {
        if ((uint32_t)(entry[0] << 8 | entry[1]) == group) {
            return (const char *)entry + NAME_ENTRY_PREFIX_BYTES;
        }
    }
    return NULL;
}

static bool list_columns(LinePattern *pattern, Arena *arena)
{
    uint32_t group_count;
    uint32_t name_count;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &group_count);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &name_count);
    Cell *names = arena_allocate(arena, group_count * sizeof *names);
    pattern->groups = arena_allocate(arena, group_count * sizeof *pattern->groups);
    if (names == NULL || pattern->groups == NULL) {
        return false;
    }
    for (uint32_t group = 1; group <= group_count; group++) {
        const char *name = name_of_group(pattern->code, group);
        if (name != NULL) {
            names[pattern->column_count] = (Cell){name, (uint32_t)strlen(name), CELL_UNTYPED};
        }
        if (name != NULL || name_count == 0) {
            pattern->groups[pattern->column_count++] = group;
        }
    }
    pattern->names = name_count > 0 ? names : NULL;
    return true;
}

static pcre2_code *compile_code(const char *text, Memory *memory, Error *error)
{
    pcre2_general_context *allocator =
        pcre2_general_context_create(allocate_counted, free_counted, memory);
    pcre2_compile_context *context =
        allocator == NULL ? NULL : pcre2_compile_context_create(allocator);
    int failure = PCRE2_ERROR_HEAP_FAILED;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = NULL;
    if (context != NULL) {
        code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                             PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &failure, &offset, context);
    }
    pcre2_compile_context_free(context);
    pcre2_general_context_free(allocator);
    if (code == NULL && failure != PCRE2_ERROR_HEAP_FAILED) {
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(failure, reason, sizeof reason);
        error_set(error, SQLSTATE_INVALID_REGEX, "invalid regex at offset %zu: %s", (size_t)offset,
                  (char *)reason);
        error_hint(error, "its syntax is Perl's, and (?<name>...) makes a column");
    }
    return code;
}

LinePattern *line_pattern_compile(const char *text, Arena *arena, Error *error)
{
    LinePattern *pattern = arena_allocate_zeroed(arena, 1, sizeof *pattern);
    if (pattern == NULL) {
        return NULL;
    }
    pattern->code = compile_code(text, arena->memory, error);
    bool is_done = pattern->code != NULL && list_columns(pattern, arena);
    if (is_done && (pattern->column_count == 0 || pattern->column_count > RECORD_MAX_FIELDS)) {
        error_set(error, SQLSTATE_INVALID_REGEX, "the regex needs from 1 to %d groups",
                  RECORD_MAX_FIELDS);
        is_done = error_hint(error, "(?<name>...) makes a column");
    }
    if (!is_done) {
        line_pattern_release(pattern);
        return NULL;
    }

    /* Where this fails, the interpreter serves. */
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
    return pattern;
}

void line_pattern_release(const LinePattern *pattern)
{
    if (pattern != NULL) {
        pcre2_code_free(pattern->code);
    }
}

bool line_pattern_name_columns(Layout *layout, Arena *arena)
{
    static const TypeKind text = TYPE_TEXT;
    const LinePattern *pattern = layout->options.pattern;
    if (pattern == NULL) {
        layout->column_count = 1;
        layout->kinds = &text;
        return csv_name_columns(layout, &(Cell){"line", sizeof "line" - 1, CELL_UNTYPED}, arena);
    }
    layout->column_count = pattern->column_count;
    layout->has_header = pattern->names != NULL;
    return csv_name_columns(layout, pattern->names, arena);
}

/* ---- Matching ------------------------------------------------------------------------------- */

bool line_matcher_init(LineMatcher *matcher, const LinePattern *pattern, Memory *memory)
{
    *matcher = (LineMatcher){.pattern = pattern};
    if (pattern == NULL) {
        return true;
    }
    matcher->allocator = pcre2_general_context_create(allocate_counted, free_counted, memory);
    if (matcher->allocator != NULL) {
        matcher->limits = pcre2_match_context_create(matcher->allocator);
        matcher->match = pcre2_match_data_create_from_pattern(pattern->code, matcher->allocator);
    }
    if (matcher->limits == NULL || matcher->match == NULL) {
        line_matcher_release(matcher);
        return false;
    }
    pcre2_set_match_limit(matcher->limits, MOST_BACKTRACKS);
    pcre2_set_heap_limit(matcher->limits, MOST_HEAP_KB);
    return true;
}

void line_matcher_release(LineMatcher *matcher)
{
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->limits);
    pcre2_general_context_free(matcher->allocator);
}

static int run_match(LineMatcher *matcher, Cell line, uint32_t options)
{
    return pcre2_match(matcher->pattern->code, (PCRE2_SPTR)line.bytes, line.length, 0, options,
                       matcher->match, matcher->limits);
}

static const Flaw *flaw_of(int status)
{
    if (status <= PCRE2_ERROR_UTF8_ERR1 && status >= PCRE2_ERROR_UTF8_ERR21) {
        return &NOT_UTF8;
    }
    return status == PCRE2_ERROR_NOMATCH ? &NO_MATCH : &TOO_COSTLY;
}

/* No digit may follow a cell. */
static bool set_apart(Cell *cell, Arena *arena)
{
    if (!is_digit(cell->bytes[cell->length])) {
        return true;
    }
    char *copy = arena_allocate_zeroed(arena, cell->length + CELL_PADDING_BYTES, 1);
    cell->bytes = copy == NULL ? NULL : memcpy(copy, cell->bytes, cell->length);
    return copy != NULL;
}

bool line_matcher_split(LineMatcher *matcher, Cell line, Arena *arena, Cell *cells,
                        const Flaw **flaw)
{
    const LinePattern *pattern = matcher->pattern;
    if (pattern == NULL) {
        cells[0] = line;
        return true;
    }
    int status = run_match(matcher, line, matcher->is_ascii ? PCRE2_NO_UTF_CHECK : 0);
    status = status == PCRE2_ERROR_JIT_STACKLIMIT ? run_match(matcher, line, PCRE2_NO_JIT) : status;
    if (status < 0) {
        *flaw = flaw_of(status);
        return status != PCRE2_ERROR_NOMEMORY;
    }
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(matcher->match);
    for (size_t i = 0; i < pattern->column_count; i++) {
        const PCRE2_SIZE *pair = offsets + 2 * (size_t)pattern->groups[i];
        cells[i] = cell_null();
        if (pattern->groups[i] < (uint32_t)status && pair[0] != PCRE2_UNSET) {
            cells[i] = (Cell){line.bytes + pair[0], (uint32_t)(pair[1] - pair[0]), CELL_UNTYPED};
        }
        if (!set_apart(&cells[i], arena)) {
            return false;
        }
    }
    return true;
}
