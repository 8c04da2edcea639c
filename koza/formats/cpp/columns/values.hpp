// A value is a number, or a list of values.

struct Half {  // numpy's float16
  double value;
};

// A constant of an expression, which takes the type of the column that it meets.
template <class Number>
struct Plain {
  Number value;
};

template <class Value>
struct List {
  std::vector<Value> items;
  const char* column;  // which gave the list its length
};

// The caller's own vector of numbers.
template <class Vector>
struct View {
  const Vector& items;
  const char* column;
};

template <class Value>
inline constexpr int depth = 0;
template <class Vector>
inline constexpr int depth<View<Vector>> = 1;
template <class Value>
inline constexpr int depth<List<Value>> = 1 + depth<Value>;

[[noreturn]] inline void refuse(const std::string& cause) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  throw std::invalid_argument("{{ namespace }}::score: " + cause);
#else
  std::fprintf(stderr, "{{ namespace }}::score: %s\n", cause.c_str());
  std::abort();
#endif
}

template <class Number>
constexpr auto bare(Number x) {
  if constexpr (std::is_class_v<Number>) {
    return x.value;
  } else {
    return x;
  }
}

template <class Number>
double real(Number x) {
  if constexpr (std::is_same_v<Number, float>) return as_double(x);
  return static_cast<double>(bare(x));
}

template <class Number>
inline constexpr bool is_whole = std::is_integral_v<decltype(bare(Number{}))>;

template <class Number>
constexpr bool is_negative([[maybe_unused]] Number x) {
  if constexpr (std::is_signed_v<decltype(bare(x))>) return bare(x) < 0;
  return false;
}

template <class Vector>
using Stored =
    typename std::iterator_traits<decltype(std::begin(std::declval<const Vector&>()))>::value_type;

template <class Given>
auto copied(const Given& given, [[maybe_unused]] const char* column) {
  if constexpr (std::is_arithmetic_v<Given>) {
    return std::conditional_t<std::is_same_v<Given, long double>, double, Given>(given);
  } else {
    List<decltype(copied(std::declval<Stored<Given>&>(), column))> list{ {}, column};
    for (const auto& item : given) list.items.push_back(copied<Stored<Given>>(item, column));
    return list;
  }
}

// Makes a value of an argument of `score`. Only lists of lists are copied.
template <class Given>
auto value_of(const Given& given, const char* column) {
  static_assert(!std::is_convertible_v<Given, std::string>, "a column must hold numbers");
  if constexpr (depth<decltype(copied(given, column))> == 1) {
    return View<Given>{given, column};
  } else {
    return copied(given, column);
  }
}

// A number of the event stands for each of its objects.
template <class Number>
Number item(const Number& x, std::size_t) {
  return x;
}

template <class Value>
std::conditional_t<depth<Value> == 0, Value, const Value&> item(const List<Value>& list,
                                                                std::size_t i) {
  return list.items[i];
}

template <class Vector>
auto item(const View<Vector>& view, std::size_t i) {
  return copied<Stored<Vector>>(view.items[i], view.column);
}

template <class Value>
using Item = std::decay_t<decltype(item(std::declval<Value>(), 0))>;

// The length that several lists must share.
struct Length {
  std::size_t count = 0;
  const char* column = nullptr;

  template <class Value>
  bool meet([[maybe_unused]] const Value& value) {
    if constexpr (depth<Value> > 0) {
      if (!column) *this = {std::size(value.items), value.column};
      if (std::size(value.items) != count) refuse_other(std::size(value.items), value.column);
    }
    return true;
  }

  [[noreturn]] void refuse_other(std::size_t other_count, const std::string& other) const {
    refuse("'" + (column + ("' and '" + other)) + "' are of different collections: an event has " +
           std::to_string(count) + " of one and " + std::to_string(other_count) + " of the other");
  }
};
