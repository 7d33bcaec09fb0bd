#include "expr/functions/regex_call.h"

#include <inttypes.h>

#include "data/utf8.h"

typedef struct Searching {
    Matcher *matcher;
    SearchFunction *function;
} Searching;

const void *regex_compile_single(Text pattern, Text flags, Arena *arena, Error *error)
{
    const Regex *regex = regex_compile(pattern, flags, arena, error);
    return regex != NULL && regex_refuse_global(regex, error) ? regex : NULL;
}

bool prepare_search(const Preparation *preparation, Compiler *compile, size_t first_option)
{
    size_t flags = first_option;
    while (flags < preparation->count && preparation->arguments[flags].type.kind != TYPE_TEXT) {
        flags++;
    }
    return prepare_compiled(preparation, (Recipe){compile, 1, flags});
}

static bool search_row(Call *call, size_t row, Workbench *bench)
{
    const Searching *searching = bench->context;
    Search search = {
        .matcher = searching->matcher, .regex = bench->compiled, .subject = text_at(call, 0, row)};
    return searching->function(call, row, &search, &bench->text);
}

bool each_search(Call *call, Compiler *compile, size_t first_option, SearchFunction *function)
{
    size_t flags = first_option;
    while (flags < call->argument_count && call->arguments[flags].type.kind != TYPE_TEXT) {
        flags++;
    }
    Searching searching = {matcher_create(call->arena->memory), function};
    bool goes_on = searching.matcher != NULL &&
                   each_row_compiled(call, (Recipe){compile, 1, flags}, search_row, &searching);
    matcher_destroy(searching.matcher);
    return goes_on;
}

bool put_no_match(Call *call, size_t row, MatchResult result)
{
    if (result == MATCH_NONE) {
        return call_set_null(call, row);
    }
    Error error;
    error_clear(&error);
    search_error(result, &error);
    return fail_with(call, row, &error);
}

bool put_first_group(Call *call, size_t row, Search *search, Buffer *text)
{
    (void)text;
    MatchResult result = search_next(search);
    if (result != MATCH_FOUND) {
        return put_no_match(call, row, result);
    }
    Text group;
    return search_group(search, regex_group_count(search->regex) > 0, &group)
               ? put_text(call, row, group)
               : call_set_null(call, row);
}

bool count_read(const Call *call, size_t row, CountArgument argument, int64_t *value)
{
    bool is_given = argument.position < call->argument_count &&
                    type_is_integer(call->arguments[argument.position].type);
    *value = is_given ? integer_at(call, argument.position, row) : argument.least;
    return *value >= argument.least;
}

bool count_fail(Call *call, size_t row, CountArgument argument)
{
    return call_fail(call, row, SQLSTATE_INVALID_PARAMETER,
                     "invalid value for parameter \"%s\": %" PRId64, argument.name,
                     integer_at(call, argument.position, row));
}

void search_start_at(Search *search, int64_t position)
{
    Text subject = search->subject;
    search->next = utf8_prefix_length(subject.bytes, subject.length, position - 1);
    if (search->next == subject.length) {
        search->next += (int64_t)utf8_count(subject.bytes, subject.length) < position - 1;
    }
}
