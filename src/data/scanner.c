#include "data/scanner.h"

#include <string.h>

#include "data/digits.h"

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static char to_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

Scanner scanner_of(const char *text, size_t length)
{
    while (length > 0 && is_space(text[length - 1])) {
        length--;
    }
    Scanner scanner = {text, length == 0 ? text : text + length};
    scanner_skip_spaces(&scanner);
    return scanner;
}

bool scanner_accept_text(Scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    if (scanner_remaining(scanner) < length || memcmp(scanner->next, text, length) != 0) {
        return false;
    }
    scanner->next += length;
    return true;
}

bool scanner_is_at_letter(const Scanner *scanner)
{
    char byte = to_lower(scanner_peek(scanner));
    return byte >= 'a' && byte <= 'z';
}

void scanner_skip_spaces(Scanner *scanner)
{
    while (is_space(scanner_peek(scanner))) {
        scanner->next++;
    }
}

bool scanner_read_sign(Scanner *scanner)
{
    return !scanner_accept(scanner, '+') && scanner_accept(scanner, '-');
}

size_t scanner_read_number(Scanner *scanner, uint64_t *number)
{
    size_t count = 0;
    uint64_t value = 0;
    for (; is_digit(scanner_peek(scanner)); count++) {
        uint64_t digit = (uint64_t)(*scanner->next++ - '0');
        value = value >= UINT64_MAX / 10 ? UINT64_MAX : value * 10 + digit;
    }
    *number = value;
    return count;
}

double scanner_read_fraction(Scanner *scanner)
{
    uint64_t numerator = 0;
    int count = 0;
    for (; is_digit(scanner_peek(scanner)); scanner->next++) {
        if (count < DIGITS_MAX_IN_WORD - 1) {
            numerator = numerator * 10 + (uint64_t)(*scanner->next - '0');
            count++;
        }
    }
    return (double)numerator / (double)DIGIT_POWERS[count];
}

ScannedWord scanner_read_word(Scanner *scanner)
{
    ScannedWord word = {0};
    for (size_t length = 0; scanner_is_at_letter(scanner); scanner->next++) {
        if (length < sizeof word.text - 1) {
            word.text[length++] = to_lower(*scanner->next);
        }
    }
    return word;
}

bool scanned_word_is(const ScannedWord *word, const char *choices)
{
    size_t length = strlen(word->text);
    while (*choices != '\0') {
        size_t choice_length = strcspn(choices, " ");
        if (choice_length == length && memcmp(choices, word->text, length) == 0) {
            return true;
        }
        choices += choice_length + (choices[choice_length] == ' ');
    }
    return false;
}
