#ifndef __CLING__
template <std::size_t n>
using Names = std::array<const char*, n>;
#else
// PyROOT steps through a std::array of C strings as if it held numbers. It steps through this by
// index, since it does not see a `begin` that is a template.
template <std::size_t n>
struct Names {
  std::array<const char*, n> names;
  constexpr operator const std::array<const char*, n>&() const { return names; }
  constexpr const char* operator[](std::size_t i) const { return names[i]; }
  constexpr const char* at(std::size_t i) const { return names.at(i); }
  constexpr const char* front() const { return names.front(); }
  constexpr const char* back() const { return names.back(); }
  constexpr const char* const* data() const { return names.data(); }
  constexpr std::size_t size() const { return n; }
  constexpr bool empty() const { return false; }
  template <class = void> constexpr auto begin() const { return names.begin(); }
  template <class = void> constexpr auto end() const { return names.end(); }
  template <class = void> constexpr auto cbegin() const { return names.cbegin(); }
  template <class = void> constexpr auto cend() const { return names.cend(); }
};
#endif
