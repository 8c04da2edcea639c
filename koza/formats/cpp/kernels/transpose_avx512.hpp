// Turns four neighbouring inputs of sixteen events into four rows of a block.
template <Index block>
KOZA_INLINE void transpose(const float* const (&rows)[16], Index first, float* out) {
  __m512 in[4] = {};
  KOZA_UNROLL
  for (Index e = 0; e < 16; ++e) {
    const auto quarter = static_cast<__mmask16>(0xf << e / 4 * 4);
    in[e % 4] = _mm512_mask_broadcast_f32x4(in[e % 4], quarter, _mm_loadu_ps(rows[e] + first));
  }
  KOZA_UNROLL
  for (Index round = 0; round < 2; ++round) {
    const __m512 a = in[0], b = in[1], c = in[2], d = in[3];
    in[0] = _mm512_maskz_unpacklo_ps(0xffff, a, c);
    in[1] = _mm512_maskz_unpackhi_ps(0xffff, a, c);
    in[2] = _mm512_maskz_unpacklo_ps(0xffff, b, d);
    in[3] = _mm512_maskz_unpackhi_ps(0xffff, b, d);
  }
  KOZA_UNROLL
  for (Index k = 0; k < 4; ++k) store(out + k * block, in[k]);
}
