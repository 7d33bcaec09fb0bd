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

void write_files(const Scenario *scenario, const char *folder)
{
    Files files = files_of(scenario);
    for (size_t index = 0; index < files.count; index++) {
        const char *path = text_of("%s/%s", folder, files.items[index].name);
        FILE *file = fopen(path, "w");
        if (file == NULL || fputs(files.items[index].text, file) == EOF || fclose(file) != 0) {
            give_up(text_of("cannot write %s", path));
        }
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

static bool agrees(const Scenario *scenario, const Answer *answer, const char *folder,
                   Verdict *verdict)
{
    alarm(TIME_LIMIT_SECONDS);
    Observation observation = observe_weir(scenario, verdict->settings, folder);
    const char *difference = find_difference(scenario, verdict->settings, answer, &observation);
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

bool passes_trial(const Scenario *scenario, const Answer *answer, const Settings *settings,
                  size_t settings_count, Failure *failure)
{
    Verdict *verdict =
        mmap(NULL, sizeof(Verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (verdict == MAP_FAILED) {
        give_up("out of memory");
    }
    const char *folder = make_folder();
    write_files(scenario, folder);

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
            if (!agrees(scenario, answer, folder, verdict)) {
                break;
            }
        }
        exit(EXIT_SUCCESS);
    }
    failure->description = await_verdict(child, verdict, log);
    failure->settings = verdict->settings;

    fclose(log);
    remove_folder(scenario, folder);
    munmap(verdict, sizeof(Verdict));
    return failure->description == NULL;
}
