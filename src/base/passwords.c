#include "base/passwords.h"

#include <string.h>

static const char *const SECRET_WORDS[] = {"password", "secret", "token", "authorization",
                                           "key.pem"};

static void blot(char *start, const char *end)
{
    for (; start < end; start++) {
        char *close =
            strncmp(start, "${", 2) == 0 ? memchr(start, '}', (size_t)(end - start)) : NULL;
        if (close != NULL) {
            start = close;
        } else {
            *start = '*';
        }
    }
}

/* Two quotes stand for one. */
static char *end_of_string(char *start)
{
    start += strcspn(start, "'\n");
    while (start[0] == '\'' && start[1] == '\'') {
        start += 2 + strcspn(start + 2, "'\n");
    }
    return start;
}

static void blot_parameters(char *start, const char *end)
{
    for (char *next = start; (next = strstr(next, "password=")) != NULL && next < end;) {
        next += strlen("password=");
        blot(next, next + strcspn(next, "&#'\" \n"));
    }
}

/* A password may hold any character, so all up to the last @ is taken for one. */
void passwords_blot_out_of_uris(char *text)
{
    for (char *next = text; (next = strstr(next, "://")) != NULL;) {
        next += strlen("://");
        char *end = end_of_string(next);
        char *other = strstr(next, "://");
        end = other != NULL && other < end ? other : end;
        char *at = memrchr(next, '@', (size_t)(end - next));
        char *colon = at != NULL ? memchr(next, ':', (size_t)(at - next)) : NULL;
        if (colon != NULL) {
            blot(colon + 1, at);
        }
        blot_parameters(next, end);
    }
}

static void blot_options(char *text, const char *word)
{
    for (char *next = text; (next = strcasestr(next, word)) != NULL;) {
        next += strlen(word);
        char *sign = next + strspn(next, "'\" \t");
        char *quote = *sign == '=' ? sign + 1 + strspn(sign + 1, " \t") : sign;
        if (*sign == '=' && *quote == '\'') {
            blot(quote + 1, end_of_string(quote + 1));
        }
    }
}

void passwords_blot_out(char *text)
{
    passwords_blot_out_of_uris(text);
    for (size_t i = 0; i < sizeof SECRET_WORDS / sizeof *SECRET_WORDS; i++) {
        blot_options(text, SECRET_WORDS[i]);
    }
}
