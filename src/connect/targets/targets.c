/* Picks the connector for a target, and makes one target of those that write to one place. */
#include <stdio.h>
#include <strings.h>

#include "connect/connectors.h"
#include "connect/courier/courier.h"
#include "connect/targets/file_guard.h"
#include "connect/targets/target_class.h"

enum {
    STATE_VERSION = 1,
};

static bool check_name(AstName name, Error *error)
{
    if (name.text[0] != '\0') {
        return true;
    }
    error_at(error, name.place, SQLSTATE_INVALID_PARAMETER, "the target has no name");
    return error_hint(error, "give the path of a file, a URI, or stdout");
}

bool target_is_stdout(const AstTarget *ast)
{
    const char *name = ast->name.text;
    return strcmp(name, "stdout") == 0 || strcmp(name, "-") == 0 ||
           strcmp(name, "/dev/stdout") == 0;
}

/* NULL on failure. */
static const TargetClass *choose_class(const AstTarget *ast, size_t *size, Error *error)
{
    if (uri_scheme_length(ast->name.text) > 0) {
        const Connector *connector = connector_find(ast->name.text, true, error);
        *size = connector != NULL ? connector->carrier->size : 0;
        return connector != NULL ? &COURIER_CLASS : NULL;
    }
    const TargetClass *class = target_is_stdout(ast)             ? &STDOUT_TARGET_CLASS
                               : target_options_split_files(ast) ? &SPLIT_TARGET_CLASS
                                                                 : &FILE_TARGET_CLASS;
    *size = class->size;
    return class;
}

static void discard(Target *target)
{
    if (target->class->release != NULL) {
        target->class->release(target);
    }
    result_release(target->result);
    arena_release(&target->arena);
    memory_free(target);
}

/* Whoever reads the output could not tell the two apart, not even by their case. */
static bool check_added_columns(const weir_result *result, Place place, Error *error)
{
    for (size_t added = 0; added < result->prefix_count; added++) {
        for (size_t i = result->prefix_count; i < result->column_count; i++) {
            if (strcasecmp(result->names[added], result->names[i]) == 0) {
                error_at(error, place, SQLSTATE_DUPLICATE_COLUMN,
                         "the target would have two columns named \"%s\": its own, and the query's",
                         result->names[added]);
                return error_hint(error,
                                  "leave it out of the query, or give it another name with AS");
            }
        }
    }
    return true;
}

static bool check_path(Target *target, const AstTarget *ast)
{
    Error *error = &target->engine->error;
    target->path_rules = settings_path_rules(&target->engine->settings, ast->name.place);
    bool is_allowed = target_is_stdout(ast)
                          ? path_check_standard(target->path_rules, "stdout", error)
                          : path_check(target->path_rules, PATH_OF_FILE, ast->name.text, error);
    return is_allowed || error_locate(error, ast->name.place);
}

bool target_create_result(Target *target, const TargetRequest *request)
{
    weir *engine = target->engine;
    ResultShape shape = *request->shape;
    shape.is_continuous = true;
    shape.target_style = &target->options.style;
    target->result = result_create(engine, &shape,
                                   target->class == &STDOUT_TARGET_CLASS ? request->handler : NULL);
    return target->result != NULL &&
           check_added_columns(target->result, request->ast->name.place, &engine->error);
}

static bool describe(Target *target, const TargetRequest *request)
{
    Error *error = &target->engine->error;
    const AstTarget *ast = request->ast;
    bool is_file = target->class != &STDOUT_TARGET_CLASS;
    target->name = arena_copy_text(&target->arena, ast->name.text, strlen(ast->name.text));
    if (target->name == NULL || target->class->configure != NULL) {
        return target->name != NULL && target->class->configure(target, request, error);
    }
    return check_path(target, ast) &&
           target_options_read(&target->options, request, is_file, &target->arena, error) &&
           target_create_result(target, request) &&
           target_options_find_partitions(&target->options, ast, target->result, &target->arena,
                                          error);
}

/* A target that has not started. */
static Target *create(weir *engine, const TargetRequest *request)
{
    if (!check_name(request->ast->name, &engine->error)) {
        return NULL;
    }
    size_t size;
    const TargetClass *class = choose_class(request->ast, &size, &engine->error);
    Target *target = class != NULL ? memory_allocate_zeroed(&engine->memory, 1, size) : NULL;
    if (target == NULL) {
        error_locate(&engine->error, request->ast->name.place);
        return NULL;
    }
    *target = (Target){.class = class, .engine = engine, .holders = 1};
    arena_init(&target->arena, &engine->memory);
    if (!describe(target, request)) {
        error_locate(&engine->error, request->ast->name.place);
        discard(target);
        return NULL;
    }
    return target;
}

bool target_check(weir *engine, const TargetRequest *request)
{
    Target *target = create(engine, request);
    if (target == NULL) {
        return false;
    }
    discard(target);
    return true;
}

/* ---- Sharing -------------------------------------------------------------------------------- */

static bool are_alike(Type left, Type right)
{
    return left.kind == right.kind || (type_is_numeric(left) && type_is_numeric(right));
}

bool target_has_same_columns(const Target *target, const Target *other)
{
    const weir_result *left = target->result;
    const weir_result *right = other->result;
    bool uses_time = left->prefix_count > 0 || target->options.roll_ticks > 0;
    if (left->kind != right->kind || left->column_count != right->column_count ||
        left->prefix_count != right->prefix_count || (uses_time && left->clock != right->clock)) {
        return false;
    }
    for (size_t i = 0; i < left->column_count; i++) {
        if (strcmp(left->names[i], right->names[i]) != 0 ||
            !are_alike(left->types[i], right->types[i])) {
            return false;
        }
    }
    return true;
}

bool target_has_same_path(const Target *target, const Target *other)
{
    return other->path.whole != NULL && (strcmp(target->path.whole, other->path.whole) == 0 ||
                                         file_is_same(&target->file, &other->file));
}

static NameList list_columns(const weir_result *result)
{
    NameList list = {0};
    for (size_t i = 0; i < result->column_count; i++) {
        char column[160];
        snprintf(column, sizeof column, "%.100s %s", result->names[i],
                 type_name(result->types[i]).text);
        name_list_add(&list, column);
    }
    return list;
}

static bool check_sharing(const Target *target, const Target *other, Error *error)
{
    const char *option = target_options_difference(&target->options, &other->options);
    if (!target_has_same_columns(target, other)) {
        error_set(error, SQLSTATE_INVALID_DEFINITION,
                  "\"%s\" is already being written with other columns", target->name);
        error_detail(error, "it has (%.230s), and these are (%.230s)",
                     list_columns(other->result).text, list_columns(target->result).text);
        if (target->result->clock != other->result->clock) {
            error_hint(error, "their kinds of time differ, so name another file");
        }
    } else if (option != NULL) {
        error_set(error, SQLSTATE_INVALID_DEFINITION,
                  "\"%s\" is already being written with another %s option", target->name, option);
    } else {
        return true;
    }
    return error_hint(error, "make the two agree, name another file, or first drop the sink or "
                             "rule that writes it");
}

/* The target that serves in place of `target`, or that one itself, started. */
static Target *join_or_start(Target *target)
{
    weir *engine = target->engine;
    Error *error = &engine->error;
    bool writes_files = target->class == &FILE_TARGET_CLASS || target->class == &SPLIT_TARGET_CLASS;
    if (writes_files && !target_locate(target, error)) {
        return NULL;
    }
    for (Target *other = engine->targets; other != NULL; other = other->next) {
        if (!target->class->meets(target, other)) {
            continue;
        }
        if (!check_sharing(target, other, error)) {
            return NULL;
        }
        other->holders++;
        return other;
    }
    if (!target->class->start(target, error)) {
        target->class->close(target);
        return NULL;
    }
    target->next = engine->targets;
    engine->targets = target;
    return target;
}

Target *target_open(weir *engine, const TargetRequest *request)
{
    Target *target = create(engine, request);
    if (target == NULL) {
        return NULL;
    }
    Target *opened = join_or_start(target);
    if (opened != target) {
        discard(target);
    }
    if (opened == NULL) {
        error_locate(&engine->error, request->ast->name.place);
    }
    return opened;
}

/* ---- Writing -------------------------------------------------------------------------------- */

bool target_present(Target *target, const Batch *rows, Error *error)
{
    weir_result *result = target->result;
    if (result_deliver(result, rows)) {
        return true;
    }
    if (result->is_cut_off) {
        result->is_cut_off = false;
        return error_set(error, SQLSTATE_CANCELED, "interrupted");
    }
    return result->is_refused;
}

const char *target_header(const Target *target)
{
    return target->options.style.format == WEIR_CSV ? target->result->csv_header : "";
}

bool target_write(Target *target, const Batch *rows, Error *error)
{
    Arena *scratch = &target->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    target->is_under_way = true;
    bool is_written = target_is_refused(target) || target->class->write(target, rows, error);
    arena_rewind(scratch, mark);
    return is_written;
}

bool target_flush(Target *target, Error *error)
{
    target->is_under_way = true;
    return target->class->flush(target, error);
}

void target_set_gate(Target *target, TargetGate *gate)
{
    target->gate = gate;
}

bool target_save(Target *target, Buffer *state, Error *error)
{
    if (target->class->save == NULL) {
        return true;
    }
    words_put(state, STATE_VERSION);
    return target->class->save(target, state, error) && !state->failed;
}

bool target_load(Target *target, const char *state, size_t length, Error *error)
{
    if (target->class->load == NULL || target->is_under_way) {
        return true;
    }
    target->is_under_way = true;
    target->is_replaying = length > 0 || !target->options.appends;
    if (length == 0) {
        return !target->is_replaying || target->class->load(target, NULL);
    }
    WordReader words = {state, length, false};
    if (words_take(&words) == STATE_VERSION && !target->class->load(target, &words)) {
        return false;
    }
    return words_are_finished(&words) ||
           error_set(error, SQLSTATE_DATA_CORRUPTED,
                     "the saved state of the target \"%s\" is not of version %d", target->name,
                     STATE_VERSION);
}

void target_keep_contents(Target *target)
{
    target->options.appends = true;
}

bool target_end_replay(Target *target, Error *error)
{
    if (!target->is_replaying) {
        return true;
    }
    bool is_flushed = target_flush(target, error);
    target->is_replaying = false;
    return (target->class->end_replay == NULL || target->class->end_replay(target, error)) &&
           is_flushed;
}

bool target_is_refused(const Target *target)
{
    return target->result->is_refused;
}

void target_close(Target *target)
{
    if (target == NULL || --target->holders > 0) {
        return;
    }
    Target **link = &target->engine->targets;
    while (*link != target) {
        link = &(*link)->next;
    }
    *link = target->next;
    target->class->close(target);
    discard(target);
}

bool targets_are_behind(const weir *engine)
{
    const Target *target = engine->targets;
    while (target != NULL && !target->is_behind) {
        target = target->next;
    }
    return target != NULL;
}

void targets_silence(weir *engine)
{
    for (Target *target = engine->targets; target != NULL; target = target->next) {
        if (target->class == &STDOUT_TARGET_CLASS) {
            target->result->handler = (weir_handler){0};
        }
    }
}
