/*
 * Generates a workload's input, and runs the named sides on it in turn.
 *
 * Each trial prints a line: wall seconds, CPU seconds, the peak bytes that it added to the input's,
 * the rows of its answer, and the median and 99th percentile of latency in seconds.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trial.h"

enum {
    PAGE_BYTES = 4096
};

static const Workload *const LISTS[] = {
    YAHOO_WORKLOADS,       DQUOB_WORKLOADS,   THREADS_WORKLOADS,
    LONG_WINDOW_WORKLOADS, ONE_ROW_WORKLOADS, NULL,
};

static _Noreturn void exit_with_usage(void)
{
    fputs("usage: trial [--answers FOLDER] WORKLOAD ROWS SIDE ...\n"
          "With --answers, each side writes its rows to FOLDER/SIDE. The workloads and sides:\n",
          stderr);
    for (const Workload *const *list = LISTS; *list != NULL; list++) {
        for (const Workload *workload = *list; workload->name != NULL; workload++) {
            fprintf(stderr, "  %-14s", workload->name);
            for (size_t i = 0; i < MOST_SIDES && workload->sides[i].name != NULL; i++) {
                fprintf(stderr, " %s", workload->sides[i].name);
            }
            fputc('\n', stderr);
        }
    }
    exit(2);
}

static const Workload *find_workload(const char *name)
{
    for (const Workload *const *list = LISTS; *list != NULL; list++) {
        for (const Workload *workload = *list; workload->name != NULL; workload++) {
            if (strcmp(workload->name, name) == 0) {
                return workload;
            }
        }
    }
    exit_with_usage();
}

static const Side *find_side(const Workload *workload, const char *name)
{
    for (size_t i = 0; i < MOST_SIDES && workload->sides[i].name != NULL; i++) {
        if (strcmp(workload->sides[i].name, name) == 0) {
            return &workload->sides[i];
        }
    }
    exit_with_usage();
}

/* `label` starts a line of /proc/self/status whose figure is in kB. */
static long status_bytes(const char *label)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    while (status != NULL && fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, label, strlen(label)) == 0) {
            fclose(status);
            return 1024 * strtol(line + strlen(label), NULL, 10);
        }
    }
    fail("cannot read the memory in use from /proc/self/status");
}

static FILE *open_answer(const char *folder, const Side *side)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, side->name);
    FILE *file = fopen(path, "w");
    if (file == NULL) {
        fprintf(stderr, "trial: cannot write %s: %s\n", path, strerror(errno));
        exit(1);
    }
    return file;
}

static void touch_pages(const volatile char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i += PAGE_BYTES) {
        (void)bytes[i];
    }
}

/* A child's first read of an inherited page is slow, and would add the same time to every side. */
static void touch_input(const Batches *input)
{
    for (size_t i = 0; input != NULL && i < batches_count(input); i++) {
        const struct ArrowArray *batch = batches_at(input, i);
        size_t row_count = (size_t)batch->length;
        for (size_t column = 0; column < (size_t)batch->n_children; column++) {
            if (batch->children[column]->n_buffers == 2) {
                touch_pages(batch->children[column]->buffers[1], row_count * sizeof(int64_t));
            } else {
                Texts texts = column_texts(batch, column);
                touch_pages((const char *)texts.offsets, row_count * sizeof *texts.offsets);
                touch_pages(texts.bytes, (size_t)texts.offsets[row_count]);
            }
        }
    }
}

static void run_side(Trial *trial, const Side *side, const char *answer_folder)
{
    FILE *file = answer_folder == NULL ? NULL : open_answer(answer_folder, side);
    trial->answer.file = file;
    trial->parameter = side->parameter;
    memset(trial->answer.outbox, 0, OUTBOX_BYTES); /* so that no side pays for its pages */
    for (size_t i = 0; i < MOST_INPUTS; i++) {
        touch_input(trial->inputs[i]);
    }

    long input_bytes = status_bytes("VmRSS:");
    side->run(trial);
    long added_bytes = status_bytes("VmHWM:") - input_bytes;

    if (file != NULL && (ferror(file) || fclose(file) != 0)) {
        fail("cannot write all of the answer");
    }
    printf("%.6f %.6f %ld %llu %.9f %.9f\n", trial->wall_seconds, trial->cpu_seconds, added_bytes,
           (unsigned long long)trial->answer.row_count, trial->median_latency_seconds,
           trial->p99_latency_seconds);
}

/* In a child, each trial has an unused heap and a peak of its own, and shares the input. */
static void run_side_in_child(Trial *trial, const Side *side, const char *answer_folder)
{
    pid_t child = fork();
    if (child == 0) {
        run_side(trial, side, answer_folder);
        exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        fail(strerror(errno));
    }
    if (WIFSIGNALED(status)) {
        fail(strsignal(WTERMSIG(status)));
    }
    if (WEXITSTATUS(status) != 0) {
        exit(WEXITSTATUS(status));
    }
}

int main(int argument_count, char **arguments)
{
    const char *answer_folder = NULL;
    if (argument_count > 2 && strcmp(arguments[1], "--answers") == 0) {
        answer_folder = arguments[2];
        arguments += 2;
        argument_count -= 2;
    }
    char *rest = NULL;
    long long row_count = argument_count > 3 ? strtoll(arguments[2], &rest, 10) : 0;
    if (row_count <= 0 || *rest != '\0') {
        exit_with_usage();
    }

    static Batches *inputs[MOST_INPUTS];
    static Trial trial;
    const Workload *workload = find_workload(arguments[1]);
    workload->generate(inputs, (size_t)row_count);
    trial.inputs = inputs;
    trial.row_count = (size_t)row_count;
    trial.query = workload->query;
    for (int i = 3; i < argument_count; i++) {
        run_side_in_child(&trial, find_side(workload, arguments[i]), answer_folder);
    }
    return 0;
}
