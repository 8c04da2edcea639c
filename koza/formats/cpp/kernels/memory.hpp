template <std::size_t n_doubles, std::size_t n_floats>
struct Memory {
  alignas(64) double doubles[n_doubles + !n_doubles];
  alignas(64) float floats[n_floats + !n_floats];
};

template <class Number, std::size_t size>
struct Numbers {
  alignas(64) Number values[size];
};

// How many events of so many bytes are copied at a time.
constexpr std::size_t events_at_a_time(std::size_t bytes) {
  return std::clamp<std::size_t>(32768 / bytes, 1, 256);
}

// Room for one call. A small one is on the stack.
template <class Room, bool is_small = sizeof(Room) <= 128 * 1024>
class Scratch {
 public:
  Scratch() {}
  Room* operator->() { return &room; }

 private:
  Room room;
};

// A large one is borrowed from static storage, of which only the pages in use take memory.
// When there are more threads than rooms, a thread waits for its turn.
template <class Room>
class Scratch<Room, false> {
 public:
  Scratch() {
    while (slot().is_taken.load(std::memory_order_relaxed) ||
           slot().is_taken.exchange(true, std::memory_order_acquire)) {
      index = (index + 1) % n_slots;
    }
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { slot().is_taken.store(false, std::memory_order_release); }
  Room* operator->() { return &slot().room; }

 private:
  struct Slot {
    std::atomic<bool> is_taken;
    Room room;
  };
  static constexpr std::size_t n_slots = std::clamp<std::size_t>((64 << 20) / sizeof(Room), 1, 256);
  static inline Slot slots[n_slots];
  Slot& slot() { return slots[index]; }
  std::size_t index = 0;
};
