#include "connect/file_options.h"

#include <strings.h>

#include "data/integer_text.h"
#include "format/line_pattern.h"

enum {
    MOST_SKIPPED_LINES = 1000000,

    /* Sets of formats. */
    FOR_CSV = 1 << FORMAT_CSV,
    FOR_COLUMNS = FOR_CSV | 1 << FORMAT_LINES,
    FOR_LINES = FOR_COLUMNS | 1 << FORMAT_ACCESS_LOG | 1 << FORMAT_JSON_LINES,
    FOR_VALUES = FOR_LINES | 1 << FORMAT_JSON,
    FOR_TEXT = FOR_VALUES | 1 << FORMAT_DEBEZIUM,
    FOR_ANY = FOR_TEXT | 1 << FORMAT_PCAP,
};

/* One option, while it is read. */
typedef struct Setting {
    const SourceOption *option;
    FileTerms *terms;
    FormatOptions *options;
    Error *error;
} Setting;

typedef struct OptionRule {
    const char *name;
    bool (*read)(const Setting *setting);
    unsigned formats;
    Format implied; /* if no format is given */
} OptionRule;

/* A list of these ends in one without a name. */
typedef struct Word {
    const char *name;
    int meaning;
} Word;

/* The first name of each is the one for messages. */
static const Word FORMATS[] = {
    {"csv", FORMAT_CSV},
    {"tsv", FORMAT_CSV},
    {"jsonl", FORMAT_JSON_LINES},
    {"ndjson", FORMAT_JSON_LINES},
    {"json", FORMAT_JSON},
    {"lines", FORMAT_LINES},
    {"access_log", FORMAT_ACCESS_LOG},
    {"debezium", FORMAT_DEBEZIUM},
    {"pcap", FORMAT_PCAP},
    {"pcapng", FORMAT_PCAP},
    {NULL},
};

static bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

static bool refuse_value(const Setting *setting, const char *hint)
{
    const SourceOption *option = setting->option;
    error_at(setting->error, option->place, SQLSTATE_INVALID_PARAMETER,
             "invalid value for option \"%s\": \"%s\"", option->name,
             excerpt_of(option->value, strlen(option->value)).text);
    return error_hint(setting->error, "%s", hint);
}

/* ---- Kinds of value ------------------------------------------------------------------------- */

/* Negative, with an error, if it is none of them. */
static int read_word(const Setting *setting, const Word *words, const char *hint)
{
    for (; words->name != NULL; words++) {
        if (is_word(setting->option->value, words->name)) {
            return words->meaning;
        }
    }
    refuse_value(setting, hint);
    return -1;
}

static bool read_choice(const Setting *setting, Choice *choice)
{
    const char *value = setting->option->value;
    int64_t truth;
    if (boolean_parse(value, strlen(value), &truth) != PARSE_OK) {
        return refuse_value(setting, "write true or false");
    }
    *choice = truth != 0 ? CHOICE_YES : CHOICE_NO;
    return true;
}

static bool read_policy(const Setting *setting, RowPolicy *policy)
{
    static const Word words[] = {{"skip", ROWS_SKIPPED}, {"keep", ROWS_KEPT}, {NULL}};
    int meaning = read_word(setting, words, "write 'skip' or 'keep'");
    *policy = meaning >= 0 ? (RowPolicy)meaning : *policy;
    return meaning >= 0;
}

static bool read_text(const Setting *setting, const char **text)
{
    const char *value = setting->option->value;
    *text = arena_copy_text(&setting->terms->arena, value, strlen(value));
    return *text != NULL;
}

/* ---- The options ---------------------------------------------------------------------------- */

static bool read_format(const Setting *setting)
{
    int format = read_word(setting, FORMATS,
                           "the formats are 'csv', 'tsv', 'jsonl', 'json', 'lines', 'access_log', "
                           "'debezium' and 'pcap'");
    setting->options->format = format >= 0 ? (Format)format : FORMAT_DETECT;
    if (is_word(setting->option->value, "tsv") && setting->options->separator == '\0') {
        setting->options->separator = '\t';
    }
    return format >= 0;
}

static bool read_separator(const Setting *setting)
{
    const char *text = setting->option->value;
    if (strcmp(text, "\\t") == 0 || is_word(text, "tab")) {
        text = "\t";
    }
    if (strlen(text) != 1 || (unsigned char)text[0] > 127 ||
        strchr("\"\r\n0123456789", text[0]) != NULL) {
        return refuse_value(setting,
                            "give one ASCII character other than a digit, a double quote or a line "
                            "ending; '\\t' is a tab");
    }
    setting->options->separator = text[0];
    return true;
}

static bool read_header(const Setting *setting)
{
    return read_choice(setting, &setting->options->header);
}

static bool read_units(const Setting *setting)
{
    return read_choice(setting, &setting->options->units);
}

static bool read_trim(const Setting *setting)
{
    return read_choice(setting, &setting->options->trim);
}

static bool read_common_nulls(const Setting *setting)
{
    return read_choice(setting, &setting->options->common_nulls);
}

static bool read_follow(const Setting *setting)
{
    Choice choice = CHOICE_NO;
    bool is_read = read_choice(setting, &choice);
    setting->terms->follows = choice == CHOICE_YES;
    return is_read;
}

static bool read_empty_rows(const Setting *setting)
{
    return read_policy(setting, &setting->options->empty_rows);
}

static bool read_totals(const Setting *setting)
{
    return read_policy(setting, &setting->options->totals);
}

static bool read_null(const Setting *setting)
{
    return read_text(setting, &setting->options->null_text);
}

static bool read_root(const Setting *setting)
{
    return read_text(setting, &setting->options->root);
}

static bool read_encoding(const Setting *setting)
{
    return encoding_is_known(setting->option->value)
               ? read_text(setting, &setting->options->encoding)
               : refuse_value(setting, "give a name that iconv -l lists, such as 'windows-1252'");
}

static bool read_skip(const Setting *setting)
{
    const char *value = setting->option->value;
    int64_t count;
    if (integer_parse(value, strlen(value), &count) != PARSE_OK || count < 0 ||
        count > MOST_SKIPPED_LINES) {
        return refuse_value(setting, "give a number of lines, up to 1000000");
    }
    setting->options->has_skip = true;
    setting->options->skip_lines = (size_t)count;
    return true;
}

static bool read_decimal(const Setting *setting)
{
    static const Word words[] = {{".", DECIMAL_POINT},
                                 {"point", DECIMAL_POINT},
                                 {",", DECIMAL_COMMA},
                                 {"comma", DECIMAL_COMMA},
                                 {NULL}};
    int mark = read_word(setting, words, "write '.' or ','");
    setting->options->notation.decimal = mark >= 0 ? (DecimalMark)mark : DECIMAL_UNKNOWN;
    return mark >= 0;
}

static bool read_date_order(const Setting *setting)
{
    static const Word words[] = {
        {"dmy", ORDER_DAY_FIRST}, {"mdy", ORDER_MONTH_FIRST}, {"ymd", ORDER_YEAR_FIRST}, {NULL}};
    int order = read_word(setting, words, "write 'dmy', 'mdy' or 'ymd'");
    setting->options->notation.date_order = order >= 0 ? (DateOrder)order : ORDER_UNKNOWN;
    return order >= 0;
}

static bool read_regex(const Setting *setting)
{
    line_pattern_release(setting->options->pattern);
    setting->options->pattern =
        line_pattern_compile(setting->option->value, &setting->terms->arena, setting->error);
    return setting->options->pattern != NULL ||
           error_locate(setting->error, setting->option->place);
}

static const OptionRule RULES[] = {
    {"format", read_format, FOR_ANY, FORMAT_DETECT},
    {"follow", read_follow, FOR_ANY, FORMAT_DETECT},
    {"encoding", read_encoding, FOR_TEXT, FORMAT_DETECT},
    {"null", read_null, FOR_VALUES, FORMAT_DETECT},
    {"common_nulls", read_common_nulls, FOR_VALUES, FORMAT_DETECT},
    {"date_order", read_date_order, FOR_VALUES, FORMAT_DETECT},
    {"decimal", read_decimal, FOR_COLUMNS, FORMAT_DETECT},
    {"skip", read_skip, FOR_LINES, FORMAT_DETECT},
    {"delimiter", read_separator, FOR_CSV, FORMAT_CSV},
    {"separator", read_separator, FOR_CSV, FORMAT_CSV},
    {"header", read_header, FOR_CSV, FORMAT_DETECT},
    {"units", read_units, FOR_CSV, FORMAT_DETECT},
    {"trim", read_trim, FOR_CSV, FORMAT_DETECT},
    {"empty_rows", read_empty_rows, FOR_CSV, FORMAT_DETECT},
    {"totals", read_totals, FOR_CSV, FORMAT_DETECT},
    {"root", read_root, 1 << FORMAT_JSON, FORMAT_JSON},
    {"regex", read_regex, 1 << FORMAT_LINES, FORMAT_LINES},
    {"pattern", read_regex, 1 << FORMAT_LINES, FORMAT_LINES},
};

/* ---- The whole ------------------------------------------------------------------------------ */

static const OptionRule *find_rule(const SourceOption *option, Error *error)
{
    NameList names = {0};
    for (size_t i = 0; i < sizeof RULES / sizeof *RULES; i++) {
        if (is_word(option->name, RULES[i].name)) {
            return &RULES[i];
        }
        if (i == 0 || RULES[i].read != RULES[i - 1].read) {
            name_list_add(&names, RULES[i].name);
        }
    }
    error_at(error, option->place, SQLSTATE_INVALID_PARAMETER, "a file has no option \"%s\"",
             excerpt_of(option->name, strlen(option->name)).text);
    error_hint(error, "its options are %s", names.text);
    return NULL;
}

static bool check_format(const SourceOption *option, FormatOptions *options, Error *error)
{
    const OptionRule *rule = find_rule(option, error);
    options->format = options->format == FORMAT_DETECT ? rule->implied : options->format;
    if (options->format == FORMAT_DETECT || (rule->formats >> options->format & 1) != 0) {
        return true;
    }
    const Word *format = FORMATS;
    while (format->meaning != (int)options->format) {
        format++;
    }
    return error_at(error, option->place, SQLSTATE_INVALID_PARAMETER,
                    "option \"%s\" does not go with the format %s", rule->name, format->name);
}

bool file_options_read(const SourceOption *given, size_t count, FileTerms *terms, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        const OptionRule *rule = find_rule(&given[i], error);
        if (rule == NULL || !rule->read(&(Setting){&given[i], terms, &terms->options, error})) {
            return false;
        }
    }

    /* The first round may find the format only at its end. */
    for (size_t i = 0; i < 2 * count; i++) {
        if (!check_format(&given[i % count], &terms->options, error)) {
            return false;
        }
    }
    return true;
}
