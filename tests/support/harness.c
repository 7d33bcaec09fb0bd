#include "support/harness.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SETTLING_POLLS = 20
};

static const int64_t START_NS = 1709287200LL * 1000 * 1000 * 1000;

static void append_bytes(Transcript *transcript, const char *bytes, size_t length)
{
    if (length > 0 && length < TRANSCRIPT_BYTES - transcript->length) {
        memcpy(transcript->text + transcript->length, bytes, length);
        transcript->length += length;
        transcript->text[transcript->length] = '\0';
    }
}

static void append_text(Transcript *transcript, const char *text, const char *ending)
{
    append_bytes(transcript, text, strlen(text));
    append_bytes(transcript, ending, strlen(ending));
}

/* ---- The host ---- */

static void *resize_block(void *context, void *block, size_t size)
{
    Harness *harness = context;
    if (size == 0) {
        harness->live_block_count -= block != NULL;
        free(block);
        return NULL;
    }

    long number = ++harness->allocation_count;
    if (number >= harness->first_failing_allocation && number <= harness->last_failing_allocation) {
        return NULL;
    }
    harness->live_block_count += block == NULL;
    return realloc(block, size);
}

static int64_t read_clock(void *context)
{
    const Harness *harness = context;
    return harness->now_ns;
}

weir_host harness_host(Harness *harness)
{
    return (weir_host){harness, resize_block, read_clock};
}

static void record_incident(void *context, const weir_incident *incident)
{
    Harness *harness = context;
    append_text(&harness->incidents, incident->kind, " ");
    append_text(&harness->incidents, incident->object, " ");
    append_text(&harness->incidents, incident->position, " ");
    append_bytes(&harness->incidents, incident->record, incident->record_length);
    append_text(&harness->incidents, "", "\n");
}

static void record_notice(void *context, const char *message, const char *hint)
{
    Harness *harness = context;
    append_text(&harness->notices, message, "\n");
    append_text(&harness->notices, hint, "\n");
}

/* ---- Engines ---- */

bool harness_open(Harness *harness)
{
    harness->now_ns = START_NS;
    harness->allocation_count = 0;
    harness->output = (Recording){0};
    harness->incidents = (Transcript){0};
    harness->notices = (Transcript){0};

    weir_host host = harness_host(harness);
    harness->engine = weir_open(&host);
    if (harness->engine == NULL) {
        return false;
    }
    weir_listen(harness->engine, &(weir_listener){harness, record_incident, record_notice, NULL});
    return weir_set(harness->engine, "directory", harness->folder) == WEIR_OK;
}

void harness_close(Harness *harness)
{
    if (harness->engine != NULL) {
        weir_close(harness->engine);
        harness->engine = NULL;
    }
}

int harness_set_up(void **state)
{
    Harness *harness = calloc(1, sizeof(Harness));
    *state = harness;
    if (harness == NULL) {
        return -1;
    }
    const char *parent = getenv("TMPDIR");
    snprintf(harness->folder, sizeof(harness->folder), "%s/weir-test-XXXXXX",
             parent != NULL ? parent : "/tmp");
    return mkdtemp(harness->folder) != NULL && harness_open(harness) ? 0 : -1;
}

static void remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (folder == NULL) {
        return;
    }
    for (struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
    rmdir(path);
}

int harness_tear_down(void **state)
{
    Harness *harness = *state;
    harness_close(harness);
    remove_folder(harness->folder);
    long leaked_count = harness->live_block_count;
    free(harness);
    assert_int_equal(leaked_count, 0);
    return 0;
}

/* ---- Files ---- */

const char *harness_path(const Harness *harness, const char *name)
{
    static char path[2 * HARNESS_PATH_BYTES];
    snprintf(path, sizeof(path), "%s/%s", harness->folder, name);
    return path;
}

void harness_write_file(const Harness *harness, const char *name, const char *text)
{
    FILE *file = fopen(harness_path(harness, name), "w");
    assert_non_null(file);
    assert_int_not_equal(fputs(text, file), EOF);
    assert_int_equal(fclose(file), 0);
}

/* ---- Calls that must succeed ---- */

static weir_status require_success(Harness *harness, weir_status status)
{
    if (status == WEIR_ERROR) {
        fail_msg("%s", weir_last_error(harness->engine)->report);
    }
    return status;
}

void harness_set(Harness *harness, const char *name, const char *value)
{
    require_success(harness, weir_set(harness->engine, name, value));
}

void harness_execute(Harness *harness, const char *sql)
{
    weir_handler handler = recording_handler(&harness->output);
    require_success(harness, weir_execute(harness->engine, sql, &handler));
}

void harness_read_sources(Harness *harness)
{
    weir_status status = WEIR_OK;
    while (status != WEIR_DONE) {
        status = require_success(harness, weir_poll(harness->engine, -1));
    }
}

void harness_settle(Harness *harness)
{
    for (int count = 0; count < SETTLING_POLLS; count++) {
        require_success(harness, weir_poll(harness->engine, 0));
    }
}

void harness_assert_error(Harness *harness, weir_status status, const char *sqlstate)
{
    assert_int_equal(status, WEIR_ERROR);
    assert_string_equal(weir_last_error(harness->engine)->sqlstate, sqlstate);
}

void harness_assert_output(Harness *harness, const char *csv)
{
    assert_string_equal(harness->output.csv.text, csv);
    harness->output.csv = (Transcript){0};
}

/* ---- Recordings ---- */

bool recording_add_rows(void *recording, weir_rows *rows)
{
    Recording *target = recording;
    size_t length = 0;
    const char *text = weir_rows_format(rows, WEIR_CSV, &length);
    if (text == NULL) {
        target->lacked_memory = true;
    } else {
        append_bytes(&target->csv, text, length);
    }
    target->row_count += weir_rows_count(rows);
    return true;
}

static bool record_opening(void *context, weir_result *result)
{
    Recording *recording = context;
    recording->result = result;
    recording->kind = weir_result_get_kind(result);
    recording->opened_count++;
    return true;
}

static bool record_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    return recording_add_rows(context, rows);
}

static void record_closing(void *context, weir_result *result)
{
    (void)result;
    Recording *recording = context;
    recording->result = NULL;
    recording->closed_count++;
}

weir_handler recording_handler(Recording *recording)
{
    return (weir_handler){recording, record_opening, record_rows, record_closing};
}
