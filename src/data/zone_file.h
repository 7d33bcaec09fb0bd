/* The system's time zone files, in the TZif format of RFC 8536. */
#ifndef WEIR_DATA_ZONE_FILE_H
#define WEIR_DATA_ZONE_FILE_H

#include "data/time_zone.h"

/* By a name such as "europe/paris". No name can lead out of the folder of zones. */
bool zone_file_load(const char *name, size_t length, TimeZone *zone);

/* False for a damaged file, one of version 1, and one that counts leap seconds. */
bool zone_file_parse(const uint8_t *bytes, size_t size, TimeZone *zone);

#endif
