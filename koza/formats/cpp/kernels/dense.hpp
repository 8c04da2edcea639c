// The portable kernel for networks. It computes in double.

// Weights come in panels of 16 units: weights[unit / 16][input][unit % 16].
inline constexpr std::size_t panel = 16;
constexpr std::size_t padded(std::size_t n) { return (n + panel - 1) / panel * panel; }

template <class Layer>
constexpr std::size_t weight_index(std::size_t unit, std::size_t input) {
  return (unit / panel * Layer::n_in + input) * panel + unit % panel;
}

template <class... Each>
struct Layers {};

// `in` and `out` change places from layer to layer. Returns the one that holds the result.
template <class Layer, class... Rest>
const double* through(Layers<Layer, Rest...>, double* in, double* out) {
  constexpr std::size_t tile = Layer::n_out > panel / 2 ? panel : panel / 2;
  for (std::size_t unit = 0; unit < Layer::n_out; unit += tile) {
    double sums[tile];
    KOZA_UNROLL
    for (std::size_t k = 0; k < tile; ++k) sums[k] = Layer::bias[unit + k];
    for (std::size_t i = 0; i < Layer::n_in; ++i) {
      const auto* weights = Layer::weights + weight_index<Layer>(unit, i);
      KOZA_UNROLL
      for (std::size_t k = 0; k < tile; ++k) sums[k] += in[i] * static_cast<double>(weights[k]);
    }
    KOZA_UNROLL
    for (std::size_t k = 0; k < tile; ++k) out[unit + k] = sums[k];
  }
  activate_all<Layer::activation, Layer::n_out>(out, Layer::alpha);
  if constexpr (sizeof...(Rest) > 0) return through(Layers<Rest...>{}, out, in);
  return out;
}

template <class Network>
void dense(const float* x, double* y, std::size_t n_events) {
  double values[2][padded(Network::widest)];
  for (std::size_t e = 0; e < n_events; ++e, x += n_inputs, y += n_outputs) {
    if (!has_score<Network>(x)) {
      give_no_score(y);
      continue;
    }
    for (std::size_t i = 0; i < n_inputs; ++i) {
      double value = static_cast<double>(x[i]);
      if constexpr (Network::has_fill) {
        if (is_missing<Network>(key_of(x[i]), i)) value = Network::fill[i];
      }
      values[0][i] = (value - Network::shift[i]) * Network::scale[i];
    }
    std::copy_n(through(typename Network::Chain{}, values[0], values[1]), n_outputs, y);
  }
}
