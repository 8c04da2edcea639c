// Without vector types, dense layers are computed by this plain loop, in double.

// Kernels depend only on a layer's shape, so that a deep network compiles few of them.
template <std::size_t inputs, std::size_t outputs>
struct LayerShape {
  static constexpr std::size_t n_in = inputs, n_out = outputs;
};

// The vector kernels of all widths share this room for the last events of a batch.
template <class Number, std::size_t n_in, std::size_t n_out>
struct ShortBlock {
  Number events[48 * n_in];
  double scores[48 * n_out];
};

// Weights come in panels of 16 units: weights[unit / 16][input][unit % 16].
inline constexpr std::size_t panel = 16;

template <class Layer>
constexpr std::size_t weight_index(std::size_t unit, std::size_t input) {
  return (unit / panel * Layer::n_in + input) * panel + unit % panel;
}

template <class Layer, class Weight, class Number>
void dense_rows(const double* bias, const Weight* weights, const Number* in, double* out,
                Index n_rows) {
  constexpr std::size_t tile = Layer::n_out > panel / 2 ? panel : panel / 2;
  for (Index row = 0; row < n_rows; ++row, in += Layer::n_in, out += Layer::n_out) {
    for (std::size_t unit = 0; unit < Layer::n_out; unit += tile) {
      double sums[tile];
      KOZA_UNROLL
      for (std::size_t k = 0; k < tile; ++k) sums[k] = bias[unit + k];
      for (std::size_t i = 0; i < Layer::n_in; ++i) {
        const Weight* taken = weights + weight_index<Layer>(unit, i);
        const double x = static_cast<double>(in[i]);
        KOZA_UNROLL
        for (std::size_t k = 0; k < tile; ++k) sums[k] += x * static_cast<double>(taken[k]);
      }
      double results[tile];
      KOZA_UNROLL
      for (std::size_t k = 0; k < tile; ++k) results[k] = sums[k];
      if (unit + tile <= Layer::n_out) {
        std::copy_n(results, tile, out + unit);
      } else {
        std::copy_n(results, Layer::n_out % tile, out + unit);
      }
    }
  }
}
