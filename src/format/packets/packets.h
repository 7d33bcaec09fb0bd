/* Packets to columns. As with text, pieces can be taken in any order, on any thread. */
#ifndef WEIR_FORMAT_PACKETS_PACKETS_H
#define WEIR_FORMAT_PACKETS_PACKETS_H

#include "data/vector.h"
#include "format/records.h"
#include "format/survey.h"

/* A piece of a capture that is a capture itself: the headers in force, and then whole records. */
typedef struct Packets {
    const char *file;
    const char *bytes;
    size_t length;
    size_t count; /* of the records that are packets */
} Packets;

/* As `decode_lines`. A packet counts as a line. Fails also if libpcap refuses the headers. */
bool packets_decode(const Binding *binding, Packets packets, Arena *arena, Records *records,
                    Vector **columns, Error *error);

/* Every column with its type, which no packet can change. */
bool packets_describe(Arena *arena, Survey *survey);

/* As `survey_lines`. All that it can find is the disorder of times and integers. */
bool packets_survey(const Binding *binding, Packets packets, Arena *arena, Survey *survey,
                    Error *error);

#endif
