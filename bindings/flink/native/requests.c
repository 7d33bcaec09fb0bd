/* Java's requests, as calls of weir.h. */
#include "bridge.h"

#include <stdlib.h>

Bridge *bridge_open(void)
{
    Bridge *bridge = calloc(1, sizeof *bridge);
    if (bridge == NULL) {
        return NULL;
    }
    memory_init_root(&bridge->memory, allocator_of_system());
    buffer_init(&bridge->request, &bridge->memory);
    buffer_init(&bridge->reply, &bridge->memory);
    arena_init(&bridge->loaded, &bridge->memory);
    bridge->engine = weir_open(NULL);
    if (!coroutine_init(&bridge->coroutine) || bridge->engine == NULL) {
        bridge_close(bridge);
        return NULL;
    }
    weir_listen(bridge->engine,
                &(weir_listener){bridge, reply_with_incident, .notice = reply_with_notice});
    return bridge;
}

void bridge_close(Bridge *bridge)
{
    if (bridge->coroutine.is_running) {
        bridge->is_abandoned = true;
        weir_interrupt(bridge->engine);
        coroutine_resume(&bridge->coroutine);
    }
    weir_close(bridge->engine);
    coroutine_release(&bridge->coroutine);
    buffer_release(&bridge->request);
    buffer_release(&bridge->reply);
    arena_release(&bridge->loaded);
    free(bridge);
}

static weir_status run_out_of_memory(Bridge *bridge)
{
    bridge->is_abandoned = true;
    return WEIR_ERROR;
}

static weir_status set(Bridge *bridge, MessageReader *request)
{
    const char *name = message_take_string(request).bytes;
    return weir_set(bridge->engine, name, message_take_string(request).bytes);
}

static weir_status plan(Bridge *bridge, MessageReader *request)
{
    const weir_job *job;
    weir_status status = weir_plan_job(bridge->engine, message_take_string(request).bytes, &job);
    if (status == WEIR_OK) {
        reply_with_job(bridge, job);
    }
    return status;
}

static weir_status start(Bridge *bridge, MessageReader *request)
{
    weir_string recipe = message_take_string(request);
    weir_handler handler = {bridge, .rows = reply_with_rows};
    weir_task task = {.send = reply_with_packet, .context = bridge, .handler = &handler};
    task.stage = (size_t)message_take_integer(request);
    task.number = (size_t)message_take_integer(request);
    bridge->form = (ResultForm)message_take_integer(request);
    for (size_t count = 0; request->next < request->end;) {
        size_t task_count = (size_t)message_take_integer(request);
        if (!arena_append(&bridge->loaded, &task.task_counts, &count, &task_count,
                          sizeof task_count)) {
            return run_out_of_memory(bridge);
        }
    }
    const weir_job *job;
    if (weir_start_task(bridge->engine, recipe, &task, &job) != WEIR_OK) {
        return WEIR_ERROR;
    }
    bridge->stage = &job->stages[task.stage];
    const char *input = bridge->stage->input;
    return input == NULL ? WEIR_OK : weir_appender_open(bridge->engine, input, &bridge->appender);
}

static weir_status keep_section(Bridge *bridge, MessageReader *request)
{
    message_take_integer(request);
    weir_string section = message_take_string(request);
    section.bytes = arena_copy(&bridge->loaded, section.bytes, section.length);
    return section.bytes != NULL && arena_append(&bridge->loaded, &bridge->sections,
                                                 &bridge->section_count, &section, sizeof section)
               ? WEIR_OK
               : run_out_of_memory(bridge);
}

static weir_status load(Bridge *bridge)
{
    weir_status status = weir_task_load(bridge->engine, bridge->sections, bridge->section_count);
    arena_release(&bridge->loaded);
    arena_init(&bridge->loaded, &bridge->memory);
    bridge->sections = NULL;
    bridge->section_count = 0;
    return status;
}

static weir_status append_value(weir_appender *appender, MessageReader *request)
{
    weir_string string;
    switch (message_next_tag(request)) {
    case TAG_INTEGER:
        return weir_append_int64(appender, message_take_integer(request));
    case TAG_DOUBLE:
        return weir_append_double(appender, message_take_double(request));
    case TAG_TEXT:
        string = message_take_string(request);
        return weir_append_text(appender, string.bytes, string.length);
    case TAG_BYTES:
        string = message_take_string(request);
        return weir_append_bytes(appender, string.bytes, string.length);
    default:
        message_skip_null(request);
        return weir_append_null(appender);
    }
}

static weir_status append_row(Bridge *bridge, MessageReader *request, bool is_removal)
{
    weir_status status = is_removal ? weir_append_removal(bridge->appender) : WEIR_OK;
    for (size_t i = 0; status == WEIR_OK && i < bridge->stage->column_count; i++) {
        status = append_value(bridge->appender, request);
    }
    return status;
}

/* A watermark makes late only the rows that come after it, so those before it go in first. */
static weir_status feed(Bridge *bridge, MessageReader *request)
{
    weir_status status = WEIR_OK;
    bool has_rows = false;
    while (status == WEIR_OK && bridge->appender != NULL && request->next < request->end) {
        int64_t sign = message_take_integer(request);
        if (sign != 0) {
            status = append_row(bridge, request, sign < 0);
        } else if (has_rows && weir_appender_commit(bridge->appender) != WEIR_OK) {
            status = WEIR_ERROR;
        } else {
            status = weir_task_advance(bridge->engine, message_take_integer(request));
        }
        has_rows = sign != 0;
    }
    return status == WEIR_OK && has_rows ? weir_appender_commit(bridge->appender) : status;
}

static weir_status receive(Bridge *bridge, MessageReader *request)
{
    message_take_integer(request);
    message_take_integer(request);
    return weir_task_receive(bridge->engine, message_take_string(request));
}

static weir_status carry_out(Bridge *bridge, MessageKind kind, MessageReader *request)
{
    switch (kind) {
    case MESSAGE_SET:
        return set(bridge, request);
    case MESSAGE_PLAN:
        return plan(bridge, request);
    case MESSAGE_START:
        return start(bridge, request);
    case MESSAGE_SECTION:
        return keep_section(bridge, request);
    case MESSAGE_LOAD:
        return load(bridge);
    case MESSAGE_READ:
        return weir_task_read(bridge->engine);
    case MESSAGE_FEED:
        return feed(bridge, request);
    case MESSAGE_END:
        return weir_task_end(bridge->engine);
    case MESSAGE_FLUSH:
        return weir_task_flush(bridge->engine);
    case MESSAGE_SAVE:
        return weir_task_save(bridge->engine, reply_with_section, bridge);
    default: /* if it is no packet, the engine says so */
        return receive(bridge, request);
    }
}

static void serve(void *context)
{
    Bridge *bridge = context;
    const Buffer *bytes = &bridge->request;
    MessageReader request = {bytes->bytes + 1, bytes->bytes + bytes->length};
    reply_with_outcome(bridge, carry_out(bridge, (MessageKind)bytes->bytes[0], &request));
}

void bridge_call(Bridge *bridge)
{
    coroutine_start(&bridge->coroutine, serve, bridge);
}

void bridge_resume(Bridge *bridge)
{
    coroutine_resume(&bridge->coroutine);
}
