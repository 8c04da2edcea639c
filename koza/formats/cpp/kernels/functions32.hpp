// These are the functions for vectors of finite floats, each right to about the last bit.

KOZA_INLINE Floats clamped(Floats z, float low, float high) {
  return smaller(larger(z, splat(low)), splat(high));
}
KOZA_INLINE Floats magnitude(Floats z) { return as<Floats>(as<Ints>(z) & 0x7fffffff); }

// The highest power's coefficient comes first. Taking them in pairs shortens the chain of results.
template <std::size_t n>
KOZA_INLINE Floats polynomial(Floats x, const float (&coefficients)[n]) {
  static_assert(n % 2 == 0);
  Floats sum = {};
  KOZA_UNROLL
  for (std::size_t i = 0; i < n; i += 2) {
    const Floats pair = multiply_add(x, splat(coefficients[i]), splat(coefficients[i + 1]));
    sum = i == 0 ? pair : multiply_add(sum, x * x, pair);
  }
  return sum;
}

// exp(factor z) + addend, without cancellation where that is -1. It stops near 2^-90 and 2^90.
KOZA_INLINE Floats exp_plus(float factor, Floats z, float addend) {
  const Floats exponent = z * (factor * 1.44269504f);
  const Floats whole = rounded(exponent), rest = exponent - whole;
  // Added to 2^23, a whole number stands in the lowest bits; from there it goes to the exponent's.
  constexpr float bias = 0x1p23f + 127;
  const Floats power = as<Floats>(as<Bits>(clamped(whole + bias, bias - 90, bias + 90)) << 23);
  // A least-squares fit of (2^rest - 1) / rest.
  const Floats slope = polynomial(rest, {0.00015461455f, 0.00133908773f, 0.00961805694f,
                                         0.0555035695f, 0.240226507f, 0.693147182f});
  return multiply_add(power * rest, slope, power + addend);
}

// log(1 + u) = 2 atanh(u / (2 + u)), for u from 0 to 1.
KOZA_INLINE Floats log_one_plus(Floats u) {
  const Floats s = u / (u + 2);
  return s *
         polynomial(s * s, {2.f / 15, 2.f / 13, 2.f / 11, 2.f / 9, 2.f / 7, 2.f / 5, 2.f / 3, 2.f});
}

// The normal distribution's share beyond |z|. The polynomial is a least-squares fit.
KOZA_INLINE Floats normal_tail(Floats z) {
  const Floats t = 1 / multiply_add(magnitude(z), splat(0.275f), splat(1.f));
  return exp_plus(-0.5f, z * z, 0) * t *
         polynomial(t, {0.0419971831f, -0.241331786f, 0.476187617f, -0.347575724f, 0.314161897f,
                        0.0235124975f, 0.124563649f, 0.108484671f});
}

KOZA_INLINE Floats opaque(Floats x) {
#if defined(__aarch64__)
  __asm__("" : "+w"(x));
#else
  __asm__("" : "+v"(x));
#endif
  return x;
}
using detail::opaque;

// A long sum in float would lose digits, most of all where many terms are alike.
struct Sum {
  Doubles low = {}, high = {};

  KOZA_INLINE void add(Floats x) {
    float terms[lanes];
    store(terms, x);
    low += load_widened(terms);
    high += load_widened(terms + lanes / 2);
  }

  KOZA_INLINE Floats rounded() const {
    typedef float Half __attribute__((vector_size(byte_lanes / 2)));
    const Half halves[] = {__builtin_convertvector(low, Half), __builtin_convertvector(high, Half)};
    return load<Floats>(halves);
  }
};

KOZA_INLINE Floats add(Floats x, Floats y) { return x + y; }
KOZA_INLINE Floats subtract(Floats x, Floats y) { return x - y; }
KOZA_INLINE Floats multiply(Floats x, Floats y) { return x * y; }
KOZA_INLINE Floats divide(Floats x, Floats y) { return x / y; }
KOZA_INLINE Floats negative(Floats x) { return -x; }
KOZA_INLINE Floats abs(Floats x) { return magnitude(x); }
KOZA_INLINE Floats square(Floats x) { return x * x; }
KOZA_INLINE Floats minimum(Floats x, Floats y) { return smaller(x, y); }
KOZA_INLINE Floats maximum(Floats x, Floats y) { return larger(x, y); }
KOZA_INLINE Floats float32(Floats x) { return x; }
KOZA_INLINE Floats where(Floats x, Floats y, Floats z) { return x != 0 ? y : z; }

// As integers, this leaves the units that multiply to the products.
KOZA_INLINE Floats relu(Floats z) { return as<Floats>(as<Ints>(z) > 0 ? as<Ints>(z) : 0); }
KOZA_INLINE Floats leaky_relu(Floats z, Floats alpha) { return z > 0 ? z : alpha * z; }
KOZA_INLINE Floats elu(Floats z, Floats alpha) { return z > 0 ? z : alpha * exp_plus(1, z, -1); }
KOZA_INLINE Floats selu(Floats z) { return 1.05070099f * elu(z, splat(1.67326324f)); }
KOZA_INLINE Floats gelu(Floats z) { return multiply_add(-magnitude(z), normal_tail(z), relu(z)); }
KOZA_INLINE Floats swish(Floats z, Floats alpha) { return z / exp_plus(-1, alpha * z, 1); }
KOZA_INLINE Floats softsign(Floats z) { return z / (1 + magnitude(z)); }
KOZA_INLINE Floats sigmoid(Floats z) { return 1 / exp_plus(-1, z, 1); }
KOZA_INLINE Floats exp(Floats z) { return exp_plus(1, z, 0); }  // only of a softmax, where z <= 0
KOZA_INLINE Floats gauss(Floats z) { return exp_plus(-1, z * z, 0); }
KOZA_INLINE Floats softplus(Floats z) {
  return relu(z) + log_one_plus(exp_plus(-1, magnitude(z), 0));
}
KOZA_INLINE Floats hard_sigmoid(Floats z) {
  return clamped(multiply_add(z, splat(0.2f), splat(0.5f)), 0, 1);
}
KOZA_INLINE Floats tanh(Floats z) {
  const Floats rise = exp_plus(2, z, -1);
  return rise / (rise + 2);
}
