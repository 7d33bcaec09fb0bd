/*
 * ALTER ... ADD COLUMN.
 *
 * The new columns are written into the input's CREATE, so that they are checked as any others are,
 * and so that one statement still says what the input is.
 */
#include "engine/statements/statement.h"

#include "engine/statements/transaction.h"
#include "engine/system/system.h"
#include "sql/lexer.h"
#include "sql/parser.h"

size_t end_of_column(const AstStatement *statement, size_t column)
{
    const char *text = statement->place.script->bytes;
    const char *end = text + statement->input.columns[column].name.place.offset;
    for (int depth = 0;;) {
        Token token = token_scan(end, text + statement->end);
        depth += token_is(token, "(") + token_is(token, "[");
        depth -= token_is(token, ")") + token_is(token, "]");
        if (token.kind <= TOKEN_INVALID || depth < 0 || (depth == 0 && token_is(token, ","))) {
            return (size_t)(end - text);
        }
        end = token_end(token);
    }
}

static const char *find_obstacle(const Input *input, const char **cure)
{
    *cure = "create another with the new column";
    if (input->schema.is_inferred || input->snapshots.are_taken) {
        return input->schema.is_inferred ? "its columns are inferred" : "it takes snapshots";
    }
    if (input->schema.columns[input->schema.column_count - 1].is_from_source) {
        return "it has hidden columns from its source, such as _file or _topic";
    }
    if (source_is_remote(input->source)) {
        return "its source is at a URI";
    }
    if (input->source_is_started) {
        *cure = "add it in the script, which runs before the sources are read";
        return "its source is being read";
    }
    if (input->inlets != NULL) {
        *cure = "DROP the rule, and create it again afterwards";
        return "a rule inserts into it";
    }
    *cure = "close the appender first";
    return input->appender_count > 0 ? "an appender is open on it" : NULL;
}

static bool check_input(const Input *input, const AstStatement *statement)
{
    Error *error = &input->engine->error;
    AstName name = statement->name;
    if (input->schema.is_table && statement->object_kind == AST_OBJECT_STREAM) {
        error_at(error, name.place, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is no stream", name.text);
        return error_hint(error, "write ALTER TABLE");
    }
    const char *cure;
    const char *obstacle = find_obstacle(input, &cure);
    if (obstacle != NULL) {
        error_at(error, name.place, SQLSTATE_NOT_SUPPORTED, "no column can be added to \"%s\": %s",
                 name.text, obstacle);
        return error_hint(error, "%s", cure);
    }
    return true;
}

/* Sets `*is_needless` if IF NOT EXISTS has found the name taken. */
static bool check_addition(const Input *input, const AstStatement *statement, size_t index,
                           bool *is_needless)
{
    weir *engine = input->engine;
    AstName name = statement->input.columns[index].name;
    *is_needless = input_find_column(&input->schema, name.text) != NO_COLUMN;
    if (*is_needless && statement->additions[index].if_not_exists) {
        engine_notice(engine, "", "column \"%s\" already exists, and is left as it is", name.text);
        return true;
    }
    if (*is_needless) {
        error_at(&engine->error, name.place, SQLSTATE_DUPLICATE_COLUMN,
                 "\"%s\" has a column \"%s\" already", input->schema.name, name.text);
        return error_hint(&engine->error, "IF NOT EXISTS passes over such a column");
    }
    if (strcmp(name.text, "_time") == 0 || strcmp(name.text, "_seq") == 0) {
        error_at(&engine->error, name.place, SQLSTATE_DUPLICATE_COLUMN,
                 "%s is the name of a hidden column", name.text);
        return error_hint(&engine->error, "choose another name");
    }
    return true;
}

static bool write_new_declaration(const Execution *execution, const Input *input, Buffer *text)
{
    const AstStatement *statement = execution->statement;
    const Script *old = &input->declaration->script;
    const AstStatement *declared =
        definition_parse(input->declaration, execution->arena, &execution->engine->error);
    if (declared == NULL) {
        return false;
    }
    size_t cut = end_of_column(declared, declared->input.column_count - 1);
    buffer_append(text, old->bytes, cut);
    for (size_t i = 0; i < statement->input.column_count; i++) {
        AstAddition addition = statement->additions[i];
        bool is_needless;
        if (!check_addition(input, statement, i, &is_needless)) {
            return false;
        }
        if (!is_needless) {
            buffer_append_text(text, ", ");
            buffer_append(text, statement->place.script->bytes + addition.start,
                          addition.end - addition.start);
        }
    }
    buffer_append(text, old->bytes + cut, old->length - cut);
    return !text->failed;
}

static bool check_model(const Input *input, const Input *model)
{
    Error *error = &input->engine->error;
    if (model->schema.key_count != input->schema.key_count) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "a new column cannot be the primary key");
        return error_hint(error, "create another table with the key, and INSERT the rows there");
    }
    return true;
}

/* An error is given the ALTER's place, and not one in a text that its author has never seen. */
static bool declare_again(const Execution *execution, Input *input, const Buffer *text)
{
    weir *engine = execution->engine;
    Script script = input->declaration->script;
    size_t offset = input->declaration->offset;
    script.bytes = text->bytes;
    script.length = text->length;
    AstStatement *statement;
    References functions = {0};
    Input *model =
        sql_parse_statement(&script, &offset, execution->arena, &statement, &engine->error)
            ? input_create_model(engine, statement, &functions)
            : NULL;
    if (model == NULL || !check_model(input, model) || !input_widen(input, model)) {
        engine->error.line = 0;
        return false;
    }
    if (!input_note_declaration(input, statement, functions)) {
        engine_fail(engine, ENGINE_BROKEN);
        return engine_refuse_input(engine);
    }
    return renew_views_over(execution, (Reference){input->schema.name, false});
}

bool execute_add_columns(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    AstName name = statement->name;
    if (system_relation_find(name.text) != NULL) {
        return refuse_change_to_system(name, &engine->error);
    }
    if (statement->if_exists && catalog_find_input(&engine->catalog, name.text, false) == NULL) {
        engine_notice(engine, "", "there is nothing named \"%s\" to alter", name.text);
        return true;
    }
    Input *input = input_find_open(engine, name);
    if (input == NULL || !check_input(input, statement) || !transaction_refuse(engine, "ALTER") ||
        !transaction_check_unwritten(input) || !input_prepare_to_write(input)) {
        return false;
    }
    Buffer text;
    buffer_init(&text, &engine->memory);
    bool is_done = write_new_declaration(execution, input, &text) &&
                   (text.length == input->declaration->script.length ||
                    declare_again(execution, input, &text));
    buffer_release(&text);
    return is_done;
}
