template <std::size_t n_doubles, std::size_t n_floats, std::size_t n_numbers, class Number>
struct Memory {
  alignas(64) double doubles[n_doubles + !n_doubles];
  alignas(64) float floats[n_floats + !n_floats];
  Number numbers[n_numbers + !n_numbers];
};

enum class Use { events, scores, rows, columns };

template <class Number, std::size_t size, Use>
struct Numbers {
  alignas(64) Number values[size];
};

// These two tell how many events of so many bytes are copied at a time.
constexpr std::size_t events_for_trees(std::size_t bytes) {
  return std::clamp<std::size_t>(65536 / bytes, 1, 256);
}

template <class Model>
constexpr std::size_t events_at_a_time(std::size_t bytes) {
  if (Model::block_size > 1) return events_for_trees(bytes);
  const std::size_t fitting = std::clamp<std::size_t>(24576 / bytes, 1, 384);
  return fitting < 48 ? fitting : fitting - fitting % 48;  // whole blocks of the dense kernels
}

// Room for one call. A small one is on the stack. Rooms that a thread holds at once must differ
// in their type or in their model's nesting, or all threads might wait for a second of one kind.
template <class Room, int nesting = 0, bool is_small = sizeof(Room) <= 64 * 1024>
class Scratch {
 public:
  Scratch() {}
  Room* operator->() { return &room; }

 private:
  Room room;
};

// A large one is borrowed from static storage, of which only the pages in use take memory.
// When there are more threads than rooms, a thread waits for its turn.
template <class Room, int nesting>
class Scratch<Room, nesting, false> {
 public:
  Scratch() {
    while (is_taken[index].load(std::memory_order_relaxed) ||
           is_taken[index].exchange(true, std::memory_order_acquire)) {
      index = (index + 1) % n_rooms;
    }
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { is_taken[index].store(false, std::memory_order_release); }
  Room* operator->() { return &rooms[index]; }

 private:
  static constexpr std::size_t n_rooms = std::clamp<std::size_t>((64 << 20) / sizeof(Room), 1, 256);
  static inline std::atomic<bool> is_taken[n_rooms];
  static inline Room rooms[n_rooms];
  std::size_t index = 0;
};
