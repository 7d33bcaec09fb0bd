#include "views.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_definition(const Record *statement)
{
    return strncasecmp(statement->sql, "CREATE", strlen("CREATE")) == 0;
}

/* Returns the error of the first statement that fails, or NULL. */
static char *run_statements(Database *database, RecordList statements, bool are_definitions)
{
    char *error = NULL;
    for (size_t index = 0; error == NULL && index < statements.count; index++) {
        const Record *statement = statements.items[index];
        if (is_definition(statement) != are_definitions) {
            continue;
        }
        Answer answer = database_run(database, statement, statement->sql);
        if (answer.error != NULL) {
            error = format_text("%s, in the statement at line %zu", answer.error, statement->line);
        }
        answer_release(&answer);
    }
    return error;
}

/* A query may repeat a column's name, but a view may not. */
static Answer create_view(Database *database, const Record *query, size_t number)
{
    Texts names = {0};
    while (names.count < strlen(query->types)) {
        texts_add(&names, format_text("column_%zu", names.count + 1));
    }
    char *list = texts_join(&names, 0, names.count, ", ");
    char *sql =
        format_text("CREATE MATERIALIZED VIEW view_%zu (%s) AS %s", number, list, query->sql);
    Answer answer = database_run(database, query, sql);
    free(sql);
    free(list);
    texts_release(&names);
    return answer;
}

/* The query's last clause if that is an ORDER BY of positions, which suits its view too. */
static const char *order_by_positions(const char *sql)
{
    const char *words = "ORDER BY ";
    for (const char *clause = strcasestr(sql, words); clause != NULL;
         clause = strcasestr(clause + 1, words)) {
        const char *keys = clause + strlen(words);
        if (keys[strspn(keys, "0123456789, ")] == '\0') {
            return clause;
        }
    }
    return "";
}

static void check_view(Database *database, const Record *query, size_t number, Tally *tally)
{
    const char *order = order_by_positions(query->sql);
    char *sql = format_text("SELECT * FROM view_%zu %s", number, order);
    Answer answer = database_run(database, query, sql);
    tally_answer(tally, query, &answer, *order != '\0');
    answer_release(&answer);
    free(sql);
}

/* If a statement fails, judges nothing and returns its error. */
static char *try_group(Database *database, RecordList statements, RecordList queries, Tally *tally)
{
    char *error = run_statements(database, statements, true);
    if (error != NULL) {
        return error;
    }
    Answer *creations = NULL;
    for (size_t index = 0; index < queries.count; index++) {
        creations = grow_array(creations, index, sizeof *creations);
        creations[index] = create_view(database, queries.items[index], index + 1);
    }
    error = run_statements(database, statements, false);
    for (size_t index = 0; index < queries.count; index++) {
        if (error == NULL && creations[index].error != NULL) {
            tally_answer(tally, queries.items[index], &creations[index], false);
        } else if (error == NULL) {
            check_view(database, queries.items[index], index + 1, tally);
        }
        answer_release(&creations[index]);
    }
    free(creations);
    return error;
}

void views_check(RecordList statements, RecordList queries, const DatabaseOptions *options,
                 Tally *tally)
{
    if (queries.count == 0) {
        return;
    }
    Database database = database_open(options);
    Answer failure = {.error = try_group(&database, statements, queries, tally)};
    database_close(&database);

    /* The statements succeed without the views, so halving the group finds those at fault. */
    if (failure.error != NULL && queries.count > 1) {
        size_t half = queries.count / 2;
        views_check(statements, (RecordList){queries.items, half}, options, tally);
        views_check(statements, (RecordList){queries.items + half, queries.count - half}, options,
                    tally);
    } else if (failure.error != NULL) {
        tally_answer(tally, queries.items[0], &failure, false);
    }
    answer_release(&failure);
}
