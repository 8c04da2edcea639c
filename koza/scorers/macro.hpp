// koza's ROOT macros run in a folder of their own, and take what they need from files in it.
#pragma once

#include <cstdlib>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <TEnv.h>
#include <TFile.h>

namespace koza {

template <class T>
std::vector<T> read_array(const char* name) {
  std::ifstream file(name, std::ios::binary | std::ios::ate);
  if (!file) throw std::runtime_error(std::string("cannot read ") + name);
  std::vector<T> values(file.tellg() / sizeof(T));
  file.seekg(0).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

inline std::string read_text(const char* name) {
  const std::vector<char> letters = read_array<char>(name);
  return {letters.begin(), letters.end()};
}

// Reads rows of float32, and writes the rows that `score` gives for them in double.
template <class Score>
void score_events(Score score) {
  const std::vector<float> events = read_array<float>(std::getenv("KOZA_EVENTS"));
  const std::size_t width = std::stoul(read_text("width"));
  std::ofstream out(std::getenv("KOZA_SCORES"), std::ios::binary);
  for (auto row = events.begin(); row != events.end(); row += width)
    for (const double value : score(std::vector<float>(row, row + width)))
      out.write(reinterpret_cast<const char*>(&value), sizeof(value));
}

// Has `fill` write into a file that holds no time, path or UUID, and that older ROOTs can read.
template <class Fill>
void write_file(Fill fill) {
  gEnv->SetValue("TFile.v630forwardCompatibility", true);
  const int zlib = 101;
  TFile file("model.root?reproducible=model.root", "RECREATE", read_text("signature").c_str(), zlib);
  fill(file);
  file.Close();
  if (file.IsZombie() || file.TestBit(TFile::kWriteError))
    throw std::runtime_error("the file cannot be written");
}

}  // namespace koza
