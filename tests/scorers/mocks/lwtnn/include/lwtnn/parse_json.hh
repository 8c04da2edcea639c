#pragma once

#include "mock.hh"

namespace lwt {

struct Input { std::string name; };
struct InputNodeConfig { std::string name; std::vector<Input> variables; };
struct OutputNodeConfig { mock::Names labels; };
struct JSONConfig { std::vector<Input> inputs; int layers; mock::Names outputs; };
struct GraphConfig {
  std::vector<InputNodeConfig> inputs;
  std::map<std::string, OutputNodeConfig> outputs;
};

inline std::vector<Input> inputs_after(const std::string& text, const std::string& key) {
  std::vector<Input> inputs;
  for (const std::string& name : mock::list_after(text, key)) inputs.push_back({name});
  return inputs;
}

inline mock::Names names_of(const std::vector<Input>& inputs) {
  mock::Names names;
  for (const Input& input : inputs) names.push_back(input.name);
  return names;
}

inline JSONConfig parse_json(std::istream& file) {
  const std::string text = mock::content(file);
  return {inputs_after(text, "\"inputs\":"), 0, mock::list_after(text, "\"outputs\": [")};
}

// Gives the text from each occurrence of the key on, with the quoted name that stands before it.
inline std::vector<std::pair<std::string, std::string>> named(const std::string& text,
                                                              const std::string& key) {
  std::vector<std::pair<std::string, std::string>> found;
  for (auto at = text.find(key); at != std::string::npos; at = text.find(key, at + 1)) {
    const auto end = text.rfind('"', at - 1), start = text.rfind('"', end - 1) + 1;
    found.emplace_back(text.substr(start, end - start), text.substr(at));
  }
  return found;
}

inline GraphConfig parse_json_graph(std::istream& file) {
  const std::string text = mock::content(file), variables = "\"variables\":", labels = "\"labels\":";
  GraphConfig config;
  for (const auto& node : named(text, variables))
    config.inputs.push_back({node.first, inputs_after(node.second, variables)});
  for (const auto& node : named(text, labels))
    config.outputs[node.first] = {mock::list_after(node.second, labels)};
  return config;
}

}  // namespace lwt
