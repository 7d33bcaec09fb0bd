/*
 * What lies between a file's bytes and its records, and the stages that take it off.
 *
 *   bytes -> gzip, zstd -> an encoding -> bare returns -> a JSON document, or padding -> lines
 *
 * A stage gives the same bytes however its input is cut, and holds back none that it is sure of.
 */
#ifndef WEIR_FORMAT_UNWRAP_STAGE_H
#define WEIR_FORMAT_UNWRAP_STAGE_H

#include "base/buffer.h"
#include "base/error.h"

/* They come off in this order, each at most once. */
typedef enum WrappingKind {
    WRAPPING_NONE,
    WRAPPING_GZIP,
    WRAPPING_ZSTD,
    WRAPPING_ENCODING,
    WRAPPING_BARE_RETURNS,
    WRAPPING_DOCUMENT,
    WRAPPING_PADDING,
    WRAPPING_COUNT,
} WrappingKind;

/* Its texts are borrowed. */
typedef struct Wrapping {
    WrappingKind kind;
    const char *encoding; /* as iconv names it */
    const char *root;     /* of a document; may be NULL */
    char separator;       /* around which there is padding */
} Wrapping;

/* The input of a stage, which moves `next` past what it has used. */
typedef struct Inflow {
    const char *next;
    const char *end;
    bool is_last;
} Inflow;

/* One block of counted memory. */
typedef struct ByteStage ByteStage;

struct ByteStage {
    /* Appends a bounded amount. If it uses and appends nothing, it needs more input or is done. */
    bool (*run)(ByteStage *stage, Inflow *input, Buffer *output, Error *error);
    void (*release)(ByteStage *stage); /* may be NULL */
    const char *file;                  /* for messages */
};

ByteStage *stage_open(Wrapping wrapping, const char *file, Memory *memory, Error *error);
void stage_close(ByteStage *stage);

/* Whether iconv knows it. */
bool encoding_is_known(const char *name);

/* For `stage_open`. */
ByteStage *gzip_stage_open(const char *file, Memory *memory, Error *error);
ByteStage *zstd_stage_open(const char *file, Memory *memory, Error *error);
ByteStage *encoding_stage_open(const char *encoding, Memory *memory, Error *error);
ByteStage *returns_stage_open(Memory *memory);
ByteStage *document_stage_open(const char *root, Memory *memory);
ByteStage *padding_stage_open(char separator, Memory *memory);

#endif
