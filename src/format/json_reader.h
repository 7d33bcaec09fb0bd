/*
 * JSON Lines to records, and each record to its members.
 *
 * Records nearly always repeat the keys of the one before, in the same order. So each member
 * remembers its lead, the text between the previous value and its own:
 *
 *   {"id":7, "name": "Ann"}        leads:   {"id":   and   , "name":
 *
 * One comparison with that stands for parsing the punctuation and the key, and for looking it up.
 */
#ifndef WEIR_FORMAT_JSON_READER_H
#define WEIR_FORMAT_JSON_READER_H

#include "format/json_syntax.h"
#include "format/name_table.h"
#include "format/records.h"
#include "format/scan.h"

typedef struct JsonLead {
    const char *bytes;
    size_t length;
    uint64_t words[2]; /* its first 16 bytes */
    uint64_t masks[2];
} JsonLead;

typedef struct JsonMember {
    JsonLead lead;
    Cell key;
    NameMatch match; /* a change to it lasts as long as the key stays at this position */
    JsonValue value;
} JsonMember;

typedef struct JsonReader {
    JsonText text;
    const NameTable *keys;
    Records *records;
    Arena *arena;
    size_t position;
    const char *lone_key; /* as in a Binding; NULL if each record must be an object */
    bool wraps_objects;

    JsonMember *members;
    size_t member_count;    /* of the latest record */
    size_t predicted_count; /* that have a lead */
    bool failed;            /* memory ran out */
} JsonReader;

/* Also starts `records`, which the reader goes on to fill. */
bool json_reader_init(JsonReader *reader, ScanLevel level, Lines lines, const NameTable *keys,
                      Arena *arena, Records *records);

/*
 * Reads through the next sound record, which becomes the last row. False at the end, or `failed`.
 */
bool json_reader_next(JsonReader *reader);

/*
 * Reads the members of an object within a line. If not, the text has a fault, or `failed` is set.
 */
bool json_reader_object(JsonReader *reader, const char *start);

/* Adds a member to those of an object within a line. If not, the text has a fault. */
bool json_reader_add(JsonReader *reader, Cell key, Cell value);

/* A member's value without its escapes. */
static inline bool json_reader_cell(JsonReader *reader, const JsonMember *member, Cell *cell)
{
    *cell = member->value.cell;
    if (!member->value.has_escapes) {
        return true;
    }
    reader->records->is_ascii = false;
    return json_unescape(cell, reader->arena);
}

#endif
