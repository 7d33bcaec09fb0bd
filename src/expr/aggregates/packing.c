#include "expr/aggregates/packing.h"

#include "expr/functions/kernel.h"

enum {
    LENGTH_BYTES = 4,
};

/* A call's first argument has a letter for each key: ascending or descending, and a capital if
 * NULLs come first. */
static char letter_of(Direction direction)
{
    const char *letters = direction.is_descending ? "dD" : "aA";
    return letters[direction.nulls_first];
}

static Direction direction_of(char letter)
{
    return (Direction){.is_descending = letter == 'd' || letter == 'D',
                       .nulls_first = letter == 'A' || letter == 'D'};
}

static void append_argument(Buffer *buffer, const Vector *argument, size_t row, Direction direction)
{
    Value value = vector_get(argument, row);
    ordered_bytes_append(buffer, argument->type, &value, direction);
}

static bool pack_row(Call *call, size_t row, Buffer *buffer)
{
    Text letters = text_at(call, 0, row);
    buffer_clear(buffer);
    for (size_t i = 0; i < letters.length; i++) {
        append_argument(buffer, &call->arguments[1 + i], row, direction_of(letters.bytes[i]));
    }
    size_t key_bytes = buffer->length;
    for (size_t i = 1 + letters.length; i < call->argument_count; i++) {
        append_argument(buffer, &call->arguments[i], row, (Direction){0});
    }
    size_t value_bytes = buffer->length - key_bytes;
    for (size_t i = 0; i < LENGTH_BYTES; i++) {
        buffer_append_byte(buffer, (char)(value_bytes >> (8 * i)));
    }
    return !buffer->failed && put_text_copy(call, row, (Text){buffer->bytes, buffer->length});
}

static bool pack(Call *call)
{
    Buffer buffer;
    buffer_init(&buffer, call->arena->memory);
    bool goes_on = true;
    for (size_t row = 0; goes_on && row < call->count; row++) {
        goes_on = pack_row(call, row, &buffer);
    }
    buffer_release(&buffer);
    return goes_on;
}

const Expr *expr_pack(ExprBuilder builder, const Expr *const *operands, size_t count,
                      const Direction *directions, size_t key_count)
{
    char *letters = arena_allocate(builder.arena, key_count);
    const Expr **all = arena_allocate(builder.arena, (1 + count) * sizeof(Expr *));
    if (letters == NULL || all == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < key_count; i++) {
        letters[i] = letter_of(directions[i]);
    }
    all[0] = expr_constant(builder, type_of(TYPE_TEXT), value_of_string(letters, key_count));
    memcpy(all + 1, operands, count * sizeof(Expr *));
    Function function = {"pack", pack, type_of(TYPE_BYTEA), .is_strict = false};
    return expr_apply(builder, function, all, 1 + count);
}

PackedValues packed_values(const String *pack)
{
    const char *end = string_bytes(pack) + pack->length - LENGTH_BYTES;
    size_t value_bytes = 0;
    for (size_t i = 0; i < LENGTH_BYTES; i++) {
        value_bytes |= (size_t)(unsigned char)end[i] << (8 * i);
    }
    return (PackedValues){end - value_bytes, end};
}

static bool unpack_row(Call *call, size_t row)
{
    PackedValues values = packed_values(vector_at(&call->arguments[0], row));
    Value value;
    if (!packed_read(&values, call->result->type, call->arena, &value)) {
        return false;
    }
    if (value.is_null) {
        return call_set_null(call, row);
    }
    vector_set(call->result, row, &value);
    return true;
}

static bool unpack(Call *call)
{
    return each_row(call, unpack_row);
}

const Expr *expr_unpack(ExprBuilder builder, const Expr *pack, Type type)
{
    return expr_apply(builder, (Function){"unpack", unpack, type, .is_strict = true}, &pack, 1);
}
