/* Exact conversions between binary floats and decimal digits: fast_float and dragonbox, from C. */
#ifndef WEIR_DATA_FLOAT_DIGITS_H
#define WEIR_DATA_FLOAT_DIGITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The number `digits` times 10 to the `exponent`. */
typedef struct FloatDigits {
    uint64_t digits;
    int exponent;
} FloatDigits;

/* The fewest digits that read back as `number`, which is finite and above zero. */
FloatDigits float_digits_of_double(double number);
FloatDigits float_digits_of_real(float number);

/* False unless the whole text is a number, with no plus sign. Overflow gives an infinity. */
bool float_digits_to_double(const char *text, size_t length, double *number);
bool float_digits_to_real(const char *text, size_t length, float *number);

#ifdef __cplusplus
}
#endif

#endif
