#include "format/foreign.h"

enum {
    BYTES_TO_JUDGE = 64 << 10,
};

/* `command` reads the file on its standard input, and writes something that can be read. */
typedef struct Foreign {
    const char *description;
    const char *command;
} Foreign;

typedef struct Signature {
    const char *bytes;
    size_t length;
    Foreign foreign;
} Signature;

/* The first that matches counts: UTF-32's mark starts with UTF-16's. */
static const Signature SIGNATURES[] = {
    {"\x1F\x8B", 2, {"compressed with gzip", "zcat"}},
    {"\x28\xB5\x2F\xFD", 4, {"compressed with zstd", "zstdcat"}},
    {"\xFD\x37zXZ", 5, {"compressed with xz", "xzcat"}},
    {"BZh91AY&SY", 10, {"compressed with bzip2", "bzcat"}},
    {"\x04\x22\x4D\x18", 4, {"compressed with LZ4", "lz4cat"}},
    {"\xFF\xFE\0\0", 4, {"encoded in UTF-32", "iconv -f UTF-32 -t UTF-8"}},
    {"\0\0\xFE\xFF", 4, {"encoded in UTF-32", "iconv -f UTF-32 -t UTF-8"}},
    {"\xFF\xFE", 2, {"encoded in UTF-16", "iconv -f UTF-16 -t UTF-8"}},
    {"\xFE\xFF", 2, {"encoded in UTF-16", "iconv -f UTF-16 -t UTF-8"}},
    {"PK\x03\x04", 4, {"a zip archive or a spreadsheet", NULL}},
    {"\xD0\xCF\x11\xE0", 4, {"a spreadsheet", NULL}},
    {"PAR1\x15", 5, {"a Parquet file", NULL}},
    {"<?xml", 5, {"XML", NULL}},
};

static const Foreign UTF_16_LITTLE = {"encoded in UTF-16", "iconv -f UTF-16LE -t UTF-8"};
static const Foreign UTF_16_BIG = {"encoded in UTF-16", "iconv -f UTF-16BE -t UTF-8"};
static const Foreign BINARY = {"binary data", NULL};
static const Foreign BARE_RETURNS = {"text whose lines end in a carriage return alone",
                                     "tr '\\r' '\\n'"};
static const Foreign JSON_ARRAY = {"a JSON array", "jq -c '.[]'"};
static const Foreign INDENTED_JSON = {"JSON with records spread over several lines", "jq -c ."};
static const Foreign ACCESS_LOG = {"a web server's access log", NULL};

static bool refuse(const char *file, const Foreign *foreign, Error *error)
{
    error_set(error, SQLSTATE_NOT_SUPPORTED, "\"%s\" is %s, which is not supported", file,
              foreign->description);
    if (foreign->command == NULL) {
        return error_hint(error, "convert it to CSV or JSON Lines");
    }
    return error_hint(error, "convert it on the way in: %s < FILE | weir 'SELECT ... FROM stdin'",
                      foreign->command);
}

static const Foreign *judge_by_signature(const Head *head)
{
    for (size_t i = 0; i < sizeof SIGNATURES / sizeof *SIGNATURES; i++) {
        const Signature *signature = &SIGNATURES[i];
        if (head->length >= signature->length &&
            memcmp(head->bytes, signature->bytes, signature->length) == 0) {
            return &signature->foreign;
        }
    }
    return NULL;
}

static const Foreign *judge_nuls(const Head *head)
{
    const char *bytes = head->bytes;
    if (head->length >= 4 && (bytes[0] == '\0') != (bytes[1] == '\0')) {
        if (bytes[1] == '\0' && bytes[3] == '\0') {
            return &UTF_16_LITTLE;
        }
        if (bytes[0] == '\0' && bytes[2] == '\0') {
            return &UTF_16_BIG;
        }
    }
    return &BINARY;
}

static bool has_bare_return(const char *line, size_t length)
{
    while (length > 0 && line[length - 1] == '\r') {
        length--;
    }
    return memchr(line, '\r', length) != NULL;
}

static const Foreign *judge_first_line(const Head *head)
{
    size_t length = head->length < BYTES_TO_JUDGE ? head->length : BYTES_TO_JUDGE;
    const char *line_feed = memchr(head->bytes, '\n', length);
    size_t line_length = line_feed == NULL ? length : (size_t)(line_feed - head->bytes);
    if (memchr(head->bytes, '\0', line_length) != NULL) {
        return judge_nuls(head);
    }

    /* Where other lines follow, a return within quotes is part of a value. */
    const char *quote = memchr(head->bytes, '"', line_length);
    bool has_more_lines = line_length + 1 < length;
    if (quote != NULL && has_more_lines) {
        line_length = (size_t)(quote - head->bytes);
    }
    return has_bare_return(head->bytes, line_length) ? &BARE_RETURNS : NULL;
}

bool refuse_foreign_signature(const Head *head, Error *error)
{
    const Foreign *foreign = judge_by_signature(head);
    return foreign == NULL || refuse(head->file, foreign, error);
}

bool refuse_foreign_bytes(const Head *head, Error *error)
{
    const Foreign *foreign = judge_by_signature(head);
    if (foreign == NULL) {
        foreign = judge_first_line(head);
    }
    return foreign == NULL || refuse(head->file, foreign, error);
}

/* Bracketed names, as in `[id],[name]`, are CSV. */
static bool is_json_array(const char *line, size_t length)
{
    if (line[0] != '[') {
        return false;
    }
    char next = line[1 + strspn(line + 1, " \t\r")];
    bool starts_number = is_digit(next) || next == '-';
    return strchr("{[]\"\n", next) != NULL || (starts_number && line[length - 1] == ']');
}

static bool is_indented_json(const char *line, size_t length)
{
    return line[0] == '{' && (line[length - 1] == '{' || line[length - 1] == '[');
}

/* host ident user [10/Oct/2000:13:55:36 -0700] "request" */
static bool is_access_log(const char *line, size_t length)
{
    const char *time = memchr(line, '[', length);
    if (time == NULL || length - (size_t)(time - line) < sizeof "[10/Oct/2000:13:55:36 -0700] ") {
        return false;
    }
    return time[3] == '/' && time[7] == '/' && time[12] == ':' && memcmp(time + 27, "] \"", 3) == 0;
}

bool refuse_foreign_text(const char *file, Lines lines, Error *error)
{
    size_t length = lines_next(lines, 0) - 1;
    while (byte_is_blank(lines.bytes[length - 1])) {
        length--;
    }
    if (is_json_array(lines.bytes, length)) {
        return refuse(file, &JSON_ARRAY, error);
    }
    if (is_indented_json(lines.bytes, length)) {
        return refuse(file, &INDENTED_JSON, error);
    }
    if (lines.bytes[0] != '{' && is_access_log(lines.bytes, length)) {
        return refuse(file, &ACCESS_LOG, error);
    }
    return true;
}
