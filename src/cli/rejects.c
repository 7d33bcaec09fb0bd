#include "cli/rejects.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool are_same_file(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

static bool descriptor_is(int descriptor, const struct stat *file)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && are_same_file(&status, file);
}

static bool path_is(const char *path, const struct stat *file)
{
    struct stat status;
    return stat(path, &status) == 0 && are_same_file(&status, file);
}

static bool pattern_matches(const char *pattern, const struct stat *file)
{
    if (path_is(pattern, file)) {
        return true;
    }
    glob_t found = {0};
    bool matches = false;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc && !matches; i++) {
            matches = path_is(found.gl_pathv[i], file);
        }
    }
    globfree(&found);
    return matches;
}

/* `literal` follows an opening quote. False if it is never closed, or too long for a path. */
static bool path_of_literal(const char *literal, const char *directory, char path[PATH_MAX])
{
    size_t length = 0;
    if (directory != NULL && literal[0] != '/') {
        length = (size_t)snprintf(path, PATH_MAX, "%s/", directory);
    }
    for (const char *next = literal; *next != '\0' && length < PATH_MAX; next++) {
        if (*next == '\'') {
            next++;
            if (*next != '\'') {
                path[length] = '\0';
                return true;
            }
        }
        path[length++] = *next;
    }
    return false;
}

/*
 * The sources are not known until the SQL has run, and by then the file must be open. So every
 * quote is taken to open a path, which errs on the side of refusing.
 */
static bool sql_names(const Options *options, const Program *program, const struct stat *file,
                      bool (*matches)(const char *path, const struct stat *file))
{
    const char *setting = options_setting(options, "directory");
    const char *directory = setting != NULL ? setting : program->directory;
    const char *sql = program->sql;
    char path[PATH_MAX];
    for (const char *quote = strchr(sql, '\''); quote != NULL; quote = strchr(quote + 1, '\'')) {
        if (path_of_literal(quote + 1, directory, path) && matches(path, file)) {
            return true;
        }
    }
    return false;
}

/* A sink may be about to make the file. It is made for a moment, so that paths can be compared. */
static bool sql_names_new_file(const Options *options, const Program *program)
{
    int descriptor = open(options->rejects_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return false;
    }
    struct stat file;
    bool is_named = fstat(descriptor, &file) == 0 && sql_names(options, program, &file, path_is);
    close(descriptor);
    unlink(options->rejects_path);
    return is_named;
}

bool rejects_would_overwrite(const Options *options, const Program *program)
{
    struct stat file;
    if (stat(options->rejects_path, &file) != 0) {
        return sql_names_new_file(options, program);
    }
    if (!S_ISREG(file.st_mode)) {
        return false;
    }
    if (descriptor_is(STDIN_FILENO, &file) || descriptor_is(STDOUT_FILENO, &file)) {
        return true;
    }
    if (program->path != NULL && path_is(program->path, &file)) {
        return true;
    }
    for (size_t i = 0; i < options->file_count; i++) {
        if (pattern_matches(options->files[i], &file)) {
            return true;
        }
    }
    return sql_names(options, program, &file, pattern_matches);
}

void rejects_keep(Output *rejects, const char *record, size_t length)
{
    output_write(rejects, record, length);
    if (length == 0 || record[length - 1] != '\n') {
        output_write(rejects, "\n", 1);
    }
}
