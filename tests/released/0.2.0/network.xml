<?xml version="1.0"?>
<MethodSetup Method="MLP::MLP">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.0 [262656]"/>
    <Info name="ROOT Release" value="6.22/08 [398856]"/>
    <Info name="koza_version" value="0.2.0"/>
    <Info name="framework" value="tests"/>
    <Info name="framework_version" value="1"/>
    <Info name="model_class" value="random"/>
    <Info name="score" value="the signal probability p"/>
    <Info name="score_kind" value="probability"/>
    <Info name="signal" value="s"/>
    <Info name="class_0" value="b"/>
    <Info name="class_1" value="s"/>
    <Info name="expressions" value="numpy"/>
    <Info name="other readers" value="ATLAS's MVAUtils and CMS's GBRForest read no networks: no call gives this score"/>
    <Info name="AnalysisType" value="Classification"/>
  </GeneralInfo>
  <Options>
    <Option name="NeuronType" modified="Yes">ReLU</Option>
    <Option name="EstimatorType" modified="Yes">CE</Option>
  </Options>
  <Variables NVar="4">
    <Variable VarIndex="0" Expression="x0" Label="x0" Title="x0" Unit="" Internal="x0" Type="F" Min="-2.19384794" Max="0.894668268"/>
    <Variable VarIndex="1" Expression="x1" Label="x1" Title="x1" Unit="" Internal="x1" Type="F" Min="-6.95397989" Max="5.19955928"/>
    <Variable VarIndex="2" Expression="x2" Label="x2" Title="x2" Unit="" Internal="x2" Type="F" Min="-3.29100659" Max="1.070853"/>
    <Variable VarIndex="3" Expression="x3" Label="x3" Title="x3" Unit="" Internal="x3" Type="F" Min="-3.49163134" Max="0.991486939"/>
  </Variables>
  <Classes NClass="2">
    <Class Name="Signal" Index="0"/>
    <Class Name="Background" Index="1"/>
  </Classes>
  <Transformations NTransformations="1">
    <Transform Name="Normalize" UseOffsetOrNot="UseOffset">
      <Selection>
        <Input NInputs="4">
          <Input Type="Variable" Label="x0" Expression="x0"/>
          <Input Type="Variable" Label="x1" Expression="x1"/>
          <Input Type="Variable" Label="x2" Expression="x2"/>
          <Input Type="Variable" Label="x3" Expression="x3"/>
        </Input>
        <Output NOutputs="4">
          <Output Type="Variable" Label="x0" Expression="x0"/>
          <Output Type="Variable" Label="x1" Expression="x1"/>
          <Output Type="Variable" Label="x2" Expression="x2"/>
          <Output Type="Variable" Label="x3" Expression="x3"/>
        </Output>
      </Selection>
      <Class ClassIndex="0">
        <Ranges>
          <Range Index="0" Min="-1.14794683" Max="-0.118441388"/>
          <Range Index="1" Min="-2.40315342" Max="1.64802635"/>
          <Range Index="2" Min="-1.81812274" Max="-0.364169508"/>
          <Range Index="3" Min="-2.02486658" Max="-0.530493796"/>
        </Ranges>
      </Class>
      <Class ClassIndex="1">
        <Ranges>
          <Range Index="0" Min="-1.14794683" Max="-0.118441388"/>
          <Range Index="1" Min="-2.40315342" Max="1.64802635"/>
          <Range Index="2" Min="-1.81812274" Max="-0.364169508"/>
          <Range Index="3" Min="-2.02486658" Max="-0.530493796"/>
        </Ranges>
      </Class>
      <Class ClassIndex="2">
        <Ranges>
          <Range Index="0" Min="-1.14794683" Max="-0.118441388"/>
          <Range Index="1" Min="-2.40315342" Max="1.64802635"/>
          <Range Index="2" Min="-1.81812274" Max="-0.364169508"/>
          <Range Index="3" Min="-2.02486658" Max="-0.530493796"/>
        </Ranges>
      </Class>
    </Transform>
  </Transformations>
  <Weights>
    <Layout NLayers="4">
      <Layer Index="0" NNeurons="5">
        <Neuron NSynapses="7">0.0614221543 -0.26168704 -0.343791127 -1.13583195 -0.265883237 -0.0627921894 0.441366315</Neuron>
        <Neuron NSynapses="7">-0.0899637118 0.246247053 -0.861754894 -0.14899762 -0.215401128 0.930564702 0.0640225857</Neuron>
        <Neuron NSynapses="7">0.370950013 0.755311847 -0.361017317 -0.721665084 0.23842746 -0.38529864 -0.430654734</Neuron>
        <Neuron NSynapses="7">0.0741135627 0.669127405 0.0291974451 -0.517358243 0.736551881 0.248347312 -0.651213288</Neuron>
        <Neuron NSynapses="7">-0.137317747 0.066058524 -0.302885473 -0.0627526864 -0.0477675162 0.162253678 0.0643977523</Neuron>
      </Layer>
      <Layer Index="1" NNeurons="8">
        <Neuron NSynapses="5">0.134318262 0.508693099 0.497062504 0.162473202 -0.18743664</Neuron>
        <Neuron NSynapses="5">-0.247123986 0.295307964 0.135077104 0.263079435 0.124338835</Neuron>
        <Neuron NSynapses="5">-0.0489893481 0.0999548361 -0.456701517 -0.447554529 -0.0977312326</Neuron>
        <Neuron NSynapses="5">0.296314865 -0.118651673 -0.00168350409 -0.250100076 0.598496497</Neuron>
        <Neuron NSynapses="5">0.564463913 0.551080048 0.248124197 -0.164957017 0.499049544</Neuron>
        <Neuron NSynapses="5">-0.475882053 0.740908027 -0.486954868 -0.442143559 0.239384785</Neuron>
        <Neuron NSynapses="5">0.572209418 0.680953979 0.149342105 0.657419264 -0.83284843</Neuron>
        <Neuron NSynapses="5">0.0156086925 0.205105856 0.301188469 -0.185372114 0.546603382</Neuron>
      </Layer>
      <Layer Index="2" NNeurons="6">
        <Neuron NSynapses="1">-0.59051466</Neuron>
        <Neuron NSynapses="1">-0.295844316</Neuron>
        <Neuron NSynapses="1">0.418167055</Neuron>
        <Neuron NSynapses="1">0.02193789</Neuron>
        <Neuron NSynapses="1">0.895497203</Neuron>
        <Neuron NSynapses="1">0.0565557592</Neuron>
      </Layer>
      <Layer Index="3" NNeurons="1">
        <Neuron NSynapses="0"></Neuron>
      </Layer>
    </Layout>
  </Weights>
</MethodSetup>
