/* A pipe that is being read. A step's rule starts after its keyword. */
#ifndef WEIR_SQL_PIPE_H
#define WEIR_SQL_PIPE_H

#include "sql/grammar.h"

typedef struct Pipe {
    Parser *parser;
    AstQuery *query;          /* the steps so far */
    Place place;              /* of the step that is being read */
    size_t key_count;         /* of each DEMUX that is open */
    size_t *outer_key_counts; /* for each DEMUX that is open, the count before it */
    size_t demux_count;
} Pipe;

/* pipe.c */

/* Makes the query a step of this kind, with all but its FROM and WHERE still to be filled in. */
bool pipe_begin_step(Pipe *pipe, AstStepKind kind);
bool pipe_add_item(Pipe *pipe, AstExpr *expr, AstName alias);

/* pipe_columns.c */
bool parse_select_step(Pipe *pipe);
bool parse_extend_step(Pipe *pipe);
bool parse_set_step(Pipe *pipe);
bool parse_drop_step(Pipe *pipe);
bool parse_rename_step(Pipe *pipe);
bool parse_as_step(Pipe *pipe);

/* pipe_aggregate.c */
bool parse_aggregate_step(Pipe *pipe);

#endif
