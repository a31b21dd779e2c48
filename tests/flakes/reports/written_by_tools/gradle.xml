<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="com.shop.CartTest" tests="4" skipped="1" failures="2" errors="0" timestamp="2026-12-26T08:46:49.352Z" hostname="vm" time="0.02">
  <properties/>
  <testcase name="totals" classname="com.shop.CartTest" time="0.01">
    <failure message="java.lang.AssertionError: expected:&lt;3&gt; but was:&lt;4&gt;" type="java.lang.AssertionError">java.lang.AssertionError: expected:&lt;3&gt; but was:&lt;4&gt;
	at com.shop.CartTest.totals(CartTest.java:6)
</failure>
  </testcase>
  <testcase name="adds" classname="com.shop.CartTest" time="0.0"/>
  <testcase name="ships" classname="com.shop.CartTest" time="0.0">
    <skipped/>
  </testcase>
  <testcase name="syncs" classname="com.shop.CartTest" time="0.009">
    <failure message="java.lang.IllegalStateException: cart is locked" type="java.lang.IllegalStateException">java.lang.IllegalStateException: cart is locked
	at com.shop.CartTest.syncs(CartTest.java:8)
</failure>
  </testcase>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
