on: [push, pull_request, workflow_dispatch]
