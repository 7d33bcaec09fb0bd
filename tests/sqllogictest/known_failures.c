#include "known_failures.h"

#include <stdlib.h>
#include <string.h>

static bool is_mode(const char *word)
{
    return strcmp(word, "once") == 0 || strcmp(word, "views") == 0 || strcmp(word, "both") == 0;
}

/* False if the words are not an entry. */
static bool add_entry(KnownFailures *known, const Texts *words, const char *mode)
{
    const char *place = words->items[0];
    const char *colon = strrchr(place, ':');
    if (words->count < 3 || colon == NULL || !is_mode(words->items[1])) {
        return false;
    }
    char *end = NULL;
    size_t line = strtoul(colon + 1, &end, 10);
    if (line == 0 || *end != '\0') {
        return false;
    }
    if (strcmp(words->items[1], mode) == 0 || strcmp(words->items[1], "both") == 0) {
        known->items = grow_array(known->items, known->count, sizeof *known->items);
        known->items[known->count++] = (KnownFailure){
            .file = format_text("%.*s", (int)(colon - place), place),
            .line = line,
            .reason = texts_join(words, 2, words->count - 2, " "),
        };
    }
    return true;
}

KnownFailures known_failures_read(const char *path, const char *mode)
{
    KnownFailures known = {0};
    Texts lines = lines_of_file(path);
    for (size_t index = 0; index < lines.count; index++) {
        Texts words = words_of(lines.items[index]);
        if (words.count > 0 && words.items[0][0] != '#' && !add_entry(&known, &words, mode)) {
            give_up("%s:%zu: an entry is FILE:LINE, then once, views or both, then a reason", path,
                    index + 1);
        }
        texts_release(&words);
    }
    texts_release(&lines);
    return known;
}

void known_failures_release(KnownFailures *known)
{
    for (size_t index = 0; index < known->count; index++) {
        free(known->items[index].file);
        free(known->items[index].reason);
    }
    free(known->items);
}

static bool names_record(const KnownFailure *failure, const Record *record)
{
    return failure->line == record->line && path_ends_with(record->file, failure->file);
}

static bool is_stale(const KnownFailure *failure, const Script *script)
{
    for (size_t index = 0; index < script->count; index++) {
        if (names_record(failure, &script->records[index])) {
            return false;
        }
    }
    for (size_t index = 0; index < script->files.count; index++) {
        if (path_ends_with(script->files.items[index], failure->file)) {
            return true;
        }
    }
    return false;
}

void known_failures_check(const KnownFailures *known, const Script *script)
{
    for (size_t index = 0; index < known->count; index++) {
        const KnownFailure *failure = &known->items[index];
        if (is_stale(failure, script)) {
            give_up("%s:%zu is listed as a failure, but no record that is run starts there",
                    failure->file, failure->line);
        }
    }
}

const char *known_failures_reason(const KnownFailures *known, const Record *record)
{
    for (size_t index = 0; index < known->count; index++) {
        if (names_record(&known->items[index], record)) {
            return known->items[index].reason;
        }
    }
    return NULL;
}
