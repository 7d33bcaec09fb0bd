/* The settings under which a stored object was made, and is made again. */
#include "engine/durable/folder.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Circumstances circumstances_of(const weir *engine)
{
    const Settings *settings = &engine->settings;
    return (Circumstances){settings->time_column, settings->lateness, settings->emit,
                           settings->disabled_rules, engine->stdin_file_count > 0};
}

/* What leads from the directory down to the folder; NULL if the folder is not inside it. */
static const char *way_down(const char *directory, const char *folder)
{
    size_t length = strlen(directory);
    bool is_inside = strncmp(directory, folder, length) == 0 && folder[length] == '/';
    return is_inside ? folder + length : NULL;
}

static void write_directory(Transfer *transfer, const Folder *folder, const char *directory)
{
    char full[PATH_MAX];
    directory = directory != NULL ? directory : ".";
    directory = realpath(directory, full) != NULL ? full : directory;
    const char *way = way_down(directory, folder->path);
    transfer_text(transfer, &directory);
    transfer_optional_text(transfer, &way);
}

/* Not if the folder alone has gone from the directory, or to another place inside it. */
static bool has_moved_along(const char *directory, const char *way, const char *folder)
{
    char old_folder[PATH_MAX];
    snprintf(old_folder, sizeof old_folder, "%s%s", directory, way);
    return way_down(directory, folder) == NULL &&
           (access(directory, F_OK) != 0 || access(old_folder, F_OK) == 0);
}

/* NULL if memory has run out. */
static const char *read_directory(Transfer *transfer, const Folder *folder)
{
    const char *directory;
    const char *way;
    transfer_text(transfer, &directory);
    transfer_optional_text(transfer, &way);
    size_t length = strlen(folder->path);
    bool ends_alike = way != NULL && strlen(way) < length &&
                      strcmp(folder->path + length - strlen(way), way) == 0;
    bool has_moved = ends_alike && has_moved_along(directory, way, folder->path);
    return has_moved ? arena_copy_text(transfer->arena, folder->path, length - strlen(way))
                     : directory;
}

static void transfer_limits(Transfer *transfer, PathRules *rules)
{
    for (PathUse use = 0; use < PATH_USE_COUNT; use++) {
        transfer_optional_text(transfer, &rules->limits[use].folder);
        transfer_optional_text(transfer, &rules->limits[use].spelling);
    }
}

void transfer_paths(Transfer *transfer, weir *engine, const PathRules **paths)
{
    if (!transfer_is_reading(transfer)) {
        PathRules rules = *(*paths != NULL ? *paths : engine->settings.paths);
        write_directory(transfer, engine->folder, rules.directory);
        transfer_limits(transfer, &rules);
        return;
    }
    Arena *arena = transfer->arena;
    transfer->arena = &engine->settings.path_arena;
    PathRules rules = {.directory = read_directory(transfer, engine->folder)};
    transfer_limits(transfer, &rules);
    *paths = arena_copy(transfer->arena, &rules, sizeof rules);
    transfer->arena = arena;
    if (*paths == NULL || rules.directory == NULL) {
        transfer_run_out_of_memory(transfer);
    }
}

void transfer_sql(Transfer *transfer, weir *engine, Script *script)
{
    transfer_script(transfer, script);
    transfer_paths(transfer, engine, &script->paths);
}

void transfer_rules(Transfer *transfer, RuleSet *disabled)
{
    bool is_reading = transfer_is_reading(transfer);
    for (Rule rule = 0; !is_reading && rule < RULE_COUNT; rule++) {
        const char *name = rule_name(rule);
        if (!rule_set_has(*disabled, rule)) {
            transfer_optional_text(transfer, &name);
        }
    }
    RuleSet enabled = 0;
    const char *name = NULL;
    for (transfer_optional_text(transfer, &name); name != NULL;
         transfer_optional_text(transfer, &name)) {
        for (Rule rule = 0; rule < RULE_COUNT; rule++) {
            enabled |= (RuleSet)(strcmp(name, rule_name(rule)) == 0) << rule;
        }
    }
    *disabled = is_reading ? ~enabled : *disabled;
}

void transfer_circumstances(Transfer *transfer, Circumstances *circumstances)
{
    AstDuration *lateness = &circumstances->lateness;
    transfer_optional_text(transfer, &circumstances->time_column);
    lateness->kind = (AstDurationKind)transfer_choice(transfer, (int)lateness->kind, INT8_MAX);
    transfer_integer(transfer, &lateness->amount);
    circumstances->emit = (Emit)transfer_choice(transfer, (int)circumstances->emit, EMIT_CURRENT);
    transfer_rules(transfer, &circumstances->disabled_rules);
    transfer_flag(transfer, &circumstances->has_stdin_files);
}

Circumstances impose_circumstances(weir *engine, Circumstances circumstances)
{
    Circumstances before = circumstances_of(engine);
    Settings *settings = &engine->settings;
    settings->time_column = (char *)circumstances.time_column;
    settings->lateness = circumstances.lateness;
    settings->emit = circumstances.emit;
    settings->disabled_rules = circumstances.disabled_rules;
    engine->folder->recovery->lacks_stdin_files =
        circumstances.has_stdin_files && engine->stdin_file_count == 0;
    return before;
}
