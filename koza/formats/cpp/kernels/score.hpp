// The source has no score for an event with NaN in an input that does not take it.
template <class Model, class Number>
bool has_score(const Number* x) {
  bool is_refused = false;
  for (std::size_t i = 0; i < Model::n_inputs; ++i) {
    if constexpr (Model::takes_some_nan) {
      is_refused |= has_nan_bits(x[i]) & !Model::takes_nan[i];
    } else {
      is_refused |= has_nan_bits(x[i]);
    }
  }
  return !is_refused;
}

// Whether any of many values is NaN. The first loop's length lets the compiler use vectors.
template <class Number>
inline bool has_any_nan(const Number* x, std::size_t n) {
  int found = 0;
  for (; n >= 8; n -= 8, x += 8) {
    for (std::size_t i = 0; i < 8; ++i) found |= has_nan_bits(x[i]);
  }
  for (std::size_t i = 0; i < n; ++i) found |= has_nan_bits(x[i]);
  return found;
}

template <class Model, class Number>
inline void refuse_nan(const Number* x, double* y, std::size_t n_events) {
  if (!Model::refuses_nan || !has_any_nan(x, n_events * Model::n_inputs)) return;
  for (std::size_t e = 0; e < n_events; ++e) {
    if (has_score<Model>(x + e * Model::n_inputs)) continue;
    for (std::size_t k = 0; k < Model::n_outputs; ++k) set_nan(y[e * Model::n_outputs + k]);
  }
}

// Where NaN lies outside the range of float, only the events that come here can have any.
template <class Model, class Number>
void compute_in_double(const Number* x, double* y, std::size_t n_events) {
  constexpr std::size_t block = Model::block_size, n_in = Model::n_inputs, n_out = Model::n_outputs;
  if (n_events == 1) {
    Model::template compute<1>(x, y, 1);  // whose room is on the stack
  } else {
    for (std::size_t e = 0; e < n_events; e += block) {
      Model::template compute<block>(x + e * n_in, y + e * n_out, n_events - e);
    }
  }
  if constexpr (Model::is_nan_out_of_range) refuse_nan<Model>(x, y, n_events);
}

// The events are in the type that the source computes on, and all missing values are NaN.
template <class Model, class Number, class Count>
inline void compute(const Number* x, double* y, Count n_events) {
{% if "dense32" in kernels %}
  if constexpr (Model::runs_in_float) {
    KOZA_RETURN_VECTOR_KERNEL(avx512, compute_in_float<Model>(x, y, n_events))
  }
{% endif %}
  compute_in_double<Model>(x, y, n_events);
}

// Rounds the events if the source does, and puts NaN for the number that stands for missing values.
template <class Model, class Given, class Number>
void prepare(const Given* x, Number* rows, std::size_t n_events) {
  for (std::size_t e = 0; e < n_events; ++e, x += Model::n_inputs, rows += Model::n_inputs) {
    for (std::size_t i = 0; i < Model::n_inputs; ++i) {
      if constexpr (std::is_same_v<Given, Number>) {
        std::memcpy(rows + i, x + i, sizeof(Number));
      } else {
        rows[i] = as_float(x[i]);
      }
      if constexpr (Model::has_sentinel) {
        const Key key = key_of(as_float(rows[i]));
        const bool is_missing = (key >= Model::sentinel[i]) & (key <= Model::sentinel_end[i]);
        // These bits make NaN of any number.
        using Bits = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;
        const Bits bits = bits_as<Bits>(rows[i]) | (Bits{0} - is_missing);
        std::memcpy(rows + i, &bits, sizeof bits);
      }
    }
  }
}

template <class Model, class Given, class Count>
void score(const Given* x, double* y, Count n_events) {
  using Number = std::conditional_t<Model::takes_doubles, Given, float>;
  constexpr std::size_t width = Model::n_inputs;
  if constexpr (std::is_same_v<Given, Number> && !Model::has_sentinel) {
    compute<Model>(x, y, n_events);
  } else {
    // Some hundred inputs would leave too few events for the kernels that take blocks.
    constexpr std::size_t many = std::max<std::size_t>(
        events_at_a_time<Model>(width * sizeof(Number)), width <= 4096 ? 48 : 1);
    constexpr std::size_t block = std::is_same_v<Count, One> ? 1 : many;
    Scratch<Numbers<Number, block * width, Use::rows>, Model::nesting> rows;
    for (std::size_t e = 0; e < n_events; e += block) {
      const std::size_t count = std::min<std::size_t>(block, n_events - e);
      prepare<Model>(x + e * width, rows->values, count);
      compute<Model>(rows->values, y + e * Model::n_outputs, count);
    }
  }
  if constexpr (!Model::is_nan_out_of_range) refuse_nan<Model>(x, y, n_events);
}
