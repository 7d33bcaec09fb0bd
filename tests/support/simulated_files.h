/* The files and folders of a simulated disk: what reads see, what is durable, and what waits. */
#ifndef WEIR_TESTS_SIMULATED_FILES_H
#define WEIR_TESTS_SIMULATED_FILES_H

#include "support/simulated_disk.h"

enum {
    SIMULATED_NAME_BYTES = 64,
};

typedef struct Contents {
    char *bytes;
    size_t size;
} Contents;

typedef struct SimulatedFile {
    struct SimulatedFile *next;
    Contents seen;
    Contents durable;
    struct FileChange *changes;
    size_t change_count;
} SimulatedFile;

typedef struct Link {
    char name[SIMULATED_NAME_BYTES];
    SimulatedFile *file;
} Link;

typedef struct Links {
    Link *links;
    size_t count;
} Links;

typedef struct SimulatedFolder {
    struct SimulatedFolder *next;
    char *path;
    Links seen;
    Links durable;
    struct FolderChange *changes;
    size_t change_count;
} SimulatedFolder;

/* As realloc, but it aborts if memory runs out. */
void *simulated_resize(void *block, size_t size);
bool simulated_coin(uint64_t *seed);

void simulated_file_free(SimulatedFile *file);
void simulated_file_resize(SimulatedFile *file, size_t size);
void simulated_file_write(SimulatedFile *file, size_t offset, const void *bytes, size_t length);

/* Ends the wait of its changes: each becomes durable, or is lost. */
void simulated_file_settle(SimulatedFile *file, Loss loss, uint64_t *seed);

/* What a failed sync does: the same to the sectors, while changes of size go on waiting. */
void simulated_file_fail_sync(SimulatedFile *file, uint64_t *seed);

/* Has reads see what is durable. */
void simulated_file_reload(SimulatedFile *file);

void simulated_folder_free(SimulatedFolder *folder);
SimulatedFile *simulated_folder_find(const SimulatedFolder *folder, const char *name);

/* In one step, removes `old_name` and gives the file `new_name`. Either may be empty. */
void simulated_folder_relink(SimulatedFolder *folder, const char *old_name, const char *new_name,
                             SimulatedFile *file);
void simulated_folder_settle(SimulatedFolder *folder, Loss loss, uint64_t *seed);
void simulated_folder_reload(SimulatedFolder *folder);

#endif
