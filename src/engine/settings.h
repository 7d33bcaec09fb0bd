/* The values behind `weir_set`. */
#ifndef WEIR_ENGINE_SETTINGS_H
#define WEIR_ENGINE_SETTINGS_H

#include "base/memory.h"
#include "plan/rules.h"
#include "sql/ast.h"

typedef enum Emit {
    EMIT_CHANGES,
    EMIT_FINAL,
    EMIT_NONE,
    EMIT_AUTO,
    EMIT_CURRENT,
} Emit;

typedef struct Settings {
    Emit emit;
    size_t threads;
    size_t batch_rows;
    size_t memory_bytes;
    bool is_strict;
    AstDuration lateness;
    RuleSet disabled_rules;
    bool has_constant_hash;
    bool reloads_state;
    bool defers_sync;
    uint64_t checkpoint_bytes;

    /* NULL if not set. */
    char *until;
    char *time_column;
    char *directory;
    char *script_name;
} Settings;

void settings_init(Settings *settings);
void settings_release(Settings *settings);
bool settings_set(Settings *settings, const char *name, const char *value, Memory *memory,
                  Error *error);

/* A size such as "512MB". Units count in powers of 1024, as PostgreSQL's do. */
bool settings_parse_size(const char *text, size_t *bytes);

#endif
