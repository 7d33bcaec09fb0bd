/* Rows and operators' state, as the parts of a checkpoint. */
#include "engine/durable/image.h"

enum {
    OBJECT_BITS = 20,  /* how many objects an input or a query can have */
    PAGE_ROWS = 4096,  /* a page has the rows whose positions lie between two multiples of this */
    PIECE_ROWS = 1024, /* a page is a list of batches, each of at most so many */
};

/* One list of rows, on its way into pages or out of them. */
typedef struct Pages {
    Image *image;
    uint64_t object;
    RowType type;
    uint64_t position;
    uint64_t end;
    bool has_incidents;
} Pages;

void image_begin_owner(Image *image, uint64_t id)
{
    image->object = id << OBJECT_BITS;
}

static Store *store_of(const Image *image)
{
    return image->engine->folder->store;
}

static PartName page_at(const Pages *pages, uint64_t position)
{
    return (PartName){pages->object, (uint32_t)(position / PAGE_ROWS)};
}

/* Whether the latest checkpoint has this version. Notes that the one at hand will. */
static bool is_unchanged(const Image *image, Saved *saved, uint64_t version)
{
    if (saved == NULL) {
        return false;
    }
    uint64_t generation = image->engine->folder->generation;
    bool is_same = saved->generation == generation && saved->version == version;
    *saved = (Saved){image_is_loading(image) ? generation : generation + 1, version};
    return is_same;
}

static bool write_rows(void *context, const Batch *rows)
{
    Pages *pages = context;
    Image *image = pages->image;
    for (size_t start = 0; start < rows->count;) {
        size_t room = PAGE_ROWS - pages->position % PAGE_ROWS;
        size_t count = rows->count - start < room ? rows->count - start : room;
        Batch piece;
        if (!batch_slice(&piece, rows, start, count, &image->engine->scratch)) {
            return false;
        }
        encode_batch(&image->page, &piece);
        start += count;
        pages->position += count;
        if (count < room && pages->position < pages->end) {
            continue;
        }
        if (image->page.failed ||
            !checkpoint_put(store_of(image), page_at(pages, pages->position - 1), image->page.bytes,
                            image->page.length, &image->engine->error)) {
            return false;
        }
        buffer_clear(&image->page);
    }
    return true;
}

static bool has_type(const Batch *rows, RowType type)
{
    bool has = rows->column_count == type.count;
    for (size_t i = 0; has && i < type.count; i++) {
        has = rows->columns[i].values != NULL &&
              type_storage(rows->columns[i].type) == type_storage(type.types[i]);
    }
    return has;
}

static bool read_page(Pages *pages, BatchVisitor visitor)
{
    Image *image = pages->image;
    weir *engine = image->engine;
    if (!checkpoint_read(store_of(image), page_at(pages, pages->position), &image->page,
                         &engine->error)) {
        return false;
    }
    Transfer page = transfer_from(image->page.bytes, image->page.length, &engine->scratch);
    ArenaMark mark = arena_mark(&engine->scratch);
    do {
        Batch rows;
        transfer_batch(&page, &rows);
        if (pages->has_incidents && !transfer_has_failed(&page) &&
            !incident_rows_migrate(&rows, pages->type.count, &engine->scratch)) {
            return false;
        }
        if (rows.count == 0 || !has_type(&rows, pages->type)) {
            transfer_reject(&page);
        }
        if (!transfer_check(&page, &engine->error) || !visitor.visit(visitor.context, &rows)) {
            return false;
        }
        pages->position += rows.count;
        arena_rewind(&engine->scratch, mark);
    } while (decoder_has_more(&page.input));
    return true;
}

static bool read_pages(Pages *pages, BatchVisitor visitor)
{
    bool is_done = transfer_check(pages->image->root, &pages->image->engine->error);
    while (is_done && pages->position < pages->end) {
        is_done = read_page(pages, visitor);
    }
    return is_done;
}

static Pages open_pages(Image *image, RowType type, uint64_t first, uint64_t end)
{
    Pages pages = {image, image->object++, type, first, .end = end};
    transfer_unsigned(image->root, &pages.position);
    transfer_unsigned(image->root, &pages.end);
    buffer_clear(&image->page);
    return pages;
}

static bool keep(const Image *image, uint64_t object)
{
    return checkpoint_keep(store_of(image), object, &image->engine->error);
}

static bool push_to_queue(void *context, const Batch *rows)
{
    return row_queue_push(context, rows);
}

bool image_queue(Image *image, RowQueue *queue, const Input *input, Saved *saved)
{
    Pages pages = open_pages(image, queue->type, queue->head, queue->end);
    pages.has_incidents = input != NULL && input->id == INCIDENTS_ID;

    /* Both ends only move forward. */
    bool is_same = is_unchanged(image, saved, pages.position + pages.end);
    if (image_is_loading(image)) {
        queue->head = pages.position;
        queue->end = pages.position;
        return read_pages(&pages, (BatchVisitor){push_to_queue, queue});
    }
    return is_same
               ? keep(image, pages.object)
               : row_queue_visit_from(queue, queue->head, PIECE_ROWS,
                                      (BatchVisitor){write_rows, &pages}, &image->engine->scratch);
}

typedef struct Filling {
    void *container;
    Arena *scratch;
} Filling;

static bool add_to_table(void *context, const Batch *rows)
{
    const Filling *filling = context;
    return table_store_add(filling->container, rows, filling->scratch);
}

bool image_table(Image *image, TableStore *table, RowType type, Saved *saved, uint64_t version)
{
    Arena *scratch = &image->engine->scratch;
    Pages pages = open_pages(image, type, 0, table->rows.count);
    bool is_same = is_unchanged(image, saved, version);
    if (image_is_loading(image)) {
        return read_pages(&pages, (BatchVisitor){add_to_table, &(Filling){table, scratch}});
    }
    return is_same
               ? keep(image, pages.object)
               : table_store_visit(table, PIECE_ROWS, (BatchVisitor){write_rows, &pages}, scratch);
}

static bool add_to_netter(void *context, const Batch *rows)
{
    const Filling *filling = context;
    return netter_add(filling->container, rows, filling->scratch);
}

bool image_netter(Image *image, Netter *netter)
{
    Pages pages = open_pages(image, netter->rows.type, 0, netter->rows.count);
    if (image_is_loading(image)) {
        return read_pages(
            &pages, (BatchVisitor){add_to_netter, &(Filling){netter, &image->engine->scratch}});
    }
    Batch rows = pages.end == 0 ? (Batch){0} : row_buffer_view(&netter->rows, 0);
    return write_rows(&pages, &rows);
}

static bool add_to_index(void *context, const Batch *rows)
{
    const Filling *filling = context;
    return index_absorb(filling->container, rows, filling->scratch);
}

bool image_index(Image *image, Index *index, Saved *saved, uint64_t version)
{
    Arena *scratch = &image->engine->scratch;
    Pages pages = open_pages(image, index->shape.row_type, 0, index->entries.store.count);
    bool is_same = is_unchanged(image, saved, version);
    if (image_is_loading(image)) {
        return read_pages(&pages, (BatchVisitor){add_to_index, &(Filling){index, scratch}});
    }
    return is_same ? keep(image, pages.object)
                   : index_visit(index, (BatchVisitor){write_rows, &pages}, scratch);
}

static bool exchange_sections(Image *image, uint64_t object, Snapshot *snapshot)
{
    bool is_done = true;
    for (uint32_t group = 0; is_done && group < KEY_GROUP_COUNT; group++) {
        Buffer *section = &snapshot->sections[group];
        PartName name = {object, group};
        if (image_is_loading(image)) {
            is_done = checkpoint_read(store_of(image), name, section, &image->engine->error);
        } else if (section->length > 0) {
            is_done = checkpoint_put(store_of(image), name, section->bytes, section->length,
                                     &image->engine->error);
            buffer_release(section);
        }
    }
    return is_done;
}

bool image_graph(Image *image, Graph *graph, Saved *saved, uint64_t version)
{
    weir *engine = image->engine;
    uint64_t object = image->object++;
    if (is_unchanged(image, saved, version) && !image_is_loading(image)) {
        return keep(image, object);
    }
    Snapshot snapshot;
    snapshot_init(&snapshot, &engine->memory, &engine->scratch);
    bool is_done =
        image_is_loading(image)
            ? exchange_sections(image, object, &snapshot) &&
                  graph_load(graph, snapshot.sections, KEY_GROUP_COUNT, &engine->error)
            : graph_save(graph, &snapshot) && exchange_sections(image, object, &snapshot);
    snapshot_release(&snapshot);
    return is_done;
}
