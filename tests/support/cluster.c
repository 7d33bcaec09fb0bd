#include "support/cluster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "data/transfer.h"

typedef struct Cluster Cluster;

typedef struct Parcel {
    struct Parcel *next;
    size_t key_group;
    size_t sender; /* its stage and its number, as one */
    size_t length;
    char bytes[];
} Parcel;

typedef struct Worker {
    Cluster *cluster;
    size_t stage;
    size_t number;
    weir *engine;
    weir_appender *appender;
    Parcel *packets; /* that are on their way to it */
    bool is_done;
} Worker;

/* What a barrier makes safe. */
typedef struct Progress {
    const char *next_rows[CLUSTER_MOST_PARTITIONS];
    int64_t watermarks[CLUSTER_MOST_PARTITIONS];
    size_t output_bytes;
    bool is_done;
} Progress;

typedef struct StageRun {
    Worker workers[CLUSTER_MOST_TASKS];
    const char *fed_rows;
    Buffer output;
    Progress progress;
    Progress safe;
    Parcel *sections;
} StageRun;

struct Cluster {
    const ClusterPlan *plan;
    ClusterOutcome *outcome;
    const weir_job *job;
    uint64_t random;
    StageRun stages[CLUSTER_MOST_STAGES];
    size_t task_counts[CLUSTER_MOST_STAGES];
    size_t safe_incident_bytes;
};

static size_t draw(Cluster *cluster, size_t count)
{
    return (size_t)random_below(&cluster->random, count);
}

static bool check(Cluster *cluster, weir *engine, weir_status status)
{
    ClusterOutcome *outcome = cluster->outcome;
    if (status == WEIR_ERROR && outcome->error.length == 0) {
        const weir_error *error = engine != NULL ? weir_last_error(engine) : NULL;
        buffer_append_text(&outcome->error, error != NULL ? error->report : "out of memory\n");
        snprintf(outcome->sqlstate, sizeof outcome->sqlstate, "%s",
                 error != NULL ? error->sqlstate : "53200");
    }
    return status != WEIR_ERROR;
}

static void add_parcel(Parcel **list, size_t key_group, size_t sender, weir_string bytes)
{
    Parcel *parcel = malloc(sizeof *parcel + bytes.length);
    if (parcel == NULL) {
        abort();
    }
    *parcel = (Parcel){NULL, key_group, sender, bytes.length};
    memcpy(parcel->bytes, bytes.bytes, bytes.length);
    while (*list != NULL) {
        list = &(*list)->next;
    }
    *list = parcel;
}

static void free_parcels(Parcel **list)
{
    while (*list != NULL) {
        Parcel *next = (*list)->next;
        free(*list);
        *list = next;
    }
}

/* ---- What tasks call back ---- */

static bool send_packet(void *context, size_t stage, size_t key_group, weir_string packet)
{
    const Worker *sender = context;
    Cluster *cluster = sender->cluster;
    Worker *receiver =
        &cluster->stages[stage].workers[key_group * cluster->task_counts[stage] / WEIR_KEY_GROUPS];
    if (receiver->engine != NULL) {
        add_parcel(&receiver->packets, key_group,
                   sender->stage * CLUSTER_MOST_TASKS + sender->number, packet);
    }
    return true;
}

static bool take_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    const Worker *worker = context;
    size_t length;
    const char *lines = weir_rows_format(rows, WEIR_CSV, &length);
    buffer_append(&worker->cluster->stages[worker->stage].output, lines,
                  lines != NULL ? length : 0);
    return lines != NULL;
}

static void take_incident(void *context, const weir_incident *incident)
{
    const Cluster *cluster = context;
    buffer_format(&cluster->outcome->incidents, "%s %s %s\n", incident->kind, incident->position,
                  incident->message);
}

static bool keep_section(void *context, size_t key_group, weir_string section)
{
    add_parcel(&((StageRun *)context)->sections, key_group, 0, section);
    return true;
}

/* ---- Starting and stopping ---- */

static weir *open_engine(Cluster *cluster)
{
    const ClusterPlan *plan = cluster->plan;
    weir *engine = weir_open(plan->host);
    bool is_set = check(cluster, NULL, engine != NULL ? WEIR_OK : WEIR_ERROR);
    for (size_t i = 0; is_set && i < plan->setting_count; i++) {
        is_set = check(cluster, engine,
                       weir_set(engine, plan->settings[i].name, plan->settings[i].value));
    }
    if (!is_set) {
        weir_close(engine);
        return NULL;
    }
    weir_listen(engine, &(weir_listener){cluster, .incident = take_incident});
    return engine;
}

static bool load_worker(Cluster *cluster, const Worker *worker)
{
    weir_string sections[CLUSTER_MOST_TASKS * (WEIR_KEY_GROUPS + 1)];
    size_t task_count = cluster->task_counts[worker->stage];
    bool is_fed = cluster->job->stages[worker->stage].kind == WEIR_STAGE_IS_FED;
    size_t count = 0;
    size_t place = 0;
    for (const Parcel *section = cluster->stages[worker->stage].sections; section != NULL;
         section = section->next, place++) {
        size_t owner =
            is_fed ? place % task_count : section->key_group * task_count / WEIR_KEY_GROUPS;
        if (section->key_group == WEIR_ALL_TASKS || owner == worker->number) {
            sections[count++] = (weir_string){section->bytes, section->length};
            cluster->outcome->loaded_bytes += section->length;
        }
    }
    return count == 0 ||
           check(cluster, worker->engine, weir_task_load(worker->engine, sections, count));
}

static bool start_worker(Cluster *cluster, size_t stage, size_t number)
{
    Worker *worker = &cluster->stages[stage].workers[number];
    *worker = (Worker){cluster, stage, number, .engine = open_engine(cluster)};
    weir *engine = worker->engine;
    const char *input = cluster->job->stages[stage].input;
    weir_task task = {stage,       number, cluster->task_counts,
                      send_packet, worker, &(weir_handler){worker, .rows = take_rows}};
    return engine != NULL &&
           check(cluster, engine, weir_start_task(engine, cluster->job->recipe, &task, NULL)) &&
           (input == NULL ||
            check(cluster, engine, weir_appender_open(engine, input, &worker->appender))) &&
           load_worker(cluster, worker);
}

/* Flink does not start a stage again that had finished at the barrier, but another host might. */
static bool start_all(Cluster *cluster)
{
    const weir_job *job = cluster->job;
    for (size_t i = 0; i < job->stage_count; i++) {
        size_t wanted = cluster->plan->task_count;
        wanted = wanted > 0 ? wanted : 1 + draw(cluster, CLUSTER_MOST_TASKS);
        cluster->task_counts[i] = job->stages[i].is_single ? 1 : wanted;
    }
    bool is_done = true;
    bool skips_finished = draw(cluster, 2) == 0;
    cluster->outcome->incidents.length = cluster->safe_incident_bytes;
    for (size_t i = 0; i < job->stage_count; i++) {
        StageRun *run = &cluster->stages[i];
        run->progress = run->safe;
        run->output.length = run->safe.output_bytes;
        bool is_skipped =
            run->safe.is_done && (skips_finished || job->stages[i].kind == WEIR_STAGE_RECEIVES);
        for (size_t j = 0; is_done && !is_skipped && j < cluster->task_counts[i]; j++) {
            is_done = start_worker(cluster, i, j);
        }
    }
    return is_done;
}

static void stop_all(Cluster *cluster)
{
    for (size_t i = 0; i < CLUSTER_MOST_STAGES; i++) {
        for (size_t j = 0; j < CLUSTER_MOST_TASKS; j++) {
            Worker *worker = &cluster->stages[i].workers[j];
            weir_close(worker->engine);
            free_parcels(&worker->packets);
            *worker = (Worker){0};
        }
    }
}

/* ---- Feeding ---- */

/* The next line from `rows` on that is of the partition, or NULL. */
static const char *find_row(const char *rows, size_t partition)
{
    while (*rows != '\0' && strtoul(rows, NULL, 10) != partition) {
        rows = strchr(rows, '\n') + 1;
    }
    return *rows != '\0' ? rows : NULL;
}

static bool append_row(Worker *worker, const char *fields)
{
    Cluster *cluster = worker->cluster;
    weir_appender *appender = worker->appender;
    bool is_done =
        *fields++ != '-' || check(cluster, worker->engine, weir_append_removal(appender));
    while (is_done && *fields++ == '\t') {
        size_t length = strcspn(fields, "\t\n");
        bool is_null = length == 2 && strncmp(fields, "\\N", 2) == 0;
        is_done = check(cluster, worker->engine,
                        is_null ? weir_append_null(appender)
                                : weir_append_text(appender, fields, length));
        fields += length;
    }
    return is_done && check(cluster, worker->engine, weir_appender_commit(appender));
}

/* One row of one of its partitions, and then the lowest of their watermarks. */
static bool feed_worker(Worker *worker)
{
    Cluster *cluster = worker->cluster;
    Progress *progress = &cluster->stages[worker->stage].progress;
    size_t open[CLUSTER_MOST_PARTITIONS];
    size_t open_count = 0;
    for (size_t i = worker->number; i < CLUSTER_MOST_PARTITIONS;
         i += cluster->task_counts[worker->stage]) {
        open[open_count] = i;
        open_count += progress->next_rows[i] != NULL;
    }
    if (open_count == 0) {
        worker->is_done = true;
        return check(cluster, worker->engine, weir_task_end(worker->engine));
    }
    size_t partition = open[draw(cluster, open_count)];
    char *rest;
    progress->watermarks[partition] =
        strtoll(strchr(progress->next_rows[partition], '\t'), &rest, 10);
    progress->next_rows[partition] = find_row(strchr(rest, '\n') + 1, partition);
    int64_t lowest = INT64_MAX;
    for (size_t i = 0; i < open_count; i++) {
        lowest = progress->watermarks[open[i]] < lowest ? progress->watermarks[open[i]] : lowest;
    }
    return append_row(worker, rest + 1) &&
           check(cluster, worker->engine, weir_task_advance(worker->engine, lowest));
}

static void find_first_rows(Cluster *cluster, size_t stage)
{
    const ClusterPlan *plan = cluster->plan;
    const char *name = cluster->job->stages[stage].input;
    Progress *safe = &cluster->stages[stage].safe;
    for (size_t i = 0; name != NULL && i < plan->input_count; i++) {
        for (size_t j = 0; strcmp(name, plan->inputs[i].name) == 0 && j < CLUSTER_MOST_PARTITIONS;
             j++) {
            cluster->stages[stage].fed_rows = plan->inputs[i].rows;
            safe->next_rows[j] = find_row(plan->inputs[i].rows, j);
            safe->watermarks[j] = INT64_MIN;
        }
    }
}

/* ---- Savepoints. tests/stored/ has one, so their layout stays. ---- */

static void transfer_sections(Transfer *transfer, Parcel **sections)
{
    size_t count = 0;
    for (const Parcel *section = *sections; section != NULL; section = section->next) {
        count++;
    }
    transfer_count(transfer, &count);
    for (Parcel **link = sections; count > 0; count--, link = &(*link)->next) {
        size_t key_group = *link != NULL ? (*link)->key_group : 0;
        weir_string bytes = {*link != NULL ? (*link)->bytes : "",
                             *link != NULL ? (*link)->length : 0};
        transfer_size(transfer, &key_group);
        transfer_bytes(transfer, &bytes.bytes, &bytes.length);
        if (*link == NULL) {
            add_parcel(link, key_group, 0, bytes);
        }
    }
}

static void transfer_stage(Transfer *transfer, StageRun *run)
{
    transfer_sections(transfer, &run->sections);
    transfer_buffer(transfer, &run->output);
    run->safe.output_bytes = run->output.length;
    transfer_flag(transfer, &run->safe.is_done);
    for (size_t i = 0; run->fed_rows != NULL && i < CLUSTER_MOST_PARTITIONS; i++) {
        const char **next = &run->safe.next_rows[i];
        int64_t offset = *next != NULL ? *next - run->fed_rows : -1;
        transfer_integer(transfer, &offset);
        *next = offset >= 0 ? run->fed_rows + offset : NULL;
        transfer_integer(transfer, &run->safe.watermarks[i]);
    }
}

static bool transfer_savepoint(Transfer transfer, Cluster *cluster)
{
    for (size_t i = 0; i < cluster->job->stage_count; i++) {
        transfer_stage(&transfer, &cluster->stages[i]);
    }
    if (transfer_has_failed(&transfer)) {
        buffer_append_text(&cluster->outcome->error, "the savepoint has other stages\n");
    }
    return !transfer_has_failed(&transfer);
}

/* ---- Running ---- */

/* The first that waits of one sender's. */
static bool deliver_packet(Worker *worker)
{
    size_t count = 0;
    for (const Parcel *packet = worker->packets; packet != NULL; packet = packet->next) {
        count++;
    }
    if (count == 0) {
        return true;
    }
    const Parcel *chosen = worker->packets;
    for (size_t skipped = draw(worker->cluster, count); skipped > 0; skipped--) {
        chosen = chosen->next;
    }
    Parcel **link = &worker->packets;
    while ((*link)->sender != chosen->sender) {
        link = &(*link)->next;
    }
    Parcel *packet = *link;
    *link = packet->next;
    weir_status status =
        weir_task_receive(worker->engine, (weir_string){packet->bytes, packet->length});
    free(packet);
    worker->is_done |= status == WEIR_DONE;
    return check(worker->cluster, worker->engine, status);
}

static bool work(Worker *worker)
{
    Cluster *cluster = worker->cluster;
    weir_stage_kind kind = cluster->job->stages[worker->stage].kind;
    bool is_fine = true;
    if (kind == WEIR_STAGE_RECEIVES) {
        is_fine = deliver_packet(worker);
    } else if (kind == WEIR_STAGE_IS_FED) {
        is_fine = feed_worker(worker);
    } else {
        weir_status status = weir_task_read(worker->engine);
        worker->is_done = status == WEIR_DONE;
        is_fine = check(cluster, worker->engine, status);
    }
    return is_fine && (draw(cluster, 3) == 0 ||
                       check(cluster, worker->engine, weir_task_flush(worker->engine)));
}

static bool pass_barrier(Cluster *cluster, size_t stage)
{
    StageRun *run = &cluster->stages[stage];
    if (run->workers[0].engine == NULL) {
        return true;
    }
    free_parcels(&run->sections);
    run->progress.is_done = true;
    bool is_fine = true;
    for (size_t i = 0; is_fine && i < cluster->task_counts[stage]; i++) {
        Worker *worker = &run->workers[i];
        while (is_fine && worker->packets != NULL) {
            is_fine = deliver_packet(worker);
        }
        is_fine = is_fine && check(cluster, worker->engine, weir_task_flush(worker->engine)) &&
                  check(cluster, worker->engine, weir_task_save(worker->engine, keep_section, run));
        run->progress.is_done &= worker->is_done;
    }
    run->progress.output_bytes = run->output.length;
    run->safe = run->progress;
    cluster->safe_incident_bytes = cluster->outcome->incidents.length;
    return is_fine;
}

/* NULL if all are done. */
static Worker *choose_worker(Cluster *cluster)
{
    size_t count = cluster->job->stage_count * CLUSTER_MOST_TASKS;
    Worker *chosen = NULL;
    for (size_t i = 0, seen = 0; i < count; i++) {
        Worker *worker = &cluster->stages[i / CLUSTER_MOST_TASKS].workers[i % CLUSTER_MOST_TASKS];
        bool is_busy = worker->engine != NULL && !worker->is_done &&
                       (worker->packets != NULL ||
                        cluster->job->stages[worker->stage].kind != WEIR_STAGE_RECEIVES);
        chosen = is_busy && draw(cluster, ++seen) == 0 ? worker : chosen;
    }
    return chosen;
}

static bool pass_barriers(Cluster *cluster)
{
    bool is_fine = true;
    for (size_t i = 0; is_fine && i < cluster->job->stage_count; i++) {
        is_fine = pass_barrier(cluster, i);
    }
    return is_fine;
}

static bool take_turn(Cluster *cluster, Worker *worker)
{
    bool may_crash = cluster->outcome->crash_count < cluster->plan->crash_count;
    bool is_fine = work(worker);
    size_t chance = may_crash ? draw(cluster, 12) : SIZE_MAX;
    is_fine = is_fine && (chance >= 2 || pass_barriers(cluster));
    if (is_fine && (chance == 1 || chance == 2)) {
        cluster->outcome->crash_count++;
        stop_all(cluster);
        return start_all(cluster);
    }
    return is_fine;
}

static bool run_job(Cluster *cluster)
{
    const weir_job *job = cluster->job;
    Buffer *output = &cluster->outcome->output;
    for (size_t i = 0; i < job->stage_count; i++) {
        find_first_rows(cluster, i);
    }
    weir_string saved = cluster->plan->savepoint;
    bool is_fine = (saved.length == 0 ||
                    transfer_savepoint(transfer_from(saved.bytes, saved.length, NULL), cluster)) &&
                   start_all(cluster);
    size_t turn = 0;
    for (Worker *worker; is_fine && (worker = choose_worker(cluster)) != NULL;) {
        is_fine = take_turn(cluster, worker);
        if (is_fine && ++turn == cluster->plan->last_turn) {
            return pass_barriers(cluster) &&
                   transfer_savepoint(transfer_to(&cluster->outcome->savepoint), cluster);
        }
    }
    for (size_t i = 0; is_fine && i < job->stage_count; i++) {
        const StageRun *run = &cluster->stages[i];
        if (run->workers[0].engine != NULL && !run->workers[0].is_done) {
            buffer_format(&cluster->outcome->error, "stage %s never ends\n", job->stages[i].name);
            is_fine = false;
        }
        if (job->stages[i].result != NULL) {
            buffer_format(output, "%s%s", output->length > 0 ? "\n" : "",
                          weir_result_csv_header(job->stages[i].result));
            buffer_append(output, run->output.bytes, run->output.length);
        }
    }
    return is_fine;
}

bool cluster_run(const ClusterPlan *plan, ClusterOutcome *outcome)
{
    *outcome = (ClusterOutcome){0};
    memory_init_root(&outcome->memory, allocator_of_system());
    buffer_init(&outcome->output, &outcome->memory);
    buffer_init(&outcome->incidents, &outcome->memory);
    buffer_init(&outcome->error, &outcome->memory);
    buffer_init(&outcome->savepoint, &outcome->memory);
    Cluster *cluster = calloc(1, sizeof *cluster);
    if (cluster == NULL) {
        abort();
    }
    cluster->plan = plan;
    cluster->outcome = outcome;
    cluster->random = plan->seed;
    for (size_t i = 0; i < CLUSTER_MOST_STAGES; i++) {
        buffer_init(&cluster->stages[i].output, &outcome->memory);
    }
    weir *planner = open_engine(cluster);
    bool is_fine = planner != NULL &&
                   check(cluster, planner, weir_plan_job(planner, plan->sql, &cluster->job));
    if (is_fine && cluster->job->stage_count > CLUSTER_MOST_STAGES) {
        buffer_append_text(&outcome->error, "the job has too many stages for this host\n");
        is_fine = false;
    }
    is_fine = is_fine && run_job(cluster);
    stop_all(cluster);
    for (size_t i = 0; i < CLUSTER_MOST_STAGES; i++) {
        buffer_release(&cluster->stages[i].output);
        free_parcels(&cluster->stages[i].sections);
    }
    weir_close(planner);
    free(cluster);
    return is_fine;
}

void cluster_outcome_release(ClusterOutcome *outcome)
{
    buffer_release(&outcome->output);
    buffer_release(&outcome->incidents);
    buffer_release(&outcome->error);
    buffer_release(&outcome->savepoint);
}
