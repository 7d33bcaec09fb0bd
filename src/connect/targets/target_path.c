#include "connect/targets/target_path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/hash.h"
#include "connect/targets/target_class.h"
#include "connect/targets/target_file.h"
#include "data/datetime.h"
#include "data/utf8.h"

enum {
    /* With their hashes and the '=' these fit in the 255 bytes that a name may have. */
    LONGEST_COLUMN_BYTES = 64,
    LONGEST_VALUE_BYTES = 128,
};

/* What Hive, Spark and DuckDB read as NULL. */
static const char NULL_PARTITION[] = "__HIVE_DEFAULT_PARTITION__";

static bool resolve_folder(const Target *target, const char *folder, char resolved[PATH_MAX],
                           Error *error)
{
    bool is_made = target->options.partition_count > 0;
    if ((!is_made || mkdir(folder, 0777) == 0 || errno == EEXIST) &&
        realpath(folder, resolved) != NULL) {
        return true;
    }
    int number = errno;
    target_file_error(target->name, number, error);
    return number == ENOENT && error_detail(error, "its folder is \"%s\"", folder);
}

bool target_locate(Target *target, Error *error)
{
    Arena *arena = &target->arena;
    const char *name = target->name;
    const char *directory = path_directory(target->path_rules, PATH_OF_FILE);
    const char *slash = strrchr(name, '/');
    const char *base = slash != NULL ? slash + 1 : name;
    if (strcmp(base, "") == 0 || strcmp(base, ".") == 0 || strcmp(base, "..") == 0) {
        return target_file_error(name, EISDIR, error);
    }
    if (directory == NULL) {
        directory = ".";
    }
    const char *folder = name[0] == '/'
                             ? arena_copy_text(arena, name, (size_t)(base - name))
                             : arena_format(arena, "%s/%.*s", directory, (int)(base - name), name);
    char resolved[PATH_MAX];
    if (folder == NULL || !resolve_folder(target, folder, resolved, error)) {
        return false;
    }
    const char *dot = strrchr(base, '.');
    TargetPath *path = &target->path;
    path->extension = dot != NULL && dot != base ? dot : "";
    path->stem = arena_copy_text(arena, base, strlen(base) - strlen(path->extension));
    path->folder = arena_format(arena, "%s/", resolved);
    path->whole = arena_format(arena, "%s/%s", resolved, base);
    if (path->stem == NULL || path->folder == NULL || path->whole == NULL) {
        return false;
    }
    if (target->class != &FILE_TARGET_CLASS || stat(path->whole, &target->file) != 0) {
        target->file = (struct stat){0};
    }
    return true;
}

static bool is_plain(unsigned char byte)
{
    unsigned char letter = byte | 0x20;
    return (letter >= 'a' && letter <= 'z') || (byte >= '0' && byte <= '9') || byte == '-' ||
           byte == '_' || byte == '.' || byte >= 0x80;
}

/* Percent-encoded. A text that is too long is cut, and told from others by its hash. */
static void add_escaped(Buffer *path, const char *text, size_t length, size_t longest)
{
    static const char digits[] = "0123456789ABCDEF";
    size_t start = path->length;
    for (size_t i = 0; i < length; i++) {
        if (path->length - start >= longest && !utf8_is_continuation(text[i])) {
            buffer_format(path, "~%016llx", (unsigned long long)hash_bytes(0, text, length));
            return;
        }
        unsigned char byte = (unsigned char)text[i];
        if (is_plain(byte)) {
            buffer_append_byte(path, text[i]);
        } else {
            buffer_append(path, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
        }
    }
}

/* A text that spells the name of NULL gets an escape that it would not need. */
static void add_value(Buffer *path, const Buffer *text)
{
    if (text->length == strlen(NULL_PARTITION) &&
        memcmp(text->bytes, NULL_PARTITION, text->length) == 0) {
        buffer_format(path, "%%%02X%s", NULL_PARTITION[0], NULL_PARTITION + 1);
    } else {
        add_escaped(path, text->bytes, text->length, LONGEST_VALUE_BYTES);
    }
}

void target_path_add_partition(Buffer *path, const char *column, const Vector *values, size_t row,
                               Buffer *scratch)
{
    add_escaped(path, column, strlen(column), LONGEST_COLUMN_BYTES);
    buffer_append_byte(path, '=');
    if (vector_is_null(values, row)) {
        buffer_append_text(path, NULL_PARTITION);
    } else {
        buffer_clear(scratch);
        value_format(scratch, values->type, vector_at(values, row));
        path->failed |= scratch->failed;
        add_value(path, scratch);
    }
    buffer_append_byte(path, '/');
}

void target_path_add_period(Buffer *path, Time start, int64_t length, TimeKind clock)
{
    int64_t ticks_per_unit = time_kind_ticks_per_unit(clock);
    int64_t value = floor_divide(start, ticks_per_unit);
    TypeKind kind = clock == TIME_INTEGER ? TYPE_BIGINT : TYPE_TIMESTAMP;
    if (kind == TYPE_TIMESTAMP && length % (MICROSECONDS_PER_DAY * ticks_per_unit) == 0) {
        kind = TYPE_DATE;
        value = timestamp_date(value);
    }
    char text[VALUE_TEXT_MAX_BYTES];
    size_t text_length = value_format_fixed(text, type_of(kind), &value);
    for (size_t i = 0; i < text_length; i++) {
        if (text[i] == ' ') {
            text[i] = 'T';
        } else if (text[i] == ':') {
            text[i] = '-';
        }
    }
    buffer_append_byte(path, '-');
    buffer_append(path, text, text_length);
}

bool target_path_make_folders(char *path, size_t known_length)
{
    for (char *slash = strchr(path + known_length, '/'); slash != NULL;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool is_there = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!is_there) {
            return false;
        }
    }
    return true;
}
