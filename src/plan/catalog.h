/* The names that a query can read: inputs and views. */
#ifndef WEIR_PLAN_CATALOG_H
#define WEIR_PLAN_CATALOG_H

#include "base/arena.h"
#include "data/time.h"
#include "data/value_text.h"
#include "dataflow/watermark.h"
#include "sql/ast.h"

enum {
    MAX_COLUMNS = 1600,
};

#define NO_COLUMN SIZE_MAX

/* What a clock counts. */
typedef enum TimeKind {
    TIME_SYSTEM,      /* nanoseconds */
    TIME_INTEGER,     /* ticks */
    TIME_TIMESTAMP,   /* microseconds */
    TIME_TIMESTAMPTZ, /* microseconds too; only their printed form differs */
} TimeKind;

typedef struct Column {
    const char *name;
    Type type;
    bool is_not_null;
    bool is_hidden;
} Column;

/* A stream or a table. A stream's rows also have `_seq`, at the position `column_count`. */
typedef struct InputSchema {
    const char *name;
    bool is_table;
    bool is_file;     /* named by its path, inside a query */
    bool is_inferred; /* its names are spelled as the source has them, and match in any case */
    Column *columns;
    size_t column_count;
    size_t *key; /* the positions of the primary key */
    size_t key_count;
    TimeKind time_kind;
    size_t time_column; /* or NO_COLUMN on system time */
    const WatermarkRules *order;
    bool accepts_late; /* so that its time column can go back */
    /* For the output of a subquery that runs on a clock of its own. */
    struct QueryPlan *feeder;
} InputSchema;

/* A view is its text, which is parsed and bound afresh wherever it is used. */
typedef struct View {
    const char *name;
    Script script;
    size_t offset;
    Arena arena;
} View;

typedef struct Catalog {
    Memory *memory;
    InputSchema **inputs; /* not owned */
    size_t input_count;
    size_t input_capacity;
    View **views;
    size_t view_count;
    size_t view_capacity;
} Catalog;

void catalog_init(Catalog *catalog, Memory *memory);
void catalog_release(Catalog *catalog);

InputSchema *catalog_find_input(const Catalog *catalog, const char *name, bool is_file);
const View *catalog_find_view(const Catalog *catalog, const char *name);

bool catalog_add_input(Catalog *catalog, InputSchema *input);
void catalog_remove_input(Catalog *catalog, const InputSchema *input);

/* Keeps a CREATE VIEW statement, in place of any view of its name. */
bool catalog_put_view(Catalog *catalog, const AstStatement *statement);

/* The view's CREATE VIEW statement. */
const AstStatement *view_parse(const View *view, Arena *arena, Error *error);

/* The position of a column, or NO_COLUMN. */
size_t input_find_column(const InputSchema *input, const char *name);

/* The type that shows a time on such a clock, and how many of its ticks make one unit of that. */
Type time_kind_type(TimeKind kind);
int64_t time_kind_ticks_per_unit(TimeKind kind);

/* A duration that is neither absent nor unbounded, in the ticks of such a clock. */
bool duration_in_ticks(AstDuration duration, TimeKind kind, int64_t *ticks, Error *error);

/* As a duration is written in SQL: "90 SECONDS". */
typedef struct DurationText {
    char text[48];
} DurationText;

DurationText duration_spelled(int64_t ticks, TimeKind kind);

/* An instant of event time, as it is printed. */
typedef struct TimeText {
    char text[VALUE_TEXT_MAX_BYTES + 1];
} TimeText;

TimeText time_spelled(Time time, TimeKind kind);

#endif
