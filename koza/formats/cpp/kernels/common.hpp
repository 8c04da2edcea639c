// Inputs are compared as integers, so that neither -ffast-math nor a processor that flushes
// subnormal numbers to zero can send an event down another branch.
using Key = std::int32_t;
inline constexpr Key infinity_key = 0x7f800000;

// Keys have the order of their floats. Those of NaN lie beyond the two infinities.
inline Key key_of(const float& x) {
  Key bits;
  std::memcpy(&bits, &x, sizeof bits);
  const Key sign = bits >> 31;  // a branch on it would often be guessed wrong
  return ((bits & 0x7fffffff) ^ sign) - sign;
}

inline bool is_nan(Key key) { return key > infinity_key || key < -infinity_key; }

template <class Model>
bool is_missing(Key key, std::size_t input) {
  if constexpr (Model::has_sentinel) {
    if (key >= Model::sentinel[input] && key <= Model::sentinel_end[input]) return true;
  }
  return is_nan(key);
}

// The source has no score for an event with NaN in an input that does not take it.
template <class Model>
bool has_score(const float* x) {
  bool is_refused = false;
  if constexpr (Model::refuses_nan) {
    for (std::size_t i = 0; i < n_inputs; ++i) {
      is_refused |= is_nan(key_of(x[i])) & !Model::takes_nan[i];
    }
  }
  return !is_refused;
}

inline constexpr std::uint64_t nan_bits = 0x7ff8000000000000;

inline void give_no_score(double* y) {
  for (std::size_t k = 0; k < n_outputs; ++k) std::memcpy(y + k, &nan_bits, sizeof nan_bits);
}

enum class Activation {
  linear,
  relu,
  leaky_relu,
  elu,
  selu,
  gelu,
  swish,
  softplus,
  softsign,
  sigmoid,
  hard_sigmoid,
  tanh,
  gauss,
  exp,
  softmax
};

inline constexpr double selu_alpha = 1.6732632423543772, selu_scale = 1.0507009873554805;

template <Activation f>
double activate(double z, [[maybe_unused]] double alpha) {
  using A = Activation;
  if constexpr (f == A::linear) return z;
  if constexpr (f == A::relu) return std::max(z, 0.0);
  if constexpr (f == A::leaky_relu) return z > 0 ? z : alpha * z;
  if constexpr (f == A::elu) return z > 0 ? z : alpha * std::expm1(z);
  if constexpr (f == A::selu) return selu_scale * activate<A::elu>(z, selu_alpha);
  if constexpr (f == A::gelu) return z * 0.5 * std::erfc(z * -0.7071067811865476);
  if constexpr (f == A::swish) return z * activate<A::sigmoid>(alpha * z, 1);
  if constexpr (f == A::softplus) return std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z)));
  if constexpr (f == A::softsign) return z / (1 + std::abs(z));
  if constexpr (f == A::sigmoid) return 1 / (1 + std::exp(-z));
  if constexpr (f == A::hard_sigmoid) return std::clamp(0.2 * z + 0.5, 0.0, 1.0);
  if constexpr (f == A::tanh) return std::tanh(z);
  if constexpr (f == A::gauss) return std::exp(-z * z);
  if constexpr (f == A::exp) return std::exp(z);
}

template <Activation f, std::size_t n>
void activate_all(double* z, [[maybe_unused]] double alpha = 1) {
  if constexpr (f == Activation::softmax) {
    const double largest = *std::max_element(z, z + n);
    double sum = 0;
    for (std::size_t k = 0; k < n; ++k) sum += z[k] = std::exp(z[k] - largest);
    for (std::size_t k = 0; k < n; ++k) z[k] /= sum;
  } else {
    for (std::size_t k = 0; k < n; ++k) z[k] = activate<f>(z[k], alpha);
  }
}
