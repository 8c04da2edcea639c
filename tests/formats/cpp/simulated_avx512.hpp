// Included first, this lets a processor with AVX2 run a header's AVX-512 code: the compiler splits
// the vectors, and loops stand in for the intrinsics. One that is missing here does not compile.
#include <immintrin.h>

#include <functional>  // these two must not meet the last two macros
#include <thread>

namespace simulated {

#define SIMULATED __attribute__((target("avx2,fma"), noinline, no_sanitize("undefined"))) inline

// Each lane `i` gets the value, or zero if the mask leaves it out.
#define RETURN_LANES(Vector, mask, value)                           \
  Vector result = {};                                               \
  for (unsigned i = 0; i < sizeof result / sizeof result[0]; ++i) { \
    if (mask >> i & 1) result[i] = value;                           \
  }                                                                 \
  return result

typedef unsigned Unsigned __attribute__((vector_size(64)));

SIMULATED __m512 set1_ps(float x) { RETURN_LANES(__m512, ~0u, x); }
SIMULATED __m512d set1_pd(double x) { RETURN_LANES(__m512d, ~0u, x); }
SIMULATED __m512d cvtps_pd(__mmask8 k, __m256 x) { RETURN_LANES(__m512d, k, x[i]); }
SIMULATED __m512 fmadd_ps(__m512 a, __m512 b, __m512 c) {
  RETURN_LANES(__m512, ~0u, __builtin_fmaf(a[i], b[i], c[i]));
}
SIMULATED __m512d fmadd_pd(__m512d a, __m512d b, __m512d c) {
  RETURN_LANES(__m512d, ~0u, __builtin_fma(a[i], b[i], c[i]));
}

// With NaN or with two zeros, these two give the second operand.
template <class Vector>
SIMULATED Vector max(__mmask16 k, Vector a, Vector b) {
  RETURN_LANES(Vector, k, a[i] > b[i] ? a[i] : b[i]);
}
template <class Vector>
SIMULATED Vector min(__mmask16 k, Vector a, Vector b) {
  RETURN_LANES(Vector, k, a[i] < b[i] ? a[i] : b[i]);
}
SIMULATED __m512i min_epu32(__mmask16 k, __m512i a, __m512i b) {
  return (__m512i)min(k, (Unsigned)a, (Unsigned)b);
}

template <int mode>
SIMULATED __m512 roundscale_ps(__mmask16 k, __m512 x) {
  static_assert(mode == 8, "to the nearest, with no bit of the fraction and no exception");
  RETURN_LANES(__m512, k, __builtin_nearbyintf(x[i]));
}

// These two work within each part of 16 bytes.
SIMULATED __m512 broadcast_f32x4(__m512 old, __mmask16 k, __m128 x) {
  RETURN_LANES(__m512, ~0u, k >> i & 1 ? x[i % 4] : old[i]);
}
template <unsigned first>
SIMULATED __m512 unpack_ps(__mmask16 k, __m512 a, __m512 b) {
  RETURN_LANES(__m512, k, (i % 2 ? b : a)[i / 4 * 4 + first + i % 4 / 2]);
}

typedef unsigned char Bytes __attribute__((vector_size(64)));

SIMULATED Bytes permutexvar_epi8(__mmask64 k, Bytes index, Bytes table) {
  RETURN_LANES(Bytes, k, table[index[i] % 64]);
}

}  // namespace simulated

#define _mm512_set1_ps simulated::set1_ps
#define _mm512_set1_pd simulated::set1_pd
#define _mm512_maskz_cvtps_pd simulated::cvtps_pd
#define _mm512_fmadd_ps simulated::fmadd_ps
#define _mm512_fmadd_pd simulated::fmadd_pd
#define _mm512_maskz_max_ps simulated::max<__m512>
#define _mm512_maskz_min_ps simulated::min<__m512>
#define _mm512_maskz_min_epu32 simulated::min_epu32
#undef _mm512_maskz_roundscale_ps
#define _mm512_maskz_roundscale_ps(k, x, mode) simulated::roundscale_ps<mode>(k, x)
#define _mm512_mask_broadcast_f32x4 simulated::broadcast_f32x4
#define _mm512_maskz_unpacklo_ps simulated::unpack_ps<0>
#define _mm512_maskz_unpackhi_ps simulated::unpack_ps<2>
#define _mm512_maskz_permutexvar_epi8(k, index, table) \
  (__m512i) simulated::permutexvar_epi8(k, (simulated::Bytes)(index), (simulated::Bytes)(table))
#define __AVX512VBMI__ 1

#define target(features) target("avx2,fma,popcnt")
#define __asm__(...)  // no register holds the vector that `opaque` asks for
