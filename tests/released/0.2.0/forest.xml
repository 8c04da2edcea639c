<?xml version="1.0"?>
<MethodSetup Method="BDT::BDT">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.0 [262656]"/>
    <Info name="ROOT Release" value="6.22/08 [398856]"/>
    <Info name="koza_version" value="0.2.0"/>
    <Info name="framework" value="tests"/>
    <Info name="framework_version" value="1"/>
    <Info name="model_class" value="random"/>
    <Info name="score" value="2p - 1, for the signal probability p"/>
    <Info name="score_kind" value="boosted"/>
    <Info name="signal" value="s"/>
    <Info name="class_0" value="b"/>
    <Info name="class_1" value="s"/>
    <Info name="expressions" value="numpy"/>
    <Info name="other readers" value="in ATLAS's MVAUtils, call GetGradBoostMVA; in CMS's GBRForest, call GetGradBoostClassifier"/>
    <Info name="AnalysisType" value="Classification"/>
  </GeneralInfo>
  <Options>
    <Option name="NTrees" modified="Yes">12</Option>
    <Option name="BoostType" modified="Yes">Grad</Option>
    <Option name="UseYesNoLeaf" modified="Yes">False</Option>
  </Options>
  <Variables NVar="4">
    <Variable VarIndex="0" Expression="x0" Label="x0" Title="x0" Unit="" Internal="x0" Type="F" Min="-1.82503381" Max="1.28829875"/>
    <Variable VarIndex="1" Expression="x1" Label="x1" Title="x1" Unit="" Internal="x1" Type="F" Min="-2.24768007" Max="1.50496495"/>
    <Variable VarIndex="2" Expression="x2" Label="x2" Title="x2" Unit="" Internal="x2" Type="F" Min="-2.10280391" Max="1.90870031"/>
    <Variable VarIndex="3" Expression="x3" Label="x3" Title="x3" Unit="" Internal="x3" Type="F" Min="-2.28558632" Max="2.13188132"/>
  </Variables>
  <Classes NClass="2">
    <Class Name="Signal" Index="0"/>
    <Class Name="Background" Index="1"/>
  </Classes>
  <Transformations NTransformations="0"/>
  <Weights NTrees="12" AnalysisType="1">
    <BinaryTree type="DecisionTree" itree="0" boostWeight="1">
      <Node pos="s" depth="0" IVar="2" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="2" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="0" Cut="0.0940122977" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.165638372" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0157489683" rms="0" purity="0" nType="-1"/>
              </Node>
              <Node pos="r" depth="4" IVar="3" Cut="-0.209175572" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.165638372" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0157489683" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.166643992" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="0" Cut="0.214659125" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.143715501" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.162368909" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="3" Cut="-0.457725823" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.166643992" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="0" Cut="0.214659125" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.143715501" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.162368909" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="0.03376773" rms="0" purity="0" nType="1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-1.00961816" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="1" Cut="0.355372697" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0284402613" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0235156938" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.029695427" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="-0.743499279" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="0.03376773" rms="0" purity="0" nType="1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-1.00961816" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="1" Cut="0.355372697" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0284402613" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0235156938" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.029695427" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="2" Cut="0.903470159" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="0" Cut="0.0940122977" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="2" Cut="-0.921725392" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.165638372" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0157489683" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="3" Cut="-0.209175572" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.165638372" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0157489683" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="0" Cut="-0.159225017" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0979202986" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0723572373" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.166643992" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="0" Cut="0.214659125" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.143715501" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.162368909" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="3" Cut="-0.457725823" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.166643992" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="0" Cut="0.214659125" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.143715501" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.162368909" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="0.03376773" rms="0" purity="0" nType="1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-1.00961816" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="1" Cut="0.355372697" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0284402613" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0235156938" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.029695427" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="-0.743499279" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="0.03376773" rms="0" purity="0" nType="1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-1.00961816" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="1" Cut="0.355372697" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0284402613" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0235156938" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.029695427" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
          </Node>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="1" boostWeight="1">
      <Node pos="s" depth="0" IVar="2" Cut="1.57440829" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="-1" Cut="0" cType="1" res="-0.134121969" rms="0" purity="0" nType="-1"/>
        <Node pos="r" depth="1" IVar="-1" Cut="0" cType="1" res="-0.140152022" rms="0" purity="0" nType="-1"/>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="2" boostWeight="1">
      <Node pos="s" depth="0" IVar="2" Cut="0.726093769" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="-1" Cut="0" cType="1" res="-0.0803731829" rms="0" purity="0" nType="-1"/>
        <Node pos="r" depth="1" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="2" Cut="0.787588239" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0849605948" rms="0" purity="0" nType="-1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0300685111" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0106072249" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="0" Cut="-1.42677391" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0300685111" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0106072249" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="1" Cut="0.84407866" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="-0.239823282" rms="0" purity="0" nType="-1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-0.76951462" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0513052121" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0297584031" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="3" Cut="1.16486394" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="2" Cut="0.787588239" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0849605948" rms="0" purity="0" nType="-1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0300685111" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0106072249" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="0" Cut="-1.42677391" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0300685111" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0106072249" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="1" Cut="0.84407866" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="-0.239823282" rms="0" purity="0" nType="-1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-0.76951462" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0513052121" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0297584031" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
          </Node>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="3" boostWeight="1">
      <Node pos="s" depth="0" IVar="3" Cut="0.370946825" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="2" Cut="0.613189101" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="-1" Cut="0" cType="1" res="-0.0283125062" rms="0" purity="0" nType="-1"/>
          <Node pos="r" depth="2" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="1" Cut="-1.93495965" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0472587682" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0586337298" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0585657805" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="0" Cut="1.02885437" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="1" Cut="-1.93495965" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0472587682" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0586337298" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0585657805" rms="0" purity="0" nType="-1"/>
            </Node>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="-1" Cut="0" cType="1" res="-0.0050604064" rms="0" purity="0" nType="-1"/>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="4" boostWeight="1">
      <Node pos="s" depth="0" IVar="3" Cut="-0.500008404" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="-1" Cut="0" cType="1" res="-0.0744360611" rms="0" purity="0" nType="-1"/>
        <Node pos="r" depth="1" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="1" Cut="-1.25613809" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="0.0754368901" rms="0" purity="0" nType="1"/>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0958933681" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="2" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="2" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0301292185" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.126096025" rms="0" purity="0" nType="-1"/>
              </Node>
              <Node pos="r" depth="4" IVar="2" Cut="-1.76851189" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0301292185" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.126096025" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="0" Cut="1.00239825" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="1" Cut="-1.25613809" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="0.0754368901" rms="0" purity="0" nType="1"/>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0958933681" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="2" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="2" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0301292185" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.126096025" rms="0" purity="0" nType="-1"/>
              </Node>
              <Node pos="r" depth="4" IVar="2" Cut="-1.76851189" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0301292185" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.126096025" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
          </Node>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="5" boostWeight="1">
      <Node pos="s" depth="0" IVar="2" Cut="-1.10221827" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="0" Cut="0.301716089" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0796086788" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0487218164" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="0" Cut="-0.291282922" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0796086788" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0487218164" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0975000113" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="-0.113836348" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0796086788" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0487218164" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="0" Cut="-0.291282922" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0796086788" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0487218164" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0975000113" rms="0" purity="0" nType="-1"/>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="-1" Cut="0" cType="1" res="-0.0603291877" rms="0" purity="0" nType="-1"/>
        </Node>
        <Node pos="r" depth="1" IVar="1" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="1" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-0.376027137" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="-0.100478724" rms="0" purity="0" nType="-1"/>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.0794891044" rms="0" purity="0" nType="1"/>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="2" Cut="-0.229932487" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0207265802" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0581032559" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.00890560355" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="3" Cut="0.0675692037" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="2" Cut="-0.229932487" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0207265802" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0581032559" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="3" Cut="0.358608067" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0531251207" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.00890560355" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="1" Cut="0.9573856" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-0.376027137" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="1" Cut="-1.50977254" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.100478724" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0367466211" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="1" Cut="0.64419055" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0794891044" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0480445921" rms="0" purity="0" nType="-1"/>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="2" Cut="-0.229932487" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0207265802" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0581032559" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.00890560355" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="3" Cut="0.0675692037" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="2" Cut="-0.229932487" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0207265802" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0581032559" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="3" Cut="0.358608067" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0531251207" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.00890560355" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
            </Node>
          </Node>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="6" boostWeight="1">
      <Node pos="s" depth="0" IVar="2" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="2" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="-1" Cut="0" cType="1" res="-0.0542435236" rms="0" purity="0" nType="-1"/>
          <Node pos="r" depth="2" IVar="3" Cut="0.183712319" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0106523773" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0562982596" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.0106523773" rms="0" purity="0" nType="1"/>
            </Node>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="0.108072609" rms="0" purity="0" nType="1"/>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="2" Cut="-0.321547449" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="-1" Cut="0" cType="1" res="-0.0542435236" rms="0" purity="0" nType="-1"/>
          <Node pos="r" depth="2" IVar="1" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="1" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.00177422364" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0301635228" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="3" Cut="-0.147771806" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.00177422364" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0301635228" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0539863929" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="1" Cut="-0.440468192" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.00177422364" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0301635228" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="3" Cut="-0.147771806" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.00177422364" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0301635228" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0539863929" rms="0" purity="0" nType="-1"/>
            </Node>
          </Node>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="7" boostWeight="1">
      <Node pos="s" depth="0" IVar="1" Cut="0.463330328" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="2" Cut="0.547095656" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-0.713107944" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.124977574" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0175538622" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="1" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="1" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0320362523" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.190408796" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="1" Cut="-0.344998538" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0320362523" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.190408796" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="-0.486761212" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-0.713107944" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="-0.124977574" rms="0" purity="0" nType="-1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0175538622" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="1" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="1" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0320362523" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.190408796" rms="0" purity="0" nType="-1"/>
                </Node>
                <Node pos="r" depth="5" IVar="1" Cut="-0.344998538" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0320362523" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="-0.190408796" rms="0" purity="0" nType="-1"/>
                </Node>
              </Node>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="1" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="1" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="2" Cut="1.35543799" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0958406702" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0361858681" rms="0" purity="0" nType="-1"/>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0377316736" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="1" Cut="0.0941541567" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="2" Cut="1.35543799" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0958406702" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="-0.0361858681" rms="0" purity="0" nType="-1"/>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0377316736" rms="0" purity="0" nType="-1"/>
            </Node>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="3" Cut="1.76375902" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="2" Cut="0.14187783" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="-1" Cut="0" cType="1" res="-0.0165933203" rms="0" purity="0" nType="-1"/>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="0.047240749" rms="0" purity="0" nType="1"/>
          </Node>
          <Node pos="r" depth="2" IVar="2" Cut="-0.67623204" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="-1" Cut="0" cType="1" res="0.106856413" rms="0" purity="0" nType="1"/>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="-0.0476509854" rms="0" purity="0" nType="-1"/>
          </Node>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="8" boostWeight="1">
      <Node pos="s" depth="0" IVar="1" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="1" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0546168834" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0314820968" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="0" Cut="-1.56558943" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0546168834" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0314820968" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0605812855" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="0.652010858" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0546168834" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0314820968" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="0" Cut="-1.56558943" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0546168834" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0314820968" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0605812855" rms="0" purity="0" nType="-1"/>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="0" Cut="-1.25215197" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="2" Cut="-1.15683007" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0607740618" rms="0" purity="0" nType="-1"/>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.229542419" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="0.0906740427" rms="0" purity="0" nType="1"/>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="1" Cut="-0.554983079" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0546168834" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0314820968" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="0" Cut="-1.56558943" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0546168834" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0314820968" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0605812855" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="0.652010858" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="0" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0546168834" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0314820968" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="0" Cut="-1.56558943" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="-0.0546168834" rms="0" purity="0" nType="-1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0314820968" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0605812855" rms="0" purity="0" nType="-1"/>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="0" Cut="-1.25215197" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-1.36487961" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="0.0105499476" rms="0" purity="0" nType="1"/>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.126383543" rms="0" purity="0" nType="-1"/>
            </Node>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="0.0906740427" rms="0" purity="0" nType="1"/>
          </Node>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="9" boostWeight="1">
      <Node pos="s" depth="0" IVar="0" Cut="-1.01006424" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="1" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="1" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0540969968" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0917672515" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="1" Cut="0.140370727" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0540969968" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="1" Cut="0.293213725" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0548486821" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0917672515" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="0.0294800326" rms="0" purity="0" nType="1"/>
          </Node>
          <Node pos="r" depth="2" IVar="3" Cut="0.331344187" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="1" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="1" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0540969968" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0917672515" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="1" Cut="0.140370727" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.0540969968" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="1" Cut="0.293213725" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.0548486821" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0917672515" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="0.0294800326" rms="0" purity="0" nType="1"/>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="0" Cut="-0.150556311" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="3" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="3" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="2" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="2" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.044070676" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0342515409" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="2" Cut="0.106346332" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.044070676" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0342515409" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.0473947078" rms="0" purity="0" nType="1"/>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="-1.22000635" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="2" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="2" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.044070676" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0342515409" rms="0" purity="0" nType="1"/>
                </Node>
                <Node pos="r" depth="5" IVar="2" Cut="0.106346332" cType="1" res="0" rms="0" purity="0" nType="0">
                  <Node pos="l" depth="6" IVar="-1" Cut="0" cType="1" res="0.044070676" rms="0" purity="0" nType="1"/>
                  <Node pos="r" depth="6" IVar="-1" Cut="0" cType="1" res="0.0342515409" rms="0" purity="0" nType="1"/>
                </Node>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.0473947078" rms="0" purity="0" nType="1"/>
            </Node>
          </Node>
          <Node pos="r" depth="2" IVar="-1" Cut="0" cType="1" res="-0.0371900722" rms="0" purity="0" nType="-1"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="10" boostWeight="1">
      <Node pos="s" depth="0" IVar="1" Cut="0.509059072" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="3" Cut="-1.91746402" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="0" Cut="-1.44688356" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="-1" Cut="0" cType="1" res="-0.03720567" rms="0" purity="0" nType="-1"/>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="-0.00621577213" rms="0" purity="0" nType="-1"/>
          </Node>
          <Node pos="r" depth="2" IVar="3" Cut="-0.690944135" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="2" Cut="-0.395863771" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0641215518" rms="0" purity="0" nType="-1"/>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.0707955509" rms="0" purity="0" nType="1"/>
            </Node>
            <Node pos="r" depth="3" IVar="3" Cut="0.468148917" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="0.102045588" rms="0" purity="0" nType="1"/>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="-0.105509259" rms="0" purity="0" nType="-1"/>
            </Node>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="-1" Cut="0" cType="1" res="-0.104307368" rms="0" purity="0" nType="-1"/>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" itree="11" boostWeight="1">
      <Node pos="s" depth="0" IVar="1" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
        <Node pos="l" depth="1" IVar="1" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="3" Cut="0.520596445" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="2" Cut="0.234629497" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0484085493" rms="0" purity="0" nType="-1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-1.26609552" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.017497709" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.00922177825" rms="0" purity="0" nType="1"/>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="0.0658256188" rms="0" purity="0" nType="1"/>
          </Node>
          <Node pos="r" depth="2" IVar="2" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="2" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-0.493515223" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.11827901" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0976049826" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.00409322837" rms="0" purity="0" nType="1"/>
            </Node>
            <Node pos="r" depth="3" IVar="2" Cut="-0.408734798" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-0.493515223" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.11827901" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0976049826" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.00409322837" rms="0" purity="0" nType="1"/>
            </Node>
          </Node>
        </Node>
        <Node pos="r" depth="1" IVar="1" Cut="-0.632339001" cType="1" res="0" rms="0" purity="0" nType="0">
          <Node pos="l" depth="2" IVar="3" Cut="0.520596445" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="2" Cut="0.234629497" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="-1" Cut="0" cType="1" res="-0.0484085493" rms="0" purity="0" nType="-1"/>
              <Node pos="r" depth="4" IVar="0" Cut="-1.26609552" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.017497709" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.00922177825" rms="0" purity="0" nType="1"/>
              </Node>
            </Node>
            <Node pos="r" depth="3" IVar="-1" Cut="0" cType="1" res="0.0658256188" rms="0" purity="0" nType="1"/>
          </Node>
          <Node pos="r" depth="2" IVar="2" Cut="-998.999939" cType="1" res="0" rms="0" purity="0" nType="0">
            <Node pos="l" depth="3" IVar="2" Cut="-999" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-0.493515223" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.11827901" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0976049826" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.00409322837" rms="0" purity="0" nType="1"/>
            </Node>
            <Node pos="r" depth="3" IVar="2" Cut="-0.408734798" cType="1" res="0" rms="0" purity="0" nType="0">
              <Node pos="l" depth="4" IVar="0" Cut="-0.493515223" cType="1" res="0" rms="0" purity="0" nType="0">
                <Node pos="l" depth="5" IVar="-1" Cut="0" cType="1" res="0.11827901" rms="0" purity="0" nType="1"/>
                <Node pos="r" depth="5" IVar="-1" Cut="0" cType="1" res="0.0976049826" rms="0" purity="0" nType="1"/>
              </Node>
              <Node pos="r" depth="4" IVar="-1" Cut="0" cType="1" res="0.00409322837" rms="0" purity="0" nType="1"/>
            </Node>
          </Node>
        </Node>
      </Node>
    </BinaryTree>
  </Weights>
</MethodSetup>
