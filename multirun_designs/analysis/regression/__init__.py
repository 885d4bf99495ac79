"""Designs beyond two levels: any mix of levels, response surfaces, screening and split plots.

All are one linear model, whose estimates of one degree of freedom are judged as a family.
"""
