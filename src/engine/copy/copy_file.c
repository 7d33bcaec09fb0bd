/* The files that COPY reads and writes. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/disk.h"
#include "engine/copy/copy_input.h"
#include "engine/copy/copy_output.h"
#include "engine/queries/query.h"
#include "engine/target.h"
#include "format/copy/writer.h"

enum {
    READ_BYTES = 64 << 10,
    PAUSE_MS = 50, /* between two looks at the interrupt, while a pipe is silent */
};

static bool report_errno(Error *error, int number, const char *action, const char *name)
{
    char reason[128];
    error_set(error, number == ENOENT ? SQLSTATE_UNDEFINED_FILE : SQLSTATE_IO_ERROR,
              "could not %s \"%s\": %s", action, name, strerror_r(number, reason, sizeof reason));
    if (disk_is_full(number)) {
        return error_hint(error, "free some space, or write to another disk");
    }
    return error_hint(error, "check the path; for a file on a client's side, use psql's \\copy");
}

/* Without O_NONBLOCK, opening a FIFO waits for its other end. Negative on failure. */
static int open_file(const Execution *execution, AstName name, int flags, struct stat *status)
{
    weir *engine = execution->engine;
    if (uri_scheme_length(name.text) > 0) {
        error_at(&engine->error, name.place, SQLSTATE_NOT_SUPPORTED,
                 "COPY takes a file, not a URI");
        error_hint(&engine->error, "CREATE SINK sends to one, and CREATE STREAM reads from one");
        return -1;
    }
    const char *path =
        settings_find_path(&engine->settings, PATH_OF_FILE, name, execution->arena, &engine->error);
    if (path == NULL) {
        return -1;
    }
    int descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
    if (descriptor >= 0 && fstat(descriptor, status) == 0) {
        return descriptor;
    }
    report_errno(&engine->error, errno, "open", name.text);
    error_locate(&engine->error, name.place);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return -1;
}

static bool refuse_kind(Error *error, AstName name, const char *cure)
{
    error_at(error, name.place, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a regular file",
             name.text);
    return error_hint(error, "%s", cure);
}

/* ---- Reading -------------------------------------------------------------------------------- */

static bool read_through(CopyInput *copy, int descriptor, const char *name, char *bytes)
{
    weir *engine = copy->engine;
    while (engine_check_interrupt(engine)) {
        if (poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, PAUSE_MS) <= 0) {
            continue;
        }
        ssize_t count = read(descriptor, bytes, READ_BYTES);
        if (count == 0) {
            return copy_input_end(copy);
        }
        if (count < 0 && errno != EAGAIN && errno != EINTR) {
            return report_errno(&engine->error, errno, "read", name);
        }
        if (count > 0 && !copy_input_write(copy, bytes, (size_t)count)) {
            return false;
        }
    }
    return false;
}

/* Under a limit there are other clients, whom the wait for a pipe would hold up. */
bool copy_input_read_file(CopyInput *copy, const Execution *execution)
{
    Error *error = &copy->engine->error;
    AstName name = execution->statement->copy.path;
    const PathRules *rules = settings_path_rules(&copy->engine->settings, name.place);
    char *bytes = arena_allocate(execution->arena, READ_BYTES);
    if (bytes == NULL) {
        return false;
    }
    if (path_is_standard_input(name.text)) {
        return path_check_standard(rules, "stdin", error)
                   ? read_through(copy, STDIN_FILENO, "stdin", bytes)
                   : error_locate(error, name.place);
    }
    struct stat status;
    int descriptor = open_file(execution, name, O_RDONLY, &status);
    if (descriptor < 0) {
        return false;
    }
    bool is_fit = S_ISREG(status.st_mode) ||
                  (!S_ISDIR(status.st_mode) && !path_is_limited(rules, PATH_OF_FILE));
    bool is_done = is_fit ? read_through(copy, descriptor, name.text, bytes)
                          : refuse_kind(error, name, "name the file that has the rows");
    close(descriptor);
    return is_done;
}

/* ---- Writing -------------------------------------------------------------------------------- */

/* The statement's, until its result opens and takes a copy. */
typedef struct OutputFile {
    const CopyOutput *output;
    const char *name;
    int descriptor;
    bool is_regular;
    uint64_t size;
    Position position;

    /* Where a failure goes while the statement runs. After that it is an incident. */
    struct FileOutcome *outcome;
} OutputFile;

typedef struct FileOutcome {
    OutputFile *taken; /* the result's copy, while it has one */
    uint64_t row_count;
    bool has_failed;
    Error error;
} FileOutcome;

static bool fail(const OutputFile *file, weir_result *result, int number)
{
    Error error;
    error_clear(&error);
    if (number != ENOMEM || file->outcome == NULL) {
        report_errno(&error, number, "write to", file->name);
    }
    if (file->outcome == NULL) {
        engine_report_incident(result->engine,
                               (weir_incident){"stopped", "COPY", file->position.text,
                                               error.message, .hint = error.hint});
    } else if (!file->outcome->has_failed) {
        file->outcome->has_failed = true;
        file->outcome->error = error;
    }
    return false;
}

static bool send_bytes(OutputFile *file, weir_result *result, const char *bytes, size_t length)
{
    const Disk *disk = disk_of_system();
    for (size_t sent = 0, count = 0; sent < length; sent += count, file->size += count) {
        int number = disk->write(disk->context, file->descriptor, file->size, bytes + sent,
                                 length - sent, &count);
        if (number != 0) {
            return fail(file, result, number);
        }
    }
    return true;
}

static bool write_rows(void *context, weir_result *result, weir_rows *rows)
{
    OutputFile *file = context;
    Buffer *text = &result->text;
    buffer_clear(text);
    copy_write_rows(text, result->copy_style, rows->columns, 0, rows->count);
    if (file->outcome != NULL) {
        file->outcome->row_count += rows->count;
    }
    return text->failed ? fail(file, result, ENOMEM)
                        : send_bytes(file, result, text->bytes, text->length);
}

static void write_trailer(void *context, weir_result *result)
{
    if (!result->is_refused) {
        send_bytes(context, result, result->copy_trailer.bytes, result->copy_trailer.length);
    }
}

static void close_file(void *data)
{
    OutputFile *file = data;
    close(file->descriptor);
    if (file->outcome != NULL) {
        file->outcome->taken = NULL;
    }
}

/* The old contents go only now, when the query has its answer or is running. */
static bool take_file(void *context, weir_result *result)
{
    OutputFile *lent = context;
    OutputFile *file = arena_copy(&result->arena, lent, sizeof *lent);
    const char *name = arena_copy_text(&result->arena, lent->name, strlen(lent->name));
    if (file == NULL || name == NULL || !copy_output_adopt(lent->output, result)) {
        return fail(lent, result, ENOMEM);
    }
    lent->descriptor = -1;
    file->name = name;
    file->outcome->taken = file;
    result->handler = (weir_handler){file, .rows = write_rows, .close = write_trailer};
    result->data = file;
    result->release_data = close_file;
    if (file->is_regular && ftruncate(file->descriptor, 0) != 0) {
        return fail(file, result, errno);
    }
    return send_bytes(file, result, result->copy_header.bytes, result->copy_header.length);
}

static bool open_output(OutputFile *file, const Execution *query)
{
    weir *engine = query->engine;
    AstName name = file->output->ast->path;
    const char *cure = "write to a file, or use TO STDOUT without quotes";
    if (target_is_stdout(&(AstTarget){.name = name})) {
        return path_check_standard(settings_path_rules(&engine->settings, name.place), "stdout",
                                   &engine->error) &&
               refuse_kind(&engine->error, name, cure);
    }
    struct stat status;
    file->descriptor = open_file(query, name, O_WRONLY | O_CREAT, &status);
    if (file->descriptor < 0) {
        return false;
    }
    file->is_regular = S_ISREG(status.st_mode);
    if (!file->is_regular && !S_ISCHR(status.st_mode)) {
        return refuse_kind(&engine->error, name, cure);
    }
    return targets_check_overwrite(engine, name.text, &status) ||
           error_locate(&engine->error, name.place);
}

/* The file is opened only once there is an answer, so a query that fails leaves it alone. */
static bool write_answer(const Execution *query, QueryPlan *plan, OutputFile *file)
{
    RowBuffer rows;
    bool is_done = query_run_once(query->engine, plan, &rows) && open_output(file, query);
    if (is_done) {
        ResultShape shape = {WEIR_RESULT_CONTENTS, plan->bound.names, rows.type,
                             .named_count = plan->bound.visible_count};
        Batch answer = row_buffer_view(&rows, 0);
        is_done = result_answer(query->engine, &shape, query->handler, &answer);
    }
    row_buffer_release(&rows);
    return is_done;
}

bool copy_output_write_file(const CopyOutput *output, const Execution *query, QueryPlan *plan)
{
    FileOutcome outcome = {0};
    OutputFile file = {output, output->ast->path.text, .descriptor = -1,
                       .position = position_of_place(output->ast->path.place), .outcome = &outcome};
    Execution to_file = *query;
    to_file.handler = &(weir_handler){&file, .open = take_file};
    bool is_done = plan->binder.now != NULL
                       ? write_answer(&to_file, plan, &file)
                       : open_output(&file, query) && execute_plan(&to_file, plan);
    if (file.descriptor >= 0) {
        close(file.descriptor);
    }
    if (outcome.taken != NULL) {
        outcome.taken->outcome = NULL;
    }
    if (outcome.has_failed) {
        query->engine->error = outcome.error;
    }
    execution_count_rows(query, outcome.row_count);
    return is_done && !outcome.has_failed;
}
