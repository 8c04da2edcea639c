// Passes events from a file to a header's `score`, and writes all the numbers that it gives.

#include <cstdio>
#include <tuple>
#include <vector>

template <class Number>
void read_value(std::FILE* file, Number& number) {
  if (std::fread(&number, sizeof number, 1, file) != 1) std::abort();
}

template <class Item>
void read_value(std::FILE* file, std::vector<Item>& list) {
  std::int64_t count;
  read_value(file, count);
  for (list.clear(); count > 0; --count) {
    Item item;
    read_value(file, item);
    list.push_back(item);
  }
}

inline void write_value(std::FILE* file, double number) { std::fwrite(&number, 8, 1, file); }

template <class Item>
void write_value(std::FILE* file, const std::vector<Item>& list) {
  for (const Item& item : list) write_value(file, item);
}

template <class... Columns, class Score>
void score_file(const std::string& stem, int n_events, Score score) {
  std::FILE* events = std::fopen((stem + ".events").c_str(), "rb");
  std::FILE* scores = std::fopen((stem + ".scores").c_str(), "wb");
  for (std::tuple<Columns...> event; n_events > 0; --n_events) {
    std::apply([&](auto&... columns) { (read_value(events, columns), ...); }, event);
    write_value(scores, std::apply(score, event));
  }
  std::fclose(events);
  std::fclose(scores);
}
