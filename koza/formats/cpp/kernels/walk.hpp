// The portable kernel for forests: it walks several trees at once, without a branch at a cut.

// An input as some of the cuts see it: they all send a missing value the same way.
struct Slot {
  std::uint32_t input;
  Key missing;  // below or above every cut
};

inline Key key_in(const Slot& slot, const float* x) {
  const Key key = key_of(x[slot.input]);
  return is_nan(key) ? slot.missing : key;
}

// A node holds, from its highest bits: the distance to its left child, its slot, its cut's key.
// A leaf is its own left child, and its number is hidden in a cut that no key reaches.
using Node = std::uint64_t;
inline constexpr Key first_leaf_key = infinity_key + 2;
inline Key cut_of(Node node) { return static_cast<Key>(node); }

inline constexpr std::size_t walked_together = 10;

struct Grove {
  std::uint32_t depth;
  std::uint32_t roots[walked_together];
  std::uint32_t outputs[walked_together];
};

// Leaves are multiples of one small number, so their sum is the same in any order.
template <class Forest>
void add_leaf(std::size_t leaf, std::size_t output, double* sums) {
  constexpr std::size_t width = Forest::leaf_width;
  if constexpr (width == Forest::n_outputs) output = 0;
  for (std::size_t k = 0; k < width; ++k) sums[output + k] += Forest::leaves[leaf * width + k];
}

template <class Forest>
void walk_grove(const Grove& grove, const Key* keys, double* y) {
  constexpr unsigned slot_mask = (1u << Forest::slot_bits) - 1;
  std::size_t at[walked_together];
  KOZA_UNROLL
  for (std::size_t t = 0; t < walked_together; ++t) at[t] = grove.roots[t];
  for (std::uint32_t level = 0; level < grove.depth; ++level) {
    std::size_t moved = 0;
    KOZA_UNROLL
    for (std::size_t t = 0; t < walked_together; ++t) {
      const Node node = Forest::nodes[at[t]];
      const auto to_left = static_cast<std::size_t>(node >> (32 + Forest::slot_bits));
      at[t] += to_left + (keys[node >> 32 & slot_mask] >= cut_of(node));
      moved |= to_left;
    }
    if (Forest::is_lopsided && !moved) break;
  }
  KOZA_UNROLL
  for (std::size_t t = 0; t < walked_together; ++t) {
    const Key leaf = cut_of(Forest::nodes[at[t]]) - first_leaf_key;
    add_leaf<Forest>(static_cast<std::size_t>(leaf), grove.outputs[t], y);
  }
}

// A block of events goes through one grove after the other, which keeps that grove in the cache.
template <class Forest>
void add_groves(std::size_t n_groves, const float* x, double* y, std::size_t n_events) {
  constexpr std::size_t n_slots = std::size(Forest::slots);
  constexpr std::size_t block = std::max<std::size_t>(1, 8192 / n_slots);
  Key keys[block][n_slots];
  for (std::size_t first = 0; first < n_events; first += block) {
    const std::size_t count = std::min(block, n_events - first);
    for (std::size_t e = 0; e < count; ++e) {
      for (std::size_t s = 0; s < n_slots; ++s) {
        keys[e][s] = key_in(Forest::slots[s], x + (first + e) * Forest::n_inputs);
      }
    }
    for (std::size_t g = 0; g < n_groves; ++g) {
      for (std::size_t e = 0; e < count; ++e) {
        walk_grove<Forest>(Forest::groves[g], keys[e], y + (first + e) * Forest::n_outputs);
      }
    }
  }
}

template <class Forest>
void walk(const float* x, double* y, std::size_t n_events) {
  std::fill_n(y, n_events * Forest::n_outputs, 0.0);
  add_groves<Forest>(std::size(Forest::groves), x, y, n_events);
}
