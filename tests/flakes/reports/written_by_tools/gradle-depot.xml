<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="com.depot.CartTest" tests="1" skipped="0" failures="1" errors="0" timestamp="2026-12-26T08:46:49.220Z" hostname="vm" time="0.101">
  <properties/>
  <testcase name="totals" classname="com.depot.CartTest" time="0.047">
    <failure message="java.lang.AssertionError" type="java.lang.AssertionError">java.lang.AssertionError
	at com.depot.CartTest.totals(CartTest.java:4)
</failure>
  </testcase>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
