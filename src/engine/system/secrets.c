/* Keeping passwords out of what the system tables show. Options are never shown at all. */
#include "engine/system/tables.h"

static const char MASK[] = "***";

/* A URI ends with its line, and within SQL at its closing quote. Two quotes stand for one. */
static size_t length_of_uri(const char *uri, bool is_quoted)
{
    size_t length = 0;
    while (uri[length] != '\0' && uri[length] != '\n' &&
           !(is_quoted && uri[length] == '\'' && uri[length + 1] != '\'')) {
        length += is_quoted && uri[length] == '\'' ? 2 : 1;
    }
    return length;
}

/*
 * `rest` follows the "://". A password may hold any character, so all before the last @ is taken
 * for one. If a ? stands before that, the @ may be in the query, and nothing is safe to show.
 */
static void write_masked(Buffer *shown, const char *rest, size_t length)
{
    const char *at = memrchr(rest, '@', length);
    const char *query = memchr(rest, '?', length);
    if (at != NULL) {
        buffer_append_text(shown, MASK);
    }
    if (at != NULL && query != NULL && query < at) {
        return;
    }
    const char *start = at != NULL ? at : rest;
    const char *end = query != NULL ? query + 1 : rest + length;
    buffer_append(shown, start, (size_t)(end - start));
    buffer_append_text(shown, query != NULL ? MASK : "");
}

bool hide_secrets(const char *text, Arena *arena, const char **shown)
{
    *shown = text;
    if (text == NULL || strstr(text, "://") == NULL) {
        return true;
    }
    Buffer masked;
    buffer_init(&masked, arena->memory);
    for (const char *mark; (mark = strstr(text, "://")) != NULL;) {
        const char *rest = mark + strlen("://");
        size_t length = length_of_uri(rest, memchr(text, '\'', (size_t)(mark - text)) != NULL);
        buffer_append(&masked, text, (size_t)(rest - text));
        write_masked(&masked, rest, length);
        text = rest + length;
    }
    buffer_append_text(&masked, text);
    *shown = take_text(&masked, arena);
    return *shown != NULL;
}
