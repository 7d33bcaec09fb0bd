#include "base/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
    PIECE_BYTES = 4 << 20, /* the most that is written at once */
    BULK_BYTES = 256 * 1024,
};

static int failure_of(long result)
{
    return result < 0 ? errno : 0;
}

/* Some file systems have no sync for a folder, and need none. */
static int sync_folder(void *context, int folder)
{
    (void)context;
    return fsync(folder) == 0 || errno == EINVAL ? 0 : errno;
}

/* A parent that may not be read cannot be synced, which is no reason to refuse its child. */
static int sync_parent(const char *path)
{
    char parent_path[PATH_MAX + sizeof "/.."];
    snprintf(parent_path, sizeof parent_path, "%s/..", path);
    int parent = open(parent_path, FOLDER_FLAGS);
    if (parent < 0) {
        return errno == EACCES ? 0 : errno;
    }
    int failure = sync_folder(NULL, parent);
    close(parent);
    return failure;
}

static int make_folders(const char *path)
{
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof prefix) {
        return ENAMETOOLONG;
    }
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/') {
            continue;
        }
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        int failure = mkdir(prefix, S_IRWXU) == 0 ? sync_parent(prefix) : errno;
        if (failure != 0 && failure != EEXIST) {
            return failure;
        }
    }
    return 0;
}

static int open_folder(void *context, const char *path, int *folder)
{
    (void)context;
    *folder = open(path, FOLDER_FLAGS);
    if (*folder < 0 && errno == ENOENT) {
        int failure = make_folders(path);
        if (failure != 0) {
            return failure;
        }
        *folder = open(path, FOLDER_FLAGS);
    }
    return failure_of(*folder);
}

/*
 * flock does not tell who holds it. So the holder also locks the byte whose offset is its process
 * id, which others can ask for. That takes no room on a full disk, and ends with the process.
 */
static int lock_folder(void *context, int folder, long *holder)
{
    (void)context;
    int failure = failure_of(flock(folder, LOCK_EX | LOCK_NB));
    if (failure == 0) {
        struct flock own = {.l_type = F_RDLCK, .l_start = getpid(), .l_len = 1};
        fcntl(folder, F_OFD_SETLK, &own);
        return 0;
    }
    struct flock other = {.l_type = F_WRLCK};
    bool is_known = fcntl(folder, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
    *holder = is_known ? (long)other.l_start : 0;
    return failure;
}

static int list_folder(void *context, int folder, NameVisitor *visit, void *visitor_context)
{
    (void)context;
    int copy = openat(folder, ".", FOLDER_FLAGS);
    if (copy < 0) {
        return errno;
    }
    DIR *entries = fdopendir(copy);
    if (entries == NULL) {
        int failure = errno;
        close(copy);
        return failure;
    }
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(entries)) != NULL; errno = 0) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            visit(visitor_context, entry->d_name);
        }
    }
    int failure = errno;
    closedir(entries);
    return failure;
}

static int rename_file(void *context, int folder, const char *name, const char *new_name)
{
    (void)context;
    return failure_of(renameat(folder, name, folder, new_name));
}

static int remove_file(void *context, int folder, const char *name)
{
    (void)context;
    return failure_of(unlinkat(folder, name, 0));
}

static int open_file(void *context, int folder, const char *name, OpenMode mode, int *file)
{
    (void)context;
    int flags = O_CLOEXEC | O_NONBLOCK | (mode == OPEN_TO_READ ? O_RDONLY : O_RDWR);
    if (mode == OPEN_NEW) {
        unlinkat(folder, name, 0);
        flags |= O_CREAT | O_EXCL;
    }
    *file = openat(folder, name, flags, S_IRUSR | S_IWUSR);
    return failure_of(*file);
}

static void close_handle(void *context, int handle)
{
    (void)context;
    close(handle);
}

static int measure_file(void *context, int file, uint64_t *size)
{
    (void)context;
    struct stat status;
    if (fstat(file, &status) != 0) {
        return errno;
    }
    *size = (uint64_t)status.st_size;
    return 0;
}

static int read_file(void *context, int file, uint64_t offset, void *bytes, size_t length,
                     size_t *count)
{
    (void)context;
    ssize_t result = TEMP_FAILURE_RETRY(pread(file, bytes, length, (off_t)offset));
    *count = result < 0 ? 0 : (size_t)result;
    return failure_of(result);
}

/* The kernel's own check raises SIGXFSZ, which ends a process that does not expect it. */
static bool is_past_limit(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
}

static int write_file(void *context, int file, uint64_t offset, const void *bytes, size_t length,
                      size_t *count)
{
    (void)context;
    *count = 0;
    if (is_past_limit(offset + length)) {
        return EFBIG;
    }
    size_t piece = length < PIECE_BYTES ? length : PIECE_BYTES;
    ssize_t result = TEMP_FAILURE_RETRY(pwrite(file, bytes, piece, (off_t)offset));
    if (result <= 0) {
        return result < 0 ? errno : EIO;
    }
    *count = (size_t)result;
    if (*count >= BULK_BYTES) {
        /* The device works while the next bytes are made. A failure shows at the sync. */
        sync_file_range(file, (off_t)offset, result, SYNC_FILE_RANGE_WRITE);
    }
    if (*count == PIECE_BYTES) {
        /* Pages that are on the device by now serve again, which costs less than new ones. */
        posix_fadvise(file, 0, (off_t)offset + result, POSIX_FADV_DONTNEED);
    }
    return 0;
}

static int reserve_room(void *context, int file, uint64_t size, uint64_t new_size)
{
    (void)context;
    if (is_past_limit(new_size)) {
        return EFBIG;
    }
    int failure = EINTR;
    while (failure == EINTR) {
        failure = posix_fallocate(file, (off_t)size, (off_t)(new_size - size));
    }
    return failure;
}

static int truncate_file(void *context, int file, uint64_t size)
{
    (void)context;
    return failure_of(TEMP_FAILURE_RETRY(ftruncate(file, (off_t)size)));
}

static int sync_file(void *context, int file)
{
    (void)context;
    return failure_of(fdatasync(file));
}

const Disk *disk_of_system(void)
{
    static const Disk SYSTEM = {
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
    return &SYSTEM;
}

bool disk_is_full(int failure)
{
    return failure == ENOSPC || failure == EDQUOT || failure == EFBIG;
}
