/* A string taken as bytes: digests, single bytes, and conversion to and from text. */
#include <inttypes.h>
#include <md5.h>
#include <sha2.h>
#include <strings.h>

#include "data/bytea_text.h"
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

#define SQLSTATE_BAD_INDEX "2202E"

static bool md5_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    char hex[2 * MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)text.bytes, text.length);
    MD5Final(digest, &context);
    bytea_encode_hex(hex, (const char *)digest, sizeof digest);
    return put_text_copy(call, row, (Text){hex, sizeof hex});
}

static bool md5(Call *call)
{
    return each_row(call, md5_row);
}

typedef struct Sha {
    void (*start)(SHA2_CTX *context);
    void (*add)(SHA2_CTX *context, const uint8_t *bytes, size_t length);
    void (*finish)(uint8_t *digest, SHA2_CTX *context);
    size_t length;
} Sha;

static bool digest_rows(Call *call, Sha sha)
{
    for (size_t row = 0; row < call->count; row++) {
        Text text = text_at(call, 0, row);
        SHA2_CTX context;
        uint8_t digest[SHA512_DIGEST_LENGTH];
        sha.start(&context);
        sha.add(&context, (const uint8_t *)text.bytes, text.length);
        sha.finish(digest, &context);
        if (!put_text_copy(call, row, (Text){(const char *)digest, sha.length})) {
            return false;
        }
    }
    return true;
}

static bool sha256(Call *call)
{
    return digest_rows(call, (Sha){SHA256Init, SHA256Update, SHA256Final, SHA256_DIGEST_LENGTH});
}

static bool sha384(Call *call)
{
    return digest_rows(call, (Sha){SHA384Init, SHA384Update, SHA384Final, SHA384_DIGEST_LENGTH});
}

static bool sha512(Call *call)
{
    return digest_rows(call, (Sha){SHA512Init, SHA512Update, SHA512Final, SHA512_DIGEST_LENGTH});
}

static bool bit_length_row(Call *call, size_t row)
{
    return put_integer_if_it_fits(call, row, (Int128)text_at(call, 0, row).length * 8);
}

static bool bit_length(Call *call)
{
    return each_row(call, bit_length_row);
}

static bool get_byte_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    int64_t index = integer_at(call, 1, row);
    if (index < 0 || (size_t)index >= text.length) {
        return call_fail(call, row, SQLSTATE_BAD_INDEX,
                         "index %" PRId64 " out of valid range, 0..%" PRId64, index,
                         (int64_t)text.length - 1);
    }
    return put_integer(call, row, (uint8_t)text.bytes[index]);
}

static bool get_byte(Call *call)
{
    return each_row(call, get_byte_row);
}

static bool is_named(Text text, const char *name)
{
    return text.length == strlen(name) && strncasecmp(text.bytes, name, text.length) == 0;
}

static bool convert_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    Text encoding = text_at(call, 1, row);
    if (!is_named(encoding, "utf8") && !is_named(encoding, "utf-8")) {
        return call_fail(call, row, SQLSTATE_NOT_SUPPORTED,
                         "encoding \"%s\" is not supported; only UTF8 is",
                         excerpt_of(encoding.bytes, encoding.length).text);
    }
    Datum datum;
    if (value_parse(type_of(TYPE_TEXT), text.bytes, text.length, NULL, &datum) != PARSE_OK) {
        return call_fail(call, row, SQLSTATE_INVALID_ENCODING,
                         "invalid byte sequence for encoding \"UTF8\"");
    }
    return put_text(call, row, text);
}

static bool convert(Call *call)
{
    return each_row(call, convert_row);
}

const Signature BYTES_SIGNATURES[] = {
    {"md5", {TEXT | BYTEA}, TYPE_TEXT, md5, NEVER_FAILS, NULL},
    {"sha256", {BYTEA}, TYPE_BYTEA, sha256, NEVER_FAILS, NULL},
    {"sha384", {BYTEA}, TYPE_BYTEA, sha384, NEVER_FAILS, NULL},
    {"sha512", {BYTEA}, TYPE_BYTEA, sha512, NEVER_FAILS, NULL},
    {"bit_length", {TEXT | BYTEA}, TYPE_INTEGER, bit_length, CAN_FAIL, NULL},
    {"get_byte", {BYTEA, INTEGERS}, TYPE_INTEGER, get_byte, CAN_FAIL, NULL},
    {"convert_from", {BYTEA, TEXT}, TYPE_TEXT, convert, CAN_FAIL, NULL},
    {"convert_to", {TEXT, TEXT}, TYPE_BYTEA, convert, CAN_FAIL, NULL},
    {0},
};
