/* The interface that every operator implements. */
#ifndef WEIR_DATAFLOW_OPERATOR_H
#define WEIR_DATAFLOW_OPERATOR_H

#include "base/crew.h"
#include "data/sort.h"
#include "dataflow/adaptation.h"
#include "dataflow/frontier.h"
#include "dataflow/snapshot.h"
#include "expr/evaluate.h"
#include "state/hasher.h"

typedef struct Node Node;
typedef struct Operator Operator;

typedef struct Step {
    Frontier frontier;
    bool publishes; /* the inputs have nothing more for now: show what is known of the open instant
                     */
    bool settles;   /* an epoch begins or ends: what need not wait for the close must go on now */
    bool ends_slices; /* the open ones end here, early, since others are to take their place */
} Step;

/*
 * An operator's struct starts with an Operator, and is zeroed before `init`. Any function but
 * `push` may be NULL. One that fails leaves the operator fit only to be released.
 */
typedef struct OperatorClass {
    size_t size;
    bool (*init)(Operator *self);
    void (*release)(Operator *self);

    /* At the first instant, consumers first. Not called again after a load. */
    bool (*start)(Operator *self, Time first_instant);
    bool (*push)(Operator *self, size_t port, const Batch *batch);

    /* Ends a step: all that its producers have for it has been pushed. */
    bool (*advance)(Operator *self, Step step);

    /* The next instant at which the clock alone gives it work, or TIME_NEVER. */
    Time (*next_wake)(const Operator *self);

    /* The instant that the clock must run on to at the end of input, or TIME_BEFORE_ALL. */
    Time (*last_instant)(const Operator *self, Time now);

    /* The rows, groups or keys that it holds. It takes no longer for a large state. */
    size_t (*count_state)(const Operator *self);

    /*
     * Between steps: emits all that its output holds, as insertions at `time`, oldest first if rows
     * leave in that order. What it has dropped as dead is missing.
     */
    bool (*announce)(Operator *self, Time time);

    /* Appends lines, each indented, on how it has adapted to its rows. */
    void (*explain)(const Operator *self, int indent, Buffer *text);

    /* Between steps. State is saved as rows, in parts that the operator numbers. */
    bool (*save)(Operator *self, Snapshot *snapshot);
    bool (*load)(Operator *self, int part, const Batch *batch);

    /*
     * Where the nth column of its lane key is in the rows of a saved part. Without this, they are
     * laid out as those of the port with the part's number, or else of the last port.
     */
    size_t (*saved_key_column)(const Node *node, int part, size_t nth);
} OperatorClass;

#define NO_NODE SIZE_MAX
#define NO_INPUT SIZE_MAX

/* What becomes of an operator when its query starts afresh. */
typedef enum Renewal {
    RENEWAL_NONE,
    RENEWAL_REPLACES, /* by a new one */
    RENEWAL_STARTS,   /* it is started again, with the state that it has */
} Renewal;

/* A node and all below it, whose work divides by a key. See lanes.h. */
typedef struct Division {
    size_t first_node;
    bool is_net; /* an instant's removals come first, and each kind is in this order */
    SortOrder order;
} Division;

/* What never changes about an operator. */
struct Node {
    const OperatorClass *class;
    const void *spec;
    RowType ports[2];
    RowType output;
    ColumnList partition; /* of its first port: what the next operator with a key groups by */
    size_t input;         /* the query's input that feeds it, or NO_INPUT */
    size_t consumer;      /* a later node, or NO_NODE for the last one */
    size_t consumer_port;
    Renewal renewal;
    size_t producers[2]; /* of its ports, or NO_NODE */
    const void *origin;  /* what it was built from */
    size_t position;     /* in the blueprint as it was planned, of the node whose work it does */
    const Node *source;  /* in a blueprint that is pieced together, the node that it is a copy of */

    const Division *division; /* that it is the top of, or NULL */
    ColumnList lane_key;      /* the columns of its output that its division or its stage goes by */
    ColumnList port_lane_keys[2];
    bool is_broadcast[2]; /* in a stage: every task has all the rows of that port */
};

/* What all the operators of a graph share. */
typedef struct Environment {
    Memory *memory;
    Arena *scratch; /* whatever an operator takes from it is given back when its call returns */
    Hasher hasher;
    size_t batch_rows;
    FailureHandler failures;
    VolatileLog draws;
    Error *error; /* for a failure that ends the query */
    Adaptation adaptation;
    bool finds_every_failure; /* no condition may spare another a row on which that would fail */

    /* For each input, its first instant; TIME_NEVER until that is known. */
    const Time *input_starts;

    /*
     * On event time, changes on system time enter between the rows of one instant. Where that order
     * matters, each system instant begins an epoch, which stream rows are stamped with.
     */
    int64_t epoch;
    int64_t last_stamped_epoch;

    BatchVisitor output;
    bool output_ignores_order; /* it only counts, so batches may come in any order */

    /* With a crew, each division runs in so many lanes. */
    Crew *crew;
    size_t lane_count;
    const struct Lane *lane; /* whose graph this is, or NULL */

    /* Asked often, also within a long step. Returning false abandons the step. */
    bool (*may_continue)(void *context);
    void *context;
} Environment;

typedef struct OperatorStatistics {
    uint64_t rows_in;
    uint64_t rows_out;
} OperatorStatistics;

struct Operator {
    const OperatorClass *class; /* its node's, unless it stands for a whole division */
    const Node *node;
    const Environment *environment;
    Operator *consumer;
    const Step *last_port_step; /* set while only one of its ports can have more in this step */
    Memory memory;              /* counts its state */
    OperatorStatistics statistics;
    struct Profile *profile; /* NULL unless its graph is being measured */
};

/* Hands a batch, which may be empty, to the consumer. */
bool operator_emit(Operator *self, const Batch *batch);

/* The same for a choice of its rows, of any number. */
bool operator_emit_rows(Operator *self, const Batch *batch, const uint32_t *rows, size_t count);

/* `operator_emit` as a visitor. */
BatchVisitor operator_emitter(Operator *self);

static inline Arena *operator_scratch(const Operator *self)
{
    return self->environment->scratch;
}

static inline Evaluation operator_evaluation(const Operator *self, const Batch *batch)
{
    const Environment *environment = self->environment;
    return (Evaluation){batch,
                        environment->scratch,
                        environment->failures,
                        environment->epoch,
                        &environment->draws,
                        environment->may_continue,
                        environment->context};
}

/* A moment is an instant, or else an epoch. This is that of a change that has just come. */
static inline int64_t operator_moment(const Operator *self, bool counts_epochs, Time time)
{
    return counts_epochs ? self->environment->epoch : time;
}

#endif
