// Where trees are small, a shuffle looks up one byte of the leaves for a whole vector of events.
// A leaf is the least of its tree plus a whole number of quanta, and the bytes are that number's.

template <class Forest, std::size_t block>
class ByteSums {
 public:
  // The groups must come in their order. After the last, all leaves have been added to y.
  KOZA_TARGET KOZA_NOINLINE void add_group(std::size_t output, const std::uint8_t* reached,
                                           double* y, std::size_t n_events) {
    const auto* tables = reinterpret_cast<const std::int8_t*>(Forest::leaf_bytes);
    for (std::size_t k = 0; k < Forest::leaf_width; ++k) {
      const std::size_t n_before = n_trees * Forest::leaf_width + k * group_size;
      const std::int8_t* table = tables + n_before * n_bytes * n_leaves;
      for (std::size_t v = 0; v * byte_lanes < n_events; ++v) {
        add_bytes(table, reached + v * byte_lanes, sums[output + k][v]);
      }
    }
    n_trees += group_size;
    const bool is_last = n_trees == group_size * std::size(Forest::scanned_groups);
    if (is_last || n_trees % 256 == 0) empty_into(y, n_events, is_last);  // before 16 bits overflow
  }

 private:
  typedef std::uint16_t Shorts __attribute__((vector_size(byte_lanes)));
  // Two neighbouring events share 16 bits. Their pairs are added as they are, and the odd events'
  // bytes once more alone. The even events' sums are the difference.
  struct Sum {
    Shorts both, odd;
  };
  static constexpr std::size_t n_bytes = Forest::bytes_per_leaf, n_leaves = Forest::leaves_per_tree;

  KOZA_INLINE static void add_bytes(const std::int8_t* table, const std::uint8_t* reached,
                                    Sum (&stored)[n_bytes]) {
    Sum own[n_bytes];
    KOZA_UNROLL
    for (std::size_t b = 0; b < n_bytes; ++b) own[b] = {stored[b].both, stored[b].odd};
    for (std::size_t t = 0; t < group_size; ++t) {
      const Bytes exit = load<Bytes>(reached + t * block);
      KOZA_UNROLL
      for (std::size_t b = 0; b < n_bytes; ++b, table += n_leaves) {
        const auto pairs = as<Shorts>(look_up<n_leaves>(table, exit));
        own[b].both += pairs;
        own[b].odd += pairs >> 8;
      }
    }
    KOZA_UNROLL
    for (std::size_t b = 0; b < n_bytes; ++b) stored[b] = {own[b].both, own[b].odd};
  }

  KOZA_INLINE void empty_into(double* y, std::size_t n_events, bool is_last) {
    for (std::size_t k = 0; k < Forest::n_outputs; ++k) {
      const double least = is_last ? Forest::least_sums[k] : 0;
      for (std::size_t first = 0; first < n_events; first += byte_lanes) {
        std::uint16_t parts[2][n_bytes][byte_lanes / 2];
        KOZA_UNROLL
        for (std::size_t b = 0; b < n_bytes; ++b) {
          Sum& sum = sums[k][first / byte_lanes][b];
          store(parts[0][b], sum.both - (sum.odd << 8));
          store(parts[1][b], sum.odd);
          sum.both = sum.odd = Shorts{};
        }
        for (std::size_t i = 0; i < std::min(byte_lanes, n_events - first); ++i) {
          std::int64_t quanta = 0;
          KOZA_UNROLL
          for (std::size_t b = 0; b < n_bytes; ++b) {
            quanta += std::int64_t{parts[i % 2][b][i / 2]} << 8 * b;
          }
          const double total = least + static_cast<double>(quanta) * Forest::quantum;
          y[(first + i) * Forest::n_outputs + k] += total;
        }
      }
    }
  }

  alignas(byte_lanes) Sum sums[Forest::n_outputs][block / byte_lanes][n_bytes] = {};
  std::size_t n_trees = 0;
};

template <class Forest, std::size_t block>
using SumsFor = std::conditional_t<can_look_up && byte_lanes >= Forest::lanes_for_leaf_bytes,
                                   ByteSums<Forest, block>, NoByteSums>;
