// time_lwtnn EVENTS SCORES MODEL.json
// This is lwtnn's fastest way in: its stack of layers, without the maps of names around it.
#include "lwtnn/Stack.hh"
#include "lwtnn/parse_json.hh"
#include "timed.hpp"

int main(int, char** argv) {
  std::ifstream file(argv[3]);
  const lwt::JSONConfig config = lwt::parse_json(file);
  const std::vector<lwt::Input>& inputs = config.inputs;
  const lwt::Stack stack(inputs.size(), config.layers);
  Eigen::VectorXd values(inputs.size());
  time_events(argv, inputs.size(), [&](const float* x) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      values[i] = (x[i] + inputs[i].offset) * inputs[i].scale;
    }
    return stack.compute(values)[0];
  });
}
