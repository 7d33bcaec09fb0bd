#include "server/pg/scram.h"

#include <string.h>

#include "server/connection.h"
#include "server/openssl.h"
#include "server/pg/saslprep.h"
#include "server/pg/sqlstates.h"

#define BOUND_FLAG "p=tls-server-end-point,"
#define PROOF_LABEL ",p="

enum {
    ITERATIONS = 4096,
    NONCE_BYTES = 18,
    PROOF_CHARACTERS = 44, /* a key in Base64 */
    MAX_BINDING_BYTES = 128,
};

static bool sign(const uint8_t *key, const void *bytes, size_t length, uint8_t *signature)
{
    return openssl()->HMAC(openssl()->EVP_sha256(), key, SCRAM_KEY_BYTES, bytes, length, signature,
                           NULL) != NULL;
}

static bool sign_text(const uint8_t *key, const char *text, uint8_t *signature)
{
    return sign(key, text, strlen(text), signature);
}

static void append_base64(Buffer *text, const uint8_t *bytes, size_t length)
{
    char *place = buffer_reserve(text, (length + 2) / 3 * 4 + 1);
    if (place != NULL) {
        text->length += (size_t)openssl()->EVP_EncodeBlock((uint8_t *)place, bytes, (int)length);
    }
}

/* ---- Secrets -------------------------------------------------------------------------------- */

static bool derive_keys(ScramKeys *keys, const char *password, const uint8_t *salt, Memory *memory)
{
    Buffer prepared;
    buffer_init(&prepared, memory);
    uint8_t salted[SCRAM_KEY_BYTES];
    uint8_t client_key[SCRAM_KEY_BYTES];
    keys->is_set = saslprep_append(&prepared, password) &&
                   openssl()->PKCS5_PBKDF2_HMAC(
                       prepared.bytes, (int)prepared.length, salt, SCRAM_SALT_BYTES, ITERATIONS,
                       openssl()->EVP_sha256(), SCRAM_KEY_BYTES, salted) == 1 &&
                   sign_text(salted, "Client Key", client_key) &&
                   sign_text(salted, "Server Key", keys->server) &&
                   openssl()->SHA256(client_key, SCRAM_KEY_BYTES, keys->stored) != NULL;
    buffer_release(&prepared);
    return keys->is_set;
}

bool scram_derive(ScramSecrets *secrets, const Credentials *credentials, Memory *memory)
{
    if (!connection_random(secrets->salt, SCRAM_SALT_BYTES)) {
        return false;
    }
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        const char *password = credentials->passwords[role];
        if (password != NULL &&
            !derive_keys(&secrets->keys[role], password, secrets->salt, memory)) {
            return false;
        }
    }
    secrets->is_derived = true;
    return true;
}

void scram_init(Scram *scram, const ScramSecrets *secrets, Memory *memory)
{
    scram->secrets = secrets;
    buffer_init(&scram->transcript, memory);
    buffer_init(&scram->expected, memory);
}

void scram_release(Scram *scram)
{
    buffer_release(&scram->transcript);
    buffer_release(&scram->expected);
}

/* ---- The exchange --------------------------------------------------------------------------- */

static bool skip(weir_string *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->bytes, prefix, length) != 0) {
        return false;
    }
    *text = (weir_string){text->bytes + length, text->length - length};
    return true;
}

/* Takes what comes before the next comma. */
static weir_string take_value(weir_string *text)
{
    const char *comma = memchr(text->bytes, ',', text->length);
    weir_string value = {text->bytes, comma != NULL ? (size_t)(comma - text->bytes) : text->length};
    *text = (weir_string){text->bytes + value.length, text->length - value.length};
    return value;
}

static bool is_printable(weir_string text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] <= ' ' || text.bytes[i] > '~') {
            return false;
        }
    }
    return text.length > 0;
}

static bool refuse(Error *error, const char *detail)
{
    error_set(error, PG_PROTOCOL_VIOLATION, "the SCRAM message is malformed");
    return error_detail(error, "%s", detail);
}

/* Reads whether the client binds the exchange to its TLS connection. */
static bool skip_header(weir_string *message, bool is_bound, bool was_offered, Error *error)
{
    if (is_bound) {
        if (!skip(message, BOUND_FLAG)) {
            return refuse(error, SCRAM_BOUND_MECHANISM " needs the binding tls-server-end-point");
        }
    } else if (skip(message, "y,")) {
        if (was_offered) {
            error_set(error, PG_INVALID_AUTHORIZATION, "channel binding was negotiated away");
            return error_detail(error, "the server offered it, but the client did not see that");
        }
    } else if (!skip(message, "n,")) {
        return refuse(error, "under " SCRAM_MECHANISM " it must start with \"n,\" or \"y,\"");
    }
    return skip(message, ",") || refuse(error, "an authorization identity is not supported");
}

static void expect_binding(Scram *scram, weir_string header, weir_string binding)
{
    uint8_t bytes[sizeof BOUND_FLAG + MAX_BINDING_BYTES];
    memcpy(bytes, header.bytes, header.length);
    memcpy(bytes + header.length, binding.bytes, binding.length);
    buffer_append_text(&scram->expected, "c=");
    append_base64(&scram->expected, bytes, header.length + binding.length);
    buffer_append_byte(&scram->expected, ',');
}

bool scram_challenge(Scram *scram, const char *mechanism, weir_string binding, weir_string message,
                     Buffer *reply, Error *error)
{
    bool was_offered = binding.length > 0 && binding.length <= MAX_BINDING_BYTES;
    bool is_bound = was_offered && strcmp(mechanism, SCRAM_BOUND_MECHANISM) == 0;
    if (!is_bound && strcmp(mechanism, SCRAM_MECHANISM) != 0) {
        return error_set(error, PG_PROTOCOL_VIOLATION, "the mechanism \"%s\" was not offered",
                         excerpt_of(mechanism, strlen(mechanism)).text);
    }
    weir_string rest = message;
    if (!skip_header(&rest, is_bound, was_offered, error)) {
        return false;
    }
    expect_binding(scram, (weir_string){message.bytes, message.length - rest.length},
                   is_bound ? binding : (weir_string){"", 0});
    buffer_append(&scram->transcript, rest.bytes, rest.length);

    /* The user is the one that the start-up packet named. */
    bool has_user = skip(&rest, "n=");
    take_value(&rest);
    bool has_nonce = skip(&rest, ",r=");
    weir_string nonce = take_value(&rest);
    if (!has_user || !has_nonce || !is_printable(nonce)) {
        return refuse(error, "it must have a user and then a printable nonce");
    }
    uint8_t own_nonce[NONCE_BYTES];
    if (!connection_random(own_nonce, NONCE_BYTES)) {
        return false;
    }
    size_t start = reply->length;
    buffer_format(reply, "r=%.*s", (int)nonce.length, nonce.bytes);
    append_base64(reply, own_nonce, NONCE_BYTES);
    size_t nonce_end = reply->length;
    buffer_append_text(reply, ",s=");
    append_base64(reply, scram->secrets->salt, SCRAM_SALT_BYTES);
    buffer_format(reply, ",i=%d", ITERATIONS);
    if (reply->failed) {
        return false;
    }
    buffer_format(&scram->expected, "%.*s,", (int)(nonce_end - start), reply->bytes + start);
    buffer_format(&scram->transcript, ",%.*s,", (int)(reply->length - start), reply->bytes + start);
    return !scram->expected.failed && !scram->transcript.failed;
}

/* Takes the proof off the end of the message. The decoder counts the padding as one more byte. */
static bool take_proof(weir_string *message, uint8_t proof[SCRAM_KEY_BYTES + 1])
{
    size_t length = strlen(PROOF_LABEL) + PROOF_CHARACTERS;
    if (message->length < length) {
        return false;
    }
    message->length -= length;
    weir_string text = {message->bytes + message->length, length};
    return skip(&text, PROOF_LABEL) &&
           openssl()->EVP_DecodeBlock(proof, (const uint8_t *)text.bytes, PROOF_CHARACTERS) ==
               SCRAM_KEY_BYTES + 1;
}

static bool is_proved(const ScramKeys *keys, const Buffer *transcript, const uint8_t *proof)
{
    uint8_t client_key[SCRAM_KEY_BYTES];
    if (!keys->is_set || !sign(keys->stored, transcript->bytes, transcript->length, client_key)) {
        return false;
    }
    for (size_t i = 0; i < SCRAM_KEY_BYTES; i++) {
        client_key[i] ^= proof[i];
    }
    uint8_t stored[SCRAM_KEY_BYTES];
    return openssl()->SHA256(client_key, SCRAM_KEY_BYTES, stored) != NULL &&
           openssl()->CRYPTO_memcmp(stored, keys->stored, SCRAM_KEY_BYTES) == 0;
}

bool scram_verify(Scram *scram, weir_string message, Buffer *reply, Role *role, Error *error)
{
    const Buffer *expected = &scram->expected;
    if (message.length < expected->length ||
        memcmp(message.bytes, expected->bytes, expected->length) != 0) {
        return refuse(error, "its channel binding or its nonce is not this connection's");
    }
    uint8_t proof[SCRAM_KEY_BYTES + 1];
    if (!take_proof(&message, proof)) {
        return refuse(error, "it must end with a proof");
    }
    Buffer *transcript = &scram->transcript;
    buffer_append(transcript, message.bytes, message.length);
    if (transcript->failed) {
        return false;
    }
    const ScramKeys *keys = scram->secrets->keys;
    *role = ROLE_WRITER;
    while (*role < ROLE_COUNT && !is_proved(&keys[*role], transcript, proof)) {
        (*role)++;
    }
    if (*role == ROLE_COUNT) {
        return true;
    }
    uint8_t signature[SCRAM_KEY_BYTES];
    if (!sign(keys[*role].server, transcript->bytes, transcript->length, signature)) {
        return false;
    }
    buffer_append_text(reply, "v=");
    append_base64(reply, signature, SCRAM_KEY_BYTES);
    return !reply->failed;
}
