// scoring_tmva MODEL.xml IN.root OUT.root N_EVENTS VARIABLE...
// The usual application loop. Prints the seconds of the loop alone, without start-up and booking.
#include <TFile.h>
#include <TMVA/MethodBase.h>
#include <TMVA/Reader.h>
#include <TTree.h>

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  TFile in(argv[2]);
  auto* events = in.Get<TTree>("Events");
  TMVA::Reader reader("!Color:Silent");
  std::vector<float> inputs(argc - 5);
  events->SetBranchStatus("*", false);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    reader.AddVariable(argv[5 + i], &inputs[i]);
    events->SetBranchStatus(argv[5 + i], true);
    events->SetBranchAddress(argv[5 + i], &inputs[i]);
  }
  auto* method = dynamic_cast<TMVA::MethodBase*>(reader.BookMVA("model", argv[1]));

  TFile out(argv[3], "RECREATE");
  TTree scores("scores", "");
  double score = 0;
  scores.Branch("score", &score);
  const auto start = std::chrono::steady_clock::now();
  for (Long64_t event = 0, count = std::stoll(argv[4]); event < count; ++event) {
    events->GetEntry(event);
    score = reader.EvaluateMVA(method);
    scores.Fill();
  }
  scores.Write();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::cout << took.count() << "\n";
}
