"""The library behind whyred. Importing it loads nothing: the pytest plugin lives here too."""
