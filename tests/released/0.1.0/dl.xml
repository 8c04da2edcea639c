<?xml version="1.0"?>
<MethodSetup Method="DL::DL">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.0 [262656]"/>
    <Info name="ROOT Release" value="6.22/08 [398856]"/>
    <Info name="koza_version" value="0.1.0"/>
    <Info name="framework" value="tests"/>
    <Info name="framework_version" value="1"/>
    <Info name="model_class" value="random"/>
    <Info name="score" value="one probability a class"/>
    <Info name="score_kind" value="multiclass"/>
    <Info name="AnalysisType" value="Multiclass"/>
  </GeneralInfo>
  <Options>
    <Option name="Architecture" modified="Yes">CPU</Option>
  </Options>
  <Variables NVar="4">
    <Variable VarIndex="0" Expression="x0" Label="x0" Title="x0" Unit="" Internal="x0" Type="F" Min="0" Max="0"/>
    <Variable VarIndex="1" Expression="x1" Label="x1" Title="x1" Unit="" Internal="x1" Type="F" Min="0" Max="0"/>
    <Variable VarIndex="2" Expression="x2" Label="x2" Title="x2" Unit="" Internal="x2" Type="F" Min="0" Max="0"/>
    <Variable VarIndex="3" Expression="x3" Label="x3" Title="x3" Unit="" Internal="x3" Type="F" Min="0" Max="0"/>
  </Variables>
  <Classes NClass="3">
    <Class Name="score_0" Index="0"/>
    <Class Name="score_1" Index="1"/>
    <Class Name="score_2" Index="2"/>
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
          <Range Index="0" Min="-2.71142197" Max="0.867971182"/>
          <Range Index="1" Min="-2.32139397" Max="1.4059422"/>
          <Range Index="2" Min="-0.47228089" Max="0.912671149"/>
          <Range Index="3" Min="-2.41952753" Max="0.400291204"/>
        </Ranges>
      </Class>
      <Class ClassIndex="1">
        <Ranges>
          <Range Index="0" Min="-2.71142197" Max="0.867971182"/>
          <Range Index="1" Min="-2.32139397" Max="1.4059422"/>
          <Range Index="2" Min="-0.47228089" Max="0.912671149"/>
          <Range Index="3" Min="-2.41952753" Max="0.400291204"/>
        </Ranges>
      </Class>
      <Class ClassIndex="2">
        <Ranges>
          <Range Index="0" Min="-2.71142197" Max="0.867971182"/>
          <Range Index="1" Min="-2.32139397" Max="1.4059422"/>
          <Range Index="2" Min="-0.47228089" Max="0.912671149"/>
          <Range Index="3" Min="-2.41952753" Max="0.400291204"/>
        </Ranges>
      </Class>
      <Class ClassIndex="3">
        <Ranges>
          <Range Index="0" Min="-2.71142197" Max="0.867971182"/>
          <Range Index="1" Min="-2.32139397" Max="1.4059422"/>
          <Range Index="2" Min="-0.47228089" Max="0.912671149"/>
          <Range Index="3" Min="-2.41952753" Max="0.400291204"/>
        </Ranges>
      </Class>
    </Transform>
  </Transformations>
  <Weights NetDepth="2" InputWidth="4" BatchWidth="4" LossFunction="C" OutputFunction="M" InputDepth="1" InputHeight="1" BatchSize="1" BatchDepth="1" BatchHeight="1" Initialization="Z" Regularization="0" WeightDecay="0">
    <DenseLayer Width="3" ActivationFunction="5">
      <Weights Rows="3" Columns="4">0.121890761 -0.0864954367 0.350842118 0.095249705 -0.519311488 0.236753762 0.714369059 0.859953105 -0.682245076 -0.828532577 -0.34144783 0.0375241451</Weights>
      <Biases Rows="3" Columns="1">-0.697509229 -0.0656375289 -0.373773307</Biases>
    </DenseLayer>
    <DenseLayer Width="3" ActivationFunction="0">
      <Weights Rows="3" Columns="3">-0.422774762 -0.314228058 -0.182615981 0.237654999 0.601895392 -0.0742095187 0.788928032 -0.38405031 0.202944428</Weights>
      <Biases Rows="3" Columns="1">0.271041065 0.0282036886 -0.223049775</Biases>
    </DenseLayer>
  </Weights>
</MethodSetup>
