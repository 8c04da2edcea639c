// Scores events with ROOT's RBDT.

#include <TMVA/RBDT.hxx>

#include "macro.hpp"

void rbdt_score() {
  TFile file("model.root");
  const auto* bdt = file.Get<TMVA::Experimental::RBDT>(koza::read_text("key").c_str());
  if (!bdt) throw std::runtime_error("this ROOT cannot read the RBDT");
  koza::score_events([&](const std::vector<float>& x) { return bdt->Compute(x); });
}
