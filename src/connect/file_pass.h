/* One pass through a set of files: its chunks in order, each decoded or surveyed by some thread. */
#ifndef WEIR_CONNECT_FILE_PASS_H
#define WEIR_CONNECT_FILE_PASS_H

#include "base/pipeline.h"
#include "connect/chunker.h"
#include "format/decode.h"
#include "format/survey.h"

typedef enum PassKind {
    PASS_DECODE,
    PASS_SURVEY,
} PassKind;

/* A chunk and what was made of it. Without lines, there are no records and no findings. */
typedef struct Piece {
    Chunk chunk;
    Arena arena;
    Records records; /* of PASS_DECODE */
    Vector *columns;
    Survey survey; /* of PASS_SURVEY */
} Piece;

typedef struct FilePass {
    Chunker chunker; /* once started, it is the workers' if there are any */
    PassKind kind;
    Piece *pieces; /* NULL until started */
    size_t piece_count;
    Pipeline pipeline;
    const Piece *latest;
    uint64_t reported_bytes;
} FilePass;

void file_pass_init(FilePass *pass, const FileSet *set, PassKind kind);
void file_pass_release(FilePass *pass);

/* How many a pass is worth, with the caller's. */
size_t file_pass_threads(const FileSet *set);

bool file_pass_start(FilePass *pass, FieldList fields, Error *error);

/* Valid until the next call. The end, or a failure, comes again and again. */
const Piece *file_pass_next(FilePass *pass, Error *error);

/* Tells the observer how far the pass has got, if it is time to. False if that says to stop. */
bool file_pass_report(FilePass *pass);

/* The next piece, and then a report, which may cancel the pass. */
const Piece *file_pass_next_survey(FilePass *pass, Error *error);

#endif
