/* What the language has: weir_types, which pg_type is a view of, and the reserved words. */
#include "engine/system/tables.h"

#include <ctype.h>

#include "format/pg_types.h"
#include "sql/keywords.h"

/* No column has the type void, but an action returns it. */
static const PgType *type_at(size_t position)
{
    static const PgType nothing = {VOID_OID, 0, "void", "void", 4, 'P', TYPE_UNKNOWN};
    if (position < PG_TYPE_COUNT) {
        return &PG_TYPES[position];
    }
    return position == PG_TYPE_COUNT ? &nothing : NULL;
}

static bool add_name(Arena *arena, ObjectNames *names, uint32_t oid, const char *name,
                     bool is_shown)
{
    ObjectName object = {(int32_t)oid, SCHEMA_CATALOG, name, is_shown ? name : NULL};
    return name != NULL &&
           arena_append(arena, &names->items, &names->count, &object, sizeof object);
}

static bool add_spelling(Arena *arena, ObjectNames *names, const PgType *type, const char *name,
                         bool is_shown)
{
    return add_name(arena, names, type->oid, name, is_shown) &&
           (type->array_oid == 0 ||
            add_name(arena, names, type->array_oid, arena_format(arena, "%s[]", name), is_shown));
}

bool list_type_names(Arena *arena, ObjectNames *names)
{
    static const struct {
        const char *name;
        uint32_t oid;
    } synonyms[] = {{"int", PG_OID_INT4}, {"decimal", PG_OID_NUMERIC}, {"float", PG_OID_FLOAT8}};
    bool is_done = true;
    const PgType *type;
    for (size_t i = 0; is_done && (type = type_at(i)) != NULL; i++) {
        is_done = add_spelling(arena, names, type, type->sql_name, true) &&
                  add_spelling(arena, names, type, type->name, false) &&
                  (type->array_oid == 0 || add_name(arena, names, type->array_oid,
                                                    arena_format(arena, "_%s", type->name), false));
    }
    for (size_t i = 0; is_done && i < sizeof synonyms / sizeof *synonyms; i++) {
        is_done =
            add_spelling(arena, names, pg_type_find(synonyms[i].oid), synonyms[i].name, false);
    }
    return is_done;
}

static bool add_type(SystemRows *rows, const PgType *type, uint32_t element_oid)
{
    Value row[] = {
        value_of_integer(type->oid),
        value_of_text(type->name),
        value_of_integer(type->length),
        value_of_string(&type->category, 1),
        value_of_integer(element_oid),
        value_of_integer(type->array_oid),
        value_of_integer(type->kind == TYPE_TEXT && type->category == 'S'),
    };
    return type->name != NULL && system_add_row(rows, row, sizeof row / sizeof *row);
}

static bool fill_types(SystemRows *rows)
{
    bool is_done = true;
    const PgType *type;
    for (size_t i = 0; is_done && (type = type_at(i)) != NULL; i++) {
        PgType array = {type->array_oid, .name = arena_format(rows->arena, "_%s", type->name),
                        .length = -1, .category = 'A'};
        is_done = add_type(rows, type, 0) && (array.oid == 0 || add_type(rows, &array, type->oid));
    }
    return is_done;
}

static bool fill_keywords(SystemRows *rows)
{
    char *words = arena_copy_text(rows->arena, sql_reserved_words(), strlen(sql_reserved_words()));
    bool is_done = words != NULL;
    for (char *word = words; is_done && *word != '\0';) {
        size_t length = strcspn(word, " ");
        for (size_t i = 0; i < length; i++) {
            word[i] = (char)tolower((unsigned char)word[i]);
        }
        Value row[] = {value_of_string(word, length), value_of_text("R")};
        is_done = system_add_row(rows, row, sizeof row / sizeof *row);
        word += length + 1;
    }
    return is_done;
}

const SystemRelation TYPE_TABLES[] = {
    {"pg_catalog.weir_types",
     .columns = "oid oid, name text, length smallint, category text, element oid, array_type oid, "
                "is_text boolean",
     .fill = fill_types},
    {"pg_catalog.pg_get_keywords", .columns = "word text, catcode text", .fill = fill_keywords},
    {0},
};
