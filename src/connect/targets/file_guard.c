#include "connect/targets/file_guard.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "connect/files.h"
#include "connect/targets/target_class.h"
#include "engine/durable/durable.h"
#include "engine/inputs/input.h"

bool file_is_same(const struct stat *left, const struct stat *right)
{
    return left->st_mode != 0 && right->st_mode != 0 && left->st_dev == right->st_dev &&
           left->st_ino == right->st_ino;
}

bool file_is_at_descriptor(const struct stat *file, int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && file_is_same(file, &status);
}

static bool is_at_path(const struct stat *file, const char *directory, const char *name)
{
    bool is_relative = directory != NULL && directory[0] != '\0' && name[0] != '/';
    char path[PATH_MAX];
    struct stat status;
    int length = snprintf(path, sizeof path, "%s%s%s", is_relative ? directory : "",
                          is_relative ? "/" : "", name);
    return length < (int)sizeof path && stat(path, &status) == 0 && file_is_same(file, &status);
}

static bool is_among_matches(const Input *input, const struct stat *file)
{
    FilePattern pattern = {input->source_name, path_directory(input->paths, PATH_OF_FILE), NULL};
    Arena arena;
    arena_init(&arena, &input->engine->memory);
    Error ignored;
    error_clear(&ignored);
    File *matches = NULL;
    size_t count = 0;
    file_pattern_expand(&pattern, &arena, &matches, &count, &ignored);
    bool is_among = false;
    for (size_t i = 0; i < count; i++) {
        is_among |= is_at_path(file, NULL, matches[i].path);
    }
    arena_release(&arena);
    return is_among;
}

static bool is_read_by(const Input *input, const struct stat *file)
{
    const weir *engine = input->engine;
    if (input->source == NULL) {
        return false;
    }
    if (input->reads_standard_input) {
        return file_is_at_descriptor(file, STDIN_FILENO);
    }
    /* It was opened either before there was a limit on files, or under that. */
    const PathRules *rules = engine->settings.paths;
    return (input->source->has_many_files && is_among_matches(input, file)) ||
           is_at_path(file, rules->directory, input->source_name) ||
           is_at_path(file, path_directory(rules, PATH_OF_FILE), input->source_name);
}

static bool is_read(const weir *engine, const struct stat *file)
{
    for (const Input *input = engine->inputs; input != NULL; input = input->next) {
        if (is_read_by(input, file)) {
            return true;
        }
    }
    for (size_t i = 0; i < engine->stdin_file_count; i++) {
        if (is_at_path(file, NULL, engine->stdin_files[i])) {
            return true;
        }
    }
    return false;
}

bool file_guard_check(const weir *engine, const char *name, const struct stat *file, Error *error)
{
    /* A terminal, like other devices, does not give back what is written to it. */
    if (!S_ISREG(file->st_mode) && !S_ISFIFO(file->st_mode)) {
        return true;
    }
    const char *script = engine->settings.script_name;
    if (script != NULL && is_at_path(file, NULL, script)) {
        error_set(error, SQLSTATE_WRONG_STATE, "\"%s\" is the script itself", name);
        return error_hint(error, "write to another file");
    }
    if (folder_holds_file(engine, file)) {
        error_set(error, SQLSTATE_WRONG_STATE, "\"%s\" is in the data folder", name);
        return error_hint(error, "write to a file outside it");
    }
    if (is_read(engine, file)) {
        error_set(error, SQLSTATE_WRONG_STATE, "\"%s\" cannot be both a source and a target", name);
        return error_hint(error, "write to another file; to pass rows from one query to another, "
                                 "use a view");
    }
    return true;
}

bool targets_check_sources(weir *engine)
{
    for (Target *target = engine->targets; target != NULL; target = target->next) {
        if (!file_guard_check(engine, target->name, &target->file, &engine->error)) {
            target->was_named_as_source = true;
            return false;
        }
    }
    return true;
}

bool targets_check_overwrite(weir *engine, const char *name, const struct stat *file)
{
    for (const Target *target = engine->targets; target != NULL; target = target->next) {
        if (S_ISREG(file->st_mode) && file_is_same(file, &target->file)) {
            error_set(&engine->error, SQLSTATE_WRONG_STATE,
                      "\"%s\" is already being written by a sink or a rule", name);
            return error_hint(&engine->error, "write to another file");
        }
    }
    return file_guard_check(engine, name, file, &engine->error);
}
