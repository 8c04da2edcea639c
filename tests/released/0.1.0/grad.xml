<?xml version="1.0"?>
<MethodSetup Method="BDT::BDT">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.0 [262656]"/>
    <Info name="ROOT Release" value="6.22/08 [398856]"/>
    <Info name="koza_version" value="0.1.0"/>
    <Info name="framework" value="tests"/>
    <Info name="framework_version" value="1"/>
    <Info name="model_class" value="random"/>
    <Info name="score" value="2p - 1, for the signal probability p"/>
    <Info name="score_kind" value="boosted"/>
    <Info name="signal" value="s"/>
    <Info name="class_0" value="b"/>
    <Info name="class_1" value="s"/>
    <Info name="AnalysisType" value="Classification"/>
  </GeneralInfo>
  <Options>
    <Option name="NTrees" modified="Yes">2</Option>
    <Option name="BoostType" modified="Yes">Grad</Option>
    <Option name="UseYesNoLeaf" modified="Yes">False</Option>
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
  <Transformations NTransformations="0"/>
  <Weights NTrees="2" AnalysisType="1">
    <BinaryTree type="DecisionTree" itree="0" boostWeight="1">
      <Node pos="s" depth="0" IVar="0" Cut="0.94708097" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="-1" Cut="0" cType="1" res="0.129859224" rms="0" purity="0" nType="1"/>
          <Node pos="r" depth="2" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="-1" Cut="0" cType="1" res="-0.0526603311" rms="0" purity="0" nType="-1"/>
            <Node pos="r" depth="3" IVar="0" Cut="-0.703735232" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="0.129859224" rms="0" purity="0" nType="1"/>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.0489134341" rms="0" purity="0" nType="1"/>
            </Node>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="-1" Cut="0" cType="1" res="-0.0526603311" rms="0" purity="0" nType="-1"/>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="1" boostWeight="1">
      <Node pos="s" depth="0" IVar="2" Cut="0.214659125" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="2" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="-1" Cut="0" cType="1" res="-0.120831862" rms="0" purity="0" nType="-1"/>
          <Node pos="r" depth="2" IVar="2" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="-1" Cut="0" cType="1" res="-0.000445413316" rms="0" purity="0" nType="-1"/>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="-0.120831862" rms="0" purity="0" nType="-1"/>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="1" Cut="-0.653828621" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="-1" Cut="0" cType="1" res="0.0656474903" rms="0" purity="0" nType="1"/>
          <Node pos="r" depth="2" IVar="-1" Cut="0" cType="1" res="-0.12883614" rms="0" purity="0" nType="-1"/>
        </Node>
      </Node>
    </BinaryTree>
  </Weights>
</MethodSetup>
