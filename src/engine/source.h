/*
 * The interface between the engine and whatever feeds an input.
 *
 * The engine opens a source, may ask it for a schema, starts it, and reads until the end. All
 * calls come from one thread. A source may use workers, but hands over records in their order.
 *
 * A remote source is one at a URI. Opening it touches nothing outside, so a recovery needs no peer:
 * `reach` connects when the input is first created.
 */
#ifndef WEIR_ENGINE_SOURCE_H
#define WEIR_ENGINE_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <weir.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"
#include "data/time.h"
#include "data/vector.h"
#include "dataflow/frontier.h"
#include "engine/remote.h"
#include "format/field.h"

typedef struct Source Source;

typedef struct SourceOption {
    const char *name;
    const char *value;
    Place place;
} SourceOption;

/* Any function may be NULL. */
typedef struct SourceObserver {
    /* Told now and then how far a finite source has got. Returning false cancels an inference. */
    bool (*progress)(void *context, bool is_inferring, uint64_t done_bytes, uint64_t total_bytes);
    void (*remark)(void *context, Remark remark);

    /*
     * For merging files: whether rows have times of their own, and those of an arrival's columns.
     */
    bool (*has_times)(void *context);
    bool (*find_times)(void *context, const Vector *columns, size_t count, Time *times);
    void *context;
} SourceObserver;

/* What a source of change events asks of the fields, lest old rows be taken for new ones. */
typedef enum OperationRule {
    OPERATION_IS_OPTIONAL,
    OPERATION_IS_LISTED, /* `_op` is one of them */
    OPERATION_IS_NEEDED, /* and it is read */
} OperationRule;

/* The source copies what it keeps of this. */
typedef struct SourceConfig {
    Memory *memory;
    const char *const *locations; /* paths or patterns; none for standard input */
    size_t location_count;
    const char *directory;  /* that relative paths start from; NULL for the working one */
    const PathRules *rules; /* for the files that a pattern or following finds; may be NULL */
    const SourceOption *options;
    size_t option_count;
    size_t threads; /* the caller's included: with 1, none is started */
    SourceObserver observer;
    OperationRule operation_rule;
    bool follows;               /* unless an option says otherwise */
    bool must_not_wait;         /* for a first record to infer from, since others use the engine */
    bool must_not_block_sender; /* so a live source asks for large buffers of the system */

    /* The rest is for remote sources. */
    bool is_at_uri;
    RemoteLimits limits;
    const atomic_bool *is_interrupted;
    void **commons;          /* starts as NULL, and is the same for all the engine's sources */
    bool is_durable;         /* its positions outlast the run */
    bool is_for_stream;      /* CREATE STREAM names it */
    bool is_for_table;       /* CREATE TABLE does */
    bool has_key;            /* and declares one */
    const char *time_column; /* of TIME BY, or NULL */
    int64_t idle_timeout_ns; /* 0 if none is declared */
} SourceConfig;

/* The fields whose types must fit a whole finite source, besides all dates and timestamps. */
typedef struct InferenceRequest {
    bool checks_all;
    bool reads_all;           /* as `*` does */
    const char *const *names; /* matched loosely */
    size_t name_count;
    bool checks_times;  /* without this, dates and timestamps too are checked only if named */
    bool ignores_order; /* no field will be the time, so `disorder` need not be measured */
    bool must_resume;   /* a query that its peer could not take up again is to give no fields */
    bool needs_history; /* and so is one for which it retains too little */
} InferenceRequest;

/* A record as it was written, without its line ending. */
typedef struct Record {
    const char *file; /* as the user named it, or "stdin"; lasts as long as the source */
    uint64_t line;    /* where it starts, from 1; in a capture, the packet's number */
    const char *bytes;
    size_t length;
    const char *place; /* NULL, or words that stand for file and line, until the next call */
} Record;

/* Rows of one input that belong to one transaction of the system that they come from. */
typedef struct Change {
    const struct Change *next;
    void *owner; /* the observer's context of the source whose rows they are */
    size_t count;
    const Vector *columns;  /* for the needed fields, without `_op` and `_diff` */
    const int64_t *weights; /* NULL if each is 1 */

    /*
     * NULL, or for each column NULL or a flag for each row: its value was not sent, and is that of
     * the row which it replaces, whose removal comes just before it.
     */
    const bool *const *unchanged;

    bool continues_instant; /* of the change before it */
    bool clears;            /* the table loses all its rows first */
    Time cleared_at;        /* TIME_BEFORE_ALL for the open instant */
    bool ends_load;
    bool has_clock; /* after the rows, its time has come as far as `clock` */
    Frontier clock;
    bool awaits_partitions; /* as in an Arrival */
    weir_string position;   /* after it; empty unless it is its owner's last in the arrival */
} Change;

typedef enum ArrivalKind {
    ARRIVAL_ROWS,
    ARRIVAL_MALFORMED, /* one record that was left out */
    ARRIVAL_GAP,     /* records are gone that were never read; it has a file, a cause and a cure */
    ARRIVAL_NOTHING, /* a live source has no whole record now */
    ARRIVAL_END,
    ARRIVAL_CHANGES, /* whole transactions, or just a new position */
} ArrivalKind;

/* Valid until the next read. */
typedef struct Arrival {
    ArrivalKind kind;
    size_t count;          /* of rows: at least one */
    const Vector *columns; /* one for each needed field, in their order */
    /*
     * NULL, or for each row whether it comes from the same record as the row before it. A record's
     * rows arrive together, even if that makes one more than was asked for. Only a change event has
     * more than one.
     */
    const bool *continues_record;
    bool can_wait;     /* the rows are of a finite file, even if the source is live */
    Record record;     /* the malformed one */
    const char *cause; /* names the column and the value */
    const char *cure;

    const Change *changes;
    void *owner;               /* of a fault or a gap, if it is another source of its family */
    const char *incident_kind; /* of a gap, if it is not "gap" */
    bool is_behind;            /* it has nothing, but is not connected, or has not caught up */
    bool awaits_partitions;    /* some have yet to be heard, so the watermark must not move */
} Arrival;

/* What an input's queries want of its rows, as SQL for a system that can leave out the rest. */
typedef struct Demand {
    const char *const *columns; /* for each of its fields the peer's name, or NULL if unwanted */
    size_t count;
    const char *condition; /* NULL for all rows */
} Demand;

typedef struct SourceClass {
    /*
     * Finds the fields, and consumes nothing. A live source waits for its first record and judges
     * by what has come; a finite one is read through. It may be asked again before it starts. An
     * empty source has no fields. The list has room for one more.
     */
    bool (*infer)(Source *source, const InferenceRequest *request, Arena *arena,
                  InferredField **fields, size_t *count, Error *error);

    /* Does not wait. `fields` outlive the source. */
    bool (*start)(Source *source, const Field *fields, size_t count, Error *error);

    /* At most `max_rows` rows. A live source never waits, not even to fill a batch. */
    bool (*read)(Source *source, size_t max_rows, Arrival *arrival, Error *error);

    /* The record behind a row of the latest arrival. */
    Record (*record)(Source *source, size_t row);

    /*
     * Appends the position after the first `rows_taken` rows of the latest arrival, which must not
     * divide a record; after any other arrival the number is ignored. Before the first, it is the
     * start, and holds the layout that `infer` has seen. A pipe appends nothing.
     */
    bool (*tell)(Source *source, size_t rows_taken, Buffer *position, Error *error);

    /*
     * Has reading go on from a position that a source of the same locations, options and fields has
     * told, and needs no `infer`. It comes before the first read, and best before `start`, which
     * then takes the layout from it. An empty position does nothing. It fails if what was read has
     * changed.
     */
    bool (*seek)(Source *source, const char *position, size_t length, Error *error);

    void (*close)(Source *source);

    /* The rest are for remote sources, which have at least the first two. */

    /* Connects, and settles where reading will begin. It comes once in an input's life. */
    bool (*reach)(Source *source, Error *error);
    void (*report)(Source *source, RemoteStatus *status);

    /* All before a position that it has told is durable, so its peer may forget that. */
    void (*acknowledge)(Source *source, const char *position, size_t length);

    /* Its input is gone for good: removes what it has left with its peer. It has had its `seek`. */
    bool (*forget)(Source *source, Error *error);

    /* Holds for all that later reads give. It comes after `start`, and before the first read. */
    bool (*narrow)(Source *source, const Demand *demand, Error *error);

    /* Appends what its peer would run. */
    void (*explain)(Source *source, const Demand *demand, Buffer *text);
} SourceClass;

/* A pipe, a socket or a terminal: what one reader takes from it, no other gets. */
typedef struct Channel {
    const char *name; /* for messages */
    uint64_t device;
    uint64_t inode;
} Channel;

struct Source {
    const SourceClass *class;
    bool is_live;     /* a pipe, a terminal or a followed file, as opposed to finite files */
    bool is_followed; /* so it has positions, and can wait */
    bool has_many_files;
    uint64_t file_bytes;     /* as they were when it was opened */
    bool has_workers;        /* it keeps the other threads busy while it is read */
    int descriptor;          /* of a live source: becomes readable when a read may give something */
    const Channel *channels; /* that it reads */
    size_t channel_count;

    bool may_shed; /* though it is followed, since its peer keeps nothing */

    /*
     * Its peer knows the columns, so `infer` is asked even if they are declared, and waits for no
     * row. A field `_diff` stands for a relation. It gives changes, and no other rows.
     */
    bool is_described;
    const void *family; /* sources of one family give each other's changes; else NULL */
};

/* What a source knows of each record, besides the fields in it. */
typedef struct SourceColumn {
    const char *name;
    TypeKind kind;
} SourceColumn;

/* Whether what it gives is gone once it has been read, so that it has no positions. */
static inline bool source_is_fleeting(const Source *source)
{
    return source->is_live && !source->is_followed;
}

static inline bool source_is_remote(const Source *source)
{
    return source != NULL && source->class->reach != NULL;
}

/* They go by the location alone. The list ends in one without a name. */
const SourceColumn *source_columns_at(const char *location);

/* Whether the peer at a location gives the columns. See `is_described`. */
bool source_is_described_at(const char *location);

/* Opens the connector that serves the locations. An unknown option is an error. */
Source *source_open(const SourceConfig *config, Error *error);

#endif
