// This kernel walks several trees at once, without a branch at a cut. It takes any forest.

// An input as some of the cuts see it: they all send a missing value the same way.
struct Slot {
  std::uint32_t input;
  Key missing;  // below or above every cut
};

inline Key key_in(const Slot& slot, const float* x) {
  const Key key = key_of(x[slot.input]);
  return is_nan(key) ? slot.missing : key;
}

// Keys are counted from the lowest here, so that a sum can carry where a comparison would pass.
using UnsignedKey = std::uint32_t;
constexpr UnsignedKey without_sign(Key key) { return static_cast<UnsignedKey>(key) ^ 0x80000000; }

// A node holds, from its highest bits: the distance to its left child, 2^32 minus its cut's key,
// and its slot. So a key that passes the cut carries into the distance. A leaf is its own left
// child, and in place of the cut it has its number, which is too small to carry.
using Node = std::uint64_t;

// A group is a few trees of about the same depth that add to the same outputs.
inline constexpr std::size_t group_size = 8;

struct Group {
  std::uint32_t depth, output;
  std::uint32_t starts[group_size];
};

template <class Forest>
inline void put_keys(const float* x, UnsignedKey* keys, std::size_t n_events) {
  for (std::size_t e = 0; e < n_events; ++e, x += Forest::n_inputs) {
    for (const Slot& slot : Forest::slots) *keys++ = without_sign(key_in(slot, x));
  }
}

// Leaves are multiples of one small number, so their sum is the same in any order.
template <class Forest, class LeafOfTree>
inline void add_leaves(const Group& group, LeafOfTree leaf, double* y) {
  if constexpr (Forest::leaf_width < Forest::n_outputs) y += group.output;
  // With all reads before the writes, a compiler adds a wide leaf as vectors.
  double sums[Forest::leaf_width];
  KOZA_UNROLL
  for (std::size_t k = 0; k < Forest::leaf_width; ++k) {
    sums[k] = y[k] + (((leaf(0)[k] + leaf(1)[k]) + (leaf(2)[k] + leaf(3)[k])) +
                      ((leaf(4)[k] + leaf(5)[k]) + (leaf(6)[k] + leaf(7)[k])));
  }
  KOZA_UNROLL
  for (std::size_t k = 0; k < Forest::leaf_width; ++k) y[k] = sums[k];
}

// All events take a step before any takes the next, so that none waits for its node to be loaded.
// In lopsided trees, an event drops out once it has reached a leaf in each.
template <class Forest, std::size_t block, bool is_lopsided, class Start>
inline void walk_group(const Group& group, Start start, const UnsignedKey* keys, double* y,
                       std::size_t n_events) {
  constexpr unsigned slot_bits = Forest::slot_bits;
  std::conditional_t<block == 1, std::size_t, std::uint32_t> at[block][group_size];
  std::uint16_t walking[block];
  for (std::size_t e = 0; e < n_events; ++e) {
    walking[e] = static_cast<std::uint16_t>(e);
    KOZA_UNROLL
    for (std::size_t t = 0; t < group_size; ++t) at[e][t] = start(t, e);
  }
  for (std::size_t level = 0, n_walking = n_events; level < group.depth && n_walking; ++level) {
    std::size_t n_left = 0;
    for (std::size_t i = 0; i < (block == 1 ? 1 : n_walking); ++i) {
      const std::size_t e = block > 1 && is_lopsided ? walking[i] : i;
      const UnsignedKey* key = keys + e * std::size(Forest::slots);
      std::uint32_t moved = 0;
      KOZA_UNROLL
      for (std::size_t t = 0; t < group_size; ++t) {
        const Node node = Forest::nodes[at[e][t]];
        const Node sum = node + (Node{key[node % (1 << slot_bits)]} << slot_bits);
        const auto to_child = static_cast<std::uint32_t>(sum >> (32 + slot_bits));
        at[e][t] += to_child;
        moved |= to_child;
      }
      if constexpr (is_lopsided) walking[n_left] = static_cast<std::uint16_t>(e);
      n_left += !is_lopsided || moved;
    }
    n_walking = n_left;
  }
  for (std::size_t e = 0; e < n_events; ++e) {
    const auto leaf = [&](std::size_t t) {
      return Forest::leaves + (Forest::nodes[at[e][t]] >> slot_bits) * Forest::leaf_width;
    };
    add_leaves<Forest>(group, leaf, y + e * Forest::n_outputs);
  }
}

// A block of events goes through one group after the other, which keeps that group in the cache.
template <class Forest, std::size_t block>
KOZA_NOINLINE void walk_block(const float* x, double* y, std::size_t count) {
  const std::size_t n_events = block == 1 ? 1 : count;
  UnsignedKey keys[block * std::size(Forest::slots)];
  put_keys<Forest>(x, keys, n_events);
  std::fill_n(y, n_events * Forest::n_outputs, 0.0);
  for (const Group& group : Forest::groups) {
    const auto root = [&](std::size_t t, std::size_t) { return group.starts[t]; };
    walk_group<Forest, block, Forest::is_lopsided>(group, root, keys, y, n_events);
  }
}

template <class Forest>
void walk(const float* x, double* y, std::size_t n_events) {
  constexpr std::size_t block = events_for_trees(sizeof(Key) * std::size(Forest::slots));
  if (n_events == 1) return walk_block<Forest, 1>(x, y, 1);
  for (std::size_t e = 0; e < n_events; e += block) {
    const std::size_t count = std::min(block, n_events - e);
    walk_block<Forest, block>(x + e * Forest::n_inputs, y + e * Forest::n_outputs, count);
  }
}
