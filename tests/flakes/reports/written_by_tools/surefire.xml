<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="com.shop.CartTest" time="0.002" tests="6" errors="1" skipped="1" failures="2">
  <testcase name="totals" classname="com.shop.CartTest" time="0.001">
    <failure message="expected:&lt;3&gt; but was:&lt;4&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<3> but was:<4>
	at com.shop.CartTest.totals(CartTest.java:6)
]]></failure>
    <rerunFailure message="expected:&lt;3&gt; but was:&lt;4&gt;" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: expected:<3> but was:<4>
	at com.shop.CartTest.totals(CartTest.java:6)
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="adds" classname="com.shop.CartTest" time="0"/>
  <testcase name="ships" classname="com.shop.CartTest" time="0">
    <skipped/>
  </testcase>
  <testcase name="syncs" classname="com.shop.CartTest" time="0">
    <flakyError message="cart is locked" type="java.lang.IllegalStateException">
      <stackTrace>java.lang.IllegalStateException: cart is locked
	at com.shop.CartTest.syncs(CartTest.java:8)
</stackTrace>
    </flakyError>
  </testcase>
</testsuite>