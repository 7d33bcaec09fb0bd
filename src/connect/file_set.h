/* The files that feed one source, and what its options say about them. */
#ifndef WEIR_CONNECT_FILE_SET_H
#define WEIR_CONNECT_FILE_SET_H

#include "engine/source.h"
#include "format/layout.h"

typedef struct File {
    const char *name; /* for messages */
    const char *path; /* NULL for standard input */
    bool is_live;
    bool must_not_block_sender;
    uint64_t start;      /* where standard input stood, if it is a regular file */
    uint64_t size;       /* from there on; 0 if live */
    uint64_t final_size; /* set when reading leaves it */
} File;

typedef struct FileSet {
    Memory *memory;
    File *files;
    size_t count;
    bool is_live;      /* any of them is */
    Channel *channels; /* room for `count` */
    size_t channel_count;
    uint64_t total_bytes;
    size_t threads;
    SourceObserver observer;
    FormatOptions options;

    /* What inference saw of the file that it sampled, which reading must not judge afresh. */
    const File *sampled_file;
    FormatOptions sampled_options;
} FileSet;

/* Checks the options, and that each file is there to be read. Opens none. */
bool file_set_init(FileSet *set, const SourceConfig *config, Arena *arena, Error *error);

FormatOptions file_set_options(const FileSet *set, const File *file);

/* Reports `errno`. */
bool file_error(const File *file, const char *action, Error *error);

#endif
