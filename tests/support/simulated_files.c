#include "support/simulated_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECTOR_BYTES = 512,
};

/* A new size, or the whole sectors that a write has touched, as it left them. */
typedef struct FileChange {
    size_t offset;
    size_t end;
    char *sectors; /* NULL for a change of size, to `end` */
} FileChange;

typedef struct FolderChange {
    char old_name[SIMULATED_NAME_BYTES];
    Link link;
} FolderChange;

void *simulated_resize(void *block, size_t size)
{
    void *resized = realloc(block, size + 1);
    if (resized == NULL) {
        abort();
    }
    return resized;
}

bool simulated_coin(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 63 != 0;
}

static bool survives(Loss loss, uint64_t *seed)
{
    return loss == LOSS_OF_NOTHING || (loss != LOSS_OF_ALL && simulated_coin(seed));
}

static size_t least(size_t left, size_t right)
{
    return left < right ? left : right;
}

static void resize_contents(Contents *contents, size_t size)
{
    contents->bytes = simulated_resize(contents->bytes, size);
    if (size > contents->size) {
        memset(contents->bytes + contents->size, 0, size - contents->size);
    }
    contents->size = size;
}

static void add_change(SimulatedFile *file, FileChange change)
{
    file->changes = simulated_resize(file->changes, (file->change_count + 1) * sizeof change);
    file->changes[file->change_count++] = change;
}

void simulated_file_free(SimulatedFile *file)
{
    simulated_file_settle(file, LOSS_OF_ALL, NULL);
    free(file->changes);
    free(file->seen.bytes);
    free(file->durable.bytes);
    free(file);
}

void simulated_file_resize(SimulatedFile *file, size_t size)
{
    resize_contents(&file->seen, size);
    add_change(file, (FileChange){.end = size});
}

void simulated_file_write(SimulatedFile *file, size_t offset, const void *bytes, size_t length)
{
    if (length == 0) {
        return;
    }
    size_t end = offset + length;
    if (end > file->seen.size) {
        simulated_file_resize(file, end);
    }
    memcpy(file->seen.bytes + offset, bytes, length);

    FileChange change = {
        .offset = offset / SECTOR_BYTES * SECTOR_BYTES,
        .end = least((end + SECTOR_BYTES - 1) / SECTOR_BYTES * SECTOR_BYTES, file->seen.size),
    };
    change.sectors = simulated_resize(NULL, change.end - change.offset);
    memcpy(change.sectors, file->seen.bytes + change.offset, change.end - change.offset);
    add_change(file, change);
}

static void settle_write(Contents *durable, FileChange change, Loss loss, uint64_t *seed)
{
    size_t end = least(change.end, durable->size);
    size_t step = loss == LOSS_OF_SECTORS ? SECTOR_BYTES : change.end;
    for (size_t offset = change.offset; offset < end; offset += step) {
        if (survives(loss, seed)) {
            memcpy(durable->bytes + offset, change.sectors + (offset - change.offset),
                   least(step, end - offset));
        }
    }
    free(change.sectors);
}

void simulated_file_settle(SimulatedFile *file, Loss loss, uint64_t *seed)
{
    for (size_t i = 0; i < file->change_count; i++) {
        FileChange change = file->changes[i];
        if (change.sectors != NULL) {
            settle_write(&file->durable, change, loss, seed);
        } else if (survives(loss, seed)) {
            resize_contents(&file->durable, change.end);
        }
    }
    file->change_count = 0;
}

void simulated_file_fail_sync(SimulatedFile *file, uint64_t *seed)
{
    Loss loss = LOSS_OF_SECTORS;
    if (simulated_coin(seed)) {
        loss = simulated_coin(seed) ? LOSS_OF_ALL : LOSS_OF_NOTHING;
    }
    simulated_file_settle(file, loss, seed);
    add_change(file, (FileChange){.end = file->seen.size});
}

void simulated_file_reload(SimulatedFile *file)
{
    resize_contents(&file->seen, file->durable.size);
    if (file->durable.size > 0) {
        memcpy(file->seen.bytes, file->durable.bytes, file->durable.size);
    }
}

void simulated_folder_free(SimulatedFolder *folder)
{
    free(folder->path);
    free(folder->seen.links);
    free(folder->durable.links);
    free(folder->changes);
    free(folder);
}

SimulatedFile *simulated_folder_find(const SimulatedFolder *folder, const char *name)
{
    for (size_t i = 0; i < folder->seen.count; i++) {
        if (strcmp(folder->seen.links[i].name, name) == 0) {
            return folder->seen.links[i].file;
        }
    }
    return NULL;
}

static void add_link(Links *links, const Link *link)
{
    links->links = simulated_resize(links->links, (links->count + 1) * sizeof *link);
    links->links[links->count++] = *link;
}

static void apply(Links *links, const FolderChange *change)
{
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        const char *name = links->links[i].name;
        if (strcmp(name, change->old_name) != 0 && strcmp(name, change->link.name) != 0) {
            links->links[kept++] = links->links[i];
        }
    }
    links->count = kept;
    if (change->link.name[0] != '\0') {
        add_link(links, &change->link);
    }
}

void simulated_folder_relink(SimulatedFolder *folder, const char *old_name, const char *new_name,
                             SimulatedFile *file)
{
    FolderChange change = {.link.file = file};
    snprintf(change.old_name, sizeof change.old_name, "%s", old_name);
    snprintf(change.link.name, sizeof change.link.name, "%s", new_name);
    apply(&folder->seen, &change);
    folder->changes = simulated_resize(folder->changes, (folder->change_count + 1) * sizeof change);
    folder->changes[folder->change_count++] = change;
}

void simulated_folder_settle(SimulatedFolder *folder, Loss loss, uint64_t *seed)
{
    for (size_t i = 0; i < folder->change_count; i++) {
        if (survives(loss, seed)) {
            apply(&folder->durable, &folder->changes[i]);
        }
    }
    folder->change_count = 0;
}

void simulated_folder_reload(SimulatedFolder *folder)
{
    folder->seen.count = 0;
    for (size_t i = 0; i < folder->durable.count; i++) {
        add_link(&folder->seen, &folder->durable.links[i]);
    }
}
