#include "format/unwrap/wrapping.h"

#include "data/jsonb_text.h"

enum {
    BYTES_TO_JUDGE = 64 << 10,
    LONGEST_SIGNATURE_BYTES = 4,
};

typedef struct Signature {
    const char *bytes;
    size_t length;
    Wrapping wrapping;
} Signature;

static const Signature COMPRESSIONS[] = {
    {"\x1F\x8B", 2, {.kind = WRAPPING_GZIP}},
    {"\x28\xB5\x2F\xFD", 4, {.kind = WRAPPING_ZSTD}},
    {"\x50\x2A\x4D\x18", 4, {.kind = WRAPPING_ZSTD}}, /* a frame to be skipped, as pzstd writes */
    {NULL},
};

/* The first that matches counts: UTF-32's mark starts with UTF-16's. */
static const Signature BYTE_ORDER_MARKS[] = {
    {"\xFF\xFE\0\0", 4, {WRAPPING_ENCODING, .encoding = "UTF-32LE"}},
    {"\0\0\xFE\xFF", 4, {WRAPPING_ENCODING, .encoding = "UTF-32BE"}},
    {"\xFF\xFE", 2, {WRAPPING_ENCODING, .encoding = "UTF-16LE"}},
    {"\xFE\xFF", 2, {WRAPPING_ENCODING, .encoding = "UTF-16BE"}},
    {NULL},
};

static bool starts_with(const Head *head, const char *bytes, size_t length)
{
    return head->length >= length && memcmp(head->bytes, bytes, length) == 0;
}

size_t head_mark_length(const Head *head)
{
    return starts_with(head, "\xEF\xBB\xBF", 3) ? 3 : 0;
}

static Detection find_signature(const Head *head, const Signature *signature, Wrapping *wrapping)
{
    for (; signature->bytes != NULL; signature++) {
        if (starts_with(head, signature->bytes, signature->length)) {
            *wrapping = signature->wrapping;
            return DETECTION_WRAPPED;
        }
    }
    return DETECTION_DONE;
}

Detection detect_compression(const Head *head, Wrapping *wrapping)
{
    bool is_line = memchr(head->bytes, '\n', head->length) != NULL;
    if (head->length < LONGEST_SIGNATURE_BYTES && !head->is_complete && !is_line) {
        return DETECTION_NEEDS_MORE;
    }
    return head->unwrapped == WRAPPING_NONE ? find_signature(head, COMPRESSIONS, wrapping)
                                            : DETECTION_DONE;
}

/* Without a mark, UTF-16 shows in that every other byte of its first characters is zero. */
static Detection detect_encoding(const Head *head, const char *given, Wrapping *wrapping)
{
    if (find_signature(head, BYTE_ORDER_MARKS, wrapping) == DETECTION_WRAPPED) {
        return DETECTION_WRAPPED;
    }
    const char *bytes = head->bytes;
    bool is_wide = head->length >= 4 && (bytes[0] == '\0') != (bytes[1] == '\0') &&
                   (bytes[0] == '\0') == (bytes[2] == '\0') &&
                   (bytes[1] == '\0') == (bytes[3] == '\0');
    *wrapping = (Wrapping){WRAPPING_ENCODING, .encoding = given};
    if (is_wide) {
        wrapping->encoding = bytes[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
        return DETECTION_WRAPPED;
    }
    bool is_utf8 = given == NULL || strcasecmp(given, "utf-8") == 0 ||
                   strcasecmp(given, "utf8") == 0 || head_mark_length(head) > 0;
    return is_utf8 ? DETECTION_DONE : DETECTION_WRAPPED;
}

static bool has_bare_returns(const Head *head)
{
    size_t length = head->length < BYTES_TO_JUDGE ? head->length : BYTES_TO_JUDGE;
    const char *line_feed = memchr(head->bytes, '\n', length);
    size_t line_length = line_feed == NULL ? length : (size_t)(line_feed - head->bytes);

    /* Where other lines follow, a return within quotes is part of a value. */
    const char *quote = memchr(head->bytes, '"', line_length);
    if (quote != NULL && line_length + 1 < length) {
        line_length = (size_t)(quote - head->bytes);
    }
    while (line_length > 0 && head->bytes[line_length - 1] == '\r') {
        line_length--;
    }
    return memchr(head->bytes, '\r', line_length) != NULL;
}

/* ---- JSON documents ------------------------------------------------------------------------- */

/* All these stop at the zeros that follow a head. */

static const char *skip_spaces(const char *next)
{
    return next + strspn(next, " \t\r\n");
}

static const char *skip_comments(const char *next)
{
    next = skip_spaces(next);
    while (strncmp(next, "//", 2) == 0 || strncmp(next, "```", 3) == 0) {
        next = skip_spaces(next + strcspn(next, "\n"));
    }
    return next;
}

/* Bracketed names, as in `[id],[name]`, are CSV, and a bracketed time starts a line of a log. */
static bool starts_array(const char *text)
{
    const char *next = skip_spaces(text + 1);
    if (*next == '{' || *next == '[' || *next == '"') {
        return true;
    }
    size_t length = strcspn(next, ",] \t\r\n");
    if (length > 0 && !jsonb_is_valid(next, length)) {
        return false;
    }
    const char *bracket = next + strcspn(next, "]\n");
    return *bracket != ']' || bracket[1 + strspn(bracket + 1, " \t\r")] == '\n';
}

/* A first line that is merely cut off is followed by another record. */
static bool starts_indented_object(const char *text)
{
    const char *end = text + strcspn(text, "\n");
    const char *next_line = skip_spaces(end);
    while (byte_is_blank(end[-1])) {
        end--;
    }
    return end[-1] == '{' || end[-1] == '[' || (end[-1] == ',' && *next_line == '"');
}

bool is_named_as_json(const char *file)
{
    const char *extension = strrchr(file, '.');
    return extension != NULL && strcasecmp(extension, ".json") == 0;
}

static Detection detect_document(const Head *head)
{
    const char *text = skip_comments(head->bytes + head_mark_length(head));
    size_t length = head->length - (size_t)(text - head->bytes);
    if (length == 0) {
        return DETECTION_DONE;
    }
    bool has_line = memchr(text, '\n', length) != NULL;
    if (*text == '[') {
        const char *first = skip_spaces(text + 1);
        bool is_clear = *first == '{' || (has_line && *first != '\0') || length >= BYTES_TO_JUDGE;
        if (!is_clear && !head->is_complete) {
            return DETECTION_NEEDS_MORE;
        }
        return starts_array(text) ? DETECTION_WRAPPED : DETECTION_DONE;
    }
    bool is_document = *text == '{' ? has_line && starts_indented_object(text)
                                    : head->is_complete && is_named_as_json(head->file) &&
                                          jsonb_is_valid(text, length);
    return is_document ? DETECTION_WRAPPED : DETECTION_DONE;
}

Detection detect_text_wrapping(const Head *head, const FormatOptions *options, Wrapping *wrapping)
{
    if (head->unwrapped < WRAPPING_ENCODING &&
        detect_encoding(head, options->encoding, wrapping) == DETECTION_WRAPPED) {
        return DETECTION_WRAPPED;
    }
    if (head->unwrapped < WRAPPING_BARE_RETURNS && has_bare_returns(head)) {
        *wrapping = (Wrapping){.kind = WRAPPING_BARE_RETURNS};
        return DETECTION_WRAPPED;
    }
    *wrapping = (Wrapping){WRAPPING_DOCUMENT, .root = options->root};
    if (head->unwrapped >= WRAPPING_DOCUMENT) {
        return DETECTION_DONE;
    }
    if (options->format == FORMAT_JSON) {
        return DETECTION_WRAPPED;
    }
    bool may_be_one = options->format == FORMAT_DETECT && options->skip_lines == 0;
    return may_be_one ? detect_document(head) : DETECTION_DONE;
}
