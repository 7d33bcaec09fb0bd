#include "cli/serve_secrets.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SECRET_BYTES = 1024,
};

static const char *const PASSWORD_VARIABLES[ROLE_COUNT] = {"WEIR_PASSWORD", "WEIR_READ_PASSWORD"};
static const char *const TOKEN_VARIABLES[ROLE_COUNT] = {"WEIR_TOKEN", "WEIR_READ_TOKEN"};

static bool read_secret(const char *path, const char **secret, Arena *arena, Error *error)
{
    char text[MOST_SECRET_BYTES + 3];
    FILE *file = fopen(path, "re");
    size_t length = file == NULL ? 0 : fread(text, 1, sizeof text, file);
    int failure = file == NULL || ferror(file) ? errno : 0;
    if (file != NULL) {
        fclose(file);
    }
    if (failure != 0) {
        return error_set(error, SQLSTATE_IO_ERROR, "cannot read \"%s\": %s", path,
                         strerror(failure));
    }
    while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == '\r')) {
        length--;
    }
    *secret = arena_copy_text(arena, text, length);
    if (*secret != NULL &&
        (length == 0 || length > MOST_SECRET_BYTES || strcspn(*secret, "\r\n") < length)) {
        return error_set(error, SQLSTATE_INVALID_PARAMETER,
                         "\"%s\" must hold one line of 1 to %d bytes", path, MOST_SECRET_BYTES);
    }
    return *secret != NULL;
}

/* An empty variable is more likely a mistake in a script than a wish for no secret. */
static bool take_variable(const char *name, const char **secret, Arena *arena, Error *error)
{
    char *value = getenv(name);
    if (value == NULL) {
        return true;
    }
    size_t length = strlen(value);
    if (length == 0) {
        error_set(error, SQLSTATE_INVALID_PARAMETER, "%s is empty", name);
        return error_hint(error, "give it a value, or unset it");
    }
    *secret = arena_copy_text(arena, value, length);
    explicit_bzero(value, length);
    unsetenv(name);
    return *secret != NULL;
}

static bool load_pair(const char *secrets[ROLE_COUNT], const char *const paths[ROLE_COUNT],
                      const char *const variables[ROLE_COUNT], Arena *arena, Error *error)
{
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (!take_variable(variables[role], &secrets[role], arena, error) ||
            (paths[role] != NULL && !read_secret(paths[role], &secrets[role], arena, error))) {
            return false;
        }
    }
    if (secrets[ROLE_WRITER] != NULL && secrets[ROLE_READER] != NULL &&
        strcmp(secrets[ROLE_WRITER], secrets[ROLE_READER]) == 0) {
        error_set(error, SQLSTATE_INVALID_PARAMETER, "%s and %s are the same",
                  variables[ROLE_WRITER], variables[ROLE_READER]);
        return error_hint(error, "it is the secret that tells a reader from a writer");
    }
    return true;
}

bool secrets_load(Credentials *credentials, const Credentials *paths, Arena *arena, Error *error)
{
    return load_pair(credentials->passwords, paths->passwords, PASSWORD_VARIABLES, arena, error) &&
           load_pair(credentials->tokens, paths->tokens, TOKEN_VARIABLES, arena, error);
}

/* For a path that is not there yet, that of the nearest folder above it which is. */
static bool resolve(const char *path, char resolved[PATH_MAX], bool *is_exact)
{
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%s%s", path[0] == '/' ? "/" : "./", path);
    *is_exact = true;
    while (realpath(part, resolved) == NULL) {
        char *slash = strrchr(part, '/');
        if (slash == NULL) {
            return false;
        }
        *slash = '\0';
        *is_exact = false;
    }
    return true;
}

static bool lies_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

bool secrets_check_shared_folder(const ServeOptions *options, Error *error)
{
    char shared[PATH_MAX];
    if (options->files_path == NULL || realpath(options->files_path, shared) == NULL) {
        return true;
    }
    const Credentials *secrets = &options->secret_paths;
    const char *const guarded[] = {
        options->data_path,
        options->plugins_path,
        options->key_path,
        options->engine.script_path,
        secrets->passwords[ROLE_WRITER],
        secrets->passwords[ROLE_READER],
        secrets->tokens[ROLE_WRITER],
        secrets->tokens[ROLE_READER],
    };
    for (size_t i = 0; i < sizeof guarded / sizeof *guarded; i++) {
        char path[PATH_MAX];
        bool is_exact;
        if (guarded[i] != NULL && resolve(guarded[i], path, &is_exact) &&
            (lies_within(path, shared) || (is_exact && lies_within(shared, path)))) {
            error_set(error, SQLSTATE_INVALID_PARAMETER,
                      "--allow-files would let clients read and overwrite \"%s\"", guarded[i]);
            return error_hint(error, "give clients a folder of their own");
        }
    }
    return true;
}
