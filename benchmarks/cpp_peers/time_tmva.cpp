// time_tmva EVENTS SCORES MODEL.xml VARIABLE...
#include <TMVA/MethodBase.h>
#include <TMVA/Reader.h>

#include "timed.hpp"

int main(int argc, char** argv) {
  TMVA::Reader reader("!Color:Silent");
  std::vector<float> inputs(argc - 4);
  for (std::size_t i = 0; i < inputs.size(); ++i) reader.AddVariable(argv[4 + i], &inputs[i]);
  auto* method = dynamic_cast<TMVA::MethodBase*>(reader.BookMVA("model", argv[3]));
  time_events(argv, inputs.size(), [&](const float* x) {
    std::copy_n(x, inputs.size(), inputs.begin());
    return reader.EvaluateMVA(method);
  });
}
