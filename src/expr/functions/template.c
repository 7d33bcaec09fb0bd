#include "expr/functions/template.h"

#include "data/utf8.h"

enum {
    LOWER_CASE_BIT = 0x20,
};

bool template_open(Text source, Arena *arena, Scanner *scanner, Error *error)
{
    if (source.length > TEMPLATE_MAX_BYTES) {
        error_set(error, SQLSTATE_LIMIT_EXCEEDED, "a template can have at most %d bytes",
                  TEMPLATE_MAX_BYTES);
        return error_hint(error, "join long text to the result with ||");
    }
    const char *copy = arena_copy(arena, source.bytes, source.length);
    if (copy == NULL) {
        return false;
    }
    *scanner = (Scanner){copy, copy + source.length};
    return true;
}

bool template_accept(Scanner *scanner, const char *keyword)
{
    if (scanner_accept_text(scanner, keyword)) {
        return true;
    }
    Scanner rest = *scanner;
    for (; *keyword != '\0'; keyword++) {
        bool is_letter = *keyword >= 'A' && *keyword <= 'Z';
        if (!scanner_accept(&rest, (char)(is_letter ? *keyword | LOWER_CASE_BIT : *keyword))) {
            return false;
        }
    }
    *scanner = rest;
    return true;
}

Text template_read_literal(Scanner *scanner, bool *is_quoted)
{
    if (scanner_accept(scanner, '"')) {
        *is_quoted = !*is_quoted;
        return (Text){"", 0};
    }
    if (scanner_remaining(scanner) > 1 && (*is_quoted || scanner->next[1] == '"')) {
        scanner_accept(scanner, '\\');
    }
    Text character = {scanner->next, utf8_width(*scanner->next)};
    scanner->next += character.length;
    return character;
}

void template_skip_character(Scanner *scanner)
{
    scanner->next += scanner_is_done(scanner) ? 0 : utf8_width(*scanner->next);
}

const char *ordinal_suffix(Text digits, bool is_upper)
{
    static const char *const SUFFIXES[][2] = {
        {"th", "TH"}, {"st", "ST"}, {"nd", "ND"}, {"rd", "RD"}};
    int last = digits.bytes[digits.length - 1] - '0';
    bool is_teen = digits.length > 1 && digits.bytes[digits.length - 2] == '1';
    return SUFFIXES[is_teen || last < 0 || last > 3 ? 0 : last][is_upper];
}

char *roman_write(char *text, int64_t number, bool is_upper)
{
    /* Each digit in terms of the letters for one, five and ten of its place. */
    static const char *const SHAPES[] = {"",  "0",  "00",  "000",  "01",
                                         "1", "10", "100", "1000", "02"};
    const char *letters = is_upper ? "IVXLCDM" : "ivxlcdm";
    for (int place = 3; place >= 0; place--) {
        const char *shape = SHAPES[(uint64_t)number / DIGIT_POWERS[place] % 10];
        for (; *shape != '\0'; shape++) {
            *text++ = letters[2 * place + *shape - '0'];
        }
    }
    return text;
}
