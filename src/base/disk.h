/*
 * The disk, as a table of functions that a test can replace.
 *
 * Files are named within an open folder, and both are known by handles. Each function gives 0 or
 * an errno value, and any thread may call it. Nothing is durable until it is synced: a file's bytes
 * and size by `sync`, and its name by `sync_folder`.
 */
#ifndef WEIR_BASE_DISK_H
#define WEIR_BASE_DISK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NO_HANDLE = -1,
};

typedef enum OpenMode {
    OPEN_TO_READ,
    OPEN_TO_CHANGE,
    OPEN_NEW, /* empty and private to the user, in place of any file of that name */
} OpenMode;

/* It may remove the file that it is told of. */
typedef void NameVisitor(void *context, const char *name);

typedef struct Disk {
    void *context;

    /* Makes the folder and its parents if need be, durably and private to the user. */
    int (*open_folder)(void *context, const char *path, int *folder);

    /* Holds it until it is closed. With EWOULDBLOCK, `holder` is a process's id, or 0. */
    int (*lock_folder)(void *context, int folder, long *holder);
    int (*list_folder)(void *context, int folder, NameVisitor *visit, void *visitor_context);
    int (*sync_folder)(void *context, int folder);
    int (*rename)(void *context, int folder, const char *name, const char *new_name);
    int (*remove)(void *context, int folder, const char *name);

    int (*open)(void *context, int folder, const char *name, OpenMode mode, int *file);
    void (*close)(void *context, int handle);
    int (*measure)(void *context, int file, uint64_t *size);

    /* These may move fewer than `length` bytes. Only a read at the end of the file moves none. */
    int (*read)(void *context, int file, uint64_t offset, void *bytes, size_t length,
                size_t *count);
    int (*write)(void *context, int file, uint64_t offset, const void *bytes, size_t length,
                 size_t *count);

    /* Grows a file from `size` to `new_size` with zeros, for which the disk sets room aside. */
    int (*reserve)(void *context, int file, uint64_t size, uint64_t new_size);
    int (*truncate)(void *context, int file, uint64_t size);

    /* After a failure, what was written may never reach the disk, though a later sync succeeds. */
    int (*sync)(void *context, int file);
} Disk;

/* Past the process's limit on the size of a file it gives EFBIG, and raises no signal. */
const Disk *disk_of_system(void);

/* Whether a failure is for lack of room. */
bool disk_is_full(int failure);

#endif
