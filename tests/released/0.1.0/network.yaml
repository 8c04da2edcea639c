koza:
  koza_version: "0.1.0"
  framework: "tests"
  framework_version: "1"
  model_class: "random"
  score: "the signal probability p"
  score_kind: "probability"
  signal: "s"
  class_0: "b"
  class_1: "s"
branches:
  "x0": float
  "x1": float
  "x2": float
  "x3": float
network:
  input_order: ["x0", "x1", "x2", "x3"]
  target_order: ["score"]
  scaling:
    mean:
      "x0": 1.0425133694426776
      "x1": -0.12853466294403426
      "x2": 1.3664634705496859
      "x3": -0.6651946734866135
    sd:
      "x0": 0.6799093668536622
      "x1": 0.7027023352507462
      "x2": 0.929785974244548
      "x3": 0.5010484680489306
  layer_access: [layer_0, layer_1]
  layer_0:
    class: layer
    inputs: 4
    outputs: 3
    learning: 1.0e-04
    momentum: 0.8
    regularizer: 1.0e-05
    batchsize: 15
    activation: sigmoid
    weights: "#EM|3|4,0.1257302210933933,-0.1321048632913019,0.6404226504432821,0.10490011715303971,-0.535669373161111,0.36159505490948474,1.3040000451301372,0.9470809631292422,-0.7037352358069926,-1.2654214710460525,-0.6232744625373522,0.0413259793472436"
    bias: "#EM|3|1,-1.3950184647833006,-0.13127499835952744,-0.7475465683518391"
  layer_1:
    class: layer
    inputs: 3
    outputs: 1
    learning: 1.0e-04
    momentum: 0.8
    regularizer: 1.0e-05
    batchsize: 15
    activation: sigmoid
    weights: "#EM|1|3,-0.8455495087136259,-0.6284561405230795,-0.3652319608489042"
    bias: "#EM|1|1,1.0431079659550446"
