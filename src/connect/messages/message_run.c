#include "connect/messages/message_run.h"

#include "format/decode.h"

enum {
    ENOUGH_LINE_BYTES = 1 << 20,
};

static const Flaw TORN = {"the connection ended in the middle of the line, or the line is too long",
                          "end each line with a line feed, within 16 MiB"};

void message_run_init(MessageRun *run, Memory *memory)
{
    *run = (MessageRun){0};
    arena_init(&run->arena, memory);
    buffer_init(&run->lines, memory);
}

void message_run_release(MessageRun *run)
{
    arena_release(&run->arena);
    buffer_release(&run->lines);
}

static bool begin(MessageRun *run, size_t most)
{
    arena_clear(&run->arena);
    buffer_clear(&run->lines);
    *run = (MessageRun){run->fields, run->field_count, run->known, run->arena, .lines = run->lines};
    run->messages = arena_allocate(&run->arena, most * sizeof *run->messages);
    run->ends = arena_allocate(&run->arena, most * sizeof *run->ends);
    return run->messages != NULL && run->ends != NULL;
}

static bool pad(Buffer *lines)
{
    char *padding = buffer_reserve(lines, TEXT_PADDING_BYTES);
    if (padding != NULL) {
        memset(padding, 0, TEXT_PADDING_BYTES);
    }
    return padding != NULL;
}

static bool add_fault(MessageRun *run, size_t message, const Fault *fault)
{
    RunFault added = {message, fault};
    return fault != NULL &&
           arena_append(&run->arena, &run->faults, &run->fault_count, &added, sizeof added);
}

/* Whether the JSON that has just been added is an event shows only in reading it. */
static bool refine_kind(MessageRun *run, const MessageFormat *format, size_t start, Format *kind)
{
    bool is_event = false;
    if (*kind != FORMAT_JSON_LINES || format->settled != FORMAT_DETECT) {
        return true;
    }
    bool is_done = pad(&run->lines) &&
                   message_is_event((Lines){run->lines.bytes + start, run->lines.length - start},
                                    &run->arena, &is_event);
    *kind = is_event ? FORMAT_DEBEZIUM : *kind;
    return is_done;
}

static weir_string without_byte_order_mark(weir_string payload)
{
    static const char MARK[] = "\xEF\xBB\xBF";
    bool has_mark = payload.bytes != NULL && strncmp(payload.bytes, MARK, strlen(MARK)) == 0;
    return has_mark ? (weir_string){payload.bytes + strlen(MARK), payload.length - strlen(MARK)}
                    : payload;
}

/* A message with a flaw is a run of its own. */
bool message_run_gather(MessageRun *run, const MessageFormat *format, Intake *intake, size_t most)
{
    Item item;
    if (!begin(run, most)) {
        return false;
    }
    while (run->message_count < most && run->lines.length < ENOUGH_LINE_BYTES &&
           run->fault_count == 0 && intake_peek(intake, &item) && item.kind <= ITEM_TORN) {
        Message message = message_of_item(&item);
        message.payload = without_byte_order_mark(message.payload);
        Format kind = message_format_of(format, &message);
        size_t start = run->lines.length;
        const Flaw *flaw = item.kind == ITEM_TORN
                               ? &TORN
                               : message_write_lines(format, kind, &message, &run->lines);
        if (!refine_kind(run, format, start, &kind)) {
            return false;
        }
        if (run->message_count > 0 && (kind != run->kind || flaw != NULL)) {
            run->lines.length = start;
            break;
        }
        Fault fault = {FAULT_FLAW, .flaw = flaw};
        if (flaw != NULL && !add_fault(run, 0, arena_copy(&run->arena, &fault, sizeof fault))) {
            return false;
        }
        intake_next(intake, &item);
        run->kind = kind;
        run->messages[run->message_count] = message;
        run->ends[run->message_count++] = run->lines.length;
    }
    return pad(&run->lines);
}

/* Gives the rows that are sound. The two of an update share their fault. */
static uint32_t *sort_rows(MessageRun *run, const Records *records)
{
    uint32_t *sound = arena_allocate(&run->arena, records->count * sizeof *sound);
    run->row_owners = arena_allocate(&run->arena, records->count * sizeof *run->row_owners);
    if (sound == NULL || run->row_owners == NULL) {
        return NULL;
    }
    size_t message = 0;
    for (size_t row = 0; row < records->count; row++) {
        while (records->spans[row].start >= run->ends[message]) {
            message++;
        }
        const Fault *fault = records_fault(records, row);
        if (fault == NULL) {
            run->row_owners[run->row_count] = (uint32_t)message;
            sound[run->row_count++] = (uint32_t)row;
        } else if (!records_continue(records, row) && !add_fault(run, message, fault)) {
            return NULL;
        }
    }
    return sound;
}

static bool is_known(const MessageRun *run, const Field *field)
{
    const SourceColumn *known = run->known;
    while (known->name != NULL && strcmp(known->name, field->name) != 0) {
        known++;
    }
    return known->name != NULL && field->is_optional;
}

static bool assemble(MessageRun *run, const Vector *decoded, const uint32_t *sound, bool are_all)
{
    run->columns = arena_allocate(&run->arena, run->field_count * sizeof *run->columns);
    bool is_done = run->columns != NULL;
    Vector *column = run->columns;
    for (size_t i = 0; is_done && i < run->field_count; i++) {
        const Field *field = &run->fields[i];
        if (!field->is_needed) {
            continue;
        }
        if (is_known(run, field)) {
            is_done = message_run_make_column(run, field, &run->arena, column++);
        } else if (are_all) {
            *column++ = *decoded++;
        } else {
            is_done = vector_gather(column++, decoded++, sound, run->row_count, &run->arena);
        }
    }
    return is_done;
}

bool message_run_start(MessageRun *run, MessageFormat *format, FieldList fields, Arena *arena)
{
    Field *own = arena_allocate(arena, fields.count * sizeof *own);
    size_t count = 0;
    run->fields = fields.fields;
    run->field_count = fields.count;
    for (size_t i = 0; own != NULL && i < fields.count; i++) {
        if (!is_known(run, &fields.fields[i])) {
            own[count++] = fields.fields[i];
        }
    }
    format->fields = (FieldList){own, count};
    return own != NULL;
}

bool message_run_decode(MessageRun *run, MessageFormat *format, Error *error)
{
    if (run->lines.length == 0) {
        return true;
    }
    Lines lines = message_run_lines(run);
    const Binding *binding = message_format_bind(format, run->kind, lines, error);
    Records records;
    Vector *decoded;
    if (binding == NULL ||
        !decode_lines(binding, (Passage){.lines = lines}, &run->arena, &records, &decoded)) {
        return false;
    }
    const uint32_t *sound = sort_rows(run, &records);
    if (sound == NULL) {
        return false;
    }
    bool *continues =
        records.continues != NULL ? arena_allocate(&run->arena, run->row_count) : NULL;
    for (size_t row = 0; continues != NULL && row < run->row_count; row++) {
        continues[row] = records.continues[sound[row]];
    }
    run->continues = continues;
    if (run->row_count > 0 && run->messages[run->row_owners[0]].payload.bytes != NULL) {
        message_format_confirm(format, binding);
    }
    return (records.continues == NULL || continues != NULL) &&
           (run->row_count == 0 || assemble(run, decoded, sound, run->row_count == records.count));
}

size_t message_run_progress(const MessageRun *run)
{
    size_t with_row =
        run->next_row < run->row_count ? run->row_owners[run->next_row] : run->message_count;
    size_t with_fault = run->next_fault < run->fault_count ? run->faults[run->next_fault].message
                                                           : run->message_count;
    return with_row < with_fault ? with_row : with_fault;
}
