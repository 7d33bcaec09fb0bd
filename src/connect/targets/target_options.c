#include "connect/targets/target_options.h"

#include <strings.h>

#include "connect/file_options.h"
#include "data/integer_text.h"
#include "sql/parser.h"

typedef enum OptionKind {
    OPTION_FORMAT,
    OPTION_DELIMITER,
    OPTION_HEADER,
    OPTION_APPEND,       /* from here on, only for files */
    OPTION_PARTITION_BY, /* from here on, they make several files */
    OPTION_ROLL,
    OPTION_ROLL_ROWS,
    OPTION_ROLL_SIZE,
    OPTION_UNKNOWN,
} OptionKind;

static const char *const OPTION_NAMES[OPTION_UNKNOWN] = {
    "format", "delimiter", "header", "append", "partition_by", "roll", "roll_rows", "roll_size",
};

static const char *const COMPRESSED_EXTENSIONS[] = {"gz", "zst", "bz2", "xz", "lz4", "zip", NULL};
static const char *const FOREIGN_EXTENSIONS[] = {"json", "parquet", "arrow",  "avro", "orc",
                                                 "xlsx", "pcap",    "pcapng", NULL};

typedef struct OptionReader {
    TargetOptions *options;
    const AstOption *given[OPTION_UNKNOWN];
    TimeKind clock;
    Arena *arena;
    Error *error;
} OptionReader;

static bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

static bool is_among(const char *text, const char *const *words)
{
    while (*words != NULL && !is_word(text, *words)) {
        words++;
    }
    return *words != NULL;
}

static OptionKind kind_of(const AstOption *option)
{
    if (is_word(option->name.text, "separator")) {
        return OPTION_DELIMITER;
    }
    OptionKind kind = 0;
    while (kind < OPTION_UNKNOWN && !is_word(option->name.text, OPTION_NAMES[kind])) {
        kind++;
    }
    return kind;
}

bool target_options_split_files(const AstTarget *ast)
{
    for (size_t i = 0; i < ast->option_count; i++) {
        if (kind_of(&ast->options[i]) >= OPTION_PARTITION_BY) {
            return true;
        }
    }
    return false;
}

static bool refuse_unknown(const AstOption *option, bool is_file, Error *error)
{
    NameList known = {0};
    for (OptionKind kind = 0; kind < (is_file ? OPTION_UNKNOWN : OPTION_APPEND); kind++) {
        name_list_add(&known, OPTION_NAMES[kind]);
    }
    error_at(error, option->name.place, SQLSTATE_INVALID_PARAMETER, "%s has no option \"%s\"",
             is_file ? "a file that is written" : "stdout", option->name.text);
    return error_hint(error, "its options are %s", known.text);
}

static bool collect(OptionReader *reader, const AstTarget *ast, bool is_file)
{
    for (size_t i = 0; i < ast->option_count; i++) {
        const AstOption *option = &ast->options[i];
        OptionKind kind = kind_of(option);
        if (kind >= (is_file ? OPTION_UNKNOWN : OPTION_APPEND)) {
            return refuse_unknown(option, is_file, reader->error);
        }
        if (reader->given[kind] != NULL) {
            error_at(reader->error, option->name.place, SQLSTATE_INVALID_PARAMETER,
                     "option \"%s\" is given twice", OPTION_NAMES[kind]);
            return error_hint(reader->error, "remove one of them");
        }
        reader->given[kind] = option;
    }
    return true;
}

static bool refuse_value(const AstOption *option, const char *hint, Error *error)
{
    const char *value = option->value.text;
    error_at(error, option->value.place, SQLSTATE_INVALID_PARAMETER,
             "invalid value for option \"%s\": \"%s\"", option->name.text,
             excerpt_of(value, strlen(value)).text);
    return error_hint(error, "%s", hint);
}

/* ---- The text ------------------------------------------------------------------------------- */

static bool set_format(TextStyle *style, const char *name)
{
    if (is_word(name, "jsonl") || is_word(name, "ndjson")) {
        style->format = WEIR_JSON_LINES;
    } else if (is_word(name, "tsv")) {
        style->separator = '\t';
    } else {
        return is_word(name, "csv");
    }
    return true;
}

static bool read_extension(const OptionReader *reader, AstName name)
{
    const char *dot = strrchr(name.text, '.');
    const char *extension = dot != NULL ? dot + 1 : "";
    if (is_among(extension, COMPRESSED_EXTENSIONS)) {
        error_at(reader->error, name.place, SQLSTATE_NOT_SUPPORTED,
                 "writing compressed files (.%s) is not supported", extension);
        return error_hint(reader->error, "write a plain file, or send the rows to stdout and pipe "
                                         "them through a compressor");
    }
    if (reader->given[OPTION_FORMAT] != NULL) {
        return true;
    }
    if (is_among(extension, FOREIGN_EXTENSIONS)) {
        error_at(reader->error, name.place, SQLSTATE_NOT_SUPPORTED,
                 "writing .%s files is not supported", extension);
        return error_hint(reader->error, "end the name in .csv, .tsv or .jsonl, or keep it and add "
                                         "WITH (format = 'jsonl')");
    }
    set_format(&reader->options->style, extension);
    return true;
}

/* `delimiter` and `header` are spelled as a source's are. */
static bool read_csv_option(const OptionReader *reader, const AstOption *option)
{
    if (option == NULL) {
        return true;
    }
    TextStyle *style = &reader->options->style;
    if (style->format != WEIR_CSV) {
        error_at(reader->error, option->name.place, SQLSTATE_INVALID_PARAMETER,
                 "option \"%s\" is for CSV, not for JSON Lines", option->name.text);
        return error_hint(reader->error, "remove it, or write format = 'csv'");
    }
    SourceOption given = {option->name.text, option->value.text, option->value.place};
    FileTerms read = {0};
    if (!file_options_read(&given, 1, &read, reader->error)) {
        return false;
    }
    if (read.options.separator != '\0') {
        style->separator = read.options.separator;
    }
    style->has_header &= read.options.header != CHOICE_NO;
    return true;
}

static bool read_style(const OptionReader *reader, const AstTarget *ast, bool is_file)
{
    TextStyle *style = &reader->options->style;
    *style = (TextStyle){is_file || ast->option_count > 0, WEIR_CSV, ',', true};
    if (is_file && !read_extension(reader, ast->name)) {
        return false;
    }
    const AstOption *format = reader->given[OPTION_FORMAT];
    if (format != NULL && !set_format(style, format->value.text)) {
        return refuse_value(format, "the formats are 'csv', 'tsv' and 'jsonl'", reader->error);
    }
    return read_csv_option(reader, reader->given[OPTION_DELIMITER]) &&
           read_csv_option(reader, reader->given[OPTION_HEADER]);
}

/* ---- The files ------------------------------------------------------------------------------ */

static bool read_append(const OptionReader *reader, const AstOption *option)
{
    int64_t appends;
    if (boolean_parse(option->value.text, strlen(option->value.text), &appends) != PARSE_OK) {
        return refuse_value(option, "write true or false", reader->error);
    }
    reader->options->appends = appends != 0;
    return true;
}

static bool read_roll(const OptionReader *reader, const AstOption *option)
{
    AstDuration duration;
    Error cause = {0};
    bool is_parsed = sql_parse_duration(option->value.text, reader->arena, &duration, &cause);
    if (!is_parsed && !error_is_set(&cause)) {
        return false;
    }
    if (!is_parsed || duration.kind == AST_DURATION_UNBOUNDED || duration.amount <= 0) {
        return refuse_value(option,
                            "write a length above zero and in days at most, such as '1 hour'; on "
                            "integer time, a number of ticks",
                            reader->error);
    }
    duration.place = option->value.place;
    return duration_in_ticks(duration, reader->clock, &reader->options->roll_ticks, reader->error);
}

static bool read_roll_rows(const OptionReader *reader, const AstOption *option)
{
    int64_t rows;
    if (integer_parse(option->value.text, strlen(option->value.text), &rows) != PARSE_OK ||
        rows < 1) {
        return refuse_value(option, "write a whole number above zero", reader->error);
    }
    reader->options->roll_rows = (size_t)rows;
    return true;
}

static bool read_roll_size(const OptionReader *reader, const AstOption *option)
{
    return settings_parse_size(option->value.text, &reader->options->roll_bytes) ||
           refuse_value(option, "write a size such as '64MB'", reader->error);
}

bool target_options_read(TargetOptions *options, const TargetRequest *request, bool is_file,
                         Arena *arena, Error *error)
{
    static bool (*const read[OPTION_UNKNOWN])(const OptionReader *, const AstOption *) = {
        [OPTION_APPEND] = read_append,
        [OPTION_ROLL] = read_roll,
        [OPTION_ROLL_ROWS] = read_roll_rows,
        [OPTION_ROLL_SIZE] = read_roll_size,
    };
    *options = (TargetOptions){0};
    OptionReader reader = {options, .clock = request->shape->clock, arena, error};
    if (!collect(&reader, request->ast, is_file) || !read_style(&reader, request->ast, is_file)) {
        return false;
    }
    for (OptionKind kind = 0; kind < OPTION_UNKNOWN; kind++) {
        if (read[kind] != NULL && reader.given[kind] != NULL &&
            !read[kind](&reader, reader.given[kind])) {
            return false;
        }
    }
    return true;
}

/* ---- Partitions ----------------------------------------------------------------------------- */

/* The next name of a list, without its quotes. Moves `*list` to the comma or the end after it. */
static Name take_name(const char **list)
{
    const char *start = *list + strspn(*list, " ");
    const char *quote = *start == '"' ? strchr(start + 1, '"') : NULL;
    if (quote != NULL) {
        *list = quote + 1 + strspn(quote + 1, " ");
        return (Name){start + 1, (size_t)(quote - start - 1), 0};
    }
    size_t length = strcspn(start, ",");
    *list = start + length;
    while (length > 0 && start[length - 1] == ' ') {
        length--;
    }
    return (Name){start, length, 0};
}

static bool refuse_column(const AstOption *option, Name name, const weir_result *result,
                          Error *error)
{
    NameList columns = {0};
    for (size_t i = 0; i < result->column_count; i++) {
        name_list_add(&columns, result->names[i]);
    }
    error_at(error, option->value.place, SQLSTATE_UNDEFINED_COLUMN,
             "there is no column \"%s\" to partition by", excerpt_of(name.bytes, name.length).text);
    return error_hint(error, "the columns are %s", columns.text);
}

static bool read_partitions(TargetOptions *options, const AstOption *option,
                            const weir_result *result, Arena *arena, Error *error)
{
    NameTable columns = {0};
    for (size_t i = 0; i < result->column_count; i++) {
        const char *name = result->names[i];
        if (!name_table_add(&columns, (Name){name, strlen(name), i}, arena)) {
            return false;
        }
    }
    const char *list = option->value.text;
    do {
        Name name = take_name(&list);
        NameMatch match = name_table_find(&columns, name.bytes, name.length);
        if (!match.is_found) {
            return refuse_column(option, name, result, error);
        }
        bool is_valid = *list == ',' || *list == '\0';
        for (size_t i = 0; i < options->partition_count; i++) {
            is_valid &= options->partition_columns[i] != match.index;
        }
        if (!is_valid) {
            return refuse_value(option, "name each column once, with commas between them", error);
        }
        if (!arena_append(arena, &options->partition_columns, &options->partition_count,
                          &match.index, sizeof match.index)) {
            return false;
        }
    } while (*list++ == ',');
    return true;
}

bool target_options_find_partitions(TargetOptions *options, const AstTarget *ast,
                                    const weir_result *result, Arena *arena, Error *error)
{
    for (size_t i = 0; i < ast->option_count; i++) {
        if (kind_of(&ast->options[i]) == OPTION_PARTITION_BY) {
            return read_partitions(options, &ast->options[i], result, arena, error);
        }
    }
    return true;
}

const char *target_options_difference(const TargetOptions *left, const TargetOptions *right)
{
    size_t count = left->partition_count;
    const bool differs[OPTION_UNKNOWN] = {
        [OPTION_FORMAT] = left->style.has_format != right->style.has_format ||
                          left->style.format != right->style.format,
        [OPTION_DELIMITER] = left->style.separator != right->style.separator,
        [OPTION_HEADER] = left->style.has_header != right->style.has_header,
        [OPTION_APPEND] = left->appends != right->appends,
        [OPTION_PARTITION_BY] =
            count != right->partition_count ||
            (count > 0 && memcmp(left->partition_columns, right->partition_columns,
                                 count * sizeof(size_t)) != 0),
        [OPTION_ROLL] = left->roll_ticks != right->roll_ticks,
        [OPTION_ROLL_ROWS] = left->roll_rows != right->roll_rows,
        [OPTION_ROLL_SIZE] = left->roll_bytes != right->roll_bytes,
    };
    for (OptionKind kind = 0; kind < OPTION_UNKNOWN; kind++) {
        if (differs[kind]) {
            return OPTION_NAMES[kind];
        }
    }
    return NULL;
}
