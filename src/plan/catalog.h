/* The names that a query can read: inputs and views. */
#ifndef WEIR_PLAN_CATALOG_H
#define WEIR_PLAN_CATALOG_H

#include "base/arena.h"
#include "base/name_map.h"
#include "data/sort.h"
#include "data/time.h"
#include "data/value_text.h"
#include "dataflow/watermark.h"
#include "expr/expr.h"
#include "sql/ast.h"

enum {
    MAX_COLUMNS = 1600,
    FIRST_USER_OID = 16384, /* as in PostgreSQL */
    OIDS_PER_OBJECT = 3,    /* its own, and those of a primary key's index and constraint */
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
    bool is_from_source;   /* as `_file`: outside `*`, and to a writer computed as NULL */
    int64_t epoch_unit_ns; /* of inferred numbers that could all be times since the epoch; else 0 */
    /* Either may be NULL. They read the other columns by position, and now() as a system time. */
    const Expr *default_value;
    const Expr *computed;
    const char *expression_text; /* of either, as it was written */
} Column;

/* The fields of INTERVAL EVENTS PER (...) UNTIL ... */
typedef struct IntervalEvents {
    size_t *per;
    size_t per_count;
    size_t until; /* or NO_COLUMN */
} IntervalEvents;

/* A stream or a table. A base stream's rows also have `_seq`, at the position `column_count`. */
typedef struct InputSchema {
    const char *name;
    int32_t oid; /* of a stream or a table with a name; a view has its definition's */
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
    bool has_loose_time;          /* a row's time can be later than its time column says */
    int64_t time_unit_ns;         /* of a time column that is a number since the epoch; else 0 */
    const IntervalEvents *events; /* NULL for any other input */
    size_t estimated_rows;

    /*
     * For the output of a query: a materialized view, or a subquery that runs on a clock of its
     * own.
     */
    bool is_derived;
    bool counts_in_arrival_order;
    SortOrder shown_order;
    const int64_t *periods;
    size_t period_count;
    struct QueryPlan *feeder; /* of such a subquery */
} InputSchema;

/*
 * Whether a description lists it. A declared `_time` is outside `*`, but a writer must know of it.
 */
static inline bool input_shows_column(const InputSchema *input, size_t field)
{
    const Column *column = &input->columns[field];
    return !column->is_from_source && (!column->is_hidden || field == input->time_column);
}

/* Functions have names of their own. All other kinds share theirs. */
typedef struct Reference {
    const char *name;
    bool is_function;
} Reference;

typedef struct References {
    Reference *items;
    size_t count;
} References;

/*
 * A view, a materialized view, an index or a function: its text, and what that names. A view or a
 * function is parsed and bound afresh wherever it is used.
 */
typedef struct Definition {
    AstObjectKind kind;
    const char *name;
    References references;
    struct Routine *routine; /* of a function or an aggregate in C */
    Script script;
    size_t offset;
    size_t name_offset;
    int32_t oid;
    Column *columns; /* of a plain view, as they were when it was last bound */
    size_t column_count;
    const char *stop_reason; /* NULL unless its query has stopped */

    /* Of a plain view that stands in for a materialized one, in a host: what that would be. */
    const InputSchema *materialized;
    Arena arena;
} Definition;

typedef struct Catalog {
    Memory *memory;
    InputSchema **inputs; /* not owned */
    size_t input_count;
    size_t input_capacity;
    Definition **definitions;
    size_t definition_count;
    size_t definition_capacity;
    NameMap input_names; /* both are empty in a catalog that is put together for one plan */
    NameMap definition_names;
    uint32_t numbered_count; /* of the objects that have been given an oid */
} Catalog;

void catalog_init(Catalog *catalog, Memory *memory);
void catalog_release(Catalog *catalog);

InputSchema *catalog_find_input(const Catalog *catalog, const char *name, bool is_file);
Definition *catalog_find_definition(const Catalog *catalog, Reference reference);

bool catalog_add_input(Catalog *catalog, InputSchema *input);

/* For an input that lasts one statement, and so takes no oid. */
bool catalog_add_passing_input(Catalog *catalog, InputSchema *input);
void catalog_remove_input(Catalog *catalog, const InputSchema *input);

Definition *definition_create(const Catalog *catalog, AstObjectKind kind, const char *name,
                              const AstStatement *statement, References references);
void definition_free(Definition *definition);

/*
 * Takes the definition over, and frees it on failure. `*replaced` is the one that had its name, if
 * any, which is then the caller's. To replace one cannot fail.
 */
bool catalog_put_definition(Catalog *catalog, Definition *definition, Definition **replaced);
void catalog_drop_definition(Catalog *catalog, Definition *definition);

/* Undoes a put, and frees the definition. */
void catalog_restore_definition(Catalog *catalog, Definition *definition, Definition *replaced);

/* Its CREATE statement. */
const AstStatement *definition_parse(const Definition *definition, Arena *arena, Error *error);
Reference definition_reference(const Definition *definition);
bool references_have(References references, Reference reference);

/* As in a sentence: "materialized view". */
const char *object_kind_name(AstObjectKind kind);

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
