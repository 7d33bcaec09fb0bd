#include "data/order_key.h"

#include "base/hash.h"

bool type_has_order_keys(Type type)
{
    return type_storage(type) != STORAGE_INTERVAL && !type_is_nested(type);
}

/* The bits of a negative float grow as it falls. NaN comes last, as it does in SQL. */
static int64_t key_of_float(double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t key_of_prefix(const String *string)
{
    size_t length = string->length < sizeof(uint64_t) ? string->length : sizeof(uint64_t);
    uint64_t prefix = __builtin_bswap64(load_few_bytes(string_bytes(string), length));
    return (int64_t)(prefix >> 1);
}

static int64_t key_of_hash(const String *string)
{
    return (int64_t)(string_is_inline(string)
                         ? hash_word(hash_word(0, string->words[0]), string->words[1])
                         : hash_bytes(0, string->pointer, string->length));
}

int64_t order_key(Type type, const void *value, bool hashes_strings)
{
    switch (type_storage(type)) {
    case STORAGE_FLOAT:
        return key_of_float(*(const double *)value);
    case STORAGE_DECIMAL:
        return key_of_float((double)*(const Int128 *)value);
    case STORAGE_STRING:
        return hashes_strings ? key_of_hash(value) : key_of_prefix(value);
    default:
        return *(const int64_t *)value;
    }
}
