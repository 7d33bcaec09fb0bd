#include "server/pg/saslprep.h"

#include <string.h>
#include <utf8proc.h>

enum {
    MAX_CHARACTER_BYTES = 4,
};

static const utf8proc_option_t NFKC = UTF8PROC_STABLE | UTF8PROC_COMPAT | UTF8PROC_COMPOSE;

typedef struct Range {
    int32_t first;
    int32_t last;
} Range;

/* Table B.1 of RFC 3454. */
static const Range IGNORED[] = {
    {0x00AD, 0x00AD}, {0x034F, 0x034F}, {0x1806, 0x1806},
    {0x180B, 0x180D}, {0x200B, 0x200D}, {0x2060, 0x2060},
    {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF}, {0},
};

/*
 * What its tables C.6 to C.8 forbid that no general category does; and the blocks of emoji, which
 * came after Unicode 3.2. SASLprep forbids all that did, but utf8proc does not know their age.
 */
static const Range FORBIDDEN[] = {
    {0x0340, 0x0341}, {0x2FF0, 0x2FFB}, {0xFFFC, 0xFFFD}, {0x1F000, 0x1FFFF}, {0},
};

static bool is_among(const Range *ranges, int32_t character)
{
    for (; ranges->last != 0; ranges++) {
        if (ranges->first <= character && character <= ranges->last) {
            return true;
        }
    }
    return false;
}

static bool is_space(int32_t character)
{
    return character == 0x200B || utf8proc_category(character) == UTF8PROC_CATEGORY_ZS;
}

static bool is_forbidden(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_CN || category >= UTF8PROC_CATEGORY_ZL ||
           is_among(FORBIDDEN, character);
}

/* Writes the password with its spaces made plain. Returns false if SASLprep forbids it. */
static bool map_characters(const char *password, Buffer *mapped)
{
    size_t count = 0;
    bool has_left_to_right = false;
    bool has_right_to_left = false;
    bool starts_right_to_left = false;
    bool is_right_to_left = false;
    for (const utf8proc_uint8_t *next = (const utf8proc_uint8_t *)password; *next != '\0';) {
        int32_t character = 0;
        utf8proc_ssize_t size = utf8proc_iterate(next, -1, &character);
        if (size < 0) {
            return false;
        }
        next += size;
        character = is_space(character) ? ' ' : character;
        if (is_among(IGNORED, character)) {
            continue;
        }
        if (is_forbidden(character)) {
            return false;
        }
        int direction = utf8proc_get_property(character)->bidi_class;
        is_right_to_left =
            direction == UTF8PROC_BIDI_CLASS_R || direction == UTF8PROC_BIDI_CLASS_AL;
        starts_right_to_left |= count++ == 0 && is_right_to_left;
        has_right_to_left |= is_right_to_left;
        has_left_to_right |= direction == UTF8PROC_BIDI_CLASS_L;

        utf8proc_uint8_t bytes[MAX_CHARACTER_BYTES];
        buffer_append(mapped, bytes, (size_t)utf8proc_encode_char(character, bytes));
    }
    return count > 0 &&
           (!has_right_to_left || (!has_left_to_right && starts_right_to_left && is_right_to_left));
}

static bool append_normalized(Buffer *prepared, const Buffer *text)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text->bytes;
    utf8proc_ssize_t length = (utf8proc_ssize_t)text->length;
    utf8proc_ssize_t count = utf8proc_decompose(bytes, length, NULL, 0, NFKC);
    int32_t *characters =
        memory_allocate_zeroed(prepared->memory, (size_t)count + 1, sizeof *characters);
    if (characters == NULL) {
        return false;
    }
    utf8proc_decompose(bytes, length, characters, count, NFKC);
    buffer_append(prepared, characters, (size_t)utf8proc_reencode(characters, count, NFKC));
    memory_free(characters);
    return !prepared->failed;
}

bool saslprep_append(Buffer *prepared, const char *password)
{
    Buffer mapped;
    buffer_init(&mapped, prepared->memory);
    bool has_memory = true;
    if (map_characters(password, &mapped)) {
        has_memory = !mapped.failed && append_normalized(prepared, &mapped);
    } else {
        buffer_append_text(prepared, password);
    }
    buffer_release(&mapped);
    return has_memory && !prepared->failed;
}
