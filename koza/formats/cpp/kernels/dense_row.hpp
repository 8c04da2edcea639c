// This kernel takes one row through a dense layer, in float or in double, with a unit in each lane.
// It writes whole vectors, and so may write beyond the last unit.

// A wide layer waits for its weights, so it skips those of the zeros that a ReLU leaves.
template <class Layer, class Number>
inline constexpr bool skips_zeros =
    Layer::n_out >= (sizeof(Number) == 4 ? 128 : 32) && Layer::n_in <= 16384;

// A narrow layer would wait for one long chain of additions, so it sums odd and even inputs apart.
template <class Layer, class Number>
inline constexpr std::size_t n_chains =
    Layer::n_out * sizeof(Number) <= 2 * byte_lanes && Layer::n_in >= 4 ? 2 : 1;

template <class Layer, std::size_t n_vectors, class Number, class Weight, class Input>
KOZA_INLINE void units_of_row(const Number* bias, const Weight* weights, const Input* in,
                              const std::uint16_t* nonzero, std::size_t n_terms, Number* out) {
  using Vector = decltype(splat(Number{}));
  constexpr std::size_t chains = n_chains<Layer, Number>, width = byte_lanes / sizeof(Number);
  Vector sums[chains][n_vectors] = {};
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) sums[0][v] = load<Vector>(bias + v * width);
  for (std::size_t term = 0; term < n_terms; term += chains) {
    KOZA_UNROLL
    for (std::size_t c = 0; c < chains; ++c) {
      if (term + c == n_terms) break;
      const std::size_t i = skips_zeros<Layer, Number> ? nonzero[term] : term + c;
      KOZA_UNROLL
      for (std::size_t v = 0; v < n_vectors; ++v) {
        const Weight* weight = weights + weight_index<Layer>(v * width, i);
        if constexpr (std::is_same_v<Weight, Number>) {
          sums[c][v] = multiply_add(splat(Number{in[i]}), load<Vector>(weight), sums[c][v]);
        } else {
          sums[c][v] = multiply_add(splat(Number{in[i]}), load_widened(weight), sums[c][v]);
        }
      }
    }
  }
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) {
    store(out + v * width, chains == 1 ? sums[0][v] : sums[0][v] + sums[chains - 1][v]);
  }
}

template <class Layer, class Number, class Weight, class Input>
KOZA_INLINE void dense_row(const Number* bias, const Weight* weights, const Input* in,
                           Number* out) {
  constexpr bool skips = skips_zeros<Layer, Number>;
  std::uint16_t nonzero[skips ? Layer::n_in : 1] = {};
  std::size_t n_terms = skips ? 0 : Layer::n_in;
  if constexpr (skips) {
    for (std::size_t i = 0; i < Layer::n_in; ++i) {
      nonzero[n_terms] = static_cast<std::uint16_t>(i);
      n_terms += size_key(in[i]) != 0;
    }
  }
  // Each tile is a whole number of panels, or else the only one.
  constexpr std::size_t width = byte_lanes / sizeof(Number);
  constexpr std::size_t n_vectors = (Layer::n_out + width - 1) / width;
  constexpr std::size_t most = n_accumulators / n_chains<Layer, Number>;
  constexpr std::size_t tile = n_vectors <= most ? n_vectors : most - most % (panel / width);
  constexpr std::size_t rest = n_vectors % tile, whole = (n_vectors - rest) * width;
  for (std::size_t unit = 0; unit != whole; unit += tile * width) {
    units_of_row<Layer, tile>(bias + unit, weights + unit * Layer::n_in, in, nonzero, n_terms,
                              out + unit);
  }
  if constexpr (rest > 0) {
    units_of_row<Layer, rest>(bias + whole, weights + whole * Layer::n_in, in, nonzero, n_terms,
                              out + whole);
  }
}

template <class Layer, class Weight, class Input>
KOZA_TARGET void dense64(const double* bias, const Weight* weights, const Input* in, double* out,
                         Index n_rows) {
  for (Index row = 0; row < n_rows; ++row, in += Layer::n_in, out += Layer::n_out) {
    dense_row<Layer>(bias, weights, in, out);
  }
}
