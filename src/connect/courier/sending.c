/* A courier's side on its link's thread. */
#include "connect/courier/courier.h"

#include <stdio.h>

#include "base/hash.h"

enum {
    IDLE_MS = 1000,
};

LetterId courier_name_letter(const Courier *courier, const Letter *letter)
{
    LetterId id;
    const weir_string parts[] = {letter->value, letter->key, letter->topic};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        hash = parts[i].bytes != NULL ? hash_bytes(hash, parts[i].bytes, parts[i].length) : hash;
    }
    snprintf(id.text, sizeof id.text, "%016llx-%llu-%08x", (unsigned long long)courier->id,
             (unsigned long long)letter->sequence, (unsigned)hash);
    return id;
}

LetterId courier_number_letter(const Letter *letter)
{
    LetterId id;
    snprintf(id.text, sizeof id.text, "%llu", (unsigned long long)letter->sequence);
    return id;
}

void courier_confirm(Courier *courier, uint64_t sequence)
{
    mailbag_confirm(&courier->mailbag, sequence);
    courier->link.has_made_progress = true;
    link_note_up(&courier->link);
    link_tell_engine(&courier->link);
}

void courier_refuse(Courier *courier, const Letter *letter, const char *cause)
{
    Error refusal;
    error_clear(&refusal);
    error_set(&refusal, SQLSTATE_DATA_EXCEPTION, "%.150s has refused message %llu: %.300s",
              courier->link.endpoint.shown, (unsigned long long)letter->sequence, cause);
    error_hint(&refusal, "the record has the message; the rest are sent");
    mailbag_refuse(&courier->mailbag, letter, &refusal);
}

/* With letters waiting, only a confirmation shows that the peer is back. */
bool courier_serve(void *courier, Error *error)
{
    Courier *self = courier;
    const Carrier *carrier = self->carrier;
    Link *link = &self->link;
    Letters letters = {0};
    bool is_well = true;
    while (is_well && !link_is_stopping(link)) {
        is_well = mailbag_take(&self->mailbag, carrier->most_letters, &letters);
        if (is_well && letters.count > 0) {
            is_well = carrier->send(self, letters.items, letters.count, error);
        } else if (is_well) {
            link_note_up(link);
            link_wait(link, -1, 0, carrier->idle != NULL ? IDLE_MS : INT32_MAX);
            is_well = carrier->idle == NULL || carrier->idle(self, error);
        }
    }
    memory_free(letters.items);
    return is_well;
}
