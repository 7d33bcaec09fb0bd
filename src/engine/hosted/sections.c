/*
 * A task's state as sections for its host to keep. docs/storage-format.md has the layout.
 *
 * A section passes a checksum and a fingerprint before any of it is loaded, since operators trust
 * their saved rows.
 */
#include "engine/hosted/task.h"

#include "base/hash.h"

typedef struct Seal {
    uint64_t version;
    uint64_t checksum; /* of the bytes before the seal, from the version */
} Seal;

void seal(Buffer *bytes)
{
    Seal trailer = {HOSTED_VERSION,
                    bytes->failed ? 0 : hash_bytes(HOSTED_VERSION, bytes->bytes, bytes->length)};
    buffer_append(bytes, &trailer, sizeof trailer);
}

bool unseal(weir_string *bytes, const char *subject, Error *error)
{
    Seal trailer = {0};
    if (bytes->length >= sizeof trailer) {
        bytes->length -= sizeof trailer;
        memcpy(&trailer, bytes->bytes + bytes->length, sizeof trailer);
    }
    if (trailer.version == 0 ||
        trailer.checksum != hash_bytes(trailer.version, bytes->bytes, bytes->length)) {
        return error_set(error, SQLSTATE_DATA_CORRUPTED, "%s is damaged", subject);
    }
    if (trailer.version == HOSTED_VERSION) {
        return true;
    }
    error_set(error, SQLSTATE_NOT_SUPPORTED,
              "%s has version %llu, but this release reads version %d", subject,
              (unsigned long long)trailer.version, HOSTED_VERSION);
    return error_hint(error, "use the release of Weir that wrote it, or a later one");
}

typedef struct Section {
    uint64_t fingerprint;
    size_t key_group; /* KEY_GROUP_COUNT for one that is for all tasks */
    Time closed;
    weir_string fields;
    weir_string rows;
} Section;

static void transfer_section(Transfer *transfer, Section *section)
{
    transfer_unsigned(transfer, &section->fingerprint);
    transfer_size(transfer, &section->key_group);
    transfer_integer(transfer, &section->closed);
    transfer_bytes(transfer, &section->fields.bytes, &section->fields.length);
    transfer_bytes(transfer, &section->rows.bytes, &section->rows.length);
}

static bool has_key_group(const HostedTask *task, size_t group)
{
    return task_of_key_group(group, task->host.task_counts[task->host.stage]) == task->host.number;
}

/* ---- Saving ---- */

typedef struct Keeper {
    bool (*keep)(void *context, size_t key_group, weir_string section);
    void *context;
} Keeper;

static weir_string bytes_of(const Buffer *buffer)
{
    return (weir_string){buffer->length > 0 ? buffer->bytes : "", buffer->length};
}

static bool hand_over(HostedTask *task, Keeper keeper, size_t group, weir_string fields,
                      Buffer *rows)
{
    Buffer bytes;
    buffer_init(&bytes, &task->engine->memory);
    Transfer transfer = transfer_to(&bytes);
    transfer_section(&transfer,
                     &(Section){task->fingerprint, group, task->closed, fields, bytes_of(rows)});
    seal(&bytes);
    buffer_release(rows);
    bool is_done =
        !bytes.failed &&
        (keeper.keep(keeper.context, group == KEY_GROUP_COUNT ? WEIR_ALL_TASKS : group,
                     bytes_of(&bytes)) ||
         error_set(&task->engine->error, SQLSTATE_CANCELED, "the host has not taken the state"));
    buffer_release(&bytes);
    return is_done;
}

/* A receiving stage has a section even for an empty group, so that none can go missing unseen. */
static bool hand_over_all(Saving *saving, const Buffer *fields, Keeper keeper)
{
    HostedTask *task = saving->task;
    bool is_done = !fields->failed;
    for (size_t group = 0; is_done && group < KEY_GROUP_COUNT; group++) {
        Buffer *rows = &saving->keyed.sections[group];
        bool is_own = task_has_inputs(task) ? rows->length > 0 : has_key_group(task, group);
        is_done = is_own ? hand_over(task, keeper, group, (weir_string){"", 0}, rows)
                         : rows->length == 0 ||
                               error_set(&task->engine->error, SQLSTATE_WRONG_STATE,
                                         "a task has state of a key group that is not its own");
    }
    Buffer *common = saving->common.sections;
    while (common->length == 0 && common + 1 < saving->common.sections + KEY_GROUP_COUNT) {
        common++;
    }
    return is_done && ((!task_has_inputs(task) && task->host.number > 0) ||
                       hand_over(task, keeper, KEY_GROUP_COUNT, bytes_of(fields), common));
}

static bool save_task(HostedTask *task, Keeper keeper)
{
    weir *engine = task->engine;
    if (task->has_news && !task_gives_result(task)) {
        error_set(&engine->error, SQLSTATE_WRONG_STATE,
                  "the task has packets that it has not sent");
        return error_hint(&engine->error, "call weir_task_flush before the barrier is passed on");
    }
    Buffer fields;
    buffer_init(&fields, &engine->memory);
    Transfer transfer = transfer_to(&fields);
    Saving saving = {task, .fields = &transfer};
    snapshot_init(&saving.keyed, &engine->memory, &engine->scratch);
    snapshot_init(&saving.common, &engine->memory, &engine->scratch);
    bool is_done = (task_has_inputs(task) ? intakes_save(&saving) : stage_save(&saving)) &&
                   hand_over_all(&saving, &fields, keeper);
    snapshot_release(&saving.keyed);
    snapshot_release(&saving.common);
    buffer_release(&fields);
    return is_done;
}

weir_status weir_task_save(weir *engine,
                           bool (*keep)(void *context, size_t key_group, weir_string section),
                           void *context)
{
    HostedTask *task = task_enter(engine);
    return task == NULL ? WEIR_ERROR : task_leave(task, save_task(task, (Keeper){keep, context}));
}

/* ---- Loading ---- */

static bool read_section(HostedTask *task, weir_string bytes, Section *section)
{
    Error *error = &task->engine->error;
    if (!unseal(&bytes, "the saved state", error)) {
        return false;
    }
    Transfer transfer = transfer_from(bytes.bytes, bytes.length, &task->engine->scratch);
    transfer_section(&transfer, section);
    if (!transfer_check(&transfer, error)) {
        return false;
    }
    if (section->fingerprint == task->fingerprint && section->key_group <= KEY_GROUP_COUNT) {
        return true;
    }
    error_set(error, SQLSTATE_WRONG_STATE, "the saved state of \"%s\" belongs to another plan",
              task->query->name);
    error_detail(error,
                 "the query, a view, a column's type, emit, or which tables are small has changed");
    return error_hint(error, "run the script as it was, or start without the state");
}

static bool check_sections(HostedTask *task, const Section *sections, size_t count)
{
    size_t counts[KEY_GROUP_COUNT + 1] = {0};
    bool are_fit = true;
    for (size_t i = 0; i < count; i++) {
        counts[sections[i].key_group]++;
        are_fit &= sections[i].closed == sections[0].closed;
    }
    for (size_t group = 0; !task_has_inputs(task) && group < KEY_GROUP_COUNT; group++) {
        are_fit &= counts[group] == has_key_group(task, group);
    }
    size_t common_count = counts[KEY_GROUP_COUNT];
    bool may_have_many = task->stage->is_fed && !task->intakes[0].input->schema.is_table;
    if (are_fit && (common_count == 1 || (common_count > 1 && may_have_many))) {
        return true;
    }
    error_set(&task->engine->error, SQLSTATE_DATA_CORRUPTED,
              "the saved state is not that of this task's key groups at one barrier");
    return error_hint(&task->engine->error,
                      "barriers must be aligned, and no section may be left out");
}

static bool load_fields(HostedTask *task, weir_string bytes, bool is_first)
{
    Transfer fields = transfer_from(bytes.bytes, bytes.length, &task->engine->scratch);
    bool is_done = task_has_inputs(task) ? intakes_load_fields(task, &fields, is_first)
                                         : stage_load_fields(task, &fields);
    return is_done && transfer_check(&fields, &task->engine->error);
}

static bool load_task(HostedTask *task, const weir_string *saved, size_t count)
{
    weir *engine = task->engine;
    if (task->has_worked) {
        return error_set(&engine->error, SQLSTATE_WRONG_STATE,
                         "a task loads its state before all else");
    }
    Section *sections = arena_allocate(&engine->scratch, count * sizeof *sections);
    Buffer *rows = arena_allocate(&engine->scratch, count * sizeof *rows);
    bool is_done = sections != NULL && rows != NULL;
    for (size_t i = 0; is_done && i < count; i++) {
        is_done = read_section(task, saved[i], &sections[i]);
    }
    is_done = is_done && check_sections(task, sections, count);
    bool is_first = true;
    for (size_t i = 0; is_done && i < count; i++) {
        rows[i] =
            (Buffer){.bytes = (char *)sections[i].rows.bytes, .length = sections[i].rows.length};
        if (sections[i].key_group == KEY_GROUP_COUNT) {
            is_done = load_fields(task, sections[i].fields, is_first);
            is_first = false;
        }
    }
    SnapshotReader reader = {task_has_inputs(task) ? intakes_load_rows : stage_load_rows, task};
    task->has_news = true;
    return is_done && snapshot_read(rows, count, reader, &engine->scratch, &engine->error);
}

weir_status weir_task_load(weir *engine, const weir_string *sections, size_t count)
{
    HostedTask *task = task_enter(engine);
    return task == NULL ? WEIR_ERROR : task_leave(task, load_task(task, sections, count));
}
