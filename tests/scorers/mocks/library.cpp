// Stands in for the compiled part of AGILEPack and of lwtnn.
#include "mock.hh"

#include <stdexcept>

std::string mock::content(std::istream& file) {
  std::string text;
  std::getline(file, text, '\0');
  return text;
}

mock::Names mock::list_after(const std::string& text, const std::string& key) {
  const std::size_t found = text.find(key);
  if (found == std::string::npos) throw std::runtime_error("the model has no " + key);
  Names names;
  std::size_t at = found + key.size();
  while (text[at = text.find_first_of("\"]", at)] == '"') {
    const std::size_t end = text.find('"', at + 1);
    const bool is_key = text[end + 1] == ':';
    if (!is_key) names.push_back(text.substr(at + 1, end - at - 1));
    at = end + 1;
  }
  return names;
}

mock::Values mock::score(const Names& inputs, const Names& outputs, const Values& values) {
  double sum = 0;
  for (std::size_t j = 0; j < inputs.size(); ++j) sum += (j + 1) * values.at(inputs[j]);
  Values scores;
  for (std::size_t i = 0; i < outputs.size(); ++i) scores[outputs[i]] = (i + 1) * sum;
  return scores;
}
