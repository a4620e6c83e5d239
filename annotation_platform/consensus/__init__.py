"""What is derived from the answers and stored: agreement, consensus and annotators' figures.

It may import `marketplaces` and the layers below it. The methods themselves are in `spans`.
"""
