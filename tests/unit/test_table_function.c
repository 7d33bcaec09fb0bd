/* Table functions, through the interface that their operator uses. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "data/value_text.h"
#include "expr/evaluate.h"
#include "expr/table_function.h"

enum {
    MOST_ARGUMENTS = 3,
};

/* A constant. With no `kind` it is a quoted literal, and with no text it is NULL. */
typedef struct Written {
    const char *text;
    TypeKind kind;
    TypeKind element;
} Written;

typedef struct Example {
    const char *name;
    size_t count;
    Written arguments[MOST_ARGUMENTS];
    const char *outcome; /* the columns and then the rows; or a SQLSTATE */
} Example;

static void write_row(Buffer *outcome, const TableFunction *function, const Value *row)
{
    for (size_t i = 0; i < function->column_count; i++) {
        buffer_append_text(outcome, i == 0 ? "; " : "=");
        if (row[i].is_null) {
            buffer_append_text(outcome, "NULL");
        } else {
            value_format(outcome, function->column_types[i], &row[i].as);
        }
    }
}

static bool write_rows(Buffer *outcome, const TableFunction *function, Generator *generator)
{
    for (size_t i = 0; i < function->column_count; i++) {
        const char *name = function->column_names[i];
        buffer_format(outcome, "%s%s:%s", i == 0 ? "" : " ", name == NULL ? "" : name,
                      type_name(function->column_types[i]).text);
    }
    for (;; generator->row_count++) {
        Value row[TABLE_FUNCTION_MAX_COLUMNS];
        Generated generated = function->next(generator, row);
        if (generated != GENERATED_ROW) {
            assert_true(generated == GENERATED_END || function->can_fail);
            return generated == GENERATED_END;
        }
        write_row(outcome, function, row);
        arena_release(generator->arena);
        arena_init(generator->arena, outcome->memory);
    }
}

static bool run(const Example *example, bool are_constant, ExprBuilder builder, Buffer *outcome)
{
    const Expr *operands[MOST_ARGUMENTS];
    Argument arguments[MOST_ARGUMENTS];
    for (size_t i = 0; i < example->count; i++) {
        Written written = example->arguments[i];
        Type type = type_of(written.kind);
        type.element = (uint8_t)written.element;
        Value text = written.text == NULL ? value_null()
                                          : value_of_string(written.text, strlen(written.text));
        operands[i] = expr_cast(builder, expr_constant(builder, type_of(TYPE_UNKNOWN), text), type,
                                CAST_EXPLICIT);
        assert_non_null(operands[i]);
        arguments[i] = (Argument){type, are_constant ? &operands[i]->constant : NULL};
    }
    TableFunction function;
    if (!table_function_resolve(example->name, arguments, example->count, builder.arena, &function,
                                builder.error)) {
        return false;
    }
    Type types[MOST_ARGUMENTS];
    Value values[MOST_ARGUMENTS];
    for (size_t i = 0; i < example->count; i++) {
        types[i] = arguments[i].type;
        const Expr *cast = expr_cast(builder, operands[i], types[i], CAST_EXPLICIT);
        assert_true(expr_evaluate_constant(cast, builder.arena, &values[i], builder.error));
    }
    Arena rows;
    arena_init(&rows, outcome->memory);
    Generator generator = {
        types, values, example->count, function.prepared, .arena = &rows, .error = builder.error};
    bool is_done = write_rows(outcome, &function, &generator);
    arena_release(&rows);
    return is_done;
}

static void check(const Example *examples, bool are_constant)
{
    Memory memory;
    memory_init_root(&memory, allocator_of_system());
    for (const Example *example = examples; example->name != NULL; example++) {
        Arena arena;
        arena_init(&arena, &memory);
        Buffer outcome;
        buffer_init(&outcome, &memory);
        Error error;
        error_clear(&error);
        bool is_done = run(example, are_constant, (ExprBuilder){&arena, &error}, &outcome);
        assert_string_equal(is_done ? buffer_text(&outcome) : error.code, example->outcome);
        buffer_release(&outcome);
        arena_release(&arena);
    }
    assert_int_equal(memory_used_bytes(&memory), 0);
}

#define INTEGER(text)                                                                              \
    {                                                                                              \
        text, .kind = TYPE_INTEGER                                                                 \
    }
#define BIGINT(text)                                                                               \
    {                                                                                              \
        text, .kind = TYPE_BIGINT                                                                  \
    }
#define TIMESTAMP(text)                                                                            \
    {                                                                                              \
        text, .kind = TYPE_TIMESTAMP                                                               \
    }
#define ARRAY(text, of)                                                                            \
    {                                                                                              \
        text, TYPE_ARRAY, of                                                                       \
    }
#define QUOTED(text)                                                                               \
    {                                                                                              \
        text, .kind = TYPE_UNKNOWN                                                                 \
    }

static void series(void **state)
{
    (void)state;
    static const Example examples[] = {
        {"generate_series", 2, {INTEGER("1"), INTEGER("3")}, ":integer; 1; 2; 3"},
        {"generate_series", 2, {INTEGER("3"), QUOTED("1")}, ":integer"},
        {"generate_series", 3, {INTEGER("5"), BIGINT("0"), INTEGER("-2")}, ":bigint; 5; 3; 1"},
        {"generate_series",
         2,
         {BIGINT("9223372036854775807"), BIGINT("9223372036854775807")},
         ":bigint; 9223372036854775807"},
        {"generate_series", 3, {INTEGER("1"), INTEGER("3"), INTEGER("0")}, "22023"},
        {"generate_series",
         3,
         {INTEGER("0"), INTEGER("1"), {"0.4", .kind = TYPE_DECIMAL}},
         ":numeric; 0; 0.4; 0.8"},
        {"generate_series", 2, {{"0.5", .kind = TYPE_DECIMAL}, INTEGER("2")}, ":numeric; 0.5; 1.5"},
        {"generate_series",
         3,
         {TIMESTAMP("2024-01-31"), QUOTED("2024-03-30"), QUOTED("1 month")},
         ":timestamp; 2024-01-31 00:00:00; 2024-02-29 00:00:00; 2024-03-29 00:00:00"},
        {"generate_series",
         3,
         {{"2024-01-02", .kind = TYPE_DATE}, {"2024-01-02", .kind = TYPE_DATE}, QUOTED("-1 day")},
         ":timestamp with time zone; 2024-01-02 00:00:00+00"},
        {"generate_series",
         3,
         {TIMESTAMP("2024-01-01"), QUOTED("2025-01-01"), QUOTED("0")},
         "22023"},
        {"generate_series",
         3,
         {TIMESTAMP("2024-02-01"), QUOTED("2025-01-01"), QUOTED("1 month -29 days")},
         "22023"},
        {"generate_series", 2, {TIMESTAMP("2024-01-01"), TIMESTAMP("2025-01-01")}, "42883"},
        {"generate_subscripts", 2, {ARRAY("{a,b}", TYPE_TEXT), INTEGER("1")}, ":integer; 1; 2"},
        {"generate_subscripts", 2, {ARRAY("{a,b}", TYPE_TEXT), INTEGER("2")}, ":integer"},
        {"generate_subscripts",
         3,
         {ARRAY("{a,b}", TYPE_TEXT), INTEGER("1"), QUOTED("true")},
         ":integer; 2; 1"},
        {0},
    };
    check(examples, true);
}

static void parts(void **state)
{
    (void)state;
    static const Example examples[] = {
        {"unnest", 1, {ARRAY("{1,NULL,3}", TYPE_BIGINT)}, ":bigint; 1; NULL; 3"},
        {"unnest", 1, {ARRAY("{}", TYPE_DATE)}, ":date"},
        {"unnest", 1, {ARRAY("{\"[1, 2, 3, 4, 5]\"}", TYPE_JSONB)}, ":jsonb; [1, 2, 3, 4, 5]"},
        {"unnest", 1, {INTEGER("1")}, "42883"},
        {"unnest", 2, {ARRAY("{}", TYPE_DATE), ARRAY("{}", TYPE_DATE)}, "0A000"},
        {"string_to_table", 3, {QUOTED("a,-,,"), QUOTED(","), QUOTED("-")}, ":text; a; NULL; ; "},
        {"string_to_table", 2, {QUOTED(""), QUOTED(",")}, ":text"},
        {"string_to_table", 2, {QUOTED("ab"), QUOTED(NULL)}, "0A000"},
        {"jsonb_array_elements",
         1,
         {QUOTED("[\"a\", null, [1]]")},
         "value:jsonb; \"a\"; null; [1]"},
        {"jsonb_array_elements_text",
         1,
         {QUOTED("[\"a\", null, [1000, 2000, 3000]]")},
         "value:text; a; NULL; [1000, 2000, 3000]"},
        {"jsonb_array_elements", 1, {QUOTED("{}")}, "22023"},
        {"jsonb_each",
         1,
         {QUOTED("{\"b\": \"x\", \"a\": {}}")},
         "key:text value:jsonb; a={}; b=\"x\""},
        {"json_each_text",
         1,
         {QUOTED("{\"b\": \"x\", \"a\": null}")},
         "key:text value:text; a=NULL; b=x"},
        {"jsonb_each", 1, {QUOTED("1")}, "22023"},
        {"jsonb_object_keys", 1, {QUOTED("{\"aa\": [1], \"b\": 2}")}, ":text; b; aa"},
        {0},
    };
    check(examples, true);
}

static void matches(void **state)
{
    (void)state;
    static const Example examples[] = {
        {"regexp_matches", 2, {QUOTED("a1 b2"), QUOTED("(\\w)(\\d)")}, ":text[]; {a,1}"},
        {"regexp_matches",
         3,
         {QUOTED("a1 b"), QUOTED("(\\w)(\\d)?"), QUOTED("g")},
         ":text[]; {a,1}; {b,NULL}"},
        {"regexp_matches",
         3,
         {QUOTED("ab"), QUOTED("b*"), QUOTED("g")},
         ":text[]; {\"\"}; {b}; {\"\"}"},
        {"regexp_matches", 2, {QUOTED("a"), QUOTED("b")}, ":text[]"},
        {"regexp_matches", 2, {QUOTED("a"), QUOTED("(")}, "2201B"},
        {"regexp_split_to_table", 2, {QUOTED(" a  b "), QUOTED("\\s+")}, ":text; ; a; b; "},
        {"regexp_split_to_table", 2, {QUOTED("ab c"), QUOTED("\\s*")}, ":text; a; b; c"},
        {"regexp_split_to_table", 2, {QUOTED(""), QUOTED(",")}, ":text; "},
        {"regexp_split_to_table", 3, {QUOTED("a"), QUOTED(","), QUOTED("g")}, "22023"},
        {0},
    };
    check(examples, true);
    check(examples, false);
}

static void only_table_functions_exist(void **state)
{
    (void)state;
    assert_true(table_function_exists("unnest"));
    assert_false(table_function_exists("lower"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(series),
        cmocka_unit_test(parts),
        cmocka_unit_test(matches),
        cmocka_unit_test(only_table_functions_exist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
