"""Each answer in words, as a page that the terminal and Slack draw."""
