// By ROOT's rules, arithmetic is in double. By numpy's, it is in the columns' own types.
inline constexpr bool follows_root = {{ "true" if model.expression_rules == "root" else "false" }};

// Applies a function to each number. Lists must have the same lengths.
template <class Function, class... Values>
auto each(Function function, const Values&... values) {
  if constexpr (((depth<Values> == 0) && ...)) {
    return function(values...);
  } else {
    Length length;
    (length.meet(values), ...);
    List<decltype(each(function, item(values, 0)...))> result{ {}, length.column};
    result.items.reserve(length.count);
    for (std::size_t i = 0; i < length.count; ++i) {
      result.items.push_back(each(function, item(values, i)...));
    }
    return result;
  }
}

struct All {};  // the index in a[]

template <class Value, class Flags>
struct Element {
  Value value;
  Flags is_found;
};

template <class Value, class Flags>
Element<Value, Flags> found(const Value& value, const Flags& is_found) {
  return {value, is_found};
}

template <class Array>
auto element(const Array& array) {
  return found(array, true);
}

// Gives array[index][later]... What is not found is 0, or an empty list.
template <class Array, class First, class... Later>
auto element(const Array& array, [[maybe_unused]] const First& index,
             [[maybe_unused]] const Later&... later) {
  static_assert(depth<Array> > int{sizeof...(Later)}, "a column has an index too many");
  static_assert(depth<First> < 2, "lists of lists cannot be indices");
  static_assert(depth<First> == 0 || !std::is_same_v<Item<First>, bool>,
                "a list of bools cannot be an index");
  constexpr bool takes_all = std::is_same_v<First, All>;
  if constexpr (takes_all && (std::is_same_v<Later, All> && ...)) {
    return element(array);
  } else if constexpr (takes_all || depth<First> == 1) {
    static_assert(((depth<Later> == 0) && ...), "a list of indices cannot follow [] or another");
    Length length;
    takes_all ? length.meet(array) : length.meet(index);
    const auto at = [&](std::size_t i) {
      if constexpr (takes_all) {
        return element(item(array, i), later...);
      } else {
        return element(array, item(index, i), later...);
      }
    };
    Element<List<decltype(at(0).value)>, List<decltype(at(0).is_found)>> all;
    all.value.column = all.is_found.column = length.column;
    for (std::size_t i = 0; i < length.count; ++i) {
      const auto one = at(i);
      all.value.items.push_back(one.value);
      all.is_found.items.push_back(one.is_found);
    }
    return all;
  } else {
    const double place = real(index);
    const bool is_inside = comparable(place) && place > -1 && place < real(std::size(array.items));
    Item<Array> none{};
    if constexpr (depth<Array> > 1) none.column = array.column;
    const auto inner =
        element(is_inside ? item(array, static_cast<std::size_t>(place)) : none, later...);
    return found(inner.value, each([=](bool flag) { return is_inside && flag; }, inner.is_found));
  }
}

enum class Reduction { sum, count, max, min };

template <class Value>
constexpr bool holds_floats() {
  if constexpr (depth<Value> > 0) {
    return holds_floats<std::decay_t<decltype(item(std::declval<Value>(), 0))>>();
  } else {
    return std::is_same_v<Value, float>;
  }
}

// By numpy's rules floats stay floats, and a sum of them is rounded at each step.
template <Reduction kind, class Values, class Flags>
auto reduced(const Values& values, const Flags& are_taken) {
  constexpr bool in_float = !follows_root && kind != Reduction::count && holds_floats<Values>();
  double result = 0;
  bool is_first = true;
  const auto take = [&](auto value, auto is_taken) {
    if (size_key(real(is_taken)) == 0) return false;
    const double x = real(value);
    if (kind == Reduction::sum || kind == Reduction::count) {
      result = opaque(result + (kind == Reduction::sum ? x : 1));
      if (in_float) result = round_to_float(result);
    } else if (is_first || (comparable(x, result) &&
                            (kind == Reduction::max ? x > result : x < result))) {
      result = x;
    }
    is_first = false;
    return true;
  };
  each(take, values, are_taken);
  if constexpr (in_float) {
    return as_float(result);
  } else {
    return result;
  }
}
