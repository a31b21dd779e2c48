"""Each answer put into words once, as a page that the terminal and Slack then draw in their own way."""
