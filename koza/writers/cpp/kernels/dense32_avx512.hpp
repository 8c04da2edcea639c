inline constexpr std::size_t n_accumulators = 24;

KOZA_INLINE Floats splat(float x) { return _mm512_set1_ps(x); }
KOZA_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
KOZA_INLINE bool any(Ints flags) { return _mm512_test_epi32_mask(as<__m512i>(flags), as<__m512i>(flags)); }

// Zeros follow the first n values, and nothing is read for them.
KOZA_INLINE Floats load_first(const float* x, std::size_t n) {
  return _mm512_maskz_loadu_ps(static_cast<__mmask16>((1u << n) - 1), x);
}
