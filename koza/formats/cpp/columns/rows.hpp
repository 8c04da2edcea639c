template <class Number>
{% if fold_by %}
KOZA_NOINLINE void score_rows(const Number* x, const std::uint64_t* numbers, double* y,
                              std::size_t n) {
  score_folds(x, numbers, y, n);
}
{% else %}
KOZA_NOINLINE void score_rows(const Number* x, const std::uint64_t*, double* y, std::size_t n) {
  n == 1 ? score<{{ folds[0] }}>(x, y, One{}) : score<{{ folds[0] }}>(x, y, n);
}
{% endif %}

// ROOT's interpreter optimises little, and compiles a template only where it is used.
#if defined(__CLING__) && !defined(__ROOTCLING__)
#pragma cling optimize(2)
{% for type in ["float", "double"][: 1 + score.takes_doubles] %}
template void score_rows(const {{ type }}*, const std::uint64_t*, double*, std::size_t);
{% endfor %}
#endif

// The objects' scores come in the kind of vector that a column came in, such as ROOT's RVec.
template <class... Columns>
struct VectorLike {
  using type = std::vector<double>;
};

template <class Column, class = void>
struct Rebound : VectorLike<> {};

template <template <class> class Vector, class Item>
struct Rebound<Vector<Item>, decltype(Vector<double>().resize(0))> {
  using type = Vector<double>;
};

template <class First, class... Rest>
struct VectorLike<First, Rest...>
    : std::conditional_t<std::is_same_v<typename Rebound<First>::type, std::vector<double>>,
                         VectorLike<Rest...>, Rebound<First>> {};

template <class Number>
std::uint64_t event_number(Number x) {
  if constexpr (is_whole<Number>) {
    if (is_negative(x)) refuse(std::to_string(x) + " is no event number");
  } else {
    const double first_rounded = std::ldexp(1.0, std::numeric_limits<Number>::digits);
    if (size_key(real(x)) >= key_of(first_rounded) || x < 0 || x != std::floor(x)) {
      refuse(std::to_string(x) + " is no exact event number; store event numbers as integers");
    }
  }
  return static_cast<std::uint64_t>(x);
}

template <class Number>
inline constexpr bool needs_double =
    !std::is_same_v<Number, Half> && sizeof(Number) > (is_whole<Number> ? 2 : 4);

template <class Input, class Number>
Input as_input(Number x) {
  if constexpr (std::is_same_v<Input, double>) return real(x);
  if constexpr (is_whole<Number> || std::is_same_v<Number, float>) {
    return static_cast<Input>(bare(x));
  }
  return as_float(real(x));
}

template <class Input, class Value>
bool fill_input(Input* x, std::size_t n, const Value& value) {
  for (std::size_t i = 0; i < n; ++i) x[i * n_inputs] = as_input<Input>(item(value, i));
  return true;
}

// Scores the event, or each of its objects if a value is a list.
template <class Vector, class Fold, class... Values>
auto score_values(const Fold& fold, const Values&... values) {
  constexpr int deepest = std::max({depth<Fold>, depth<Values>...});
  static_assert(deepest < 2, "a variable has a list for each object; choose from it with an index");
  constexpr bool takes_doubles = {{ score.takes_doubles | lower }};
  using Input =
      std::conditional_t<takes_doubles && std::max({needs_double<Item<Values>>...}), double, float>;
  if constexpr (deepest == 0) {
    const Input x[] = {as_input<Input>(values)...};
    const std::uint64_t number = event_number(fold);
{% if model.n_outputs == 1 %}
    double y;
    score_rows(x, &number, &y, 1);
{% else %}
    std::vector<double> y(n_outputs);
    score_rows(x, &number, y.data(), 1);
{% endif %}
    return y;
  } else {
    Length length;
    // Unlike a fold expression, a list may be of any length.
    [[maybe_unused]] const bool met[] = {length.meet(values)..., length.meet(fold)};
    const std::size_t n = length.count;
    std::vector<Input> x(std::max<std::size_t>(n, 1) * n_inputs);
    Input* next = x.data();
    [[maybe_unused]] const bool filled[] = {fill_input(next++, n, values)...};
    std::vector<std::uint64_t> numbers;
{% if fold_by %}
    for (std::size_t i = 0; i < n; ++i) numbers.push_back(event_number(item(fold, i)));
{% endif %}
    Vector y;
    y.resize(n * n_outputs);
    if (n) score_rows(x.data(), numbers.data(), y.data(), n);
{% if model.n_outputs == 1 %}
    return y;
{% else %}
    // ROOT can write no RVec of RVecs to a tree.
    std::vector<std::vector<double>> by_output(n_outputs, std::vector<double>(n));
    for (std::size_t i = 0; i < y.size(); ++i) by_output[i % n_outputs][i / n_outputs] = y[i];
    return by_output;
{% endif %}
  }
}
