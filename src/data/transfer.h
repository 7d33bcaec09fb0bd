/*
 * Stored fields, described once for both directions.
 *
 * A transfer either writes or reads. Each function writes the field that it is given, or else sets
 * it, so a format's writer and its reader cannot drift apart. Failures are sticky, and past one all
 * fields read as zero.
 */
#ifndef WEIR_DATA_TRANSFER_H
#define WEIR_DATA_TRANSFER_H

#include "base/error.h"
#include "data/batch_encoding.h"

typedef struct Transfer {
    Buffer *output; /* NULL while reading */
    Decoder input;
    Arena *arena; /* for what is read */
    bool lacks_memory;
} Transfer;

static inline Transfer transfer_to(Buffer *output)
{
    return (Transfer){.output = output};
}

static inline Transfer transfer_from(const char *bytes, size_t length, Arena *arena)
{
    return (Transfer){.input = decoder_of(length == 0 ? "" : bytes, length), .arena = arena};
}

static inline bool transfer_is_reading(const Transfer *transfer)
{
    return transfer->output == NULL;
}

bool transfer_has_failed(const Transfer *transfer);

/* Fails if it has failed. */
bool transfer_check(const Transfer *transfer, Error *error);

/* What has been read makes no sense. Returns false. */
bool transfer_reject(Transfer *transfer);
void transfer_run_out_of_memory(Transfer *transfer);

void transfer_integer(Transfer *transfer, int64_t *integer);
void transfer_unsigned(Transfer *transfer, uint64_t *number);
void transfer_size(Transfer *transfer, size_t *size);
void transfer_flag(Transfer *transfer, bool *flag);
void transfer_type(Transfer *transfer, Type *type);
void transfer_value(Transfer *transfer, Type type, Value *value);

/* For an enum, whose values go from 0 through `last`. Returns the value. */
int transfer_choice(Transfer *transfer, int value, int last);

/* Of items that follow, each of which takes at least a byte. */
void transfer_count(Transfer *transfer, size_t *count);

/* The same, and makes zeroed room for the items when reading. `array` is the address of its
 * pointer. */
void transfer_array(Transfer *transfer, void *array, size_t *count, size_t item_size);

/* What is read borrows the input's bytes. */
void transfer_bytes(Transfer *transfer, const char **bytes, size_t *length);
void transfer_batch(Transfer *transfer, Batch *batch);

/* What is read is copied into the arena. Only the second may be NULL. */
void transfer_text(Transfer *transfer, const char **text);
void transfer_optional_text(Transfer *transfer, const char **text);
void transfer_script(Transfer *transfer, Script *script);

/* Replaces the buffer's contents when reading. */
void transfer_buffer(Transfer *transfer, Buffer *buffer);

#endif
