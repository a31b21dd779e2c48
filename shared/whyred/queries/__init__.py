"""On-call's questions, answered by keys alone and with a bound on every read.

`reader.open_reader` picks the repository; each question is a function of that reader.
"""
