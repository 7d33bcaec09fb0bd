/* The messages of PostgreSQL's logical replication, in version 1 of their protocol. */
#include "connect/postgres/replica.h"

#include "plan/catalog.h"

/* A failure is sticky, and past it all reads as zero. */
typedef struct Wire {
    const char *next;
    const char *end;
    bool has_failed;
} Wire;

static const char *take_bytes(Wire *wire, size_t length)
{
    wire->has_failed |= length > (size_t)(wire->end - wire->next);
    const char *bytes = wire->next;
    wire->next += wire->has_failed ? 0 : length;
    return wire->has_failed ? NULL : bytes;
}

static uint64_t take_number(Wire *wire, size_t length)
{
    const char *bytes = take_bytes(wire, length);
    uint64_t number = 0;
    for (size_t i = 0; bytes != NULL && i < length; i++) {
        number = number << 8 | (unsigned char)bytes[i];
    }
    return number;
}

static const char *take_text(Wire *wire)
{
    const char *text = take_bytes(wire, strnlen(wire->next, (size_t)(wire->end - wire->next)) + 1);
    return text != NULL ? text : "";
}

/* ---- Relations ------------------------------------------------------------------------------ */

static Relation *find_relation(const Replica *replica, uint32_t oid)
{
    Relation *relation = replica->relations;
    while (relation != NULL && relation->oid != oid) {
        relation = relation->next;
    }
    return relation;
}

void relations_free(Replica *replica)
{
    while (replica->relations != NULL) {
        Relation *relation = replica->relations;
        replica->relations = relation->next;
        arena_release(&relation->arena);
        memory_free(relation);
    }
}

void relations_place_columns(const Replica *replica, Follower *follower)
{
    const Relation *relation = find_relation(replica, follower->oid);
    for (size_t i = 0; i < follower->column_count; i++) {
        FollowedColumn *own = &follower->columns[i];
        const PgColumn *column =
            relation != NULL ? pg_table_find_column(&relation->table, own->name) : NULL;
        own->place = column != NULL ? (int)(column - relation->table.columns) : -1;
    }
}

static Relation *renew_relation(Replica *replica, uint32_t oid)
{
    Relation *relation = find_relation(replica, oid);
    replica->needs_review |= relation != NULL;
    if (relation == NULL) {
        relation = memory_allocate_zeroed(&replica->link.memory, 1, sizeof *relation);
        if (relation == NULL) {
            return NULL;
        }
        *relation = (Relation){replica->relations, .oid = oid};
        arena_init(&relation->arena, &replica->link.memory);
        replica->relations = relation;
    }
    arena_clear(&relation->arena);
    relation->table = (PgTable){0};
    return relation;
}

static bool take_relation(Replica *replica, Wire *wire)
{
    Relation *relation = renew_relation(replica, (uint32_t)take_number(wire, 4));
    take_text(wire); /* its schema, its name, and what identifies a row */
    take_text(wire);
    take_number(wire, 1);
    size_t count = take_number(wire, 2);
    wire->has_failed |= count > MAX_COLUMNS;
    PgColumn *columns =
        relation != NULL ? arena_allocate_zeroed(&relation->arena, count, sizeof *columns) : NULL;
    for (size_t i = 0; columns != NULL && i < count; i++) {
        take_number(wire, 1);
        const char *name = take_text(wire);
        take_number(wire, 8); /* its type and modifier */
        columns[i].name = arena_copy_text(&relation->arena, name, strlen(name));
        columns = columns[i].name != NULL ? columns : NULL;
    }
    if (columns == NULL) {
        return false;
    }
    relation->table = (PgTable){.columns = columns, .column_count = count};
    for (Follower *follower = replica->followers; follower != NULL; follower = follower->next) {
        relations_place_columns(replica, follower);
    }
    return true;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static void take_tuple(Wire *wire, const Relation *relation, SentValue *values)
{
    wire->has_failed |= relation == NULL || take_number(wire, 2) != relation->table.column_count;
    for (size_t i = 0; !wire->has_failed && i < relation->table.column_count; i++) {
        uint64_t kind = take_number(wire, 1);
        size_t length = kind == 't' ? take_number(wire, 4) : 0;
        wire->has_failed |= kind != 't' && kind != 'n' && kind != 'u';
        values[i] = (SentValue){kind == 't'   ? DATUM_TEXT
                                : kind == 'u' ? DATUM_UNCHANGED
                                              : DATUM_NULL,
                                .text = {take_bytes(wire, length), length}};
    }
}

/* What an update has not sent again may be in the old tuple, which may be NULL. */
static SentValue value_of(const FollowedColumn *column, const SentValue *values,
                          const SentValue *old)
{
    SentValue value = column->place >= 0 ? values[column->place] : (SentValue){0};
    if (value.kind == DATUM_UNCHANGED && old != NULL && old[column->place].kind == DATUM_TEXT) {
        value = old[column->place];
    }
    while (column->is_padded && value.text.length > 0 &&
           value.text.bytes[value.text.length - 1] == ' ') {
        value.text.length--;
    }
    return value;
}

static void add_removal(Replica *replica, const Follower *follower, const SentValue *values)
{
    for (size_t i = 0; i < follower->column_count; i++) {
        const FollowedColumn *column = &follower->columns[i];
        SentValue value = value_of(column, values, NULL);
        bool matters = value.kind != DATUM_UNCHANGED && (column->is_key || !follower->has_key);
        row_add_value(&replica->cells, matters ? value : (SentValue){0});
    }
    items_add_row(&replica->intake.staged, follower->id, -1, &replica->cells);
}

static void add_insertion(Replica *replica, const Follower *follower, const SentValue *values,
                          const SentValue *old)
{
    for (size_t i = 0; i < follower->column_count; i++) {
        row_add_value(&replica->cells, value_of(&follower->columns[i], values, old));
    }
    items_add_row(&replica->intake.staged, follower->id, 1, &replica->cells);
}

static bool lacks_values(const Follower *follower, const SentValue *values)
{
    bool lacks = false;
    for (size_t i = 0; i < follower->column_count; i++) {
        lacks |= value_of(&follower->columns[i], values, NULL).kind == DATUM_UNCHANGED;
    }
    return lacks;
}

static bool gets_changes(const Replica *replica, const Follower *follower, uint32_t oid)
{
    return follower->is_current && follower->oid == oid &&
           replica->commit_lsn >= follower->position.lsn;
}

/* The catalog does not show a column that was away for a while, so this makes it seem altered. */
static void check_columns_have_come(Replica *replica, Follower *follower)
{
    for (size_t i = 0; i < follower->column_count; i++) {
        if (follower->columns[i].is_expected && follower->columns[i].place < 0) {
            follower->signature = NO_TABLES_SIGNATURE;
            follower->position.signature = NO_TABLES_SIGNATURE;
            replica->needs_review = true;
        }
    }
}

/* The old tuple is there if the key has changed, or if the table sends all its old rows. */
static void take_change(Replica *replica, char action, Wire *wire)
{
    uint32_t oid = (uint32_t)take_number(wire, 4);
    const Relation *relation = find_relation(replica, oid);
    SentValue *values = replica->values;
    const SentValue *old = take_number(wire, 1) != 'N' ? values + MAX_COLUMNS : NULL;
    if (old != NULL) {
        take_tuple(wire, relation, values + MAX_COLUMNS);
        take_number(wire, action == 'U');
    }
    if (action != 'D') {
        take_tuple(wire, relation, values);
    }
    wire->has_failed |= action == 'D' && old == NULL;
    for (Follower *follower = replica->followers; !wire->has_failed && follower != NULL;
         follower = follower->next) {
        if (!gets_changes(replica, follower, oid) || (follower->is_stream && action != 'I')) {
            continue;
        }
        check_columns_have_come(replica, follower);
        if (old != NULL || (action == 'U' && lacks_values(follower, values))) {
            add_removal(replica, follower, old != NULL ? old : values);
        }
        if (action != 'D') {
            add_insertion(replica, follower, values, old);
        }
    }
}

static void take_truncation(Replica *replica, Wire *wire)
{
    size_t count = take_number(wire, 4);
    take_number(wire, 1); /* CASCADE and RESTART IDENTITY */
    for (size_t i = 0; !wire->has_failed && i < count; i++) {
        uint32_t oid = (uint32_t)take_number(wire, 4);
        for (const Follower *follower = replica->followers; follower != NULL;
             follower = follower->next) {
            if (gets_changes(replica, follower, oid) && !follower->is_stream) {
                items_add_clear(&replica->intake.staged, follower->id, TIME_BEFORE_ALL);
            }
        }
    }
}

/* ---- Transactions --------------------------------------------------------------------------- */

static bool take_commit(Replica *replica, Wire *wire)
{
    Buffer *staged = &replica->intake.staged;
    take_bytes(wire, 1 + sizeof(Lsn)); /* flags, and where it starts */
    Lsn end = take_number(wire, sizeof(Lsn));
    if (staged->length > replica->whole_length) {
        items_add_commit(staged, false);
    }
    if (staged->failed || wire->has_failed) {
        return !staged->failed;
    }
    replica->whole_length = staged->length;
    replica->commit_lsn = 0;
    replica->lsn = end > replica->lsn ? end : replica->lsn;
    return replica_reach_snapshot(replica, replica->lsn);
}

static bool take_message(Replica *replica, Wire *wire)
{
    char kind = (char)take_number(wire, 1);
    switch (kind) {
    case 'B': {
        Lsn commit_lsn = take_number(wire, sizeof(Lsn));
        bool is_done = replica_reach_snapshot(replica, commit_lsn);
        replica->commit_lsn = commit_lsn;
        return is_done;
    }
    case 'C':
        return take_commit(replica, wire);
    case 'R':
        return take_relation(replica, wire);
    case 'I':
    case 'U':
    case 'D':
        take_change(replica, kind, wire);
        return true;
    case 'T':
        take_truncation(replica, wire);
        return true;
    default:
        return true; /* a type's name, or an origin */
    }
}

/* Between transactions it says that all which was committed before its place has been sent. */
static bool take_keepalive(Replica *replica, Wire *wire)
{
    Lsn lsn = take_number(wire, sizeof(Lsn));
    take_bytes(wire, sizeof(int64_t)); /* the server's clock */
    replica->owes_reply |= take_number(wire, 1) != 0;
    if (replica->commit_lsn != 0 || wire->has_failed) {
        return true;
    }
    replica->lsn = lsn > replica->lsn ? lsn : replica->lsn;
    return replica_reach_snapshot(replica, replica->lsn);
}

bool pgoutput_take(Replica *replica, const char *bytes, size_t length, Error *error)
{
    Wire wire = {bytes, .end = bytes + length};
    bool is_keepalive = take_number(&wire, 1) == 'k';
    take_bytes(&wire, is_keepalive ? 0 : 2 * sizeof(Lsn) + sizeof(int64_t));
    bool is_done = is_keepalive ? take_keepalive(replica, &wire) : take_message(replica, &wire);
    return wire.has_failed ? error_set(error, SQLSTATE_PROTOCOL_VIOLATION,
                                       "%.200s has sent a change that makes no sense",
                                       replica->link.endpoint.shown)
                           : is_done;
}
