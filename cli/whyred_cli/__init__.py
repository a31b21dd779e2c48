"""The command line, the local host, and the stand-ins for GitHub and Slack."""
