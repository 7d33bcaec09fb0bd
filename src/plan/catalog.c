#include "plan/catalog.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "sql/parser.h"

void catalog_init(Catalog *catalog, Memory *memory)
{
    *catalog = (Catalog){.memory = memory};
}

static void free_view(View *view)
{
    arena_release(&view->arena);
    memory_free(view);
}

void catalog_release(Catalog *catalog)
{
    for (size_t i = 0; i < catalog->view_count; i++) {
        free_view(catalog->views[i]);
    }
    memory_free(catalog->views);
    memory_free(catalog->inputs);
}

InputSchema *catalog_find_input(const Catalog *catalog, const char *name, bool is_file)
{
    for (size_t i = 0; i < catalog->input_count; i++) {
        if (catalog->inputs[i]->is_file == is_file && strcmp(catalog->inputs[i]->name, name) == 0) {
            return catalog->inputs[i];
        }
    }
    return NULL;
}

static size_t find_view(const Catalog *catalog, const char *name)
{
    size_t i = 0;
    while (i < catalog->view_count && strcmp(catalog->views[i]->name, name) != 0) {
        i++;
    }
    return i;
}

const View *catalog_find_view(const Catalog *catalog, const char *name)
{
    size_t i = find_view(catalog, name);
    return i < catalog->view_count ? catalog->views[i] : NULL;
}

bool catalog_add_input(Catalog *catalog, InputSchema *input)
{
    if (!memory_reserve(catalog->memory, &catalog->inputs, &catalog->input_capacity,
                        catalog->input_count + 1, sizeof(InputSchema *))) {
        return false;
    }
    catalog->inputs[catalog->input_count++] = input;
    return true;
}

void catalog_remove_input(Catalog *catalog, const InputSchema *input)
{
    size_t kept = 0;
    for (size_t i = 0; i < catalog->input_count; i++) {
        if (catalog->inputs[i] != input) {
            catalog->inputs[kept++] = catalog->inputs[i];
        }
    }
    catalog->input_count = kept;
}

/* The copy starts where the statement's line does, so that errors keep their columns. */
static bool copy_definition(View *view, const AstStatement *statement)
{
    const Script *script = statement->place.script;
    size_t start;
    view->script.first_line = place_line(statement->place, &start);
    view->script.length = statement->end - start;
    view->offset = statement->place.offset - start;
    view->script.bytes = arena_copy_text(&view->arena, script->bytes + start, view->script.length);
    view->script.name = arena_copy_text(&view->arena, script->name, strlen(script->name));
    view->name = arena_copy_text(&view->arena, statement->name.text, strlen(statement->name.text));
    return view->script.bytes != NULL && view->script.name != NULL && view->name != NULL;
}

bool catalog_put_view(Catalog *catalog, const AstStatement *statement)
{
    View *view = memory_allocate_zeroed(catalog->memory, 1, sizeof *view);
    if (view == NULL) {
        return false;
    }
    arena_init(&view->arena, catalog->memory);
    if (!copy_definition(view, statement) ||
        !memory_reserve(catalog->memory, &catalog->views, &catalog->view_capacity,
                        catalog->view_count + 1, sizeof(View *))) {
        free_view(view);
        return false;
    }
    size_t i = find_view(catalog, view->name);
    if (i < catalog->view_count) {
        free_view(catalog->views[i]);
    } else {
        catalog->view_count++;
    }
    catalog->views[i] = view;
    return true;
}

const AstStatement *view_parse(const View *view, Arena *arena, Error *error)
{
    size_t offset = view->offset;
    AstStatement *statement;
    return sql_parse_statement(&view->script, &offset, arena, &statement, error) ? statement : NULL;
}

size_t input_find_column(const InputSchema *input, const char *name)
{
    for (size_t i = 0; i < input->column_count; i++) {
        const char *own = input->columns[i].name;
        if ((input->is_inferred ? strcasecmp(own, name) : strcmp(own, name)) == 0) {
            return i;
        }
    }
    return NO_COLUMN;
}

Type time_kind_type(TimeKind kind)
{
    if (kind == TIME_INTEGER) {
        return type_of(TYPE_BIGINT);
    }
    return type_of(kind == TIME_TIMESTAMP ? TYPE_TIMESTAMP : TYPE_TIMESTAMPTZ);
}

int64_t time_kind_ticks_per_unit(TimeKind kind)
{
    return kind == TIME_SYSTEM ? 1000 : 1;
}

static int64_t nanoseconds_per_tick(TimeKind kind)
{
    return kind == TIME_SYSTEM ? 1 : 1000;
}

bool duration_in_ticks(AstDuration duration, TimeKind kind, int64_t *ticks, Error *error)
{
    *ticks = duration.amount;
    bool is_bare = duration.kind == AST_DURATION_TICKS;
    if (duration.amount == 0 || (is_bare && kind == TIME_INTEGER)) {
        return true;
    }
    if (is_bare) {
        error_at(error, duration.place, SQLSTATE_TYPE_MISMATCH,
                 "a bare number counts integer ticks, but time here is %s",
                 kind == TIME_SYSTEM ? "the system clock" : "a timestamp");
        return error_hint(error,
                          "give a unit, as in %lld SECONDS, or take time from an integer column",
                          (long long)duration.amount);
    }
    if (kind == TIME_INTEGER) {
        error_at(error, duration.place, SQLSTATE_TYPE_MISMATCH,
                 "time here is an integer, which has no unit");
        return error_hint(error,
                          "write a bare number of ticks, or declare the column's unit, as in "
                          "TIME BY ts IN SECONDS");
    }
    if (duration.amount % nanoseconds_per_tick(kind) != 0) {
        error_at(error, duration.place, SQLSTATE_INVALID_PARAMETER,
                 "event time counts whole microseconds");
        return error_hint(error, "round the duration to a microsecond");
    }
    *ticks = duration.amount / nanoseconds_per_tick(kind);
    return true;
}

DurationText duration_spelled(int64_t ticks, TimeKind kind)
{
    static const struct {
        const char *name;
        int64_t in_next;
    } units[] = {
        {"NANOSECOND", 1000}, {"MICROSECOND", 1000}, {"MILLISECOND", 1000},
        {"SECOND", 60},       {"MINUTE", 60},        {"HOUR", 24},
        {"DAY", 0},
    };
    DurationText duration;
    if (kind == TIME_INTEGER || ticks == 0) {
        snprintf(duration.text, sizeof duration.text, "%lld", (long long)ticks);
        return duration;
    }
    size_t unit = kind == TIME_SYSTEM ? 0 : 1;
    while (units[unit].in_next != 0 && ticks % units[unit].in_next == 0) {
        ticks /= units[unit++].in_next;
    }
    snprintf(duration.text, sizeof duration.text, "%lld %s%s", (long long)ticks, units[unit].name,
             ticks == 1 ? "" : "S");
    return duration;
}

TimeText time_spelled(Time time, TimeKind kind)
{
    TimeText text;
    text.text[value_format_fixed(text.text, time_kind_type(kind), &time)] = '\0';
    return text;
}
