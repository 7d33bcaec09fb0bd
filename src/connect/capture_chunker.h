/* The chunker's way with a packet capture. */
#ifndef WEIR_CONNECT_CAPTURE_CHUNKER_H
#define WEIR_CONNECT_CAPTURE_CHUNKER_H

#include "connect/chunker.h"

/* Takes one chunk's worth of bytes, and more only for as long as they hold no whole record. */
ChunkKind chunker_take_packets(Chunker *chunker, Chunk *chunk);

/* Takes note of the headers among whole records that come before what is to be read. */
bool chunker_pass_records(Chunker *chunker, const char *bytes, size_t length, Error *error);

#endif
