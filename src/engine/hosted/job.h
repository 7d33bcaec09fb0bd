/* A script as a host runs it: its queries, each cut into stages. */
#ifndef WEIR_ENGINE_HOSTED_JOB_H
#define WEIR_ENGINE_HOSTED_JOB_H

#include "engine/durable/folder.h"
#include "engine/hosted/hosted.h"
#include "engine/queries/result.h"
#include "plan/stages/stages.h"

/* Of recipes, packets and saved sections. docs/storage-format.md describes the last. */
#define HOSTED_VERSION 1

typedef struct JobQuery {
    const char *name;
    Position position;
    uint64_t key; /* of its statement and of the definitions before it */
    QueryPlan *plan;
    ResultShape shape;
    weir_result *result;
    Time until;
    bool merges_instants; /* only its last contents are seen, and those do not depend on instants */
    Supply *supplies;
    Staging staging;
    size_t first_stage; /* among the job's */
} JobQuery;

/* What the first planning saw, so that each task's comes to the same. */
typedef struct Recipe {
    const char *sql;
    int64_t now_ns;
    Inference *inferences;
    size_t inference_count;
    uint64_t *file_sizes; /* of each input of each query */
    size_t file_size_count;
    uint64_t *fingerprints; /* of each stage */
    size_t stage_count;
    uint64_t *reading_stages;
    size_t reading_stage_count;
} Recipe;

struct Job {
    weir *engine;
    Arena arena;
    Recipe recipe;
    bool follows_recipe; /* else it is being written */
    bool opens_files;
    size_t used_inferences;
    size_t used_file_sizes;

    bool is_planned;
    JobQuery *queries;
    size_t query_count;
    weir_job shown;
    struct HostedTask *task; /* NULL in the engine that only plans */
};

/* job.c */

/* Plans the recipe's script again, for a task of that stage. */
bool job_follow_recipe(weir *engine, weir_string recipe, size_t stage);

/* `*stage` is one of the job's, and becomes its number within its query. */
JobQuery *job_find_query(const Job *job, size_t *stage);

/* script.c */

bool job_plan_script(Job *job);

/* supplies.c */

/* Whether the settings say that the host gives the rows of an input. */
bool settings_feed(const Settings *settings, const char *name);

/* Fails if a setting names an input that the script lacks. */
bool check_listed_inputs(weir *engine);

/* Cuts a finished plan, whose result has that shape. */
bool stage_query(weir *engine, JobQuery *query);

#endif
