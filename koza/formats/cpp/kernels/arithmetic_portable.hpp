// Every processor of its family has these instructions: NEON on Arm, and SSE2 on x86-64.

KOZA_INLINE Floats splat(float x) { return Floats{x, x, x, x}; }
KOZA_INLINE Doubles splat(double x) { return Doubles{x, x}; }
KOZA_INLINE Bits smaller(Bits a, Bits b) { return a < b ? a : b; }

// A product is fused by name or not at all, so that it is rounded alike alone and in a block.
#if defined(__aarch64__)
inline constexpr std::size_t n_accumulators = 24;

KOZA_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
KOZA_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
KOZA_INLINE Floats larger(Floats a, Floats b) { return vmaxq_f32(a, b); }
KOZA_INLINE Floats smaller(Floats a, Floats b) { return vminq_f32(a, b); }
KOZA_INLINE Floats rounded(Floats x) { return vrndnq_f32(x); }
KOZA_INLINE Doubles load_widened(const float* x) { return vcvt_f64_f32(vld1_f32(x)); }
#else
inline constexpr std::size_t n_accumulators = 12;

#if defined(__FMA__)
KOZA_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm_fmadd_ps(a, b, c); }
KOZA_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return _mm_fmadd_pd(a, b, c); }
#else
KOZA_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
KOZA_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return a * b + c; }
#endif
KOZA_INLINE Floats larger(Floats a, Floats b) { return _mm_max_ps(a, b); }
KOZA_INLINE Floats smaller(Floats a, Floats b) { return _mm_min_ps(a, b); }
// From 2^23 on, a float is a whole number already, and may be too large for an integer.
KOZA_INLINE Floats rounded(Floats x) {
  const Floats whole = _mm_cvtepi32_ps(_mm_cvtps_epi32(x));
  return (as<Ints>(x) & 0x7fffffff) > key_of(0x1p23f) ? x : whole;
}
KOZA_INLINE Doubles load_widened(const float* x) {
  double two;
  std::memcpy(&two, x, sizeof two);
  return _mm_cvtps_pd(_mm_castpd_ps(_mm_set_sd(two)));
}
#endif
