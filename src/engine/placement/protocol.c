#include "engine/placement/protocol.h"

static void transfer_version(Transfer *transfer)
{
    int64_t version = FEED_VERSION;
    transfer_integer(transfer, &version);
    if (version != FEED_VERSION) {
        transfer_reject(transfer);
    }
}

void transfer_feed_position(Transfer *transfer, FeedPosition *position)
{
    transfer_version(transfer);
    transfer_integer(transfer, &position->time);
    transfer_integer(transfer, &position->ordinal);
    transfer_integer(transfer, &position->table_version);
    transfer_integer(transfer, &position->incarnation);
    transfer_array(transfer, &position->origins, &position->origin_count, sizeof(uint64_t));
    for (size_t i = 0; i < position->origin_count; i++) {
        transfer_unsigned(transfer, &position->origins[i]);
    }
}

static void transfer_header(Transfer *transfer, FeedHeader *header)
{
    transfer_feed_position(transfer, &header->start);
    transfer_flag(transfer, &header->is_relation);
    transfer_flag(transfer, &header->is_timed);
    transfer_flag(transfer, &header->is_resumable);
    transfer_flag(transfer, &header->may_lose_window);
    transfer_flag(transfer, &header->has_history);
    header->clock = (TimeKind)transfer_choice(transfer, (int)header->clock, TIME_TIMESTAMPTZ);
    transfer_size(transfer, &header->period_count);
    transfer_integer(transfer, &header->period);
    transfer_size(transfer, &header->time_column);
    transfer_integer(transfer, &header->time_unit_ns);
    transfer_optional_text(transfer, &header->gap);
    transfer_array(transfer, &header->columns, &header->column_count, sizeof(Column));
    for (size_t i = 0; i < header->column_count; i++) {
        transfer_text(transfer, &header->columns[i].name);
        transfer_type(transfer, &header->columns[i].type);
    }
    if (header->column_count > MAX_COLUMNS) {
        transfer_reject(transfer);
    }
}

void transfer_feed_note(Transfer *transfer, FeedNote *note)
{
    note->kind = (FeedNoteKind)transfer_choice(transfer, (int)note->kind, FEED_INCIDENT);
    if (note->kind == FEED_BEGIN) {
        transfer_header(transfer, &note->header);
    } else if (note->kind == FEED_PROGRESS) {
        transfer_flag(transfer, &note->is_open);
        transfer_integer(transfer, &note->ordinal);
        transfer_integer(transfer, &note->table_version);
    } else if (note->kind == FEED_INCIDENT) {
        transfer_text(transfer, &note->message);
    }
}
