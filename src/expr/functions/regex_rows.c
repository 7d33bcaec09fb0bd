/* The table functions regexp_matches and regexp_split_to_table. */
#include <assert.h>

#include "expr/functions/generator.h"
#include "expr/functions/regex_call.h"

/* What a Search keeps from one row to the next. */
typedef struct Progress {
    uint64_t steps;
    uint32_t next;
    uint32_t part_start;
} Progress;

static_assert(sizeof(Progress) <= sizeof(Datum), "a generator's cursor holds its progress");

#define NO_MORE_PARTS UINT32_MAX

typedef Generated RowSearch(Generator *generator, Search *search, Progress *progress, Value *row);

static Generated report(Generator *generator, MatchResult result)
{
    search_error(result, generator->error);
    return GENERATED_FAILURE;
}

static Generated resume(Generator *generator, Compiler *compile, RowSearch *find, Value *row)
{
    const Value *arguments = generator->arguments;
    const Regex *regex = generator->prepared;
    if (regex == NULL) {
        Text flags =
            generator->argument_count > 2 ? text_of(&arguments[2].as.string) : (Text){"", 0};
        regex =
            compile(text_of(&arguments[1].as.string), flags, generator->arena, generator->error);
    }
    Matcher *matcher = regex == NULL ? NULL : matcher_create(generator->arena->memory);
    if (matcher == NULL) {
        return GENERATED_FAILURE;
    }
    Progress progress;
    memcpy(&progress, &generator->cursor, sizeof progress);
    Search search = {.matcher = matcher,
                     .regex = regex,
                     .subject = text_of(&arguments[0].as.string),
                     .next = progress.next,
                     .steps = progress.steps};
    Generated generated = find(generator, &search, &progress, row);
    progress.next = (uint32_t)search.next;
    progress.steps = search.steps;
    memcpy(&generator->cursor, &progress, sizeof progress);
    matcher_destroy(matcher);
    return generated;
}

static Generated find_groups(Generator *generator, Search *search, Progress *progress, Value *row)
{
    (void)progress;
    bool is_done = generator->row_count > 0 && !regex_is_global(search->regex);
    MatchResult result = is_done ? MATCH_NONE : search_next(search);
    if (result != MATCH_FOUND) {
        return result == MATCH_NONE ? GENERATED_END : report(generator, result);
    }
    Buffer array;
    buffer_init(&array, generator->arena->memory);
    search_append_groups(search, &array);
    const char *bytes = NULL;
    if (array.length > STRING_MAX_BYTES) {
        error_set(generator->error, SQLSTATE_LIMIT_EXCEEDED,
                  "the result would be longer than 1 GB");
    } else if (!array.failed) {
        bytes = arena_copy(generator->arena, array.bytes, array.length);
    }
    if (bytes != NULL) {
        *row = (Value){.as.string = string_of(bytes, array.length)};
    }
    buffer_release(&array);
    return bytes == NULL ? GENERATED_FAILURE : GENERATED_ROW;
}

static Generated next_groups(Generator *generator, Value *row)
{
    return resume(generator, regex_compile, find_groups, row);
}

static Generated find_part(Generator *generator, Search *search, Progress *progress, Value *row)
{
    if (progress->part_start == NO_MORE_PARTS) {
        return GENERATED_END;
    }
    size_t start = progress->part_start;
    Text part;
    MatchResult result = search_next_part(search, &start, &part);
    if (result > MATCH_NONE) {
        return report(generator, result);
    }
    progress->part_start = result == MATCH_FOUND ? (uint32_t)start : NO_MORE_PARTS;
    *row = (Value){.as.string = string_of(part.bytes, part.length)};
    return GENERATED_ROW;
}

static Generated next_part(Generator *generator, Value *row)
{
    return resume(generator, regex_compile_single, find_part, row);
}

static bool refine(Resolution *call, Arena *arena, TableFunction *function)
{
    bool gives_groups = function->next == next_groups;
    if (gives_groups) {
        function->column_types[0] = type_array_of(type_of(TYPE_TEXT));
    }
    Preparation preparation = {call->arguments, call->count, call->function, arena, call->error};
    if (!prepare_search(&preparation, gives_groups ? regex_compile : regex_compile_single, 2)) {
        return false;
    }
    function->prepared = call->function->prepared;
    return true;
}

const TableSignature REGEX_GENERATORS[] = {
    {"regexp_matches", {TEXT, TEXT, TEXT}, 2, TYPE_ARRAY, CAN_FAIL, next_groups, refine},
    {"regexp_split_to_table", {TEXT, TEXT, TEXT}, 2, TYPE_TEXT, CAN_FAIL, next_part, refine},
    {0},
};
