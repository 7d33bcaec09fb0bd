#include "server/pg/directory.h"

#include <assert.h>
#include <string.h>

/* Where the name is, or would be. */
static size_t place_of(const Directory *directory, const char *name)
{
    size_t low = 0;
    size_t high = directory->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(directory->entries[middle].name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void *directory_find(const Directory *directory, const char *name)
{
    size_t place = place_of(directory, name);
    bool is_there = place < directory->count && strcmp(directory->entries[place].name, name) == 0;
    return is_there ? directory->entries[place].item : NULL;
}

bool directory_add(Directory *directory, Memory *memory, const char *name, void *item)
{
    if (!memory_reserve(memory, &directory->entries, &directory->capacity, directory->count + 1,
                        sizeof *directory->entries)) {
        return false;
    }
    size_t place = place_of(directory, name);
    DirectoryEntry *entry = &directory->entries[place];
    memmove(entry + 1, entry, (directory->count - place) * sizeof *entry);
    *entry = (DirectoryEntry){name, item};
    directory->count++;
    return true;
}

void directory_remove(Directory *directory, const char *name)
{
    size_t place = place_of(directory, name);
    assert(place < directory->count);
    DirectoryEntry *entry = &directory->entries[place];
    directory->count--;
    memmove(entry, entry + 1, (directory->count - place) * sizeof *entry);
}

void directory_release(Directory *directory)
{
    memory_free(directory->entries);
    *directory = (Directory){0};
}
