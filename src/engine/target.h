/*
 * The interface between the engine and whatever takes the rows of a sink or a rule.
 *
 * The engine checks a target, opens it, writes the query's output, and closes it. All calls come
 * from one thread.
 */
#ifndef WEIR_ENGINE_TARGET_H
#define WEIR_ENGINE_TARGET_H

#include "engine/queries/result.h"

typedef struct Target Target;

/* The target copies what it keeps of this. */
typedef struct TargetRequest {
    const AstTarget *ast;
    const ResultShape *shape;    /* WEIR_RESULT_STREAM or WEIR_RESULT_CHANGES */
    const weir_handler *handler; /* of the statement, which gets what is sent to `stdout` */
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

/* Whether the handler of `stdout` wants no more. What is written then is dropped. */
bool target_is_refused(const Target *target);

/* Frees it, and loses what was not flushed. It may be NULL. */
void target_close(Target *target);

/* No target calls its handler after this, not even when it is closed. */
void targets_silence(weir *engine);

/* Fails if a target writes a file that a source reads. For when a source has been opened. */
bool targets_check_sources(weir *engine);

#endif
