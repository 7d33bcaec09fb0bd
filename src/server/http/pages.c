/* GET / and GET /console/NAME. They are the same for all, and so need no secret. */
#include <inttypes.h>
#include <string.h>

#include "server/http/assets.h"
#include "server/http/exchange.h"

static const char NONCE_MARK[] = "{{nonce}}";

const char *asset_text(const char *name)
{
    const Asset *asset = ASSETS;
    while (asset->name != NULL && strcmp(asset->name, name) != 0) {
        asset++;
    }
    return asset->text;
}

static const char *type_of_asset(const char *name)
{
    static const char *const TYPES[][2] = {
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    const char *suffix = strrchr(name, '.');
    for (size_t i = 0; suffix != NULL && i < sizeof TYPES / sizeof *TYPES; i++) {
        if (strcmp(suffix, TYPES[i][0]) == 0) {
            return TYPES[i][1];
        }
    }
    return "text/plain; charset=utf-8";
}

/* The editor makes its own style sheet, which the nonce lets in. No text can become markup. */
static void show_page(Exchange *exchange)
{
    Reply *reply = &exchange->reply;
    uint64_t words[2];
    const char *nonce =
        connection_random(words, sizeof words)
            ? arena_format(&exchange->arena, "%016" PRIx64 "%016" PRIx64, words[0], words[1])
            : NULL;
    if (nonce == NULL) {
        exchange_run_out_of_memory(exchange);
        return;
    }
    buffer_format(&reply->headers,
                  "Content-Security-Policy: default-src 'none'; script-src 'self'; "
                  "style-src 'self' 'nonce-%s'; img-src 'self'; connect-src 'self'; "
                  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                  "require-trusted-types-for 'script'; trusted-types 'none'\r\n"
                  "Cross-Origin-Opener-Policy: same-origin\r\nReferrer-Policy: no-referrer\r\n",
                  nonce);
    const char *page = asset_text("index.html");
    const char *mark = strstr(page, NONCE_MARK);
    if (mark != NULL) {
        buffer_format(&reply->body, "%.*s%s", (int)(mark - page), page, nonce);
        page = mark + strlen(NONCE_MARK);
    }
    buffer_append_text(&reply->body, page);
    reply->type = "text/html; charset=utf-8";
    reply_end(reply, 200);
}

static void show_asset(Exchange *exchange)
{
    const char *name = exchange->name.bytes;
    const char *text = asset_text(name);
    if (text == NULL) {
        Error error = {0};
        error_set(&error, SQLSTATE_UNDEFINED_OBJECT, "the console has no file \"%s\"",
                  excerpt_of(name, strlen(name)).text);
        error_hint(&error, "its page is at /");
        exchange_refuse(exchange, 404, &error);
        return;
    }
    exchange->reply.type = type_of_asset(name);
    buffer_append_text(&exchange->reply.body, text);
    reply_end(&exchange->reply, 200);
}

const Route PAGE_ROUTE = {"/", HTTP_GET, .is_public = true, .start = show_page};
const Route ASSET_ROUTE = {"/console/", HTTP_GET, .is_public = true, .start = show_asset};
