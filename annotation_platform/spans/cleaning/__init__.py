"""The cleaning funnel of Bogensperger (2021, section 3.2.2), one step a file."""
