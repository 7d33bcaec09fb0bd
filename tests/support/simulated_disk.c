#include "support/simulated_disk.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/simulated_files.h"

enum {
    MOST_HANDLES = 256,
};

typedef struct Handle {
    SimulatedFolder *folder; /* NULL if the handle is free */
    SimulatedFile *file;     /* NULL for the folder itself */
    bool may_change;
    bool holds_lock;
} Handle;

struct SimulatedDisk {
    Disk interface;
    pthread_mutex_t mutex;
    uint64_t seed;
    SimulatedFolder *folders;
    SimulatedFile *files; /* the nameless too */
    Handle handles[MOST_HANDLES];

    Fault fault; /* whose `nth` counts down */
    bool has_faulted;
    uint64_t capacity;
    long call_counts[DISK_OTHERS + 1];
    uint64_t written_bytes;
};

static bool has_crashed(const SimulatedDisk *disk)
{
    return disk->has_faulted && disk->fault.kind == FAULT_CRASH;
}

/* Starts a call of that kind, or of none, and gives the failure that it is to meet. */
static int enter(SimulatedDisk *disk, unsigned call)
{
    pthread_mutex_lock(&disk->mutex);
    Fault *fault = &disk->fault;
    if (has_crashed(disk)) {
        return EIO;
    }
    disk->call_counts[call]++;
    if (fault->kind == FAULT_NONE || (fault->calls & call) == 0 || --fault->nth > 0) {
        return 0;
    }
    disk->has_faulted = true;
    if (fault->kind == FAULT_SHORT_WRITE || (fault->kind == FAULT_ONCE && fault->nth < 0)) {
        return 0;
    }
    return fault->failure != 0 ? fault->failure : EIO;
}

static int leave(SimulatedDisk *disk, int failure)
{
    pthread_mutex_unlock(&disk->mutex);
    return failure;
}

static SimulatedFolder *folder_at(SimulatedDisk *disk, const char *path)
{
    for (SimulatedFolder *folder = disk->folders; folder != NULL; folder = folder->next) {
        if (strcmp(folder->path, path) == 0) {
            return folder;
        }
    }
    SimulatedFolder *folder = simulated_resize(NULL, sizeof *folder);
    *folder =
        (SimulatedFolder){.next = disk->folders, .path = simulated_resize(NULL, strlen(path))};
    memcpy(folder->path, path, strlen(path) + 1);
    disk->folders = folder;
    return folder;
}

static SimulatedFile *make_file(SimulatedDisk *disk, SimulatedFolder *folder, const char *name)
{
    SimulatedFile *file = simulated_resize(NULL, sizeof *file);
    *file = (SimulatedFile){.next = disk->files, .seen.bytes = simulated_resize(NULL, 0)};
    disk->files = file;
    simulated_folder_relink(folder, "", name, file);
    return file;
}

static int add_handle(SimulatedDisk *disk, Handle handle, int *number)
{
    for (int i = 0; i < MOST_HANDLES; i++) {
        if (disk->handles[i].folder == NULL) {
            disk->handles[i] = handle;
            *number = i;
            return 0;
        }
    }
    return EMFILE;
}

static SimulatedFile *file_to_change(const SimulatedDisk *disk, int handle)
{
    if (!disk->handles[handle].may_change) {
        abort();
    }
    return disk->handles[handle].file;
}

static uint64_t free_bytes(const SimulatedDisk *disk)
{
    uint64_t used = simulated_disk_used_bytes(disk);
    return used < disk->capacity ? disk->capacity - used : 0;
}

static int open_folder(void *context, const char *path, int *folder)
{
    int failure = enter(context, 0);
    if (failure == 0) {
        failure = add_handle(context, (Handle){.folder = folder_at(context, path)}, folder);
    }
    return leave(context, failure);
}

static int lock_folder(void *context, int folder, long *holder)
{
    SimulatedDisk *disk = context;
    int failure = enter(disk, 0);
    for (int i = 0; i < MOST_HANDLES; i++) {
        if (disk->handles[i].holds_lock &&
            disk->handles[i].folder == disk->handles[folder].folder) {
            *holder = getpid();
            failure = EWOULDBLOCK;
        }
    }
    disk->handles[folder].holds_lock = failure == 0;
    return leave(disk, failure);
}

static int list_folder(void *context, int folder, NameVisitor *visit, void *visitor_context)
{
    SimulatedDisk *disk = context;
    int failure = enter(disk, 0);
    const Links *seen = &disk->handles[folder].folder->seen;
    for (size_t i = seen->count; failure == 0 && i > 0; i--) {
        Link link = seen->links[i - 1];
        visit(visitor_context, link.name);
    }
    return leave(disk, failure);
}

static int sync_folder(void *context, int folder)
{
    SimulatedDisk *disk = context;
    int failure = enter(disk, DISK_SYNCS);
    if (failure == 0) {
        simulated_folder_settle(disk->handles[folder].folder, LOSS_OF_NOTHING, NULL);
    }
    return leave(disk, failure);
}

static int rename_file(void *context, int folder, const char *name, const char *new_name)
{
    SimulatedDisk *disk = context;
    int failure = enter(disk, DISK_OTHERS);
    SimulatedFile *file = simulated_folder_find(disk->handles[folder].folder, name);
    if (failure == 0 && file != NULL) {
        simulated_folder_relink(disk->handles[folder].folder, name, new_name, file);
    }
    return leave(disk, failure == 0 && file == NULL ? ENOENT : failure);
}

static int remove_file(void *context, int folder, const char *name)
{
    return rename_file(context, folder, name, "");
}

static int open_file(void *context, int folder, const char *name, OpenMode mode, int *file)
{
    SimulatedDisk *disk = context;
    int failure = enter(disk, mode == OPEN_NEW ? DISK_OTHERS : 0);
    if (failure != 0) {
        return leave(disk, failure);
    }
    Handle handle = {.folder = disk->handles[folder].folder, .may_change = mode != OPEN_TO_READ};
    handle.file = mode == OPEN_NEW ? make_file(disk, handle.folder, name)
                                   : simulated_folder_find(handle.folder, name);
    return leave(disk, handle.file != NULL ? add_handle(disk, handle, file) : ENOENT);
}

static void close_handle(void *context, int handle)
{
    SimulatedDisk *disk = context;
    enter(disk, 0);
    if (disk->handles[handle].folder == NULL) {
        abort();
    }
    disk->handles[handle] = (Handle){0};
    leave(disk, 0);
}

static int measure_file(void *context, int file, uint64_t *size)
{
    SimulatedDisk *disk = context;
    int failure = enter(disk, 0);
    *size = disk->handles[file].file->seen.size;
    return leave(disk, failure);
}

static int read_file(void *context, int file, uint64_t offset, void *bytes, size_t length,
                     size_t *count)
{
    SimulatedDisk *disk = context;
    int failure = enter(disk, 0);
    const Contents *seen = &disk->handles[file].file->seen;
    *count = 0;
    if (failure == 0 && offset < seen->size) {
        *count = length < seen->size - offset ? length : seen->size - offset;
        memcpy(bytes, seen->bytes + offset, *count);
    }
    return leave(disk, failure);
}

static int write_file(void *context, int handle, uint64_t offset, const void *bytes, size_t length,
                      size_t *count)
{
    SimulatedDisk *disk = context;
    int failure = enter(disk, DISK_WRITES);
    SimulatedFile *file = file_to_change(disk, handle);
    if (failure != 0) {
        length = has_crashed(disk) || simulated_coin(&disk->seed) ? 0 : length / 2;
    } else if (disk->has_faulted && disk->fault.kind == FAULT_SHORT_WRITE) {
        length = (length + 1) / 2;
    }
    uint64_t limit = file->seen.size + free_bytes(disk);
    if (offset + length > limit) {
        length = offset < limit ? limit - offset : 0;
        failure = failure == 0 && length == 0 ? ENOSPC : failure;
    }
    simulated_file_write(file, offset, bytes, length);
    disk->written_bytes += length;
    *count = length;
    return leave(disk, failure);
}

/* Like ext4, it keeps the room that it got before it ran out. */
static int reserve_room(void *context, int handle, uint64_t size, uint64_t new_size)
{
    (void)size;
    SimulatedDisk *disk = context;
    int failure = enter(disk, DISK_OTHERS);
    SimulatedFile *file = file_to_change(disk, handle);
    if (failure == 0 && new_size > file->seen.size) {
        uint64_t limit = file->seen.size + free_bytes(disk);
        simulated_file_resize(file, new_size < limit ? new_size : limit);
        failure = new_size > limit ? ENOSPC : 0;
    }
    return leave(disk, failure);
}

static int truncate_file(void *context, int handle, uint64_t size)
{
    int failure = enter(context, DISK_OTHERS);
    if (failure == 0) {
        simulated_file_resize(file_to_change(context, handle), size);
    }
    return leave(context, failure);
}

static int sync_file(void *context, int handle)
{
    SimulatedDisk *disk = context;
    int failure = enter(disk, DISK_SYNCS);
    if (failure == 0) {
        simulated_file_settle(disk->handles[handle].file, LOSS_OF_NOTHING, NULL);
    } else if (!has_crashed(disk)) {
        simulated_file_fail_sync(disk->handles[handle].file, &disk->seed);
    }
    return leave(disk, failure);
}

SimulatedDisk *simulated_disk_new(uint64_t seed)
{
    SimulatedDisk *disk = simulated_resize(NULL, sizeof *disk);
    *disk = (SimulatedDisk){
        .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
        .seed = seed * 0x9E3779B97F4A7C15U,
        .capacity = INT64_MAX,
    };
    disk->interface = (Disk){
        .context = disk,
        .open_folder = open_folder,
        .lock_folder = lock_folder,
        .list_folder = list_folder,
        .sync_folder = sync_folder,
        .rename = rename_file,
        .remove = remove_file,
        .open = open_file,
        .close = close_handle,
        .measure = measure_file,
        .read = read_file,
        .write = write_file,
        .reserve = reserve_room,
        .truncate = truncate_file,
        .sync = sync_file,
    };
    return disk;
}

static void check_all_is_closed(const SimulatedDisk *disk)
{
    for (int i = 0; i < MOST_HANDLES; i++) {
        if (disk->handles[i].folder != NULL) {
            fprintf(stderr, "a handle in \"%s\" is still open\n", disk->handles[i].folder->path);
            abort();
        }
    }
}

void simulated_disk_free(SimulatedDisk *disk)
{
    check_all_is_closed(disk);
    while (disk->folders != NULL) {
        SimulatedFolder *folder = disk->folders;
        disk->folders = folder->next;
        simulated_folder_free(folder);
    }
    while (disk->files != NULL) {
        SimulatedFile *file = disk->files;
        disk->files = file->next;
        simulated_file_free(file);
    }
    free(disk);
}

const Disk *simulated_disk_interface(SimulatedDisk *disk)
{
    return &disk->interface;
}

void simulated_disk_set_fault(SimulatedDisk *disk, Fault fault)
{
    enter(disk, 0);
    disk->fault = fault;
    disk->has_faulted = false;
    leave(disk, 0);
}

bool simulated_disk_has_faulted(const SimulatedDisk *disk)
{
    return disk->has_faulted;
}

void simulated_disk_set_capacity(SimulatedDisk *disk, uint64_t bytes)
{
    disk->capacity = bytes < INT64_MAX ? bytes : INT64_MAX;
}

uint64_t simulated_disk_used_bytes(const SimulatedDisk *disk)
{
    uint64_t used = 0;
    for (const SimulatedFolder *folder = disk->folders; folder != NULL; folder = folder->next) {
        for (size_t i = 0; i < folder->seen.count; i++) {
            used += folder->seen.links[i].file->seen.size;
        }
    }
    return used;
}

long simulated_disk_call_count(const SimulatedDisk *disk, unsigned calls)
{
    long count = 0;
    for (unsigned call = DISK_WRITES; call <= DISK_OTHERS; call *= 2) {
        count += (calls & call) != 0 ? disk->call_counts[call] : 0;
    }
    return count;
}

uint64_t simulated_disk_written_bytes(const SimulatedDisk *disk)
{
    return disk->written_bytes;
}

void simulated_disk_crash(SimulatedDisk *disk)
{
    enter(disk, 0);
    disk->fault = (Fault){.kind = FAULT_CRASH};
    disk->has_faulted = true;
    leave(disk, 0);
}

void simulated_disk_restart(SimulatedDisk *disk, Loss loss)
{
    check_all_is_closed(disk);
    simulated_disk_set_fault(disk, (Fault){.kind = FAULT_NONE});
    if (loss == LOSS_OF_PROCESS) {
        return;
    }
    for (SimulatedFolder *folder = disk->folders; folder != NULL; folder = folder->next) {
        simulated_folder_settle(folder, loss, &disk->seed);
        simulated_folder_reload(folder);
        for (size_t i = 0; i < folder->seen.count; i++) {
            simulated_file_settle(folder->seen.links[i].file, loss, &disk->seed);
            simulated_file_reload(folder->seen.links[i].file);
        }
    }
}

const char *simulated_disk_file_name(SimulatedDisk *disk, const char *path, size_t index)
{
    const Links *seen = &folder_at(disk, path)->seen;
    return index < seen->count ? seen->links[index].name : NULL;
}

char *simulated_disk_file(SimulatedDisk *disk, const char *path, const char *name, size_t *size)
{
    SimulatedFile *file = simulated_folder_find(folder_at(disk, path), name);
    *size = file != NULL ? file->seen.size : 0;
    return file != NULL ? file->seen.bytes : NULL;
}

void simulated_disk_put_file(SimulatedDisk *disk, const char *path, const char *name,
                             const void *bytes, size_t size)
{
    SimulatedFolder *folder = folder_at(disk, path);
    if (bytes == NULL) {
        simulated_folder_relink(folder, name, "", NULL);
    } else {
        SimulatedFile *file = make_file(disk, folder, name);
        simulated_file_write(file, 0, bytes, size);
        simulated_file_settle(file, LOSS_OF_NOTHING, NULL);
    }
    simulated_folder_settle(folder, LOSS_OF_NOTHING, NULL);
}
