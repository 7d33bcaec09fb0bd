/* Memory and text that last until the next seed. Running out of memory ends the program. */
#ifndef REFERENCE_SCRATCH_H
#define REFERENCE_SCRATCH_H

#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* The bytes are zero. */
void *allocate_scratch(size_t size);
void clear_scratch(void);

const char *text_of(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Puts the separator between the two, unless one of them is empty. */
const char *joined(const char *list, const char *separator, const char *item);

/* For a fault of the evaluator or of its surroundings, as opposed to one of the engine. */
_Noreturn void give_up(const char *reason);

#endif
