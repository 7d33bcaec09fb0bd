/* Table functions that give a row for each match of a regular expression, or between two. */
#include "expr/functions/compiled.h"
#include "expr/functions/generator.h"
#include "expr/functions/regex_call.h"

/* What the cursor keeps of a search. */
typedef struct Progress {
    uint32_t next;
    uint32_t part_start; /* past the end of the text once the last part has been given */
    uint64_t steps;
} Progress;

_Static_assert(sizeof(Progress) == sizeof(Datum), "the cursor holds the progress");

typedef MatchResult Advance(Search *search, Progress *progress, Arena *arena, Value *row);

static MatchResult advance_to_match(Search *search, Progress *progress, Arena *arena, Value *row)
{
    if (progress->part_start > 0) {
        return MATCH_NONE;
    }
    progress->part_start = !regex_is_global(search->regex);
    MatchResult result = search_next(search);
    if (result != MATCH_FOUND) {
        return result;
    }
    Buffer groups;
    buffer_init(&groups, arena->memory);
    search_append_groups(search, &groups);
    *row = (Value){0};
    bool is_kept = value_keep_parsed(&groups, arena, &row->as.string) == PARSE_OK;
    buffer_release(&groups);
    return is_kept ? MATCH_FOUND : MATCH_OUT_OF_MEMORY;
}

static MatchResult advance_to_part(Search *search, Progress *progress, Arena *arena, Value *row)
{
    (void)arena;
    size_t start = progress->part_start;
    if (start > search->subject.length) {
        return MATCH_NONE;
    }
    Text part;
    MatchResult result = search_next_part(search, &start, &part);
    if (result != MATCH_FOUND && result != MATCH_NONE) {
        return result;
    }
    progress->part_start = (uint32_t)(result == MATCH_NONE ? search->subject.length + 1 : start);
    *row = value_of_string(part.bytes, part.length);
    return MATCH_FOUND;
}

/* Nothing but the cursor outlives a row, so a pattern that is no constant is compiled for each. */
static Generated resume(Generator *generator, Compiler *compile, Advance *advance, Value *row)
{
    const Value *arguments = generator->arguments;
    const Regex *regex = generator->prepared;
    if (regex == NULL) {
        Text flags =
            generator->argument_count == 3 ? text_of(&arguments[2].as.string) : (Text){"", 0};
        regex =
            compile(text_of(&arguments[1].as.string), flags, generator->arena, generator->error);
    }
    Matcher *matcher = regex == NULL ? NULL : matcher_create(generator->arena->memory);
    if (matcher == NULL) {
        return GENERATED_FAILURE;
    }
    Progress progress;
    memcpy(&progress, &generator->cursor, sizeof progress);
    Search search = {matcher, regex, text_of(&arguments[0].as.string), .next = progress.next,
                     .steps = progress.steps};
    MatchResult result = advance(&search, &progress, generator->arena, row);
    matcher_destroy(matcher);
    progress.next = (uint32_t)search.next;
    progress.steps = search.steps;
    memcpy(&generator->cursor, &progress, sizeof progress);

    if (result == MATCH_FOUND || result == MATCH_NONE) {
        return result == MATCH_FOUND ? GENERATED_ROW : GENERATED_END;
    }
    search_error(result, generator->error);
    return GENERATED_FAILURE;
}

static Generated next_match(Generator *generator, Value *row)
{
    return resume(generator, regex_compile, advance_to_match, row);
}

static Generated next_part(Generator *generator, Value *row)
{
    return resume(generator, regex_compile_single, advance_to_part, row);
}

static bool refine_pattern(Resolution *call, Arena *arena, TableFunction *function)
{
    bool gives_groups = function->next == next_match;
    if (gives_groups) {
        function->column_types[0] = type_array_of(type_of(TYPE_TEXT));
    }
    const String none = string_of("", 0);
    const String *flags = &none;
    const String *pattern;
    if (!resolution_text(call, 1, &pattern) ||
        (call->count == 3 && !resolution_text(call, 2, &flags))) {
        return true;
    }
    Compiler *compile = gives_groups ? regex_compile : regex_compile_single;
    function->prepared = compile(text_of(pattern), text_of(flags), arena, call->error);
    return function->prepared != NULL;
}

const TableSignature MATCH_GENERATORS[] = {
    {"regexp_matches", {TEXT, TEXT, TEXT}, 2, TYPE_ARRAY, CAN_FAIL, next_match, refine_pattern},
    {"regexp_split_to_table",
     {TEXT, TEXT, TEXT},
     2,
     TYPE_TEXT,
     CAN_FAIL,
     next_part,
     refine_pattern},
    {0},
};
