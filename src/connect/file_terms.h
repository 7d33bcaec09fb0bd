/* What holds for all the files of one source, however many readers it has for them. */
#ifndef WEIR_CONNECT_FILE_TERMS_H
#define WEIR_CONNECT_FILE_TERMS_H

#include "data/transfer.h"
#include "engine/source.h"
#include "format/layout.h"

enum {
    MOST_REMARKS = 12,
};

typedef struct ColumnNotation {
    const char *name;
    Notation notation;
} ColumnNotation;

typedef struct FileTerms {
    Memory *memory;
    Arena arena;
    const char *name; /* of them all, for messages */
    size_t threads;
    const PathRules *rules; /* may be NULL */
    SourceObserver observer;
    OperationRule operation_rule;
    FormatOptions options;
    bool follows;
    bool must_not_wait;

    /* What has been settled by more than a file's start. Fixed while any reader has workers. */
    ColumnNotation *notations;
    size_t notation_count;

    uint64_t given_hints[MOST_REMARKS]; /* their hashes */
    size_t given_count;
} FileTerms;

/* Checks the options. */
FileTerms *file_terms_create(const SourceConfig *config, Error *error);
void file_terms_free(FileTerms *terms);

/* Tells the observer, but only of the first remark with each hint. */
void file_terms_remark(FileTerms *terms, Remark remark);
void file_terms_remark_on_file(FileTerms *terms, const char *file, const char *words,
                               const char *hint);
void file_terms_remark_on_layout(FileTerms *terms, const Layout *layout);

/* For a source of change events: fails unless the fields keep to its operation rule. */
bool file_terms_check_operation(const FileTerms *terms, FieldList fields, const char *source,
                                Error *error);

/* NULL if the column has none. */
const Notation *file_terms_notation(const FileTerms *terms, const char *name);
bool file_terms_settle(FileTerms *terms, const char *name, Notation notation);
void file_terms_transfer_notations(FileTerms *terms, Transfer *transfer);

#endif
