/* A cursor over a value's text, for the input forms that are not worth a fast path. */
#ifndef WEIR_DATA_SCANNER_H
#define WEIR_DATA_SCANNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Scanner {
    const char *next;
    const char *end;
} Scanner;

/* In lower case. A word that does not fit is cut short, and is then longer than any keyword. */
typedef struct ScannedWord {
    char text[16];
} ScannedWord;

/* Leaves out the white space around the text. */
Scanner scanner_of(const char *text, size_t length);

static inline size_t scanner_remaining(const Scanner *scanner)
{
    return (size_t)(scanner->end - scanner->next);
}

static inline bool scanner_is_done(const Scanner *scanner)
{
    return scanner->next == scanner->end;
}

/* NUL at the end. */
static inline char scanner_peek(const Scanner *scanner)
{
    return (char)(scanner_is_done(scanner) ? '\0' : *scanner->next);
}

static inline bool scanner_accept(Scanner *scanner, char byte)
{
    if (scanner_is_done(scanner) || *scanner->next != byte) {
        return false;
    }
    scanner->next++;
    return true;
}

/* Passes the whole of `text`, or nothing. */
bool scanner_accept_text(Scanner *scanner, const char *text);

bool scanner_is_at_letter(const Scanner *scanner);
void scanner_skip_spaces(Scanner *scanner);

/* Passes a sign, if there is one. Returns whether it was a minus. */
bool scanner_read_sign(Scanner *scanner);

/* Returns how many digits there were. A number that is too large reads as UINT64_MAX. */
size_t scanner_read_number(Scanner *scanner, uint64_t *number);

/* The digits after a point, as a number from 0 to 1. */
double scanner_read_fraction(Scanner *scanner);

/* The ASCII letters that come next, if any. */
ScannedWord scanner_read_word(Scanner *scanner);

/* Whether the word is one of `choices`, which are separated by spaces. */
bool scanned_word_is(const ScannedWord *word, const char *choices);

#endif
