// Writes lists, records and friends as ROOT itself does. Event i has i % 3 jets, with pt 10 i + j.
#include <Math/Vector4D.h>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>

struct Muon { float pt; int charge; float cone[2]; };
struct Fit { float chi2; int hits; float errors[2]; };

const int kEvents = 1000;

void write_lists() {
  gInterpreter->GenerateDictionary("vector<vector<float>>", "vector");
  TFile file("lists.root", "RECREATE");
  int n; float pt[3], packed[3], cell[3][2]; bool tagged[3]; Fit fit;
  std::vector<float> vector; ROOT::RVec<double> rvec; std::vector<bool> flags;
  std::vector<std::vector<float>> nested; std::vector<std::string> words;
  std::vector<ROOT::Math::XYZTVector> p4;
  TClonesArray clones("TParameter<float>");
  TTree tree("Events", "");
  tree.Branch("nJet", &n);
  tree.Branch("Jet_pt", pt, "Jet_pt[nJet]/F", 500);
  tree.Branch("Jet_packed", packed, "Jet_packed[nJet]/f[0,0,16]");
  tree.Branch("Jet_tagged", tagged, "Jet_tagged[nJet]/O");
  tree.Branch("cell", cell, "cell[3][2]/F");
  tree.Branch("fit", &fit, "chi2/F:hits/I:errors[2]/F");
  tree.Branch("AnalysisJetsAuxDyn.pt", &vector, 700);
  tree.Branch("rvec", &rvec);
  tree.Branch("flags", &flags);
  tree.Branch("nested", &nested, 900);
  tree.Branch("words", &words);
  tree.Branch("split", &p4);
  tree.Branch("unsplit", &p4, 32000, 0);
  tree.Branch("Clone", &clones);
  TObjArray anything;
  tree.Branch("anything", &anything, 32000, 0);

  auto model = ROOT::RNTupleModel::Create();
  auto its_vector = model->MakeField<std::vector<float>>("Jet_pt");
  auto its_rvec = model->MakeField<ROOT::RVec<double>>("rvec");
  auto its_nested = model->MakeField<std::vector<std::vector<float>>>("nested");
  auto its_cell = model->MakeField<std::array<float, 2>>("cell");
  auto its_muons = model->MakeField<std::vector<Muon>>("Muon");
  auto its_met = model->MakeField<std::optional<float>>("met");
  auto its_lead = model->MakeField<std::unique_ptr<Muon>>("lead");
  auto its_counts = model->MakeField<std::vector<std::optional<int>>>("counts");
  auto its_pair = model->MakeField<std::pair<float, int>>("pair");
  model->MakeField<std::variant<int, float>>("either");
  model->AddProjectedField(
      std::make_unique<ROOT::RField<ROOT::RNTupleCardinality<std::uint32_t>>>("nMuon"),
      [](const std::string&) { return "Muon"; });
  model->AddProjectedField(
      ROOT::RFieldBase::Create("Muon_pt", "ROOT::RVec<float>").Unwrap(),
      [](const std::string& name) { return name == "Muon_pt" ? "Muon" : "Muon._0.pt"; });
  auto writer = ROOT::RNTupleWriter::Append(std::move(model), "ntuple", file);

  for (int i = 0; i < kEvents; ++i) {
    n = i % 3;
    vector.clear(); rvec.clear(); flags.clear(); nested.clear(); p4.clear(); clones.Clear();
    its_muons->clear(); its_counts->clear();
    for (int j = 0; j < n; ++j) {
      pt[j] = packed[j] = 10 * i + j;
      vector.push_back(pt[j]); rvec.push_back(pt[j]); flags.push_back(tagged[j] = j);
      nested.emplace_back(j, i);
      p4.emplace_back(pt[j], 0, 0, 0);
      new (clones[j]) TParameter<float>("", pt[j]);
      its_muons->push_back({pt[j], -1, {1, pt[j]}});
      its_counts->push_back(j ? std::optional<int>(i) : std::nullopt);
    }
    for (int k = 0; k < 6; ++k) cell[k / 2][k % 2] = i + k;
    fit = {i + 0.5f, i, {1, 2.f * i}};
    *its_vector = vector; *its_rvec = rvec; *its_nested = nested; *its_cell = {1, 2.f * i};
    *its_met = n ? std::optional<float>(i) : std::nullopt;
    *its_pair = {0.5, i};
    its_lead->reset(n ? new Muon(its_muons->front()) : nullptr);
    tree.Fill();
    writer->Fill();
    if (i % 300 == 299) writer->CommitCluster();
  }
  tree.GetUserInfo()->Add(new TNamed("note", ""));
  tree.BranchRef();
  tree.Write();
}

// The tree has `event` and one more column, which is `factor` times the event's number.
TTree* numbered(const char* name, const char* column, int factor, int count = 10, int step = 1) {
  auto tree = new TTree(name, "");
  int event; float value;
  tree->Branch("event", &event);
  tree->Branch(column, &value);
  for (int i = 0; i < count; ++i) {
    event = step > 0 ? i : count - 1 - i;
    value = factor * event;
    tree->Fill();
  }
  tree->ResetBranchAddresses();
  return tree;
}

void write_friends(const char* url) {
  gSystem->mkdir("extra");
  { TFile file("extra/far.root", "RECREATE"); numbered("far", "c", 3); file.Write(); }
  TFile file("friends.root", "RECREATE");
  auto tree = numbered("Events", "a", 1);
  auto near = numbered("near", "b", 2);
  near->AddFriend(tree);
  near->AddFriend(numbered("second", "d", 4));
  tree->AddFriend(near);
  tree->AddFriend("calibrated=far", "extra/far.root");
  tree->AddFriend(numbered("other", "a", -1), "shifted");
  tree->AddFriend(numbered("fewer", "e", 5, 7));
  auto ordered = numbered("ordered", "f", 6), reversed = numbered("reversed", "g", 7, 10, -1);
  ordered->BuildIndex("event");
  reversed->BuildIndex("event");
  tree->AddFriend(ordered);
  tree->AddFriend(reversed);
  tree->SetAlias("twice", "2*total");
  tree->SetAlias("total", "a+b");
  tree->SetAlias("safe", "log(a)");
  tree->SetAlias("renamed", "a");
  tree->SetAlias("circular", "circular+1");
  tree->SetAlias("method", "p4.Pt()");
  auto folder = file.mkdir("folder");
  folder->cd();
  numbered("inner", "a", 1)->AddFriend(numbered("sibling", "b", 2));
  file.cd();
  // Changing the title records an address without ROOT opening it.
  auto linked = numbered("linked", "a", 1);
  linked->AddFriend("far", "extra/far.root")->SetTitle(url);
  linked->AddFriend(near);
  file.Write();
}
