/* The normal form of a password, by SASLprep (RFC 4013). */
#ifndef WEIR_SERVER_PG_SASLPREP_H
#define WEIR_SERVER_PG_SASLPREP_H

#include "base/buffer.h"

/*
 * Appends the form from which clients derive their keys. A password that SASLprep forbids, or that
 * is not UTF-8, is appended as it is, as libpq uses it. Returns false if memory ran out.
 */
bool saslprep_append(Buffer *prepared, const char *password);

#endif
