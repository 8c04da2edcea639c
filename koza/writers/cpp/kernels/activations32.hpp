// The activations for vectors of float, each to about the last bit.

KOZA_INLINE Floats larger(Floats a, Floats b) { return a > b ? a : b; }
KOZA_INLINE Floats clamped(Floats z, float low, float high) {
  z = larger(z, splat(low));
  return z < splat(high) ? z : splat(high);
}
KOZA_INLINE Floats magnitude(Floats z) { return as<Floats>(as<Ints>(z) & 0x7fffffff); }

// The highest power's coefficient comes first.
template <std::size_t n>
KOZA_INLINE Floats polynomial(Floats x, const float (&coefficients)[n]) {
  Floats sum = splat(coefficients[0]);
  KOZA_UNROLL
  for (std::size_t i = 1; i < n; ++i) sum = multiply_add(sum, x, splat(coefficients[i]));
  return sum;
}

// exp(z) + addend, without cancellation where that is -1. It is flat beyond |z| = 60.
KOZA_INLINE Floats exp_plus(Floats z, float addend) {
  z = clamped(z, -60, 60);
  // z = n ln 2 + r, with ln 2 in two parts; the first has so few bits that its product is exact.
  const Ints exponent = __builtin_convertvector(multiply_add(z, splat(1.44269504f), splat(127.5f)), Ints);
  const Floats n = __builtin_convertvector(exponent - 127, Floats);
  const Floats r = multiply_add(n, splat(2.12194440e-4f), multiply_add(n, splat(-0.693359375f), z));
  const Floats power = as<Floats>(exponent << 23);
  const Floats series = polynomial(r, {1.f / 5040, 1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1.f});
  return multiply_add(power * r, series, power + addend);
}

// log(1 + u) = 2 atanh(u / (2 + u)), for u from 0 to 1.
KOZA_INLINE Floats log_one_plus(Floats u) {
  const Floats s = u / (u + 2);
  return s * polynomial(s * s, {2.f / 13, 2.f / 11, 2.f / 9, 2.f / 7, 2.f / 5, 2.f / 3, 2.f});
}

// The normal distribution's share beyond |z|. The polynomial is a least-squares fit.
KOZA_INLINE Floats normal_tail(Floats z) {
  const Floats t = 1 / multiply_add(magnitude(z), splat(0.275f), splat(1));
  return exp_plus(z * z * -0.5f, 0) * t * polynomial(t, {0.0419971831f, -0.241331786f, 0.476187617f, -0.347575724f, 0.314161897f, 0.0235124975f, 0.124563649f, 0.108484671f});
}

template <Activation f>
KOZA_INLINE Floats activate32(Floats z, [[maybe_unused]] float alpha) {
  using A = Activation;
  if constexpr (f == A::linear) return z;
  if constexpr (f == A::relu) return larger(z, Floats{});
  if constexpr (f == A::leaky_relu) return z > 0 ? z : alpha * z;
  if constexpr (f == A::elu) return z > 0 ? z : alpha * exp_plus(z, -1);
  if constexpr (f == A::selu) return static_cast<float>(selu_scale) * activate32<A::elu>(z, static_cast<float>(selu_alpha));
  if constexpr (f == A::gelu) return multiply_add(-magnitude(z), normal_tail(z), larger(z, Floats{}));
  if constexpr (f == A::swish) return z / exp_plus(-alpha * z, 1);
  if constexpr (f == A::softplus) return larger(z, Floats{}) + log_one_plus(exp_plus(-magnitude(z), 0));
  if constexpr (f == A::softsign) return z / (1 + magnitude(z));
  if constexpr (f == A::sigmoid) return 1 / exp_plus(-z, 1);
  if constexpr (f == A::hard_sigmoid) return clamped(multiply_add(z, splat(0.2f), splat(0.5f)), 0, 1);
  if constexpr (f == A::gauss) return exp_plus(-z * z, 0);
  if constexpr (f == A::tanh) {
    const Floats rise = exp_plus(2 * z, -1);
    return rise / (rise + 2);
  }
}
