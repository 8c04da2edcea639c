<?xml version="1.0"?>
<MethodSetup Method="MLP::MLP">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.0 [262656]"/>
    <Info name="ROOT Release" value="6.22/08 [398856]"/>
    <Info name="koza_version" value="0.1.0"/>
    <Info name="framework" value="tests"/>
    <Info name="framework_version" value="1"/>
    <Info name="model_class" value="random"/>
    <Info name="score" value="the signal probability p"/>
    <Info name="score_kind" value="probability"/>
    <Info name="signal" value="s"/>
    <Info name="class_0" value="b"/>
    <Info name="class_1" value="s"/>
    <Info name="AnalysisType" value="Classification"/>
  </GeneralInfo>
  <Options>
    <Option name="NeuronType" modified="Yes">tanh</Option>
    <Option name="EstimatorType" modified="Yes">CE</Option>
  </Options>
  <Variables NVar="4">
    <Variable VarIndex="0" Expression="x0" Label="x0" Title="x0" Unit="" Internal="x0" Type="F" Min="0" Max="0"/>
    <Variable VarIndex="1" Expression="x1" Label="x1" Title="x1" Unit="" Internal="x1" Type="F" Min="0" Max="0"/>
    <Variable VarIndex="2" Expression="x2" Label="x2" Title="x2" Unit="" Internal="x2" Type="F" Min="0" Max="0"/>
    <Variable VarIndex="3" Expression="x3" Label="x3" Title="x3" Unit="" Internal="x3" Type="F" Min="0" Max="0"/>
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
          <Range Index="0" Min="-0.275780082" Max="2.36080694"/>
          <Range Index="1" Min="-1.04872096" Max="0.791651666"/>
          <Range Index="2" Min="0.347735971" Max="2.38519096"/>
          <Range Index="3" Min="-1.57510257" Max="0.244713202"/>
        </Ranges>
      </Class>
      <Class ClassIndex="1">
        <Ranges>
          <Range Index="0" Min="-0.275780082" Max="2.36080694"/>
          <Range Index="1" Min="-1.04872096" Max="0.791651666"/>
          <Range Index="2" Min="0.347735971" Max="2.38519096"/>
          <Range Index="3" Min="-1.57510257" Max="0.244713202"/>
        </Ranges>
      </Class>
      <Class ClassIndex="2">
        <Ranges>
          <Range Index="0" Min="-0.275780082" Max="2.36080694"/>
          <Range Index="1" Min="-1.04872096" Max="0.791651666"/>
          <Range Index="2" Min="0.347735971" Max="2.38519096"/>
          <Range Index="3" Min="-1.57510257" Max="0.244713202"/>
        </Ranges>
      </Class>
    </Transform>
  </Transformations>
  <Weights>
    <Layout NLayers="3">
      <Layer Index="0" NNeurons="5">
        <Neuron NSynapses="3">0.121890768 -0.519311488 -0.682245076</Neuron>
        <Neuron NSynapses="3">-0.0864954367 0.236753747 -0.828532577</Neuron>
        <Neuron NSynapses="3">0.350842148 0.714369118 -0.34144786</Neuron>
        <Neuron NSynapses="3">0.095249705 0.859953165 0.0375241488</Neuron>
        <Neuron NSynapses="3">-0.697509229 -0.0656375512 -0.373773396</Neuron>
      </Layer>
      <Layer Index="1" NNeurons="4">
        <Neuron NSynapses="1">-0.422774762</Neuron>
        <Neuron NSynapses="1">-0.314228058</Neuron>
        <Neuron NSynapses="1">-0.182615981</Neuron>
        <Neuron NSynapses="1">0.123489164</Neuron>
      </Layer>
      <Layer Index="2" NNeurons="1">
        <Neuron NSynapses="0"></Neuron>
      </Layer>
    </Layout>
  </Weights>
</MethodSetup>
