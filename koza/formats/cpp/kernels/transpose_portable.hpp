// Turns four neighbouring inputs of four events into four rows of a block.
template <Index block>
KOZA_INLINE void transpose(const float* const (&rows)[4], Index first, float* out) {
  Floats in[4];
  KOZA_UNROLL
  for (Index k = 0; k < 4; ++k) in[k] = load<Floats>(rows[k] + first);
  KOZA_UNROLL
  for (Index round = 0; round < 2; ++round) {
    const Floats a = in[0], b = in[1], c = in[2], d = in[3];
    in[0] = Floats{a[0], c[0], a[1], c[1]};
    in[1] = Floats{a[2], c[2], a[3], c[3]};
    in[2] = Floats{b[0], d[0], b[1], d[1]};
    in[3] = Floats{b[2], d[2], b[3], d[3]};
  }
  KOZA_UNROLL
  for (Index k = 0; k < 4; ++k) store(out + k * block, in[k]);
}
