#include "engine/copy/options.h"

#include <strings.h>

#include "data/value_text.h"

typedef enum OptionKind {
    OPTION_FORMAT,
    OPTION_FREEZE,
    OPTION_ENCODING,
    OPTION_DELIMITER,
    OPTION_NULL,
    OPTION_HEADER,
    OPTION_QUOTE,
    OPTION_ESCAPE,
    OPTION_FORCE_QUOTE,
    OPTION_FORCE_NOT_NULL,
    OPTION_FORCE_NULL,
    OPTION_COUNT,
} OptionKind;

/* Those from `delimiter` on are for text and CSV, and those from `quote` on only for CSV. */
static const char *const OPTION_NAMES[OPTION_COUNT] = {
    "format", "freeze", "encoding",    "delimiter",      "null",       "header",
    "quote",  "escape", "force_quote", "force_not_null", "force_null",
};

typedef struct Options {
    const AstCopy *copy;
    const AstOption *given[OPTION_COUNT]; /* NULL if it is left out */
    CopyStyle *style;
    Error *error;
} Options;

/* `count` if it is none of them. */
static size_t find_word(const char *const *words, size_t count, const char *word)
{
    size_t index = 0;
    while (index < count && strcasecmp(words[index], word) != 0) {
        index++;
    }
    return index;
}

static OptionKind kind_of(const AstOption *option)
{
    return (OptionKind)find_word(OPTION_NAMES, OPTION_COUNT, option->name.text);
}

static Excerpt show(AstName name)
{
    return excerpt_of(name.text, strlen(name.text));
}

static bool gather(Options *options, const AstOption *option)
{
    OptionKind kind = kind_of(option);
    if (kind == OPTION_COUNT) {
        NameList names = {0};
        for (size_t i = 0; i < OPTION_COUNT; i++) {
            name_list_add(&names, OPTION_NAMES[i]);
        }
        error_at(options->error, option->name.place, SQLSTATE_SYNTAX_ERROR,
                 "option \"%s\" not recognized", show(option->name).text);
        return error_hint(options->error, "COPY has the options %s", names.text);
    }
    if (options->given[kind] != NULL && kind < OPTION_FORCE_QUOTE) {
        error_at(options->error, option->name.place, SQLSTATE_SYNTAX_ERROR,
                 "conflicting or redundant options");
        return error_hint(options->error, "give %s once", OPTION_NAMES[kind]);
    }
    options->given[kind] = option;
    return true;
}

static bool refuse_value(const Options *options, OptionKind kind, const char *cure)
{
    const AstOption *option = options->given[kind];
    AstName value = option != NULL ? option->value : (AstName){"", options->copy->path.place};
    error_at(options->error, value.place, SQLSTATE_INVALID_PARAMETER,
             "\"%s\" is not a value for COPY's %s", show(value).text, OPTION_NAMES[kind]);
    return error_hint(options->error, "%s", cure);
}

static bool refuse_option(const Options *options, OptionKind kind, const char *reason,
                          const char *cure)
{
    error_at(options->error, options->given[kind]->name.place, SQLSTATE_NOT_SUPPORTED,
             "COPY's %s is only for %s", OPTION_NAMES[kind], reason);
    return error_hint(options->error, "%s", cure);
}

static bool read_format(const Options *options)
{
    static const char *const names[] = {
        [COPY_TEXT] = "text",        [COPY_CSV] = "csv",   [COPY_BINARY] = "binary",
        [COPY_JSON_LINES] = "jsonl", [COPY_JSON] = "json",
    };
    const AstOption *option = options->given[OPTION_FORMAT];
    size_t count = sizeof names / sizeof *names - !options->copy->is_from;
    size_t format = option == NULL ? COPY_TEXT : find_word(names, count, option->value.text);
    if (format == count) {
        return refuse_value(options, OPTION_FORMAT,
                            options->copy->is_from ? "use text, csv, binary, jsonl or json"
                                                   : "use text, csv, binary or jsonl");
    }
    options->style->format = (CopyFormat)format;
    return true;
}

/* False if it is no boolean. */
static bool parse_switch(const AstOption *option, bool *is_on)
{
    const char *text = option->value.text;
    Datum truth;
    ParseResult result = value_parse(type_of(TYPE_BOOLEAN), text, strlen(text), NULL, &truth);
    *is_on = truth.integer != 0;
    return result == PARSE_OK;
}

/* HEADER false goes with any format. */
static bool read_header(Options *options)
{
    static const char *const words[] = {"match", "names"};
    const AstOption *option = options->given[OPTION_HEADER];
    bool is_on = false;
    if (option == NULL || parse_switch(option, &is_on)) {
        options->style->header = is_on ? COPY_HEADER : COPY_NO_HEADER;
        options->given[OPTION_HEADER] = is_on ? option : NULL;
        return true;
    }
    size_t word = find_word(words, 2, option->value.text);
    if (word == 2 || !options->copy->is_from) {
        return refuse_value(options, OPTION_HEADER,
                            options->copy->is_from ? "use true, false, match or names"
                                                   : "use true or false");
    }
    options->style->header = word == 0 ? COPY_HEADER_MATCH : COPY_HEADER_NAMES;
    return true;
}

/* FREEZE is about how PostgreSQL stores rows, so here it changes nothing. */
static bool check_freeze_and_encoding(const Options *options)
{
    static const char *const spellings[] = {"utf8", "utf-8", "unicode"};
    const size_t count = sizeof spellings / sizeof *spellings;
    const AstOption *encoding = options->given[OPTION_ENCODING];
    const AstOption *freeze = options->given[OPTION_FREEZE];
    bool freezes;
    if (freeze != NULL && !parse_switch(freeze, &freezes)) {
        return refuse_value(options, OPTION_FREEZE, "use true or false");
    }
    if (encoding == NULL || find_word(spellings, count, encoding->value.text) < count) {
        return true;
    }
    error_at(options->error, encoding->value.place, SQLSTATE_NOT_SUPPORTED,
             "COPY in the encoding \"%s\" is not supported", show(encoding->value).text);
    return error_hint(options->error, "use UTF8, and convert the data with iconv");
}

static bool check_is_at_home(const Options *options, OptionKind kind)
{
    CopyFormat format = options->style->format;
    bool is_from = options->copy->is_from;
    if (kind >= OPTION_QUOTE && format != COPY_CSV) {
        return refuse_option(options, kind, "CSV", "add FORMAT csv, or leave it out");
    }
    if (kind >= OPTION_DELIMITER && format > COPY_CSV) {
        return refuse_option(options, kind, "the formats text and csv", "leave it out");
    }
    if (kind >= OPTION_FORCE_QUOTE && is_from == (kind == OPTION_FORCE_QUOTE)) {
        return refuse_option(options, kind, is_from ? "COPY TO" : "COPY FROM", "leave it out");
    }
    return true;
}

static bool read_character(const Options *options, OptionKind kind, char usual, char *character)
{
    const AstOption *option = options->given[kind];
    *character = *(option != NULL ? option->value.text : &usual);
    if (option != NULL && strlen(option->value.text) != 1) {
        error_at(options->error, option->value.place, SQLSTATE_NOT_SUPPORTED,
                 "COPY %s must be a single one-byte character", OPTION_NAMES[kind]);
        return error_hint(options->error, "a tab is written E'\\t'");
    }
    return (*character != '\n' && *character != '\r') ||
           refuse_value(options, kind, "use a character that does not end a line");
}

/* Blames the first option if it was given, and else the second. */
static bool refuse_clash(const Options *options, OptionKind first, OptionKind second,
                         const char *cure)
{
    return refuse_value(options, options->given[first] != NULL ? first : second, cure);
}

static bool read_punctuation(const Options *options)
{
    CopyStyle *style = options->style;
    bool is_csv = style->format == COPY_CSV;
    const AstOption *null = options->given[OPTION_NULL];
    style->null_text = null != NULL ? null->value.text : is_csv ? "" : "\\N";
    if (!read_character(options, OPTION_DELIMITER, is_csv ? ',' : '\t', &style->delimiter) ||
        !read_character(options, OPTION_QUOTE, '"', &style->quote) ||
        !read_character(options, OPTION_ESCAPE, style->quote, &style->escape)) {
        return false;
    }
    if (!is_csv && strchr("\\.abcdefghijklmnopqrstuvwxyz0123456789", style->delimiter) != NULL) {
        return refuse_value(options, OPTION_DELIMITER,
                            "it would mean something else after a backslash, so use another");
    }
    if (is_csv && style->delimiter == style->quote) {
        return refuse_clash(options, OPTION_QUOTE, OPTION_DELIMITER,
                            "the delimiter and the quote must be different");
    }
    char forbidden[] = {'\n', '\r', style->delimiter, (char)(is_csv ? style->quote : 0), '\0'};
    return strpbrk(style->null_text, forbidden) == NULL ||
           refuse_clash(options, OPTION_NULL, OPTION_DELIMITER,
                        "the text for NULL can hold no delimiter, quote or end of a line");
}

bool copy_options_read(const AstCopy *copy, CopyStyle *style, Error *error)
{
    *style = (CopyStyle){0};
    Options options = {copy, .style = style, .error = error};
    for (size_t i = 0; i < copy->option_count; i++) {
        if (!gather(&options, &copy->options[i])) {
            return false;
        }
    }
    if (!read_format(&options) || !read_header(&options) || !check_freeze_and_encoding(&options)) {
        return false;
    }
    for (OptionKind kind = 0; kind < OPTION_COUNT; kind++) {
        if (options.given[kind] != NULL && !check_is_at_home(&options, kind)) {
            return false;
        }
    }
    return read_punctuation(&options);
}

static bool force(const AstOption *option, OptionKind kind, const CopyStyle *style, Error *error)
{
    bool is_for_all = strcmp(option->value.text, "*") == 0;
    bool is_found = is_for_all;
    NameList names = {0};
    for (size_t i = 0; i < style->column_count; i++) {
        CopyColumn *column = &style->columns[i];
        name_list_add(&names, column->name);
        if (is_for_all || strcmp(column->name, option->value.text) == 0) {
            column->forces_quote |= kind == OPTION_FORCE_QUOTE;
            column->forces_not_null |= kind == OPTION_FORCE_NOT_NULL;
            column->forces_null |= kind == OPTION_FORCE_NULL;
            is_found = true;
        }
    }
    if (!is_found) {
        error_at(error, option->value.place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                 "%s column \"%s\" not referenced by COPY", OPTION_NAMES[kind],
                 show(option->value).text);
        error_hint(error, "the columns are %s", names.text);
    }
    return is_found;
}

bool copy_options_force(const AstCopy *copy, const CopyStyle *style, Error *error)
{
    for (size_t i = 0; i < copy->option_count; i++) {
        OptionKind kind = kind_of(&copy->options[i]);
        if (kind >= OPTION_FORCE_QUOTE && !force(&copy->options[i], kind, style, error)) {
            return false;
        }
    }
    return true;
}
