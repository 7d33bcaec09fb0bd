/*
 * The engine's state as the parts of a checkpoint.
 *
 * One part, the root, has the catalog and all that is small. Rows go in pages, and an operator's
 * state by key group, so that what has not changed is not written again. The same functions save
 * and load: see data/transfer.h.
 */
#ifndef WEIR_ENGINE_DURABLE_IMAGE_H
#define WEIR_ENGINE_DURABLE_IMAGE_H

#include "engine/durable/folder.h"

enum {
    EPOCH_CODE_COUNT = 5,
};

typedef struct Image {
    weir *engine;
    Transfer *root;
    int64_t version; /* of its contents */
    Buffer page;
    uint64_t object; /* the next one's number in the store */
} Image;

static inline bool image_is_loading(const Image *image)
{
    return transfer_is_reading(image->root);
}

/* image.c */

bool image_save(weir *engine);
bool image_load(weir *engine);

/* Its text and its references. What is read is in the transfer's arena. */
void transfer_definition(Transfer *transfer, weir *engine, Definition *definition);

/* pages.c. Each of these is one object of the store. What is loaded into is empty. */

/* The objects that follow are those of this input or query. */
void image_begin_owner(Image *image, uint64_t id);

/*
 * `saved` may be NULL. `version` changes whenever the rows do. `input` is the one whose whole rows
 * the queue has, or NULL.
 */
bool image_queue(Image *image, RowQueue *queue, const Input *input, Saved *saved);
bool image_table(Image *image, TableStore *table, RowType type, Saved *saved, uint64_t version);
bool image_netter(Image *image, Netter *netter);
bool image_index(Image *image, Index *index, Saved *saved, uint64_t version);
bool image_graph(Image *image, Graph *graph, Saved *saved, uint64_t version);

/* stored_input.c */

/* What a plan may depend on. What is read is in the transfer's arena. */
void transfer_schema(Transfer *transfer, InputSchema *schema);
/* A number below `EPOCH_CODE_COUNT` for the unit of a time since the epoch; 0 for none. */
int epoch_code_of(int64_t unit_ns);
int64_t epoch_unit_ns_of_code(int code);
void transfer_columns(Transfer *transfer, Column **columns, size_t *count);

/* When loading, this makes the input. */
bool image_input_definition(Image *image, Input **input);

/* It comes after the queries have been made. */
bool image_input_state(Image *image, Input *input);

/* recipe.c */

/* Plans the query again, and attaches it to its inputs. It has no state yet. */
Query *recipe_follow(weir *engine, const char *bytes, size_t length, uint64_t id);

/*
 * The same for a query that has ended, and is in no list: it only holds the plan, of which a trunk
 * runs a part. The caller lets go of it.
 */
Query *recipe_follow_for_host(weir *engine, const char *bytes, size_t length);

/* stored_sharing.c. The definition comes before any state, and the state after all other. */

typedef struct StoredSharing {
    Query *const *queries;
    size_t query_count;
    Trunk **trunks; /* each after those that it taps */
    size_t trunk_count;
} StoredSharing;

bool image_sharing_definition(Image *image, StoredSharing *sharing);
bool image_sharing_state(Image *image, const StoredSharing *sharing);

/* stored_query.c */

bool image_query_definition(Image *image, Query **query);
bool image_query_state(Image *image, Query *query);

#endif
