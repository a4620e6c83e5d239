"""Asking a language model for spans, over the chat protocol that OpenAI documents.

This is the only part of the library that uses the network.
"""
