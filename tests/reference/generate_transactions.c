/* Histories on system time: statements that SQLite runs too, and that break no constraint. */
#include "draft.h"
#include "generate.h"
#include "random.h"
#include "script.h"

static Scope scope_of(const Input *table, const char *qualifier)
{
    Scope scope = {0};
    for (size_t index = 0; index < table->columns.count; index++) {
        Column column = table->columns.items[index];
        add_term(&scope, (Term){joined(qualifier, ".", column.name), column.type, column.name});
    }
    return scope;
}

static const char *make_key_test(const Input *table, const Row *row)
{
    const char *test = text_of("k = '%s'", row->cells[0].is_null ? "" : row->cells[0].text);
    return table->key_width == 2 ? text_of("%s AND v = %g", test, row->cells[1].number) : test;
}

static const Row *make_table_row(const Input *table)
{
    return make_row(table, random_between(-2, 9));
}

static const char *make_where(const Scenario *scenario, const Input *table)
{
    Scope scope = scope_of(table, "");
    const char *condition = make_key_test(table, make_table_row(table));
    if (chance(8)) {
        const Input *other = scenario->inputs[random_index(scenario->input_count)];
        condition = text_of("v IN (SELECT max(v) FROM %s)", other->name);
    } else if (chance(45)) {
        condition = make_condition(&scope, 1);
    }
    return text_of(" WHERE %s", condition);
}

/* The last column is NOT NULL. */
static const char *make_assignments(const Input *table, const Scope *scope)
{
    const char *list = "";
    size_t first = table->key_width + random_index(table->columns.count - table->key_width);
    for (size_t index = first; index < table->columns.count; index++) {
        Column column = table->columns.items[index];
        if (index > first && chance(65)) {
            continue;
        }
        const Row *row = make_table_row(table);
        const char *value = literal_text(column.type, &row->cells[index]);
        if (index == table->columns.count - 1) {
            value = chance(50) ? text_of("%s.t + 1", table->name) : value;
        } else if (chance(50)) {
            value = make_expression(scope, column.type, 1);
        }
        const char *item = text_of("%s = %s", column.name, value);
        list = index == first ? item : listed(list, ", ", optional(item, ""));
    }
    return list;
}

static const char *make_conflict_clause(const Input *table)
{
    const char *key = table->key_width == 2 ? "(k, v)" : "(k)";
    if (chance(25)) {
        return text_of(" ON CONFLICT%s DO NOTHING", chance(50) ? text_of(" %s", key) : "");
    }
    Scope scope = scope_of(table, "excluded");
    if (chance(40)) {
        Scope present = scope_of(table, table->name);
        add_terms(&scope, &present);
    }
    const char *assignments = make_assignments(table, &scope);
    const char *where = chance(20) ? text_of(" WHERE %s", make_condition(&scope, 0)) : "";
    return text_of(" ON CONFLICT %s DO UPDATE SET %s%s", key, assignments, optional(where, ""));
}

static const char *values_text(const Input *table, const Row *row)
{
    const char *list = "";
    for (size_t index = 0; index < row->width; index++) {
        list =
            joined(list, ", ", literal_text(table->columns.items[index].type, &row->cells[index]));
    }
    return text_of("(%s)", list);
}

static const char *make_insert(const Input *table)
{
    Bag rows = {0};
    const char *list = "";
    for (int left = random_between(1, 4); left > 0; left--) {
        const Row *row = make_table_row(table);
        if (table->key_width == 0 && rows.count > 0 && chance(20)) {
            row = rows.rows[0];
        }
        if (table->key_width == 0 || !remove_from_bag(&rows, row, table->key_width)) {
            list = listed(list, ", ", optional(values_text(table, row), ""));
        }
        add_to_bag(&rows, row);
    }
    const char *conflict = table->key_width > 0 ? make_conflict_clause(table) : "";
    return text_of("INSERT INTO %s VALUES %s%s;\n", table->name, list, conflict);
}

/* Frees a key, and then gives it to a new row or to an old one. */
static const char *make_change_of_key(const Input *table)
{
    const Row *row = make_table_row(table);
    const char *removal =
        text_of("DELETE FROM %s WHERE %s;\n", table->name, make_key_test(table, row));
    const char *change =
        text_of("INSERT INTO %s VALUES %s;\n", table->name, values_text(table, row));
    if (chance(50)) {
        const char *second = table->key_width == 2 ? text_of(", v = %g", row->cells[1].number) : "";
        change = text_of("UPDATE %s SET k = '%s'%s WHERE %s;\n", table->name, row->cells[0].text,
                         second, make_key_test(table, make_table_row(table)));
    }
    return text_of("%s%s", optional(removal, ""), optional(change, ""));
}

static const char *make_copy(const Scenario *scenario, const Input *table)
{
    const Input *source = scenario->inputs[random_index(scenario->input_count)];
    return text_of("INSERT INTO %s (k, v, t) SELECT k, v, t + 1 FROM %s%s;\n", table->name,
                   source->name, make_where(scenario, source));
}

static const char *make_statement(const Scenario *scenario)
{
    const Input *table = scenario->inputs[random_index(scenario->input_count)];
    if (chance(45)) {
        return make_insert(table);
    }
    if (chance(15)) {
        return table->key_width > 0 ? make_change_of_key(table) : make_copy(scenario, table);
    }
    if (chance(55)) {
        Scope scope = scope_of(table, "");
        const char *assignments = make_assignments(table, &scope);
        const char *where = chance(85) ? make_where(scenario, table) : "";
        return text_of("UPDATE %s SET %s%s;\n", table->name, assignments, optional(where, ""));
    }
    if (chance(12)) {
        return text_of("%s %s;\n", by_dialect("TRUNCATE", "DELETE FROM"), table->name);
    }
    return text_of("DELETE FROM %s%s;\n", table->name, optional(make_where(scenario, table), ""));
}

static const char *make_transaction(const Scenario *scenario)
{
    if (chance(70)) {
        return make_statement(scenario);
    }
    const char *body = "";
    for (int left = random_between(1, 4); left > 0; left--) {
        body = text_of("%s%s", body, optional(make_statement(scenario), ""));
    }
    return optional(text_of("BEGIN;\n%s%s;\n", body, chance(75) ? "COMMIT" : "ROLLBACK"), body);
}

static void add_transaction(Scenario *scenario, const char *text, bool runs_query)
{
    Transaction *transaction = &scenario->transactions[scenario->transaction_count++];
    transaction->draft = optional(text, "");
    transaction->view_read = add_part();
    transaction->query_run = add_part();
    scenario->is_cut[transaction->query_run] = !runs_query;
}

Scenario *make_transactions(void)
{
    Scenario *scenario = make_tables();
    add_transaction(scenario, "", chance(25));
    for (size_t id = 0; id < scenario->input_count; id++) {
        add_transaction(scenario, make_insert(scenario->inputs[id]), false);
    }
    for (int left = random_between(4, 16); left > 0; left--) {
        const char *text = make_transaction(scenario);
        add_transaction(scenario, text, left == 1 || chance(20));
    }
    return scenario;
}
