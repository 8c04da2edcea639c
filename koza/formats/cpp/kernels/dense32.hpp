// The vector kernel for networks computes in float. That is accurate enough within a range of
// inputs, which koza has worked out for each network; an event outside it is scored in double.
// Alone or in a block, an event meets the same operations in the same order.

// These come only at a network's end, and are computed in double.
constexpr bool is_link(Activation f) { return f == Activation::exp || f == Activation::softmax; }

template <class Layer>
KOZA_INLINE Floats activated(Floats z) {
  constexpr Activation f = is_link(Layer::activation) ? Activation::linear : Layer::activation;
  return activate32<f>(z, static_cast<float>(Layer::alpha));
}

template <class Network>
KOZA_INLINE void give_scores(const float* values, std::size_t stride, double* y) {
  for (std::size_t k = 0; k < n_outputs; ++k) y[k] = static_cast<double>(values[k * stride]);
  if constexpr (is_link(Network::last_activation)) {
    activate_all<Network::last_activation, n_outputs>(y);
  }
}

// A narrow layer would wait for one long chain of additions, so it sums odd and even inputs apart.
template <class Layer>
inline constexpr std::size_t n_chains = Layer::n_out <= 64 && Layer::n_in >= 4 ? 2 : 1;

// A wide layer waits for its weights, so it skips those of the zeros that a ReLU leaves.
template <class Layer>
inline constexpr bool skips_zeros = Layer::n_out >= 128;

// One event, with a unit in each lane.
template <class Layer, std::size_t n_vectors>
KOZA_INLINE void units_of_event(std::size_t unit, const float* in, const std::uint16_t* nonzero,
                                std::size_t n_terms, float* out) {
  constexpr std::size_t chains = n_chains<Layer>;
  Floats sums[chains][n_vectors] = {};
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) {
    sums[0][v] = load<Floats>(Layer::bias32 + unit + v * lanes);
  }
  const float* weights = Layer::weights32 + weight_index<Layer>(unit, 0);
  for (std::size_t term = 0; term < n_terms; term += chains) {
    KOZA_UNROLL
    for (std::size_t c = 0; c < chains; ++c) {
      if (term + c == n_terms) break;
      const std::size_t i = skips_zeros<Layer> ? nonzero[term] : term + c;
      KOZA_UNROLL
      for (std::size_t v = 0; v < n_vectors; ++v) {
        sums[c][v] = multiply_add(
            splat(in[i]), load<Floats>(weights + weight_index<Layer>(v * lanes, i)), sums[c][v]);
      }
    }
  }
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) {
    store(out + unit + v * lanes, chains == 1 ? sums[0][v] : sums[0][v] + sums[chains - 1][v]);
  }
}

template <class Layer, class... Rest>
KOZA_INLINE const float* event_through(Layers<Layer, Rest...>, float* in, float* out) {
  std::uint16_t nonzero[skips_zeros<Layer> ? Layer::n_in : 1] = {};
  std::size_t n_terms = skips_zeros<Layer> ? 0 : Layer::n_in;
  if constexpr (skips_zeros<Layer>) {
    for (std::size_t i = 0; i < Layer::n_in; ++i) {
      nonzero[n_terms] = static_cast<std::uint16_t>(i);
      n_terms += key_of(in[i]) != 0;
    }
  }
  constexpr std::size_t n_vectors = (Layer::n_out + lanes - 1) / lanes;
  constexpr std::size_t tile = n_accumulators / n_chains<Layer>;
  constexpr std::size_t rest = n_vectors % tile, whole = (n_vectors - rest) * lanes;
  for (std::size_t unit = 0; unit != whole; unit += tile * lanes) {
    units_of_event<Layer, tile>(unit, in, nonzero, n_terms, out);
  }
  if constexpr (rest > 0) units_of_event<Layer, rest>(whole, in, nonzero, n_terms, out);
  KOZA_UNROLL
  for (std::size_t k = 0; k < Layer::n_out; k += lanes) {
    store(out + k, activated<Layer>(load<Floats>(out + k)));
  }
  if constexpr (sizeof...(Rest) > 0) return event_through(Layers<Rest...>{}, out, in);
  return out;
}

template <class Network>
KOZA_TARGET void dense32_event(const float* x, double* y) {
  alignas(64) float values[2][padded(Network::widest)];
  for (std::size_t i = 0; i < n_inputs; i += lanes) {
    const Floats inputs =
        prepared<Network, false>(load_first(x + i, std::min(lanes, n_inputs - i)), i);
    store(values[0] + i, inputs);
    store(values[1] + i, offset_in_range<Network, false>(inputs, i));
  }
  float squares = 0;
  for (std::size_t i = 0; i < n_inputs; ++i) {
    squares = __builtin_fmaf(values[1][i], values[1][i], squares);
  }
  if (!is_in_range(squares)) return dense64<Network>(x, y, 1);
  give_scores<Network>(event_through(typename Network::Chain{}, values[0], values[1]), 1, y);
}

inline constexpr std::size_t block_vectors = 3, dense_block_size = block_vectors * lanes;

// A block of events, with an event in each lane: in[input][event] gives out[unit][event].
template <class Layer, std::size_t n_units>
KOZA_INLINE void units_of_block(std::size_t unit, const float* in, float* out) {
  constexpr std::size_t n_sums = n_units * block_vectors;
  const float* weights = Layer::weights32 + weight_index<Layer>(unit, 0);
  for (std::size_t chain = 0; chain < n_chains<Layer>; ++chain) {
    Floats sums[n_sums];
    KOZA_UNROLL
    for (std::size_t s = 0; s < n_sums; ++s) {
      sums[s] = splat(chain ? 0 : Layer::bias32[unit + s / block_vectors]);
    }
    for (std::size_t i = chain; i < Layer::n_in; i += n_chains<Layer>) {
      KOZA_UNROLL
      for (std::size_t s = 0; s < n_sums; ++s) {
        const Floats values = load<Floats>(in + i * dense_block_size + s % block_vectors * lanes);
        sums[s] = multiply_add(values, splat(weights[weight_index<Layer>(s / block_vectors, i)]),
                               sums[s]);
      }
    }
    KOZA_UNROLL
    for (std::size_t s = 0; s < n_sums; ++s) {
      float* result = out + unit * dense_block_size + s * lanes;
      store(result, chain ? load<Floats>(result) + sums[s] : sums[s]);
    }
  }
}

template <class Layer, class... Rest>
KOZA_TARGET const float* block_through(Layers<Layer, Rest...>, float* in, float* out) {
  constexpr std::size_t tile = n_accumulators / block_vectors;
  constexpr std::size_t rest = Layer::n_out % tile, whole = Layer::n_out - rest;
  for (std::size_t unit = 0; unit != whole; unit += tile) {
    units_of_block<Layer, tile>(unit, in, out);
  }
  if constexpr (rest > 0) units_of_block<Layer, rest>(whole, in, out);
  for (std::size_t k = 0; k < Layer::n_out * dense_block_size; k += lanes) {
    store(out + k, activated<Layer>(load<Floats>(out + k)));
  }
  if constexpr (sizeof...(Rest) > 0) return block_through(Layers<Rest...>{}, out, in);
  return out;
}

template <class Network>
KOZA_TARGET KOZA_NOINLINE void dense32_block(const float* x, double* y, std::size_t n_events) {
  constexpr std::size_t block = dense_block_size;
  alignas(64) float values[2][Network::widest * block], squares[block];
  for (std::size_t e = 0; e < block; ++e) {
    const float* event = x + std::min(e, n_events - 1) * n_inputs;
    KOZA_UNROLL
    for (std::size_t i = 0; i < n_inputs; ++i) values[0][i * block + e] = event[i];
  }
  for (std::size_t e = 0; e < block; e += lanes) {
    Floats sum = {};
    for (std::size_t i = 0; i < n_inputs; ++i) {
      const Floats inputs = prepared<Network, true>(load<Floats>(values[0] + i * block + e), i);
      store(values[0] + i * block + e, inputs);
      const Floats offset = offset_in_range<Network, true>(inputs, i);
      sum = multiply_add(offset, offset, sum);
    }
    store(squares + e, sum);
  }
  const float* results = block_through(typename Network::Chain{}, values[0], values[1]);
  for (std::size_t e = 0; e < n_events; ++e) {
    if (is_in_range(squares[e])) {
      give_scores<Network>(results + e, block, y + e * n_outputs);
    } else {
      dense64<Network>(x + e * n_inputs, y + e * n_outputs, 1);
    }
  }
}

template <class Network>
KOZA_TARGET void dense32(const float* x, double* y, std::size_t n_events) {
  std::size_t e = 0;
  if constexpr (Network::widest <= 1024) {  // a wider block would take too much of the stack
    while (n_events - e >= dense_block_size / 3) {
      const std::size_t count = std::min(dense_block_size, n_events - e);
      dense32_block<Network>(x + e * n_inputs, y + e * n_outputs, count);
      e += count;
    }
  }
  for (; e < n_events; ++e) dense32_event<Network>(x + e * n_inputs, y + e * n_outputs);
}
