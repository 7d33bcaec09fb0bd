/* The functions that take a text apart at the matches of a regular expression. */
#include "data/array.h"
#include "expr/functions/regex_call.h"

enum {
    FIRST_SPLIT_OPTION = 2,
    FIRST_REPLACE_OPTION = 3,
    EVERY_OCCURRENCE = 0,
};

static const CountArgument START = {3, "start", 1};
static const CountArgument OCCURRENCE = {4, "n", 0};

/* \1 to \9 are groups, \& is the whole match, and \\ is a backslash. */
static void append_replacement(Buffer *text, const Search *search, Text replacement)
{
    for (size_t i = 0; i < replacement.length && text->length <= STRING_MAX_BYTES; i++) {
        bool is_escape = replacement.bytes[i] == '\\' && i + 1 < replacement.length;
        char next = (char)(is_escape ? replacement.bytes[i + 1] : '\0');
        Text piece = {replacement.bytes + i, 1};
        if (next == '&' || (next >= '1' && next <= '9')) {
            piece.length = 0;
            search_group(search, next == '&' ? 0 : (size_t)(next - '0'), &piece);
            i++;
        } else if (next == '\\') {
            i++;
        }
        buffer_append(text, piece.bytes, piece.length);
    }
}

static bool replace_row(Call *call, size_t row, Search *search, Buffer *text)
{
    int64_t start;
    int64_t wanted = regex_is_global(search->regex) ? EVERY_OCCURRENCE : 1;
    if (!count_read(call, row, START, &start)) {
        return count_fail(call, row, START);
    }
    if (call->argument_count > OCCURRENCE.position && !count_read(call, row, OCCURRENCE, &wanted)) {
        return count_fail(call, row, OCCURRENCE);
    }
    search_start_at(search, start);

    Text subject = search->subject;
    size_t copied = 0;
    for (int64_t seen = 1; wanted == EVERY_OCCURRENCE || seen <= wanted; seen++) {
        MatchResult result = search_next(search);
        if (result == MATCH_NONE || text->length > STRING_MAX_BYTES) {
            break;
        }
        if (result != MATCH_FOUND) {
            return put_no_match(call, row, result);
        }
        if (seen >= wanted) {
            buffer_append(text, subject.bytes + copied, search->match_start - copied);
            append_replacement(text, search, text_at(call, 2, row));
            copied = search->match_end;
        }
    }
    buffer_append(text, subject.bytes + copied, subject.length - copied);
    return put_buffer(call, row, text);
}

static bool replace(Call *call)
{
    return each_search(call, regex_compile, FIRST_REPLACE_OPTION, replace_row);
}

static bool prepare_replace(const Preparation *preparation)
{
    return prepare_search(preparation, regex_compile, FIRST_REPLACE_OPTION);
}

static bool refine_replace(Resolution *resolution)
{
    resolution->function->prepare = prepare_replace;
    return true;
}

static bool split_row(Call *call, size_t row, Search *search, Buffer *text)
{
    size_t start = 0;
    MatchResult result = MATCH_FOUND;
    while (result == MATCH_FOUND) {
        Text part;
        result = search_next_part(search, &start, &part);
        Value element = {.as.string = string_of(part.bytes, part.length)};
        array_append(text, type_of(TYPE_TEXT), &element);
    }
    return result == MATCH_NONE ? put_buffer(call, row, text) : put_no_match(call, row, result);
}

static bool split(Call *call)
{
    return each_search(call, regex_compile_single, FIRST_SPLIT_OPTION, split_row);
}

static bool prepare_split(const Preparation *preparation)
{
    return prepare_search(preparation, regex_compile_single, FIRST_SPLIT_OPTION);
}

static bool refine_split(Resolution *resolution)
{
    resolution->function->prepare = prepare_split;
    resolution->function->result = type_array_of(type_of(TYPE_TEXT));
    return true;
}

const Signature REGEX_REPLACE_SIGNATURES[] = {
    {"regexp_replace", {TEXT, TEXT, TEXT}, TYPE_TEXT, replace, CAN_FAIL, refine_replace},
    {"regexp_replace", {TEXT, TEXT, TEXT, TEXT}, TYPE_TEXT, replace, CAN_FAIL, refine_replace},
    {"regexp_replace", {TEXT, TEXT, TEXT, INTEGERS}, TYPE_TEXT, replace, CAN_FAIL, refine_replace},
    {"regexp_replace",
     {TEXT, TEXT, TEXT, INTEGERS, INTEGERS},
     TYPE_TEXT,
     replace,
     CAN_FAIL,
     refine_replace},
    {"regexp_replace",
     {TEXT, TEXT, TEXT, INTEGERS, INTEGERS, TEXT},
     TYPE_TEXT,
     replace,
     CAN_FAIL,
     refine_replace},
    {"regexp_split_to_array", {TEXT, TEXT}, TYPE_ARRAY, split, CAN_FAIL, refine_split},
    {"regexp_split_to_array", {TEXT, TEXT, TEXT}, TYPE_ARRAY, split, CAN_FAIL, refine_split},
    {0},
};
