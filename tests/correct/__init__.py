"""Correct transcript stores, unlike each other and unlike the built-ins.

They were written from the contract alone. The kit must never fail one of them.
"""
