/*
 * The structure of a pattern: flags, branches, groups and quantifiers.
 *
 * Every character is rewritten, so none of PCRE2's own extensions can be reached from SQL.
 */
#include "expr/functions/regex_syntax.h"

#include <ctype.h>

#include "data/utf8.h"
#include "expr/functions/regex_atom.h"

enum {
    MOST_REPEATS = 255,
};

typedef struct Quantifier {
    uint64_t least;
    uint64_t most; /* UINT64_MAX for no limit */
    Preference preference;
} Quantifier;

static bool read_branches(RegexReader *reader, Preference *preference);

static bool set_flag(RegexFlags *flags, char letter)
{
    switch (letter) {
    case 'c':
    case 'i':
        flags->ignores_case = letter == 'i';
        return true;
    case 't':
    case 'x':
        flags->is_expanded = letter == 'x';
        return true;
    case 'q':
        flags->is_literal = true;
        return true;
    case 'm':
    case 'n':
    case 'p':
    case 's':
    case 'w':
        flags->stops_at_newline = letter != 's' && letter != 'w';
        flags->anchors_at_lines = letter != 's' && letter != 'p';
        return true;
    default:
        return false;
    }
}

static bool refuse_flag(const char *letter, const char *code, Error *error)
{
    if (*letter == 'b' || *letter == 'e') {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "regular expression option \"%c\" is not supported", *letter);
        return error_hint(error, "write the pattern in the usual syntax");
    }
    error_set(error, code, "invalid regular expression option: \"%s\"",
              excerpt_of(letter, utf8_width(*letter)).text);
    return error_hint(error, "the options are c, g, i, m, n, p, q, s, t, w and x");
}

static bool read_flags(Text letters, RegexFlags *flags, Error *error)
{
    for (size_t i = 0; i < letters.length; i++) {
        flags->is_global |= letters.bytes[i] == 'g';
        if (letters.bytes[i] != 'g' && !set_flag(flags, letters.bytes[i])) {
            return refuse_flag(letters.bytes + i, SQLSTATE_INVALID_PARAMETER, error);
        }
    }
    return true;
}

/* A pattern may start with ***= or ***: and with flags such as (?i). */
static bool read_prefix(RegexReader *reader)
{
    Scanner *scanner = &reader->scanner;
    RegexFlags *flags = &reader->translation->flags;
    if (flags->is_literal || scanner_accept_text(scanner, "***=")) {
        flags->is_literal = true;
        return true;
    }
    scanner_accept_text(scanner, "***:");
    Scanner rest = *scanner;
    if (!scanner_accept_text(&rest, "(?") || !scanner_is_at_letter(&rest)) {
        return true;
    }
    for (*scanner = rest; scanner_is_at_letter(scanner); scanner->next++) {
        if (!set_flag(flags, *scanner->next)) {
            return refuse_flag(scanner->next, SQLSTATE_INVALID_REGEX, reader->error);
        }
    }
    return scanner_accept(scanner, ')') || regex_refuse(reader, "invalid embedded option");
}

static void skip_past(Scanner *scanner, char byte)
{
    const char *found = memchr(scanner->next, byte, scanner_remaining(scanner));
    scanner->next = found == NULL ? scanner->end : found + 1;
}

static void skip_comments(RegexReader *reader)
{
    Scanner *scanner = &reader->scanner;
    bool is_expanded = reader->translation->flags.is_expanded;
    for (;;) {
        if (scanner_accept_text(scanner, "(?#")) {
            skip_past(scanner, ')');
        } else if (is_expanded && scanner_accept(scanner, '#')) {
            skip_past(scanner, '\n');
        } else if (is_expanded && isspace((uint8_t)scanner_peek(scanner))) {
            scanner->next++;
        } else {
            return;
        }
    }
}

static bool is_at_quantifier(const Scanner *scanner)
{
    char next = scanner_peek(scanner);
    return next == '*' || next == '+' || next == '?' ||
           (next == '{' && scanner_remaining(scanner) > 1 && is_digit(scanner->next[1]));
}

static bool read_quantifier(RegexReader *reader, Quantifier *quantifier)
{
    Scanner *scanner = &reader->scanner;
    char first = *scanner->next++;
    *quantifier = (Quantifier){first == '+', first == '?' ? 1 : UINT64_MAX, PREFERS_LONGEST};
    if (first == '{') {
        scanner_read_number(scanner, &quantifier->least);
        uint64_t most = quantifier->least;
        if (!scanner_accept(scanner, ',')) {
            quantifier->preference = PREFERS_NEITHER;
            quantifier->most = most;
        } else if (is_digit(scanner_peek(scanner))) {
            scanner_read_number(scanner, &most);
            quantifier->most = most;
        }
        if (most > MOST_REPEATS || quantifier->least > most || !scanner_accept(scanner, '}')) {
            return regex_refuse(reader, "invalid repetition count(s)");
        }
    }
    if (scanner_accept(scanner, '?') && quantifier->preference != PREFERS_NEITHER) {
        quantifier->preference = PREFERS_SHORTEST;
    }
    return true;
}

/* In (?:a*){1,1}? the quantifier serves only to make the group take as little as it can. */
static void make_lazy(Buffer *output, size_t start)
{
    static const char OPENING[] = "(?U:";
    size_t length = output->length - start;
    buffer_append_text(output, OPENING);
    if (!output->failed) {
        memmove(output->bytes + start + strlen(OPENING), output->bytes + start, length);
        memcpy(output->bytes + start, OPENING, sizeof OPENING - 1);
    }
    buffer_append_byte(output, ')');
}

static void write_quantifier(Buffer *output, Quantifier quantifier)
{
    buffer_format(output, "{%u,", (unsigned)quantifier.least);
    if (quantifier.most != UINT64_MAX) {
        buffer_format(output, "%u", (unsigned)quantifier.most);
    }
    buffer_append_text(output, quantifier.preference == PREFERS_SHORTEST ? "}?(?C)" : "}(?C)");
}

/* A group inside a lookahead or a lookbehind captures nothing. */
static bool read_group(RegexReader *reader, Preference *preference, bool *is_constraint)
{
    Scanner *scanner = &reader->scanner;
    const char *start = scanner->next;
    *is_constraint = scanner_accept_text(scanner, "?=") || scanner_accept_text(scanner, "?!") ||
                     scanner_accept_text(scanner, "?<=") || scanner_accept_text(scanner, "?<!");
    buffer_append_byte(reader->output, '(');
    if (*is_constraint) {
        buffer_append(reader->output, start, (size_t)(scanner->next - start));
    } else if (scanner_accept_text(scanner, "?:") || reader->lookaround_depth > 0) {
        buffer_append_text(reader->output, "?:");
    } else {
        reader->group_count++;
    }
    if (++reader->depth > REGEX_MAX_DEPTH) {
        return error_set(reader->error, SQLSTATE_INVALID_REGEX,
                         "a regular expression can nest at most %d groups", REGEX_MAX_DEPTH);
    }
    reader->lookaround_depth += *is_constraint;
    if (!read_branches(reader, preference)) {
        return false;
    }
    reader->lookaround_depth -= *is_constraint;
    reader->depth--;
    *preference = *is_constraint ? PREFERS_NEITHER : *preference;
    buffer_append_byte(reader->output, ')');
    return scanner_accept(scanner, ')') || regex_refuse(reader, "parentheses () not balanced");
}

static bool read_atom(RegexReader *reader, Preference *preference, bool *is_constraint)
{
    Scanner *scanner = &reader->scanner;
    char next = scanner_peek(scanner);
    *preference = PREFERS_NEITHER;
    *is_constraint = next == '^' || next == '$';
    if (is_at_quantifier(scanner)) {
        return regex_refuse(reader, "quantifier operand invalid");
    }
    if (scanner_accept(scanner, '(')) {
        return read_group(reader, preference, is_constraint);
    }
    if (scanner_accept(scanner, '[')) {
        return regex_read_bracket(reader, is_constraint);
    }
    if (scanner_accept(scanner, '\\')) {
        return regex_read_escape(reader, is_constraint);
    }
    if (*is_constraint || next == '.') {
        buffer_append_byte(reader->output, *scanner->next++);
    } else {
        regex_read_literal(reader);
    }
    return true;
}

/* An atom with its quantifier, if it has one. */
static bool read_piece(RegexReader *reader, Preference *preference)
{
    bool is_group = scanner_peek(&reader->scanner) == '(';
    size_t start = reader->output->length;
    bool is_constraint;
    if (!read_atom(reader, preference, &is_constraint)) {
        return false;
    }
    skip_comments(reader);
    if (is_constraint || !is_at_quantifier(&reader->scanner)) {
        return true;
    }
    Quantifier quantifier;
    if (!read_quantifier(reader, &quantifier)) {
        return false;
    }
    if (quantifier.preference == PREFERS_SHORTEST && quantifier.least == 1 &&
        quantifier.most == 1 && *preference == PREFERS_LONGEST) {
        make_lazy(reader->output, start);
    } else {
        write_quantifier(reader->output, quantifier);
    }
    *preference = quantifier.preference == PREFERS_NEITHER ? *preference : quantifier.preference;
    reader->translation->first_is_preferred &= !is_group;
    skip_comments(reader);
    return true;
}

/* A branch prefers what the first of its pieces to have a preference does. */
static bool read_branch(RegexReader *reader, Preference *preference)
{
    Scanner *scanner = &reader->scanner;
    *preference = PREFERS_NEITHER;
    skip_comments(reader);
    while (!scanner_is_done(scanner) && *scanner->next != '|' && *scanner->next != ')') {
        Preference piece;
        if (!read_piece(reader, &piece)) {
            return false;
        }
        *preference = *preference == PREFERS_NEITHER ? piece : *preference;
        reader->translation->first_is_preferred &= piece == PREFERS_NEITHER || piece == *preference;
    }
    return true;
}

static bool read_branches(RegexReader *reader, Preference *preference)
{
    if (!read_branch(reader, preference)) {
        return false;
    }
    while (scanner_accept(&reader->scanner, '|')) {
        buffer_append_byte(reader->output, '|');
        if (!read_branch(reader, preference)) {
            return false;
        }
        *preference = PREFERS_LONGEST;
        reader->translation->first_is_preferred = false;
    }
    return true;
}

bool regex_translate(Text pattern, Text flags, RegexTranslation *translation, Error *error)
{
    if (pattern.length > REGEX_MAX_BYTES) {
        error_set(error, SQLSTATE_INVALID_REGEX, "a regular expression can have at most %d bytes",
                  REGEX_MAX_BYTES);
        return error_hint(error, "split it into several, joined by OR");
    }
    RegexReader reader = {.scanner = {pattern.bytes, pattern.bytes + pattern.length},
                          .translation = translation,
                          .output = &translation->pattern,
                          .error = error};
    translation->first_is_preferred = true;
    if (!read_flags(flags, &translation->flags, error) || !read_prefix(&reader)) {
        return false;
    }
    while (translation->flags.is_literal && !scanner_is_done(&reader.scanner)) {
        regex_read_literal(&reader);
    }
    return read_branches(&reader, &translation->preference) &&
           (scanner_is_done(&reader.scanner) ||
            regex_refuse(&reader, "parentheses () not balanced"));
}
