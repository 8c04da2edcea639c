// Scores the events that `is_taken` picks. They are gathered, so that they still come in batches.
template <class Model, class Number, class Choice>
KOZA_NOINLINE void score_some(const Number* x, double* y, std::size_t n_events, Choice is_taken) {
  constexpr std::size_t n_in = Model::n_inputs, n_out = Model::n_outputs;
  constexpr std::size_t block =
      events_at_a_time<Model>(n_in * sizeof(Number) + n_out * sizeof(double));
  Scratch<Numbers<Number, block * n_in, Use::events>, Model::nesting> events;
  Scratch<Numbers<double, block * n_out + 1, Use::scores>, Model::nesting> scores;
  std::size_t places[block];
  for (std::size_t e = 0; e < n_events;) {
    std::size_t count = 0;
    for (; e < n_events && count < block; ++e) {
      places[count] = e;
      count += is_taken(e);
    }
    if (count == 0) break;
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(x + places[i] * n_in, n_in, events->values + i * n_in);
    }
    score<Model>(events->values, scores->values, count);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(scores->values + i * n_out, n_out, y + places[i] * n_out);
    }
  }
}

// Gives each event to the model whose place in the list `branch_of` names.
template <class... Models, class Number, class Choice>
void score_branches(const Number* x, double* y, std::size_t n_events, Choice branch_of) {
  std::size_t next = 0;
  if (n_events == 1) {
    const std::size_t branch = branch_of(0);
    ((next++ == branch ? score<Models>(x, y, One{}) : void()), ...);
  } else {
    ((score_some<Models>(x, y, n_events, [&](std::size_t e) { return branch_of(e) == next; }),
      ++next),
     ...);
  }
}

// An event whose number names no branch gets NaN.
template <class First, class... Rest, class Branch, class Number>
void choose_branch(const Branch* numbers, const Number* x, double* y, std::size_t n_events) {
  constexpr std::size_t none = 1 + sizeof...(Rest);
  for (std::size_t i = 0; i < n_events * First::n_outputs; ++i) set_nan(y[i]);
  score_branches<First, Rest...>(x, y, n_events, [&](std::size_t e) {
    const double number = as_double(numbers[e]);
    const bool is_inside = comparable(number) && number >= 0 && number < none;
    const std::size_t branch = is_inside ? static_cast<std::size_t>(number) : none;
    return static_cast<double>(branch) == number ? branch : none;
  });
}
