/* Picks the connector for a source's locations. */
#include <string.h>

#include "connect/files.h"

/* The length of the scheme if the location is a URI, else 0. */
static size_t scheme_length(const char *location)
{
    size_t length = strspn(location, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                     "0123456789+-.");
    return strncmp(location + length, "://", 3) == 0 ? length : 0;
}

/* The message leaves out the rest of the URI, which may hold a password. */
static void refuse_uri(const char *location, size_t length, Error *error)
{
    error_set(error, SQLSTATE_NOT_SUPPORTED, "sources at %s:// are not supported",
              excerpt_of(location, length).text);
    error_hint(error, "pipe the records in from a client, for example: curl -sN URL | weir "
                      "'SELECT ... FROM stdin'");
}

Source *source_open(const SourceConfig *config, Error *error)
{
    for (size_t i = 0; i < config->location_count; i++) {
        size_t length = scheme_length(config->locations[i]);
        if (length > 0) {
            refuse_uri(config->locations[i], length, error);
            return NULL;
        }
    }
    return files_open(config, error);
}
