/* Finds the fields of a set of files: a guess from the start, checked against all if they end. */
#ifndef WEIR_CONNECT_FILE_INFERENCE_H
#define WEIR_CONNECT_FILE_INFERENCE_H

#include "connect/chunker.h"
#include "format/schema.h"

/* What one request found is kept, so that the next reads the files only if it asks for more. */
typedef struct FileInference {
    FileSet *set;
    Chunker *chunker; /* the one that will read the rows, and is only looked into */
    Schema schema;
    bool has_sample;
    bool has_records; /* some sound one has been seen */
    bool has_all_names;
} FileInference;

void file_inference_init(FileInference *inference, FileSet *set, Chunker *chunker);
void file_inference_release(FileInference *inference);

/* Brings `schema` up to the request. */
bool file_inference_run(FileInference *inference, const InferenceRequest *request, Error *error);

#endif
