#include "data/zone_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define ZONE_FOLDER "/usr/share/zoneinfo"

enum {
    FILE_MAX_BYTES = 16384,
    HEADER_BYTES = 44,
    TYPE_BYTES = 6,
    MOST_OFFSET_SECONDS = 26 * 3600,
};

typedef struct Header {
    size_t change_count;
    size_t type_count;
    size_t leap_count;
    size_t size; /* with its data */
} Header;

static uint64_t read_big_endian(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++) {
        number = number << 8 | bytes[i];
    }
    return number;
}

static bool read_header(const uint8_t *bytes, size_t size, size_t time_bytes, Header *header)
{
    if (size < HEADER_BYTES || memcmp(bytes, "TZif", 4) != 0 || bytes[4] < '2') {
        return false;
    }
    size_t flag_count = read_big_endian(bytes + 20, 4) + read_big_endian(bytes + 24, 4);
    size_t name_bytes = read_big_endian(bytes + 40, 4);
    header->leap_count = read_big_endian(bytes + 28, 4);
    header->change_count = read_big_endian(bytes + 32, 4);
    header->type_count = read_big_endian(bytes + 36, 4);
    header->size = HEADER_BYTES + header->change_count * (time_bytes + 1) +
                   header->type_count * TYPE_BYTES + name_bytes +
                   header->leap_count * (time_bytes + 4) + flag_count;
    return header->size <= size;
}

static bool read_changes(const uint8_t *times, Header header, TimeZone *zone)
{
    const uint8_t *indexes = times + header.change_count * sizeof(int64_t);
    const uint8_t *types = indexes + header.change_count;
    zone->change_count = header.change_count;
    for (size_t i = 0; i < header.change_count; i++) {
        zone->changes[i] = (int64_t)read_big_endian(times + i * sizeof(int64_t), sizeof(int64_t));
    }
    for (size_t i = 0; i <= header.change_count; i++) {
        size_t type = i == 0 ? 0 : indexes[i - 1];
        if (type >= header.type_count) {
            return false;
        }
        zone->offsets[i] = (int32_t)read_big_endian(types + type * TYPE_BYTES, 4);
        if (zone->offsets[i] < -MOST_OFFSET_SECONDS || zone->offsets[i] > MOST_OFFSET_SECONDS) {
            return false;
        }
    }
    return true;
}

/* The data comes twice, with times of 32 and of 64 bits. A rule on a line of its own follows. */
bool zone_file_parse(const uint8_t *bytes, size_t size, TimeZone *zone)
{
    Header narrow;
    Header wide;
    if (!read_header(bytes, size, sizeof(int32_t), &narrow) ||
        !read_header(bytes + narrow.size, size - narrow.size, sizeof(int64_t), &wide) ||
        wide.leap_count != 0 || wide.change_count > ZONE_MAX_CHANGES ||
        !read_changes(bytes + narrow.size + HEADER_BYTES, wide, zone)) {
        return false;
    }
    const char *footer = (const char *)bytes + narrow.size + wide.size;
    size_t length = size - narrow.size - wide.size;
    if (length < 2 || footer[0] != '\n' || footer[length - 1] != '\n') {
        return false;
    }
    int32_t last_offset = zone->offsets[zone->change_count];
    zone->rule = (ZoneRule){.standard_offset = last_offset, .summer_offset = last_offset};
    return length == 2 || zone_rule_parse(footer + 1, length - 2, &zone->rule);
}

static int open_entry(int folder, const char *name)
{
    return openat(folder, name, O_RDONLY | O_CLOEXEC);
}

/* Closes `folder`. Returns -1 if it has no such entry. */
static int descend(int folder, const char *name)
{
    int file = open_entry(folder, name);
    DIR *listing = file < 0 ? fdopendir(folder) : NULL;
    if (listing == NULL) {
        close(folder);
        return file;
    }
    for (struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        if (strcasecmp(entry->d_name, name) == 0) {
            file = open_entry(dirfd(listing), entry->d_name);
            break;
        }
    }
    closedir(listing);
    return file;
}

/* Without dots, a path cannot go up. "localtime" is a link to whatever the machine is set to. */
static bool is_zone_name(const char *name, size_t length)
{
    static const char ALLOWED[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                  "0123456789_+-/";
    return strspn(name, ALLOWED) == length && strcasestr(name, "localtime") == NULL;
}

bool zone_file_load(const char *name, size_t length, TimeZone *zone)
{
    char path[ZONE_NAME_MAX_BYTES + 1] = {0};
    if (length > ZONE_NAME_MAX_BYTES || !is_zone_name(memcpy(path, name, length), length)) {
        return false;
    }
    int file = open_entry(AT_FDCWD, ZONE_FOLDER);
    for (char *rest = path; rest != NULL && file >= 0;) {
        file = descend(file, strsep(&rest, "/"));
    }
    if (file < 0) {
        return false;
    }
    uint8_t bytes[FILE_MAX_BYTES];
    ssize_t size = read(file, bytes, sizeof bytes);
    close(file);
    return size > 0 && zone_file_parse(bytes, (size_t)size, zone);
}
