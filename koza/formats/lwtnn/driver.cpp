// Scores events with lwtnn. Each leading `--head NAME` chooses an output node of a graph.
#include <memory>

#include "driver.hpp"
#include "lwtnn/LightweightGraph.hh"
#include "lwtnn/LightweightNeuralNetwork.hh"
#include "lwtnn/parse_json.hh"

static koza::Names names(const std::vector<lwt::Input>& inputs) {
  koza::Names result;
  for (const lwt::Input& input : inputs) result.push_back(input.name);
  return result;
}

static koza::Model load_sequential(std::ifstream file) {
  const lwt::JSONConfig config = lwt::parse_json(file);
  const auto network =
      std::make_shared<lwt::LightweightNeuralNetwork>(config.inputs, config.layers, config.outputs);
  return koza::by_name(names(config.inputs), config.outputs,
                       [network](const koza::Values& inputs) { return network->compute(inputs); });
}

static koza::Model load_graph(std::ifstream file, const koza::Names& heads) {
  const lwt::GraphConfig config = lwt::parse_json_graph(file);
  const auto graph = std::make_shared<lwt::LightweightGraph>(config, heads.front());
  koza::Names inputs;
  for (const auto& node : config.inputs)
    for (const lwt::Input& variable : node.variables) inputs.push_back(variable.name);
  return {inputs, [config, graph, heads](const koza::Row& row) {
            lwt::LightweightGraph::NodeMap nodes;
            auto value = row.begin();
            for (const auto& node : config.inputs)
              for (const lwt::Input& each : node.variables) nodes[node.name][each.name] = *value++;
            koza::Row scores;
            for (const std::string& head : heads) {
              const koza::Values outputs = graph->compute(nodes, {}, head);
              for (const std::string& label : config.outputs.at(head).labels)
                scores.push_back(outputs.at(label));
            }
            return scores;
          }};
}

int main(int argc, char** argv) {
  koza::Names heads;
  for (; argc > 2 && argv[1] == std::string("--head"); argc -= 2, argv += 2) heads.push_back(argv[2]);
  return koza::run(argc, argv, [&heads](const std::string& path) {
    return heads.empty() ? load_sequential(std::ifstream(path))
                         : load_graph(std::ifstream(path), heads);
  });
}
