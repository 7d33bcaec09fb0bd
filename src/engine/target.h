/*
 * The interface between the engine and whatever takes the rows of a sink or a rule.
 *
 * The engine checks a target, opens it, writes the query's output, and closes it. All calls come
 * from one thread.
 *
 * A remote target is one at a URI. It numbers what it is to send, and keeps that until its peer has
 * confirmed it, while a thread of its own does the sending.
 */
#ifndef WEIR_ENGINE_TARGET_H
#define WEIR_ENGINE_TARGET_H

#include <sys/stat.h>

#include "engine/queries/result.h"
#include "engine/remote.h"

typedef struct Target Target;

/* The target copies what it keeps of this. */
typedef struct TargetRequest {
    const AstTarget *ast;
    const ResultShape *shape;    /* WEIR_RESULT_STREAM or WEIR_RESULT_CHANGES */
    const weir_handler *handler; /* of the statement, which gets what is sent to `stdout` */
    Target *companion; /* NULL, or that of the rule's other action, which is closed after it */
} TargetRequest;

/* Whether it names `stdout`, and so keeps the handler. */
bool target_is_stdout(const AstTarget *ast);

/* Checks the name and the options, and touches nothing outside. */
bool target_check(weir *engine, const TargetRequest *request);

/*
 * NULL on failure. A file starts empty, unless another target has it open: then they share it, and
 * must have the same columns and options. Its old contents go only when rows or a flush reach it,
 * so a target that is just opened and closed destroys nothing.
 */
Target *target_open(weir *engine, const TargetRequest *request);

/* A target that fails stays usable: it tries again with the next rows. */
bool target_write(Target *target, const Batch *rows, Error *error);

/* Nothing more is coming for now, so all that was written must become visible. */
bool target_flush(Target *target, Error *error);

/* Called before any bytes reach a file, so that their cause can be made durable first. */
typedef bool TargetGate(weir *engine, Error *error);

/* If the gate fails, so does the write or the flush, and the rows that were waiting are lost. */
void target_set_gate(Target *target, TargetGate *gate);

/*
 * Makes all that was written durable, and appends what `target_load` needs. It writes nothing if no
 * row has come, so it can also record how a target that was just opened has found its files.
 */
bool target_save(Target *target, Buffer *state, Error *error);

/*
 * Starts a replay, right after opening: the rows that came after that save come again, and those
 * that a regular file has are not written twice. Pipes and `stdout` get them again.
 *
 * An empty state stands for the moment of opening. With `append` that does not tell old rows from
 * the target's own, so rows may be repeated. A shared target heeds only a call that comes before
 * any other, and before any write or flush.
 */
bool target_load(Target *target, const char *state, size_t length, Error *error);

/* Before `target_load`: it goes on as if it had the option `append`. */
void target_keep_contents(Target *target);

/* Bytes that were written after a folder's conclusion, and that a replay would not find. */
typedef struct TentativeWrite {
    const char *path;
    uint64_t offset;
    uint64_t length;
    uint64_t hash;
    bool owns_file; /* which therefore goes with its first bytes */
} TentativeWrite;

/* Cuts them off, if the file still ends in them. */
void target_take_back(const TentativeWrite *write);

/* Flushes, and cuts off what the files hold beyond the replay. Without a replay it does nothing. */
bool target_end_replay(Target *target, Error *error);

/* Whether the handler of `stdout` wants no more. What is written then is dropped. */
bool target_is_refused(const Target *target);

/* ---- Remote targets. Any other has nothing unsent, and nothing to tell. ---- */

typedef enum Congestion {
    CONGESTION_NONE,
    CONGESTION_PRESSING, /* its peer takes rows more slowly than they come, or room runs short */
    CONGESTION_DOWN,     /* its peer takes none, but there is room */
} Congestion;

Congestion target_congestion(Target *target);
bool target_has_unsent_rows(Target *target);

/* The columns of its option `key`, counting the so many that stand before the query's own. */
Ids target_key(const Target *target, size_t *prefix_count);

/* Whether a write has failed since it holds all that it may. */
bool target_is_overrun(const Target *target);
bool target_report_connection(Target *target, RemoteStatus *status);

/* Gives one message that its peer has refused for good, if there is any. `record` is in `arena`. */
bool target_take_refusal(Target *target, Error *refusal, weir_string *record, Arena *arena);

/* Waits for as long as its peer takes rows. Fails if some are left that no folder will keep. */
bool target_drain(Target *target, Error *error);

/* Until a flush may have something to tell. TIME_NEVER if nothing is under way. */
int64_t targets_time_to_news(const weir *engine);

/* For a replay of `journal_receipt`. */
void targets_take_receipt(weir *engine, uint64_t target_id, uint64_t sequence);

/* ---- All ---- */

/* Frees it, and loses what was not flushed. It may be NULL. */
void target_close(Target *target);

/* Whether one has met a full disk, so that the log must stay for a replay to complete its files. */
bool targets_are_behind(const weir *engine);

/* No target calls its handler after this, not even when it is closed. */
void targets_silence(weir *engine);

/* Fails if a target writes a file that a source reads. For when a source has been opened. */
bool targets_check_sources(weir *engine);

/* Fails if a file that is about to be written is the script, or a source's or a target's. */
bool targets_check_overwrite(weir *engine, const char *name, const struct stat *file);

#endif
