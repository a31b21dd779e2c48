<?xml version="1.0" encoding="utf-8" standalone="no"?>
<!--This file represents the results of running a test suite-->
<test-results name="/home/runner/work/shop/shop/T.dll" total="3" errors="1" failures="1" not-run="1" inconclusive="0" ignored="1" skipped="0" invalid="0" date="2026-12-26" time="08:46:55">
  <culture-info current-culture="" current-uiculture="" />
  <test-suite type="Assembly" name="/home/runner/work/shop/shop/T.dll" executed="True" result="Failure" success="False" time="0.162" asserts="0">
    <results>
      <test-suite type="Namespace" name="Ferry" executed="True" result="Failure" success="False" time="0.155" asserts="0">
        <results>
          <test-suite type="Namespace" name="Tests" executed="True" result="Failure" success="False" time="0.155" asserts="0">
            <results>
              <test-suite type="TestFixture" name="FareTests" executed="True" result="Failure" success="False" time="0.151" asserts="0">
                <results>
                  <test-case name="Ferry.Tests.FareTests.Night" executed="False" result="Ignored">
                    <reason>
                      <message><![CDATA[later]]></message>
                    </reason>
                  </test-case>
                  <test-case name="Ferry.Tests.FareTests.Return" executed="True" result="Failure" success="False" time="0.031" asserts="1">
                    <failure>
                      <message><![CDATA[  Expected: 18
  But was:  20
]]></message>
                      <stack-trace><![CDATA[at Ferry.Tests.FareTests.Return () [0x00000] in <2a91ff619613415ba38bf7e1ce3676c2>:0
at (wrapper managed-to-native) System.Reflection.RuntimeMethodInfo.InternalInvoke(System.Reflection.RuntimeMethodInfo,object,object[],System.Exception&)
at System.Reflection.RuntimeMethodInfo.Invoke (System.Object obj, System.Reflection.BindingFlags invokeAttr, System.Reflection.Binder binder, System.Object[] parameters, System.Globalization.CultureInfo culture) [0x0007c] in <12b418a7818c4ca0893feeaaf67f1e7f>:0
]]></stack-trace>
                    </failure>
                  </test-case>
                  <test-case name="Ferry.Tests.FareTests.Single" executed="True" result="Success" success="True" time="0.004" asserts="0" />
                  <test-suite type="ParameterizedTest" name="Zone" executed="True" result="Failure" success="False" time="0.007" asserts="0">
                    <results>
                      <test-case name="Ferry.Tests.FareTests.Zone(1.5d)" executed="True" result="Error" success="False" time="0.001" asserts="0">
                        <failure>
                          <message><![CDATA[System.ArgumentException : no such zone]]></message>
                          <stack-trace><![CDATA[at Ferry.Tests.FareTests.Zone (System.Double z) [0x00000] in <2a91ff619613415ba38bf7e1ce3676c2>:0
at (wrapper managed-to-native) System.Reflection.RuntimeMethodInfo.InternalInvoke(System.Reflection.RuntimeMethodInfo,object,object[],System.Exception&)
at System.Reflection.RuntimeMethodInfo.Invoke (System.Object obj, System.Reflection.BindingFlags invokeAttr, System.Reflection.Binder binder, System.Object[] parameters, System.Globalization.CultureInfo culture) [0x0007c] in <12b418a7818c4ca0893feeaaf67f1e7f>:0
]]></stack-trace>
                        </failure>
                      </test-case>
                    </results>
                  </test-suite>
                </results>
              </test-suite>
            </results>
          </test-suite>
        </results>
      </test-suite>
    </results>
  </test-suite>
</test-results>