inline constexpr std::size_t n_accumulators = 12;

KOZA_INLINE Floats splat(float x) { return _mm256_set1_ps(x); }
KOZA_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
KOZA_INLINE Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
KOZA_INLINE Floats smaller(Floats a, Floats b) { return _mm256_min_ps(a, b); }
KOZA_INLINE Bits smaller(Bits a, Bits b) {
  return as<Bits>(_mm256_min_epu32(as<__m256i>(a), as<__m256i>(b)));
}
KOZA_INLINE Floats rounded(Floats x) { return _mm256_round_ps(x, _MM_FROUND_NO_EXC); }

KOZA_INLINE Doubles splat(double x) { return _mm256_set1_pd(x); }
KOZA_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return _mm256_fmadd_pd(a, b, c);
}
KOZA_INLINE Doubles load_widened(const float* x) { return _mm256_cvtps_pd(_mm_loadu_ps(x)); }
