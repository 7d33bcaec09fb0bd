/*
 * PostgreSQL takes the longest match (or the shortest), but PCRE2 the first that backtracking comes
 * upon. Where those can differ, PCRE2's automaton finds the wanted end, and a second search is made
 * to end there, which gives the groups.
 *
 * Work is counted in steps, never in time, so a row that fails once fails again when it is
 * retracted. PCRE2's own limit holds for each starting place; callouts count across them.
 */
#include "expr/functions/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "data/array.h"
#include "data/utf8.h"
#include "expr/functions/regex_syntax.h"

enum {
    MOST_BACKTRACKS = 10000000,
    MOST_HEAP_KB = 65536,
    MOST_STEPS = 200000000,
    MOST_STEPS_PER_BYTE = 200,
    STEPS_PER_CALLOUT = 16,
    AUTOMATON_WORDS = 6000,
    END_CALLOUT = 1,
};

#define ANY_END SIZE_MAX

struct Regex {
    const pcre2_code *code;
    uint32_t group_count;
    bool is_global;
    Preference correction; /* PREFERS_NEITHER if the first match is kept */
};

struct Matcher {
    pcre2_general_context *allocator;
    pcre2_match_context *context;
    pcre2_match_data *match;
    pcre2_match_data *extent; /* the automaton's */

    Search *search;
    size_t position; /* at the last callout */
    size_t wanted_end;
    int workspace[AUTOMATON_WORDS];
};

static void *allocate_in_arena(size_t size, void *arena)
{
    return arena_allocate(arena, size);
}

static void leave_in_arena(void *block, void *arena)
{
    (void)block;
    (void)arena;
}

static uint32_t options_of(const RegexTranslation *translation)
{
    RegexFlags flags = translation->flags;
    return PCRE2_UTF | PCRE2_UCP | PCRE2_NO_UTF_CHECK | (flags.ignores_case ? PCRE2_CASELESS : 0) |
           (flags.stops_at_newline ? 0 : PCRE2_DOTALL) |
           (flags.anchors_at_lines ? PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX
                                   : PCRE2_DOLLAR_ENDONLY) |
           (translation->first_is_preferred ? 0 : PCRE2_NO_AUTO_POSSESS);
}

static void report_compile_error(int code, Error *error)
{
    if (code == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "a lookbehind of varying length is not supported");
        error_hint(error, "match that part too, and take the rest from a group");
    } else if (code != PCRE2_ERROR_HEAP_FAILED) {
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(code, reason, sizeof reason);
        error_set(error, SQLSTATE_INVALID_REGEX, "invalid regular expression: %s", (char *)reason);
    }
}

static const pcre2_code *compile_code(const RegexTranslation *translation, Arena *arena,
                                      Error *error)
{
    pcre2_general_context *allocator =
        pcre2_general_context_create(allocate_in_arena, leave_in_arena, arena);
    pcre2_compile_context *context =
        allocator == NULL ? NULL : pcre2_compile_context_create(allocator);
    if (context == NULL || translation->pattern.failed) {
        return NULL;
    }
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    int failure;
    PCRE2_SIZE offset;
    const pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)translation->pattern.bytes, translation->pattern.length,
                      options_of(translation), &failure, &offset, context);
    if (code == NULL) {
        report_compile_error(failure, error);
    }
    return code;
}

const void *regex_compile(Text pattern, Text flags, Arena *arena, Error *error)
{
    RegexTranslation translation = {0};
    buffer_init(&translation.pattern, arena->memory);
    buffer_append_text(&translation.pattern, "(?:");
    Regex regex = {0};
    if (regex_translate(pattern, flags, &translation, error)) {
        /* The automaton knows no back references. */
        if (!translation.first_is_preferred && !translation.has_back_reference) {
            regex.correction = translation.preference;
        }
        buffer_append_text(&translation.pattern,
                           regex.correction == PREFERS_NEITHER ? ")" : ")(?C1)");
        regex.code = compile_code(&translation, arena, error);
    }
    buffer_release(&translation.pattern);
    if (regex.code == NULL) {
        return NULL;
    }
    regex.is_global = translation.flags.is_global;
    pcre2_pattern_info(regex.code, PCRE2_INFO_CAPTURECOUNT, &regex.group_count);
    return arena_copy(arena, &regex, sizeof regex);
}

size_t regex_group_count(const Regex *regex)
{
    return regex->group_count;
}

bool regex_is_global(const Regex *regex)
{
    return regex->is_global;
}

bool regex_refuse_global(const Regex *regex, Error *error)
{
    if (!regex->is_global) {
        return true;
    }
    error_set(error, SQLSTATE_INVALID_PARAMETER,
              "this function does not support the \"global\" option");
    return error_hint(error, "only regexp_matches and regexp_replace take the flag g");
}

static void *allocate_counted(size_t size, void *memory)
{
    return memory_allocate(memory, size);
}

static void free_counted(void *block, void *memory)
{
    (void)memory;
    memory_free(block);
}

/* 0 goes on, 1 backtracks, and an error ends the search. */
static int on_callout(pcre2_callout_block *block, void *context)
{
    Matcher *matcher = context;
    Search *search = matcher->search;
    size_t position = block->current_position;
    size_t from =
        block->callout_flags & PCRE2_CALLOUT_STARTMATCH ? block->start_match : matcher->position;
    search->steps += STEPS_PER_CALLOUT + (position > from ? position - from : 0);
    matcher->position = position;
    if (search->steps > MOST_STEPS + MOST_STEPS_PER_BYTE * search->subject.length) {
        return PCRE2_ERROR_MATCHLIMIT;
    }
    return block->callout_number == END_CALLOUT && matcher->wanted_end != ANY_END &&
           position != matcher->wanted_end;
}

Matcher *matcher_create(Memory *memory)
{
    Matcher *matcher = memory_allocate(memory, sizeof *matcher);
    if (matcher == NULL) {
        return NULL;
    }
    memset(matcher, 0, offsetof(Matcher, workspace));
    matcher->allocator = pcre2_general_context_create(allocate_counted, free_counted, memory);
    if (matcher->allocator != NULL) {
        matcher->context = pcre2_match_context_create(matcher->allocator);
        matcher->extent = pcre2_match_data_create(1, matcher->allocator);
    }
    if (matcher->context == NULL || matcher->extent == NULL) {
        matcher_destroy(matcher);
        return NULL;
    }
    pcre2_set_match_limit(matcher->context, MOST_BACKTRACKS);
    pcre2_set_heap_limit(matcher->context, MOST_HEAP_KB);
    pcre2_set_callout(matcher->context, on_callout, matcher);
    return matcher;
}

void matcher_destroy(Matcher *matcher)
{
    if (matcher != NULL) {
        pcre2_match_data_free(matcher->match);
        pcre2_match_data_free(matcher->extent);
        pcre2_match_context_free(matcher->context);
        pcre2_general_context_free(matcher->allocator);
        memory_free(matcher);
    }
}

static MatchResult result_of(int code)
{
    if (code >= 0 || code == PCRE2_ERROR_NOMATCH) {
        return code >= 0 ? MATCH_FOUND : MATCH_NONE;
    }
    return code == PCRE2_ERROR_NOMEMORY ? MATCH_OUT_OF_MEMORY : MATCH_TOO_COSTLY;
}

static MatchResult backtrack(Search *search, size_t start, size_t wanted_end)
{
    Matcher *matcher = search->matcher;
    uint32_t group_count = search->regex->group_count;
    if (matcher->match == NULL || pcre2_get_ovector_count(matcher->match) <= group_count) {
        pcre2_match_data_free(matcher->match);
        matcher->match = pcre2_match_data_create(group_count + 1, matcher->allocator);
        if (matcher->match == NULL) {
            return MATCH_OUT_OF_MEMORY;
        }
    }
    matcher->search = search;
    matcher->position = start;
    matcher->wanted_end = wanted_end;
    uint32_t options = PCRE2_NO_UTF_CHECK | (wanted_end == ANY_END ? 0 : PCRE2_ANCHORED);
    return result_of(pcre2_match(search->regex->code, (PCRE2_SPTR)search->subject.bytes,
                                 search->subject.length, start, options, matcher->match,
                                 matcher->context));
}

static MatchResult correct_end(Search *search)
{
    Matcher *matcher = search->matcher;
    bool is_shortest = search->regex->correction == PREFERS_SHORTEST;
    if (search->match_end == (is_shortest ? search->match_start : search->subject.length)) {
        return MATCH_FOUND;
    }
    uint32_t options = PCRE2_NO_UTF_CHECK | PCRE2_ANCHORED | (is_shortest ? PCRE2_DFA_SHORTEST : 0);
    MatchResult result = result_of(
        pcre2_dfa_match(search->regex->code, (PCRE2_SPTR)search->subject.bytes,
                        search->subject.length, search->match_start, options, matcher->extent,
                        matcher->context, matcher->workspace, AUTOMATON_WORDS));
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(matcher->extent);
    if (result != MATCH_FOUND || offsets[1] == search->match_end) {
        return result;
    }
    search->match_end = offsets[1];
    return backtrack(search, search->match_start, search->match_end);
}

MatchResult search_test(Search *search)
{
    return search->next > search->subject.length ? MATCH_NONE
                                                 : backtrack(search, search->next, ANY_END);
}

MatchResult search_next(Search *search)
{
    MatchResult result = search_test(search);
    if (result != MATCH_FOUND) {
        return result;
    }
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(search->matcher->match);
    search->match_start = offsets[0];
    search->match_end = offsets[1];
    if (search->regex->correction != PREFERS_NEITHER) {
        result = correct_end(search);
    }
    size_t end = search->match_end;
    search->next = end;
    if (end == search->match_start) {
        search->next += end < search->subject.length ? utf8_width(search->subject.bytes[end]) : 1;
    }
    return result;
}

bool search_group(const Search *search, size_t group, Text *text)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(search->matcher->match);
    if (group > search->regex->group_count || offsets[2 * group] == PCRE2_UNSET) {
        return false;
    }
    *text = text_from(text_until(search->subject, offsets[2 * group + 1]), offsets[2 * group]);
    return true;
}

void search_append_groups(const Search *search, Buffer *array)
{
    size_t count = search->regex->group_count;
    for (size_t group = count > 0; group <= count && array->length <= STRING_MAX_BYTES; group++) {
        Value element = value_null();
        Text text;
        if (search_group(search, group, &text)) {
            element = (Value){.as.string = string_of(text.bytes, text.length)};
        }
        array_append(array, type_of(TYPE_TEXT), &element);
    }
}

/* An empty match separates nothing at either end of the text, or right after another match. */
MatchResult search_next_part(Search *search, size_t *start, Text *part)
{
    MatchResult result = search_next(search);
    while (result == MATCH_FOUND &&
           (search->match_start == search->subject.length || search->match_end == *start)) {
        result = search_next(search);
    }
    bool is_last = result != MATCH_FOUND;
    size_t end = is_last ? search->subject.length : search->match_start;
    *part = text_from(text_until(search->subject, end), *start);
    *start = is_last ? end : search->match_end;
    return result;
}

bool search_error(MatchResult result, Error *error)
{
    if (result == MATCH_OUT_OF_MEMORY) {
        return false;
    }
    return error_set(error, SQLSTATE_INVALID_REGEX,
                     "regular expression failed: it needs too many steps for this text; "
                     "avoid a repetition inside another, or anchor the pattern");
}
