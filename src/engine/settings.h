/* The values behind `weir_set`. */
#ifndef WEIR_ENGINE_SETTINGS_H
#define WEIR_ENGINE_SETTINGS_H

#include "base/memory.h"
#include "base/path.h"
#include "dataflow/adaptation.h"
#include "plan/catalog.h"
#include "plan/rules.h"
#include "sql/ast.h"

typedef enum Emit {
    EMIT_CHANGES,
    EMIT_FINAL,
    EMIT_NONE,
    EMIT_AUTO,
    EMIT_CURRENT,
} Emit;

typedef enum Sharing {
    SHARING_AUTO,   /* where the cost model sees a gain */
    SHARING_ALWAYS, /* wherever it is exact */
    SHARING_NEVER,
} Sharing;

typedef struct Settings {
    Emit emit;
    size_t threads;
    size_t batch_rows;
    size_t memory_bytes;
    size_t subscription_step_ms; /* 0 for no limit */
    bool is_strict;
    bool follows;
    AstDuration lateness;
    RuleSet disabled_rules;
    Sharing sharing;
    Adaptation adaptation;
    bool has_constant_hash;
    bool reloads_state;
    bool defers_sync;
    uint64_t checkpoint_bytes;
    size_t small_table_bytes;
    bool orders_output;

    /* NULL if not set. */
    char *until;
    char *time_column;
    char *directory;
    char *script_name;
    char *allowed_hosts;
    char *allowed_variables;
    char *fed_inputs;
    char *partitioned_inputs;
    char *small_tables;

    /* For every source, before its own. They live in the arena below. */
    AstOption *source_options;
    size_t source_option_count;

    /* A change makes new rules, and the old stay in the arena for what was defined under them. */
    const PathRules *paths;
    Arena path_arena;
} Settings;

void settings_init(Settings *settings, Memory *memory);
void settings_release(Settings *settings);
bool settings_set(Settings *settings, const char *name, const char *value, Memory *memory,
                  Error *error);

/* The rules for a path that stands at that place: those in force when its script came. */
const PathRules *settings_path_rules(const Settings *settings, Place place);

/* The path to open for one in SQL, or NULL with an error if those rules refuse it. */
const char *settings_find_path(const Settings *settings, PathUse use, AstName name, Arena *arena,
                               Error *error);

/* `until` in the ticks of such a clock, or TIME_BEFORE_ALL if it is not set. */
bool settings_read_until(const Settings *settings, TimeKind clock, Time *until, Error *error);

/* A size such as "512MB". Units count in powers of 1024, as PostgreSQL's do. */
bool settings_parse_size(const char *text, size_t *bytes);

#endif
