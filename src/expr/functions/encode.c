/* Bytes and numbers spelled in other alphabets: encode, decode and to_hex. */
#include <strings.h>

#include "data/bytea_text.h"
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

typedef struct Codec {
    const char *name;
    size_t (*encoded_length)(Text bytes);
    void (*encode)(char *text, const char *bytes, size_t length);
    bool (*decode)(const char *text, size_t length, char *bytes, size_t *byte_count);
    const char *invalid_code;
} Codec;

static size_t hex_length(Text bytes)
{
    return 2 * bytes.length;
}

static size_t base64_length(Text bytes)
{
    return (bytes.length + 2) / 3 * 4 + bytes.length / BASE64_LINE_BYTES;
}

static bool needs_octal(char byte)
{
    return (int8_t)byte <= 0;
}

static size_t escaped_length(Text bytes)
{
    size_t length = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        length += needs_octal(bytes.bytes[i]) ? 4 : 1 + (bytes.bytes[i] == '\\');
    }
    return length;
}

static void encode_escapes(char *text, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (needs_octal(bytes[i]) || bytes[i] == '\\') {
            *text++ = '\\';
        }
        if (!needs_octal(bytes[i])) {
            *text++ = bytes[i];
            continue;
        }
        for (int shift = 6; shift >= 0; shift -= 3) {
            *text++ = (char)('0' + ((uint8_t)bytes[i] >> shift & 7));
        }
    }
}

static const Codec CODECS[] = {
    {"hex", hex_length, bytea_encode_hex, bytea_decode_hex, SQLSTATE_INVALID_PARAMETER},
    {"base64", base64_length, bytea_encode_base64, bytea_decode_base64, SQLSTATE_INVALID_PARAMETER},
    {"escape", escaped_length, encode_escapes, bytea_decode_escapes, SQLSTATE_INVALID_TEXT},
};

static const Codec *find_codec(Text name)
{
    for (size_t i = 0; i < sizeof CODECS / sizeof *CODECS; i++) {
        if (name.length == strlen(CODECS[i].name) &&
            strncasecmp(name.bytes, CODECS[i].name, name.length) == 0) {
            return &CODECS[i];
        }
    }
    return NULL;
}

static bool fail_unknown_codec(Call *call, size_t row)
{
    Text name = text_at(call, 1, row);
    return call_fail(call, row, SQLSTATE_INVALID_PARAMETER,
                     "unrecognized encoding \"%s\": use hex, base64 or escape",
                     excerpt_of(name.bytes, name.length).text);
}

static bool encode_row(Call *call, size_t row)
{
    const Codec *codec = find_codec(text_at(call, 1, row));
    if (codec == NULL) {
        return fail_unknown_codec(call, row);
    }
    Text bytes = text_at(call, 0, row);
    size_t length = codec->encoded_length(bytes);
    if (length > STRING_MAX_BYTES) {
        return fail_too_long(call, row);
    }
    char *text = arena_allocate(call->arena, length);
    if (text == NULL) {
        return false;
    }
    codec->encode(text, bytes.bytes, bytes.length);
    return put_text(call, row, (Text){text, length});
}

static bool encode(Call *call)
{
    return each_row(call, encode_row);
}

static bool decode_row(Call *call, size_t row)
{
    const Codec *codec = find_codec(text_at(call, 1, row));
    if (codec == NULL) {
        return fail_unknown_codec(call, row);
    }
    Text text = text_at(call, 0, row);
    char *bytes = arena_allocate(call->arena, text.length);
    if (bytes == NULL) {
        return false;
    }
    size_t length;
    if (!codec->decode(text.bytes, text.length, bytes, &length)) {
        return call_fail(call, row, codec->invalid_code, "invalid %s data: \"%s\"", codec->name,
                         excerpt_of(text.bytes, text.length).text);
    }
    return put_text(call, row, (Text){bytes, length});
}

static bool decode(Call *call)
{
    return each_row(call, decode_row);
}

/* A negative number is shown in two's complement, as wide as its type. */
static bool to_hex_row(Call *call, size_t row)
{
    uint64_t bits = (uint64_t)integer_at(call, 0, row);
    bits = __builtin_bswap64(call->arguments[0].type.kind == TYPE_BIGINT ? bits : (uint32_t)bits);
    char digits[2 * sizeof bits];
    bytea_encode_hex(digits, (const char *)&bits, sizeof bits);

    Text text = {digits, sizeof digits};
    while (text.length > 1 && text.bytes[0] == '0') {
        text = text_from(text, 1);
    }
    return put_text_copy(call, row, text);
}

static bool to_hex(Call *call)
{
    return each_row(call, to_hex_row);
}

const Signature ENCODE_SIGNATURES[] = {
    {"encode", {BYTEA, TEXT}, TYPE_TEXT, encode, CAN_FAIL, NULL},
    {"decode", {TEXT, TEXT}, TYPE_BYTEA, decode, CAN_FAIL, NULL},
    {"to_hex", {INTEGERS}, TYPE_TEXT, to_hex, NEVER_FAILS, NULL},
    {0},
};
