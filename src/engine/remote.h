/* What sources and targets at a URI have in common. */
#ifndef WEIR_ENGINE_REMOTE_H
#define WEIR_ENGINE_REMOTE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/path.h"

#define SQLSTATE_CANNOT_CONNECT "08001"
#define SQLSTATE_CONNECTION_LOST "08006"
#define SQLSTATE_PROTOCOL_VIOLATION "08P01"
#define SQLSTATE_LOGIN_REFUSED "28000"

#define LAG_UNKNOWN INT64_C(-1)

/* What SQL may make use of. Each list has commas between its items, and is NULL to allow all. */
typedef struct RemoteLimits {
    const char *hosts;
    const char *variables;
    const PathRules *paths;
} RemoteLimits;

/* A connection, as the catalog shows it. */
typedef struct RemoteStatus {
    const char *state;
    char error[512]; /* why it is not connected; else empty */
    bool is_down;
    int64_t lag; /* in the peer's own units */
    int64_t reconnects;
} RemoteStatus;

/* The length of the scheme if the location is a URI, else 0. */
static inline size_t uri_scheme_length(const char *location)
{
    size_t length = strspn(location, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                     "0123456789+-.");
    return strncmp(location + length, "://", 3) == 0 ? length : 0;
}

#endif
