// A value is a number, or a list of values.

struct Half {  // numpy's float16
  double value;
};

// A constant of an expression, which takes the type of the column that it meets.
template <class Number>
struct Plain {
  Number value;
};

template <class Item>
struct List {
  std::vector<Item> items;
  const char* column;  // which gave the list its length
};

template <class Value>
inline constexpr int depth = 0;
template <class Item>
inline constexpr int depth<List<Item>> = 1 + depth<Item>;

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

// Copies an argument of `score`.
template <class Given>
auto read(const Given& given, [[maybe_unused]] const char* column) {
  if constexpr (std::is_same_v<Given, long double>) {
    return static_cast<double>(given);
  } else if constexpr (std::is_arithmetic_v<Given>) {
    return given;
  } else {
    static_assert(!std::is_convertible_v<Given, std::string>, "a column must hold numbers");
    using Item = typename std::iterator_traits<decltype(std::begin(given))>::value_type;
    List<decltype(read(std::declval<Item&>(), column))> list{ {}, column};
    list.items.reserve(std::size(given));
    for (const auto& item : given) list.items.push_back(read<Item>(item, column));
    return list;
  }
}

// A number of the event stands for each of its objects.
template <class Number>
Number item(const Number& x, std::size_t) {
  return x;
}

template <class Item>
std::conditional_t<depth<Item> == 0, Item, const Item&> item(const List<Item>& list, std::size_t i) {
  return list.items[i];
}

// The length that several lists must share.
struct Length {
  std::size_t count = 0;
  const char* column = nullptr;

  template <class Value>
  bool meet([[maybe_unused]] const Value& value) {
    if constexpr (depth<Value> > 0) {
      if (!column) *this = {value.items.size(), value.column};
      if (value.items.size() != count) refuse_other(value.items.size(), value.column);
    }
    return true;
  }

  [[noreturn]] void refuse_other(std::size_t other_count, const std::string& other) const {
    refuse("'" + (column + ("' and '" + other)) + "' are of different collections: an event has " +
           std::to_string(count) + " of one and " + std::to_string(other_count) + " of the other");
  }
};
