/* Dense loops that the compiler builds once for each generation of processor. */
#ifndef WEIR_BASE_VECTORISED_H
#define WEIR_BASE_VECTORISED_H

/*
 * Stands before a static function. The first x86-64 cannot compare 64-bit numbers in a vector, so
 * such a loop is several times faster with AVX2. The loader picks a version, before a sanitizer is
 * ready for that; so those builds have only the portable one, and test it.
 */
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__) && __GNUC__ >= 12 &&      \
    !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

#endif
