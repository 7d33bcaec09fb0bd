/* What a query's changes become on their way to the application. */
#ifndef WEIR_ENGINE_QUERIES_RESULT_H
#define WEIR_ENGINE_QUERIES_RESULT_H

#include "engine/engine.h"
#include "format/copy/style.h"
#include "state/netter.h"

struct weir_rows {
    weir_result *result;
    size_t count;
    const Vector *columns;
};

/* How rows become lines. */
typedef struct TextStyle {
    bool has_format; /* else the application chooses */
    weir_format format;
    char separator;
    bool has_header;
} TextStyle;

typedef struct ResultShape {
    weir_result_kind kind;
    const char *const *names;
    RowType type; /* of the query's rows, which may go on past the named columns */
    size_t named_count;
    bool shows_time;
    TimeKind clock;
    bool is_continuous;
    bool is_live;
    const TextStyle *target_style; /* NULL but for the result inside a target */
} ResultShape;

struct weir_result {
    weir *engine;
    Arena arena;
    weir_result_kind kind;
    TimeKind clock;
    bool is_continuous;
    bool is_live;
    bool is_sent;
    TextStyle style;
    size_t prefix_count; /* of `_time` and `_diff`, ahead of the query's columns */
    const char **names;
    Type *types;
    size_t column_count;
    const char *csv_header;

    /* Of a COPY TO, whose format then stands in for CSV. Else NULL. */
    const CopyStyle *copy_style;
    weir_string copy_header;
    weir_string copy_trailer;

    weir_handler handler;
    void *data;
    void (*release_data)(void *data); /* for a handler of the engine's own; may be NULL */
    bool is_open;
    bool is_refused; /* the handler wants no more */
    bool has_failed; /* the handler is the engine's own, and has run out of memory */
    bool is_cut_off; /* by an interrupt, while it repeated a row */
    size_t holders;
    uint64_t row_count;
    Netter *contents;             /* of a continuous WEIR_RESULT_CONTENTS, while its query runs */
    const Memory *waiting_memory; /* of rows that wait to be fetched, if any do */
    struct QueryWatch *watch;     /* takes its changes, in the place of the handler; or NULL */
    Buffer text;
};

/* It has one holder. */
weir_result *result_create(weir *engine, const ResultShape *shape, const weir_handler *handler);

/* Lets go of it, and frees it if nobody else holds it. It may be NULL. */
void result_release(weir_result *result);

/* These two return false also if the handler refuses. */
bool result_open(weir_result *result);
bool result_deliver(weir_result *result, const Batch *batch);
void result_close(weir_result *result);

/* Gives the handler rows that have been counted already. */
bool result_present(weir_result *result, const Batch *batch);

/* Appends `count` rows as lines, which take their values from `columns`. */
void result_write_lines(const weir_result *result, weir_format format, const Vector *columns,
                        size_t count, Buffer *lines);

/* Delivers all of `contents`, if there are any. */
bool result_deliver_contents(weir_result *result);

/* Opens, fills and closes a result that is known at once. */
bool result_answer(weir *engine, const ResultShape *shape, const weir_handler *handler,
                   const Batch *rows);

#endif
