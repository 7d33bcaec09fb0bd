#include "engine/copy/copy.h"

#include "engine/copy/copy_input.h"
#include "engine/copy/copy_output.h"
#include "engine/prepared/prepared.h"
#include "engine/sessions/session.h"
#include "engine/statements/transaction.h"
#include "format/copy/writer.h"

static bool insert_and_end(CopyInput **slot, const Execution *execution)
{
    size_t count = (*slot)->rows.count;
    if (!transaction_end_statement(execution->engine, copy_input_insert(slot, execution))) {
        return false;
    }
    execution_count_rows(execution, count);
    if (*slot != NULL) {
        row_buffer_release(&(*slot)->rows);
        copy_reader_release(&(*slot)->reader);
    }
    return true;
}

/* The claim comes first, so that the file is not read in vain while another session writes. */
static bool copy_from_file(const Execution *execution)
{
    weir *engine = execution->engine;
    CopyInput *copy = copy_input_create(execution);
    bool is_read = copy != NULL &&
                   transaction_claim_input(input_find(engine, execution->statement->name)) &&
                   copy_input_read_file(copy, execution);
    bool is_done =
        is_read ? insert_and_end(&copy, execution) : transaction_end_statement(engine, false);
    copy_input_free(copy);
    return is_done;
}

static bool copy_from_client(const Execution *execution)
{
    weir *engine = execution->engine;
    weir_statement *statement = execution->prepared;
    if (statement == NULL) {
        error_at(&engine->error, execution->statement->copy.path.place, SQLSTATE_NOT_SUPPORTED,
                 "COPY FROM STDIN needs a client to send the rows, and a script has none");
        return error_hint(&engine->error,
                          "name a file, as in FROM 'rows.csv' or FROM '/dev/stdin'; in C, prepare "
                          "the statement and use weir_copy_write");
    }
    if (statement->copy_input == NULL) {
        statement->copy_input = copy_input_create(execution);
    }
    if (statement->copy_input == NULL) {
        return false;
    }
    if (!statement->copy_input->has_ended) {
        engine->pause = WEIR_INPUT;
        return false;
    }
    return insert_and_end(&statement->copy_input, execution);
}

bool execute_copy(const Execution *execution)
{
    const AstCopy *copy = &execution->statement->copy;
    if (!copy->is_from) {
        return copy_output_run(execution);
    }
    return copy->path.text != NULL ? copy_from_file(execution) : copy_from_client(execution);
}

/* ---- The public functions ------------------------------------------------------------------- */

static bool check_awaits_data(const weir_statement *statement)
{
    Error *error = &statement->engine->error;
    if (statement->copy_input != NULL && !statement->copy_input->has_ended) {
        return true;
    }
    error_set(error, SQLSTATE_WRONG_STATE, "the statement is not waiting for data");
    return error_hint(error, "step a COPY FROM STDIN first, until it gives WEIR_INPUT");
}

/* Bad data fails the statement, and so dooms its transaction. */
static bool note_outcome(weir_statement *statement, bool is_done)
{
    if (!is_done) {
        transaction_note_outcome(statement->engine, false);
        statement_reset(statement);
    }
    return is_done;
}

weir_status weir_copy_write(weir_statement *statement, const void *bytes, size_t length)
{
    if (!session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    bool is_done = check_awaits_data(statement) &&
                   note_outcome(statement, copy_input_write(statement->copy_input, bytes, length));
    return engine_leave(statement->engine, is_done);
}

weir_status weir_copy_end(weir_statement *statement)
{
    if (!session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    bool is_done = check_awaits_data(statement) &&
                   note_outcome(statement, copy_input_end(statement->copy_input));
    return engine_leave(statement->engine, is_done);
}

weir_copy weir_statement_copy(const weir_statement *statement)
{
    const weir_result *result = weir_statement_result(statement);
    weir_copy copy = {WEIR_NO_COPY, .header = {"", 0}, .trailer = {"", 0}};
    const CopyStyle *style = NULL;
    if (statement->copy_input != NULL) {
        style = &statement->copy_input->style;
        copy.direction = WEIR_COPY_FROM_STDIN;
    } else if (result != NULL && result->copy_style != NULL) {
        style = result->copy_style;
        copy.direction = WEIR_COPY_TO_STDOUT;
        copy.header = result->copy_header;
        copy.trailer = result->copy_trailer;
    }
    copy.is_binary = style != NULL && style->format == COPY_BINARY;
    copy.column_count = style != NULL ? style->column_count : 0;
    return copy;
}

const char *weir_copy_row(weir_statement *statement, weir_rows *rows, size_t row, size_t *length)
{
    const weir_result *result = weir_statement_result(statement);
    Buffer *text = &rows->result->text;
    const char *bytes = NULL;
    if (result == rows->result && result->copy_style != NULL) {
        buffer_clear(text);
        copy_write_rows(text, result->copy_style, rows->columns, row, row + 1);
        bytes = buffer_text(text);
    }
    if (length != NULL) {
        *length = bytes != NULL ? text->length : 0;
    }
    return bytes;
}
