/* COPY TO. */
#ifndef WEIR_ENGINE_COPY_COPY_OUTPUT_H
#define WEIR_ENGINE_COPY_COPY_OUTPUT_H

#include "engine/queries/result.h"
#include "engine/statements/statement.h"

/* A COPY TO, until its query's result opens. It lies in the statement's arena. */
typedef struct CopyOutput {
    const AstCopy *ast;
    CopyStyle style; /* without its columns, which are the result's */
    weir_handler handler;
    bool has_failed; /* for want of memory, as the result opened */
} CopyOutput;

/* copy_output.c */

bool copy_output_run(const Execution *execution);

/* Makes the result write its rows in the COPY's format. */
bool copy_output_adopt(const CopyOutput *output, weir_result *result);

/* copy_file.c */

/* Runs the query into the statement's file. One that goes on keeps it open. */
bool copy_output_write_file(const CopyOutput *output, const Execution *query, QueryPlan *plan);

#endif
