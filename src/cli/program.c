#include "cli/program.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"

enum {
    READ_BYTES = 64 * 1024,
};

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static bool fail_to_read(Error *error, const char *path)
{
    return error_set(error, SQLSTATE_IO_ERROR, "cannot read the script \"%s\": %s", path,
                     strerror(errno));
}

static bool read_text(int descriptor, const char *path, Buffer *text, Error *error)
{
    for (;;) {
        char *end = buffer_reserve(text, READ_BYTES);
        if (end == NULL) {
            return false;
        }
        ssize_t length = read(descriptor, end, READ_BYTES);
        if (length <= 0) {
            return length == 0 || fail_to_read(error, path);
        }
        if (memchr(end, '\0', (size_t)length) != NULL) {
            error_set(error, SQLSTATE_INVALID_ENCODING, "the script \"%s\" has a zero byte", path);
            return error_hint(error, "a script is text in UTF-8");
        }
        text->length += (size_t)length;
    }
}

static bool read_sql(Program *program, int descriptor, Arena *arena, Error *error)
{
    Buffer text;
    buffer_init(&text, arena->memory);
    char *sql = read_text(descriptor, program->path, &text, error)
                    ? arena_copy_text(arena, text.bytes, text.length)
                    : NULL;
    buffer_release(&text);
    if (sql == NULL) {
        return false;
    }
    size_t mark_length = strlen(BYTE_ORDER_MARK);
    program->sql = strncmp(sql, BYTE_ORDER_MARK, mark_length) == 0 ? sql + mark_length : sql;
    return true;
}

/* A script that comes through a pipe, as with the shell's <(...), has no directory of its own. */
static bool find_directory(Program *program, int descriptor, Arena *arena)
{
    struct stat status;
    const char *slash = strrchr(program->path, '/');
    if (slash == NULL || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        return true;
    }
    size_t length = slash == program->path ? 1 : (size_t)(slash - program->path);
    program->directory = arena_copy_text(arena, program->path, length);
    return program->directory != NULL;
}

bool program_load(Program *program, const Options *options, Arena *arena, Error *error)
{
    *program = (Program){.sql = options->sql, .path = options->script_path};
    if (program->path == NULL) {
        return true;
    }
    int descriptor = open(program->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return fail_to_read(error, program->path);
    }
    bool is_loaded =
        read_sql(program, descriptor, arena, error) && find_directory(program, descriptor, arena);
    close(descriptor);
    return is_loaded;
}
