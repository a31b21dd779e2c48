"""Turns the CI service's runs and jobs into results, with a diagnosis for each failure."""
