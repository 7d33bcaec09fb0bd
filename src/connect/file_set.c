#include "connect/file_set.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

static const char STANDARD_INPUT[] = "stdin";

bool file_error(const File *file, const char *action, Error *error)
{
    int number = errno;
    char reason[128];
    error_set(error, number == ENOENT ? SQLSTATE_UNDEFINED_FILE : SQLSTATE_IO_ERROR,
              "could not %s \"%s\": %s", action, file->name,
              strerror_r(number, reason, sizeof reason));
    return number == EMFILE &&
           error_hint(error, "files that are followed, or whose times overlap, are all open at "
                             "once; raise the limit with ulimit -n");
}

static bool report_unreadable(const File *file, Error *error)
{
    bool is_missing = errno == ENOENT;
    file_error(file, "open", error);
    if (is_missing && strcmp(file->name, file->path) != 0) {
        error_detail(error, "the whole path is \"%s\"", file->path);
    }
    return false;
}

static bool is_null_device(const struct stat *status)
{
    struct stat null;
    return S_ISCHR(status->st_mode) && stat("/dev/null", &null) == 0 &&
           null.st_rdev == status->st_rdev;
}

bool file_examine(File *file, Error *error)
{
    struct stat status;
    if (file->path == NULL) {
        if (fstat(STDIN_FILENO, &status) != 0) {
            return file_error(file, "read", error);
        }
        off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
        file->start = position > 0 ? (uint64_t)position : 0;
    } else if (stat(file->path, &status) != 0 ||
               faccessat(AT_FDCWD, file->path, R_OK, AT_EACCESS) != 0) {
        return report_unreadable(file, error);
    }
    if (S_ISDIR(status.st_mode)) {
        error_set(error, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is a directory", file->name);
        return error_hint(error, "name the files in it, as in '%s/*.csv'", file->name);
    }
    file->is_live = !S_ISREG(status.st_mode);
    if (file->is_live && !is_null_device(&status)) {
        file->channel = (Channel){file->name, status.st_dev, status.st_ino};
    }
    if (!file->is_live && (uint64_t)status.st_size > file->start) {
        file->size = (uint64_t)status.st_size - file->start;
    }
    return true;
}

bool file_locate(File *file, const char *location, const char *directory, Arena *arena)
{
    if (path_is_standard_input(location)) {
        file->name = STANDARD_INPUT;
        return true;
    }
    bool is_relative = directory != NULL && directory[0] != '\0' && location[0] != '/';
    file->name = arena_copy_text(arena, location, strlen(location));
    file->path = is_relative ? arena_format(arena, "%s/%s", directory, location) : file->name;
    return file->name != NULL && file->path != NULL;
}

FileSet file_set_of(FileTerms *terms, File *files, size_t count)
{
    FileSet set = {terms, terms->memory, files, count, .threads = terms->threads};
    for (size_t i = 0; i < count; i++) {
        set.is_live |= files[i].is_live;
        set.has_pipe |= files[i].is_live && files[i].tail == NULL;
        set.total_bytes += files[i].size;
    }
    return set;
}

int file_descriptor_open(const File *file, Error *error)
{
    if (file->tail != NULL || file->path == NULL) {
        return file->tail != NULL ? file->tail->descriptor : STDIN_FILENO;
    }

    /* Without O_NONBLOCK, opening a FIFO waits for its writer. */
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0) {
        file_error(file, "open", error);
    }
    return descriptor;
}

void file_descriptor_close(const File *file, int descriptor)
{
    if (file != NULL && file->tail == NULL && file->path != NULL) {
        close(descriptor);
    }
}

FormatOptions file_set_options(const FileSet *set, const File *file)
{
    if (file == set->sampled_file) {
        return set->sampled_options;
    }
    FormatOptions options = set->terms->options;
    options.earlier_header = set->earlier_header != NULL ? *set->earlier_header : (Cell){0};
    if (set->sampled_file != NULL) {
        bool may_lack_header = file->tail != NULL && set->sampled_options.header == CHOICE_YES;
        options.header = may_lack_header ? options.header : set->sampled_options.header;

        /* A capture's types are taken on trust, so they hold only for other captures. */
        if (set->sampled_options.format == FORMAT_PCAP) {
            options.format = FORMAT_PCAP;
        }
    }
    return options;
}
