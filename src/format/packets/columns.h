/* The columns of a capture: their names, their types, and the other types that they can take. */
#ifndef WEIR_FORMAT_PACKETS_COLUMNS_H
#define WEIR_FORMAT_PACKETS_COLUMNS_H

#include "data/vector.h"
#include "format/field.h"
#include "format/records.h"

typedef enum PacketColumn {
    PACKET_TS,
    PACKET_LENGTH, /* the last that is known without looking into the frame */
    PACKET_SRC,
    PACKET_DST,
    PACKET_PROTOCOL,
    PACKET_SRC_PORT,
    PACKET_DST_PORT,
    PACKET_IP_ID,
    PACKET_TTL,
    PACKET_SYN,
    PACKET_ACK,
    PACKET_FIN,
    PACKET_RST,
    PACKET_PAYLOAD,
    PACKET_COLUMN_COUNT,
} PacketColumn;

const char *packet_column_name(PacketColumn column);
Type packet_column_type(PacketColumn column);

/* Ignores case. PACKET_COLUMN_COUNT if there is none. */
PacketColumn packet_column_find(const char *name);

/* Fails unless the field names a column, and has no type yet or one that the column can take. */
bool packet_column_check(const Field *field, const char *file, Error *error);

/* Turns a vector of a column's own type into the field's. A misfit rejects its record. */
bool packet_column_convert(const Field *field, Records *records, Arena *arena, Vector *vector);

#endif
