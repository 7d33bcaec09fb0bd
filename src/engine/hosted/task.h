/* One task of a job: the graphs of its stage, and what comes to them and leaves them. */
#ifndef WEIR_ENGINE_HOSTED_TASK_H
#define WEIR_ENGINE_HOSTED_TASK_H

#include "engine/hosted/job.h"

/* The time at which the rows of a table that is loaded first travel. */
#define TIME_OF_LOADING (-TIME_LIMIT - 2)

typedef struct HostedTask HostedTask;

/* How far a task has come, as it tells its receivers. */
typedef struct Standing {
    Time closed;    /* it sends nothing more at or before this instant */
    Time reached;   /* the furthest that any input has come */
    bool has_ended; /* so it holds nothing back */
} Standing;

#define STANDING_AT_FIRST ((Standing){TIME_BEFORE_ALL, TIME_BEFORE_ALL, false})

/* A fragment at run time. */
typedef struct Runner {
    HostedTask *task;
    const Fragment *fragment;
    Environment environment;
    Graph graph;
} Runner;

/* One of the inputs of a stage that has some. */
typedef struct Intake {
    HostedTask *task;
    Input *input;
    size_t number; /* among the query's */
    bool is_sent;  /* of a table that is loaded first */
} Intake;

/* What waits to leave for the tasks of one stage. */
typedef struct Post {
    size_t stage;
    Buffer *packets;
    size_t count;
} Post;

/* The tasks of one stage that sends to this one. */
typedef struct Sender {
    size_t stage;
    Standing *standings;
    size_t count;
} Sender;

/* The rows for one port that wait for their instants to close. */
typedef struct Mailbox {
    RowQueue *queues; /* the first has what was loaded, and then each sending task has one */
    size_t count;
} Mailbox;

struct HostedTask {
    weir *engine;
    JobQuery *query;
    const JobStage *stage;
    weir_task host; /* its stage and its counts are those within the query */
    uint64_t fingerprint;
    Memory memory;
    Runner *runners;
    Time *input_starts;
    Standing standing;
    bool has_news;   /* for its receivers */
    bool has_worked; /* so it is too late to load */

    Post *posts;
    size_t posted_bytes;
    Intake *intakes;

    Sender *senders;
    Mailbox *mailboxes;
    bool has_started;
    Time closed; /* by its graph; at the end, that runs on past what it has told */
    int64_t longest_step;
    Netter contents;
};

static inline bool task_has_inputs(const HostedTask *task)
{
    return task->stage->inputs.count > 0;
}

static inline bool task_gives_result(const HostedTask *task)
{
    return task->stage->receivers.count == 0;
}

static inline size_t task_of_key_group(size_t group, size_t task_count)
{
    return group * task_count / KEY_GROUP_COUNT;
}

static inline size_t first_key_group(size_t task, size_t task_count)
{
    return (task * KEY_GROUP_COUNT + task_count - 1) / task_count;
}

/* task.c */

/* It may be NULL. */
void task_free(HostedTask *task);

/* Begins a public call. NULL if the engine is no task that can go on; the call has then ended. */
HostedTask *task_enter(weir *engine);
weir_status task_leave(HostedTask *task, bool is_done);

/* intake.c */

bool intakes_open(HostedTask *task);

/* Finds how far its inputs have come, and sends what is due for that. */
bool intakes_settle(HostedTask *task);
bool intakes_read(HostedTask *task);
bool intake_advance(Intake *intake, Time time);
bool intake_end(Intake *intake);

/* post.c */

/* What a packet begins with. */
typedef struct Envelope {
    uint64_t fingerprint; /* of the receiving stage */
    size_t stage;         /* of the sender */
    size_t sender;
    size_t sender_count;
    size_t receiver;
    size_t receiver_count;
} Envelope;

void transfer_envelope(Transfer *transfer, Envelope *envelope);
void transfer_standing(Transfer *transfer, Standing *standing);

/* When reading, each becomes the earlier of what it was and what is read. */
void transfer_input_starts(Transfer *transfer, HostedTask *task);

bool posts_open(HostedTask *task);
void posts_release(HostedTask *task);

/* A visitor, whose context is a Runner. */
bool post_rows(void *context, const Batch *batch);
bool posts_flush(HostedTask *task);

/* mailbox.c */

bool mailboxes_open(HostedTask *task);
void mailboxes_release(HostedTask *task);
bool mailboxes_receive(HostedTask *task, weir_string packet);

/* Of several tasks together, or of all that send to this one. */
Standing standing_of_all(const Standing *standings, size_t count);
Standing standing_of_senders(const HostedTask *task);

/* Of the rows that wait. TIME_NEVER, and TIME_BEFORE_ALL, if none does. */
Time mailboxes_first_time(const HostedTask *task);
Time mailboxes_last_time(const HostedTask *task);

/*
 * Takes one batch for each port, of the rows through `*reach`. That is lowered as far as it must be
 * for the batches to have all of those. They are valid until `mailboxes_drop`.
 */
bool mailboxes_peek(HostedTask *task, Time *reach, Batch *feeds);
void mailboxes_drop(HostedTask *task, Time through);

/* Feeds the graph all the rows through an instant, as of that instant. */
bool mailboxes_feed_instant(HostedTask *task, Time instant);

/* task_clock.c */

/* Steps as far as its senders allow. */
bool task_follow_clock(HostedTask *task);

/* sections.c */

/* Ends the bytes with their version and their checksum; and checks and removes those. */
void seal(Buffer *bytes);
bool unseal(weir_string *bytes, const char *subject, Error *error);

/* A task's state while it is written: rows by key group, and what every task needs. */
typedef struct Saving {
    HostedTask *task;
    Snapshot keyed;
    Snapshot common;
    Transfer *fields; /* these are common too */
} Saving;

/* saved_intake.c and saved_stage.c. Each task's fields are loaded in turn, and then the rows. */

bool intakes_save(Saving *saving);
bool intakes_load_fields(HostedTask *task, Transfer *fields, bool is_first);
bool intakes_load_rows(void *context, size_t node, int part, const Batch *batch);

bool stage_save(Saving *saving);
bool stage_load_fields(HostedTask *task, Transfer *fields);
bool stage_load_rows(void *context, size_t node, int part, const Batch *batch);

#endif
