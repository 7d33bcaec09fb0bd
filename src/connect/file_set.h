/* Files that one reader goes through, one after another. */
#ifndef WEIR_CONNECT_FILE_SET_H
#define WEIR_CONNECT_FILE_SET_H

#include "connect/file_terms.h"
#include "connect/follow/tail.h"

typedef struct File {
    const char *name; /* for messages; it outlasts the reader */
    const char *path; /* NULL for standard input */
    Tail *tail;       /* if it is followed, and so is open already */
    bool is_live;     /* with a tail, false reads only the whole lines that it has now */
    bool must_not_block_sender;
    uint64_t start;      /* where standard input stood, if it is a regular file */
    uint64_t size;       /* from there on; 0 for a pipe */
    uint64_t final_size; /* set when reading leaves it */
    Channel channel;     /* has no name unless it is one */
} File;

typedef struct FileSet {
    FileTerms *terms;
    Memory *memory;
    File *files;
    size_t count;
    bool is_live;   /* any of them is */
    bool has_pipe;  /* so it has no positions */
    bool is_merged; /* it stands for files that will be merged by time */
    uint64_t total_bytes;
    size_t threads;
    const Cell *earlier_header; /* may be NULL */

    /* What inference saw of the file that it sampled, which reading must not judge afresh. */
    const File *sampled_file;
    FormatOptions sampled_options;
} FileSet;

static inline bool file_is_snapshot(const File *file)
{
    return file->tail != NULL && !file->is_live;
}

/* Gives a file its name and path, in `arena`. */
bool file_locate(File *file, const char *location, const char *directory, Arena *arena);

/* Checks that it is there to be read, and finds what kind it is. Does not open it. */
bool file_examine(File *file, Error *error);

/* Borrows the terms and the files. */
FileSet file_set_of(FileTerms *terms, File *files, size_t count);

FormatOptions file_set_options(const FileSet *set, const File *file);

/* A descriptor to read from, or a negative number and an error. */
int file_descriptor_open(const File *file, Error *error);
void file_descriptor_close(const File *file, int descriptor);

/* Reports `errno`. */
bool file_error(const File *file, const char *action, Error *error);

#endif
