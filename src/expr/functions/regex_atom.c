#include "expr/functions/regex_atom.h"

#include <ctype.h>

#include "data/utf8.h"

#define WORD_START "\\b(?=\\w)"
#define WORD_END "\\b(?<=\\w)"

enum {
    LAST_CODE_POINT = 0x10FFFF,
    NOT_A_CHARACTER = -1, /* an item in brackets that is a whole class */
};

typedef struct Spelling {
    const char *written;
    const char *translated;
} Spelling;

static const Spelling CONSTRAINTS[] = {
    {"A", "\\A"}, {"Z", "\\z"}, {"m", WORD_START}, {"M", WORD_END}, {"y", "\\b"}, {"Y", "\\B"}, {0},
};

static const Spelling BRACKETED_CONSTRAINTS[] = {
    {"[:<:]]", WORD_START},
    {"[:>:]]", WORD_END},
    {0},
};

/* As they are written inside brackets. Only ASCII has digits. */
static const Spelling CLASS_ESCAPES[] = {
    {"d", "0-9"}, {"D", "\\x00-/:-\\x{10ffff}"},
    {"s", "\\s"}, {"S", "\\S"},
    {"w", "\\w"}, {"W", "\\W"},
    {0},
};

static const Spelling CLASSES[] = {
    {"alnum:]", "[:alnum:]"}, {"alpha:]", "[:alpha:]"},  {"ascii:]", "\\x00-\\x7f"},
    {"blank:]", " \\t"},      {"cntrl:]", "[:cntrl:]"},  {"digit:]", "0-9"},
    {"graph:]", "[:graph:]"}, {"lower:]", "[:lower:]"},  {"print:]", "[:print:]"},
    {"punct:]", "[:punct:]"}, {"space:]", "[:space:]"},  {"upper:]", "[:upper:]"},
    {"word:]", "\\w"},        {"xdigit:]", "0-9A-Fa-f"}, {0},
};

static const Spelling CASELESS_CLASSES[] = {
    {"lower:]", "[:alpha:]"},
    {"upper:]", "[:alpha:]"},
    {0},
};

bool regex_refuse(RegexReader *reader, const char *reason)
{
    error_set(reader->error, SQLSTATE_INVALID_REGEX, "invalid regular expression: %s", reason);
    return error_hint(reader->error, "a backslash makes any of ( ) [ ] { } * + ? . | ^ $ \\ plain");
}

static bool translate_one_of(RegexReader *reader, const Spelling *spellings)
{
    for (; spellings->written != NULL; spellings++) {
        if (scanner_accept_text(&reader->scanner, spellings->written)) {
            buffer_append_text(reader->output, spellings->translated);
            return true;
        }
    }
    return false;
}

static int32_t read_character(Scanner *scanner)
{
    int32_t code = utf8_decode(scanner->next);
    scanner->next += utf8_width(*scanner->next);
    return code;
}

static void write_character(RegexReader *reader, int32_t code)
{
    if (code < 0x80 && isalpha(code)) {
        buffer_append_byte(reader->output, (char)code);
    } else {
        buffer_format(reader->output, "\\x{%x}", (unsigned)code);
    }
}

void regex_read_literal(RegexReader *reader)
{
    write_character(reader, read_character(&reader->scanner));
}

static bool read_code(RegexReader *reader, int base, size_t least, size_t most, int32_t *code)
{
    Scanner *scanner = &reader->scanner;
    size_t count = 0;
    for (*code = 0; count < most && *code <= LAST_CODE_POINT; count++) {
        int byte = tolower((uint8_t)scanner_peek(scanner));
        int digit = isdigit(byte) ? byte - '0' : byte - 'a' + 10;
        if (!isxdigit(byte) || digit >= base || (base == 8 && *code > 037)) {
            break;
        }
        *code = *code * base + digit;
        scanner->next++;
    }
    return (count >= least && *code <= LAST_CODE_POINT) ||
           regex_refuse(reader, "invalid escape \\ sequence");
}

static bool read_escaped_character(RegexReader *reader, int32_t *code)
{
    static const char LETTERS[] = "abBefnrtv";
    static const char MEANINGS[] = "\a\b\\\033\f\n\r\t\v";
    Scanner *scanner = &reader->scanner;
    if (scanner_is_done(scanner) || is_digit(*scanner->next)) {
        return read_code(reader, 8, 1, 3, code);
    }
    *code = read_character(scanner);
    if (*code >= 0x80 || !isalpha(*code)) {
        return true;
    }
    const char *letter = strchr(LETTERS, *code);
    if (letter != NULL) {
        *code = (uint8_t)MEANINGS[letter - LETTERS];
        return true;
    }
    if (*code == 'c' && !scanner_is_done(scanner)) {
        *code = read_character(scanner) & 0x1F;
        return true;
    }
    if (*code == 'u' || *code == 'U') {
        size_t count = *code == 'u' ? 4 : 8;
        return read_code(reader, 16, count, count, code);
    }
    return *code == 'x' ? read_code(reader, 16, 1, SIZE_MAX, code)
                        : regex_refuse(reader, "invalid escape \\ sequence");
}

/* Several digits are an octal code, unless there have been that many groups. */
static bool read_back_reference(RegexReader *reader, uint64_t *group)
{
    Scanner rest = reader->scanner;
    size_t digit_count = scanner_peek(&rest) == '0' ? 0 : scanner_read_number(&rest, group);
    if (digit_count == 0 || (digit_count > 1 && *group > reader->group_count)) {
        return false;
    }
    reader->scanner = rest;
    return true;
}

bool regex_read_escape(RegexReader *reader, bool *is_constraint)
{
    *is_constraint = translate_one_of(reader, CONSTRAINTS);
    if (*is_constraint) {
        return true;
    }
    char next = scanner_peek(&reader->scanner);
    if (next != '\0' && strchr("dDsSwW", next) != NULL) {
        reader->scanner.next++;
        if (tolower(next) == 'd') {
            buffer_append_text(reader->output, next == 'd' ? "[0-9]" : "[^0-9]");
        } else {
            buffer_format(reader->output, "\\%c", next);
        }
        return true;
    }
    uint64_t group;
    if (read_back_reference(reader, &group)) {
        reader->translation->has_back_reference = true;
        buffer_format(reader->output, "\\g{%u}", (unsigned)group);
        return (group <= reader->group_count && reader->lookaround_depth == 0) ||
               regex_refuse(reader, "invalid backreference number");
    }
    int32_t code;
    if (!read_escaped_character(reader, &code)) {
        return false;
    }
    write_character(reader, code);
    return true;
}

/* [.a.] and [=a=] are just the character. */
static bool read_collating_element(RegexReader *reader, const char *close, int32_t *code)
{
    if (!scanner_is_done(&reader->scanner)) {
        *code = read_character(&reader->scanner);
        if (scanner_accept_text(&reader->scanner, close)) {
            return true;
        }
    }
    error_set(reader->error, SQLSTATE_NOT_SUPPORTED,
              "named characters in a regular expression are not supported");
    return error_hint(reader->error, "write the character itself");
}

/* Writes a class, but only reads a character. */
static bool read_item(RegexReader *reader, int32_t *code)
{
    Scanner *scanner = &reader->scanner;
    *code = NOT_A_CHARACTER;
    if (scanner_is_done(scanner)) {
        return regex_refuse(reader, "brackets [] not balanced");
    }
    if (scanner_accept_text(scanner, "[:")) {
        bool ignores_case = reader->translation->flags.ignores_case;
        return (ignores_case && translate_one_of(reader, CASELESS_CLASSES)) ||
               translate_one_of(reader, CLASSES) || regex_refuse(reader, "invalid character class");
    }
    if (scanner_accept_text(scanner, "[.")) {
        return read_collating_element(reader, ".]", code);
    }
    if (scanner_accept_text(scanner, "[=")) {
        return read_collating_element(reader, "=]", code);
    }
    if (scanner_accept(scanner, '\\')) {
        return translate_one_of(reader, CLASS_ESCAPES) || read_escaped_character(reader, code);
    }
    *code = read_character(scanner);
    return true;
}

static bool is_at_range(const Scanner *scanner)
{
    return scanner_remaining(scanner) > 1 && scanner->next[0] == '-' && scanner->next[1] != ']';
}

static bool read_range(RegexReader *reader)
{
    int32_t first;
    if (!read_item(reader, &first)) {
        return false;
    }
    if (first != NOT_A_CHARACTER) {
        write_character(reader, first);
    }
    if (!is_at_range(&reader->scanner)) {
        return true;
    }
    reader->scanner.next++;
    int32_t last;
    if (!read_item(reader, &last)) {
        return false;
    }
    if (first == NOT_A_CHARACTER || last < first || is_at_range(&reader->scanner)) {
        return regex_refuse(reader, "invalid character range");
    }
    buffer_append_byte(reader->output, '-');
    write_character(reader, last);
    return true;
}

bool regex_read_bracket(RegexReader *reader, bool *is_constraint)
{
    *is_constraint = translate_one_of(reader, BRACKETED_CONSTRAINTS);
    if (*is_constraint) {
        return true;
    }
    buffer_append_byte(reader->output, '[');
    if (scanner_accept(&reader->scanner, '^')) {
        buffer_append_text(reader->output,
                           reader->translation->flags.stops_at_newline ? "^\\n" : "^");
    }
    do {
        if (!read_range(reader)) {
            return false;
        }
    } while (!scanner_accept(&reader->scanner, ']'));
    buffer_append_byte(reader->output, ']');
    return true;
}
