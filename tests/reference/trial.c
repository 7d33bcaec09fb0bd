#include "trial.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compare.h"
#include "scratch.h"
#include "script.h"

enum {
    TIME_LIMIT_SECONDS = 30,
    MAX_DESCRIPTION_BYTES = 4000,
    MAX_LOG_BYTES = 32000
};

/* In memory that both processes see. */
typedef struct Verdict {
    Settings settings;
    char description[MAX_DESCRIPTION_BYTES];
} Verdict;

typedef struct Trial {
    const Scenario *scenario;
    const Answer *answer;
    const char *folder;
} Trial;

void *allocate_shared(size_t size)
{
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) {
        give_up("out of memory");
    }
    return block;
}

void free_shared(void *block, size_t size)
{
    munmap(block, size);
}

void write_file(const char *folder, const char *name, const char *text)
{
    const char *path = text_of("%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (file == NULL || fputs(text, file) == EOF || fclose(file) != 0) {
        give_up(text_of("cannot write %s", path));
    }
}

void write_files(const Scenario *scenario, const char *folder)
{
    Files files = files_of(scenario);
    for (size_t index = 0; index < files.count; index++) {
        write_file(folder, files.items[index].name, files.items[index].text);
    }
}

static const char *make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    char *folder = (char *)text_of("%s/weir-reference-XXXXXX", parent != NULL ? parent : "/tmp");
    if (mkdtemp(folder) == NULL) {
        give_up(text_of("cannot make %s", folder));
    }
    return folder;
}

static void remove_folder(const Scenario *scenario, const char *folder)
{
    Files files = files_of(scenario);
    for (size_t index = 0; index < files.count; index++) {
        unlink(text_of("%s/%s", folder, files.items[index].name));
    }
    rmdir(folder);
}

static bool agrees(Check *check, void *context, Verdict *verdict)
{
    alarm(TIME_LIMIT_SECONDS);
    const char *difference = check(context, verdict->settings);
    if (difference != NULL) {
        snprintf(verdict->description, sizeof(verdict->description), "%s", difference);
    }
    return difference == NULL;
}

/* Puts the line that names the cause first, since failures are told apart by their first lines. */
static const char *describe_crash(const char *ending, FILE *log)
{
    static const char *const markers[] = {"Assertion ", "runtime error: ", "SUMMARY: "};
    char *text = allocate_scratch(MAX_LOG_BYTES);
    rewind(log);
    if (fread(text, 1, MAX_LOG_BYTES - 1, log) == 0) {
        return ending;
    }
    for (size_t index = 0; index < LENGTH(markers); index++) {
        const char *cause = strstr(text, markers[index]);
        if (cause != NULL) {
            return text_of("%s: %.*s\n%s", ending, (int)strcspn(cause, "\n"), cause, text);
        }
    }
    return text_of("%s\n%s", ending, text);
}

/* NULL if the child found nothing and ended well. */
static const char *await_verdict(pid_t child, const Verdict *verdict, FILE *log)
{
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) {
        give_up("cannot run a child process");
    }
    if (verdict->description[0] != '\0') {
        return text_of("%s", verdict->description);
    }
    if (WIFSIGNALED(status)) {
        return WTERMSIG(status) == SIGALRM
                   ? "no answer in time"
                   : describe_crash(text_of("%s", strsignal(WTERMSIG(status))), log);
    }
    return WEXITSTATUS(status) == 0
               ? NULL
               : describe_crash(text_of("exit status %d", WEXITSTATUS(status)), log);
}

bool passes_check(Check *check, void *context, const Settings *settings, size_t settings_count,
                  Failure *failure)
{
    Verdict *verdict = allocate_shared(sizeof(Verdict));
    FILE *log = tmpfile();
    if (log == NULL) {
        give_up("cannot make a temporary file");
    }
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(log), STDERR_FILENO);
        for (size_t index = 0; index < settings_count; index++) {
            verdict->settings = settings[index];
            if (!agrees(check, context, verdict)) {
                break;
            }
        }
        exit(EXIT_SUCCESS);
    }
    failure->description = await_verdict(child, verdict, log);
    failure->settings = verdict->settings;

    fclose(log);
    free_shared(verdict, sizeof(Verdict));
    return failure->description == NULL;
}

static const char *check_trial(void *context, Settings settings)
{
    const Trial *trial = context;
    Observation observation = observe_weir(trial->scenario, settings, trial->folder);
    return find_difference(trial->scenario, settings, trial->answer, &observation);
}

bool passes_trial(const Scenario *scenario, const Answer *answer, const Settings *settings,
                  size_t settings_count, Failure *failure)
{
    Trial trial = {scenario, answer, make_folder()};
    write_files(scenario, trial.folder);
    bool passes = passes_check(check_trial, &trial, settings, settings_count, failure);
    remove_folder(scenario, trial.folder);
    return passes;
}
