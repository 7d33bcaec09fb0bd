/* What Weir makes of an ensemble, a statement at a time. */
#include <stdlib.h>
#include <string.h>

#include "scratch.h"
#include "sharing.h"
#include "support/crashing.h"

enum {
    RESTART_ODDS = 60 /* for each disturbance before a statement */
};

static const int64_t SECOND_NS = 1000000000;

/* A multiple of every period. */
static const int64_t WALL_ORIGIN_SECONDS = INT64_C(720720) * 2400;

typedef struct Player {
    const Timeline *timeline;
    const Ensemble *ensemble;
    Settings settings;
    SimulatedDisk *disk; /* NULL without restarts */
    weir *engine;
    size_t step;
    int64_t now_ns;
    Performance performance;
    Delivery **last_link;
} Player;

static void note_fault(Player *player, const char *fault)
{
    if (player->performance.fault == NULL && fault != NULL) {
        player->performance.fault = text_of("in step %zu, %s", player->step, fault);
    }
}

static bool succeeds(Player *player, weir_status status)
{
    if (status == WEIR_ERROR) {
        note_fault(player, weir_last_error(player->engine)->report);
    }
    return status != WEIR_ERROR;
}

/* A stream view's new query may read an input that is behind it, and no other row is late. */
static void on_incident(void *context, const weir_incident *incident)
{
    if (strstr(incident->message, "before it was replaced") == NULL) {
        note_fault(context, text_of("an incident: %s", incident->message));
    }
}

static int64_t read_wall_clock(void *context)
{
    const Player *player = context;
    return player->now_ns;
}

static void set_wall_clock(Player *player, int tenths)
{
    int64_t seconds = WALL_ORIGIN_SECONDS + player->timeline->ticks[player->step];
    player->now_ns = seconds * SECOND_NS + tenths * SECOND_NS / 10;
}

/* ---- Subscriptions and reads ---- */

static size_t count_leading_columns(const Player *player, weir_result_kind kind)
{
    if (kind == WEIR_RESULT_STREAM) {
        return player->ensemble->follows_wall_clock ? 0 : 1;
    }
    return kind == WEIR_RESULT_CHANGES ? 2 : 0;
}

static const char *fault_in_result(const Step *cause, const weir_result *result, size_t leading)
{
    weir_result_kind kind = weir_result_get_kind(result);
    bool fits = kind == WEIR_RESULT_STREAM ||
                (kind == WEIR_RESULT_CHANGES && !cause->query->query->is_stream);
    if (cause->kind == STEP_READ ? kind != WEIR_RESULT_CONTENTS : !fits) {
        return "a result is of the wrong kind";
    }
    return fault_in_columns(&cause->query->query->columns, leading, result);
}

static void take_rows(Player *player, Delivery *delivery, const weir_rows *rows)
{
    const Step *cause = &player->ensemble->steps[delivery->cause];
    const weir_result *result = weir_statement_result(delivery->statement);
    size_t leading = count_leading_columns(player, weir_result_get_kind(result));
    delivery->is_stream = weir_result_get_kind(result) == WEIR_RESULT_STREAM;
    note_fault(player, fault_in_result(cause, result, leading));
    for (size_t row = 0; player->performance.fault == NULL && row < weir_rows_count(rows); row++) {
        Change *change = read_change(&cause->query->query->columns, leading, rows, row);
        if (player->ensemble->follows_wall_clock && cause->kind != STEP_READ) {
            change->row.time = player->timeline->ticks[player->step];
        }
        *delivery->last_link = change;
        delivery->last_link = &change->next;
    }
}

static void fetch(Player *player, Delivery *delivery, bool ends)
{
    weir_rows *rows = NULL;
    weir_status status = weir_step(delivery->statement, &rows);
    while (status == WEIR_ROWS) {
        take_rows(player, delivery, rows);
        status = weir_step(delivery->statement, &rows);
    }
    if (!succeeds(player, status) || status == WEIR_DONE || ends) {
        weir_finalize(delivery->statement);
        delivery->statement = NULL;
    }
    if (ends) {
        delivery->end = player->step;
    }
}

static void fetch_all(Player *player, bool ends)
{
    for (Delivery *each = player->performance.deliveries; each != NULL; each = each->next) {
        size_t member = player->ensemble->steps[each->cause].member;
        if (each->statement != NULL) {
            fetch(player, each, ends || end_of_member(player->ensemble, member) == player->step);
        }
    }
}

static void ask(Player *player, size_t cause)
{
    Delivery *delivery = allocate_scratch(sizeof(Delivery));
    size_t end = end_of_member(player->ensemble, player->ensemble->steps[cause].member);
    *delivery = (Delivery){cause, player->step, end, .last_link = &delivery->changes};
    *player->last_link = delivery;
    player->last_link = &delivery->next;

    const char *sql = statement_at(player->timeline, &cause);
    if (succeeds(player, weir_prepare(player->engine, sql, &delivery->statement))) {
        fetch(player, delivery, false);
    }
}

/* ---- Engines ---- */

static bool begin_life(Player *player)
{
    player->engine = weir_open(&(weir_host){.context = player, .now_ns = read_wall_clock});
    if (player->engine == NULL) {
        give_up("out of memory");
    }
    weir_listen(player->engine, &(weir_listener){.context = player, .incident = on_incident});
    bool is_set = configure_engine(player->engine, player->ensemble->inputs, player->settings, ".");
    return succeeds(player, is_set ? WEIR_OK : WEIR_ERROR) &&
           (player->disk == NULL ||
            succeeds(player, use_simulated_folder(player->engine, player->disk, NULL)));
}

/* The subscriptions are still running as the engine goes, and only those to views come again. */
static void restart(Player *player, bool crashes)
{
    fetch_all(player, false);
    for (Delivery *each = player->performance.deliveries; each != NULL; each = each->next) {
        each->end = each->statement != NULL ? player->step : each->end;
        each->statement = NULL;
    }
    if (crashes) {
        crash_after_sync(player->engine, player->disk);
    } else {
        weir_close(player->engine);
    }
    bool is_alive = begin_life(player);
    for (size_t index = 0; is_alive && index < player->step; index++) {
        const Step *step = &player->ensemble->steps[index];
        if (step->kind == STEP_WATCH &&
            end_of_member(player->ensemble, step->member) > player->step) {
            ask(player, index);
        }
    }
}

static void disturb(Player *player)
{
    static const char *const names[] = {"a crash", "a restart", "a checkpoint", "a checkpoint"};
    unsigned seed =
        player->settings.restart_seed * MAX_STEPS + player->ensemble->steps[player->step].luck;
    unsigned choice = (unsigned)rand_r(&seed) % RESTART_ODDS;
    if (choice >= LENGTH(names)) {
        return;
    }
    player->performance.restarts = text_of("%s\n%s before step %zu", player->performance.restarts,
                                           names[choice], player->step);
    if (choice < 2) {
        restart(player, choice == 0);
    } else {
        succeeds(player, weir_checkpoint(player->engine));
    }
}

/* ---- Steps ---- */

/* For want of history, or because Weir tells apart types that the evaluator does not. */
static bool is_refusal(const Step *step, const weir_error *error)
{
    return strstr(error->message, "has other columns") != NULL ||
           (!step->resets && strstr(error->message, "that are gone") != NULL);
}

static void pass_tick(Player *player)
{
    set_wall_clock(player, 1);
    for (int polls = 0; polls < 2; polls++) {
        succeeds(player, weir_poll(player->engine, 0));
    }
    fetch_all(player, false);
}

/* Returns the next step. */
static size_t play_step(Player *player, bool *is_refused)
{
    const Step *step = &player->ensemble->steps[player->step];
    size_t next = player->step;
    const char *sql = statement_at(player->timeline, &next);
    bool subscribes = step->kind == STEP_CREATE && !player->ensemble->members[step->member].is_view;
    if (step->kind != STEP_READ) {
        set_wall_clock(player, -5);
    }
    if (step->kind == STEP_DROP) {
        fetch_all(player, false);
    }

    if (step->kind == STEP_TICK) {
        pass_tick(player);
    } else if (step->kind == STEP_END) {
        succeeds(player, weir_end_input(player->engine, step->event.input->name));
    } else if (subscribes || step->kind == STEP_WATCH || step->kind == STEP_READ) {
        ask(player, player->step);
    } else if (sql[0] != '\0' && weir_execute(player->engine, sql, NULL) == WEIR_ERROR) {
        *is_refused =
            step->kind == STEP_REPLACE && is_refusal(step, weir_last_error(player->engine));
        succeeds(player, *is_refused ? WEIR_OK : WEIR_ERROR);
    }
    return next;
}

static void play_steps(Player *player, bool *is_refused)
{
    const Ensemble *ensemble = player->ensemble;
    bool may_restart = player->disk != NULL;
    while (player->performance.fault == NULL && player->step < ensemble->step_count) {
        if (may_restart) {
            disturb(player);
        }
        /* The end of an input is not stored. */
        may_restart = may_restart && ensemble->steps[player->step].kind != STEP_END;
        if (player->performance.fault == NULL) {
            player->step = play_step(player, &is_refused[player->step]);
        }
    }
    if (player->performance.fault == NULL && ensemble->follows_wall_clock) {
        fetch_all(player, true);
    }
    if (player->performance.fault == NULL && succeeds(player, weir_finish(player->engine))) {
        player->step++;
        fetch_all(player, true);
    }
}

Performance play_ensemble(const Timeline *timeline, Settings settings, bool *is_refused)
{
    Player player = {timeline, timeline->ensemble, settings, .performance = {.restarts = ""}};
    player.last_link = &player.performance.deliveries;
    player.disk = settings.restart_seed == 0 ? NULL : crashing_disk_new(settings.restart_seed);
    set_wall_clock(&player, -5);
    if (begin_life(&player) &&
        succeeds(&player, weir_execute(player.engine, input_definitions(player.ensemble), NULL))) {
        play_steps(&player, is_refused);
    }
    weir_close(player.engine);
    if (player.disk != NULL) {
        crashing_disk_free(player.disk);
    }
    return player.performance;
}
