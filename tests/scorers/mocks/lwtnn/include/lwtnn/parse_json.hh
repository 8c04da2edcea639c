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

inline GraphConfig parse_json_graph(std::istream& file) {
  const std::string text = mock::content(file);
  return {{{"node", inputs_after(text, "\"variables\":")}},
          {{"out", {mock::list_after(text, "\"labels\":")}}}};
}

}  // namespace lwt
