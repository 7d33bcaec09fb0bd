#include "connect/files.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "connect/file_source.h"
#include "connect/group/group.h"

enum {
    MOST_MATCHES = 100000,
};

static const char WILDCARDS[] = "*?[";

/* A file that has just that name goes first. */
static bool is_pattern(const File *file)
{
    return file->path != NULL && strpbrk(file->name, WILDCARDS) != NULL &&
           access(file->path, F_OK) != 0;
}

/* ---- Patterns ------------------------------------------------------------------------------- */

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* The directory is no part of the pattern, whatever its name holds. */
static const char *whole_pattern(const FilePattern *pattern, Arena *arena, size_t *prefix_length)
{
    const char *directory =
        pattern->text[0] != '/' && pattern->directory != NULL ? pattern->directory : "";
    char *whole = arena_allocate(arena, 2 * strlen(directory) + strlen(pattern->text) + 2);
    if (whole == NULL) {
        return NULL;
    }
    char *next = whole;
    for (const char *byte = directory; *byte != '\0'; byte++) {
        if (*byte == '\\' || strchr(WILDCARDS, *byte) != NULL) {
            *next++ = '\\';
        }
        *next++ = *byte;
    }
    *prefix_length = strlen(directory) + (next > whole);
    stpcpy(stpcpy(next, next > whole ? "/" : ""), pattern->text);
    return whole;
}

/* What the rules refuse is passed over in silence, lest a message tell what lies outside. */
static bool add_match(const FilePattern *pattern, const char *name, Arena *arena, File **files,
                      size_t *count, Error *error)
{
    Error refusal;
    error_clear(&refusal);
    if (pattern->rules != NULL && !path_check(pattern->rules, PATH_OF_FILE, name, &refusal)) {
        return true;
    }
    File file = {0};
    struct stat status;
    if (!file_locate(&file, name, pattern->directory, arena)) {
        return false;
    }
    if (file.path == NULL || stat(file.path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return true;
    }
    if (file_examine(&file, error)) {
        return arena_append(arena, files, count, &file, sizeof file);
    }
    bool has_vanished = strcmp(error->code, SQLSTATE_UNDEFINED_FILE) == 0;
    if (has_vanished) {
        error_clear(error);
    }
    return has_vanished;
}

bool file_pattern_expand(const FilePattern *pattern, Arena *arena, File **files, size_t *count,
                         Error *error)
{
    size_t prefix_length;
    const char *whole = whole_pattern(pattern, arena, &prefix_length);
    glob_t found = {0};
    int status = whole == NULL ? GLOB_NOSPACE : glob(whole, GLOB_NOSORT, NULL, &found);
    bool is_done = status != GLOB_NOSPACE;
    if (status == 0 && found.gl_pathc > MOST_MATCHES) {
        is_done = error_set(error, SQLSTATE_LIMIT_EXCEEDED, "\"%s\" matches more than %d files",
                            pattern->text, MOST_MATCHES);
    } else if (status == 0) {
        qsort((void *)found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_paths);
        for (size_t i = 0; is_done && i < found.gl_pathc; i++) {
            is_done =
                add_match(pattern, found.gl_pathv[i] + prefix_length, arena, files, count, error);
        }
    }
    globfree(&found);
    return is_done;
}

/* ---- Opening -------------------------------------------------------------------------------- */

typedef struct Listing {
    File *files;
    size_t count;
    FilePattern *patterns;
    size_t pattern_count;
    bool are_all_named_files; /* none is a pipe or standard input */
} Listing;

static bool list_pattern(const SourceConfig *config, const File *file, FileTerms *terms,
                         Listing *listing, Error *error)
{
    if (strstr(file->name, "**") != NULL) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "a pattern cannot have **, as \"%s\" does",
                  file->name);
        return error_hint(error, "write a * for each level of folders, as in 'logs/*/*/*.csv'");
    }
    Arena *arena = &terms->arena;
    const char *directory = config->directory;
    FilePattern pattern = {file->name, NULL, config->rules};
    if (directory != NULL) {
        pattern.directory = arena_copy_text(arena, directory, strlen(directory));
    }
    size_t old_count = listing->count;
    if ((directory != NULL && pattern.directory == NULL) ||
        !arena_append(arena, &listing->patterns, &listing->pattern_count, &pattern,
                      sizeof pattern) ||
        !file_pattern_expand(&pattern, arena, &listing->files, &listing->count, error)) {
        return false;
    }
    return listing->count > old_count || terms->follows ||
           error_set(error, SQLSTATE_UNDEFINED_FILE, "no file matches \"%s\"", file->name);
}

/* A followed file may be between two rotations, or not be written yet. */
static bool is_awaited(const File *file, FileTerms *terms)
{
    if (!terms->follows || file->path == NULL || access(file->path, F_OK) == 0) {
        return false;
    }
    file_terms_remark_on_file(terms, file->name, "is not there yet, and is waited for", "");
    return true;
}

static bool list_files(const SourceConfig *config, FileTerms *terms, Listing *listing, Error *error)
{
    *listing = (Listing){.are_all_named_files = true};
    for (size_t i = 0; i < config->location_count || i == 0; i++) {
        File file = {.must_not_block_sender = config->must_not_block_sender};
        const char *location = config->location_count > 0 ? config->locations[i] : "stdin";
        if (!file_locate(&file, location, config->directory, &terms->arena)) {
            return false;
        }
        terms->name = config->location_count > 1 ? "stdin" : file.name;
        if (is_pattern(&file)) {
            if (!list_pattern(config, &file, terms, listing, error)) {
                return false;
            }
        } else if ((!is_awaited(&file, terms) && !file_examine(&file, error)) ||
                   !arena_append(&terms->arena, &listing->files, &listing->count, &file,
                                 sizeof file)) {
            return false;
        }
        listing->are_all_named_files &= file.path != NULL && !file.is_live;
    }
    return true;
}

static Source *open_listing(FileTerms *terms, const Listing *listing, Error *error)
{
    FileSet set = file_set_of(terms, listing->files, listing->count);
    if (!terms->follows && listing->pattern_count == 0) {
        return file_source_create(set, true);
    }
    if (listing->are_all_named_files) {
        return group_open(set, listing->patterns, listing->pattern_count, error);
    }

    /* A pipe goes on by itself, and standard input has no name to be followed by. */
    if (listing->count == 1 && listing->pattern_count == 0) {
        return file_source_create(set, true);
    }
    error_set(error, SQLSTATE_NOT_SUPPORTED,
              "a pipe cannot be one of several files that are followed or merged");
    error_hint(error, "give it an input of its own, with CREATE STREAM");
    return NULL;
}

Source *files_open(const SourceConfig *config, Error *error)
{
    FileTerms *terms = file_terms_create(config, error);
    Listing listing;
    Source *source = terms != NULL && list_files(config, terms, &listing, error)
                         ? open_listing(terms, &listing, error)
                         : NULL;
    if (source == NULL) {
        file_terms_free(terms);
    }
    return source;
}
