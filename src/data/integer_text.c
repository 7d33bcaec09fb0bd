#include "data/integer_text.h"

#include "data/scanner.h"

ParseResult integer_parse_any_form(const char *text, size_t length, int64_t *value)
{
    uint64_t magnitude;
    if (length > 1 && text[0] == '-' && digits_parse(text + 1, length - 1, &magnitude)) {
        *value = -(int64_t)magnitude;
        return PARSE_OK;
    }

    Scanner scanner = scanner_of(text, length);
    bool is_negative = scanner_read_sign(&scanner);
    if (scanner_read_number(&scanner, &magnitude) == 0 || !scanner_is_done(&scanner)) {
        return PARSE_INVALID;
    }
    if (magnitude > (uint64_t)INT64_MAX + is_negative) {
        return PARSE_OUT_OF_RANGE;
    }
    *value = (int64_t)(is_negative ? 0 - magnitude : magnitude);
    return PARSE_OK;
}

static ParseResult boolean_parse_any_form(const char *text, size_t length, int64_t *value)
{
    Scanner scanner = scanner_of(text, length);
    if (scanner_accept(&scanner, '1')) {
        *value = true;
    } else if (scanner_accept(&scanner, '0')) {
        *value = false;
    } else {
        ScannedWord word = scanner_read_word(&scanner);
        if (scanned_word_is(&word, "false f no n off of fa fal fals")) {
            *value = false;
        } else if (scanned_word_is(&word, "true t yes y on tr tru ye")) {
            *value = true;
        } else {
            return PARSE_INVALID;
        }
    }
    return scanner_is_done(&scanner) ? PARSE_OK : PARSE_INVALID;
}

/* Whether the text is those lower-case letters, in any case. */
static inline bool spells(const char *text, size_t length, const char *letters)
{
    if (length != strlen(letters)) {
        return false;
    }
    int difference = 0;
    for (size_t i = 0; i < length; i++) {
        difference |= (text[i] | 0x20) ^ letters[i];
    }
    return difference == 0;
}

ParseResult boolean_parse(const char *text, size_t length, int64_t *value)
{
    *value = spells(text, length, "true") || spells(text, length, "t");
    if (*value != 0 || spells(text, length, "false") || spells(text, length, "f")) {
        return PARSE_OK;
    }
    return boolean_parse_any_form(text, length, value);
}
