"""What `rnncount` offers to programs, and its chapters do not share. It forwards these names.

Each module here is a construction of the book's own, which one chapter derives and proves.
"""
