#include "connect/file_terms.h"

#include <stdio.h>
#include <strings.h>

#include "base/hash.h"
#include "connect/file_options.h"
#include "format/line_pattern.h"

FileTerms *file_terms_create(const SourceConfig *config, Error *error)
{
    FileTerms *terms = memory_allocate(config->memory, sizeof *terms);
    if (terms == NULL) {
        return NULL;
    }
    *terms = (FileTerms){
        .memory = config->memory,
        .threads = config->threads,
        .rules = config->rules,
        .observer = config->observer,
        .operation_rule = config->operation_rule,
        .follows = config->follows,
        .must_not_wait = config->must_not_wait,
    };
    arena_init(&terms->arena, config->memory);
    if (!file_options_read(config->options, config->option_count, terms, error)) {
        file_terms_free(terms);
        return NULL;
    }
    return terms;
}

void file_terms_free(FileTerms *terms)
{
    if (terms != NULL) {
        line_pattern_release(terms->options.pattern);
        arena_release(&terms->arena);
        memory_free(terms);
    }
}

void file_terms_remark(FileTerms *terms, Remark remark)
{
    if (remark.message == NULL || terms->observer.remark == NULL ||
        terms->given_count == MOST_REMARKS) {
        return;
    }
    uint64_t hash = hash_bytes(0, remark.hint, strlen(remark.hint));
    for (size_t i = 0; i < terms->given_count; i++) {
        if (terms->given_hints[i] == hash) {
            return;
        }
    }
    terms->given_hints[terms->given_count++] = hash;
    terms->observer.remark(terms->observer.context, remark);
}

void file_terms_remark_on_file(FileTerms *terms, const char *file, const char *words,
                               const char *hint)
{
    char message[512];
    snprintf(message, sizeof message, "\"%s\" %s", file, words);
    file_terms_remark(terms, (Remark){message, hint});
}

void file_terms_remark_on_layout(FileTerms *terms, const Layout *layout)
{
    for (size_t i = 0; i < LAYOUT_MAX_REMARKS; i++) {
        file_terms_remark(terms, layout->remarks[i]);
    }
}

const Notation *file_terms_notation(const FileTerms *terms, const char *name)
{
    for (size_t i = 0; i < terms->notation_count; i++) {
        if (strcmp(terms->notations[i].name, name) == 0) {
            return &terms->notations[i].notation;
        }
    }
    return NULL;
}

bool file_terms_settle(FileTerms *terms, const char *name, Notation notation)
{
    Notation *known = (Notation *)file_terms_notation(terms, name);
    if (known != NULL) {
        *known = notation;
        return true;
    }
    ColumnNotation column = {arena_copy_text(&terms->arena, name, strlen(name)), notation};
    return column.name != NULL && arena_append(&terms->arena, &terms->notations,
                                               &terms->notation_count, &column, sizeof column);
}

/* Reading changes nothing that is settled already, since workers may be looking at that. */
void file_terms_transfer_notations(FileTerms *terms, Transfer *transfer)
{
    bool is_reading = transfer_is_reading(transfer);
    size_t count = terms->notation_count;
    transfer_count(transfer, &count);
    for (size_t i = 0; i < count && !transfer_has_failed(transfer); i++) {
        ColumnNotation column = is_reading ? (ColumnNotation){0} : terms->notations[i];
        Notation *notation = &column.notation;
        transfer_text(transfer, &column.name);
        notation->decimal =
            (DecimalMark)transfer_choice(transfer, (int)notation->decimal, DECIMAL_COMMA);
        notation->date_order =
            (DateOrder)transfer_choice(transfer, (int)notation->date_order, ORDER_YEAR_FIRST);
        if (is_reading && file_terms_notation(terms, column.name) == NULL &&
            !file_terms_settle(terms, column.name, *notation)) {
            transfer_run_out_of_memory(transfer);
        }
    }
}

bool file_terms_check_operation(const FileTerms *terms, FieldList fields, const char *source,
                                Error *error)
{
    OperationRule rule = terms->operation_rule;
    bool is_met = rule == OPERATION_IS_OPTIONAL;
    for (size_t i = 0; !is_met && i < fields.count; i++) {
        const Field *field = &fields.fields[i];
        is_met = strcasecmp(field->name, "_op") == 0 &&
                 (field->is_needed || rule == OPERATION_IS_LISTED);
    }
    if (is_met) {
        return true;
    }
    error_set(
        error, SQLSTATE_WRONG_OBJECT_TYPE,
        "\"%s\" holds Debezium's change events, whose old and deleted rows would count as new ones",
        source);
    return error_hint(
        error, "follow the changes with CREATE TABLE ... FROM, or %s to tell the rows apart",
        rule == OPERATION_IS_LISTED ? "declare a column _op TEXT" : "read the column _op");
}
