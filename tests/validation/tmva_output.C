// Train three methods, and leave TMVA's own output file of each.

TTree* events(double mean, int first) {
  auto* tree = new TTree("events", "");
  float a, b;
  int number;
  tree->Branch("a", &a);
  tree->Branch("b", &b);
  tree->Branch("number", &number);
  for (number = first; number < first + 600; ++number) {
    a = std::exp(gRandom->Gaus(mean));
    b = gRandom->Gaus(mean * mean);
    tree->Fill();
  }
  tree->ResetBranchAddresses();
  return tree;
}

TMVA::DataLoader* loader(const char* name, std::vector<const char*> classes, const char* split) {
  auto* data = new TMVA::DataLoader(name);
  data->AddVariable("a := log(a)");
  data->AddVariable("a+b");
  data->AddSpectator("number");
  for (int i = 0; i < int(classes.size()); ++i) data->AddTree(events(1 - i, 1000 * i), classes[i]);
  data->PrepareTrainingAndTestTree("", split);
  return data;
}

void tmva_output() {
  const TString quiet = "Silent:!DrawProgressBar:Transformations=I:AnalysisType=";
  const char* trees = "NTrees=15:BoostType=Grad";
  for (const TString task : {"Classification", "Multiclass"}) {
    TFile file(task + ".root", "recreate");
    TMVA::Factory factory("job", &file, quiet + task);
    auto* data = task == "Multiclass" ? loader(task, {"ttH", "ttbar", "Wjets"}, "")
                                      : loader(task, {"Signal", "Background"}, "");
    factory.BookMethod(data, "BDT", "BDT", trees);
    factory.TrainAllMethods();
    factory.TestAllMethods();
    factory.EvaluateAllMethods();
  }
  TFile file("Folds.root", "recreate");
  TMVA::CrossValidation folds(
      "job", loader("Folds", {"Signal", "Background"}, "nTest_Signal=1:nTest_Background=1"), &file,
      quiet + "Classification:ModelPersistence:NumFolds=3:SplitType=Deterministic:"
              "SplitExpr=int([number])%int([NumFolds])");
  folds.BookMethod("BDT", "BDT", trees);
  folds.Evaluate();
}
