#if {{ 1 if files.instruction_sets else 0 }} && defined(__GNUC__) && !defined(KOZA_NO_VECTORS) && \
    (defined(__x86_64__) || (defined(__AARCH64EL__) && defined(__ARM_NEON)))
#define KOZA_VECTORS 1
#else
#define KOZA_VECTORS 0
#endif
#if KOZA_VECTORS && defined(__x86_64__) && !defined(KOZA_FORCE_PORTABLE)
#define KOZA_AVX 1
#else
#define KOZA_AVX 0
#endif
#if KOZA_AVX || (KOZA_VECTORS && defined(__FMA__))
#include <immintrin.h>
#elif KOZA_VECTORS && defined(__x86_64__)
#include <emmintrin.h>
#elif KOZA_VECTORS
#include <arm_neon.h>
#endif
