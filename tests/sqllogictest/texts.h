/* Strings and lists of them. Running out of memory ends the program. */
#ifndef WEIR_SQLLOGICTEST_TEXTS_H
#define WEIR_SQLLOGICTEST_TEXTS_H

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty list. It owns its items. */
typedef struct Texts {
    char **items;
    size_t count;
} Texts;

/* For a fault in what the runner was given, as opposed to a record that fails. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes room for item `count` in an array that only this function has grown. */
void *grow_array(void *array, size_t count, size_t item_size);

/* The caller frees the result. */
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

void texts_add(Texts *texts, char *item);
void texts_release(Texts *texts);
void texts_sort(Texts *texts);

/* `count` items from `first` on, as one text that the caller frees. */
char *texts_join(const Texts *texts, size_t first, size_t count, const char *separator);

/* The parts of `text` between runs of white space. */
Texts words_of(const char *text);

/* A file's lines, without the white space at their ends. */
Texts lines_of_file(const char *path);

#endif
