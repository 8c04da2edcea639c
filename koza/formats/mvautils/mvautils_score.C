// Scores events with the user's build of MVAUtils, to which this folder has links.

#include <cmath>  // some releases of BDT.h count on it

#include <TTree.h>

R__ADD_INCLUDE_PATH(include)
R__LOAD_LIBRARY(./libMVAUtils.so)
#include "MVAUtils/BDT.h"
#include "macro.hpp"

void mvautils_score() {
  TFile file("model.root");
  const MVAUtils::BDT bdt(file.Get<TTree>(koza::read_text("key").c_str()));
  const std::string member = koza::read_text("member");
  const unsigned n_classes = std::stoul(koza::read_text("n_outputs"));
  koza::score_events([&](const std::vector<float>& x) -> std::vector<float> {
    if (member == "GetMultiResponse") return bdt.GetMultiResponse(x, n_classes);
    if (member == "GetClassification") return {bdt.GetClassification(x)};
    if (member == "GetGradBoostMVA") return {bdt.GetGradBoostMVA(x)};
    return {bdt.GetResponse(x)};
  });
}
