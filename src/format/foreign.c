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

static const Signature SIGNATURES[] = {
    {"\xFD\x37zXZ", 5, {"compressed with xz", "xzcat"}},
    {"BZh91AY&SY", 10, {"compressed with bzip2", "bzcat"}},
    {"\x04\x22\x4D\x18", 4, {"compressed with LZ4", "lz4cat"}},
    {"PK\x03\x04", 4, {"a zip archive or a spreadsheet", NULL}},
    {"\xD0\xCF\x11\xE0", 4, {"a spreadsheet", NULL}},
    {"PAR1\x15", 5, {"a Parquet file", NULL}},
    {"<?xml", 5, {"XML", NULL}},
};

static const Foreign BINARY = {"binary data", NULL};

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

bool refuse_foreign_signature(const Head *head, Error *error)
{
    const Foreign *foreign = judge_by_signature(head);
    return foreign == NULL || refuse(head->file, foreign, error);
}

bool refuse_binary(const Head *head, Error *error)
{
    size_t length = head->length < BYTES_TO_JUDGE ? head->length : BYTES_TO_JUDGE;
    const char *line_feed = memchr(head->bytes, '\n', length);
    size_t line_length = line_feed == NULL ? length : (size_t)(line_feed - head->bytes);
    return memchr(head->bytes, '\0', line_length) == NULL || refuse(head->file, &BINARY, error);
}
