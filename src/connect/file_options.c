#include "connect/file_options.h"

#include <strings.h>

#include "data/integer_text.h"

static const char *const UNSUPPORTED_FORMATS[] = {
    "json",
    "lines",
    "access_log",
};

static bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

static bool refuse_value(const SourceOption *option, const char *hint, Error *error)
{
    error_at(error, option->place, SQLSTATE_INVALID_PARAMETER,
             "invalid value for option \"%s\": \"%s\"", option->name,
             excerpt_of(option->value, strlen(option->value)).text);
    return error_hint(error, "%s", hint);
}

static bool read_format(const SourceOption *option, FormatOptions *options, Error *error)
{
    const char *name = option->value;
    if (is_word(name, "jsonl") || is_word(name, "ndjson")) {
        options->format = FORMAT_JSON_LINES;
        return true;
    }
    if (is_word(name, "debezium")) {
        options->format = FORMAT_DEBEZIUM;
        return true;
    }
    if (is_word(name, "pcap") || is_word(name, "pcapng")) {
        options->format = FORMAT_PCAP;
        return true;
    }
    if (is_word(name, "csv") || is_word(name, "tsv")) {
        options->format = FORMAT_CSV;
        if (is_word(name, "tsv") && options->separator == '\0') {
            options->separator = '\t';
        }
        return true;
    }
    for (size_t i = 0; i < sizeof UNSUPPORTED_FORMATS / sizeof *UNSUPPORTED_FORMATS; i++) {
        if (is_word(name, UNSUPPORTED_FORMATS[i])) {
            error_at(error, option->place, SQLSTATE_NOT_SUPPORTED, "format \"%s\" is not supported",
                     name);
            return error_hint(error, "convert the input to 'csv', or to 'jsonl', which has one "
                                     "JSON object on each line");
        }
    }
    return refuse_value(option, "the formats are 'csv', 'tsv', 'jsonl', 'debezium' and 'pcap'",
                        error);
}

static bool read_separator(const SourceOption *option, FormatOptions *options, Error *error)
{
    const char *text = option->value;
    if (strcmp(text, "\\t") == 0 || is_word(text, "tab")) {
        text = "\t";
    }
    if (strlen(text) != 1 || (unsigned char)text[0] > 127 ||
        strchr("\"\r\n0123456789", text[0]) != NULL) {
        return refuse_value(option,
                            "give one ASCII character other than a digit, a double quote or a line "
                            "ending; '\\t' is a tab",
                            error);
    }
    options->separator = text[0];
    return true;
}

static bool read_header(const SourceOption *option, FormatOptions *options, Error *error)
{
    int64_t has_header;
    if (boolean_parse(option->value, strlen(option->value), &has_header) != PARSE_OK) {
        return refuse_value(option, "write true or false", error);
    }
    options->header = has_header != 0 ? HEADER_PRESENT : HEADER_ABSENT;
    return true;
}

static bool read_option(const SourceOption *option, Arena *arena, FormatOptions *options,
                        Error *error)
{
    if (is_word(option->name, "format")) {
        return read_format(option, options, error);
    }
    if (is_word(option->name, "delimiter") || is_word(option->name, "separator")) {
        return read_separator(option, options, error);
    }
    if (is_word(option->name, "header")) {
        return read_header(option, options, error);
    }
    if (is_word(option->name, "null")) {
        options->null_text = arena_copy_text(arena, option->value, strlen(option->value));
        return options->null_text != NULL;
    }
    error_at(error, option->place, SQLSTATE_INVALID_PARAMETER, "a file has no option \"%s\"",
             option->name);
    return error_hint(error, "its options are format, delimiter, header and null");
}

bool file_options_read(const SourceOption *given, size_t count, Arena *arena,
                       FormatOptions *options, Error *error)
{
    *options = (FormatOptions){0};
    const SourceOption *csv_option = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!read_option(&given[i], arena, options, error)) {
            return false;
        }
        csv_option = is_word(given[i].name, "format") ? csv_option : &given[i];
    }
    if (csv_option != NULL && options->format != FORMAT_DETECT && options->format != FORMAT_CSV) {
        return error_at(error, csv_option->place, SQLSTATE_INVALID_PARAMETER,
                        "option \"%s\" is for CSV, not for %s", csv_option->name,
                        options->format == FORMAT_PCAP ? "a packet capture" : "JSON Lines");
    }
    if (options->separator != '\0') {
        options->format = FORMAT_CSV;
    }
    return true;
}
