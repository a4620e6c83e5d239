"""Table A.3 of Bogensperger's thesis (2021): nine campaigns on MTurk, three Masters a row."""

CAMPAIGNS = [  # rows, reward, total in dollars
    (100, "0.11", 42),
    (300, "0.11", 126),
    (600, "0.11", 252),
    (100, "0.25", 93),
    (200, "0.25", 186),
    (200, "0.30", 228),
    (200, "0.25", 186),
    (500, "0.09", 165),
    (300, "0.11", 126),
]
