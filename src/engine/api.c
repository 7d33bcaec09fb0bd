/* The public functions on a whole engine. */
#include "base/hash.h"
#include "engine/appender.h"
#include "engine/durable/durable.h"
#include "engine/handles.h"
#include "engine/hosted/hosted.h"
#include "engine/queries/query.h"
#include "engine/routines/routines.h"
#include "engine/statements/statement.h"
#include "engine/statements/transaction.h"
#include "engine/target.h"

const char *weir_version(void)
{
    return WEIR_VERSION;
}

weir *weir_open(const weir_host *host)
{
    Allocator allocator = allocator_of_system();
    WallClock wall_clock = wall_clock_of_system();
    if (host != NULL && host->resize != NULL) {
        allocator = (Allocator){host->resize, host->context};
    }
    if (host != NULL && host->now_ns != NULL) {
        wall_clock = (WallClock){host->now_ns, host->context};
    }
    weir *engine = allocator.resize(allocator.context, NULL, sizeof *engine);
    if (engine == NULL) {
        return NULL;
    }
    memset(engine, 0, sizeof *engine);
    memory_init_root(&engine->memory, allocator);
    memory_init_child(&engine->state_memory, &engine->memory);
    memory_init_child(&engine->copy_memory, &engine->memory);
    arena_init(&engine->scratch, &engine->memory);
    crew_init(&engine->crew, &engine->memory);
    arena_init(&engine->stdin_arena, &engine->memory);
    session_init(&engine->own_session, engine);
    incident_log_init(engine);
    engine->hash_seed = hash_random_seed();
    engine->last_id = INCIDENTS_ID;
    engine->disk = disk_of_system();
    settings_init(&engine->settings, &engine->memory);
    sequencer_init(&engine->sequencer, wall_clock);
    catalog_init(&engine->catalog, &engine->memory);
    atomic_init(&engine->is_interrupted, false);
    return engine;
}

/* What the writer has created must not reach the folder. */
static void roll_back_all(weir *engine)
{
    if (engine->folder != NULL && engine->writer != NULL) {
        engine->session = engine->writer;
        transaction_roll_back(engine);
        engine->session = &engine->own_session;
    }
}

static void free_sessions(weir *engine)
{
    while (engine->own_session.next != NULL) {
        weir_session *session = engine->own_session.next;
        engine->own_session.next = session->next;
        session_release(session);
        memory_free(session);
    }
    session_release(&engine->own_session);
}

void weir_close(weir *engine)
{
    if (engine == NULL || !engine_enter(engine)) {
        return;
    }
    targets_silence(engine);
    engine->listener = (weir_listener){0};
    roll_back_all(engine);
    folder_conclude(engine, false);
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        if (query->result != NULL) { /* a recovery that failed may have left it half made */
            query->result->handler = (weir_handler){0};
        }
        query_end(query);
    }
    queries_free_ended(engine);
    while (engine->statements != NULL) {
        statement_free(engine->statements);
    }
    while (engine->appenders != NULL) {
        appender_free(engine->appenders);
    }
    job_free(engine->job);
    free_sessions(engine);
    folder_release(engine);
    inputs_free_all(engine);
    catalog_release(&engine->catalog);
    routines_free_unused(engine);
    settings_release(&engine->settings);
    row_buffer_release(&engine->incidents.waiting);
    arena_release(&engine->stdin_arena);
    arena_release(&engine->scratch);
    crew_release(&engine->crew);
    Allocator allocator = engine->memory.allocator;
    allocator.resize(allocator.context, engine, 0);
}

const weir_error *weir_last_error(weir *engine)
{
    static const Error refusal = {
        .code = SQLSTATE_WRONG_STATE,
        .message = "the engine cannot be called from inside one of its callbacks"};
    const Error *error = engine->is_in_call ? &refusal : &engine->error;
    error_render(error, engine->report, sizeof engine->report);
    engine->public_error = (weir_error){error->code, error->message, error->detail, error->hint,
                                        error->file, error->line,    error->column, engine->report};
    return &engine->public_error;
}

weir_status weir_set(weir *engine, const char *name, const char *value)
{
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    return engine_leave(
        engine, settings_set(&engine->settings, name, value, &engine->memory, &engine->error));
}

static bool keep_stdin_files(weir *engine, const char *const *paths, size_t count)
{
    const char **copies = arena_allocate(&engine->stdin_arena, count * sizeof *copies);
    if (copies == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        copies[i] = arena_copy_text(&engine->stdin_arena, paths[i], strlen(paths[i]));
        if (copies[i] == NULL) {
            return false;
        }
    }
    engine->stdin_files = copies;
    engine->stdin_file_count = count;
    return true;
}

weir_status weir_set_stdin_files(weir *engine, const char *const *paths, size_t count)
{
    return engine_enter(engine) ? engine_leave(engine, keep_stdin_files(engine, paths, count))
                                : WEIR_ERROR;
}

void weir_listen(weir *engine, const weir_listener *listener)
{
    engine->listener = listener != NULL ? *listener : (weir_listener){0};
}

uint64_t weir_incident_count(const weir *engine)
{
    return engine->incident_count;
}

weir_status weir_execute(weir *engine, const char *sql, const weir_handler *handler)
{
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    Script script = engine_script(engine, sql);
    return engine_leave(engine, script_execute(engine, &script, (Parameters){0}, handler));
}

bool weir_is_broken(const weir *engine)
{
    return engine->health == ENGINE_BROKEN;
}

void weir_interrupt(weir *engine)
{
    atomic_store(&engine->is_interrupted, true);
}

void weir_clear_interrupt(weir *engine)
{
    atomic_store(&engine->is_interrupted, false);
}

weir_session *weir_own_session(weir *engine)
{
    return &engine->own_session;
}

const char *weir_appender_column(const weir_appender *appender, size_t column, weir_type *type)
{
    for (size_t field = 0; field < appender->rows.type.count; field++) {
        const Column *declared = &appender->input->schema.columns[field];
        if (declared->computed == NULL && column-- == 0) {
            *type = (weir_type)appender->types[field].kind;
            return declared->name;
        }
    }
    return NULL;
}

weir_status weir_heartbeat(weir *engine, const char *input, int64_t time)
{
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    Input *found = input_find(engine, (AstName){.text = input});
    return engine_leave(engine, found != NULL && send_heartbeat(found, time, (Place){0}) &&
                                    sequencer_publish(engine));
}
