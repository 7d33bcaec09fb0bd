/* Words and numbers. */
#include "format/spelling.h"

#include <strings.h>

#include "data/scanner.h"

enum {
    GROUP_DIGITS = 3,
    ADDRESS_GROUPS = 4,
    LONGEST_MARK_BYTES = 5,
};

static const char NO_BREAK_SPACE[] = "\xC2\xA0";
static const char MINUS_SIGN[] = "\xE2\x88\x92";

static const char *const PLAIN_NULLS[] = {"na", "n/a", "#n/a", "null", "\\n", "<na>", NULL};
static const char *const OTHER_NULLS[] = {"none", "nil", "nat",          "n.a.",         "-", "--",
                                          "?",    ".",   "\xE2\x80\x93", "\xE2\x80\x94", NULL};

/* "on" and "off" are states as often as they are truths, so they stay text. */
static const char *const BOOLEAN_WORDS[][2] = {
    {"false", "true"},  {"no", "yes"},    {"f", "t"},     {"n", "y"},
    {"falsch", "wahr"}, {"faux", "vrai"}, {"nein", "ja"}, {"falso", "verdadero"},
};

/* A no-break, a narrow and a thin space, and two apostrophes. */
static const char *const GROUP_MARKS[] = {
    NO_BREAK_SPACE, "\xE2\x80\xAF", "\xE2\x80\x89", "'", "\xE2\x80\x99", NULL};

static const char *const CURRENCY_SIGNS[] = {"$",        "\xE2\x82\xAC", "\xC2\xA3",
                                             "\xC2\xA5", "\xE2\x82\xB9", NULL};

static bool drop_prefix(Cell *cell, const char *text)
{
    uint32_t length = (uint32_t)strlen(text);
    bool is_there = cell->length >= length && memcmp(cell->bytes, text, length) == 0;
    if (is_there) {
        cell->bytes += length;
        cell->length -= length;
    }
    return is_there;
}

static bool drop_suffix(Cell *cell, const char *text)
{
    uint32_t length = (uint32_t)strlen(text);
    bool is_there =
        cell->length >= length && memcmp(cell->bytes + cell->length - length, text, length) == 0;
    cell->length -= is_there ? length : 0;
    return is_there;
}

Cell cell_trimmed(Cell cell)
{
    while (drop_prefix(&cell, " ") || drop_prefix(&cell, NO_BREAK_SPACE) ||
           drop_suffix(&cell, " ") || drop_suffix(&cell, NO_BREAK_SPACE)) {
    }
    return cell;
}

/* ---- Words ---------------------------------------------------------------------------------- */

static bool is_word(Cell cell, const char *word)
{
    return (cell.bytes[0] | 0x20) == (word[0] | 0x20) && cell.length == strlen(word) &&
           strncasecmp(cell.bytes, word, cell.length) == 0;
}

static bool is_among(Cell cell, const char *const *words)
{
    if (cell.length == 0 || cell.length > LONGEST_MARK_BYTES) {
        return false;
    }
    while (*words != NULL && !is_word(cell, *words)) {
        words++;
    }
    return *words != NULL;
}

bool is_plain_null(Cell cell)
{
    return is_among(cell, PLAIN_NULLS);
}

bool is_common_null(Cell cell)
{
    cell = cell_trimmed(cell);
    return cell.length == 0 || is_among(cell, PLAIN_NULLS) || is_among(cell, OTHER_NULLS);
}

int boolean_family(Cell cell, bool *truth)
{
    for (size_t i = 0; cell.length > 0 && i < sizeof BOOLEAN_WORDS / sizeof *BOOLEAN_WORDS; i++) {
        *truth = is_word(cell, BOOLEAN_WORDS[i][true]);
        if (*truth || is_word(cell, BOOLEAN_WORDS[i][false])) {
            return (int)i;
        }
    }
    return -1;
}

/* ---- Numbers -------------------------------------------------------------------------------- */

static bool drop_sign(Cell *cell)
{
    Cell inner = *cell;
    if (drop_prefix(&inner, "(") && drop_suffix(&inner, ")")) {
        *cell = inner;
        return true;
    }
    return !drop_prefix(cell, "+") &&
           (drop_prefix(cell, "-") || drop_prefix(cell, MINUS_SIGN) || drop_suffix(cell, "-"));
}

static size_t copy_digits(Scanner *scanner, char **written)
{
    size_t count = 0;
    for (; is_digit(scanner_peek(scanner)); count++) {
        *(*written)++ = *scanner->next++;
    }
    return count;
}

/* The mark between thousands that comes next, or NULL. */
static const char *peek_group_mark(Scanner scanner, DecimalMark mark)
{
    const char *opposite = mark == DECIMAL_COMMA ? "." : ",";
    if (scanner_peek(&scanner) == *opposite || scanner_peek(&scanner) == ' ') {
        return *scanner.next == ' ' ? " " : opposite;
    }
    const char *const *text = GROUP_MARKS;
    while (*text != NULL && !scanner_accept_text(&scanner, *text)) {
        text++;
    }
    return *text;
}

/* Groups alone can be a telephone number or an IP address. A fraction after them settles that. */
static bool copy_whole_part(Scanner *scanner, DecimalMark mark, char **written)
{
    bool starts_with_zero = scanner_peek(scanner) == '0';
    size_t first_count = copy_digits(scanner, written);
    const char *group_mark = peek_group_mark(*scanner, mark);
    if (group_mark == NULL) {
        return first_count > 0;
    }
    size_t group_count = 1;
    bool is_address = *group_mark == '.';
    for (; scanner_accept_text(scanner, group_mark); group_count++) {
        if (copy_digits(scanner, written) != GROUP_DIGITS) {
            return false;
        }
        is_address = is_address && memcmp(*written - GROUP_DIGITS, "255", GROUP_DIGITS) <= 0;
    }
    bool is_doubtful = *group_mark == ' ' || (is_address && group_count == ADDRESS_GROUPS);
    return first_count > 0 && first_count <= GROUP_DIGITS && !starts_with_zero &&
           !(is_doubtful && scanner_is_done(scanner));
}

static bool copy_exponent(Scanner *scanner, char **written)
{
    if (!scanner_accept(scanner, 'e') && !scanner_accept(scanner, 'E')) {
        return true;
    }
    *(*written)++ = 'e';
    if (scanner_read_sign(scanner)) {
        *(*written)++ = '-';
    }
    return copy_digits(scanner, written) > 0;
}

Cell respell_number(Cell cell, DecimalMark mark, Respelling *room)
{
    Cell none = {room->bytes, 0, CELL_UNTYPED};
    char *written = room->bytes;
    cell = cell_trimmed(cell);
    if (drop_sign(&cell)) {
        *written++ = '-';
    }
    Scanner scanner = {cell.bytes, cell.bytes + cell.length};
    if (cell.length > SPELLING_MAX_BYTES || !copy_whole_part(&scanner, mark, &written)) {
        return none;
    }
    if (scanner_accept(&scanner, mark == DECIMAL_COMMA ? ',' : '.')) {
        *written++ = '.';
        if (copy_digits(&scanner, &written) == 0) {
            return none;
        }
    }
    if (!copy_exponent(&scanner, &written) || !scanner_is_done(&scanner)) {
        return none;
    }
    memset(written, 0, CELL_PADDING_BYTES);
    return (Cell){room->bytes, (uint32_t)(written - room->bytes), CELL_UNTYPED};
}

/* Such as 12 000, and nothing more. */
static bool has_spaced_groups(Cell cell)
{
    bool has_them = cell.length > GROUP_DIGITS + 1 && cell.bytes[0] != '0';
    for (uint32_t i = 0; has_them && i < cell.length; i++) {
        has_them = (cell.length - i) % (GROUP_DIGITS + 1) == 0 ? cell.bytes[i] == ' '
                                                               : is_digit(cell.bytes[i]);
    }
    return has_them;
}

Cell without_unit(Cell cell, bool takes_percent, Respelling *room)
{
    Cell number = cell_trimmed(cell);
    bool is_negative = drop_sign(&number);
    bool has_unit = takes_percent && drop_suffix(&number, "%");
    for (const char *const *sign = CURRENCY_SIGNS; !has_unit && *sign != NULL; sign++) {
        has_unit = drop_prefix(&number, *sign) || drop_suffix(&number, *sign);
    }
    number = cell_trimmed(number);
    bool has_spaces = has_spaced_groups(number);
    if (!(has_unit || has_spaces) || number.length > SPELLING_MAX_BYTES) {
        return cell;
    }
    *room = (Respelling){"-"};
    uint32_t length = is_negative;
    for (uint32_t i = 0; i < number.length; i++) {
        if (!has_spaces || number.bytes[i] != ' ') {
            room->bytes[length++] = number.bytes[i];
        }
    }
    return (Cell){room->bytes, length, CELL_UNTYPED};
}
