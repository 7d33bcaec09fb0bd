/* The variables that drivers and tools ask for, and the values that each takes. */
#include "engine/sessions/variables.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sql/lexer.h"

static bool spells(const char *text, size_t length, const char *word, size_t word_length)
{
    bool is_same = length == word_length;
    for (size_t i = 0; is_same && i < length; i++) {
        is_same = ascii_lower(text[i]) == ascii_lower(word[i]);
    }
    return is_same;
}

/* The choice that the text spells in any case, or NULL. */
static const char *find_choice(const char *choices, const char *text, size_t length)
{
    for (const char *choice = choices; *choice != '\0'; choice += strcspn(choice, ",") + 1) {
        if (spells(text, length, choice, strcspn(choice, ","))) {
            return choice;
        }
    }
    return NULL;
}

static const char *refuse(const Variable *variable, const char *text, Error *error)
{
    error_set(error, SQLSTATE_NOT_SUPPORTED, "%s cannot be \"%s\"", variable->name,
              excerpt_of(text, strlen(text)).text);
    error_hint(error, "%s", variable->reason);
    return NULL;
}

static const char *report_invalid(const Variable *variable, const char *text, const char *cure,
                                  Error *error)
{
    error_set(error, SQLSTATE_INVALID_PARAMETER, "\"%s\" is not a value for %s",
              excerpt_of(text, strlen(text)).text, variable->name);
    error_hint(error, "%s", cure);
    return NULL;
}

static const char *read_any(const Variable *variable, const char *text, Arena *arena, Error *error)
{
    (void)variable;
    (void)arena;
    (void)error;
    return text;
}

static const char *read_choice(const Variable *variable, const char *text, Arena *arena,
                               Error *error)
{
    const char *choice = find_choice(variable->choices, text, strlen(text));
    return choice != NULL ? arena_copy_text(arena, choice, strlen(text))
                          : refuse(variable, text, error);
}

const char *variable_read_boolean(const Variable *variable, const char *text, Arena *arena,
                                  Error *error)
{
    const char *value = NULL;
    if (find_choice("on,true,yes,1,t,y,", text, strlen(text)) != NULL) {
        value = "on";
    } else if (find_choice("off,false,no,0,f,n,", text, strlen(text)) != NULL) {
        value = "off";
    } else {
        return report_invalid(variable, text, "write on or off", error);
    }
    return variable->choices == NULL ? value : read_choice(variable, value, arena, error);
}

/* Moves to the next word of a list, and gives its length. Quotes are passed over. */
static size_t next_word(const char **text)
{
    static const char separators[] = " ,'\"";
    *text += strspn(*text, separators);
    return strcspn(*text, separators);
}

/* Each word must be among the choices, which are all spellings of what it has from the start. */
static const char *read_synonyms(const Variable *variable, const char *text, Arena *arena,
                                 Error *error)
{
    (void)arena;
    const char *word = text;
    for (size_t length; (length = next_word(&word)) > 0; word += length) {
        if (find_choice(variable->choices, word, length) == NULL) {
            return refuse(variable, text, error);
        }
    }
    return variable->initial;
}

/* A dump sets it to nothing, and then gives the schema of every name. */
static const char *read_search_path(const Variable *variable, const char *text, Arena *arena,
                                    Error *error)
{
    (void)arena;
    bool is_empty = true;
    const char *word = text;
    for (size_t length; (length = next_word(&word)) > 0; word += length) {
        if (find_choice("public,", word, length) != NULL) {
            return text;
        }
        is_empty &= find_choice("pg_catalog,", word, length) != NULL;
    }
    return is_empty ? text : refuse(variable, text, error);
}

static const struct {
    const char *name;
    int64_t milliseconds;
} UNITS[] = {{"d", 86400000}, {"h", 3600000}, {"min", 60000}, {"s", 1000}, {"ms", 1}, {"", 1}};

enum {
    UNIT_COUNT = sizeof UNITS / sizeof UNITS[0],
};

/* It is shown in the largest unit that leaves a whole number. */
static const char *read_duration(const Variable *variable, const char *text, Arena *arena,
                                 Error *error)
{
    char *unit;
    int64_t amount = strtoll(text, &unit, 10);
    bool has_number = unit != text && amount >= 0;
    unit += strspn(unit, " ");
    size_t i = 0;
    while (i < UNIT_COUNT && strcmp(unit, UNITS[i].name) != 0) {
        i++;
    }
    if (!has_number || i == UNIT_COUNT || amount > INT32_MAX / UNITS[i].milliseconds) {
        return report_invalid(variable, text,
                              "write a whole number of ms, s, min, h or d, up to 24d; 0 is none",
                              error);
    }
    if (amount == 0) {
        return "0";
    }
    amount *= UNITS[i].milliseconds;
    i = 0;
    while (amount % UNITS[i].milliseconds != 0) {
        i++;
    }
    return arena_format(arena, "%" PRId64 "%s", amount / UNITS[i].milliseconds, UNITS[i].name);
}

#define ISOLATION_LEVELS "read committed,read uncommitted,"
#define ISOLATION_REASON                                                                           \
    "the level is READ COMMITTED: each statement sees all that was committed before it"
#define NO_TIMEOUT_REASON "it takes only 0; statement_timeout limits a statement's time"

const Variable VARIABLES[] = {
    {"application_name", "", .read = read_any},
    {"bytea_output", "hex", read_choice, "hex,", "a bytea is printed in hex"},
    {"check_function_bodies", "on", .read = variable_read_boolean},
    {"client_encoding", "UTF8", read_synonyms, "utf8,utf-8,unicode,sql_ascii,",
     "all text is in UTF8, and is not converted"},
    {"client_min_messages", "notice", read_choice,
     "debug5,debug4,debug3,debug2,debug1,debug,log,info,notice,warning,error,",
     "it takes debug, log, notice, warning or error"},
    {"DateStyle", "ISO, MDY", read_synonyms, "iso,mdy,us,",
     "dates are printed as ISO, and 01/02 is read month first; to_char() gives other forms"},
    {"default_table_access_method", "heap", read_choice, "heap,", "there is one kind of table"},
    {"default_tablespace", "", read_synonyms, "", "there are no tablespaces"},
    {"default_transaction_deferrable", "off", .read = variable_read_boolean},
    {"default_transaction_isolation", "read committed", read_choice, ISOLATION_LEVELS,
     ISOLATION_REASON},
    {"default_transaction_read_only", "off", .read = variable_read_boolean},
    {"enable_seqscan", "on", .read = variable_read_boolean},
    {"extra_float_digits", "1", read_choice, "1,2,3,",
     "a float is printed with the fewest digits that keep its value, as under 1, 2 and 3"},
    {"idle_in_transaction_session_timeout", "0", read_choice, "0,", NO_TIMEOUT_REASON},
    {"in_hot_standby", .initial = "off"},
    {"integer_datetimes", .initial = "on"},
    {"IntervalStyle", "postgres", read_choice, "postgres,",
     "an interval is printed in the style postgres"},
    {"is_superuser", .initial = "off"},
    {"jit", "off", .read = variable_read_boolean},
    {"lc_collate", .initial = "C"},
    {"lc_ctype", .initial = "C"},
    {"lock_timeout", "0", read_choice, "0,", NO_TIMEOUT_REASON},
    {"maintenance_work_mem", "64MB", .read = read_any},
    {"max_identifier_length", .initial = "63"},
    {"max_index_keys", .initial = "32"},
    {"role", "none", read_choice, "none,", "a session keeps the role that it connected as"},
    {"row_security", "on", .read = variable_read_boolean},
    {"search_path", "\"$user\", public", read_search_path, NULL,
     "every object is in the schema public, so the path must have that"},
    {"server_encoding", .initial = "UTF8"},
    {"server_version", .initial = "15.0 (Weir " WEIR_VERSION ")"},
    {"server_version_num", .initial = "150000"},
    {"session_authorization", .initial = "weir"},
    {"standard_conforming_strings", "on", variable_read_boolean, "on,",
     "a backslash starts an escape only in a string like E'\\n'"},
    {"statement_timeout", "0", .read = read_duration},
    {"synchronous_commit", "on", .read = read_any},
    {"TimeZone", "UTC", read_synonyms,
     "utc,etc/utc,gmt,etc/gmt,uct,etc/uct,zulu,etc/zulu,universal,etc/universal,greenwich,z,0,"
     "+00,+00:00,utc0,gmt0,utc+0,gmt+0,gmt-0,gmt+00:00,gmt-00:00,",
     "a session's zone is UTC; write ts AT TIME ZONE 'Europe/Paris' for another"},
    {"transaction_deferrable", "off", .read = variable_read_boolean},
    {"transaction_isolation", "read committed", read_choice, ISOLATION_LEVELS, ISOLATION_REASON},
    {"transaction_read_only", "off", .read = variable_read_boolean},
    {"work_mem", "4MB", .read = read_any},
    {"xmloption", "content", read_choice, "content,document,", "it takes content or document"},
};

const size_t VARIABLE_COUNT = sizeof VARIABLES / sizeof VARIABLES[0];

const Variable *variable_find(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        const char *known = VARIABLES[i].name;
        if (ascii_lower(known[0]) == ascii_lower(name[0]) &&
            spells(name, length, known, strlen(known))) {
            return &VARIABLES[i];
        }
    }
    return NULL;
}
