// Turns four neighbouring inputs of eight events into four rows of a block.
template <Index block>
KOZA_INLINE void transpose(const float* const (&rows)[8], Index first, float* out) {
  __m256 in[4];
  KOZA_UNROLL
  for (Index k = 0; k < 4; ++k) {
    in[k] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(rows[k] + first)),
                                 _mm_loadu_ps(rows[k + 4] + first), 1);
  }
  const __m256 a = _mm256_unpacklo_ps(in[0], in[1]), b = _mm256_unpacklo_ps(in[2], in[3]);
  const __m256 c = _mm256_unpackhi_ps(in[0], in[1]), d = _mm256_unpackhi_ps(in[2], in[3]);
  store(out, _mm256_shuffle_ps(a, b, 0x44));
  store(out + block, _mm256_shuffle_ps(a, b, 0xee));
  store(out + 2 * block, _mm256_shuffle_ps(c, d, 0x44));
  store(out + 3 * block, _mm256_shuffle_ps(c, d, 0xee));
}
