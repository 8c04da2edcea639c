template <class Number>
inline constexpr bool is_plain = false;
template <class Number>
inline constexpr bool is_plain<Plain<Number>> = true;

// The bytes of a floating type that holds all numbers of this type.
template <class Number>
inline constexpr std::size_t real_size =
    std::is_same_v<Number, Half> ? 2 : sizeof(Number) * (is_whole<Number> ? 2 : 1);

template <std::size_t size>
using Real = std::conditional_t<size == 2, Half, std::conditional_t<size == 4, float, double>>;

template <class A, class B = A>
constexpr auto promoted() {
  if constexpr (follows_root) {
    return double{};
  } else if constexpr (is_plain<B> && !is_plain<A>) {
    return promoted<B, A>();
  } else if constexpr (is_plain<A>) {
    constexpr bool fits = !is_plain<B> && !std::is_same_v<B, bool> && is_whole<A> >= is_whole<B>;
    using Default = std::conditional_t<is_whole<A> && is_whole<B>, std::int64_t, double>;
    return std::conditional_t<fits, B, Default>{};
  } else if constexpr (!is_whole<A> || !is_whole<B>) {
    return Real<std::max(real_size<A>, real_size<B>)>{};
  } else if constexpr (std::is_same_v<A, bool> || std::is_same_v<B, bool>) {
    return std::conditional_t<std::is_same_v<A, bool>, B, A>{};
  } else if constexpr (std::is_signed_v<A> == std::is_signed_v<B>) {
    return std::conditional_t<(sizeof(A) > sizeof(B)), A, B>{};
  } else {
    constexpr auto size =
        std::max(sizeof(A) << std::is_unsigned_v<A>, sizeof(B) << std::is_unsigned_v<B>);
    using Wide = std::conditional_t<size == 8, std::int64_t, double>;
    using Narrow = std::conditional_t<size == 2, std::int16_t, std::int32_t>;
    return std::conditional_t<size <= 4, Narrow, Wide>{};
  }
}

template <class... Numbers>
using Promoted = decltype(promoted<Numbers...>());

// In arithmetic, true + true is 2.
template <class... Numbers>
using Counted = std::conditional_t<std::is_same_v<Promoted<Numbers...>, bool>, std::int64_t,
                                   Promoted<Numbers...>>;

// The key of an integer has its order, whatever its type.
template <class Number>
constexpr std::pair<bool, std::uint64_t> whole_key(Number x) {
  return {!is_negative(x), static_cast<std::uint64_t>(bare(x))};
}

inline Half round_to_half(double x) {
  x = round_to_float(x);
  if (has_nan_bits(x)) return {x};
  const double infinity = bits_as<double>(hidden(infinity_key64));
  if (size_key(x) >= key_of(65520.0)) return {std::copysign(infinity, x)};
  int exponent;
  std::frexp(x, &exponent);
  const int last_bit = std::max(exponent, -13) - 11;
  return {std::ldexp(std::nearbyint(std::ldexp(x, -last_bit)), last_bit)};
}

template <class To, class From>
To cast(From x) {
  if constexpr (std::is_same_v<To, Half>) {
    return round_to_half(real(x));
  } else if constexpr (std::is_same_v<To, float>) {
    return as_float(real(x));
  } else if constexpr (std::is_same_v<To, double>) {
    return real(x);
  } else {
    const auto converted = static_cast<To>(bare(x));
    if (is_plain<From> && whole_key(converted) != whole_key(x)) {
      refuse("the constant " + std::to_string(bare(x)) + " does not fit the type of its column");
    }
    return converted;
  }
}

// Rounding a double gives what a narrower type's own + - * / and sqrt give.
template <class Result, auto function, class... Numbers>
Result computed(Numbers... x) {
  return cast<Result>(opaque(function(opaque(real(cast<Result>(x)))...)));
}

enum class Whole {
  {{ score.on_integers | join(", ") | wordwrap(96) | indent(2) }}
};

// Integers wrap round, and a remainder by 0 is 0.
template <Whole function, class Integer>
std::uint64_t on_integers(Integer x, Integer y = 0) {
  std::uint64_t a = static_cast<std::uint64_t>(x), b = static_cast<std::uint64_t>(y), product = 1;
  switch (function) {
    case Whole::add: return a + b;
    case Whole::subtract: return a - b;
    case Whole::multiply: return a * b;
    case Whole::negative: return 0 - a;
    case Whole::abs: return is_negative(x) ? 0 - a : a;
    case Whole::square: return a * a;
    case Whole::minimum: return x < y ? a : b;
    case Whole::maximum: return x < y ? b : a;
    case Whole::sign: return is_negative(x) ? ~std::uint64_t{0} : a != 0;
    case Whole::power:
      if (is_negative(y)) refuse("integers cannot be raised to a negative power");
      for (; b; b /= 2, a *= a) product *= b % 2 ? a : 1;
      return product;
    case Whole::fmod:
    case Whole::remainder:
      if (b == 0 || (is_negative(y) && b + 1 == 0)) return 0;
      x = static_cast<Integer>(x % y);
      a = static_cast<std::uint64_t>(x);
      return function == Whole::remainder && x && is_negative(x) != is_negative(y) ? a + b : a;
    default: return a;
  }
}

// Each function of an expression is of one of the following kinds.

template <auto function, Whole on_whole>
struct KeepsIntegers {
  template <class... Numbers>
  auto operator()(Numbers... x) const {
    using Result = Counted<Numbers...>;
    if constexpr (is_whole<Result>) {
      return static_cast<Result>(on_integers<on_whole>(cast<Result>(x)...));
    } else {
      return computed<Result, function>(x...);
    }
  }
};

template <auto function>
struct DoubleOfIntegers {
  template <class... Numbers>
  auto operator()(Numbers... x) const {
    using Common = Counted<Numbers...>;
    return computed<std::conditional_t<is_whole<Common>, double, Common>, function>(x...);
  }
};

template <auto function>
struct Floating {
  template <class... Numbers>
  auto operator()(Numbers... x) const {
    constexpr bool are_columns = !follows_root && (!is_plain<Numbers> && ...) &&
                                 !std::is_same_v<Promoted<Numbers...>, bool>;
    constexpr auto size =
        are_columns ? std::max({real_size<Numbers>...}) : real_size<Counted<Numbers...>>;
    return computed<Real<size>, function>(x...);
  }
};

template <auto function>
struct Comparison {
  template <class A, class B>
  bool operator()(A a, B b) const {
    if constexpr (is_whole<A> && is_whole<B>) {
      return function(whole_key(a) > whole_key(b), whole_key(a) < whole_key(b)) != 0;
    } else {
      return function(real(cast<Promoted<A, B>>(a)), real(cast<Promoted<A, B>>(b))) != 0;
    }
  }
};

template <auto function>
struct Condition {
  template <class... Numbers>
  bool operator()(Numbers... x) const {
    return function(real(x)...) != 0;
  }
};

// Integers become doubles beside a constant that their type cannot hold.
template <auto constant = 0>
struct Where {
  template <class Flag, class A, class B>
  auto operator()(Flag flag, A a, B b) const {
    using Common = Promoted<A, B>;
    using Integer = std::conditional_t<is_whole<Common>, Common, decltype(constant)>;
    constexpr bool fits = whole_key(static_cast<Integer>(constant)) == whole_key(constant);
    using Result = std::conditional_t<fits, Common, double>;
    return size_key(real(flag)) ? cast<Result>(a) : cast<Result>(b);
  }
};

// An event number must not pass through a double.
template <class Number>
auto integer(Number x) {
  if constexpr (is_whole<Number>) {
    return bare(x);
  } else {
    return static_cast<std::int64_t>(whole_bits(real(x)));
  }
}

enum class Bits { bitwise_and, bitwise_or, left_shift, right_shift };

template <Bits function>
struct Bitwise {
  template <class A, class B>
  std::uint64_t operator()(A x, B y) const {
    const std::uint64_t a = whole_key(integer(x)).second, b = whole_key(integer(y)).second;
    const std::uint64_t results[] = {a & b, a | b, a << (b & 63), a >> (b & 63)};
    return results[static_cast<int>(function)];
  }
};

struct IntegerRemainder {
  template <class A, class B>
  double operator()(A x, B y) const {
    const auto a = on_integers<Whole::abs>(integer(x)), b = on_integers<Whole::abs>(integer(y));
    const bool are_finite = std::max(size_key(real(x)), size_key(real(y))) < infinity_key64;
    if (b == 0 || !are_finite) return not_a_number();
    return is_negative(integer(x)) ? -real(a % b) : real(a % b);
  }
};

// From each start to the next, numpy's results of a function lie between two bounds, and pass the
// same cuts. The C library's result y, which may differ in its last bits, is held to those.
template <class OfFloats, class OfDoubles = OfFloats>
struct WithinBounds {
  template <class X, class Y>
  Y operator()([[maybe_unused]] X x, Y y) const {
    if constexpr (std::is_floating_point_v<Y>) {
      using Table = std::conditional_t<std::is_same_v<Y, float>, OfFloats, OfDoubles>;
      const Key64 operand = key_of(real(cast<Y>(x))), key = key_of(real(y));
      const Index row = count_up_to(Table::starts, std::size(Table::starts), operand);
      if (row == 0 || size_key(real(y)) >= infinity_key64) return y;
      const Key64 held = std::clamp(key, Table::lowest[row - 1], Table::highest[row - 1]);
      if (held != key) return cast<Y>(held < 0 ? -bits_as<double>(-held) : bits_as<double>(held));
    }
    return y;
  }
};
