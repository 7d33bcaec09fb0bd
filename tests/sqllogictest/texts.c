#include "texts.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char WHITE_SPACE[] = " \t\r\n";

void give_up(const char *format, ...)
{
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    fputs("sqllogictest: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(2);
}

static void *allocated(void *block)
{
    if (block == NULL) {
        give_up("out of memory");
    }
    return block;
}

void *grow_array(void *array, size_t count, size_t item_size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? allocated(realloc(array, (count == 0 ? 1 : 2 * count) * item_size)) : array;
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}

void texts_add(Texts *texts, char *item)
{
    texts->items = grow_array(texts->items, texts->count, sizeof *texts->items);
    texts->items[texts->count++] = item;
}

void texts_release(Texts *texts)
{
    for (size_t index = 0; index < texts->count; index++) {
        free(texts->items[index]);
    }
    free(texts->items);
    *texts = (Texts){0};
}

static int compare_items(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void texts_sort(Texts *texts)
{
    if (texts->count > 1) {
        qsort(texts->items, texts->count, sizeof *texts->items, compare_items);
    }
}

char *texts_join(const Texts *texts, size_t first, size_t count, const char *separator)
{
    size_t size = 1;
    for (size_t index = 0; index < count; index++) {
        size += strlen(separator) + strlen(texts->items[first + index]);
    }
    char *text = allocated(calloc(size, 1));
    char *end = text;
    for (size_t index = 0; index < count; index++) {
        end = stpcpy(end, index == 0 ? "" : separator);
        end = stpcpy(end, texts->items[first + index]);
    }
    return text;
}

Texts words_of(const char *text)
{
    Texts words = {0};
    for (text += strspn(text, WHITE_SPACE); *text != '\0'; text += strspn(text, WHITE_SPACE)) {
        size_t length = strcspn(text, WHITE_SPACE);
        texts_add(&words, allocated(strndup(text, length)));
        text += length;
    }
    return words;
}

Texts lines_of_file(const char *path)
{
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        give_up("cannot read %s: %s", path, strerror(errno));
    }
    Texts lines = {0};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) >= 0) {
        size_t length = strlen(line);
        while (length > 0 && strchr(WHITE_SPACE, line[length - 1]) != NULL) {
            length--;
        }
        texts_add(&lines, allocated(strndup(line, length)));
    }
    if (ferror(file)) {
        give_up("cannot read %s: %s", path, strerror(errno));
    }
    free(line);
    fclose(file);
    return lines;
}
