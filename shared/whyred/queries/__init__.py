"""On-call's questions, answered from the stored state by keys alone. `Queries` in `questions` is the way in."""
