/*
 * What went wrong, where, and what to do about it.
 *
 * An Error has a fixed size, so reporting one cannot fail. The first report wins: a caller that
 * only passes a failure on does not overwrite its cause.
 */
#ifndef WEIR_BASE_ERROR_H
#define WEIR_BASE_ERROR_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* PostgreSQL's SQLSTATE codes. */
#define SQLSTATE_NOT_SUPPORTED "0A000"
#define SQLSTATE_CARDINALITY_VIOLATION "21000"
#define SQLSTATE_DATA_EXCEPTION "22000"
#define SQLSTATE_STRING_TOO_LONG "22001"
#define SQLSTATE_OUT_OF_RANGE "22003"
#define SQLSTATE_INVALID_DATETIME "22007"
#define SQLSTATE_DATETIME_OVERFLOW "22008"
#define SQLSTATE_DIVISION_BY_ZERO "22012"
#define SQLSTATE_INVALID_ENCODING "22021"
#define SQLSTATE_INVALID_PARAMETER "22023"
#define SQLSTATE_INVALID_TEXT "22P02"
#define SQLSTATE_BAD_FILE_FORMAT "22P04"
#define SQLSTATE_NOT_NULL_VIOLATION "23502"
#define SQLSTATE_UNIQUE_VIOLATION "23505"
#define SQLSTATE_ACTIVE_TRANSACTION "25001"
#define SQLSTATE_FAILED_TRANSACTION "25P02"
#define SQLSTATE_HAS_DEPENDENTS "2BP01"
#define SQLSTATE_SYNTAX_ERROR "42601"
#define SQLSTATE_DUPLICATE_COLUMN "42701"
#define SQLSTATE_AMBIGUOUS_COLUMN "42702"
#define SQLSTATE_UNDEFINED_COLUMN "42703"
#define SQLSTATE_UNDEFINED_OBJECT "42704"
#define SQLSTATE_DUPLICATE_ALIAS "42712"
#define SQLSTATE_GROUPING_ERROR "42803"
#define SQLSTATE_TYPE_MISMATCH "42804"
#define SQLSTATE_WRONG_OBJECT_TYPE "42809"
#define SQLSTATE_CANNOT_CAST "42846"
#define SQLSTATE_GENERATED_ALWAYS "428C9"
#define SQLSTATE_UNDEFINED_FUNCTION "42883"
#define SQLSTATE_UNDEFINED_TABLE "42P01"
#define SQLSTATE_UNDEFINED_PARAMETER "42P02"
#define SQLSTATE_DUPLICATE_TABLE "42P07"
#define SQLSTATE_INVALID_COLUMN_REFERENCE "42P10"
#define SQLSTATE_INVALID_FUNCTION_DEFINITION "42P13"
#define SQLSTATE_INVALID_DEFINITION "42P16"
#define SQLSTATE_WINDOWING_ERROR "42P20"
#define SQLSTATE_DISK_FULL "53100"
#define SQLSTATE_OUT_OF_MEMORY "53200"
#define SQLSTATE_LIMIT_EXCEEDED "54000"
#define SQLSTATE_TOO_COMPLEX "54001"
#define SQLSTATE_TOO_MANY_ARGUMENTS "54023"
#define SQLSTATE_WRONG_STATE "55000"
#define SQLSTATE_OBJECT_IN_USE "55006"
#define SQLSTATE_CANCELED "57014"
#define SQLSTATE_IO_ERROR "58030"
#define SQLSTATE_INVALID_REGEX "2201B"
#define SQLSTATE_UNDEFINED_FILE "58P01"
#define SQLSTATE_DATA_CORRUPTED "XX001"

/* SQL text with a name for messages. `bytes` starts at the beginning of line `first_line`. */
typedef struct Script {
    const char *name;
    const char *bytes;
    size_t length;
    size_t first_line;
    const struct PathRules *paths; /* those in force when it came; NULL for those of now */
} Script;

/* A byte of a script. Without a script it is nowhere. */
typedef struct Place {
    const Script *script;
    size_t offset;
} Place;

typedef struct Error {
    char code[6]; /* empty until something is reported */
    char message[512];
    char detail[512];
    char hint[512];

    char file[256];
    size_t line;       /* from 1; 0 if the error has no place */
    size_t column;     /* from 1, in characters */
    char excerpt[256]; /* the line, or the part of it around the place */
    size_t caret;      /* the characters of `excerpt` before the place */
} Error;

void error_clear(Error *error);
bool error_is_set(const Error *error);

/* These return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(Error *error, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool error_set_list(Error *error, const char *code, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
bool error_at(Error *error, Place place, const char *code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* These add to an error that is set and lacks that part. They too return false. */
bool error_detail(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool error_hint(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool error_locate(Error *error, Place place);

/* Gives it the place of an earlier error, which outlives its script. */
bool error_locate_like(Error *error, const Error *located);

/* The whole error as lines for a person. What does not fit is cut off. */
void error_render(const Error *error, char *report, size_t size);

/* The line of `place`, from 1, and the offset at which that line starts. */
size_t place_line(Place place, size_t *line_start);

/* The same, but a long way into a line it starts at the place itself: for a copy that is kept. */
size_t place_context(Place place, size_t *start);

/* A short, printable form of a user's bytes, for use inside a message. */
typedef struct Excerpt {
    char text[96];
} Excerpt;

Excerpt excerpt_of(const char *bytes, size_t length);

/* Names for a hint, separated by commas, as many as fit. Starts zeroed. */
typedef struct NameList {
    char text[400];
    size_t length;
    size_t count;
} NameList;

void name_list_add(NameList *list, const char *name);

#endif
