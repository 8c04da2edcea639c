// Books model.xml in TMVA::Reader and scores events.f32, for tmva.py. Prints the seconds that
// booking and the loop took, and the bytes by which booking raised the peak of memory.

#include <fstream>
#include <string>
#include <vector>

#include <TMVA/MethodBase.h>
#include <TMVA/Reader.h>
#include <TStopwatch.h>

double peak_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {}
  status >> word;
  return 1024 * std::stod(word);
}

void tmva_reader(int n_inputs, int n_events) {
  std::vector<float> slots(n_inputs), events(n_inputs * n_events);
  std::ifstream("events.f32").read((char*)events.data(), events.size() * sizeof(float));
  double booking = 1e9, loop = 1e9, memory = 0;
  for (int repeat = 0; repeat < 3; ++repeat) {
    TMVA::Reader reader("!Color:Silent");
    for (int i = 0; i < n_inputs; ++i) reader.AddVariable(Form("x%d", i), &slots[i]);
    const double before = peak_bytes();
    TStopwatch watch;
    auto* method = dynamic_cast<TMVA::MethodBase*>(reader.BookMVA("model", "model.xml"));
    booking = std::min(booking, watch.RealTime());
    memory = std::max(memory, peak_bytes() - before);
    watch.Start();
    for (int event = 0; event < n_events; ++event) {
      std::copy_n(&events[event * n_inputs], n_inputs, slots.begin());
      reader.EvaluateMVA(method);
    }
    loop = std::min(loop, watch.RealTime());
  }
  printf("%g %g %g\n", booking, loop, memory);
}
