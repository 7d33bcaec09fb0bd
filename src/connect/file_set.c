#include "connect/file_set.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "connect/file_options.h"

static const char STANDARD_INPUT[] = "stdin";

bool file_error(const File *file, const char *action, Error *error)
{
    int number = errno;
    char reason[128];
    return error_set(error, number == ENOENT ? SQLSTATE_UNDEFINED_FILE : SQLSTATE_IO_ERROR,
                     "could not %s \"%s\": %s", action, file->name,
                     strerror_r(number, reason, sizeof reason));
}

static bool report_unreadable(const File *file, Error *error)
{
    bool is_missing = errno == ENOENT;
    if (is_missing && strpbrk(file->name, "*?[") != NULL) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "no file is named \"%s\", and patterns are not supported", file->name);
        return error_hint(error, "let the shell expand it: weir 'SELECT ... FROM stdin' %s",
                          file->name);
    }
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

static bool examine(FileSet *set, File *file, Error *error)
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
        return error_hint(error, "name the files in it");
    }
    file->is_live = !S_ISREG(status.st_mode);
    if (file->is_live && !is_null_device(&status)) {
        set->channels[set->channel_count++] = (Channel){file->name, status.st_dev, status.st_ino};
    }
    if (!file->is_live && (uint64_t)status.st_size > file->start) {
        file->size = (uint64_t)status.st_size - file->start;
    }
    return true;
}

static bool locate(File *file, const char *location, const char *directory, Arena *arena)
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

bool file_set_init(FileSet *set, const SourceConfig *config, Arena *arena, Error *error)
{
    *set = (FileSet){
        .memory = config->memory,
        .count = config->location_count > 0 ? config->location_count : 1,
        .threads = config->threads,
        .observer = config->observer,
    };
    set->files = arena_allocate_zeroed(arena, set->count, sizeof *set->files);
    set->channels = arena_allocate_zeroed(arena, set->count, sizeof *set->channels);
    if (set->files == NULL || set->channels == NULL ||
        !file_options_read(config->options, config->option_count, arena, &set->options, error)) {
        return false;
    }
    for (size_t i = 0; i < set->count; i++) {
        File *file = &set->files[i];
        const char *location = config->location_count > 0 ? config->locations[i] : STANDARD_INPUT;
        if (!locate(file, location, config->directory, arena) || !examine(set, file, error)) {
            return false;
        }
        file->must_not_block_sender = config->must_not_block_sender;
        set->is_live |= file->is_live;
        set->total_bytes += file->size;
    }
    return true;
}

FormatOptions file_set_options(const FileSet *set, const File *file)
{
    if (file == set->sampled_file) {
        return set->sampled_options;
    }
    FormatOptions options = set->options;
    if (set->sampled_file != NULL) {
        options.header = set->sampled_options.header;

        /* A capture's types are taken on trust, so they hold only for other captures. */
        if (set->sampled_options.format == FORMAT_PCAP) {
            options.format = FORMAT_PCAP;
        }
    }
    return options;
}
