/* Only templates are used here, so nothing of the C++ library is needed at run time. */
#include "data/float_digits.h"

#include <cstring>
#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>
#include <limits>

namespace
{

/*
 * PostgreSQL never prints a number that lies just halfway between two floats, even where reading
 * it would round the right way. Only above the last exact integer can such a number be shortest.
 */
template <typename Bits, typename Float> FloatDigits shortest_digits(Float number)
{
    namespace policy = jkj::dragonbox::policy;
    constexpr auto last_exact = static_cast<Float>(Bits{1} << std::numeric_limits<Float>::digits);

    Bits bits;
    std::memcpy(&bits, &number, sizeof bits);
    if (number >= last_exact && bits % 2 == 0) {
        auto decimal = jkj::dragonbox::to_decimal(
            number, policy::sign::ignore, policy::decimal_to_binary_rounding::nearest_to_odd);
        return {decimal.significand, decimal.exponent};
    }
    auto decimal = jkj::dragonbox::to_decimal(number, policy::sign::ignore);
    return {decimal.significand, decimal.exponent};
}

template <typename Float> bool read_whole_text(const char *text, size_t length, Float *number)
{
    auto result = fast_float::from_chars(text, text + length, *number);
    return result.ec != std::errc::invalid_argument && result.ptr == text + length;
}

} // namespace

FloatDigits float_digits_of_double(double number)
{
    return shortest_digits<uint64_t>(number);
}

FloatDigits float_digits_of_real(float number)
{
    return shortest_digits<uint32_t>(number);
}

bool float_digits_to_double(const char *text, size_t length, double *number)
{
    return read_whole_text(text, length, number);
}

bool float_digits_to_real(const char *text, size_t length, float *number)
{
    return read_whole_text(text, length, number);
}
