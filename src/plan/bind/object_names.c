/* Between the numbers of objects and their names, as for regclass and regtype. */
#include "plan/bind/system.h"

#include <ctype.h>

#include "expr/functions/nested.h"

#define SQLSTATE_UNDEFINED_SCHEMA "3F000"

static const ObjectNames *list_names(Binder *binder, TypeAlias alias)
{
    Arena *arena = binder->planner->arena;
    ObjectNames *names = arena_allocate(arena, sizeof *names);
    const Catalog *catalog = binder->catalog != NULL ? binder->catalog : &(Catalog){0};
    return names != NULL && system_list_names(catalog, alias, arena, names) ? names : NULL;
}

/* Gives the length of the piece at `text`, which is in double quotes. Two of those stand for one.
 */
static size_t unquote(Text text, Buffer *name)
{
    size_t i = 1;
    for (; i < text.length; i++) {
        if (text.bytes[i] == '"' && (++i == text.length || text.bytes[i] != '"')) {
            break;
        }
        buffer_append_byte(name, text.bytes[i]);
    }
    return i;
}

/* As SQL reads a name, with one space between two words, and without a type's modifiers. */
static void fold_name(Text text, Buffer *name)
{
    bool is_in_modifiers = false;
    bool owes_space = false;
    for (size_t i = 0; i < text.length;) {
        unsigned char byte = (unsigned char)text.bytes[i];
        if (byte == '"') {
            i += unquote(text_from(text, i), name);
            continue;
        }
        i++;
        if (isspace(byte) || is_in_modifiers || byte == '(') {
            owes_space = name->length > 0;
            is_in_modifiers = (is_in_modifiers || byte == '(') && byte != ')';
            continue;
        }
        buffer_append_text(name, owes_space && isalpha(byte) ? " " : "");
        buffer_append_byte(name, (char)(byte < 128 ? tolower(byte) : byte));
        owes_space = false;
    }
}

static const ObjectName *find_by_name(const ObjectNames *names, const char *name)
{
    Schema schema = schema_take_prefix(&name);
    bool has_schema = schema != SCHEMA_PUBLIC;
    if (!has_schema && strncmp(name, "public.", strlen("public.")) == 0) {
        name += strlen("public.");
        has_schema = true;
    }
    for (size_t i = 0; i < names->count; i++) {
        const ObjectName *object = &names->items[i];
        bool is_seen = has_schema ? object->schema == schema : object->schema != SCHEMA_INFORMATION;
        if (is_seen && strcmp(object->name, name) == 0) {
            return object;
        }
    }
    return NULL;
}

static bool fail_unknown(Call *call, size_t row)
{
    static const char *const faults[][2] = {
        [ALIAS_REGTYPE] = {SQLSTATE_UNDEFINED_OBJECT, "type"},
        [ALIAS_REGNAMESPACE] = {SQLSTATE_UNDEFINED_SCHEMA, "schema"},
        [ALIAS_REGCLASS] = {SQLSTATE_UNDEFINED_TABLE, "relation"},
        [ALIAS_REGPROC] = {SQLSTATE_UNDEFINED_FUNCTION, "function"},
    };
    const char *const *fault = faults[type_alias(call->result->type)];
    Text text = text_at(call, 0, row);
    return call_fail(call, row, fault[0], "%s \"%s\" does not exist", fault[1],
                     excerpt_of(text.bytes, text.length).text);
}

/* As in PostgreSQL, a number stands for itself. */
static bool read_row(Call *call, size_t row, Buffer *name, RowFunction *on_unknown)
{
    Text text = text_at(call, 0, row);
    Datum number;
    if (value_parse(type_of(TYPE_INTEGER), text.bytes, text.length, NULL, &number) == PARSE_OK) {
        return put_integer(call, row, number.integer);
    }
    fold_name(text, name);
    if (buffer_text(name) == NULL) {
        return false;
    }
    const ObjectName *object = find_by_name(call->prepared, name->bytes);
    return object != NULL ? put_integer(call, row, object->oid) : on_unknown(call, row);
}

static bool read_or_fail_row(Call *call, size_t row, Buffer *name)
{
    return read_row(call, row, name, fail_unknown);
}

static bool read_or_fail(Call *call)
{
    return each_row_with_buffer(call, read_or_fail_row);
}

static bool read_or_null_row(Call *call, size_t row, Buffer *name)
{
    return read_row(call, row, name, call_set_null);
}

static bool read_or_null(Call *call)
{
    return each_row_with_buffer(call, read_or_null_row);
}

const Expr *read_object_name(Binder *binder, const Expr *text, TypeAlias alias, bool must_exist)
{
    ExprBuilder builder = binder_builder(binder);
    Type type = type_with_alias(type_of(TYPE_INTEGER), alias);
    Function function = {
        type_alias_name(type),  must_exist ? read_or_fail : read_or_null, type, .is_strict = true,
        .can_fail = must_exist, .prepared = list_names(binder, alias)};
    text = expr_cast(builder, text, type_of(TYPE_TEXT), CAST_IMPLICIT);
    return function.prepared == NULL ? NULL : expr_apply(builder, function, &text, 1);
}

/* A number that is no object's is shown as it is, and 0 as a dash. NULL if memory has run out. */
static const char *name_of(const Call *call, int64_t oid)
{
    const ObjectNames *names = call->prepared;
    for (size_t i = 0; i < names->count; i++) {
        if (names->items[i].oid == oid && names->items[i].shown != NULL) {
            return names->items[i].shown;
        }
    }
    return oid == 0 ? "-" : arena_format(call->arena, "%lld", (long long)oid);
}

static bool show_row(Call *call, size_t row)
{
    const char *name = name_of(call, integer_at(call, 0, row));
    return name != NULL && put_text_copy(call, row, (Text){name, strlen(name)});
}

static bool show(Call *call)
{
    return each_row(call, show_row);
}

static bool show_array_row(Call *call, size_t row, Buffer *shown)
{
    for (ArrayCursor cursor = array_at(call, 0, row); !array_is_done(&cursor);) {
        Value element;
        const char *name =
            array_read(&cursor, call->arena, &element) ? name_of(call, element.as.integer) : NULL;
        if (name == NULL) {
            return false;
        }
        Value text = element.is_null ? value_null() : value_of_string(name, strlen(name));
        array_append(shown, type_of(TYPE_TEXT), &text);
    }
    return put_buffer(call, row, shown);
}

static bool show_array(Call *call)
{
    return each_row_with_buffer(call, show_array_row);
}

const Expr *show_object_name(Binder *binder, const Expr *object)
{
    bool is_array = object->type.kind == TYPE_ARRAY;
    Type text = type_of(TYPE_TEXT);
    Function function = {"name_of", is_array ? show_array : show,
                         is_array ? type_array_of(text) : text, .is_strict = true,
                         .prepared = list_names(binder, type_alias(object->type))};
    return function.prepared == NULL ? NULL
                                     : expr_apply(binder_builder(binder), function, &object, 1);
}
