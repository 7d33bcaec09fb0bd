/* The operators and functions that look for a regular expression. */
#include "data/utf8.h"
#include "expr/functions/regex_call.h"

enum {
    FIRST_OPTION = 2,
};

static const CountArgument START = {2, "start", 1};
static const CountArgument OCCURRENCE = {3, "n", 1};
static const CountArgument END_OPTION = {4, "endoption", 0};

static const void *compile_ignoring_case(Text pattern, Text flags, Arena *arena, Error *error)
{
    (void)flags;
    return regex_compile(pattern, (Text){"i", 1}, arena, error);
}

static bool put_test(Call *call, size_t row, Search *search, MatchResult wanted)
{
    MatchResult result = search_test(search);
    return result > MATCH_NONE ? put_no_match(call, row, result)
                               : put_integer(call, row, result == wanted);
}

static bool matches_row(Call *call, size_t row, Search *search, Buffer *text)
{
    (void)text;
    return put_test(call, row, search, MATCH_FOUND);
}

static bool differs_row(Call *call, size_t row, Search *search, Buffer *text)
{
    (void)text;
    return put_test(call, row, search, MATCH_NONE);
}

static bool matches(Call *call)
{
    return each_search(call, regex_compile_single, FIRST_OPTION, matches_row);
}

static bool differs(Call *call)
{
    return each_search(call, regex_compile_single, FIRST_OPTION, differs_row);
}

static bool matches_in_any_case(Call *call)
{
    return each_search(call, compile_ignoring_case, FIRST_OPTION, matches_row);
}

static bool differs_in_any_case(Call *call)
{
    return each_search(call, compile_ignoring_case, FIRST_OPTION, differs_row);
}

static bool groups_row(Call *call, size_t row, Search *search, Buffer *text)
{
    MatchResult result = search_next(search);
    if (result != MATCH_FOUND) {
        return put_no_match(call, row, result);
    }
    search_append_groups(search, text);
    return put_buffer(call, row, text);
}

static bool groups(Call *call)
{
    return each_search(call, regex_compile_single, FIRST_OPTION, groups_row);
}

static bool first_group(Call *call)
{
    return each_search(call, regex_compile_single, FIRST_OPTION, put_first_group);
}

static bool count_matches_row(Call *call, size_t row, Search *search, Buffer *text)
{
    (void)text;
    int64_t start;
    if (!count_read(call, row, START, &start)) {
        return count_fail(call, row, START);
    }
    search_start_at(search, start);
    int64_t count = 0;
    MatchResult result = search_next(search);
    for (; result == MATCH_FOUND; result = search_next(search)) {
        count++;
    }
    return result == MATCH_NONE ? put_integer(call, row, count) : put_no_match(call, row, result);
}

static bool count_matches(Call *call)
{
    return each_search(call, regex_compile_single, FIRST_OPTION, count_matches_row);
}

/* In a pattern without groups, group 1 is the whole. */
static MatchResult find_occurrence(Search *search, int64_t occurrence, int64_t group, Text *found)
{
    MatchResult result = MATCH_FOUND;
    for (int64_t i = 0; i < occurrence && result == MATCH_FOUND; i++) {
        result = search_next(search);
    }
    group = group == 1 && regex_group_count(search->regex) == 0 ? 0 : group;
    return result == MATCH_FOUND && !search_group(search, (size_t)group, found) ? MATCH_NONE
                                                                                : result;
}

static bool put_position(Call *call, size_t row, Text subject, Text found)
{
    int64_t is_end;
    count_read(call, row, END_OPTION, &is_end);
    size_t offset = (size_t)(found.bytes - subject.bytes) + (is_end ? found.length : 0);
    return put_integer(call, row, (int64_t)utf8_count(subject.bytes, offset) + 1);
}

/* regexp_instr gives the place of what regexp_substr gives, and has one more argument for that. */
static bool occurrence_row(Call *call, size_t row, Search *search, Buffer *text)
{
    (void)text;
    bool gives_position = call->result->type.kind != TYPE_TEXT;
    CountArgument group_argument = {gives_position ? 6 : 5, "subexpr", 0};
    int64_t start;
    int64_t occurrence;
    int64_t is_end;
    int64_t group;
    if (!count_read(call, row, START, &start)) {
        return count_fail(call, row, START);
    }
    if (!count_read(call, row, OCCURRENCE, &occurrence)) {
        return count_fail(call, row, OCCURRENCE);
    }
    if (!count_read(call, row, END_OPTION, &is_end) || is_end > 1) {
        return count_fail(call, row, END_OPTION);
    }
    if (!count_read(call, row, group_argument, &group)) {
        return count_fail(call, row, group_argument);
    }
    search_start_at(search, start);
    Text found;
    MatchResult result = find_occurrence(search, occurrence, group, &found);
    if (result == MATCH_FOUND) {
        return gives_position ? put_position(call, row, search->subject, found)
                              : put_text(call, row, found);
    }
    return gives_position && result == MATCH_NONE ? put_integer(call, row, 0)
                                                  : put_no_match(call, row, result);
}

static bool locate(Call *call)
{
    return each_search(call, regex_compile_single, FIRST_OPTION, occurrence_row);
}

static bool prepare(const Preparation *preparation)
{
    Kernel *kernel = preparation->function->kernel;
    bool ignores_case = kernel == matches_in_any_case || kernel == differs_in_any_case;
    return prepare_search(preparation, ignores_case ? compile_ignoring_case : regex_compile_single,
                          FIRST_OPTION);
}

static bool refine(Resolution *resolution)
{
    resolution->function->prepare = prepare;
    if (resolution->function->kernel == groups) {
        resolution->function->result = type_array_of(type_of(TYPE_TEXT));
    }
    return true;
}

const Signature REGEX_SEARCH_SIGNATURES[] = {
    {"~", {TEXT, TEXT}, TYPE_BOOLEAN, matches, CAN_FAIL, refine},
    {"!~", {TEXT, TEXT}, TYPE_BOOLEAN, differs, CAN_FAIL, refine},
    {"~*", {TEXT, TEXT}, TYPE_BOOLEAN, matches_in_any_case, CAN_FAIL, refine},
    {"!~*", {TEXT, TEXT}, TYPE_BOOLEAN, differs_in_any_case, CAN_FAIL, refine},
    {"regexp_like",
     {TEXT, TEXT, TEXT},
     TYPE_BOOLEAN,
     matches,
     CAN_FAIL | OPTIONAL_AFTER_TWO,
     refine},
    {"regexp_match", {TEXT, TEXT, TEXT}, TYPE_ARRAY, groups, CAN_FAIL | OPTIONAL_AFTER_TWO, refine},
    {"substring", {TEXT, TEXT}, TYPE_TEXT, first_group, CAN_FAIL, refine},
    {"regexp_count",
     {TEXT, TEXT, INTEGERS, TEXT},
     TYPE_INTEGER,
     count_matches,
     CAN_FAIL | OPTIONAL_AFTER_TWO,
     refine},
    {"regexp_instr",
     {TEXT, TEXT, INTEGERS, INTEGERS, INTEGERS, TEXT, INTEGERS},
     TYPE_INTEGER,
     locate,
     CAN_FAIL | OPTIONAL_AFTER_TWO,
     refine},
    {"regexp_substr",
     {TEXT, TEXT, INTEGERS, INTEGERS, TEXT, INTEGERS},
     TYPE_TEXT,
     locate,
     CAN_FAIL | OPTIONAL_AFTER_TWO,
     refine},
    {0},
};
