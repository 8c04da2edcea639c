inline constexpr std::size_t n_accumulators = 24;

KOZA_INLINE Floats splat(float x) { return _mm512_set1_ps(x); }
KOZA_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
// Masked with all lanes, since the plain forms set off a false warning in g++ 12.
KOZA_INLINE Floats larger(Floats a, Floats b) { return _mm512_maskz_max_ps(0xffff, a, b); }
KOZA_INLINE Floats smaller(Floats a, Floats b) { return _mm512_maskz_min_ps(0xffff, a, b); }
KOZA_INLINE Bits smaller(Bits a, Bits b) {
  return as<Bits>(_mm512_maskz_min_epu32(0xffff, as<__m512i>(a), as<__m512i>(b)));
}
KOZA_INLINE Floats rounded(Floats x) {
  return _mm512_maskz_roundscale_ps(static_cast<__mmask16>(0xffff), x, _MM_FROUND_NO_EXC);
}

KOZA_INLINE Doubles splat(double x) { return _mm512_set1_pd(x); }
KOZA_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return _mm512_fmadd_pd(a, b, c);
}
KOZA_INLINE Doubles load_widened(const float* x) {
  return _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(x));
}
